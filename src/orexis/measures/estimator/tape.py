"""Steps laid out for predicting one series from its own past, and then from more and more of the others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.logs.symbols import GAP
from orexis.measures.estimator.predictors.clock import frequencies_of, period_of
from orexis.measures.estimator.series import Codes, Floats, Series

LONGEST_LAG = 64
_CHANCE_REPETITION = 1.5
_TINY_UNIT, _SHORT_UNIT = 12, 40  # steps
SHORTEST_SCHEDULE = 15  # steps a session; in shorter ones, what happens at each step is the behaviour itself
_MOST_IN_FULL = 4  # channels; of more, only the last few steps are used


class Fit(NamedTuple):
    """How well a predictor does, in nats, relative to one that knows only how common each symbol is."""

    evidence: Floats  # the log Bayes factor, by unit
    gains: Floats  # on each scored step, had the fit not seen it


class Channel(NamedTuple):
    """A series that predictors of `level` and above may read, up to `delay` steps before the target.

    If it `is_future`, they read it from that step onward instead.
    """

    series: Series
    delay: int
    level: int
    is_cue: bool = False
    is_future: bool = False


class Covariate(NamedTuple):
    """Ready-made features for the regressions of `level` and above. They have a column for each row."""

    level: int
    features: Floats


@dataclass(frozen=True, eq=False)
class Timeline:
    """By row: whether it `opens` a session, its `step` in that, and how much of its subject's log has `elapsed`.

    The `scored` rows fall into units, which usually are subjects: unit `u` has `scored[borders[u] : borders[u + 1]]`.
    `unit` gives each row's. If they `may_share_a_schedule`, no unit may learn what comes at a step from the same step
    of another.
    """

    opens: NDArray[np.bool_]
    step: Codes
    elapsed: Floats
    scored: Codes
    borders: Codes
    unit: Codes
    may_share_a_schedule: bool = False

    @property
    def places(self) -> Codes | None:
        return self.step[self.scored] if self.may_share_a_schedule else None

    @cached_property
    def sizes(self) -> Codes:
        return np.diff(self.borders)

    @property
    def has_tiny_units(self) -> bool:
        return len(self.scored) < _TINY_UNIT * len(self.sizes)

    @property
    def has_short_units(self) -> bool:
        return len(self.scored) < _SHORT_UNIT * len(self.sizes)

    def totals(self, values: Floats) -> Floats:
        """By unit, from values by scored row."""
        return np.asarray(np.add.reduceat(np.append(values, np.float64(0)), self.borders[:-1]) * (self.sizes > 0))

    def by_row(self, values: Floats) -> Floats:
        """From values by scored row, with 0 on the others."""
        spread = np.zeros((*values.shape[:-1], len(self.opens)), values.dtype)
        spread[..., self.scored] = values
        return spread


def repetition(errors: Floats, places: Codes | None) -> float:
    """How many times over the units repeat each other's errors. Evidence that they share is that much overstated."""
    if places is None:
        return 1.0
    return max(float((np.bincount(places, errors) ** 2).sum() / (errors @ errors + 1e-9)) / _CHANCE_REPETITION, 1.0)


class Tape:
    """At position `t`, `target[t]` is predicted from `target[:t]` and each channel's `[:t + 1]`.

    More than `reach` gaps surround each session, so no lag up to `reach` crosses a border; what remembers for longer
    must forget where `opens` is true.
    """

    def __init__(
        self,
        timeline: Timeline,
        target: Series,
        channels: Sequence[Channel],
        levels: int,
        covariates: Sequence[Covariate] = (),
    ) -> None:
        self.timeline, self._target, self._channels, self.levels = timeline, target, channels, levels
        self.covariates = list(covariates)
        typical = np.quantile(timeline.step[:: len(timeline.step) // 1_009 + 1], 0.9, method="higher")
        self.reach = int(np.clip(typical, 2, LONGEST_LAG))
        strides = np.minimum(np.diff(timeline.step, prepend=0), self.reach + 2)
        position = np.where(timeline.opens, self.reach + 2, strides).cumsum()
        length = int(position[-1]) + self.reach + 2
        self.scored = position[timeline.scored]
        self.opens = np.zeros(length, np.bool_)
        self.opens[position[timeline.opens]] = True
        self.target = target.spread(position, length)
        self.channels = [each._replace(series=each.series.spread(position + each.delay, length)) for each in channels]

    def recoded(self, recode: Callable[[int, Series], Series]) -> "Tape":
        """`recode` is given each series with its number: 0 for the target, and then from 1 for the channels."""
        channels = [each._replace(series=recode(i, each.series)) for i, each in enumerate(self._channels, 1)]
        return Tape(self.timeline, recode(0, self._target), channels, self.levels, self.covariates)

    @property
    def is_wide(self) -> bool:
        return sum(not each.is_future for each in self.channels) > _MOST_IN_FULL

    def running_totals(self, values: Floats) -> Floats:
        """At each position, their sum so far in its session. The position before a session starts has none."""
        totals, starts = values.cumsum(), np.roll(self.opens, -1)
        return np.asarray(totals - totals[np.maximum.accumulate(np.arange(len(values)) * starts)])

    @cached_property
    def period(self) -> int | None:
        """Of a cycle in the target. A short session counts as one, so that each of its steps can be learned."""
        timeline = self.timeline
        if period := period_of(self._target.amounts, timeline.step, timeline.opens):
            return period
        steps = int(timeline.step.max()) + 1
        return steps if steps < SHORTEST_SCHEDULE <= timeline.opens.sum() else None

    @cached_property
    def frequencies(self) -> list[float]:
        """Of smooth waves in the target."""
        return frequencies_of(self._target.amounts, self.timeline.step)

    @cached_property
    def repeats(self) -> float:
        """How many times over the units repeat each other's targets."""
        amounts = self._target.amounts[self.timeline.scored]
        return repetition(amounts - amounts.mean(), self.timeline.places)

    @cached_property
    def by_cue(self) -> "Tape | None":
        """The same steps with each cue's as a session of their own, so that a lag means "when this cue last came"."""
        cue = next((each for each in self._channels if each.is_cue and each.series.may_be_names), None)
        if cue is None or self.is_wide:
            return None
        thread = self.timeline.opens.cumsum() * (cue.series.alphabet + 1) + cue.series.symbols - GAP
        order, row = np.argsort(thread, kind="stable"), np.arange(len(thread))
        opens = np.diff(thread[order], prepend=-1) != 0
        step = row - np.maximum.accumulate(row * opens)
        scored = order.argsort()[self.timeline.scored]
        whole = self.timeline
        timeline = Timeline(opens, step, whole.elapsed[order], scored, whole.borders, whole.unit[order])
        channels = [
            each._replace(series=each.series[order], level=max(each.level, cue.level), is_cue=False)
            for each in self._channels
            if each is not cue
        ]
        return Tape(timeline, self._target[order], channels, self.levels)

    @property
    def cue_level(self) -> int:
        return next(each.level for each in self.channels if each.is_cue)

    def stretches(self, most: int) -> Iterator["Tape"]:
        """Even parts with at most `most` scored steps each. Several units are never parted."""
        whole = self.timeline
        if len(whole.scored) <= most or len(whole.sizes) > 1:
            yield self
            return
        for scored in np.array_split(whole.scored, -(-len(whole.scored) // most)):
            rows = slice(max(scored[0] - self.reach, 0), scored[-1] + 1)
            opens = np.append(True, whole.opens[rows][1:])
            borders = np.array([0, len(scored)])
            timeline = Timeline(
                opens, whole.step[rows], whole.elapsed[rows], scored - rows.start, borders, whole.unit[rows]
            )
            channels = [each._replace(series=each.series[rows]) for each in self._channels]
            covariates = [Covariate(level, features[:, rows]) for level, features in self.covariates]
            yield Tape(timeline, self._target[rows], channels, self.levels, covariates)
