#!/usr/bin/env bash
# Trains the model that `archml predict` uses by default, on the embedded programs and runtimes.
set -euo pipefail
cd "$(dirname "$0")/.."

.venv/bin/archml select --out archml/examples/model
rm archml/examples/model/*/{report.html,programs.parquet}
