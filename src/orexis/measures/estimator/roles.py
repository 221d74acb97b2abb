"""A role of a log, as the series that stand for it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.log import Log
from orexis.logs.stream import MOST_AS_LABELS, Stream
from orexis.measures.estimator.series import MOST_LEVELS, Codes, Floats, Series, labelled, numeric, recur

_MOST_COLUMNS = 1_000
_WANDERS = 0.05  # the variance of a number's changes, as a share of its own
MOST_LIKELY_NAMES = 64  # more different numbers than this are seldom labels
_UNLIKE = 0.9  # the correlation of numbers with their subject's own standard scores
_FEWEST_STEPS_TO_STANDARDISE = 20


class Role(NamedTuple):
    """The `parts` tell all that a step holds, given the past. The `views` restate it, to be read but not predicted."""

    parts: list[Series]
    views: list[Series]

    @property
    def difficulty(self) -> int:
        return math.prod(each.difficulty for each in self.parts)

    @property
    def is_exact(self) -> bool:
        """Whether its symbols tell each step exactly, so that their entropy is all that it can pass on."""
        return not self.views and all(each.may_be_names and each.alphabet <= MOST_LEVELS for each in self.parts)

    @property
    def has_many_labels(self) -> bool:
        return math.prod(each.alphabet for each in self.parts if each.bins is None) > MOST_AS_LABELS


def role_of(log: Log, stream: Stream | None, rows: Codes) -> Role:
    """Its categories, and then each column of numbers. Those that never vary are left out."""
    if stream is None:
        return Role([], [])
    parts, views = [labelled(each.codes[rows]) for each in stream.parts or [stream.symbols]], []
    subject, follows = log.subject.codes[rows], log.follows(rows)[1:]
    for numbers in (each[rows] for each in stream.numbers.values()):
        if (changes := _changes(numbers, follows)) is None:
            parts.append(numeric(numbers))
        else:
            views.append(numeric(numbers))
            parts.append(_with_positions(changes, numbers))
        if (scores := _by_subject(numbers if changes is None else changes, subject)) is not None:
            views.append(numeric(scores))
    return Role(*([each for each in listed if each.alphabet > 1] for listed in (parts, views)))


def columns_in(log: Log) -> int:
    """How many are predicted one by one. Each reads all the others, so the time grows with their square."""
    streams = [each for each in (log.cue, log.action, log.observation) if each is not None]
    count = sum(len(each.numbers) + (len(each.parts) or each.has_labels) for each in streams)
    if count > _MOST_COLUMNS:
        raise InputError(
            f"A step holds {count:,} columns, and the most is {_MOST_COLUMNS:,}. "
            "Name those that matter, or a few features of them."
        )
    return count


def alphabet_of(stream: Stream) -> int:
    """The most symbols that a step can be told apart as."""
    sizes = [len(stream.symbols.labels)]
    for numbers in stream.numbers.values():
        distinct = len(np.unique(known := numbers[~np.isnan(numbers)]))
        sizes.append(distinct if recur(distinct, len(known)) else min(distinct, MOST_LEVELS))
    return math.prod(sizes)


def _changes(numbers: Floats, follows: NDArray[np.bool_]) -> Floats | None:
    """From step to step, for a total or a position, which would otherwise seldom leave the bin that it is in."""
    changes, known = np.diff(numbers.astype(np.float64)), numbers[~np.isnan(numbers)]
    is_known = follows & ~np.isnan(changes)
    if 2 * is_known.sum() <= len(numbers) or not (size := float(np.abs(known).max())):
        return None
    changes[is_known] = _without_rounding_errors(changes[is_known], 4 * float(np.finfo(numbers.dtype).eps) * size)
    distinct, steps = len(np.unique(known)), np.sort(changes[is_known])
    wanders = np.var(steps / size) < _WANDERS * np.var(known / size) and distinct > MOST_LIKELY_NAMES
    if not (wanders or len(np.unique(steps)) <= MOST_AS_LABELS < distinct):
        return None
    # A median stands in where no change is known. Of two, the first seen doesn't depend on the numbers' sign.
    medians = steps[[(len(steps) - 1) // 2, len(steps) // 2]]
    usual = changes[(is_known & np.isin(changes, medians)).argmax()]
    return np.where(np.isnan(numbers), np.nan, np.append(usual, np.where(is_known, changes, usual)))


def _with_positions(changes: Floats, numbers: Floats) -> Series:
    series = numeric(changes)
    if series.values is None:
        return series
    lowest, highest = np.nanargmin(changes), np.nanargmax(changes)
    unit = (changes[highest] - changes[lowest]) / (series.values[highest] - series.values[lowest])
    positions = numbers.astype(np.float64) / unit
    return replace(series, positions=np.nan_to_num(positions - np.nanmean(positions)))


def _without_rounding_errors(changes: Floats, error: float) -> Floats:
    """Makes 0.3 − 0.2 equal 0.2 − 0.1. Changes that crowd together without settling on values are left as they are."""
    distinct, place = np.unique(changes, return_inverse=True)
    is_new = np.diff(distinct, prepend=-np.inf) > error
    lowest, highest = distinct[is_new], distinct[np.roll(is_new, -1)]
    if (highest - lowest).max() > 2 * error:
        return changes
    return np.asarray(((lowest + highest) / 2)[is_new.cumsum() - 1][place])


def _by_subject(numbers: Floats, subject: Codes) -> Floats | None:
    """Standard scores within each subject, if subjects are on different scales.

    Each is against the subject's steps so far, since the whole log's mean would tell of its later steps.
    """
    if subject[0] == subject[-1]:
        return None
    known, who = ~np.isnan(numbers), np.append(0, np.diff(subject) != 0).cumsum()
    values, counts = (
        numbers[known].astype(np.float64) / np.abs(numbers[known]).max(initial=1e-30),
        np.bincount(who[known]),
    )
    if np.median(counts) < _FEWEST_STEPS_TO_STANDARDISE or np.ptp(values) == 0:
        return None
    who, counts = who[known], np.maximum(counts, 1)
    centred = values - (np.bincount(who, values) / counts)[who]
    whole = centred / (np.sqrt(np.bincount(who, centred**2) / counts)[who] + 1e-12)
    if np.mean(whole * centred) >= _UNLIKE * values.std():
        return None

    first = np.searchsorted(who, who)

    def mean_so_far(each: Floats) -> Floats:
        totals = each.cumsum()
        return np.asarray((totals - (totals - each)[first]) / (np.arange(1, len(each) + 1) - first))

    deviations = centred - mean_so_far(centred)
    scores = np.full(len(numbers), np.nan)
    scores[known] = deviations / np.sqrt(np.maximum(mean_so_far(deviations**2), 0) + 1e-12 * centred.var())
    return scores
