"""One stream's influence on another, and the checks on it.

The gain from adding a source to a predictor is too high if the predictor without it fell behind, or if the source
only stands in for something else. Each check gives another reading, which holds where that one fails.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from orexis.core.estimate import unseen_share
from orexis.logs.timeline import Mask
from orexis.measures.estimator.gains import Gain
from orexis.measures.estimator.pool import Side
from orexis.measures.estimator.roles import Role
from orexis.measures.estimator.series import Codes, Floats, Series
from orexis.measures.estimator.tape import Timeline
from orexis.measures.estimator.traits import share_of_traits

# What was done, for a methods paragraph.
REVERSED, FORWARD_ONLY, OVERRULED, PREFERRED = "reversed", "forward only", "overruled", "preferred"
CAPPED, INVERTED, SHUFFLED, SCHEDULED, NETWORKS = "capped", "inverted", "shuffled", "scheduled", "networks"
OUT_OF_STEP = "out of step"

_UNSEEN_SCHEDULE = 0.5  # what the others' steps are taken to miss of a schedule, as a share of what they show
_MOST_DOUBTED = 0.2  # of a forward reading that is surely real, because the reverse one is lower
_CONTRADICTS = 0.25  # the share of the forward reading that the reverse one must surely be under, to overrule it


class Influence(NamedTuple):
    """The `best` reading, and the `least` and `most` of those that could be right."""

    best: Gain
    least: Gain
    most: Gain
    checks: frozenset[str] = frozenset()

    @classmethod
    def of(cls, gain: Gain) -> "Influence":
        return cls(gain, gain, gain)

    def plus(self, other: "Influence") -> "Influence":
        """Neither part is truly below 0, so doubt about one takes nothing from the other."""
        return Influence(
            _with_possible_excess(self.best).plus(_with_possible_excess(other.best)),
            _not_below_zero(self.least).plus(_not_below_zero(other.least)),
            self.most.plus(other.most),
            self.checks | other.checks,
        )

    def without_traits(self, surviving: Gain, sources: Sequence[Series], strata: Codes) -> "Influence":
        """`surviving` is the gain from the sources once they are shuffled within `strata`. The least has none of it."""
        if surviving.total <= 0 or not sources:
            return self.noting(SHUFFLED)
        share = share_of_traits(self.best, surviving, sources, strata)
        best, least = (self.best._replace(by_row=self.best.by_row - each * surviving.by_row) for each in (share, 1))
        return self._replace(best=best)._spanning(least).noting(SHUFFLED)

    def given_schedule(self, gain: Gain, yoked: Gain, from_schedule: float, timeline: Timeline) -> "Influence":
        """`gain` is the source's once the schedule is known, and `from_schedule` the schedule's once the source is.

        The schedule is known only roughly, and a source can stand in for the rest. So can the source of another
        subject on that schedule, which has no influence, and what this `yoked` one gains is taken off.

        What either could explain is divided in proportion to those two (Feldman 2005). That is unsteady where both
        are small, so the source never loses more than the schedule has to show for itself.
        """
        from_schedule = max(from_schedule, 0)
        if yoked.total > 0:
            gain = gain._replace(by_row=gain.by_row - yoked.by_row)
        unseen = _UNSEEN_SCHEDULE * from_schedule
        surely_own = max(gain.total - unseen, 0)
        share = surely_own / (surely_own + from_schedule) if from_schedule else 1.0
        share = max(share, 1 - (from_schedule + max(yoked.total, 0)) / max(self.best.total, 1e-9))
        best = gain.towards(self.best, share)
        least = gain._replace(excess=gain.excess + unseen * timeline.sizes / len(timeline.scored))
        return self._replace(best=best)._spanning(least).noting(SCHEDULED)

    def hidden_by_schedule(self, gain: Gain, from_schedule: float) -> "Influence":
        """The upper limit holds the `gain` once the schedule is known, and what the unseen part of that may hide."""
        hidden = min(_UNSEEN_SCHEDULE * max(from_schedule, 0) / max(gain.total, 1e-9), _MOST_DOUBTED)
        return self._reaching_up_to(gain.times(1 + hidden))

    def out_of_step(self) -> "Influence":
        """The others' steps then show little of the schedule, and the whole gain may come from the rest of it."""
        return self._replace(least=self.least.times(0)).noting(OUT_OF_STEP)

    def checked_in_reverse(self, reverse: Gain, returned: Gain, source: Side, may_overrule: bool) -> "Influence":
        """`reverse` is how far the target's future tells each step of the source, beyond both streams' past.

        That is the same information (Sims 1972), found with other predictors. And since a false gain is the target's
        own past coming back through the source, it is no more than what is `returned`: the influence the other way.
        """
        net = self.best._replace(by_row=self.best.by_row - returned.by_row)
        # Imposed steps of the source may hold all that they can.
        reverse_in_full = reverse._replace(by_row=reverse.by_row + source.imposed)
        floor = max(reverse_in_full, net, key=_lowest)
        # Two readings that disagree show that some predictor is amiss, and it may be either of the forward ones.
        missed = float(reverse.common_shortfall.sum())
        doubted = np.clip(1 - (reverse.total + missed) / max(self.best.total, 1e-9), 0, _MOST_DOUBTED)
        discounted, raised = self.best.times(1 - doubted), self.best.times(1 + doubted / 2)
        least, most = min(self.least, floor, discounted, key=_lowest), max(self.most, raised, key=_total)
        checked = self._replace(least=least, most=most).noting(REVERSED)

        rival = max(reverse_in_full, net, key=_total)
        highest = max(rival.total, 0) + _chance(rival.total)
        if may_overrule and max(highest, (highest + missed) / 2) < _CONTRADICTS * self.best.total:
            return checked._replace(best=rival).noting(OVERRULED)
        return checked

    def unchecked(self, from_own_past: float) -> "Influence":
        """With no reverse reading, the limits are as if that had disagreed in full.

        But a predictor without the source is taken to miss no more than it did find `from_own_past`.
        """
        return self.doubting(from_own_past)._spanning(self.best.times(1 + _MOST_DOUBTED / 2))

    def doubting(self, nats: float) -> "Influence":
        """So much of the gain may be what the predictor without the source overlooked."""
        return self._spanning(self.best.times(1 - np.clip(nats / max(self.best.total, 1e-9), 0, _MOST_DOUBTED)))

    def preferring(self, reverse: Gain, forward: Gain, source: Role, target: Role) -> "Influence":
        """It takes far longer to learn how a source moves a target of many symbols than which of its own few came.

        So there the upper limit holds the `reverse` reading. Of a real influence, that is the value if it is surely
        above the plain `forward` one, and has half the say if it is surely below and the target has many labels.
        """
        if source.difficulty >= target.difficulty:
            return self
        widened = self._reaching_up_to(reverse)
        if _lowest(self.least) <= _chance(self.least.total):
            return widened
        if _lowest(reverse) - _chance(reverse.total) > forward.total:
            return widened._replace(best=reverse).noting(PREFERRED)
        if target.has_many_labels and reverse.total + _chance(reverse.total) < self.best.total:
            return self._replace(best=self.best.towards(reverse, 0.5))._spanning(reverse).noting(PREFERRED)
        return widened

    def instead_of_an_impossible_gain(
        self, ceiling: Gain, reverse: Gain, is_from_an_inverse_model: bool
    ) -> "Influence":
        """A gain that is surely above the ceiling is wrong, and a noisy motor may pass on only part of the ceiling.

        The `reverse` reading then sets the lower limit. It is also the value if it `is_from_an_inverse_model`.
        """
        if self.best.total - _chance(self.best.total) <= ceiling.total:
            return self
        spanning = self._spanning(reverse)
        return spanning._replace(best=reverse).noting(INVERTED) if is_from_an_inverse_model else spanning

    def below(self, ceiling: Gain, unit: Codes) -> "Influence":
        """A source can pass on no more than it brings. `unit` gives each row's."""
        highest = np.bincount(unit, ceiling.by_row)

        def is_over(gain: Gain) -> Mask:
            return np.asarray(np.bincount(unit, gain.by_row) > highest)

        def capped(gain: Gain) -> Gain:
            over = is_over(gain)
            by_unit = (np.where(over, theirs, mine) for mine, theirs in zip(gain[1:], ceiling[1:], strict=True))
            return Gain(np.where(over[unit], ceiling.by_row, gain.by_row), *by_unit)

        least = min(capped(self.least), ceiling, key=_lowest)
        found = Influence(capped(self.best), least, capped(self.most), self.checks)
        return found.noting(CAPPED) if is_over(self.best).any() else found

    def allowing_for_the_unseen(self, timeline: Timeline) -> "Influence":
        """Nothing is predicted where a stream never varies. A rate could still be the entropy of a rare change."""
        if self.best.shortfall.any():
            return self
        own, common = _entropy_of_the_unseen(timeline)
        return Influence.of(self.best._replace(shortfall=own, common_shortfall=common))

    def noting(self, check: str) -> "Influence":
        return self._replace(checks=self.checks | {check})

    def _reaching_up_to(self, rival: Gain) -> "Influence":
        return self._replace(most=max(self.most, rival, key=_total))

    def _spanning(self, rival: Gain) -> "Influence":
        return self._replace(least=min(self.least, rival, key=_lowest))._reaching_up_to(rival)


def ceiling_from(entropy: Gain, source: Side) -> Gain:
    """What a source brings: its `entropy` given both streams' past, and what its unscored steps may hold."""
    own, common = _entropy_of_the_unseen(source.timeline)
    return entropy._replace(by_row=entropy.by_row + source.unscored, shortfall=own, common_shortfall=common)


def _total(gain: Gain) -> float:
    return gain.total


def _chance(nats: float) -> float:
    """Two standard errors of a gain, whose variance is about twice its size."""
    return 2 * math.sqrt(2 * max(nats, 0))


def _lowest(gain: Gain) -> float:
    return gain.total - float(gain.excess.sum())


def _with_possible_excess(gain: Gain) -> Gain:
    share = np.clip(gain.total / max(gain.excess.sum(), 1e-9), 0, 1)
    return gain._replace(excess=share * gain.excess)


def _not_below_zero(gain: Gain) -> Gain:
    return gain if _lowest(gain) > 0 else Gain(*map(np.zeros_like, gain))


def _entropy_of_the_unseen(timeline: Timeline) -> tuple[Floats, Floats]:
    """By unit, that of a change too rare to have come up: in its own steps, and in all."""
    chances = np.minimum([unseen_share(max(steps, 1)) for steps in (*timeline.sizes, len(timeline.scored))], 0.5)
    most = entr(chances) + entr(1 - chances)
    return most[:-1] * timeline.sizes, most[-1] * timeline.sizes
