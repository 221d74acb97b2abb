"""A column of categories, stored as small integers."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.arrays import Flags, Integers

GAP = -1

Codes = NDArray[Any]  # signed integers. A `Log` holds 32 bits, so widen them before multiplying.

_DIGITS = re.compile("[0-9]+")


def _natural(label: str) -> tuple[str, str]:
    """Sorts "rat 2" before "rat 10"."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), label), label


@dataclass(frozen=True, eq=False)
class Symbols:
    """Row `i` holds `labels[codes[i]]`, or is a gap where its code is `GAP`."""

    codes: Codes
    labels: tuple[str, ...]

    @classmethod
    def constant(cls, label: str, rows: int) -> "Symbols":
        return cls(np.zeros(rows, np.int32), (label,))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Integers | Flags | slice) -> "Symbols":
        """The chosen rows, with only the labels that they use."""
        chosen = Symbols(self.codes[rows].astype(np.int32, copy=False), self.labels)
        if (used := chosen.used()).all():
            return chosen
        recoded = np.append(used.cumsum() - 1, GAP).astype(np.int32)
        return Symbols(recoded[chosen.codes], tuple(compress(self.labels, used)))

    def used(self) -> NDArray[np.bool_]:
        """For each label, whether a row holds it."""
        used = np.zeros(len(self.labels) + 1, np.bool_)
        used[self.codes] = True
        return used[:-1]

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:]

    def blanked(self, rows: NDArray[np.bool_]) -> "Symbols":
        return Symbols(np.where(rows, GAP, self.codes), self.labels)

    def lookup(self, by_label: Iterable[object], gap: object) -> NDArray[Any]:
        """Each row's entry in `by_label`."""
        return np.asarray(np.array([*by_label, gap])[self.codes])

    def relabelled(self, rename: Callable[[str], str | None], order: Callable[[str], Any] = _natural) -> "Symbols":
        """Labels renamed alike are merged, those renamed to None become gaps, and the rest go in `order`."""
        renamed = [rename(label) for label in self.labels]
        labels = sorted((label for label in dict.fromkeys(renamed) if label is not None), key=order)
        number: dict[str | None, int] = {label: i for i, label in enumerate(labels)}
        recoded = np.array([*(number.get(label, GAP) for label in renamed), GAP], np.int32)
        return Symbols(recoded[self.codes], tuple(labels))

    def values(self) -> NDArray[np.object_]:
        return np.array([*self.labels, None], object)[self.codes]


def joined(columns: Sequence[Symbols]) -> Symbols:
    """Each row's symbols as one symbol. A gap in any column is a gap."""
    if len(columns) == 1:
        return columns[0]
    known, numbers, count = combined([(each.codes, len(each.labels)) for each in columns])
    codes, example = np.full(len(known), GAP, np.int32), np.empty(count, np.intp)
    codes[known], example[numbers] = numbers, np.flatnonzero(known)
    parts = (np.array(each.labels, object)[each.codes[example]] for each in columns)
    return Symbols(codes, tuple(map(" / ".join, zip(*parts, strict=True))))


def combined(columns: Sequence[tuple[Codes, int]]) -> tuple[NDArray[np.bool_], NDArray[np.int64], int]:
    """From each column's codes and their number: the rows with no gap, the rank of what each holds, and how many."""
    known = reduce(np.logical_and, (codes != GAP for codes, _ in columns))
    keys, size = np.zeros(np.count_nonzero(known), np.int64), 1
    for codes, width in columns:
        if size * width >= 2**63:
            distinct, keys = rank(keys, size)
            size = len(distinct)
        keys *= width
        keys += codes[known]
        size *= width
    distinct, keys = rank(keys, size)
    return known, keys, len(distinct)


def stacked(columns: Sequence[Symbols]) -> Symbols:
    """The columns end to end. A label may then appear twice, until it is `relabelled`."""
    if len(columns) == 1:
        return columns[0]
    firsts = np.cumsum([0, *(len(column.labels) for column in columns)]).tolist()
    codes = [np.where(c.codes == GAP, GAP, c.codes + first) for c, first in zip(columns, firsts, strict=False)]
    labels = tuple(label for column in columns for label in column.labels)
    return Symbols(np.concatenate(codes), labels)


def rank(keys: NDArray[np.int64], size: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The distinct `keys`, which lie in `range(size)`, and each key's place among them."""
    if size > 8 * len(keys) + 1024:
        return np.unique(keys, return_inverse=True)
    used = np.zeros(size, np.bool_)
    used[keys] = True
    return np.flatnonzero(used), (used.cumsum() - 1)[keys]


def pair_keys(first: Symbols, second: Symbols) -> Codes:
    """A number for each row's two symbols that sorts as they do. It means nothing where either is a gap."""
    is_small = len(first.labels) * len(second.labels) < 2**30
    keys: Codes = first.codes.astype(np.int32 if is_small else np.int64)
    keys *= len(second.labels)
    keys += second.codes
    return keys
