"""Plans cross-validation: repeated splits of the programs, on true and on shuffled runtimes."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from archml.selection.recipe import Recipe


@dataclass(frozen=True)
class Trial:
    """One cross-validation. Both arrays have a row per program."""

    seconds: np.ndarray
    folds: np.ndarray
    is_shuffled: bool


def plan_trials(
    seconds: np.ndarray, families: np.ndarray, functions: np.ndarray, recipe: Recipe, seed: int
) -> list[Trial]:
    """`families` and `functions` give each program's family and its number of functions."""
    generator = np.random.default_rng(seed)
    members = [np.flatnonzero(families == family) for family in np.unique(families)]
    trials = []
    for number in range(recipe.repeats + recipe.shuffles):
        is_shuffled = number >= recipe.repeats
        times = seconds[_shuffled(members, generator)] if is_shuffled else seconds
        split = _split(members, times.argmin(axis=1), functions, recipe.folds, generator)
        trials.append(Trial(times, split, is_shuffled))
    return trials


def _shuffled(members: list[np.ndarray], generator: np.random.Generator) -> np.ndarray:
    """Deal the runtimes out again, family by family, so that relatives keep their likeness."""
    rows = np.empty(sum(map(len, members)), int)
    takers, givers = (
        np.concatenate([members[family] for family in generator.permutation(len(members))])
        for _ in range(2)
    )
    rows[takers] = givers
    return rows


def _split(
    members: list[np.ndarray],
    classes: np.ndarray,
    functions: np.ndarray,
    folds: int,
    generator: np.random.Generator,
) -> np.ndarray:
    """Whole families, stratified by class, with about equal numbers of functions in each fold.

    Large families are placed first. Noise in that order makes the repeats differ.
    """
    sizes = np.array([functions[family].sum() for family in members])
    load = np.zeros(folds)
    of_class: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(folds))
    split = np.empty(len(classes), int)
    for family in np.argsort(-sizes * generator.lognormal(size=len(members))):
        programs = members[family]
        crowding = sum(of_class[each] for each in classes[programs])
        fold = np.lexsort([load, crowding])[0]
        split[programs] = fold
        load[fold] += sizes[family]
        for each in classes[programs]:
            of_class[each][fold] += 1
    return split
