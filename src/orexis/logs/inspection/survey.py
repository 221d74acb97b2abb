"""What each column of a table looks like, before it has a role."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from orexis.core.errors import InputError, some
from orexis.logs import labels
from orexis.logs.columns import Columns
from orexis.logs.stream import MOST_AS_LABELS
from orexis.logs.symbols import GAP, Codes, combined
from orexis.logs.values import Numbers, Words, read_quantities
from orexis.logs.vocabulary import Hint, hint

_RARE = 0.25  # of an even share
_SENTINELS = (-9999, -999, -99, -9, -1, 99, 999, 9999)
_MISS_WORDS = {"miss", "missed", "missing", "timeout", "none", "no response", "noresponse", "omission", "-", "?", "."}


@dataclass(frozen=True, eq=False)
class Surveyed:
    """`codes` index `values`, which are labels or else sorted numbers."""

    name: str
    codes: Codes
    values: tuple[str, ...] | Numbers
    strays: Words = field(default_factory=Words)  # among numbers, where they have no code

    @cached_property
    def hint(self) -> Hint | None:
        return hint(self.name)

    @cached_property
    def gaps(self) -> int:
        return int(np.count_nonzero(self.codes == GAP)) - self.strays.total()

    @cached_property
    def runs(self) -> int:
        """Stretches of rows with one value."""
        return 1 + int(np.count_nonzero(np.diff(self.codes[self.codes != GAP])))

    @property
    def is_steady(self) -> bool:
        """Whether it changes seldom, as a subject or a session does."""
        return 4 * self.runs <= len(self.codes) - self.gaps

    @property
    def is_flag(self) -> bool:
        return isinstance(self.values, tuple) and all(label.casefold() in labels.FLAGS for label in self.values)

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.values, tuple) or all(map(labels.is_number, self.values))

    @property
    def is_whole(self) -> bool:
        return self.is_numeric and not (np.asarray(self.values, np.float64) % 1).any()

    def numbers(self) -> Numbers:
        return np.append(np.asarray(self.values, np.float64), np.nan)[self.codes]

    def holds(self) -> str:
        if isinstance(self.values, tuple):
            return some([label[:16] for label in self.values], 5)
        return f"numbers from {self.values[0]:.6g} to {self.values[-1]:.6g}"

    def rare_codes(self) -> dict[str, int]:
        """Values that may mark a missed step, with their counts."""
        counts = np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]
        if not isinstance(self.values, tuple):
            ends = [(0, self.values[1] >= 0 or self.values[0] < -9), (-1, self.values[-2] < self.values[-1] / 2)]
            return dict(self.strays) | {
                f"{self.values[i]:g}": int(counts[i]) for i, apart in ends if apart and self.values[i] in _SENTINELS
            }
        numbers = sum(map(labels.is_number, self.values))
        found = {}
        for label, count in zip(self.values, counts.tolist(), strict=True):
            is_rare = 2 < len(counts) <= 2 * MOST_AS_LABELS and count < _RARE * counts.mean()
            is_stray = not labels.is_number(label) and numbers >= max(2, len(counts) - numbers)
            is_usual = label.casefold() in _MISS_WORDS or (label != "-1" and label in map(str, _SENTINELS))
            if is_rare or is_stray or is_usual:
                found[label] = count
        return found

    def to_dict(self) -> dict[str, Any]:
        kind = "labels" if isinstance(self.values, tuple) else "numbers"
        return {"name": self.name, "kind": kind, "values": len(self.values), "gaps": self.gaps, "holds": self.holds()}


def survey(columns: Columns, names: list[str]) -> list[Surveyed]:
    """Leaves out a column that some file lacks, or whose name is repeated."""
    found = []
    for name in names:
        with suppress(InputError):
            found.append(_surveyed(columns, name))
    return found


def _surveyed(columns: Columns, name: str) -> Surveyed:
    if quantities := read_quantities(columns, name):
        numbers, words = quantities
        known, codes = np.isfinite(numbers), np.full(len(numbers), GAP, np.int32)
        distinct, codes[known] = np.unique(numbers[known], return_inverse=True)
        if len(distinct) > MOST_AS_LABELS:
            return Surveyed(name, codes, distinct, words)
    symbols = columns.written(name).relabelled(labels.symbol)[:]
    with suppress(InputError):  # `read_log` reports a doubtful spelling, if the column has a role
        symbols = labels.without_case(symbols, name, merge_words=True) if columns.may_be_typed(name) else symbols
    return Surveyed(name, symbols.codes, symbols.labels)


def combinations(columns: list[Surveyed]) -> tuple[int, int]:
    """How many different combinations of values the rows without a gap hold, and how many such rows there are."""
    _, ranks, count = combined([(column.codes, len(column.values)) for column in columns])
    return count, len(ranks)
