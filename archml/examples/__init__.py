"""The embedded default: small C programs, and their runtimes on two targets."""

from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
RUNTIMES = Path(__file__).parent / "runtimes.csv"
