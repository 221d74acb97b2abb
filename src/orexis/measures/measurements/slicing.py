"""Logs made from a log: its mismatched control, and its windows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from orexis.core.errors import InputError
from orexis.logs.log import Log
from orexis.measures.estimator.ordering import subjects_in_order

_CONTROL_ROWS, _CONTROL_ROWS_EACH = 100_000, 25_000
MOST_WINDOWS = 1_000


def mismatched(log: Log) -> Log:
    """A sample of the log in which the actions are moved about half way round it.

    They move from the start of a subject if there are several, or else of a session, so that a schedule or a trend that
    all share stays in step, and shows.
    """
    first, end = log.spans()[subjects_in_order(log)].T
    end = np.minimum(end, first + max(_CONTROL_ROWS_EACH, _CONTROL_ROWS // len(first)))
    chosen = np.linspace(0, len(first) - 1, min(len(first), len(first) * _CONTROL_ROWS // (end - first).sum()))
    sample = np.concatenate([np.arange(first[i], end[i]) for i in chosen.round().astype(int)])
    log, in_order = log[np.sort(sample)], sample.argsort().argsort()

    steps = in_order if log.resets is None else in_order[~log.resets[in_order]]
    middle = len(steps) // 2
    for codes in (log.subject.codes, log.session.codes):
        starts = np.flatnonzero(np.diff(codes[steps])) + 1
        if len(starts) and abs((nearest := starts[abs(starts - middle).argmin()]) - middle) <= middle / 2:
            middle = int(nearest)
            break
    rows = np.arange(log.rows)
    rows[steps] = np.roll(steps, -middle)
    return replace(log, action=log.action[rows])


def windows(log: Log, width: int, within_sessions: bool) -> Iterator[tuple[int, int, Log]]:
    """With its first and last step, counted from 1 in each subject's usable steps, or by their place in a session."""
    opens = log.opens() if within_sessions else np.append(True, np.diff(log.subject.codes) != 0)
    first_row = np.maximum.accumulate(np.arange(log.rows) * opens)
    is_step = np.ones(log.rows, np.bool_) if log.resets is None else ~log.resets
    before = is_step.cumsum() - is_step
    place = np.maximum(log.step - 1 + is_step[first_row], 0) if within_sessions else before - before[first_row]
    if (count := int(place.max()) // width + 1) > MOST_WINDOWS:
        least = int(place.max()) // MOST_WINDOWS + 1
        raise InputError(
            f"That makes {count:,} windows, and the most is {MOST_WINDOWS:,}. Use {least:,} steps or more."
        )
    order = np.argsort(place // width, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(place[order] // width)) + 1)
    return ((int(place[rows[0]]) // width * width + 1, int(place[rows].max()) + 1, log[rows]) for rows in parts)
