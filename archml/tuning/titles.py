"""What a reader is shown for a build tool, a kind of answer and a long list of flags."""

import shlex
from collections.abc import Sequence

TOOLS = {"shell": "Shell", "make": "Make", "cmake": "CMake", "meson": "Meson"}
# The answers beside the plain one, by their keys in a result.
FURTHER = {
    "with_profile": "with a profile",
    "with_clang": "with clang",
    "per_file": "with flags for each file",
    "with_bolt": "with BOLT",
}

_LONGEST_ROW = 70


def brief(flags: Sequence[str]) -> str:
    row = shlex.join(flags)
    return row if len(row) <= _LONGEST_ROW else f"{flags[0]} and {len(flags) - 1} more"
