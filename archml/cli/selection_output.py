"""Prints predictions and scores."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from archml.cli.output import print_json, print_table

if TYPE_CHECKING:
    from archml.pipelines.train import Trained
    from archml.selection.model import Prediction


def print_predictions(predictions: Sequence["Prediction"]) -> None:
    print_table(
        ["Program", "Machine", "Votes", "Verdict", "Files read", "Then"],
        [
            [
                each.program,
                each.machine or "",
                f"{max(each.votes.values())} of {sum(each.votes.values())}",
                each.verdict,
                "" if each.share_of_files_read is None else f"{each.share_of_files_read:.0%}",
                ", ".join(each.ranking[1:4]) + (", ..." if len(each.ranking) > 4 else ""),
            ]
            for each in predictions
        ],
    )
    print()


def print_trained(trained: "Trained", as_json: bool) -> None:
    scores = trained.scores.model_dump()
    if as_json:
        print_json(scores | {k: v for k, v in asdict(trained).items() if k != "scores"})
        return
    if trained.predictions:
        print_predictions(trained.predictions)
    if scores["accuracy"] is not None:
        print_table(
            ["Held out", "Model", "95% of the splits", "Best single machine"],
            [
                [
                    name.replace("_", " "),
                    f"{scores[name]:.0%}",
                    f"{scores[f'{name}_low']:.0%} to {scores[f'{name}_high']:.0%}",
                    f"{scores[f'baseline_{name}']:.0%}",
                ]
                for name in ("accuracy", "speedup_reached")
            ],
        )
        print()
    if scores["p_value"] is not None:
        print(f"Shuffled runtimes score as well with p = {scores['p_value']:.3f}.")
    print(trained.summary, end="\n\n")
    print(f"Report: {trained.report}")
    print(f"Model:  {trained.out}")
    print(f"MLflow: {trained.model_uri}, run {trained.run_id} (`archml ui` shows it)")
