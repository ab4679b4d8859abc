"""Commands, prebuilt binaries, suites and counters, as rows of a table of points."""

import json
import shutil
import sys

import pytest

import archml
from archml.errors import InputError
from archml.measurement.dispatch import measure_serially
from archml.measurement.store import Store
from archml.measurement.study_programs import Programs

SIM = """#!/bin/sh
case $1 in
  fails) echo 'out of cores' >&2; exit 2;;
  hangs) echo 'tick 5'; sleep 60;;
  silent) echo done;;
  lacks) echo '{"area": 1}';;
  nan) echo '{"cycles": NaN}';;
  nested) printf 'log {x}\\n{"cycles": 1}\\n{"l2":\\n {"misses": 4},\\n"cycles": 2e3}\\nbye';;
  *) echo "{\\"cycles\\": $(($(cat "$2") * ${#1})), \\"words\\": $#}";;
esac
"""
HOSTILE = "a b; touch owned $(touch owned) {mode}"
MODES = ["fails", "hangs", "silent", "lacks", "nan", "nested", HOSTILE]
WIDTHS = {"parameters": {"issue_width": {"range": [1, 2]}}}


@pytest.fixture
def commanded(write_tree, tmp_path):
    folder = write_tree({"sim": SIM, "trace": "10"})
    (folder / "sim").chmod(0o755)

    def programs(**keys):
        given = {"command": "./sim {mode} trace"}
        given |= {"space": {"parameters": {"mode": {"choices": MODES}}}}
        study = archml.Study(folder=folder, **given | keys)
        return Programs.of(study, Store(tmp_path / "store")).ready(None)

    return programs


def row(programs, needed=("cycles",), **point):
    return programs.table([point], measure_serially, needed).iloc[0]


@pytest.mark.parametrize(
    ("mode", "cause", "detail"),
    [
        ("fails", "crash", "exit status 2: out of cores"),
        ("hangs", "timeout", "sim ran for over 1 s: tick 5"),
        ("silent", "wrong output", "it printed no JSON object: done"),
        ("lacks", "wrong output", 'it printed no finite number for cycles: {"area": 1}'),
        ("nan", "wrong output", 'it printed no finite number for cycles: {"cycles": NaN}'),
    ],
)
def test_a_command_that_goes_wrong_fails_its_point_with_its_last_lines(
    commanded, mode, cause, detail
):
    programs = commanded(timeout_seconds=1 if mode == "hangs" else 60)
    assert row(programs, mode=mode)[["failure", "detail"]].tolist() == [cause, detail]


def test_the_last_object_among_a_commands_log_has_the_responses(commanded):
    assert row(commanded(), mode="nested")[["cycles", "l2.misses"]].tolist() == [2000, 4]


def test_a_level_is_one_argument_and_never_shell_text(commanded):
    found = row(commanded(), mode=HOSTILE)
    assert found[["cycles", "words"]].tolist() == [10 * len(HOSTILE), 2]
    with pytest.raises(InputError, match="would be read as code"):
        commanded(command=["sh", "-c", "./sim {mode}"])


def test_a_command_runs_again_only_if_a_file_of_it_changes(commanded, tmp_path):
    assert row(commanded(), mode=HOSTILE).run_seconds == row(commanded(), mode=HOSTILE).run_seconds
    (tmp_path / "tree/trace").write_text("20")
    assert row(commanded(), mode=HOSTILE).cycles == 20 * len(HOSTILE)


def test_a_command_from_outside_the_folder_runs_again_when_it_changes(commanded, tmp_path):
    for cycles in (1, 2):
        (tmp_path / "outside.py").write_text(f"print({json.dumps({'cycles': cycles})!r})")
        programs = commanded(
            command=[sys.executable, "../outside.py", "{mode}"], timeout_seconds=60
        )
        assert row(programs, mode="any").cycles == cycles


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"command": "./sim {mood}"}, "Did you mean mode"),
        ({"command": "./sim"}, "it lacks {mode}"),
        ({"command": "./absent {mode}"}, "absent is not installed"),
        ({"machine": "native"}, "is its own simulator"),
        ({"sources": "main.c"}, "give either"),
    ],
)
def test_a_command_that_cannot_work_is_refused(commanded, keys, message):
    with pytest.raises(InputError, match=message):
        commanded(**keys)


def test_a_study_of_hardware_alone_keeps_one_binary(write_study, tmp_path):
    programs = Programs.of(write_study(space=WIDTHS), Store(tmp_path / "store"))
    narrow, wide = (programs.first.configuration({"issue_width": it}) for it in (1, 2))
    assert narrow.target_flags == wide.target_flags and narrow.machine != wide.machine


def test_a_prebuilt_binary_has_the_responses_of_its_sources(write_study, tmp_path):
    store = Store(tmp_path / "store")
    compiled = Programs.of(write_study(space=WIDTHS), store).ready(None)
    built = compiled.first.harness.built(compiled.first.configuration({"issue_width": 1}))
    shutil.copy(built.binary, tmp_path / "project/app")
    study = write_study(space=WIDTHS, sources=None, binary="app")
    found = row(Programs.of(study, Store(tmp_path / "other")).ready(None), issue_width=1)
    assert found.equals(row(compiled, issue_width=1))
    assert found.ipc == found.instructions / found.cycles and found.l1d_misses > 0 < found.area
    assert found.filter(like="stack_").sum() == found.cycles
    with pytest.raises(InputError, match="No flag, such as -fno-gcse, reaches a `binary`"):
        Programs.of(write_study(sources=None, binary="app"), store)


def test_a_stored_run_without_counters_serves_until_one_is_needed(write_study, tmp_path):
    programs = Programs.of(write_study(space=WIDTHS), Store(tmp_path / "store"))
    row(programs.ready(None), issue_width=1)
    for file in (tmp_path / "store").rglob("*.json"):
        record = json.loads(file.read_text())
        kept = ("cycles", "instructions", "energy", "code_size")
        record["responses"] = {name: record["responses"][name] for name in kept}
        file.write_text(json.dumps(record))
    old = row(programs.ready(None), issue_width=1)
    assert old.isna().l2_misses and old.cycles > 0 < old.area
    assert row(programs.ready(None, ["l2_misses"]), issue_width=1).l2_misses > 0
