from dataclasses import asdict
from typing import Annotated

import typer

from archml.cli import source_options as source
from archml.cli.options import Json, Seed
from archml.cli.output import print_json
from archml.cli.selection_output import print_predictions


def predict(
    sources: Annotated[list[str], source.SOURCES],
    model: Annotated[
        str | None,
        typer.Option(metavar="URI", help="A folder or an MLflow URI. Default: the shipped model."),
    ] = None,
    cc: source.Cc = None,
    cflags: source.Cflags = "",
    include: source.Include = None,
    exclude: source.Exclude = None,
    entry: source.Entry = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Rank the machines for each program with a trained model."""
    from archml.pipelines.predict import predict

    predicted = predict(sources, source.source_options(cc, cflags, include, exclude, entry), model)
    if json:
        print_json(asdict(predicted))
    else:
        print_predictions(predicted.predictions)
        print(predicted.summary)
