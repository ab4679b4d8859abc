"""The benchmarks are too long to run here, but a name that they import must not go away."""

import runpy
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
COMMANDS = [path for path in sorted(BENCHMARKS.rglob("*.py")) if "__main__" in path.read_text()]


@pytest.mark.parametrize("script", COMMANDS, ids=lambda path: str(path.relative_to(BENCHMARKS)))
def test_a_benchmark_prints_its_help(script, monkeypatch, capsys):
    monkeypatch.syspath_prepend(script.parent)
    monkeypatch.setattr(sys, "argv", [script.name, "--help"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(script), run_name="__main__")
    assert "usage:" in capsys.readouterr().out
