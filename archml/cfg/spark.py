"""Extraction over executors, reachability with GraphFrames, and stored graphs as DataFrames."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from archml.cfg import callgraph
from archml.cfg.extraction import Coverage, extract_file, single_files
from archml.cfg.gspan import read_gspan
from archml.cfg.schema import CALL_SCHEMA, FUNCTION_SCHEMA, GRAPH_SCHEMA, GRAPHS
from archml.cfg.sources import Program
from archml.cfg.stored import gspan_files
from archml.infra import storage
from archml.infra.spark import spread

# One pass of gcc feeds three tables, so a row holds a function, a call or an error.
_FINDINGS = pa.schema(
    [
        ("program", pa.string()),
        ("file", pa.string()),
        ("function", pa.struct(FUNCTION_SCHEMA)),
        ("call", pa.struct(CALL_SCHEMA)),
        ("error", pa.string()),
    ]
)


@dataclass(frozen=True)
class Corpus:
    functions: DataFrame
    calls: DataFrame
    coverage: dict[str, Coverage]


@contextmanager
def extract(spark: SparkSession, programs: Sequence[Program]) -> Iterator[Corpus]:
    """Compile every file once. The tables last for the block."""
    findings = spread(spark, single_files(programs), _findings, _FINDINGS)
    findings.persist(StorageLevel.DISK_ONLY)
    try:
        failures: dict[str, dict[str, str]] = defaultdict(dict)
        for row in findings.select("program", "file", "error").dropna().collect():
            failures[row.program][row.file] = row.error
        functions = (
            findings.where(F.col("function").isNotNull())
            .groupBy("program", F.col("function.function").alias("id"))
            .agg(F.min_by("function", "file").alias("first"))
            .select("first.*")
        )
        calls = findings.where(F.col("call").isNotNull()).select("call.*").distinct()
        coverage = {each.name: Coverage.of(each, failures[each.name]) for each in programs}
        yield Corpus(functions, calls, coverage)
    finally:
        findings.unpersist()


def with_reachability(corpus: Corpus, programs: Sequence[Program]) -> DataFrame:
    """The functions with a `reachable` column, from one search of all the programs' call graphs."""
    from graphframes import GraphFrame

    calls = corpus.calls
    roles = calls.where(F.col("kind") == callgraph.ROLE).groupBy("program")
    present = {row[0]: row[1] for row in roles.agg(F.collect_set("caller")).collect()}
    starts = [
        {"program": program.name, "callee": role}
        for program in programs
        for role in callgraph.starting_roles(program, present.get(program.name, ()))
    ]

    # GraphFrames would number other ids itself, at the cost of several joins. shortestPaths
    # measures the way to a landmark, so edges run from callee to caller, and from a start to 0.
    callee = F.xxhash64("program", "callee").alias("src")
    edges = calls.select(callee, F.xxhash64("program", "caller").alias("dst")).union(
        calls.sparkSession.createDataFrame(pa.Table.from_pylist(starts)).select(
            callee, F.lit(0).cast("long").alias("dst")
        )
    )
    vertices = edges.select(F.explode(F.array("src", "dst")).alias("id")).distinct()
    paths = GraphFrame(vertices, edges).shortestPaths([0], algorithm="graphx")
    reached = paths.select("id", (F.size("distances") > 0).alias("reachable"))
    return (
        corpus.functions.withColumn("id", F.xxhash64("program", "function"))
        .join(reached, "id", "left")
        .drop("id")
        .fillna({"reachable": False})
    )


def load_graphs(spark: SparkSession, path: str | Path) -> DataFrame:
    """What `extract` stored, or gSpan text, read on the executors.

    The columns are at least GRAPH_SCHEMA's, `system` and `reachable`.
    """
    if storage.is_output(path):
        folder = storage.open_output(path, GRAPHS).folder / "functions"
        # Spark takes the path as a glob.
        return spark.read.parquet("file://" + re.sub(r"([\\*?\[\]{}])", r"\\\1", str(folder)))
    graphs = spread(spark, list(gspan_files(path).items()), _gspan_batches, GRAPH_SCHEMA)
    return graphs.withColumns({"system": F.lit(False), "reachable": F.lit(True)})


def count_labels(functions: DataFrame) -> dict[int, int]:
    rows = functions.select(F.explode("labels").alias("label")).groupBy("label").count().collect()
    return {row[0]: row[1] for row in rows}


def _findings(item: Program) -> Iterator[pa.RecordBatch]:
    extracted = extract_file(item)
    place = {"program": item.name, "file": extracted.file}
    rows = [
        {**place, "error": extracted.error},
        *({**place, "function": function} for function in extracted.functions),
        *({**place, "call": (item.name, *call)} for call in extracted.calls),
    ]
    yield pa.RecordBatch.from_pylist(rows, _FINDINGS)


def _gspan_batches(item: tuple[str, Path]) -> Iterator[pa.RecordBatch]:
    program, file = item
    with file.open("rb") as stream:
        yield from read_gspan(stream, str(file), program)
