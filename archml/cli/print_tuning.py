"""Prints the result of `tune`."""

import shlex
from collections.abc import Mapping, Sequence
from itertools import compress
from textwrap import indent
from typing import Any

from archml.cli.terminal import print_table
from archml.measurement.build.markers import PROFILE
from archml.tuning.titles import FURTHER, TOOLS, brief


def print_answer(result: Mapping[str, Any], _: object) -> None:
    print(f"{result['verdict']}\n\n    {shlex.join(result['flags'])}\n")
    further = {title: result[key] for key, title in FURTHER.items() if result.get(key)}
    for title, answer in further.items():
        rows = [shlex.join([*filter(None, [answer.get("compiler")]), *answer["flags"]])]
        rows += [f"{file}: {shlex.join(own)}" for file, own in answer.get("file_flags", {}).items()]
        print(f"{title[0].upper()}{title[1:]}:\n", *(f"    {row}" for row in rows), "", sep="\n")
    if common := result.get("common_flags"):
        print(f"Every build also had: {shlex.join(common)}\nThe compiler: {result['compiler']}\n")
    if result["verified"]:
        _print_measurements(result)
    elif result["predicted_speedup"]:
        print(f"Predicted speedup over -O2: {result['predicted_speedup']:.3f}\n")
    if result["flags"] != result.get("baseline", ["-O2"]):
        _print_snippets(result["spellings"], "")
    shown = [result.get("spellings")]
    for title, answer in further.items():
        if answer["steps"] not in shown:
            shown.append(answer["steps"])
            _print_snippets(answer["steps"], f", {title}")
        _print_snippets(answer.get("more_steps", {}), f", {title}, also")
    for title, answer in further.items():
        if "profile" in answer:
            print(f"\nThe profile of the build {title}: {answer['profile']}")
    if result.get("resumed"):
        print("\nResumed: the search reused times of the same command, which was left unfinished.")
    if "report" in result:
        print(f"\n{result['measurements']} measurements. Report: {result['report']}")
        print(f"MLflow run: {result['run_id']}")


def _print_snippets(texts: Mapping[str, str], what: str) -> None:
    for tool, text in texts.items():
        print(f"{TOOLS[tool]}{what}:\n{indent(text, '    ')}")


def _print_measurements(result: Mapping[str, Any]) -> None:
    o3, guided = result["o3"], result["with_profile"]
    if result["front"]:
        print("The Pareto front, as gains over the baseline:")
        rows = [(shlex.join(each["flags"]), each) for each in result["front"]]
    else:
        answers = [(title, result[key]) for key, title in FURTHER.items() if result[key]]
        named = [_build(each) for each in (result, o3, *dict(answers).values()) if each]
        rows = [("the answer", result)] * (result["flags"] != result["baseline"]) + answers
        rows += [(_finalist(it), it) for it in result["candidates"] if _build(it) not in named]
    if rows := rows + [("-O3", o3)] * bool(o3 and o3["flags"] != result["baseline"]):
        _print_rows(rows, objections=not result["front"])
    if result["objective"] == ["time"] and any(
        _is_ahead(each, guided if guided and PROFILE in each["flags"] else result)
        for _, each in rows
        if not any(_build(each)[1:])
    ):
        print("The answer is the best finalist, shortened and measured afresh: a finalist's own")
        print("figure includes its luck, and flags that add next to nothing.\n")
    if len({each["program"] for each in result["programs"]}) > 1:
        cells = [(it["program"], it["input"], f"{it['speedup']:.3f}") for it in result["programs"]]
        print_table(["Program", "Input", "Speedup"], cells)
        print()


def _build(row: Mapping[str, Any]) -> list[object]:
    clang = row.get("compiler") if "verdict" not in row else None
    return [row["flags"], clang, row.get("file_flags"), row.get("bolt")]


def _finalist(row: Mapping[str, Any]) -> str:
    has = PROFILE in row["flags"], "compiler" in row, "file_flags" in row, "bolt" in row
    own = brief([flag for flag in row["flags"] if flag != PROFILE])
    return ", ".join([own, *compress(FURTHER.values(), has)])


def _is_ahead(other: Mapping[str, Any], answer: Mapping[str, Any]) -> bool:
    return not other["objection"] and other["measured_speedup"] > answer["measured_speedup"]


def _print_rows(rows: Sequence[tuple[str, Mapping[str, Any]]], objections: bool) -> None:
    columns = {
        "Predicted speedup": "predicted_speedup",
        "Measured": "measured_speedup",
        "Second input": "second_input_speedup",
        "Size gain": "size_gain",
        "Energy gain": "energy_gain",
    }
    shown = {title: key for title, key in columns.items() if any(row[key] for _, row in rows)}
    cells = []
    for name, row in rows:
        figures = [f"{row[key]:.3f}" if row[key] else "" for key in shown.values()]
        low, high = row.get("speedup_interval") or (0, 0)
        spread = f"{low:.2f} to {high:.2f}" * (low < high)
        cells.append([name, *figures, spread, row["objection"] if objections else ""])
    print_table(["Flags", *shown, "99% interval" * any(it[-2] for it in cells), ""], cells)
    print()
