"""The public surface. docs/api.md is its reference.

The functions take objects and DataFrames, and return typed results. They report through the logger
`archml`, and neither save nor log to MLflow: `run` does that, as the command line does.
"""

from contextlib import AbstractContextManager
from importlib import import_module
from typing import TYPE_CHECKING, Any

from archml.errors import ArchmlError, InputError

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd
    from pyspark.sql import SparkSession

    from archml.exploration.loop import explore
    from archml.exploration.result import Exploration
    from archml.graphs.frames import extract, read_graphs
    from archml.io.runtimes import read_runtimes
    from archml.io.runtimes.measured import Measurements
    from archml.measurement.study import Study
    from archml.measurement.suite_times import measure
    from archml.mining.result import Patterns, mine
    from archml.models.fitting import Fit, fit
    from archml.models.model import ResponseModel
    from archml.optimization.loop import optimize
    from archml.optimization.result import Optimization
    from archml.profiling.runs import profile
    from archml.selection.evidence import read_profiles
    from archml.selection.many import Predictions
    from archml.selection.model import SelectionModel
    from archml.selection.prediction import Prediction
    from archml.selection.single import predict
    from archml.selection.training import train
    from archml.spark.masters import spark_config
    from archml.tuning.result import Tuning
    from archml.tuning.tune import tune

# Spark, pandas and scikit-learn take seconds to import, so each name waits until it is used.
_MODULES = {
    "exploration.loop": ("explore",),
    "exploration.result": ("Exploration",),
    "graphs.frames": ("extract", "read_graphs"),
    "io.runtimes": ("read_runtimes",),
    "io.runtimes.measured": ("Measurements",),
    "measurement.study": ("Study",),
    "measurement.suite_times": ("measure",),
    "mining.result": ("Patterns", "mine"),
    "models.fitting": ("Fit", "fit"),
    "models.model": ("ResponseModel",),
    "optimization.loop": ("optimize",),
    "optimization.result": ("Optimization",),
    "profiling.runs": ("profile",),
    "selection.evidence": ("read_profiles",),
    "selection.many": ("Predictions",),
    "selection.model": ("SelectionModel",),
    "selection.prediction": ("Prediction",),
    "selection.single": ("predict",),
    "selection.training": ("train",),
    "spark.masters": ("spark_config",),
    "tuning.result": ("Tuning",),
    "tuning.tune": ("tune",),
}
__all__ = [
    "ArchmlError",
    "Exploration",
    "Fit",
    "InputError",
    "Measurements",
    "Optimization",
    "Patterns",
    "Prediction",
    "Predictions",
    "ResponseModel",
    "SelectionModel",
    "Study",
    "Tuning",
    "explore",
    "extract",
    "fit",
    "load",
    "measure",
    "mine",
    "optimize",
    "predict",
    "profile",
    "read_graphs",
    "read_profiles",
    "read_runtimes",
    "run",
    "spark_config",
    "table",
    "train",
    "tune",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            with _environment_kept():
                return getattr(import_module(f"archml.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def load(path_or_uri: "str | Path", *, spark: "SparkSession | None" = None) -> Any:
    """Returns what was saved in a folder or under s3://, or the model that an MLflow URI names.

    That is a SelectionModel, a ResponseModel, Predictions, Patterns, a Tuning or an Optimization.
    Runtimes come as a pandas DataFrame, and graphs and profiles as a DataFrame of the session
    `spark`. "processors" and "simulated" name the shipped models.
    """
    from archml.examples import model_path
    from archml.io.outputs import format_of
    from archml.tracking import model_folder

    readers = {
        "selection model": lambda path: __getattr__("SelectionModel").read(path),
        "response model": lambda path: __getattr__("ResponseModel").read(path),
        "patterns": lambda path: __getattr__("Patterns").read(path),
        "tuning": lambda path: __getattr__("Tuning").read(path),
        "optimization": lambda path: __getattr__("Optimization").read(path),
        "runtimes": lambda path: __getattr__("read_runtimes")(path),
        "graphs": lambda path: __getattr__("read_graphs")(path, spark=spark),
        "profiles": lambda path: __getattr__("read_profiles")(path, spark=spark),
        "predictions": lambda path: __getattr__("Predictions").read(path),
    }
    with model_folder(model_path(path_or_uri)) as folder:
        if not (read := readers.get(format_of(folder) or "")):
            raise InputError(f"{path_or_uri} holds no result. Give a folder that one was saved in.")
        return read(folder)


def run(command: str, *arguments: object, **options: object) -> dict[str, Any]:
    """Runs a job, which saves its result and logs it to MLflow, and returns its JSON.

    The jobs are the commands of `archml`, and take the same options: `min_support="2%"` is
    `--min-support 2%`. A table may be a DataFrame, and a study or a model an object.
    """
    from archml.jobs.running import as_json, call, job_named

    with _environment_kept():
        return as_json(call(job_named(command), arguments, options))


def table(output: "str | Path", name: str) -> "pd.DataFrame":
    """Returns a table of a saved result, such as `functions`, `effects` or `trials`."""
    import pandas as pd

    from archml.io import outputs, s3_cache

    folder = s3_cache.local(output)
    kind = outputs.newest(outputs.format_of(folder) or "output")
    entries = [
        *folder.glob("points.csv"),
        *sorted(outputs.open_output(folder, kind).folder.iterdir()),
    ]
    tables = {it.stem: it for it in entries if it.is_dir() or it.suffix in (".parquet", ".csv")}
    if name not in tables:
        raise InputError(f"{output} has no table {name!r}. Choose from: {', '.join(tables)}.")
    return (pd.read_csv if tables[name].suffix == ".csv" else pd.read_parquet)(tables[name])


def _environment_kept() -> AbstractContextManager[None]:
    """Importing scikit-learn would leave these variables behind."""
    from archml.io.processes import default_environment

    return default_environment({"KMP_DUPLICATE_LIB_OK": "True", "KMP_INIT_AT_FORK": "FALSE"})
