import pandas as pd
import pytest

from archml.models.factors import Factor, entangled, infer_factor


@pytest.mark.parametrize("levels", [("0", "1", "2"), (0.0, 1.0, 2.0)])
def test_categories_and_numbers_stay_what_they_are_when_stored(levels):
    stored = Factor(name="mode", levels=levels).model_dump(mode="json")
    assert Factor.model_validate(stored).levels == levels


def test_a_missing_combination_of_switches_and_categories_is_found():
    rows = [(unroll, level, x) for unroll in (0, 1) for level in "23s" for x in (0, 1)]
    full = pd.DataFrame(rows, columns=["unroll", "level", "x"])
    factors = [infer_factor(full[name]) for name in full]
    assert entangled(factors, full) == []
    assert entangled(factors, full.query("unroll == 0 or level != 's'")) == ["unroll", "level"]
