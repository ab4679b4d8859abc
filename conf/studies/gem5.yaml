# 30 points of the paper's machine parameters, a flag and two of gem5's own. See docs/gem5.md.
#   archml explore conf/studies/gem5.yaml --gem5 PATH/TO/build/RISCV/gem5.opt
# So few points show only the largest effects, and the model warns of that. Raise the budget for more.
sources: ../../archml/examples/programs/list_sort.c
arguments: 1  # A million instructions: seconds on gem5.

space:
  parameters:
    unroll_loops: {flag: -funroll-loops}
    issue_width: {powers_of_two: [2, 4]}
    predictor_size: {powers_of_two: [512, 8192]}
    window_size: {powers_of_two: [16, 128]}
    l1i_size: {powers_of_two: [8KB, 128KB]}
    l1d_size: {powers_of_two: [8KB, 128KB]}
    l1d_assoc: {powers_of_two: [1, 2]}
    l1d_latency: {range: [1, 3]}
    l2_size: {powers_of_two: [256KB, 8MB]}
    l2_assoc: {powers_of_two: [1, 8]}
    l2_latency: {range: [6, 16]}
    memory_latency: {range: [50, 150], step: 5}
    system.cpu.LQEntries: {powers_of_two: [4, 32]}
    system.l2.prefetcher: {choices: [none, StridePrefetcher]}
  constraints:
    - system.cpu.LQEntries <= window_size

design: linear
budget: 30
test_points: 8
