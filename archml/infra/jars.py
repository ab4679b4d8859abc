"""The JARs that Spark needs beyond its own, fetched once by Spark's package resolver.

Run as a module, it prints them in the form of spark-submit's --jars.
"""

import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import pyspark

from archml.infra import locations, processes
from archml.infra.errors import ArchmlError

GRAPHFRAMES = f"io.graphframes:graphframes-spark4_2.13:{version('graphframes-py')}"


def cached(package: str) -> list[Path]:
    """The JARs of a Maven package and its dependencies, or none if they were not fetched."""
    return sorted(_folder(package).glob("*.jar"))


def fetched(package: str) -> list[Path]:
    if not cached(package):
        _fetch(package)
    return cached(package)


def _folder(package: str) -> Path:
    return locations.cache("jars") / package.replace(":", "-")


def _fetch(package: str) -> None:
    with tempfile.TemporaryDirectory(dir=locations.cache("jars")) as ivy:
        idle_job = Path(ivy, "idle.py")
        idle_job.touch()
        submit = Path(pyspark.__file__).parent / "bin" / "spark-submit"
        finished = processes.run(
            [submit, "--packages", package, "--conf", f"spark.jars.ivy={ivy}", idle_job],
            env={"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": str(submit.parents[1])},
        )
        if finished.status != 0:
            cause = [line for line in finished.message.splitlines() if "Exception" in line]
            raise ArchmlError(
                f"Could not fetch {package} from Maven Central. Check the network, or copy its "
                f"JARs into {_folder(package)}.\n{cause[0] if cause else finished.message}"
            )
        if not cached(package):
            Path(ivy, "jars").replace(_folder(package))


if __name__ == "__main__":
    try:
        print(",".join(map(str, fetched(GRAPHFRAMES))))
    except ArchmlError as error:
        sys.exit(f"error: {error}")
