#!/usr/bin/env bash
# Cross-builds Debian's bzip2, gzip, lua and sqlite3 as static RV64GC programs.
#
#   benchmarks/build_debian_programs.sh FOLDER [PROGRAM...]
#
# Leaves FOLDER/bin/PROGRAM and FOLDER/src/PROGRAM/, and keeps what is already there.
# Needs deb-src lines for apt, dpkg-dev, gcc-riscv64-linux-gnu and, for sqlite3, tcl.
set -euo pipefail

folder=$(realpath -m "${1:?usage: $0 FOLDER [bzip2|gzip|lua|sqlite3]...}")
shift
(($#)) || set -- bzip2 gzip lua sqlite3
target=riscv64-linux-gnu
flags=${CFLAGS:--O2}

compile() {
    # shellcheck disable=SC2086
    $target-gcc $flags -w -static "$@"
}

build_bzip2() {
    compile -o "$1" blocksort.c bzip2.c bzlib.c compress.c crctable.c decompress.c huffman.c \
        randtable.c
}

build_gzip() {
    # Patching disturbs the files' times, and make would then want automake.
    find . -exec touch --date=2000-01-01 {} +
    ./configure --host=$target CFLAGS="$flags" LDFLAGS=-static
    make -C lib
    make version.h gzip
    cp gzip "$1"
}

build_lua() {
    echo "#define DEB_HOST_MULTIARCH \"$target\"" >src/lua5.4-deb-multiarch.h
    local sources
    mapfile -t sources < <(find src -name '*.c' ! -name luac.c | sort)
    # A fixed seed keeps the order of hash tables the same on every run.
    compile -o "$1" -DLUA_USE_POSIX '-Dluai_makeseed(L)=0' -Isrc "${sources[@]}" -lm
}

build_sqlite3() {
    ./configure --disable-tcl
    make sqlite3.c shell.c
    compile -o "$1" -DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION shell.c sqlite3.c -lm
}

mkdir -p "$folder/bin" "$folder/src"
for program; do
    [[ -x $folder/bin/$program ]] && continue
    echo "Building $program; the log is $folder/src/$program.log" >&2
    (
        cd "$folder/src"
        if [[ ! -d $program ]]; then
            package=${program/lua/lua5.4}
            apt-get source --download-only "$package"
            dpkg-source --no-check -x "$package"_*.dsc "$program"
        fi
        cd "$program"
        "build_$program" "$folder/bin/$program"
    ) >"$folder/src/$program.log" 2>&1
done
