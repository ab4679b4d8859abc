"""`archml predict`: ranked machines for each program, without Spark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from archml import examples
from archml.cfg.extraction import Coverage, check_compilers, extract_program, report_failures
from archml.cfg.sources import SourceOptions, find_programs
from archml.infra import tracking
from archml.infra.progress import step
from archml.selection.model import Prediction, load_model


@dataclass(frozen=True)
class Predicted:
    predictions: list[Prediction]
    summary: str  # how far the model can be trusted, in a sentence


def predict(
    sources: Sequence[str], options: SourceOptions, model_uri: str | Path | None = None
) -> Predicted:
    programs = find_programs(sources, options)
    check_compilers(programs)
    with step("Loading the model"), tracking.model_folder(model_uri or examples.MODEL) as folder:
        model = load_model(folder)
    predictions, coverage = [], {}
    for program in programs:
        with step(f"Compiling {program.name}") as update:
            functions, coverage[program.name] = extract_program(program, update)
        prediction = model.predict(program.name, functions)
        predictions.append(with_coverage(prediction, coverage[program.name]))
    report_failures(coverage)
    return Predicted(predictions, model.description.summary)


def with_coverage(prediction: Prediction, coverage: Coverage) -> Prediction:
    if not coverage.files_read:
        prediction = replace(prediction, machine=None, ranking=[], verdict="no file compiled")
    return replace(prediction, share_of_files_read=coverage.share_read)
