# A small dual-issue core that issues in program order. What is left out comes from `base`.
version: 1
base: constrained

in_order: true
clock_ghz: 1.5
l1i_size: 32KB
l1d_size: 32KB
l1d_assoc: 4
l2_size: 512KB
