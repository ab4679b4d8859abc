#!/bin/sh
# Usage: tenfold.sh CORPUS OUT. Writes ten copies of each *.gspan.gz, each with its nodes in another
# order, so that the miner cannot merge the copies of any but the smallest graphs.
set -eu
mkdir -p "$2"
for file in "$1"/*.gspan.gz; do
    for copy in 0 1 2 3 4 5 6 7 8 9; do
        gzip -dc "$file" | awk -v shift="$copy" '
            $1 == "v" { nodes[count++] = $0; next }
            { for (i = 0; i < count; i++) print nodes[(i + shift) % count]; count = 0; print }'
    done > "$2/$(basename "$file" .gz)"
done
