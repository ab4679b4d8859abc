# The study that `archml explore` runs when it is given none. docs/explore.md lists every key.
# In a copy, point `sources` at your own program: paths start at the study's file.
name: shortest_paths
sources: programs/shortest_paths.c
arguments: 12
responses: [cycles, energy]

space:  # or `paper`, or a space file
  parameters:
    level: {flag: "-O{}", choices: [1, 2, 3, s]}
    unroll_loops: {flag: -funroll-loops}
    omit_frame_pointer: {flag: -fomit-frame-pointer}
    issue_width: {powers_of_two: [2, 4]}
    window_size: {powers_of_two: [16, 128]}
    l1d_size: {powers_of_two: [8KB, 128KB]}
    l2_size: {powers_of_two: [128KB, 2MB]}
    memory_latency: {range: [50, 150], step: 10}
  constraints:
    - l2_size >= 2 * l1d_size

points: 40
more_points: 20
budget: 80
test_points: 20
target_error_percent: 3
