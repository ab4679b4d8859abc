# The study that `archml optimize` runs when it is given none. docs/optimize.md explains its keys.
# In a copy, point `sources` at your own programs: paths start at the study's file.
name: three programs
programs:
  - {sources: programs/shortest_paths.c, arguments: 2}
  - {sources: programs/lz77.c, arguments: 1}
  - {sources: programs/heat_stencil.c, arguments: 1}
objective: [cycles, area]
require: [area <= 4]  # mm²
budget: 48

space:
  parameters:
    level: {flag: "-O{}", choices: [2, 3]}
    unroll_loops: {flag: -funroll-loops}
    issue_width: {range: [1, 6]}
    window_size: {powers_of_two: [16, 256]}
    l1d_size: {powers_of_two: [8KB, 64KB]}
    l2_size: {powers_of_two: [64KB, 1MB]}
    prefetcher: {choices: [none, stride]}
