"""The jobs that model, tune and search flags and hardware."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import archml
from archml import examples
from archml.doe.model import DesignModel
from archml.jobs import options as o
from archml.jobs.options import Option
from archml.jobs.recording import recording

if TYPE_CHECKING:
    from archml.tracking import Run


def design(
    space: Annotated[str, Option("A space file, a study, or `paper`.")],
    *,
    points: Annotated[int, Option("Points in the design, with those of --augment.", "N", 1)],
    out: Annotated[str, Option("CSV file for the design.", "FILE")],
    augment: Annotated[str | None, Option("A design to keep and extend.", "FILE")] = None,
    model: Annotated[
        Literal["linear", "interactions", "quadratic", "levels"],
        Option("The terms that the design should determine."),
    ] = "levels",
    seed: o.Seed = 0,
) -> dict[str, Any]:
    """Choose the points of a space that teach a model most: a D-optimal design."""
    from archml.exploration.design_file import write_design

    return write_design(space, points, out, augment, DesignModel(model), seed)


def explore(
    study: o.StudyFile = None,
    *,
    out: o.OptionalOut = None,
    dry_run: Annotated[
        bool, Option("Measure one point, and show its commands and the cost.")
    ] = False,
    gem5: o.Gem5 = None,
    master: o.Master = None,
    seed: o.Seed = 0,
) -> dict[str, Any]:
    """Model how compiler flags and the machine together decide a program's speed."""
    from archml.exploration.cost import expected_cost
    from archml.exploration.samples import NoAnswer

    study = archml.Study.of(examples.STUDY if study is None else study)
    if dry_run:
        return expected_cost(study, gem5, seed)
    logged = {"study_file": study.origin, "seed": seed}
    with recording(f"explore {study.title}", archml.Exploration, out, master, logged) as run:
        _number(run, "explore", study)
        try:
            result = run.finish(archml.explore(study, gem5=gem5, seed=seed), {})
        except NoAnswer as error:
            raise archml.InputError(f"{error} The points are in {error.save(run.out)}.") from None
    return result | {"points_file": f"{result['out']}/points.csv"}


def fit(
    train: Annotated[o.PathOrObject, Option("A table with a row for each measured point.")],
    *,
    test: Annotated[
        o.PathOrObject, Option("Independent points to score the model on.", "FILE")
    ] = None,
    response: Annotated[
        list[str] | None,
        Option("What to predict. Default: the last column, or explore's time.", "COLUMN"),
    ] = None,
    ignore: Annotated[list[str] | None, Option("A column that is no parameter.", "COLUMN")] = None,
    model: Annotated[
        Literal["best", "linear", "mars", "rbf", "gp"],
        Option("best blends the others and tree ensembles."),
    ] = "best",
    out: o.OptionalOut = None,
    seed: o.Seed = 0,
) -> dict[str, Any]:
    """Fit a model to measurements made anywhere, and report what each parameter does."""
    from archml.io.tables import read_table

    table = read_table(train)
    logged = {"train": train, "test": test, "ignore": ", ".join(ignore or ()) or None, "seed": seed}
    with recording(f"fit {table.path.rpartition('/')[2]}", archml.Fit, out, None, logged) as run:
        fitted = archml.fit(
            table, response or (), kind=model, test=test, ignore=ignore or (), seed=seed
        )
        sources = {"train points": train, "test points": train if test is None else test}
        return run.finish(fitted, sources)


def tune(
    study: o.StudyFile = None,
    *,
    machine: Annotated[
        str | None, Option("A simulated machine, or native for this one.", "NAME_OR_FILE")
    ] = None,
    gem5: o.Gem5 = None,
    model: o.Model = None,
    budget: Annotated[
        int | None, Option("Most sets of flags to measure. Default: 100.", "N", 4, 5000)
    ] = None,
    objective: Annotated[
        list[Literal["time", "size", "energy"]] | None,
        Option("What to lower. Several give their Pareto front."),
    ] = None,
    baseline: Annotated[
        str | None, Option("Your release flags, to beat. Default: -O2.", "FLAGS")
    ] = None,
    time_limit: Annotated[
        str | None,
        Option("Such as 5m. Default: 10m on this machine, if there is no budget.", "TIME"),
    ] = None,
    clock: Annotated[
        Literal["wall", "cpu", "instructions"] | None, Option("What a native run is measured by.")
    ] = None,
    compiler: Annotated[str | None, Option("Such as clang, in place of the study's.", "CC")] = None,
    bolt: Annotated[bool, Option("Also lay the best build out again with BOLT.")] = False,
    no_profile: Annotated[bool, Option("Make no profile-guided builds.")] = False,
    no_clang: Annotated[bool, Option("Do not try clang beside gcc.")] = False,
    out: o.OptionalOut = None,
    master: o.Master = None,
    seed: o.Seed = 0,
) -> dict[str, Any]:
    """Find the compiler flags that suit one machine, and verify them by measurement."""
    search = partial(
        archml.tune, machine=machine, model=model, objective=objective or (), seed=seed
    )
    if study is None and model is not None:
        return search().to_dict()  # At install time: no compiler, Spark or MLflow, and no file.
    study = archml.Study.of(examples.TUNING_STUDY if study is None else study)
    logged = {"study": study.model_dump_json(), "study_file": study.origin}
    logged |= {"model": model, "seed": seed}
    with recording(f"tune {study.title}", archml.Tuning, out, master, logged) as run:
        _number(run, "tune", study)
        tuning = search(
            study,
            gem5=gem5,
            budget=budget,
            baseline=baseline,
            time_limit=time_limit,
            clock=clock,
            compiler=compiler,
            bolt=bolt or None,
            profile=False if no_profile else None,
            clang=False if no_clang else None,
        )
        run.interrupted = not tuning.verified
        return run.finish(tuning, dict.fromkeys(tuning.programs, study.origin))


def optimize(
    study: o.StudyFile = None,
    *,
    budget: Annotated[
        int | None, Option("Most points to measure. Default: 100.", "N", 1, 5000)
    ] = None,
    objective: Annotated[
        list[str] | None,
        Option(
            "Responses to lower, such as cycles,area. 'max ipc' raises one.", "NAMES", commas=True
        ),
    ] = None,
    require: Annotated[
        list[str] | None, Option("A limit on a response, such as 'area <= 4'.", "LIMIT")
    ] = None,
    gem5: o.Gem5 = None,
    out: o.OptionalOut = None,
    master: o.Master = None,
    seed: o.Seed = 0,
) -> dict[str, Any]:
    """Search hardware and flags for the best machine within a budget, and the Pareto front."""
    from archml.exploration.samples import POINTS_FILE, NoAnswer
    from archml.optimization.result import MACHINE_FILES

    study = archml.Study.of(examples.SIZING_STUDY if study is None else study)
    logged = {"study_file": study.origin, "seed": seed}
    with recording(f"optimize {study.title}", archml.Optimization, out, master, logged) as run:
        _number(run, "optimize", study)
        search = partial(archml.optimize, objective=objective or (), require=require or ())
        try:
            found = search(study, budget=budget, gem5=gem5, seed=seed)
        except NoAnswer as error:
            raise archml.InputError(f"{error} The points are in {error.save(run.out)}.") from None
        run.interrupted = "interrupted" in found.details
        result = run.finish(found, dict.fromkeys(found.record.datasets, study.origin))
    files = {"points_file": POINTS_FILE, "machine_file": MACHINE_FILES["best"]}
    files["knee_file"] = MACHINE_FILES["knee"]
    written = (POINTS_FILE, *found.machine_files)
    return result | {
        key: f"{result['out']}/{it}" if it in written else None for key, it in files.items()
    }


def _number(run: "Run", command: str, study: "archml.Study") -> None:
    """Studies share titles, since they are copied, changed and run again."""
    from archml.io.results import RunRecord
    from archml.tracking import connect
    from archml.tracking.run_table import next_number

    if number := run.attempt(lambda store: next_number(store, connect(), command)):
        run.log(RunRecord(tags={"number": number}))
        run.rename(f"{command} #{number} {study.title}")
