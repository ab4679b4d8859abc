import numpy as np
import pandas as pd
import pytest

import archml
from archml.exploration.changes import Changes
from archml.exploration.samples import failing_levels
from archml.measurement.store import Store
from archml.measurement.study_programs import Programs


def test_a_modelled_step_within_the_models_error_gives_no_figure(tmp_path):
    space = {"parameters": {"width": {"range": [1, 3]}}}
    study = archml.Study(folder=tmp_path, command="echo {width}", space=space)
    models = {"cycles": lambda points: np.array([150, 100, 101])[points[:, 0]]}
    table = pd.DataFrame({"width": [2], "cycles": [100]})
    changes = Changes(
        Programs.of(study, Store(tmp_path)), table, models, ["cycles"], lambda _: True
    )
    down, up = changes.around(np.array([1]), [0], {"cycles": 0.03})
    assert (down["text"], down["unsure"]) == ("width 2 to 1: +50% cycles", [])
    assert (up["text"], up["unsure"]) == ("width 2 to 3: cycles within 3.0%", ["cycles"])
    assert up["responses"]["cycles"] == pytest.approx(0.01)


def test_a_level_at_which_every_point_failed_is_found():
    points = pd.DataFrame(
        {"a": [1, 1, 2, 2, 3], "failure": ["", "crash", "crash", "crash", "crash"]}
    )
    assert failing_levels(points, ["a"]) == [("a", 2)]
