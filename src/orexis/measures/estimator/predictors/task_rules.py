"""Contexts that tasks are built on, which no one symbol shows: a match with an earlier symbol, or a place in a cycle.

They often matter only together with the latest symbols, as when a cycle says which part of a cue to answer.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from orexis.measures.estimator.series import Codes

_LONGEST_MATCH = 6  # steps back
_LONGEST_CYCLE, _LONGEST_BLOCK = 12, 64  # steps
_FEWEST_BLOCKS = 4


def task_rules(labels: Sequence[Codes], at: Codes, step: Codes, reach: int) -> Iterator[Codes]:
    """Each at the positions `at`, where the session has come to `step`. They come in one order for any positions."""
    step = step.astype(np.uint32)  # which divides several times as fast
    for stream in labels:
        for lag in range(1, min(_LONGEST_MATCH, reach) + 1):
            yield stream[at] == stream[at - lag]
    for period in range(3, min(_LONGEST_CYCLE, reach // 2) + 1):
        yield step % period
    for length in range(1, (_LONGEST_BLOCK if reach >= _LONGEST_BLOCK else reach // _FEWEST_BLOCKS) + 1):
        yield np.asarray(step // length & 1)
