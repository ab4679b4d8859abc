"""Fits one response with every kind of model that was asked for, scores them, and explains one.

Test points are only ever scored: no choice, weight or interval depends on them.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from archml.models import kinds
from archml.models.blend import BlendRegressor, GeometricMean, blend_weights, choice_weights
from archml.models.cross_validation import FOLDS, CrossValidation, assign_folds, cross_validate
from archml.models.effects import Effects, find_effects
from archml.models.factors import Factor, code_points
from archml.models.scores import percent_error

_CURVE_SHARES = (0.125, 0.25, 0.375, 0.625)
_SMALLEST_CURVE_SIZE = 6

Sample = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Analysis:
    """`summary` is plain data. `points` are the test points, or else out-of-fold ones."""

    blend: BlendRegressor
    summary: dict[str, Any]
    points: pd.DataFrame
    effects: Effects
    periods: dict[str, tuple[float, float]]  # when each kind's work began and ended


@dataclass(frozen=True)
class Fitted:
    """Each kind's model of one response. The kind that was asked for is the last.

    Attributes:
        refits: That kind's model without each fold.
        smaller: Its predictions of the scored points from fewer training points, by their number.
    """

    blends: dict[str, BlendRegressor]
    out_of_fold: dict[str, np.ndarray]
    recipes: dict[str, str]
    refits: list[BlendRegressor]
    smaller: dict[int, np.ndarray]
    periods: dict[str, tuple[float, float]]


def fit_kinds(
    factors: Sequence[Factor],
    train: pd.DataFrame,
    test: pd.DataFrame | None,
    response: str,
    kind: str,
    seed: int,
    update: Callable[[str], None] = lambda _: None,
) -> Fitted:
    """Its learning curve takes `train` from the top. Of `test`, it sees no response."""
    X, y = code_points(factors, train), train[response].to_numpy(float)
    folds = assign_folds(X, FOLDS, seed)
    candidates, trials = kinds.candidates(kind, seed), []
    started, starts, periods = time.time(), dict[str, float](), {}
    for number, candidate in enumerate(candidates, 1):
        update(f"model {number} of {len(candidates)}, {(name := kinds.kind_of(candidate))}")
        starts.setdefault(name, time.time())
        trials.append(cross_validate(candidate, X, y, folds))
        periods[name] = starts[name], time.time()
    weights = _weights_by_kind(trials, y, kind)
    blends = {
        name: BlendRegressor(random_state=seed).combine(trials, own, y)
        for name, own in weights.items()
    }
    predicted = np.array([trial.predicted for trial in trials])
    used = [it.without_fold for it, weight in zip(trials, weights[kind], strict=True) if weight]
    update("error against design size")
    scored = None if test is None else code_points(factors, test)
    return Fitted(
        blends,
        {name: own @ predicted for name, own in weights.items()},
        {name: _recipe(blend) for name, blend in blends.items()},
        [blends[kind].with_members(members) for members in zip(*used, strict=True)],
        _from_fewer_points(blends[kind], (X, y), scored, folds),
        periods | {kind: (started, time.time())},
    )


def geometric_mean(parts: Sequence[Fitted], weights: Sequence[float]) -> Fitted:
    """Returns the model of a suite from those of its programs, which share their points."""

    def model(blends: Iterable[BlendRegressor]) -> BlendRegressor:
        return GeometricMean().adopt(list(blends), np.array(weights))

    def mean(values: Iterable[np.ndarray]) -> np.ndarray:
        return np.exp(np.array(weights) @ np.log(list(values)))

    first, last = parts[0], parts[-1]
    return Fitted(
        {kind: model(it.blends[kind] for it in parts) for kind in first.blends},
        {kind: mean(it.out_of_fold[kind] for it in parts) for kind in first.blends},
        dict.fromkeys(first.blends, "the geometric mean of the programs' models"),
        list(map(model, zip(*(it.refits for it in parts), strict=True))),
        {size: mean(it.smaller[size] for it in parts) for size in first.smaller},
        {kind: (first.periods[kind][0], last.periods[kind][1]) for kind in first.blends},
    )


def analyse(
    factors: Sequence[Factor],
    train: pd.DataFrame,
    test: pd.DataFrame | None,
    response: str,
    kind: str,
    seed: int,
    fitted: Fitted | None = None,
) -> Analysis:
    """Returns the model with its scores and effects. It is fitted here, unless it is given."""
    fitted = fitted or fit_kinds(factors, train, test, response, kind, seed)
    y = train[response].to_numpy(float)
    tested = None if test is None else (code_points(factors, test), test[response].to_numpy(float))
    scores: dict[str, dict[str, Any]] = {}
    for name, blend in fitted.blends.items():
        out_of_fold = fitted.out_of_fold[name]
        points = pd.DataFrame({"measured": y, "predicted": out_of_fold})
        cv_error, test_error, coverage = percent_error(y, out_of_fold), np.nan, np.nan
        if tested:
            points = blend.intervals(tested[0]).drop(columns="spread")
            points = points.rename(columns={"prediction": "predicted"})
            points.insert(0, "measured", tested[1])
            test_error = percent_error(points.measured, points.predicted)
            coverage = float(points.measured.between(points.low, points.high).mean())
        errors = {"cv_error_percent": cv_error, "test_error_percent": test_error}
        scores[name] = {"recipe": fitted.recipes[name], **errors, "coverage": coverage}
    # The kind that was asked for comes last, so `blend`, `out_of_fold` and `points` are its own.
    floor = float(np.sqrt(np.mean((out_of_fold - y) ** 2) / len(y)))
    effects = find_effects(
        factors, blend.predict, [it.predict for it in fitted.refits], floor, seed
    )
    scored = tested[1] if tested else y[assign_folds(code_points(factors, train), FOLDS, seed) == 0]
    curve = [(size, percent_error(scored, each)) for size, each in fitted.smaller.items()]
    last = (len(y), test_error) if tested else (round(len(y) * (1 - 1 / FOLDS)), cv_error)
    summary = scores[kind] | {
        "baseline_error_percent": percent_error(points.measured, y.mean()),
        "kinds": scores,
        "error_by_size": [{"points": at, "error_percent": error} for at, error in (*curve, last)],
        "mean": effects.mean,
        "effects": effects.table.to_dict("records"),
    }
    return Analysis(blend, summary, points, effects, fitted.periods)


def fit_blend(
    factors: Sequence[Factor], train: pd.DataFrame, response: str, kind: str, seed: int
) -> BlendRegressor:
    """The model that `analyse` makes, without its scores and effects."""
    X, y = code_points(factors, train), train[response].to_numpy(float)
    folds = assign_folds(X, FOLDS, seed)
    trials = [cross_validate(candidate, X, y, folds) for candidate in kinds.candidates(kind, seed)]
    weights = _weights_by_kind(trials, y, kind)[kind]
    return BlendRegressor(random_state=seed).combine(trials, weights, y)


def _weights_by_kind(
    trials: list[CrossValidation], y: np.ndarray, asked: str
) -> dict[str, np.ndarray]:
    names = np.array([kinds.kind_of(trial.fitted) for trial in trials])
    weights = {}
    for name in dict.fromkeys(names.tolist()):
        own = np.flatnonzero(names == name)
        weights[name] = np.bincount(own, choice_weights([trials[i] for i in own], y), len(trials))
    return weights | ({asked: blend_weights(trials, y)} if asked == kinds.BEST else {})


def _recipe(blend: BlendRegressor) -> str:
    if len(blend.members_) == 1:
        return kinds.describe(blend.members_[0])
    members = sorted(zip(blend.weights_, map(kinds.describe, blend.members_), strict=True))
    return " + ".join(f"{weight:.0%} {member}" for weight, member in reversed(members))


def _from_fewer_points(
    blend: BlendRegressor, train: Sample, scored: np.ndarray | None, folds: np.ndarray
) -> dict[int, np.ndarray]:
    """The same members and weights on fewer points. A fold stands in for absent test points."""
    X, y = train
    sizes = sorted({round(share * len(y)) for share in _CURVE_SHARES})
    if scored is None:
        held = folds == 0
        X, y, scored = X[~held], y[~held], X[held]
    predictions = {}
    for size in (size for size in sizes if _SMALLEST_CURVE_SIZE <= size <= len(y)):
        smaller = [clone(member).fit(X[:size], y[:size]) for member in blend.members_]
        predictions[size] = blend.with_members(smaller).predict(scored)
    return predictions
