sources: [src/gzip/deflate.c, src/gzip/trees.c]
fixed_sources:
  - src/gzip/bits.c
  - src/gzip/*zip.c
  - src/gzip/inflate.c
  - src/gzip/u*.c
  - src/gzip/version.c
cflags: -Isrc/gzip -Isrc/gzip/lib
libraries: src/gzip/lib/libgzip.a
arguments: --no-name
stdin: inputs/gzip
sampled: true
