"""One stream's influence on another, and the checks on it.

The gain from adding a source to a predictor is too high if the predictor without it fell behind, or if the source
only stands in for something else. Each check gives another reading, which holds where that one fails.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from orexis.core.estimate import unseen_share
from orexis.information.gains import Gain
from orexis.information.pool import Side
from orexis.information.series import Floats
from orexis.information.tape import Timeline

_UNSEEN_SCHEDULE = 0.25
_CONTRADICTS = 0.25  # of the forward reading; where influence was real, the reverse one had over half of it


class Influence(NamedTuple):
    """The `best` reading, and the `least` and `most` of those that could be right."""

    best: Gain
    least: Gain
    most: Gain

    @classmethod
    def of(cls, gain: Gain) -> "Influence":
        return cls(gain, gain, gain)

    def plus(self, other: "Influence") -> "Influence":
        return Influence(*(mine.plus(theirs) for mine, theirs in zip(self, other, strict=True)))

    def spanning(self, rival: Gain) -> "Influence":
        least = min(self.least, rival, key=lambda each: each.total - each.excess.sum())
        return Influence(self.best, least, max(self.most, rival, key=lambda each: each.total))

    def without_traits(self, surviving: Gain, share: float) -> "Influence":
        """Takes off a `share` of what survives a shuffle of the source. The least has all of that taken off."""
        best, least = (self.best._replace(by_row=self.best.by_row - x * surviving.by_row) for x in (share, 1))
        return self._replace(best=best).spanning(least)

    def given_schedule(self, gain: Gain, from_schedule: float, timeline: Timeline) -> "Influence":
        """`gain` is the source's once the schedule is known, and `from_schedule` the schedule's once the source is.

        What either could explain is divided in proportion to those two (Feldman 2005).
        """
        share = max(gain.total, 0) / (max(gain.total, 0) + from_schedule) if from_schedule > 0 else 1.0
        best = Gain(*(share * mine + (1 - share) * theirs for mine, theirs in zip(self.best, gain, strict=True)))
        unseen = _UNSEEN_SCHEDULE * max(from_schedule, 0) * timeline.sizes / len(timeline.scored)
        return self._replace(best=best).spanning(gain._replace(excess=gain.excess + unseen))

    def checked_in_reverse(
        self, reverse: Gain, returned: Gain, source: Side, target: Side, may_overrule: bool
    ) -> "Influence":
        """`reverse` is how far the target's future tells each step of the source, beyond both streams' past.

        That is the same information (Sims 1972), found with other predictors. And since a false gain is the target's
        own past coming back through the source, it is no more than what is `returned`: the influence the other way.
        """
        # Steps of the source that lack a history are taken to be like the rest, and imposed ones to hold all they can.
        scale = np.maximum(target.timeline.sizes / np.maximum(source.timeline.sizes, 1), 1)
        by_row = reverse.by_row * scale[target.timeline.unit] + source.imposed
        reverse = reverse._replace(by_row=by_row)
        if reverse.total < self.best.total - returned.total:
            reverse = self.best._replace(by_row=self.best.by_row - returned.by_row)
        most = reverse.total + 2 * math.sqrt(2 * max(reverse.total, 0)) + reverse.common_shortfall.sum()
        best = reverse if may_overrule and most < _CONTRADICTS * self.best.total else self.best
        return Influence(best, self.spanning(reverse).least, self.most)

    def below(self, entropy: Gain, source: Side) -> "Influence":
        """A source can pass on no more than it brings: its `entropy`, given both streams' past."""
        timeline = source.timeline
        own, common = _entropy_of_the_unseen(timeline)
        ceiling = entropy._replace(by_row=entropy.by_row + source.unscored, shortfall=own, common_shortfall=common)
        highest = np.bincount(timeline.unit, ceiling.by_row)

        def capped(gain: Gain) -> Gain:
            is_over = np.bincount(timeline.unit, gain.by_row) > highest
            by_unit = (np.where(is_over, theirs, mine) for mine, theirs in zip(gain[1:], ceiling[1:], strict=True))
            return Gain(np.where(is_over[timeline.unit], ceiling.by_row, gain.by_row), *by_unit)

        best, least, most = map(capped, self)
        return Influence(best, Influence(best, least, most).spanning(ceiling).least, most)

    def allowing_for_the_unseen(self, timeline: Timeline) -> "Influence":
        """Nothing is predicted where a stream never varies. A rate could still be the entropy of a rare change."""
        if self.best.shortfall.any():
            return self
        own, common = _entropy_of_the_unseen(timeline)
        return Influence.of(self.best._replace(shortfall=own, common_shortfall=common))


def _entropy_of_the_unseen(timeline: Timeline) -> tuple[Floats, Floats]:
    """By unit, that of a change too rare to have come up: in its own steps, and in all."""
    chances = np.minimum([unseen_share(max(steps, 1)) for steps in (*timeline.sizes, len(timeline.scored))], 0.5)
    most = entr(chances) + entr(1 - chances)
    return most[:-1] * timeline.sizes, most[-1] * timeline.sizes
