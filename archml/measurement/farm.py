"""Spreads the configurations that are not yet measured over Spark's executors."""

import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from pyspark import Accumulator, AccumulatorParam, SparkFiles
from pyspark.sql import SparkSession

from archml.io import filesystem, s3, user_dirs
from archml.measurement.harness import Harness
from archml.measurement.store import Record, Store
from archml.measurement.work import Configuration
from archml.progress import how_far
from archml.spark import executors
from archml.spark.s3_access import sharing_s3
from archml.spark.session import session, spark_step

# A task takes at most this share of one core's remaining points, and at most _LARGEST_TASK.
_SHARE_PER_TASK = 0.25
_LARGEST_TASK = 8

_Point = tuple[int, Configuration]
_Task = list[tuple[str, _Point]]


@contextmanager
def farm(spark: SparkSession | None, harness: Harness) -> Iterator[SparkSession]:
    """Yields a session whose executors can measure for harnesses like this one."""
    needs_s3 = filesystem.is_s3(harness.store.folder) or user_dirs.in_s3("ARCHML_CACHE")
    with session(spark) as spark, sharing_s3(spark) if needs_s3 else nullcontext():
        if not executors.is_local(spark):
            executors.check_executors(spark, _compilers(harness))
        yield spark


def measure_all(
    spark: SparkSession, items: Sequence[tuple[Harness, Configuration]], quiet: bool = False
) -> list[Record]:
    """Returns a record for each item, and stores each as soon as it is there."""
    harnesses = list({id(harness): harness for harness, _ in items}.values())
    numbers = {id(harness): number for number, harness in enumerate(harnesses)}
    points = [(numbers[id(harness)], configuration) for harness, configuration in items]
    keys = [harnesses[number].key(configuration) for number, configuration in points]
    distinct = dict(zip(keys, points, strict=True))
    with ThreadPoolExecutor(s3.THREADS) as pool:
        stored = pool.map(lambda point: harnesses[point[0]].stored(point[1]), distinct.values())
        records = {key: record for key, record in zip(distinct, stored, strict=True) if record}
    if missing := [(key, each) for key, each in distinct.items() if key not in records]:
        kept = f", with {len(records)} already stored" if records else ""
        title = f"Measuring {len(missing)} points{kept}"
        done, started = spark.sparkContext.accumulator(0), time.monotonic()

        def detail() -> str:
            return how_far(done.value, len(missing), time.monotonic() - started)

        with nullcontext() if quiet else spark_step(spark, title, detail):
            records.update(_measure(spark, harnesses, missing, done))
    return [records[key] for key in keys]


def split_tasks(items: list, cores: int) -> list[list]:
    """Returns ever smaller tasks: large ones cost Spark less, small ones end together."""
    tasks, start = [], 0
    while start < len(items):
        size = int((len(items) - start) / cores * _SHARE_PER_TASK)
        tasks.append(items[start : (start := start + min(max(size, 1), _LARGEST_TASK))])
    return tasks


def _measure(
    spark: SparkSession, harnesses: Sequence[Harness], missing: _Task, done: Accumulator
) -> list[tuple[str, Record]]:
    context, is_local = spark.sparkContext, executors.is_local(spark)
    compilers, store = {} if is_local else _compilers(*harnesses), harnesses[0].store
    shared = list(map(context.broadcast, harnesses))
    if is_local or filesystem.is_s3(store.folder):
        tasks, relay = split_tasks(missing, executors.parallelism(spark)), None
    else:
        # Only the driver can reach the store, and it hears from a task when that ends.
        tasks, relay = [[each] for each in missing], context.accumulator(store, _StoreAccumulator())

    def run(task: _Task) -> list[tuple[str, Record]]:
        executors.check_this_executor(compilers)
        records = []
        for key, (number, configuration) in task:
            here = shared[number].value
            if relay:
                here = replace(here, store=Store(user_dirs.cache("measurements")))
            # Spark kills its workers at an interrupt, and then clears this folder.
            here = replace(here, scratch=SparkFiles.getRootDirectory() if is_local else None)
            records.append((key, here.measure(configuration)))
        if relay:
            relay.add(records)
        done.add(len(records))
        return records

    try:
        return context.parallelize(tasks, len(tasks)).flatMap(run).collect()
    finally:
        for each in shared:
            each.destroy()


def _compilers(*harnesses: Harness) -> Mapping[str, str | None]:
    programs = (harness.program for harness in harnesses)
    return executors.versions_of(each.compiler.command for each in programs if each.is_compiled)


class _StoreAccumulator(AccumulatorParam):
    """On an executor the sum is a list of records. On the driver it is the store."""

    def zero(self, value: object) -> list:
        return []

    def addInPlace(self, held: Store | list, arrived: list) -> Store | list:
        if isinstance(held, list):
            return held + arrived
        for key, record in arrived:
            held.put(key, record)
        return held
