"""A user's plain sequence as codes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.compiling import kernel
from orexis.core.errors import InputError
from orexis.logs import labels
from orexis.logs.formats.frames import Frame

Codes = NDArray[np.integer[Any] | np.bool_]

_MOST_FRACTIONS = 64
# One word has a bit for each small integer from `_LOWEST` up, and its last bit for all the others.
_LOWEST, _OTHERS = -8, 63


def as_integers(sequence: object) -> Codes | None:
    """None unless it is already an array of them, or the like, which a kernel can read."""
    if not hasattr(sequence, "dtype") or np.ma.isMaskedArray(sequence):
        return None
    values = np.asarray(sequence)
    return values if values.ndim == 1 and values.dtype.kind in "iub" and values.dtype.isnative else None


def coded(sequence: object, name: str) -> NDArray[np.signedinteger[Any]]:
    """Numbers the different values from 0, with none skipped. NaN, None and blanks become -1."""
    if (values := as_integers(sequence)) is not None:
        codes = np.empty(len(values), np.int8)
        seen = _narrow(np.ascontiguousarray(values), codes)
        if not seen >> _OTHERS:
            return _closed_up(codes, [bit + _LOWEST for bit in range(_OTHERS) if seen >> bit & 1])
    # A frame leaves out a column whose rows differ in shape, and splits one with several values a row.
    if (frame := Frame({name: sequence})).names != [name]:
        raise InputError(f"The {name} must be a sequence with one value a step, such as a list or an array.")
    column = frame.symbols(0).relabelled(labels.symbol)
    if sum("." in label and labels.is_number(label) for label in column.labels) > _MOST_FRACTIONS:
        raise InputError(
            f"The {name} looks continuous: it has {len(column.labels):,} different values. This estimator counts "
            "each as an unrelated symbol, so group them into a few categories, or use the default estimator."
        )
    return column.codes


def _closed_up(values: NDArray[np.int8], distinct: list[int]) -> NDArray[np.int8]:
    if distinct == list(range(len(distinct))):
        return values
    code_of = np.zeros(256, np.int8)
    code_of[distinct] = range(len(distinct))
    return code_of[values]


@kernel
def _narrow(values: Codes, narrowed: NDArray[np.int8]) -> np.uint64:
    """Copies `values` into bytes and notes which occur, in one pass, since reading them is most of the cost."""
    seen = np.uint64(0)
    for t in range(len(values)):
        narrowed[t] = values[t]
        seen |= np.uint64(1) << min(np.uint64(np.int64(values[t]) - _LOWEST), np.uint64(_OTHERS))
    return seen
