#!/usr/bin/env bash
# Fuzzes the simulator's loader, decoder, interpreter and kernel under ASan and UBSan.
#
#   tests/fuzz/simulator.sh [CPU_SECONDS [SEED]]
set -euo pipefail
cd "$(dirname "$0")/../.."
native=archml/simulator/native
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

riscv64-linux-gnu-gcc -O2 -static tests/simulator/guests/system_calls.c -o "$work/guest"
g++ -std=c++20 -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS \
    -I$native tests/fuzz/simulator.cc $native/simulation.cc $native/*/*.cc -o "$work/fuzz"
"$work/fuzz" "${1:-60}" "${2:-0}" "$work/guest" "$work/store"
