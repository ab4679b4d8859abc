"""Embedded: small C programs, their runtimes on two targets, two models and three studies."""

from pathlib import Path
from typing import TypeVar

Given = TypeVar("Given")

PROGRAMS = Path(__file__).parent / "programs"
RUNTIMES = Path(__file__).parent / "runtimes.csv"
MODEL = Path(__file__).parent / "processors"  # made by scripts/ship_processors.py
SIMULATED_MODEL = Path(__file__).parent / "simulated"  # made by scripts/ship_simulated.sh
MODELS = {each.name: each for each in (MODEL, SIMULATED_MODEL)}
STUDY = Path(__file__).parent / "study.yaml"
TUNING_STUDY = Path(__file__).parent / "tuning.yaml"
SIZING_STUDY = Path(__file__).parent / "sizing.yaml"


def model_path(given: Given) -> Given | Path:
    """Returns the folder of the shipped model of this name, unless a model here has the name."""
    if (
        isinstance(given, str)
        and given.lower() in MODELS
        and not Path(given, "archml.json").exists()
    ):
        return MODELS[given.lower()]
    return given
