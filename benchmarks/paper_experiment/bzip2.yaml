sources: src/bzip2/blocksort.c
fixed_sources:
  - src/bzip2/bzip2.c
  - src/bzip2/bzlib.c
  - src/bzip2/*compress.c
  - src/bzip2/*table.c
  - src/bzip2/huffman.c
stdin: inputs/bzip2
sampled: true
