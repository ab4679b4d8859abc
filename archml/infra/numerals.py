"""Numbers as people write them: with a decimal point or comma, and perhaps grouped digits."""

import math
import re

_NUMERALS = {
    mark: re.compile(
        rf"[-+]?(?:[1-9]\d{{0,2}}(?:[{group} '\u2019\u00a0\u202f]\d{{3}})+|\d+|(?=[{mark}]\d))"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def readings(text: str) -> dict[str, float]:
    """The finite value of `text` under each decimal mark that can read it."""
    text = text.replace("\u2212", "-")
    values = {
        mark: float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", "."))
        for mark, numeral in _NUMERALS.items()
        if numeral.fullmatch(text)
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def evident_marks(cells: list[object]) -> set[str]:
    """The decimal marks of those cells that can be read in one way only."""
    found = (readings(cell) for cell in set(cells) if isinstance(cell, str))
    return {mark for values in found if len(values) == 1 for mark in values}
