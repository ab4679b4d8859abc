"""Extraction over executors, reachability with GraphFrames, and stored graphs as DataFrames."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from graphframes import GraphFrame
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from archml.cfg import callgraph
from archml.cfg.extraction import Coverage, extract_file, single_files
from archml.cfg.gspan import read_gspan
from archml.cfg.schema import CALL_SCHEMA, FUNCTION_SCHEMA, GRAPH_SCHEMA, GRAPHS, LABELS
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
    programs: Sequence[Program]
    findings: DataFrame

    def coverage(self) -> dict[str, Coverage]:
        failures: dict[str, dict[str, str]] = defaultdict(dict)
        for row in self.findings.select("program", "file", "error").dropna().collect():
            failures[row.program][row.file] = row.error
        return {each.name: Coverage.of(each, failures[each.name]) for each in self.programs}

    def write(self, folder: Path) -> None:
        calls = self.findings.where(F.col("call").isNotNull()).select("call.*").distinct()
        calls.write.parquet(f"file://{folder}/calls")
        calls = _read(calls.sparkSession, folder / "calls")
        (
            self.findings.where(F.col("function").isNotNull())
            .groupBy(F.xxhash64("program", "function.function").alias("id"))
            .agg(F.min_by("function", "file").alias("first"))
            .join(_reachability(calls, self.programs), "id", "left")
            .select("first.*", F.coalesce("reachable", F.lit(False)).alias("reachable"))
            .write.parquet(f"file://{folder}/functions")
        )


@contextmanager
def extract(spark: SparkSession, programs: Sequence[Program]) -> Iterator[Corpus]:
    """Within the block, every file is compiled at most once."""
    findings = spread(spark, single_files(programs), _findings, _FINDINGS)
    try:
        yield Corpus(programs, findings.persist(StorageLevel.DISK_ONLY))
    finally:
        findings.unpersist()


def load_graphs(spark: SparkSession, path: str | Path) -> DataFrame:
    """What `extract` stored, or gSpan text, read on the executors.

    The columns are at least GRAPH_SCHEMA's, `system` and `reachable`.
    """
    if storage.is_output(path):
        return _read(spark, storage.open_output(path, GRAPHS).folder / "functions")
    graphs = spread(spark, list(gspan_files(path).items()), _gspan_batches, GRAPH_SCHEMA)
    return graphs.withColumns({"system": F.lit(False), "reachable": F.lit(True)})


def count_graphs(functions: DataFrame) -> dict[str, int]:
    """Totals over extracted functions, and the number of nodes with each label."""
    totals = {
        "functions": F.lit(1),
        "nodes": F.size("labels"),
        "edges": F.size("sources"),
        "unreachable_functions": (~F.col("reachable")).cast("int"),
        "system_functions": F.col("system").cast("int"),
    }
    for number, label in enumerate(LABELS):
        totals[label] = F.size("labels") - F.size(F.array_remove("labels", number))
    (row,) = functions.agg(*(F.sum(term).alias(name) for name, term in totals.items())).collect()
    return {name: row[name] or 0 for name in totals}


def _reachability(calls: DataFrame, programs: Sequence[Program]) -> DataFrame:
    """Each vertex's `id` and `reachable`, from one search of all the programs' call graphs."""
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
        calls.sparkSession.createDataFrame(pa.Table.from_pylist(starts)).select(callee, F.lit(0))
    )
    vertices = edges.select(F.explode(F.array("src", "dst")).alias("id")).distinct()
    paths = GraphFrame(vertices, edges).shortestPaths([0], algorithm="graphx")
    return paths.select("id", (F.size("distances") > 0).alias("reachable"))


def _read(spark: SparkSession, folder: Path) -> DataFrame:
    # Spark takes the path as a glob.
    return spark.read.parquet("file://" + re.sub(r"([\\*?\[\]{}])", r"\\\1", str(folder)))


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
