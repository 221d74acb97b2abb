"""Whether a column holds labels or numbers."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs import labels
from orexis.logs.columns import Columns
from orexis.logs.numbers import with_points
from orexis.logs.stream import MOST_AS_LABELS
from orexis.logs.symbols import Symbols
from orexis.logs.timeline import Mask

Numbers = NDArray[np.float64]
Words = Counter[str]  # rows, by the word that they hold

_SAMPLE = 4096
_MOST_CODES = 50_000
_THOUSANDS = re.compile(r"[+-]?[0-9]{1,3}([.,][0-9]{3})+([.,][0-9]+)?")
_UNITS = re.compile(r" ?[$€£¥%] ?")
_LARGEST_EXACT = 2**53


def read_values(
    columns: Columns, name: str, misses: Collection[str] = (), ignored: Mask | None = None
) -> Symbols | Numbers:
    """An action, observation or cue. `misses` are folded labels that become gaps."""
    if (found := read_quantities(columns, name, misses, ignored)) is None:
        return read_labels(columns, name, misses)
    numbers, words = found
    if separated := [word for word in words if _THOUSANDS.fullmatch(word)]:
        raise InputError(
            f"Column {name!r} holds {separated[0]!r}, which may have a thousands separator. Write its numbers with "
            f"a decimal point and no separator. If they are only labels, give --categorical '{name}'."
        )
    if strays := list(words) or [str(each) for each in np.unique(_outside(numbers, ignored, np.isinf(numbers)))]:
        raise InputError(
            f"Column {name!r} holds many numbers, but also {', '.join(map(repr, strays))}. If that marks a missed "
            f"step, give --missing '{name}={strays[0]}'. If the numbers are only labels, give --categorical '{name}'."
        )
    return numbers


def read_quantities(
    columns: Columns, name: str, misses: Collection[str] = (), ignored: Mask | None = None
) -> tuple[Numbers, Words] | None:
    """As `read_numbers`, if there are more than `MOST_AS_LABELS` different ones and at most as many words."""
    if columns.is_categorical(name):
        return None
    numbers, words = read_numbers(columns, name, misses, ignored)
    separated = sum(bool(_THOUSANDS.fullmatch(word)) for word in words)
    if len(words) - separated > MOST_AS_LABELS:
        return None
    return (numbers, words) if separated > MOST_AS_LABELS or _are_quantities(columns, name, numbers, ignored) else None


def read_labels(columns: Columns, name: str, misses: Collection[str] = ()) -> Symbols:
    read = columns.categories(name)
    return read.relabelled(lambda label: None if label.casefold() in misses else label) if misses else read


def read_numbers(
    columns: Columns, name: str, misses: Collection[str] = (), ignored: Mask | None = None
) -> tuple[Numbers, Words]:
    """With NaN for all that is no number, and the words among that, outside the `ignored` rows."""
    numbers, words = None, Words()
    with suppress(InputError):  # what makes a doubtful order may be a plain value
        numbers = columns.numbers(name)
    if numbers is None:
        written = columns.written(name)
        by_label, is_word = _parsed(written.labels, misses)
        counts = (written if ignored is None else written.blanked(ignored)).counts()
        numbers = np.append(by_label, np.nan)[written.codes]
        for i in np.flatnonzero(is_word & (counts > 0)):
            words[written.labels[i].strip()] += int(counts[i])
    for code in misses:
        with suppress(ValueError):
            numbers = np.where(equals(numbers, float(code.replace(",", "."))), np.nan, numbers)
    return numbers, words


def holds(columns: Columns, name: str, code: str) -> bool:
    """Whether a folded label occurs in the column."""
    numbers, words = read_numbers(columns, name)
    with suppress(ValueError):
        if equals(numbers, float(code.replace(",", "."))).any():
            return True
    return code in {(labels.symbol(word) or "").casefold() for word in words}


def equals(numbers: Numbers, typed: float) -> Mask:
    """A typed 0.1 also matches the 0.1 of a file in single precision."""
    with np.errstate(over="ignore"):
        single = float(np.float32(typed))
    return np.asarray((numbers == typed) | (numbers == (typed if typed.is_integer() else single)))


def _parsed(written: tuple[str, ...], misses: Collection[str]) -> tuple[Numbers, Mask]:
    """Each label's number, and whether it is a word."""
    numbers, is_word = np.full(len(written), np.nan), np.zeros(len(written), np.bool_)
    others: dict[int, str] = {}
    for i, label in enumerate(written):
        if labels.is_number(label):
            numbers[i] = float(label)
        elif (symbol := labels.symbol(label)) is not None and symbol.casefold() not in misses:
            others[i] = _UNITS.sub("", symbol)
    for i, label in zip(others, with_points(list(others.values()), commas_expected=False), strict=True):
        numbers[i], is_word[i] = (
            (float(label), False) if labels.is_number(label) or labels.is_padded(label) else (np.nan, True)
        )
    return numbers, is_word


def _are_quantities(columns: Columns, name: str, numbers: Numbers, ignored: Mask | None) -> bool:
    finite = np.isfinite(numbers)
    numbers = numbers if ignored is None and finite.all() else _outside(numbers, ignored, finite)
    seen = np.unique(numbers[:_SAMPLE])
    if len(seen) <= MOST_AS_LABELS:
        seen = np.union1d(seen, numbers[~np.isin(numbers, seen)])
    if len(seen) <= MOST_AS_LABELS:
        return False
    if (seen % 1).any() or (np.trunc(numbers) != numbers).any():
        return True
    if max(numbers.max(), -numbers.min()) >= _LARGEST_EXACT:
        return False
    # Spelling out millions of different numbers is slow, and so many would be of no use as codes.
    are_countless = len(np.unique(numbers[: 4 * _MOST_CODES])) > _MOST_CODES
    return are_countless or not any(map(labels.is_padded, columns.written(name).labels))


def _outside(numbers: Numbers, ignored: Mask | None, chosen: Mask) -> Numbers:
    return numbers[chosen if ignored is None else chosen & ~ignored]
