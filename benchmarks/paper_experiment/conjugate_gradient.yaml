sources: src/examples/conjugate_gradient.c
arguments: 10
sampled: true
