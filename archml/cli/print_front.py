"""Prints the result of `optimize`."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from archml.cli.terminal import print_table
from archml.io.numerals import amount

_CHANGES_SHOWN, _MOST_COLUMNS = 10, 8


def print_front(result: Mapping[str, Any], _: object) -> None:
    print(f"{result['verdict']}\n")
    named = {f"the {key}": result[key] for key in ("best", "knee") if result[key]}
    if len(result["front"]) > 1:
        _print_points(result, {each["row"]: key for key, each in reversed(named.items())})
    if len(result["front"]) == 1 or len(result["hardware"]) > _MOST_COLUMNS:
        rows = [[it, *(each["labels"][it] for each in named.values())] for it in result["hardware"]]
        _print_table(["", *named], rows)
    if result["machine"]:
        print(f"What the space does not vary is as in {result['machine']}.\n")
    own = [f"{name}.{result['responses'][0]}" for name in result["programs"]]
    own = [name for name in own if name in result["best"]["responses"]]
    rows = [[it, *(amount(each["responses"][it]) for each in named.values())] for it in own]
    _print_table(["Each program", *named], rows)
    for key, each in named.items():
        if each.get("flags"):
            print(f"Flags of {key}: {shlex.join(each['flags'])}\n")
    print_changes("One step from the best", result["changes"])
    places = {"machine_file": "The best machine", "knee_file": "The knee", "report": "Report"}
    for key, title in (places | {"points_file": "Points", "run_id": "MLflow run"}).items():
        if result[key]:
            print(f"{title}: {result[key]}")


def print_changes(title: str, changes: Sequence[Mapping[str, Any]]) -> None:
    """Prints the largest."""
    has_stack = any(each["cause"] for each in changes)
    rows = [
        [each["text"], each["cause"], "modelled" * (each.get("measured") is False)]
        for each in changes[:_CHANGES_SHOWN]
    ]
    _print_table([title, "Where the cycles change" * has_stack, ""], rows)


def _print_points(result: Mapping[str, Any], marks: Mapping[int, str]) -> None:
    hardware = result["hardware"] if len(result["hardware"]) <= _MOST_COLUMNS else []
    rows = [
        [
            marks.get(each["row"], ""),
            *(amount(each["responses"][name], digits=4) for name in result["responses"]),
            *(each["labels"][name] for name in hardware),
        ]
        for each in result["front"]
    ]
    _print_table(["The front", *result["responses"], *hardware], rows)


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        print_table(header, rows)
        print()
