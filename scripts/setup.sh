#!/usr/bin/env bash
# Installs what is missing: Debian packages, .venv, the C++ extensions and the GraphFrames JAR.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(
    ca-certificates clang-format cmake g++ git make openjdk-17-jre-headless procps
    python3-dev python3-venv binutils valgrind clang llvm libclang-rt-dev
    gcc-riscv64-linux-gnu g++-riscv64-linux-gnu libc6-dev-riscv64-cross qemu-user
)

if command -v apt-get >/dev/null; then
    missing=()
    for package in "${packages[@]}"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    if ((${#missing[@]})); then
        echo "Installing ${missing[*]}" >&2
        as_root=(env DEBIAN_FRONTEND=noninteractive)
        ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
        # One unreachable third-party source need not stop the installation.
        "${as_root[@]}" apt-get update -qq || true
        "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
    fi
fi

if ! cmp -s pyproject.toml .venv/installed.toml; then
    echo "Installing archml into .venv" >&2
    [[ -x .venv/bin/pip ]] || python3 -m venv .venv
    # The C++ compiles in the time that pip, which uses one core and takes longer, leaves over.
    .venv/bin/pip install --quiet 'setuptools>=77' 'pybind11>=3' >&2
    nice make --no-print-directory native >&2 &
    ARCHML_ONLY=none .venv/bin/pip install --quiet --editable '.[dev]' >&2
    wait $!
    cp pyproject.toml .venv/installed.toml
elif [[ -n $(find archml -path '*/native/*' -newer .venv/installed.toml) ]]; then
    make --no-print-directory native >&2
    touch .venv/installed.toml
fi

.venv/bin/python -m archml.spark.jars >/dev/null
if [[ .venv/installed.toml -nt .venv/spark-classes.jsa ]]; then
    echo "Archiving Spark's classes" >&2
    SPARK_LOCAL_IP=127.0.0.1 PYSPARK_PYTHON=$PWD/.venv/bin/python \
        .venv/bin/python scripts/archive_spark_classes.py &>.venv/spark-classes.log ||
        echo "That failed, so Spark will start more slowly. See .venv/spark-classes.log." >&2
fi
