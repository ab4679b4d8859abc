"""What a tuning is asked for, from its study and its options."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Self, get_args

from archml.doe.space import Space
from archml.errors import InputError
from archml.io.durations import Duration, seconds_of
from archml.measurement.backends.native import is_native
from archml.measurement.build.bolt import find_bolt
from archml.measurement.build.compiler import find_compiler, newest_clang
from archml.measurement.build.markers import CLANG, PROFILE
from archml.measurement.experiment import Experiment
from archml.measurement.flag_space import ADAPTING, flags_of, joined, probed_space
from archml.measurement.harness import Harness
from archml.measurement.hot_code import HotCode
from archml.measurement.study import Study
from archml.measurement.work import Clock, Compiler
from archml.tuning.candidates import FlagSpace
from archml.tuning.strategy import Scope
from archml.tuning.trials import BASELINE, RESPONSES, Flags

DEFAULT_BUDGET, LEAST_BUDGET = 100, 4
NATIVE_SECONDS = 600
_BUDGET_OF_A_TIME_LIMIT = 1000


@dataclass(frozen=True)
class Plan:
    objectives: list[str]
    budget: int
    seconds: float
    baseline: Flags
    clock: Clock
    profile: bool
    bolt: bool

    @classmethod
    def of(
        cls,
        study: Study,
        machine: str | None,
        budget: int | None,
        objectives: Sequence[str],
        baseline: str | Sequence[str] | None,
        time_limit: Duration | None,
        clock: Clock | None,
    ) -> Self:
        """Each option that is given replaces the study's key."""
        goals = list(objectives or dict.fromkeys(map(str.lower, study.objective)))
        if unknown := [each for each in goals if each not in RESPONSES]:
            raise InputError(
                f"{study.origin}: objective: tune takes {', '.join(RESPONSES)}, and not "
                f"{unknown[0]}. `archml optimize` takes any response."
            )
        if study.require or not all(each.is_compiled for each in study.for_each_program()):
            raise InputError(
                f"{study.origin}: tune needs `sources` or a `build`, and takes no `require`. Use "
                "`archml optimize`."
            )
        if len({each.weight for each in study.for_each_program()}) > 1:
            raise InputError(f"{study.origin}: tune weighs all programs alike. Take out `weight`.")
        budget = budget or (study.budget if "budget" in study.model_fields_set else None)
        is_timed = is_native(machine or study.machine)
        if limit := study.time_limit if time_limit is None else str(time_limit):
            seconds, budget = seconds_of(limit, "time_limit"), budget or _BUDGET_OF_A_TIME_LIMIT
        else:
            seconds = NATIVE_SECONDS if is_timed and not budget else inf
        if clock and clock not in get_args(Clock):
            raise InputError(
                f"`clock={clock}` is unknown. Choose from: {', '.join(get_args(Clock))}."
            )
        if clock not in (None, "wall") and not is_timed:
            raise InputError(f"`clock={clock}` is for `machine=native`. A simulation has no noise.")
        flags = _baseline(study.baseline or BASELINE if baseline is None else baseline)
        # A profile buys time or energy, and the user's own profile flags would undo archml's.
        own = (flag for each in study.for_each_program() for flag in (*each.cflags, *flags))
        can_profile = goals in (["time"], ["energy"]) and not any(map(_is_of_profiles, own))
        if study.bolt and not (is_timed and goals == ["time"] and find_bolt()):
            raise InputError("`bolt=` is for `machine=native`, and for the objective time alone.")
        given = goals, budget or DEFAULT_BUDGET, seconds, flags
        return cls(*given, clock or study.clock, study.profile and can_profile, study.bolt)

    @property
    def common(self) -> Flags:
        return tuple(flag for flag in self.baseline if not flag.startswith("-O"))

    def check(self, study: Experiment) -> None:
        origin = study.settings.origin
        if levels := [flag for flag in study.settings.cflags if flag.startswith("-O")]:
            raise InputError(
                f"{origin}: cflags has {levels[0]}, but tune chooses the level. "
                "Move it to `baseline`."
            )
        if self.budget < LEAST_BUDGET:
            raise InputError(
                f"{origin}: a budget of {self.budget} is too small. Give {LEAST_BUDGET} or more."
            )
        for objective in self.objectives:
            if not set(RESPONSES[objective]) & set(study.measured):
                raise InputError(
                    f"Only archml's simulator measures {objective}. Choose time or size."
                )
        if study.harness.backend.machine({}):  # A misspelt parameter would be frozen unnoticed.
            study.configuration(study.test_points(seed=0)[0])

    def with_clang(self, studies: Sequence[Experiment]) -> list[Experiment]:
        """Gives the programs the newest clang to try, unless the study has chosen its compiler."""
        settings, backend = studies[0].settings, studies[0].harness.backend
        is_open = _has_wide(settings) and not settings.compiler
        is_wanted = settings.clang and is_open and self.objectives in (["time"], ["energy"])
        if not (command := is_wanted and newest_clang()):
            return list(studies)
        clang = find_compiler(command, backend.target)

        def given(harness: Harness) -> Harness:
            return replace(harness, program=replace(harness.program, clang=clang))

        return [
            replace(
                it, harness=given(it.harness), other_harnesses=(*map(given, it.other_harnesses),)
            )
            for it in studies
        ]

    def scope(self, study: Experiment, flags: FlagSpace, harnesses: Mapping[str, Harness]) -> Scope:
        """A space of the user's own is searched as it was given, and size has no hot functions."""

        def hot_code() -> dict[str, HotCode]:
            return {name: HotCode.of(harness) for name, harness in harnesses.items()}

        named = study.settings.space
        is_built_in = isinstance(named, tuple) and set(named) <= set(ADAPTING)
        is_screened = is_built_in and "size" not in self.objectives
        profiled = _profiled_space(study, flags) if self.profile else None
        clang = _clang_spaces(study, flags, self.profile)
        return Scope(None, profiled, clang, hot_code if is_screened else None, self.bolt)


def _has_wide(study: Study) -> bool:
    return isinstance(study.space, tuple) and "wide" in study.space


def _probed(study: Experiment, names: Sequence[str], compiler: Compiler) -> Space:
    program, backend = study.harness.program, study.harness.backend
    base = (*backend.target_flags(backend.machine({})), *program.cflags, program.level)
    return probed_space(names, study.settings.file.parent, compiler, base)[0]


def _profiled_space(study: Experiment, plain: FlagSpace) -> FlagSpace | None:
    """Returns the space of the builds with a profile, unless the user's has such flags itself."""
    compiler, space = study.harness.program.compiler, plain.space
    if any(map(_is_of_profiles, flags_of(space))):
        return None
    if _has_wide(study.settings) and not compiler.is_clang:
        # Where `profiled` has -fno-X, a profile turns X on, and so -fX would add nothing.
        more = _probed(study, ["profiled"], compiler)
        implied = {flag.replace("-fno-", "-f") for flag in flags_of(more) if "-fno-" in flag}
        parameters = space.parameters | more.parameters
        own = {name: it for name, it in parameters.items() if implied.isdisjoint(it.flag)}
        starts = tuple(it for it in space.starts if more.parameters.keys().isdisjoint(it))
        kept = space.model_copy(update={"starts": starts}).narrowed(own, space.constraints)
        space = joined([kept, more])
    return replace(plain, space=space, fixed=(PROFILE,))


def _clang_spaces(study: Experiment, plain: FlagSpace, profile: bool) -> list[FlagSpace]:
    """Returns clang's space with a profile and without. Its steps go on from its one start."""
    if not (clang := study.harness.program.clang):
        return []
    assert isinstance(study.settings.space, tuple)
    try:
        space = _probed(study, study.settings.space, clang).on_machine(
            study.harness.backend.parameters
        )
    except InputError:  # The study has flags that only its own compiler takes.
        return []
    space = space.model_copy(update={"starts": ({"level": "3"},)})
    kinds = [(PROFILE, CLANG)] * profile + [(CLANG,)]
    return [FlagSpace(space, level=plain.level, fixed=fixed) for fixed in kinds]


def _baseline(given: str | Sequence[str]) -> Flags:
    try:
        flags = tuple(shlex.split(given) if isinstance(given, str) else map(str, given))
    except ValueError as error:
        raise InputError(f"`baseline={given}`: {error}. Quote it as for a shell.") from None
    if [flag for flag in flags if flag.startswith("-O")][-1:] in ([], ["-O0"]):
        raise InputError(
            f"`baseline={shlex.join(flags)}` does not optimise. Give the flags of your release "
            "build with their level, as in '-O3 -DNDEBUG'."
        )
    return flags


def _is_of_profiles(flag: str) -> bool:
    return flag.startswith(("-fprofile-use", "-fprofile-generate", "-fprofile-instr", "--coverage"))
