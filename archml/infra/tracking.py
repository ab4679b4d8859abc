"""MLflow, from the driver only: SQLite in archml's home unless MLFLOW_TRACKING_URI says otherwise.

MLflow takes seconds to import, so each function imports it when it is needed.
"""

import logging
import math
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any

from archml.infra import locations
from archml.infra.errors import ArchmlError, InputError
from archml.infra.progress import step

EXPERIMENT = "archml"
_LONGEST_PARAMETER = 500


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{locations.home() / 'mlflow.db'}"


@dataclass(frozen=True)
class Run:
    """The innermost open run."""

    id: str

    def log_parameters(self, parameters: Mapping[str, Any]) -> None:
        """Long values become artifacts, which MLflow does not truncate."""
        mlflow = _mlflow()
        texts = {name: str(value) for name, value in parameters.items() if value is not None}
        for name in [name for name in texts if len(texts[name]) > _LONGEST_PARAMETER]:
            mlflow.log_text(texts.pop(name), f"parameters/{name}.txt", run_id=self.id)
        mlflow.log_params(texts, run_id=self.id)

    def log_metrics(self, metrics: Mapping[str, float | None]) -> None:
        """Undefined figures are left out."""
        defined = {k: float(v) for k, v in metrics.items() if v is not None and math.isfinite(v)}
        _mlflow().log_metrics(defined, run_id=self.id)

    def log_file(self, path: Path) -> None:
        _mlflow().log_artifact(str(path), run_id=self.id)

    def log_model(self, output: Path, loader_module: str, **options: Any) -> str:
        """Log a published model, and return its URI. `options` go to pyfunc.log_model."""
        info = _mlflow().pyfunc.log_model(
            name="model",
            loader_module=loader_module,
            data_path=str(output),
            pip_requirements=[f"archml=={version('archml')}"],
            **options,
        )
        return str(info.model_uri)


@contextmanager
def track(name: str, parameters: Mapping[str, Any]) -> Iterator[Run]:
    """Open a run. Inside another `track`, it is a child of that run."""
    mlflow = _mlflow()
    nested = mlflow.active_run() is not None
    if not nested:
        with step("Connecting to MLflow"):
            _choose_experiment(mlflow)
    with mlflow.start_run(run_name=name, nested=nested) as active:
        run = Run(active.info.run_id)
        run.log_parameters(parameters)
        yield run


@contextmanager
def model_folder(uri: str | Path) -> Iterator[Path]:
    """The published model that a folder or an MLflow URI (models:/, runs:/) names."""
    if Path(uri).exists():
        yield Path(uri)
        return
    if ":/" not in str(uri):
        raise InputError(f"{uri}: no such model. Give a model's folder or an MLflow model URI.")
    mlflow = _mlflow()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            folder = Path(mlflow.artifacts.download_artifacts(str(uri), dst_path=scratch))
            data = mlflow.models.Model.load(folder).flavors["python_function"]["data"]
        except (mlflow.MlflowException, OSError, KeyError) as error:
            raise InputError(
                f"{uri} is not a model of archml's in this MLflow store ({error}). "
                "Check the URI and MLFLOW_TRACKING_URI."
            ) from None
        yield folder / data


def _choose_experiment(mlflow: ModuleType) -> None:
    name = os.environ.get("MLFLOW_EXPERIMENT_NAME", EXPERIMENT)
    try:
        # With a database and no server, MLflow would put artifacts in the working directory.
        if mlflow.get_experiment_by_name(name) is None and tracking_uri().startswith("sqlite"):
            mlflow.create_experiment(name, (locations.home() / "artifacts").as_uri())
        mlflow.set_experiment(name)
    except mlflow.MlflowException as error:
        raise ArchmlError(f"MLflow is not usable: {error}. Check MLFLOW_TRACKING_URI.") from None


def _mlflow() -> ModuleType:
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    import mlflow

    for name in ("mlflow", "alembic"):
        logging.getLogger(name).setLevel(logging.ERROR)
    if mlflow.active_run() is None:
        chosen = os.environ.get("MLFLOW_TRACKING_URI")
        mlflow.set_tracking_uri(tracking_uri())
        if chosen is None:  # which set_tracking_uri has just exported
            os.environ.pop("MLFLOW_TRACKING_URI", None)
    return mlflow
