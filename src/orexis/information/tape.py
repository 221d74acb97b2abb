"""One subject's steps, laid out for predicting one stream with or without the other."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.logs.symbols import GAP, rank

# The furthest that a predictor looks back for a single symbol.
LONGEST_LAG = 16


class Fit(NamedTuple):
    """How well a predictor does, in nats, relative to one that knows only how common each symbol is."""

    evidence: float  # the log Bayes factor
    gains: NDArray[np.float64]  # on each scored step, when fitted to the other steps alone


@dataclass(frozen=True, eq=False)
class Tape:
    """At position `t`, `target[t]` is predicted from `target[:t]` and `source[:t + 1]`.

    More than `reach` gaps precede each session, so no lag up to `reach` crosses a border; what remembers for
    longer must forget where `age` is 0. Symbols are numbered from the commonest, so no label matters.
    """

    target: NDArray[np.int64]
    source: NDArray[np.int64]
    age: NDArray[np.int64]  # steps since the session began
    scored: NDArray[np.int64]  # positions
    source_delay: int  # `source[t]` comes from the step at `t - source_delay`
    reach: int

    @classmethod
    def of(
        cls,
        target: NDArray[np.int64],
        source: NDArray[np.int64],
        session: NDArray[np.int64],
        step: NDArray[np.int64],
        source_delay: int,
    ) -> "Tape":
        """A step is scored if the one before it is known, or if it opens a session and has a source."""
        opens = np.append(True, np.diff(session) != 0)
        reach = int(np.clip(step.max(), 2, LONGEST_LAG))
        strides = np.where(opens, reach + 2, np.minimum(np.diff(step, prepend=0), reach + 2))
        position = strides.cumsum()
        targets, sources = np.full((2, position[-1] + 1 + source_delay), GAP)
        targets[position], sources[position + source_delay] = _by_frequency(target), _by_frequency(source)
        age = np.ones(len(targets), np.int64)
        age[position] = np.where(opens, 0, step)
        scored = position[(strides == 1) | (opens & (source_delay == 0))]
        return cls(targets, sources, age, scored, source_delay, reach)

    @cached_property
    def alphabets(self) -> tuple[int, int]:
        """The number of target symbols, and of source symbols."""
        return int(self.target.max()) + 1, int(self.source.max()) + 1

    def stretches(self, most: int) -> list["Tape"]:
        """Even parts with at most `most` scored steps each."""
        parts = []
        for scored in np.array_split(self.scored, -(-len(self.scored) // most)):
            span = slice(scored[0] - self.reach - 1, scored[-1] + 1)
            streams = self.target[span], self.source[span], self.age[span]
            parts.append(Tape(*streams, scored - span.start, self.source_delay, self.reach))
        return parts


def _by_frequency(codes: NDArray[np.int64]) -> NDArray[np.int64]:
    codes = rank(codes, int(codes.max()) + 1)[1]
    counts = np.bincount(codes)
    first_seen = np.full(len(counts), len(codes))
    np.minimum.at(first_seen, codes, np.arange(len(codes)))
    return np.lexsort((first_seen, -counts)).argsort()[codes]
