"""`archml measure`, the bridge: a folder of programs to the runtimes that `train` reads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from archml.cfg import gcc
from archml.cfg.arguments import for_any_folder
from archml.cfg.extraction import for_each_file
from archml.cfg.sources import Program, SourceOptions, find_programs, sources_in
from archml.infra import mirror, places, storage, tracking
from archml.infra.errors import InputError
from archml.infra.progress import step, warn
from archml.measure import suite
from archml.measure.bench import Bench
from archml.measure.store import Record, default_store
from archml.selection.runtimes import measured

Records = dict[tuple[str, str], Record]  # by program and machine


@dataclass(frozen=True)
class Measured:
    programs: int
    machines: list[str]
    seconds: dict[str, dict[str, float]]  # by program and machine
    failures: dict[str, str]  # by program
    out: str
    runtimes: str
    run_id: str


def measure(
    folder: str,
    machines: Sequence[str],
    out: str,
    options: SourceOptions,
    *,
    sampled: bool = True,
    gem5: str | None = None,
    master: str | None = None,
) -> Measured:
    candidates = suite.find_candidates(machines, sampled, gem5)
    sources = sources_in(folder)
    programs = find_programs(sources, replace(options, cc=None))
    runs = suite.read_runs(mirror.local(folder), [program.name for program in programs])
    storage.check_writable(out, measured.RUNTIMES)
    paths = {program.name: Path(path) for program, path in zip(programs, sources, strict=True)}
    failures: dict[str, str] = {}
    records: Records = {}
    parameters = {"programs": folder, "machines": "; ".join(each.name for each in candidates)}
    parameters |= {"gem5": gem5} if gem5 else {}
    with tracking.track(f"measure {Path(folder).absolute().name}", parameters, out) as run:
        for is_native, measure_kind in ((True, _natively), (False, _on_spark)):
            if kind := [each for each in candidates if each.is_native == is_native]:
                benches = _benches(programs, paths, runs, kind[0], options.cc, failures)
                records |= measure_kind(benches, kind, master) if benches else {}
        for (program, machine), record in records.items():
            if failure := record.failure:
                failures.setdefault(program, f"{failure.cause} on {machine}: {failure.detail}")
        for program, cause in sorted(failures.items()):
            warn(f"{program} was not timed: {cause}")
        by_program, by_function = _tables(records, candidates, runs)
        if by_program.empty:
            raise InputError(
                f"No program of {folder} ran. Each must build, and exit with status 0. Give "
                f"compiler options in --cflags, and arguments and inputs in {suite.RUNS_FILE}."
            )
        measured.write(out, by_program, by_function)
        runtimes, count = places.join(out, measured.PROGRAM_FILE), by_program["program"].nunique()
        run.log_metrics({"programs": count, "failed_programs": len(failures)})
        run.log_file(mirror.local(runtimes))
    seconds = {
        str(program): dict(zip(rows["machine"], rows["seconds"], strict=True))
        for program, rows in by_program.groupby("program")
    }
    names = [each.name for each in candidates]
    return Measured(count, names, seconds, failures, places.join(out), runtimes, run.id)


def _benches(
    programs: Sequence[Program],
    paths: Mapping[str, Path],
    runs: Mapping[str, suite.Run],
    candidate: suite.Candidate,
    cc: str | None,
    failures: dict[str, str],
) -> dict[str, Bench]:
    """A program that cannot be built is added to `failures`."""
    store, compiler = default_store(), suite.compiler_for(candidate, cc)

    def gather(program: Program) -> Bench | None:
        path = paths[program.name].resolve()
        try:
            options = (for_any_folder(gcc.options_of(it), it.directory) for it in program.commands)
            cflags = tuple(word for option in dict.fromkeys(sum(options, ())) for word in option)
            files = [command.file.resolve() for command in program.commands]
            source = suite.Source(
                files, cflags, path if path.is_dir() else path.parent, path.is_dir()
            )
            return suite.bench_of(source, runs[program.name], candidate.backend, compiler, store)
        except (InputError, gcc.CompileError) as error:
            failures.setdefault(program.name, mirror.shown(error))
            return None

    with step("Reading the programs") as update:
        gathered = zip(programs, for_each_file(gather, programs, update), strict=True)
        return {program.name: bench for program, bench in gathered if bench}


def _natively(
    benches: Mapping[str, Bench], candidates: Sequence[suite.Candidate], master: str | None
) -> Records:
    records = {}
    with step("Timing on this machine") as update:
        for done, (name, bench) in enumerate(benches.items()):
            update(f"{done} of {len(benches)} programs")
            for each in candidates:
                records[name, each.name] = bench.measure(each.configuration(bench), False)
    return records


def _on_spark(
    benches: Mapping[str, Bench], candidates: Sequence[suite.Candidate], master: str | None
) -> Records:
    from archml.infra.spark import session
    from archml.measure.farm import measure_benches, prepare

    listed = list(benches.values())
    # Machine by machine, so that two executors do not compile one program at once.
    points = {
        (name, each.name): (number, each.configuration(benches[name]))
        for each in candidates
        for number, name in enumerate(benches)
    }
    with session(master) as spark:
        prepare(spark, listed[0])
        return dict(zip(points, measure_benches(spark, listed, list(points.values())), strict=True))


def _tables(
    records: Records, candidates: Sequence[suite.Candidate], runs: Mapping[str, suite.Run]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    def timed() -> Iterator[tuple[str, suite.Candidate, Record]]:
        for name in sorted(runs):
            for each in candidates:
                if (record := records.get((name, each.name))) and not record.failure:
                    yield name, each, record

    programs = [
        {
            "program": name,
            "family": runs[name].family,
            "machine": each.name,
            "seconds": record.responses.get("seconds") or each.seconds(record.responses["cycles"]),
            "processor": each.processor,
        }
        for name, each, record in timed()
    ]
    functions = [
        (name, function, each.name, each.seconds(cycles))
        for name, each, record in timed()
        for function, cycles in record.functions.items()
    ]
    return pd.DataFrame(programs), pd.DataFrame(functions, columns=measured.FUNCTION_COLUMNS)
