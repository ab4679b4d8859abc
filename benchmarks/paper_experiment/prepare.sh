#!/usr/bin/env bash
# Fills FOLDER with the seven studies, their sources and their inputs.
# Needs deb-src lines for apt, dpkg-dev and gcc-riscv64-linux-gnu.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
mkdir -p "${1:?usage: $0 FOLDER}"
cd "$1"
export LC_ALL=C

"$here/../build_debian_programs.sh" . bzip2 gzip
for package in bsdiff ncompress; do
    [[ -d src/$package ]] && continue
    (cd src && apt-get source --download-only $package && dpkg-source --no-check -x ${package}_*.dsc $package)
done
mkdir -p src/examples inputs
cp "$here"/../../archml/examples/programs/* src/examples
cp "$here"/*.yaml .

# Prose, C and shell. Each input is cut so that the best flags still run 50 million instructions.
cat src/gzip/{ChangeLog,deflate.c,gzip.c,ChangeLog-2007,configure,Makefile.in,m4/*.m4} >inputs/text
head -c 135000 inputs/text >inputs/bzip2
head -c 350000 inputs/text >inputs/gzip
head -c 1900000 inputs/text >inputs/ncompress
head -c 108000 inputs/text >inputs/old
sed '0~40s/e/ee/' inputs/old >inputs/new
