sources: src/examples/hash_join.c
arguments: 34
sampled: true
