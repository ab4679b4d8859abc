"""The time of each program on each machine, from a long or a wide table."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from archml.infra.errors import InputError
from archml.infra.progress import warn
from archml.infra.tables import Table, name_key, read_table

# Two for each of two folds.
MIN_PROGRAMS = 4


@dataclass(frozen=True)
class Runtimes:
    path: str
    seconds: pd.DataFrame  # a row per program, a column per machine, both sorted, with no holes
    families: pd.Series  # by program

    @property
    def programs(self) -> list[str]:
        return list(self.seconds.index)

    @property
    def machines(self) -> list[str]:
        return list(self.seconds.columns)

    def of_programs(self, with_graphs: Collection[str]) -> "Runtimes":
        """Keep the programs that have graphs, under the graphs' names, and name the others."""
        spelled = {name_key(name): name for name in with_graphs if name not in self.seconds.index}
        names = {
            name: name if name in with_graphs else spelled.pop(name_key(name), None)
            for name in self.programs
        }
        gaps = []
        if graphless := [name for name in names if names[name] is None]:
            gaps.append(f"no usable graphs for {_listed(graphless)}")
        if untimed := set(with_graphs) - set(names.values()):
            gaps.append(f"no runtimes in {self.path} for {_listed(untimed)}")
        seconds = self.seconds.drop(graphless).rename(names).sort_index()
        kept = Runtimes(self.path, seconds, self.families.drop(graphless).rename(names))
        _check_enough(kept, gaps)
        return kept


def read_runtimes(path: str | Path, machines: Sequence[str] = ()) -> Runtimes:
    """Repeated times become their median. Programs that lack a time are named and left out."""
    table = read_table(path)
    program = table.find("program", "benchmark", "name")
    if program is None:  # a wide table's corner is often empty
        program = table.column("" if "" in table.columns else "program")
    programs = table.texts(program)
    times = _long(table, programs) if table.find("machine") else _wide(table, program, programs)
    seconds = times.pivot_table("seconds", "program", "machine", "median").reindex(
        sorted(set(programs))
    )
    seconds = seconds[_candidates(str(path), list(seconds.columns), machines)]

    gaps = [
        f"{path} has no time on {machine!r} for {_listed(seconds.index[lacks])}"
        for machine, lacks in seconds.isna().items()
        if lacks.any()
    ]
    runtimes = Runtimes(str(path), seconds.dropna(), _families(table, programs))
    _check_enough(runtimes, gaps)
    return runtimes


def _long(table: Table, programs: list[str]) -> pd.DataFrame:
    column = table.find("seconds", "time", "runtime") or table.column("seconds")
    spelled: dict[str, str] = {}
    machines = [spelled.setdefault(_folded(name), name) for name in table.texts("machine")]
    seconds = _positive(table, column, holes=False)
    return pd.DataFrame({"program": programs, "machine": machines, "seconds": seconds})


def _wide(table: Table, program: str, programs: list[str]) -> pd.DataFrame:
    others = {program, table.find("family"), table.find("benchmark"), ""}
    times = {}
    for name in [name for name in table.columns if name not in others]:
        if any(re.search(r"\d", cell) for cell in table.texts(name, holes=True)):
            times[name] = _positive(table, name, holes=True)
        else:
            warn(f"{table.path}: the column {name!r} holds no times, and is ignored")
    wide = pd.DataFrame(times, index=pd.Index(programs, name="program"))
    return wide.rename_axis(columns="machine").stack().rename("seconds").reset_index()


def _positive(table: Table, column: str, holes: bool) -> np.ndarray:
    seconds = table.numbers(column, holes=holes)
    for row in np.flatnonzero(seconds <= 0)[:1]:
        raise InputError(
            f"{table.place(row, column)}: a time must be a positive number, not "
            f"{seconds[row]:g}. Correct it, or remove the row."
        )
    return seconds


def _families(table: Table, programs: list[str]) -> pd.Series:
    """A program without a family is its own."""
    named: dict[str, str] = {}
    families = table.texts("family", holes=True) if table.find("family") else []
    for row, (program, family) in enumerate(zip(programs, families, strict=False)):
        if family and named.setdefault(program, _folded(family)) != _folded(family):
            raise InputError(
                f"{table.place(row, 'family')}: {program} is in the family {named[program]!r} "
                "on an earlier line. Give it one family."
            )
    return pd.Series({program: named.get(program, _folded(program)) for program in programs})


def _candidates(path: str, present: list[str], wanted: Sequence[str]) -> list[str]:
    """A machine is picked by its name, or by any part of it that no other name has."""
    picked = set()
    for name in wanted:
        matches = [each for each in present if _folded(each) == _folded(name)] or [
            each for each in present if _folded(name) in _folded(each)
        ]
        if len(matches) != 1:
            problem = "several machines match" if matches else "no machine matches"
            raise InputError(
                f"{path}: {problem} {name!r}. Choose from: {'; '.join(matches or present)}."
            )
        picked.add(matches[0])
    if len(machines := sorted(picked or present)) < 2:
        remedy = "Name two or more in --machines." if wanted else "Add the times of another."
        found = f"only one machine, {machines[0]}" if machines else "no times"
        raise InputError(f"{path} gives {found}, so there is nothing to choose. {remedy}")
    return machines


def _check_enough(runtimes: Runtimes, gaps: list[str]) -> None:
    if len(runtimes.programs) < MIN_PROGRAMS:
        raise InputError(
            f"Training needs {MIN_PROGRAMS} programs with graphs and a time on every machine, and "
            f"has {len(runtimes.programs)}: {'; '.join(gaps) or f'{runtimes.path} lists no more'}. "
            "Add programs, or make their names agree."
        )
    if runtimes.families[runtimes.programs].nunique() < 2:
        raise InputError(
            f"{runtimes.path} puts every program in one family, so none can be held out. "
            "Give unrelated programs different families."
        )
    for gap in gaps:
        warn(f"left out of training: {gap}")


def _folded(name: str) -> str:
    """The same for names that differ in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _listed(names: Collection[str], most: int = 12) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(sorted(names)[:most]) + more
