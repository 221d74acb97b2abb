"""When a column of text holds numbers, and which."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orexis.logs.labels import NOT_A_VALUE, not_an_order
from orexis.logs.symbols import Symbols

_FORMATTED = re.compile(r",[0-9]|[0-9][\s'\u2019][0-9]|[0-9][-)]\s*$|\.[0-9]{3}\.")
_FIGURES = re.compile(
    r"(?P<sign>[-+−(]?)(?P<figures>[.,]?[0-9][0-9\s.,'\u2019]*)(?P<power>[eE][+-]?[0-9]+)?(?P<end>[-)]?)"
)
# By decimal mark, the figures that can be written with it.
_WRITTEN_WITH = {
    mark: re.compile(rf"([1-9][0-9]{{0,2}}([\s'\u2019{other}][0-9]{{3}})+|[0-9]*)([{mark}][0-9]*)?")
    for mark, other in (".,", ",.")
}
_SIGNS = {"1": "", "+1": "+", "-1": "-", "−1": "-", "1-": "-", "(1)": "-"}
_MOST_BY_CHANCE = 8  # decimals that all have three places, beside whole numbers that have none


def as_numbers(written: Symbols, name: str, commas_expected: bool = False) -> NDArray[np.float64] | None:
    """With NaN for a gap, or None if a label is no number."""
    labels = with_points(written.labels, commas_expected)
    # After 999, "1.000" is a thousand. Read as 1, it would shuffle the trials.
    if "1.000" in labels and "999" in labels:
        raise not_an_order(name, written.labels[labels.index("1.000")])
    try:
        return np.array([*map(_number, labels), np.nan])[written.codes]
    except ValueError:
        return None


def with_points(labels: Sequence[str], commas_expected: bool) -> tuple[str, ...]:
    """Rewrites numbers such as 1.234,5 and (1,234.5) plainly, if the column shows which mark is its decimal one."""
    if not any(map(_FORMATTED.search, labels)):
        return tuple(labels)
    matches = [_FIGURES.fullmatch(label.strip()) for label in labels]
    found = [match for match in matches if match]
    mark = _decimal_mark([match["figures"] for match in found], commas_expected)
    if mark is None or all(match["end"] for match in found) or (mark == "," and _are_pairs(found, commas_expected)):
        return tuple(labels)
    return tuple(_plain(match, mark) if match else label for label, match in zip(labels, matches, strict=True))


def _are_pairs(found: Sequence[re.Match[str]], commas_expected: bool) -> bool:
    """The places 1,1 and 1,10 of a grid must not become one number."""
    written = {match[0] for match in found if "," in match[0]}
    return not commas_expected and len({each.rstrip("0") for each in written}) < len(written)


def _decimal_mark(figures: Sequence[str], commas_expected: bool) -> str | None:
    marks = [mark for mark, pattern in _WRITTEN_WITH.items() if all(map(pattern.fullmatch, figures))]
    if len(marks) < 2:
        return marks[0] if marks else None
    if not (commas := sum("," in each for each in figures)):
        return "."
    if commas_expected:
        return ","
    return "." if commas > _MOST_BY_CHANCE and any(each.isdigit() and each != "0" for each in figures) else None


def _plain(match: re.Match[str], mark: str) -> str:
    if (sign := _SIGNS.get(match["sign"] + "1" + match["end"])) is None:
        return match[0]
    return sign + re.sub(rf"[^0-9{mark}]", "", match["figures"]).replace(",", ".") + (match["power"] or "")


def _number(label: str) -> float:
    if "_" in label:  # Python would read the label 1_2 as 12
        raise ValueError(label)
    try:
        return float(label)
    except ValueError:
        return np.nan if label.strip().casefold() in NOT_A_VALUE else float(label.replace("−", "-"))
