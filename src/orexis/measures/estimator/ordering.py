"""An order for a log's subjects that depends on what they did, and not on their names or their place in a file."""

import numpy as np
from numpy.typing import NDArray

from orexis.core.numbering import Indices
from orexis.core.random_streams import draw
from orexis.logs.log import Log
from orexis.logs.symbols import GAP


def subjects_in_order(log: Log) -> Indices:
    """By a hash of each subject's steps, which no label, unit or sign changes."""
    first = log.spans()[:, 0]
    if len(first) == 1:
        return np.zeros(1, np.int64)
    hashes = np.zeros(len(first), np.uint64)
    position = (np.arange(log.rows) - first[log.subject.codes]).astype(np.uint64)
    for stream in filter(None, (log.cue, log.action, log.observation)):
        for column in (stream.symbols.codes, *stream.numbers.values()):
            marks = draw(_without_labels(column, position == 0), position + np.uint64(1))
            hashes = draw(hashes, np.add.reduceat(marks, first))
    return np.argsort(hashes, kind="stable")


def _without_labels(column: NDArray[np.number], is_first: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """For each step: how common its value is, whether it repeats the last, and whether a number turns round there."""
    if column.dtype.kind == "f":
        _, place, counts = np.unique(column, return_inverse=True, return_counts=True)
        rises = np.sign(np.diff(place, prepend=0)) * ~is_first * ~(np.isnan(column) | np.isnan(np.roll(column, 1)))
        turns = rises * np.roll(rises, 1) * ~is_first < 0
    else:
        place, turns = column.astype(np.intp) - GAP, np.zeros(len(column), np.bool_)
        counts = np.bincount(place)
    repeats = (place == np.roll(place, 1)) & ~is_first
    return np.asarray(4 * counts[place] + 2 * repeats + turns, np.uint64)
