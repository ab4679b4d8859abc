"""Tunes three Debian packages through their own builds for five minutes each, on this machine.

hyperfine then times fresh builds by turns: -O2, the answer, and -O3 -flto with a profile.
Needs deb-src lines for apt, dpkg-dev, cmake, hyperfine, and clang with llvm and libclang-rt-dev.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from scipy import stats

PROFILE = "-fprofile-use"
ROUNDS = 60
COUNT_WORDS = "{ for (i = 1; i <= NF; i++) n[tolower($i)] += length($i) } END { print length(n) }"
STUDIES: dict[str, dict[str, Any]] = {
    "mawk": {
        "build": "make -j2 mawk CC={cc} CFLAGS={flags} LDFLAGS=",
        "binary": "mawk",
        "run": "./mawk -f words.awk",
    },
    "yajl": {
        "build": "cmake -B out -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS={flags} "
        "&& cmake --build out -j2 --target json_reformat",
        "binary": "out/reformatter/json_reformat",
        "run": "out/reformatter/json_reformat -m",
    },
    "clzip": {
        "compiler": "clang",
        "build": "make -j2 clzip CC={cc} CFLAGS={flags}",
        "binary": "clzip",
        "run": "./clzip",
    },
}
CONFIGURED = ("mawk", "clzip")


def shell(command: str, folder: Path) -> None:
    subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True)


def prepare(folder: Path) -> None:
    for name in STUDIES:
        shell(f"apt-get source --download-only {name}", folder)
        shell(f"dpkg-source --no-check -x {name}_*.dsc {name}", folder)
        if name in CONFIGURED:
            shell("./configure", folder / name)
    # Source code, and then prose.
    files = sorted((folder / "mawk").glob("*.c")), sorted((folder / "mawk" / "man").glob("mawk.*"))
    texts = ["".join(it.read_text(errors="replace") for it in each) for each in files]
    rows = [
        [{"at": n, "words": it.split()} for n, it in enumerate(text.split("\n"))] for text in texts
    ]
    inputs = {
        "mawk": [(text * 100)[:6_000_000] for text in texts],
        "yajl": [json.dumps(each * (150_000 // len(each))) for each in rows],
        "clzip": [text[:400_000] for text in texts],
    }
    (folder / "mawk" / "words.awk").write_text(COUNT_WORDS)
    for name, study in STUDIES.items():
        for file, content in zip(("first", "second"), inputs[name], strict=True):
            (folder / name / file).write_text(content)
        own = {"machine": "native", "stdin": "first", "second_input": {"stdin": "second"}}
        (folder / name / "study.yaml").write_text(yaml.safe_dump(study | own))


def built(package: Path, label: str, flags: list[str], compiler: str | None) -> str:
    """Builds a copy as an engineer would, and returns the command that runs it."""
    study, copy = STUDIES[package.name], package.with_name(f"{package.name}-{label}")
    counts = package.with_name(f"{copy.name}-profile")
    compiler = compiler or study.get("compiler", "gcc")

    def build(*more: str) -> None:
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(package, copy, symlinks=True)
        row = [*(flag for flag in flags if flag != PROFILE), *more]
        command = study["build"].format(cc=compiler, flags=shlex.quote(" ".join(row)))
        shell(f"export CC={compiler}; {command}", copy)

    if PROFILE in flags:
        shutil.rmtree(counts, ignore_errors=True)
        build(f"-fprofile-generate={counts}")
        shell(f"{study['run']} < first", copy)
        if "clang" in compiler:
            tool = f"$({compiler} -print-prog-name=llvm-profdata)"
            shell(f"{tool} merge -o default.profdata *.profraw", counts)
        build(f"{PROFILE}={counts}")
    else:
        build()
    return f"cd {shlex.quote(str(copy))}; exec {study['run']} < first"


def timed(commands: list[str], folder: Path) -> np.ndarray:
    """Returns the log of each command's seconds in each round. The order changes each round."""
    logs, table = np.zeros((ROUNDS, len(commands))), folder / "hyperfine.json"
    for turn in range(ROUNDS):
        order = np.roll(range(len(commands)), turn)
        words = ["hyperfine", "--shell=none", "--runs=1", f"--export-json={table}"]
        shell(
            shlex.join([*words, *(shlex.join(["sh", "-c", commands[at]]) for at in order)]), folder
        )
        logs[turn, order] = np.log([it["mean"] for it in json.loads(table.read_text())["results"]])
    return logs


def gain(logs: np.ndarray) -> str:
    """Returns the trimmed mean in percent, with its 95% interval."""
    low, high = 100 * np.expm1(stats.mstats.trimmed_mean_ci(logs))
    return f"{100 * np.expm1(stats.trim_mean(logs, 0.2)):.1f} ({low:.1f} to {high:.1f})"


def row(package: Path) -> list[str]:
    command = [sys.executable, "-m", "archml", "tune", "study.yaml", "--time-limit=5m", "--json"]
    started = time.monotonic()
    printed = subprocess.check_output([*command, f"--out={package}-tuning"], cwd=package)
    seconds, result = time.monotonic() - started, json.loads(printed)
    answers = filter(None, [result, result["with_profile"], result["with_clang"]])
    best = max(answers, key=lambda it: it["measured_speedup"])
    clang = best["compiler"] if best is result["with_clang"] else None
    builds = [
        ("plain", ["-O2"], None),
        ("answer", best["flags"], clang),
        ("hand", ["-O3", "-flto", PROFILE], None),
    ]
    plain, answer, by_hand = timed([built(package, *it) for it in builds], package.parent).T
    low, high = (100 * (it - 1) for it in best.get("speedup_interval") or (1, 1))
    return [
        package.name,
        f"{seconds:.0f}",
        str(result["measurements"]),
        f"{100 * (result['measured_speedup'] - 1):.1f}",
        f"{100 * (best['measured_speedup'] - 1):.1f} ({low:.1f} to {high:.1f})",
        gain(plain - answer),
        gain(by_hand - answer),
        f"`{shlex.join([*filter(None, [clang]), *best['flags']])}`",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--packages", nargs="*", choices=STUDIES, default=list(STUDIES))
    options = parser.parse_args()
    if not (folder := options.folder.absolute()).exists():
        folder.mkdir(parents=True)
        prepare(folder)
    titles = (
        "Seconds | Measurements | Without a profile | The best answer | hyperfine | Over by hand"
    )
    print(f"| | {titles} | Flags |\n" + "|---" * 8 + "|")
    for name in options.packages:
        print(f"| {' | '.join(row(folder / name))} |", flush=True)


if __name__ == "__main__":
    main()
