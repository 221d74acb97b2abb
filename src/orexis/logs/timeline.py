"""Puts rows in order, and counts the steps of each session."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.symbols import Codes

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp] | slice  # a slice is every row as it stands, which saves a copy of each column

_LARGEST_COUNT = 10**9  # larger numbers are seconds since 1970


def sorted_rows(sitting: Codes, order: NDArray[np.float64] | None, wanted: Mask) -> Rows:
    """The `wanted` rows by sitting, and then by `order` or else as they stand."""
    rows: Rows = slice(None) if wanted.all() else np.flatnonzero(wanted)
    keys = sitting[rows]
    if (keys[1:] < keys[:-1]).any():
        rows = among(rows, _stable(keys))
        keys = sitting[rows]
    if order is None:
        return rows
    positions = order[rows]
    if not ((positions[1:] < positions[:-1]) & (keys[1:] == keys[:-1])).any():
        return rows
    by_order = np.argsort(positions)
    del positions
    return among(rows, by_order[_stable(keys[by_order])])


def among(rows: Rows, chosen: NDArray[Any]) -> Rows:
    """Some of `rows`, by a mask or by their places."""
    if chosen.dtype == np.bool_ and chosen.all():
        return rows
    if isinstance(rows, slice):
        return np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen
    return np.asarray(rows[chosen])


def timeline(
    sitting: Codes, order: NDArray[np.float64] | None, placed: Mask, resets: Mask, excluded: Mask
) -> tuple[Rows, NDArray[np.int32]]:
    """The `placed` rows in order, with a reset first in its sitting, and each one's step."""
    rows = sorted_rows(2 * sitting + ~resets if resets.any() else sitting, order, placed)
    continues = np.diff(sitting[rows]) == 0
    if (continues & resets[rows][1:]).any():
        raise InputError("A session has two reset rows. Give each episode a session of its own.")
    if order is None:
        return rows, _steps(continues, 1)

    strides, after_reset = np.diff(order[rows]), resets[rows][:-1]
    strides[after_reset] = np.fmax(strides[after_reset], 1)
    if (tied := continues & (strides == 0)).any():
        return timeline(sitting, order, _untied(np.arange(len(order))[rows], tied, placed, excluded), resets, excluded)
    # An order that mostly rises by 1 counts steps. Any other only sorts them.
    is_clock = max(np.nanmax(order), -np.nanmin(order)) > _LARGEST_COUNT
    if is_clock or 2 * np.count_nonzero(continues & (strides == 1)) < np.count_nonzero(continues):
        return rows, _steps(continues, 1)
    strides[~continues] = 1
    whole = strides.astype(np.int32)
    if (whole != strides).any():
        return rows, _steps(continues, 1)
    steps, firsts = _steps(continues, whole), np.flatnonzero(np.append(True, ~continues))
    return rows, steps + _late_starts(order[among(rows, firsts)], steps, firsts)


def _late_starts(first_orders: NDArray[np.float64], steps: NDArray[np.int32], firsts: Codes) -> NDArray[np.int32]:
    """By row, the steps missing at its session's start, if the count restarts with each session.

    A session that begins more than half a usual one late is taken to continue the count of the last.
    """
    sizes = np.diff(firsts, append=len(steps))
    late = np.nan_to_num(first_orders - np.fmin.reduce(first_orders))
    is_missed = (late % 1 == 0) & (late <= np.median(steps[firsts + sizes - 1] + 1) / 2)
    return np.repeat(np.where(is_missed, late, 0).astype(np.int32), sizes)


def _stable(keys: Codes) -> NDArray[np.intp]:
    """NumPy sorts 16 bits in linear time."""
    return np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")


def _untied(rows: NDArray[np.intp], tied: Mask, placed: Mask, excluded: Mask) -> Mask:
    """Leaves one row in each place. Only excluded rows, such as practice trials, may give way."""
    place = np.append(0, np.cumsum(~tied))
    kept = ~excluded[rows]
    rivals = np.bincount(place[kept], minlength=place[-1] + 1)
    if (rivals > 1).any():
        first, second = np.sort(rows[kept & (place == np.argmax(rivals > 1))])[:2] + 1
        raise InputError(
            f"Two rows have the same place in the order (data rows {first:,} and {second:,}), within one subject "
            "and session. If the order restarts, give every column that tells subjects and sessions apart. "
            "Otherwise remove the repeated row."
        )
    placed = placed.copy()
    placed[rows] = kept | (np.append(True, ~tied) & (rivals[place] == 0))
    return placed


def _steps(continues: Mask, advance: NDArray[np.int32] | int) -> NDArray[np.int32]:
    """The running sum may wrap around, but differences within a session stay exact."""
    elapsed = np.zeros(len(continues) + 1, np.int32)
    elapsed[1:] = advance
    np.cumsum(elapsed, dtype=np.int32, out=elapsed)
    firsts = np.flatnonzero(np.append(True, ~continues))
    elapsed -= np.repeat(elapsed[firsts], np.diff(firsts, append=len(elapsed)))
    return elapsed
