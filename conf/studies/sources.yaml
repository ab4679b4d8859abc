# A program given by its sources, in the paper's space. docs/explore.md lists every key.
# Paths start at this file, so change them in a copy.
sources: ../../archml/examples/programs/lz77.c
arguments: 5
space: paper
responses: [cycles, code_size, energy]
sampled: true
