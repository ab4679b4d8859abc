"""A profile-guided build: an instrumented build, a training run, and a build with its counts.

Each set of flags is trained anew, since a profile fits only the control flow of the early passes.
Both builds are made at one path, since a static function's profile is found by its file's name.
"""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from archml.measurement.build.markers import PROFILE
from archml.measurement.build.steps import build
from archml.measurement.failures import PointFailure, first_error, run_step
from archml.measurement.work import BuildSpec, Built, Compiler, Configuration, Files, StepLimits

_SIGNS_OF_COUNTERS = (b".gcda\0", b"__llvm_prf_cnts")
# Debian has clang's runtime for the host alone. Ours counts branches, and no values.
_RUNTIME, _NO_VALUES = "archml-counters.o", "-Wp,-mllvm,-disable-vp"
_DROPPED = "the build drops -fprofile-generate. Pass the flags to every compilation and to the link"
_LINK_FAULTS = {
    "__gcov_": _DROPPED,
    "libclang_rt.profile": "clang's profiles need its runtime. Install it, as libclang-rt-dev",
}
_UNWRITTEN = (
    "the training run wrote no profile. A program writes it when it returns from main or calls "
    "exit, and not at _exit or a signal"
)
_MISMATCH = (
    "the profile no longer matches the source, which the build must have changed or generated "
    "differently"
)


def generating_flags(compiler: Compiler, folder: str, top: str) -> list[str]:
    """`top` is the folder of the build, which gcc then leaves out of the profile's names."""
    if not compiler.is_clang:
        return [f"-fprofile-generate={folder}", *_prefix(top)]
    own_runtime = [_NO_VALUES, "-noprofilelib", f"-Wl,{top}/{_RUNTIME}", "-Qunused-arguments"]
    if compiler.clang_release < 15:  # Its assembler cannot encode the counters' offsets.
        own_runtime.append("-fno-integrated-as")
    return [f"-fprofile-generate={folder}", *(own_runtime if compiler.is_cross else [])]


def runtime_command(compiler: Compiler) -> list[str]:
    """Returns the command, if any, that must run at the top of the build before it counts."""
    if not (compiler.is_clang and compiler.is_cross):
        return []
    source = str(Path(__file__).with_name("clang_counters.c"))
    return [compiler.command, *compiler.options, "-O2", "-c", source, "-o", _RUNTIME]


def using_flags(compiler: Compiler, folder: str, top: str) -> list[str]:
    """A file that never ran is no fault, and neither are the racing counts of threads."""
    if compiler.is_clang:
        used = [f"-fprofile-use={folder}", "-Wno-profile-instr-unprofiled"]
        return [*used, _NO_VALUES] if compiler.is_cross else used
    return [
        f"-fprofile-use={folder}",
        *_prefix(top),
        "-fprofile-correction",
        "-Wno-missing-profile",
    ]


def build_trained(
    program: BuildSpec,
    configuration: Configuration,
    scratch: Path,
    limits: StepLimits,
    train: Callable[[Built, Path], None],
    seen_as: str | None,
) -> Built:
    """Returns the program with its profile, or raises PointFailure.

    `train` runs a build, and leaves the counts in a folder. A guest has `seen_as` its own for that.
    """
    folder, top = scratch / "profile", str((scratch / "tree" / program.folder).resolve())
    compiler = program.compiler_of(configuration.flags)

    def build_with(flags: Sequence[str]) -> Built:
        others = (flag for flag in configuration.flags if flag != PROFILE)
        return build(program, replace(configuration, flags=(*others, *flags)), scratch, limits)

    command = runtime_command(compiler)
    if command and (made := run_step(command, scratch, limits)).status != 0:
        raise PointFailure("build", f"clang's profiles need its headers: {first_error(made)}")
    try:
        home = str(scratch) if command else top
        counting = build_with(generating_flags(compiler, seen_as or str(folder), home))
    except PointFailure as failure:
        if named := [cause for sign, cause in _LINK_FAULTS.items() if sign in failure.detail]:
            raise PointFailure("build", named[0]) from None
        raise
    images = map(Path.read_bytes, (counting.binary, *counting.libraries))
    if not any(sign in image for image in images for sign in _SIGNS_OF_COUNTERS):
        raise PointFailure("build", _DROPPED)
    shutil.rmtree(folder, ignore_errors=True)  # The build's own tools have counted too.
    train(counting, folder)
    if not _files_in(folder):
        raise PointFailure("build", _UNWRITTEN)
    if compiler.is_clang:
        _merge(compiler, folder, limits)
    profile = {str(file.relative_to(folder)): file.read_bytes() for file in _files_in(folder)}
    shutil.rmtree(scratch / "tree")
    try:
        built = build_with(using_flags(compiler, str(folder), top))
    except PointFailure as failure:
        if "coverage-mismatch" in failure.detail:
            raise PointFailure("build", f"{_MISMATCH}: {failure.detail}") from None
        raise
    return replace(built, profile=Files(profile))


def _prefix(top: str) -> list[str]:
    return [f"-fprofile-prefix-path={top}"]


def _files_in(folder: Path) -> list[Path]:
    return sorted(filter(Path.is_file, folder.rglob("*")))


def _merge(compiler: Compiler, folder: Path, limits: StepLimits) -> None:
    """Turns clang's raw counts into the file that it reads, with the tool of its own version."""
    asked = run_step([compiler.command, "-print-prog-name=llvm-profdata"], folder, limits)
    if not (tool := shutil.which(asked.stdout.decode().strip())):
        raise PointFailure("build", "clang's profiles need llvm-profdata. Install it, from llvm")
    raw = _files_in(folder)
    merged = run_step([tool, "merge", "-o", "default.profdata", *map(str, raw)], folder, limits)
    if merged.status != 0:
        raise PointFailure("build", f"llvm-profdata failed: {first_error(merged)}")
    for file in raw:
        file.unlink()
