sources: src/bsdiff/bsdiff.c
fixed_sources:
  - src/bzip2/blocksort.c
  - src/bzip2/bzlib.c
  - src/bzip2/*compress.c
  - src/bzip2/*table.c
  - src/bzip2/huffman.c
cflags: -Isrc/bzip2
arguments: inputs/old inputs/new patch
inputs: [inputs/old, inputs/new]
sampled: true
