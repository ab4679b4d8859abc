"""Fixtures that write a small program and its study."""

import pytest
import yaml

from archml.exploration.loop import checked
from archml.measurement.store import Store

# -DMODE picks a way to fail.
PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  static volatile int cells[4096];
  for (int i = 0; i < 20000; i++) cells[i * 67 % 4096] += i;
#if MODE == 1
#error planted
#elif MODE == 2
  *(volatile int *)8 = 0;
#elif MODE == 3
  for (;;) cells[0]++;
#elif MODE == 4
  cells[7]++;
#elif MODE == 5
  fputs("gave up\\n", stderr);
  return 3;
#elif MODE == 6
  fputs("stray", fopen("result", "w"));
#endif
  printf("%d\\n", cells[7]);
  return 0;
}
"""
SPACE = {"parameters": {"gcse": {"flag": "-fgcse"}, "l1d_size": {"powers_of_two": ["8KB", "32KB"]}}}


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "archml.measurement.build.object_cache._path", lambda key: tmp_path / "objects" / key
    )
    (tmp_path / "objects").mkdir()


@pytest.fixture
def write_study(tmp_path):
    """Writes files and a study into the folder `project`. A key set to None is left out."""

    def write(files=(), **settings):
        for name, text in {"main.c": PROGRAM, **dict(files)}.items():
            path = tmp_path / "project" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        given = {"sources": "main.c", "space": SPACE, **settings}
        study = tmp_path / "project" / "study.yaml"
        kept = {key: value for key, value in given.items() if value is not None}
        study.write_text(yaml.safe_dump(kept, sort_keys=False))
        return study

    return write


@pytest.fixture
def make_study(write_study, tmp_path):
    return lambda files=(), **settings: (
        checked(write_study(files, **settings), Store(tmp_path / "store")).first
    )
