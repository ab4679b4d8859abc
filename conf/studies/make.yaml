# A program with its own build. Copy this to the top of its sources; this one suits bzip2.
# Each point builds in a private copy of the folder, with the flags in place of {flags}.
build: make libbz2.a bzip2 CC={cc} CFLAGS={flags}
binary: bzip2
stdin: sample1.ref
space: paper
responses: [cycles, code_size, energy]
sampled: true
