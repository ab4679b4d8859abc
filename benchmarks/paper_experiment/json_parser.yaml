sources: src/examples/json_parser.c
arguments: 8
sampled: true
