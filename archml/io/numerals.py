"""Numbers as people write them: with a decimal point or comma, grouped digits, or as sizes."""

import math
import re
from typing import Any

_NUMERALS = {
    mark: re.compile(
        rf"[-+]?(?:[1-9]\d{{0,2}}(?:[{group} '\u2019\u00a0\u202f]\d{{3}})+|\d+|(?=[{mark}]\d))"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
# A comma before three digits is left out: 1,024KB may be a thousand times 1.024KB.
_SIZE = re.compile(
    r"(\d{1,20})(?:\.(\d{1,9})|,(\d{1,2}))?\s*(?:([KMGT])i?)?B?", re.IGNORECASE | re.ASCII
)
_SIZE_UNITS = ("", "K", "M", "G", "T")
_SPREAD = re.compile(
    r"\(?([^()±]*\d)\s*([^\W\d]*)\s*(?:±|\+/?-)\s*[\d.,]+(?:[eE][-+]?\d+)?\s*%?\)?\s*([^\W\d]*)"
)
# With ten hours or more, 14:02:03 is likelier a time of day.
_CLOCKS = (
    re.compile(r"(?:(0?\d):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)"),
    re.compile(r"(?:(\d{1,4})h ?)?(\d{1,4})m(?:in)? ?(\d\d?(?:[.,]\d+)?)s"),
)


def readings(text: str) -> dict[str, float]:
    """Returns the finite value of `text` under each decimal mark that can read it."""
    text = without_spread(text).replace("\u2212", "-")
    values = {
        mark: float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", "."))
        for mark, numeral in _NUMERALS.items()
        if numeral.fullmatch(text)
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def without_spread(text: str) -> str:
    """Returns the text without its uncertainty: `1.0 ± 0.1 ms` gives `1.0 ms`."""
    match = _SPREAD.fullmatch(text)
    return f"{match[1]} {match[2] or match[3]}".strip() if match else text


def clock_seconds(text: str) -> float | None:
    """Returns the seconds of a duration as `time` prints it: 1m2.5s, 1:02.5 or 1:00:02."""
    if not (match := next(filter(None, (clock.fullmatch(text) for clock in _CLOCKS)), None)):
        return None
    hours, minutes, seconds = match.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", "."))


def evident_marks(cells: list[object]) -> set[str]:
    """Returns the decimal marks of those cells that can be read in one way only."""
    found = (readings(cell) for cell in set(cells) if isinstance(cell, str))
    return {mark for values in found if len(values) == 1 for mark in values}


def size_in_bytes(value: Any) -> Any:
    """Returns the int that a whole number or a size stands for: 4096, 512B, 8KB, 0.5 MiB, 2k.

    Units are binary. Anything else, such as a fraction of a byte, is returned as it is.
    """
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if not (size := _SIZE.fullmatch(" ".join(value.split())) if isinstance(value, str) else None):
        return value
    whole, after_point, after_comma, unit = size.groups("")
    decimals = after_point or after_comma
    scaled = int(whole + decimals) * 1024 ** _SIZE_UNITS.index(unit.upper())
    count, rest = divmod(scaled, 10 ** len(decimals))
    return value if rest else count


def short_size(value: float) -> str:
    """Returns 8K for 8192. A number that is no multiple of 1024 keeps its digits."""
    for power, unit in ((3, "G"), (2, "M"), (1, "K")):
        if value > 0 and value % 1024**power == 0:
            return f"{value / 1024**power:.10g}{unit}"
    return f"{value:.10g}"


def amount(value: float, sign: str = "", digits: int = 3) -> str:
    """Returns a figure for a reader, with large counts in thousands, millions and so on."""
    for unit, suffix in ((1e12, " T"), (1e9, " G"), (1e6, " M"), (1e3, " k")):
        if abs(value) >= unit * 0.9995:
            return f"{value / unit:{sign}.{digits}g}{suffix}"
    return f"{value:{sign}.{digits}g}"


def signed(share: float) -> str:
    """Returns a change in percent, with a decimal if it is small."""
    text = f"{share:+z.0%}" if abs(share) >= 0.095 else f"{share:+z.1%}"
    return text.replace("-", "\u2212") if float(text[:-1]) else "0%"
