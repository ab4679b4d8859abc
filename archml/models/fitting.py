"""`archml.fit`: from measured points to a model with its scores and effects."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from archml.doe.space import Space
from archml.errors import InputError
from archml.io import outputs
from archml.io.results import REPORT, Dataset, RunRecord, metric_name
from archml.io.tables import Table, read_table
from archml.models.analysis import Analysis, Fitted, analyse, fit_kinds, geometric_mean
from archml.models.columns import default_response
from archml.models.combinations import measured_levels
from archml.models.explored import (
    MEASURED,
    explored_frames,
    is_explored,
    response_columns,
    without_failures,
)
from archml.models.factors import Factor, entangled, factors_of_space, infer_factor
from archml.models.kinds import BEST, KINDS
from archml.models.model import Points, ResponseModel, check_size
from archml.models.points import points_frame, training_frame, warn_outside
from archml.progress import step, warn

_METRICS = ("cv_error_percent", "test_error_percent", "baseline_error_percent", "coverage")
_NO_ERROR_PERCENT, _LEAST_COVERAGE = 0.005, 0.8


@dataclass(frozen=True, kw_only=True)
class Fit(ResponseModel):
    """A model that has just been fitted, with all that its report shows.

    Attributes:
        summaries: For each response, its errors beside the mean's, and its effects.
        doubts: Reasons to distrust the model.
        changes: Of an exploration, what each parameter buys, in shares of the responses.
    """

    title: str
    kind: str
    summaries: dict[str, dict[str, Any]] = field(repr=False)
    doubts: list[str]
    analyses: dict[str, Analysis] = field(repr=False)
    sizes: dict[str, int]
    datasets: dict[str, Dataset] = field(repr=False)
    subject: Mapping[str, str] = field(default_factory=dict, repr=False)
    changes: Sequence[Mapping[str, Any]] = field(default=(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The first response's figures, and every response's under `responses`."""
        first = {k: v for k, v in self.summaries[self.responses[0]].items() if k != "effects"}
        model = {"model": self.kind, **super().to_dict()}
        return model | first | self.sizes | {"responses": self.summaries}

    def run_record(self) -> RunRecord:
        children = []
        for response, summary in self.summaries.items():
            for kind, score in summary["kinds"].items():
                named = {"response": response, "model": kind, "recipe": score["recipe"]}
                errors = {key: (summary | score)[key] for key in _METRICS}
                period, tags = self.analyses[response].periods[kind], {"method": kind}
                child = RunRecord(named, errors, tags=tags, period=period)
                children.append((f"{response}: {kind}", child))
        metrics = self.sizes | {key: self.summaries[self.responses[0]][key] for key in _METRICS}
        for response, summary in self.summaries.items() if len(self.responses) > 1 else ():
            name = metric_name(response)
            metrics |= {f"{name}.{key}": summary[key] for key in _METRICS}
        parameters = {"model": self.kind, "response": self.responses[0]}
        flavor, tags = super().run_record().flavor, {"method": self.kind}
        return RunRecord(parameters, metrics, self.datasets, children, flavor, tags)

    def write(self, output: outputs.Output) -> None:
        from archml.reports.fit import write_fit_report

        super().write(output)
        output.facts.update(self.sizes)
        write_fit_report(output.folder / REPORT, self)


def fit(
    points: Points,
    response: str | Sequence[str] = (),
    *,
    kind: str = BEST,
    test: Points | None = None,
    ignore: str | Sequence[str] = (),
    seed: int = 0,
) -> Fit:
    """Returns a model of measurements that were made anywhere. It starts no JVM.

    Args:
        points: A DataFrame or a table's file, with a row for each measured point.
        response: The column or columns to predict. The default is the last, or `explore`'s time.
        kind: "linear", "mars", "rbf", "gp", "trees", or "best", which blends them.
        test: Independent points to score the model on.
        ignore: Columns that are no parameters.
        seed: Of every random choice.
    """
    if kind not in (BEST, *KINDS):
        raise InputError(f"`kind={kind}` is unknown. Choose from: {', '.join((BEST, *KINDS))}.")
    table = read_table(points)
    chosen, ignored = ([it] if isinstance(it, str) else it for it in (response, ignore))
    frame, tested, names = _read_points(table, chosen, ignored)
    if test is not None and tested is not None:
        frame = pd.concat([frame, tested])
    factors = _infer_factors(frame, names)
    check_size(table.path, len(frame), factors)
    if test is not None:
        parameters = [factor.name for factor in factors]
        held_out = without_failures(read_table(test, "the test points"), names, parameters)
        tested = points_frame(held_out, factors, names)
        warn_outside(held_out, factors, tested)
        if repeats := len(tested[parameters].merge(frame[parameters].drop_duplicates())):
            warn(
                f"{held_out.path}: {repeats} points are training points, which flatters the error."
            )
    # A table may be sorted, and its first rows must be a fair sample of it.
    shuffled = frame.sample(frac=1, random_state=seed)
    return fit_frames(shuffled, tested, names, Path(table.path).name, kind=kind, seed=seed)


def fit_frames(
    train: pd.DataFrame,
    test: pd.DataFrame | None,
    responses: Sequence[str],
    title: str,
    *,
    space: Space | None = None,
    kind: str = BEST,
    seed: int = 0,
    parts: Mapping[str, Mapping[str, float]] | None = None,
) -> Fit:
    """As `fit`, for points that are in the model's units already.

    A response that has `parts` is their geometric mean with these weights, and each is modelled.
    """
    factors = factors_of_space(space) if space else _infer_factors(train, responses)
    check_size(title, len(train), factors)
    test = test if test is not None and len(test) else None
    parts = parts or {}
    responses = list(dict.fromkeys([*responses, *(it for own in parts.values() for it in own)]))

    @cache
    def fitted(response: str) -> Fitted:
        if (own := parts.get(response)) and (train[list(own)] > 0).all(axis=None):
            return geometric_mean(list(map(fitted, own)), list(own.values()))
        with step(f"Fitting {response}") as update:
            return fit_kinds(factors, train, test, response, kind, seed, update)

    # The matrices are small: more threads would only wait for each other.
    with threadpool_limits(1):
        models = {response: fitted(response) for response in responses}
        with step("Finding the effects"):
            analyses = {
                it: analyse(factors, train, test, it, kind, seed, models[it]) for it in models
            }
    summaries = {response: each.summary for response, each in analyses.items()}
    doubts = _doubts(summaries, tested=test is not None)
    if unsure := entangled(factors, train):
        doubts.append(
            f"The points never vary {', '.join(unsure)} independently, so their effects and "
            "predictions at the missing combinations are guesses."
        )
    for doubt in doubts:
        warn(doubt)
    columns = [*(factor.name for factor in factors), *responses]
    datasets = {"train points": Dataset(_digest(train[columns]), "training")}
    if test is not None:
        datasets["test points"] = Dataset(_digest(test[columns]), "testing")
    return Fit(
        factors,
        {response: each.blend for response, each in analyses.items()},
        space,
        measured_levels(factors, train),
        _tables(analyses),
        title=title,
        kind=kind,
        summaries=summaries,
        doubts=doubts,
        analyses=analyses,
        sizes={"training_points": len(train), "test_points": 0 if test is None else len(test)},
        datasets=datasets,
    )


def _digest(points: pd.DataFrame) -> str:
    return outputs.digest(sorted(points.to_csv(index=False).splitlines()))


def _read_points(
    table: Table, responses: Sequence[str], ignore: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame | None, list[str]]:
    """The training points, the test points if the table marks some, and the responses' columns."""
    ignored = set(map(table.column, ignore))
    measured = response_columns(table) if is_explored(table) else []
    last = [name for name in measured if name not in ignored][-1:]
    default = table.without(ignored).find(*reversed(MEASURED), *last) if measured else None
    chosen = responses or [default or default_response(table, ignored)]
    names = list(dict.fromkeys(map(table.column, chosen)))
    if both := ignored.intersection(names):
        raise InputError(f"{table.path}: {min(both)!r} is a response, and is ignored. Choose one.")
    if not default:
        return training_frame(table.without(ignored), names), None, names
    train, test = explored_frames(table, names, [*measured, *ignored])
    if left_out := len(table) - len(train) - len(test):
        warn(f"{table.path}: {left_out} of its points failed or repeat another, and are left out.")
    # A category that only test points have cannot be predicted.
    for name in test.select_dtypes(object):
        test = test[test[name].isin(train[name])]
    return train, test, names


def _infer_factors(train: pd.DataFrame, responses: Sequence[str]) -> list[Factor]:
    return [infer_factor(train[name]) for name in train if name not in responses]


def _doubts(summaries: Mapping[str, Any], tested: bool) -> list[str]:
    doubts = []
    for response, summary in summaries.items():
        error = summary["test_error_percent" if tested else "cv_error_percent"]
        if error > summary["baseline_error_percent"] / 2 and error >= _NO_ERROR_PERCENT:
            doubts.append(
                f"The model of {response} removes less than half of the mean's error. The response "
                "needs more points or other parameters, or is noisy. Treat its effects with care."
            )
        if summary["coverage"] < _LEAST_COVERAGE:
            doubts.append(
                f"The 90% intervals for {response} hold only {summary['coverage']:.0%} of the test "
                "points. These may be few, or unlike the training points."
            )
    return doubts


def _tables(analyses: Mapping[str, Analysis]) -> dict[str, pd.DataFrame]:
    def joined(table_of: Callable[[Analysis], pd.DataFrame]) -> pd.DataFrame:
        tables = [table_of(each).assign(response=name) for name, each in analyses.items()]
        return pd.concat(tables, ignore_index=True)

    return {
        "scores": joined(
            lambda each: pd.DataFrame(each.summary["kinds"]).T.reset_index(names="kind")
        ),
        "effects": joined(lambda each: each.effects.table),
        "predictions": joined(lambda each: each.points),
    }
