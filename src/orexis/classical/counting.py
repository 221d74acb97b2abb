"""Counts windows of two sequences, in a table with a place for every combination of their symbols."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.classical.sequences import Codes
from orexis.classical.spans import Spans, batches
from orexis.core.compiling import inlined, kernel
from orexis.core.sharing import share

_BATCH, _BLOCK = 2**24, 2048
_FEWEST_TO_SHARE = 2**20  # steps; fewer are read in less time than threads take to start
_AT_ONCE, _PER_READ = 4, 32  # steps of binary sequences
_MOST_BITS = 18  # in a key to the table of several steps, which must stay in the processor's cache


class Window(NamedTuple):
    """At step `t`: the target from `t - history` to `t`, and `source_history` source symbols up to `t - delay`."""

    history: int
    source_history: int
    delay: int


def threads_for(steps: int, workers: int) -> int:
    return workers if steps >= _FEWEST_TO_SHARE else 1


def tabulate(
    target: Codes, source: Codes, sizes: tuple[int, int], window: Window, spans: Spans, workers: int
) -> NDArray[np.int64]:
    """Counts by the target's present, its past, and the source's past. `sizes` are the two alphabets'."""
    is_binary = max(sizes) <= 2 and _wide_bits(window) <= _MOST_BITS
    if is_binary:
        y, x, sizes = _packed(target), _packed(source), (2, 2)
    else:
        y, x = (np.ascontiguousarray(each, np.int8 if max(sizes) <= 2**7 else np.int32) for each in (target, source))
    table = np.zeros((sizes[0], sizes[0] ** window.history, sizes[1] ** window.source_history), np.int64)

    def count(batch: Spans) -> NDArray[np.uint32]:
        counts = np.zeros(table.size, np.uint32)
        if is_binary:
            _count_bits(y, x, window, batch, np.zeros(2 ** _wide_bits(window), np.uint32), counts)
        else:
            _count(y, x, sizes, window, batch, np.empty(_BLOCK, np.min_scalar_type(max(table.size, 2**8))), counts)
        return counts

    def add(counts: NDArray[np.uint32]) -> None:
        np.add(table, counts.reshape(table.shape), out=table)

    threads = threads_for(len(target), workers)
    share(count, batches(spans, min(_BATCH, -(-len(target) // threads))), threads, add)
    return table


@kernel
def _count(target: Any, source: Any, sizes: Any, window: Window, spans: Any, keys: Any, counts: Any) -> None:
    for span in range(len(spans)):
        for start in range(spans[span, 0], spans[span, 1], len(keys)):
            block = keys[: min(len(keys), spans[span, 1] - start)]
            block[:] = 0
            for lag in range(window.history + 1):
                _append(block, target[start - lag :], sizes[0])
            for lag in range(window.delay, window.delay + window.source_history):
                _append(block, source[start - lag :], sizes[1])
            for t in range(len(block)):
                counts[block[t]] += 1


@inlined
def _append(keys: Any, digits: Any, base: int) -> None:
    """A whole block at a time, which the processor does many steps to an instruction."""
    for t in range(len(keys)):
        keys[t] = keys[t] * base + digits[t]


def _wide_bits(window: Window) -> int:
    return window.history + window.source_history + 2 * _AT_ONCE - 1


def _packed(codes: Codes) -> NDArray[Any]:
    """Step `t` is bit `t % 64` of word `t // 64`. A spare word ends them."""
    words = np.zeros(len(codes) // 64 + 2, "<i8")
    words.view(np.uint8)[: -(-len(codes) // 8)] = np.packbits(codes, bitorder="little")
    return words


@kernel
def _count_bits(target: Any, source: Any, window: Window, spans: Any, wide: Any, counts: Any) -> None:
    """Neighbouring windows overlap, so one count in `wide` stands for several steps. They are told apart at the end."""
    y_bits, x_bits, extra = window.history + 1, window.source_history, _AT_ONCE - 1
    for span in range(len(spans)):
        for t in range(spans[span, 0], spans[span, 1], _PER_READ):
            y, x = _bits_from(target, t - y_bits + 1), _bits_from(source, t - window.delay - x_bits + 1)
            if spans[span, 1] - t >= _PER_READ:
                for i in range(0, _PER_READ, _AT_ONCE):
                    wide[_key(y >> i, y_bits + extra, x >> i, x_bits + extra)] += 1
            else:
                for i in range(spans[span, 1] - t):
                    counts[_key(y >> i, y_bits, x >> i, x_bits)] += 1
    for key in range(len(wide)):
        for i in range(_AT_ONCE):
            counts[_key(key >> (x_bits + extra + i), y_bits, key >> i, x_bits)] += wide[key]


@inlined
def _bits_from(words: Any, step: int) -> Any:
    word, offset = step >> 6, step & 63
    return np.int64(np.uint64(words[word]) >> np.uint64(offset)) | (words[word + 1] << 1 << (63 - offset))


@inlined
def _key(y: int, y_bits: int, x: int, x_bits: int) -> Any:
    return np.uint64((y & ((1 << y_bits) - 1)) << x_bits | x & ((1 << x_bits) - 1))
