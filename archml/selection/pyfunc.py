"""What `mlflow.pyfunc.load_model` imports. Logged models name this module, so it stays here."""

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from archml.cfg.schema import GRAPH_SCHEMA
from archml.selection.model import Model, load_model


@dataclass(frozen=True)
class _FunctionClassifier:
    model: Model

    def predict(self, model_input: pd.DataFrame) -> pd.Series:
        """The machine that each row of a table of functions votes for."""
        functions = pa.Table.from_pandas(model_input, GRAPH_SCHEMA, preserve_index=False)
        machines = pd.Index(self.model.description.machines)
        return pd.Series(machines[self.model.classify(functions)], name="machine")


def _load_pyfunc(path: str) -> _FunctionClassifier:
    return _FunctionClassifier(load_model(path))
