"""Prints the results of the jobs that design and model."""

from collections.abc import Mapping
from itertools import islice
from math import isfinite
from typing import Any

from archml.cli.print_front import print_changes
from archml.cli.terminal import print_table

_COMMANDS_SHOWN, _EFFECTS_SHOWN, _COLUMNS_SHOWN, _ROWS_SHOWN = 12, 10, 5, 1000
_DOUBTS = {"outside": "outside the trained range", "unmeasured": "never measured together"}


def _print_design(result: dict[str, Any], options: dict[str, Any]) -> None:
    new = f" ({result['added']} new)" if options["augment"] else ""
    prior = ", with a prior on those above the main effects" if result["uses_prior"] else ""
    print(f"{result['out']}: {result['points']} points{new} in {result['parameters']} parameters")
    print(f"Model: {result['model']}, {result['terms']} terms{prior}")
    random = f"a random design has {result['random_d_efficiency']:.1%}"
    print(f"D-efficiency: {result['d_efficiency']:.1%} ({random})")


def _print_exploration(result: dict[str, Any], options: dict[str, Any]) -> None:
    if options["dry_run"]:
        _print_plan(result)
    else:
        _print_rounds(result)
        print_changes("What each parameter buys", result["changes"])
        _print_fit(result, options)
        print(f"Points: {result['points_file']}")


def _print_plan(plan: dict[str, Any]) -> None:
    print("The commands of one point, run in a copy of the sources:")
    commands = list(plan["commands"])
    if len(commands) > _COMMANDS_SHOWN:
        commands[2:-2] = [f"... and {len(commands) - 4} more, which --json lists"]
    print(*(f"  {command}" for command in commands), sep="\n")
    print(f"\nIt took {plan['seconds_per_point']:.2f} s. Points stored: {plan['stored_points']}.\n")
    minutes = [f"{seconds / 60:.1f}" for seconds in plan["core_seconds"]]
    print_table(
        ["", "Points to measure", "Core-minutes"],
        zip(("first round", "whole budget"), plan["points"], minutes, strict=True),
    )


def _print_rounds(result: dict[str, Any]) -> None:
    errors = [each["test_error_percent"] for each in result["rounds"]]
    shown = ["n/a" if error is None else f"{error:.2f}%" for error in errors]
    sizes = [each["points"] for each in result["rounds"]]
    print_table(["Design points", "Test error of a quick model"], zip(sizes, shown, strict=True))
    target = result["target_error_percent"]
    if errors[-1] is not None and errors[-1] <= target:
        print(f"The target of {target:g}% is met.\n")
    else:
        print(f"The budget ended before the target of {target:g}%. Raise `budget` to go on.\n")


def _print_fit(result: dict[str, Any], _: dict[str, Any]) -> None:
    for response, summary in result["responses"].items():
        print(f"{response}: {summary['recipe']}")
        _print_scores(summary, tested=result["test_points"] > 0)
        _print_effects(summary["effects"])
        print()
    print(f"Report: {result['report']}\nModel:  {result['out']} or {result['model_uri']}")
    print(f"MLflow run: {result['run_id']}")


def _print_scores(summary: Mapping[str, Any], tested: bool) -> None:
    baseline = _percent(summary["baseline_error_percent"])
    rows = []
    for kind, it in summary["kinds"].items():
        figures = it["cv_error_percent"], it["test_error_percent"], 100 * it["coverage"]
        rows.append([kind, *map(_percent, figures)])
    rows.append(["the mean", "", baseline, ""] if tested else ["the mean", baseline])
    header = ["model", "cross-validated error", "test error", "in the 90% interval"]
    shown = len(rows[-1])
    print_table(header[:shown], [row[:shown] for row in rows])


def _print_effects(effects: list[dict[str, Any]]) -> None:
    active = sorted((it for it in effects if not it["inert"]), key=lambda it: -abs(it["effect"]))
    rows = []
    for it in active[:_EFFECTS_SHOWN]:
        name = " × ".join(filter(None, (it["parameter"], it["other"])))
        interval = f"{it['low']:+.4g} to {it['high']:+.4g}"
        rows.append([name, it["change"], f"{it['effect']:+.4g}", interval])
    if rows:
        print()
        print_table(["largest effects", "from and to", "half of the change", "90% interval"], rows)
    if inert := [it["parameter"] for it in effects if it["inert"]]:
        print(f"No effect that these points can show: {', '.join(inert)}")


def _percent(value: float) -> str:
    return f"{value:.2f}%" if isfinite(value) else "n/a"


def _print_estimates(result: dict[str, Any], options: dict[str, Any]) -> None:
    if out := options["out"]:
        print(f"Predictions: {out}")
        return
    predictions = list(islice(result["predictions"], _ROWS_SHOWN))
    shown, rows = list(predictions[0]["point"])[:_COLUMNS_SHOWN], []
    for each in predictions:
        point = [each["point"][name] for name in shown]
        figures = f"{each['prediction']:.6g}", f"{each['low']:.6g} to {each['high']:.6g}"
        doubts = [", ".join(each[key]) for key in _DOUBTS]
        rows.append([each["line"], *point, each["response"], *figures, *doubts])
    print_table(["line", *shown, "response", "prediction", "90% interval", *_DOUBTS.values()], rows)
    if next(result["predictions"], None):
        print(f"These are the first {_ROWS_SHOWN:,}. --out writes all {result['points']:,} points.")


PRINTERS = {
    "design": _print_design,
    "explore": _print_exploration,
    "fit": _print_fit,
    "estimate": _print_estimates,
}
