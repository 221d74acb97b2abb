"""Counts windows of two sequences of 0 and 1, packed 64 steps to a word."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.compiling import inlined, kernel
from orexis.measures.classical.sequences import Codes
from orexis.measures.classical.spans import Spans, Window

# Step `t` is bit `t % 64` of word `t // 64`. A spare word ends them.
Words = NDArray[np.int64]

_AT_ONCE, _PER_READ = 4, 32  # steps
_MOST_BITS = 18  # in a key to the table of several steps, which must stay in the processor's cache


def fits(window: Window) -> bool:
    return _wide_bits(window) <= _MOST_BITS


def packed(values: Codes) -> Words | None:
    """None unless the integers are all 0 or 1. Reading them is most of the cost of a count, so it is done once."""
    words = np.zeros(len(values) // 64 + 2, np.int64)
    return words if _pack(np.ascontiguousarray(values), words) else None


def count_bits(target: Words, source: Words, window: Window, spans: Spans, counts: NDArray[np.uint32]) -> None:
    keys = 2 ** _wide_bits(window)
    is_worthwhile = spans[-1, 1] - spans[0, 0] > _AT_ONCE * keys
    _count_bits(target, source, window, spans, np.zeros(keys if is_worthwhile else 0, np.uint32), counts)


def _wide_bits(window: Window) -> int:
    return window.history + window.source_history + 2 * _AT_ONCE - 1


@kernel
def _pack(values: Codes, words: Words) -> bool:
    for i in range(len(words) - 1):
        word = seen = np.int64(0)
        for bit in range(min(64, len(values) - 64 * i)):
            value = np.int64(values[np.uint64(64 * i + bit)])
            word, seen = word | value << bit, seen | value
        if seen >> 1:
            return False
        words[i] = word
    return True


@kernel
def _count_bits(
    target: Words, source: Words, window: Window, spans: Spans, wide: NDArray[np.uint32], counts: NDArray[np.uint32]
) -> None:
    """Neighbouring windows overlap, so one count in `wide` stands for several steps. They are told apart at the end."""
    y_bits, x_bits, extra = window.history + 1, window.source_history, _AT_ONCE - 1
    for span in range(len(spans)):
        for t in range(spans[span, 0], spans[span, 1], _PER_READ):
            y, x = _bits_from(target, t - y_bits + 1), _bits_from(source, t - window.delay - x_bits + 1)
            if spans[span, 1] - t >= _PER_READ and len(wide):
                for i in range(0, _PER_READ, _AT_ONCE):
                    wide[_key(y >> i, y_bits + extra, x >> i, x_bits + extra)] += 1
            else:
                for i in range(min(spans[span, 1] - t, _PER_READ)):
                    counts[_key(y >> i, y_bits, x >> i, x_bits)] += 1
    for key in range(len(wide)):
        for i in range(_AT_ONCE):
            counts[_key(key >> (x_bits + extra + i), y_bits, key >> i, x_bits)] += wide[key]


@inlined
def _bits_from(words: Words, step: int) -> Any:
    word, offset = step >> 6, step & 63
    return np.int64(np.uint64(words[word]) >> np.uint64(offset)) | (words[word + 1] << 1 << (63 - offset))


@inlined
def _key(y: int, y_bits: int, x: int, x_bits: int) -> np.uint64:
    return np.uint64((y & ((1 << y_bits) - 1)) << x_bits | x & ((1 << x_bits) - 1))
