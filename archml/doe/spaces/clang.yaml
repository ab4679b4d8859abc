# What `wide` stands for if the compiler is clang. No flag changes a correct program's result, its
# portability or its hardening. -Wp,-mllvm,OPTION hands LLVM an option as one word.
parameters:
  level: {flag: "-O{}", choices: [2, 3, 1, s]}
  lto: {flag: "-f{}", choices: [unset, lto, lto=thin]}

  # The vectoriser
  no_vectorize: {flag: -fno-vectorize, off: unset}
  no_slp: {flag: -fno-slp-vectorize, off: unset}
  interleave: {flag: "-Wp,-mllvm,-force-vector-interleave={}", choices: [unset, 1, 4]}

  # Inlining
  inline_limit: {flag: "-Wp,-mllvm,-inline-threshold={}", choices: [unset, 500, 2000]}
  inline_hinted: {flag: "-Wp,-mllvm,-inlinehint-threshold={}", choices: [unset, 2000]}
  partial_inlining: {flag: "-Wp,-mllvm,-enable-partial-inlining", off: unset}

  # Unrolling and other loop passes
  no_unroll: {flag: -fno-unroll-loops, off: unset}
  unroll_limit: {flag: "-Wp,-mllvm,-unroll-threshold={}", choices: [unset, 600, 2000]}
  unroll_partial: {flag: "-Wp,-mllvm,-unroll-partial-threshold={}", choices: [unset, 150, 400]}
  unroll_times: {flag: "-Wp,-mllvm,-unroll-max-count={}", choices: [unset, 2, 4]}
  unroll_always: {flag: "-Wp,-mllvm,-unroll-count={}", choices: [unset, 2, 4, 8]}
  unroll_runtime: {flag: ["-Wp,-mllvm,-unroll-runtime", "-Wp,-mllvm,-unroll-runtime-multi-exit"], off: unset}
  reduce_registers: {flag: "-Wp,-mllvm,-lsr-insns-cost=false", off: unset}
  no_strength_reduction: {flag: "-Wp,-mllvm,-disable-lsr", off: unset}
  no_invariant_motion: {flag: "-Wp,-mllvm,-disable-machine-licm", off: unset}

  # Branches
  no_jump_tables: {flag: -fno-jump-tables, off: unset}
  threading_limit: {flag: "-Wp,-mllvm,-jump-threading-threshold={}", choices: [unset, 30]}
  tail_duplication: {flag: "-Wp,-mllvm,-tail-dup-placement-threshold={}", choices: [unset, 8]}
  no_tail_merging: {flag: "-Wp,-mllvm,-enable-tail-merge=false", off: unset}
  no_branch_folding: {flag: "-Wp,-mllvm,-disable-branch-fold", off: unset}
  selects: {flag: "-Wp,-mllvm,-two-entry-phi-node-folding-threshold={}", choices: [unset, 1, 12]}
  keep_cmov: {flag: "-Wp,-mllvm,-x86-cmov-converter=false", off: unset}

  # Redundant work
  no_pre: {flag: ["-Wp,-mllvm,-enable-pre=false", "-Wp,-mllvm,-enable-load-pre=false"], off: unset}
  no_sinking: {flag: "-Wp,-mllvm,-disable-machine-sink", off: unset}

  # Scheduling, alignment and layout
  block_order: {flag: "-Wp,-mllvm,-enable-ext-tsp-block-placement", off: unset}
  no_schedule: {flag: "-Wp,-mllvm,-enable-misched=false", off: unset}
  align_functions: {flag: "-falign-functions={}", choices: [unset, 32, 64]}
  align_loops: {flag: "-falign-loops={}", choices: [unset, 32, 64]}
  drop_unused: {flag: [-ffunction-sections, "-Wl,--gc-sections"], off: unset}

starts:
  - {level: 3, lto: lto}
  - {level: 3}
  - {lto: lto}
  - {level: 3, lto: lto, inline_limit: 500}

# Changes that gained on some embedded program, in groups that seldom lose. The likeliest come first.
steps:
  - {unroll_runtime: on, no_jump_tables: on, inline_limit: 500, inline_hinted: 2000, block_order: on}
  - {lto: lto}
  - {unroll_always: 4}
  - {no_branch_folding: on, no_sinking: on, no_pre: on, reduce_registers: on}
  - {unroll_limit: 600, unroll_partial: 400}
  - {no_schedule: on}
  - {unroll_always: 2}
  - {keep_cmov: on, align_functions: 64, align_loops: 32}
