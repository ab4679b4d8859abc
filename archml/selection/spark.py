"""Training over Spark: the functions that vote, their features, and every fold as a task."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from archml.cfg.schema import GRAPH_SCHEMA
from archml.infra.spark import spread
from archml.mining.patterns import PatternSet
from archml.mining.settings import MiningSettings
from archml.mining.spark import with_patterns
from archml.selection.features import feature_matrix
from archml.selection.learning import TrainingSet, fit_classifier
from archml.selection.model import Model
from archml.selection.trials import Trial

# Each fold's task holds the features of all training functions.
MAX_FUNCTIONS = 100_000

_VOTES = pa.schema([(name, pa.int64()) for name in ("trial", "program", "machine")])


def voters(graphs: DataFrame, unreachable_functions_vote: bool) -> DataFrame:
    votes = (F.size("labels") > 1) & (F.size("sources") > 0) & ~F.col("system")
    if not unreachable_functions_vote:
        votes &= F.col("reachable")
    return graphs.where(votes).select(GRAPH_SCHEMA.names)


def of_programs(functions: DataFrame, programs: Sequence[str]) -> DataFrame:
    return functions.where(F.col("program").isin(list(programs)))


def census(functions: DataFrame, mining: MiningSettings) -> pd.DataFrame:
    """By program: its functions, those that are mined, and a hash of their graphs."""
    shape = F.xxhash64(F.to_json(F.struct("labels", "sources", "targets", "edge_labels")))
    counted = functions.groupBy("program").agg(
        F.count("*").alias("functions"),
        F.count_if(_is_mined(mining)).alias("mined"),
        F.sum(shape.cast("decimal(38)")).cast("string").alias("hash"),
    )
    return counted.toArrow().to_pandas().set_index("program").sort_index()


def quota(sizes: np.ndarray, most: int) -> int:
    """The most functions that each program may keep if there are to be `most` in all."""
    ascending = np.sort(sizes)
    room = most - (ascending.cumsum() - ascending)
    return max(1, int((room // np.arange(len(sizes), 0, -1)).max()))


def sample(functions: DataFrame, per_program: int, seed: int) -> DataFrame:
    order = Window.partitionBy("program").orderBy(F.xxhash64("function", F.lit(seed)), "function")
    ranked = functions.withColumn("rank", F.row_number().over(order))
    return ranked.where(F.col("rank") <= per_program).drop("rank")


def collect_training_set(
    functions: DataFrame, patterns: PatternSet, programs: Sequence[str], mining: MiningSettings
) -> TrainingSet:
    table = (
        with_patterns(functions, patterns)
        .select("program", "function", "labels", "patterns", _is_mined(mining).alias("is_mined"))
        .toArrow()
        .sort_by([("program", "ascending"), ("function", "ascending")])
    )
    matched, labels = table["patterns"].combine_chunks(), table["labels"].combine_chunks()
    return TrainingSet(
        features=feature_matrix(matched, labels, len(patterns)),
        programs=pd.Index(programs).get_indexer(table["program"].to_pylist()),
        is_mined=table["is_mined"].to_numpy(),
        mining=mining,
    )


def held_out_votes(
    spark: SparkSession, training: TrainingSet, trials: Sequence[Trial], seed: int
) -> np.ndarray:
    """How many functions vote for each machine, by trial and program."""
    folds = [
        _Fold(number, trial.seconds, trial.folds == fold, training, seed)
        for number, trial in enumerate(trials)
        for fold in np.unique(trial.folds)
    ]
    counted = spread(spark, folds, _Fold.votes, _VOTES).groupBy(_VOTES.names).count().toArrow()
    votes = np.zeros((len(trials), *trials[0].seconds.shape), int)
    votes[tuple(counted[name].to_numpy() for name in _VOTES.names)] = counted["count"].to_numpy()
    return votes


def program_votes(graphs: DataFrame, model: Model) -> dict[str, np.ndarray]:
    """How many of each program's functions vote for each machine."""

    def classify(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            machines = model.classify(pa.Table.from_batches([batch]))
            yield pa.record_batch({"program": batch["program"], "machine": machines})

    functions = voters(graphs, model.description.unreachable_functions_vote)
    ballots = functions.mapInArrow(classify, "program string, machine long")
    votes: dict[str, np.ndarray] = {}
    for program, machine, count in ballots.groupBy("program", "machine").count().collect():
        votes.setdefault(program, np.zeros(len(model.description.machines), int))[machine] = count
    return votes


@dataclass(frozen=True)
class _Fold:
    trial: int
    seconds: np.ndarray
    is_held_out: np.ndarray
    training: TrainingSet  # one object for all folds, and so sent once
    seed: int

    def votes(self) -> Iterator[pa.RecordBatch]:
        classifier = fit_classifier(self.training, self.seconds, ~self.is_held_out, self.seed)
        rows = self.is_held_out[self.training.programs]
        machines = classifier.predict(self.training.features[rows])
        trial = np.full(len(machines), self.trial)
        yield pa.record_batch([trial, self.training.programs[rows], machines], schema=_VOTES)


def _is_mined(mining: MiningSettings) -> Column:
    return F.size("labels") <= mining.size_threshold if mining.size_threshold else F.lit(True)
