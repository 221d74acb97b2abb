"""When a column of text holds numbers, and which."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orexis.logs.labels import NOT_A_VALUE, not_an_order
from orexis.logs.symbols import Symbols

_THOUSANDS = re.compile(r"\s*[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+\s*")
_DECIMAL_COMMA = re.compile(r"\s*[+-]?[0-9]*,[0-9]+([eE][+-]?[0-9]+)?\s*")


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
    """Turns decimal commas into points. 1,234 may be a thousand and more, so alone it is no proof of them."""
    commas = [label for label in labels if "," in label]
    if (
        commas
        and all(map(_DECIMAL_COMMA.fullmatch, commas))
        and (commas_expected or not all(map(_THOUSANDS.fullmatch, commas)))
        and not any("." in label for label in labels)
    ):
        return tuple(label.replace(",", ".") for label in labels)
    return tuple(labels)


def _number(label: str) -> float:
    if "_" in label:  # Python would read the label 1_2 as 12
        raise ValueError(label)
    try:
        return float(label)
    except ValueError:
        return np.nan if label.strip().casefold() in NOT_A_VALUE else float(label.replace("−", "-"))
