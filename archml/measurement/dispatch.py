"""Where points are measured: on Spark's executors, or one by one if this machine is the subject."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

from archml.errors import ArchmlError
from archml.measurement.backends.contract import Backend
from archml.measurement.harness import Harness
from archml.measurement.store import Record
from archml.measurement.work import Compiler, Configuration
from archml.progress import how_far, step

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

WorkItem = tuple[Harness, Configuration]
MeasureAll = Callable[[Sequence[WorkItem]], list[Record]]


@contextmanager
def dispatcher(
    harness: Harness, spark: "SparkSession | None", quiet: bool = False
) -> Iterator[MeasureAll]:
    """Yields a function that measures points on this kind of back end, showing progress or not."""
    if harness.backend.times_this_host:
        yield partial(measure_serially, quiet=quiet)
    else:
        from archml.measurement.farm import farm, measure_all

        with farm(spark, harness) as running:
            yield partial(measure_all, running, quiet=quiet)


def is_on_executors(compiler: Compiler, backend: Backend, spark: "SparkSession | None") -> bool:
    """Whether all that measure for this back end have the driver's release of the compiler."""
    if backend.times_this_host:
        return True
    from archml.spark import executors
    from archml.spark.session import session

    with session(spark) as running:
        try:
            if not executors.is_local(running):
                executors.check_executors(running, executors.versions_of([compiler.command]))
        except ArchmlError:
            return False
    return True


def measure_serially(points: Sequence[WorkItem], quiet: bool = True) -> list[Record]:
    records, started = [], time.monotonic()
    for harness in {id(harness): harness for harness, _ in points}.values():
        harness.build_ahead([each for own, each in points if own is harness])
    with nullcontext(str) if quiet else step(f"Measuring {len(points)} points") as update:
        for harness, configuration in points:
            records.append(harness.measure(configuration))
            update(how_far(len(records), len(points), time.monotonic() - started))
    return records
