"""A trained model: its patterns, its tree and how far it can be trusted. Stored as data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError, model_validator

from archml.cfg.schema import LABELS
from archml.infra import storage
from archml.infra.errors import InputError
from archml.infra.settings import describe
from archml.mining.patterns import PatternSet
from archml.mining.shard import has_edges
from archml.selection import vote
from archml.selection.evaluation import Scores
from archml.selection.features import feature_matrix
from archml.selection.tree import Tree

MODEL = storage.Format("selection model", 1)
PATTERNS_FILE = "patterns.parquet"
_DESCRIPTION_FILE = "model.json"


@dataclass(frozen=True)
class Prediction:
    program: str
    machine: str | None
    confidence: float | None  # the machine's share of the votes, which is not a probability
    ranking: list[str]
    verdict: str
    votes: dict[str, int]
    share_of_files_read: float | None = None


class Description(BaseModel):
    method: str
    unreachable_functions_vote: bool
    machines: list[str]
    standing: list[int]  # the machines, from the best over all training programs to the worst
    wins_everywhere: bool
    programs: int
    functions: int
    scores: Scores
    tree: Tree

    @model_validator(mode="after")
    def _check_machines(self) -> Self:
        numbers = list(range(len(self.machines)))
        if sorted(self.standing) != numbers or not set(self.tree.machine) <= set(numbers):
            raise ValueError("a machine's number is not in the list of machines")
        return self

    @property
    def summary(self) -> str:
        """How far the model can be trusted."""
        scores = self.scores
        if self.wins_everywhere:
            return (
                f"{self.machines[self.standing[0]]} is the fastest for every one of the "
                f"{self.programs} training programs, so there is nothing to learn or to score."
            )
        if scores.beats_baseline:
            judgement = "That is better than the baseline and than chance."
        elif scores.p_value is None:
            judgement = "It was not tested against chance."
        else:
            judgement = "That is no proof that it beats the baseline, so take its answers as hints."
        baseline, hindsight = scores.baseline_accuracy or 0, scores.hindsight_accuracy or 0
        aside = f" ({hindsight:.0%} with hindsight)" if hindsight > baseline + 0.005 else ""
        return (
            f"The model chose the fastest machine for {scores.accuracy:.0%} of {self.programs} "
            f"held-out programs, against {baseline:.0%} for the single machine that was best in "
            f"training{aside}. {judgement}"
        )


@dataclass(frozen=True)
class Model:
    description: Description
    patterns: PatternSet

    def classify(self, functions: pa.Table) -> np.ndarray:
        """The machine that each function votes for."""
        matched, labels = self.patterns.match(functions), functions["labels"].combine_chunks()
        return self.description.tree.predict(feature_matrix(matched, labels, len(self.patterns)))

    def predict(self, program: str, functions: pa.Table) -> Prediction:
        """`functions` are one program's, as extracted."""
        functions = functions.filter(has_edges(functions, directed=True))
        votes = ~pc.field("system")
        if not self.description.unreachable_functions_vote:
            votes &= pc.field("reachable")
        machines = self.classify(functions.filter(votes))
        return self.decide(program, np.bincount(machines, minlength=len(self.description.machines)))

    def decide(
        self, program: str, votes: np.ndarray, tie_order: np.ndarray | None = None
    ) -> Prediction:
        about = self.description
        order = vote.ranking(votes, np.array(about.standing) if tie_order is None else tie_order)
        if about.wins_everywhere:
            verdict = "one machine wins every training program"
        elif not votes.any():
            verdict = "no function votes"
        elif vote.is_close(votes):
            verdict = "too close to call"
        else:
            verdict = "clear" if about.scores.beats_baseline else "unproven"
        is_contest = votes.any() and not about.wins_everywhere
        return Prediction(
            program=program,
            machine=about.machines[order[0]],
            confidence=float(votes.max() / votes.sum()) if is_contest else None,
            ranking=[about.machines[each] for each in order],
            verdict=verdict,
            votes={about.machines[each]: int(votes[each]) for each in order},
        )

    def write(self, folder: Path) -> None:
        (folder / _DESCRIPTION_FILE).write_text(self.description.model_dump_json() + "\n")
        pq.write_table(self.patterns.to_table(), folder / PATTERNS_FILE)


def load_model(path: str | Path) -> Model:
    folder = storage.open_output(path, MODEL).folder
    try:
        description = Description.model_validate_json((folder / _DESCRIPTION_FILE).read_bytes())
        patterns = PatternSet.from_table(pq.read_table(folder / PATTERNS_FILE))
        if not all(0 <= f < len(patterns) + len(LABELS) for f in description.tree.feature):
            raise ValueError("its tree tests a pattern that it lacks")
    except (OSError, ValueError, KeyError) as error:
        cause = describe(error) if isinstance(error, ValidationError) else error
        raise InputError(f"The model {path} is damaged: {cause}. Train it again.") from None
    return Model(description, patterns)
