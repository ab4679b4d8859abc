"""Words among a point's flags that ask for another compiler, or for more passes of the build."""

PROFILE = "-fprofile-use"  # See profiles.py.
BOLT = "+bolt"  # See bolt.py.
CLANG = "+clang"  # The program's `clang` builds it, in place of its own compiler.
