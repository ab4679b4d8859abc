"""Makes a harness ready: the -O0 build gives the right output, and -O2 the time to compare with."""

from dataclasses import replace

from archml.errors import InputError
from archml.measurement.backends.contract import Observation
from archml.measurement.build.steps import REFERENCE_FLAGS
from archml.measurement.failures import PointFailure
from archml.measurement.harness import Harness
from archml.measurement.output_check import NOTHING, RunOutput
from archml.measurement.resuming import Resumption
from archml.measurement.store import Failure
from archml.measurement.work import BASE_LEVEL, Built, Configuration
from archml.progress import warn

_LIMITS = {"timeout": "timeout_seconds", "memory": "memory"}
_IGNORED_FLAGS = (
    "The build ignores its flags: -O0 and -O2 give the same program. Pass them on its "
    "command line, as in 'make CC={cc} CFLAGS={flags}', or for CMake "
    "'-DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS={flags}'."
)


def with_reference(harness: Harness, resumption: Resumption | None = None) -> Harness:
    """Returns the harness with its reference run. -O0 must work, and -O2 give the same output.

    A binary that is built already is its own reference, and a command has none.
    """
    if not harness.backend.runs_binaries:
        return harness
    level, is_compiled = harness.program.level, harness.program.is_compiled
    plain, optimised = harness.at_defaults(REFERENCE_FLAGS), harness.at_defaults((level,))
    adopt = resumption.adopt if resumption else lambda same: same
    harness, record = harness.first_build(plain, adopt)
    if failure := record.failure:
        raise InputError(
            f"The {'-O0 build' if is_compiled else 'first run'}, against which every point is "
            f"checked, failed: {failure.detail}. {remedy(harness, failure)}."
        )
    output = RunOutput(record.output, record.numbers, record.parts)
    if record.messages:
        warn(f"The program wrote to its standard error: {record.messages}")
    if output == NOTHING:
        warn("The program prints nothing and writes no file, so a wrong result would go unnoticed.")
    harness = replace(harness, reference=Observation(record.responses, output))
    baseline = harness.measure(optimised, keep_failure=False)
    if harness.program.build and baseline.code == record.code:
        raise InputError(_IGNORED_FLAGS)
    if failure := baseline.failure:
        if harness.backend.times_this_host or failure.cause == "wrong output":
            raise _baseline_refusal(level, failure)
        return harness

    def build_again() -> Built:
        try:
            return harness.built(optimised)
        except PointFailure as error:
            raise InputError(f"The {level} build failed this time: {error.detail}.") from None

    backend = harness.backend.with_baseline(build_again, baseline.responses)
    harness = replace(harness, backend=backend)
    harness.store.put(harness.key(optimised), baseline)
    return harness


def check_flags_arrive(harness: Harness, configuration: Configuration) -> None:
    """Refuses a `build` that gives one program whatever its flags."""
    plain, optimised = (replace(configuration, flags=(level,)) for level in ("-O0", BASE_LEVEL))
    if harness.code(plain) == harness.code(optimised) != "":
        raise InputError(_IGNORED_FLAGS)


def check_baseline(harness: Harness) -> None:
    """Refuses a program whose baseline fails in any way."""
    level = harness.program.level
    if failure := harness.measure(harness.at_defaults((level,)), keep_failure=False).failure:
        raise _baseline_refusal(level, failure)


def _baseline_refusal(level: str, failure: Failure) -> InputError:
    advice = ". Mend the program: it may rely on undefined behaviour."
    if failure.cause == "wrong output":
        advice = (
            ". Numbers can have a `tolerance`, and if only floating-point digits differ, "
            "`cflags: -ffp-contract=off` may do."
        )
    return InputError(
        f"The {level} build, with which all others are compared, failed "
        f"({failure.cause}): {failure.detail}{advice}"
    )


def remedy(harness: Harness, failure: Failure) -> str:
    """Returns what to do about a program that fails as it was given."""
    if failure.cause == "build" and not harness.program.is_compiled:
        return "Give such a `binary`, or the program's `sources`"
    if failure.cause == "build" and (configured := harness.program.configured):
        return (
            f"The copy lacks what CMake or Meson set up in {', '.join(configured)}, so `build` "
            "must do that too, as in 'cmake -B out && cmake --build out'"
        )
    if failure.cause == "build" and harness.program.build and harness.program.compiler.is_cross:
        return (
            "Mend the build. For the simulator it must link statically, so name the executable's "
            "own target, make no shared library, and if the Makefile sets LDFLAGS, pass it "
            "LDFLAGS={flags} too"
        )
    if failure.cause == "build":
        return "Mend the build, or what the settings say of it"
    if failure.cause in _LIMITS:
        return f"Give it less work, or raise `{_LIMITS[failure.cause]}`"
    if failure.cause == "wrong output":
        return "Give a `check` command that exits with 0 for its output"
    rule = "Check its `arguments`: it must exit with status 0"
    if harness.backend.sandboxed or not harness.program.build:
        rule += ", and can open only the files listed under `inputs`"
        if unlisted := harness.workload.unlisted:
            rule += f", which lacks {', '.join(unlisted)}"
    return rule
