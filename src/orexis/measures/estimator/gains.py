"""What each level of sources adds to the prediction of a role, and how far that may fall short of the truth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orexis.core.threads import share
from orexis.logs.stream import MOST_AS_LABELS
from orexis.measures.estimator.jobs import CheckIn
from orexis.measures.estimator.predictors.averaging import Average, plain_losses, predict
from orexis.measures.estimator.predictors.nonlinear import Nonlinear, nonlinear_forecasts
from orexis.measures.estimator.predictors.questions import questions_about
from orexis.measures.estimator.roles import MOST_LIKELY_NAMES, Role
from orexis.measures.estimator.series import Codes, Floats, Series
from orexis.measures.estimator.tape import Channel, Covariate, Tape, Timeline

_BEYOND_A_LINE = 0.25  # of the gain: what a fit that is linear in a number may miss, as of a relay
_LOG_CHOICE = math.log(200)  # about so many features are on offer


class InformationTerm(NamedTuple):
    """One role to predict, from `channels` of other roles and from `covariates`."""

    target: Role
    channels: Sequence[Channel]
    covariates: Sequence[Covariate] = ()
    is_chosen: bool = False  # whether the role is a player's moves


class Gain(NamedTuple):
    """In nats: `by_row` of the timeline, with 0 where nothing is scored, and the rest by unit.

    Beyond chance, a unit's total may be low by its `shortfall` or high by its `excess`. The `common_shortfall` is
    the part that is left in a mean over units. `doubt` is the variance from not knowing which predictor is right.
    """

    by_row: Floats
    doubt: Floats
    shortfall: Floats
    common_shortfall: Floats
    excess: Floats

    @classmethod
    def none(cls, timeline: Timeline) -> "Gain":
        return cls(np.zeros(len(timeline.opens)), *np.zeros((4, len(timeline.sizes))))

    @property
    def total(self) -> float:
        return float(self.by_row.sum())

    def plus(self, other: "Gain") -> "Gain":
        return Gain(*map(np.add, self, other))

    def times(self, factor: float) -> "Gain":
        return self._replace(by_row=factor * self.by_row)

    def towards(self, other: "Gain", share: float) -> "Gain":
        return Gain(*(mine + share * (theirs - mine) for mine, theirs in zip(self, other, strict=True)))


class _Part(NamedTuple):
    """One series of a role, predicted given those before it."""

    target: Series
    plain_losses: Floats  # by scored step, of knowing only how common each value is
    averages: list[Average]  # by level
    nonlinear: Nonlinear
    repeats: float  # how many times over the units repeat each other's steps
    is_wide: bool  # whether it was read from so many columns that each gave only its latest values

    def at(self, level: int) -> Average:
        """A stream that never varies gives no channel, and so may leave the last levels out."""
        return self.averages[min(level, len(self.averages) - 1)]

    def losses(self, level: int) -> Floats:
        return self.plain_losses - self.at(level).gains


@dataclass(frozen=True)
class Predictions:
    """A role's predictors at each level."""

    timeline: Timeline
    channels: Sequence[Channel]
    parts: list[_Part]

    @property
    def has_an_inverse_model(self) -> bool:
        return any(part.nonlinear.has_an_inverse_model for part in self.parts)

    def sources(self, lower: int, upper: int) -> list[Series]:
        return [each.series for each in self.channels if lower < each.level <= upper]

    def gain(self, lower: int, upper: int) -> Gain:
        """What the channels above level `lower`, up to level `upper`, add."""
        total = self._gap(lower, upper)
        # Features were chosen on the steps that score them. The evidence pays for that luck, and a Bayes factor of 20
        # comes by chance under one time in 20.
        if self.evidence(lower, upper) <= math.log(20):
            return total._replace(excess=total.excess + self._luck(total))
        if any(each.level > upper and not each.is_future for each in self.channels):
            return total
        # What the last predictor of the past misses of a nonlinear rule may well be the sources' doing.
        missed = np.minimum(self._nonlinear_regret(upper), self._losses_by_unit(upper))
        return total._replace(shortfall=total.shortfall + missed, common_shortfall=total.common_shortfall + missed)

    def evidence(self, lower: int, upper: int) -> float:
        """The log Bayes factor for those channels, over the series that they help."""
        return sum(max(part.at(upper).evidence - part.at(lower).evidence, 0) for part in self.parts)

    def reverse_gain(self, past: int, future: int, steps: Codes) -> Gain:
        """What the channels of level `future` add. The predictor of the last level that reads the `past` may trail.

        Where a unit has fewer scored steps than the forward reading's `steps`, those it lacks are like the rest.
        """
        gap, scale = self._gap(future - 1, future), np.maximum(steps / np.maximum(self.timeline.sizes, 1), 1)
        excess = gap.excess + self._nonlinear_regret(past)
        return gap._replace(by_row=gap.by_row * scale[self.timeline.unit], excess=excess)

    def _gap(self, lower: int, upper: int) -> Gain:
        total, timeline, sources = Gain.none(self.timeline), self.timeline, self.sources(lower, upper)
        for part in self.parts if sources else ():
            without, with_sources = part.at(lower), part.at(upper)
            gains = with_sources.gains - without.gains
            # The predictor that had more to learn still trails the true one by more.
            learning = (with_sources.complexity - without.complexity) / 2
            shortfall, excess = np.maximum(learning, 0), np.maximum(-learning, 0)
            own, common = _shortfalls(part, sources, timeline.totals(gains), timeline.sizes)
            if part.target.bins is None and part.target.alphabet > MOST_AS_LABELS:
                # An influence that differs from state to state is as hard to learn as the states' own transitions.
                shortfall = shortfall + np.maximum(without.complexity, 0) / 2
            doubt = with_sources.doubt + without.doubt
            total = total.plus(Gain(timeline.by_row(gains), doubt, own + shortfall, common + shortfall, excess))
        return total

    def _luck(self, gain: Gain) -> Floats:
        """By unit, what choosing features may have gained: all of it, up to a feature's price for each question."""
        totals = np.maximum(self.timeline.totals(gain.by_row[self.timeline.scored]), 0)
        return np.asarray(totals * min(self._price_for_each_question / max(gain.total, 1e-9), 1))

    @property
    def _price_for_each_question(self) -> float:
        questions = sum(len(questions_about(part.target)) for part in self.parts)
        return questions * float(_price(self.timeline.sizes.sum()))

    @property
    def overlooked(self) -> float:
        """What a feature of the target's own past may be worth, for each question, and yet not be taken."""
        return min(self._price_for_each_question, self.from_own_past)

    @property
    def from_own_past(self) -> float:
        """What the predictors without any source gain over knowing only how common each value is."""
        return sum(float(part.at(0).gains.sum()) for part in self.parts)

    def loss(self, level: int) -> float:
        return sum(float(part.losses(level).sum()) for part in self.parts)

    def entropy(self, level: int) -> Gain:
        """The least log loss at the last `level` that reads only the past.

        It passes the true entropy by the predictor's regret. What the evidence charges for learning is the sum of the
        regrets on the way, and so is more than the last of them.
        """
        total, timeline = Gain.none(self.timeline), self.timeline
        for part in self.parts:
            best, none = part.at(level), np.zeros(len(timeline.sizes))
            losses, regret = part.nonlinear.entropy(part.losses(level))
            excess = np.maximum(best.complexity, 0) + regret * timeline.sizes
            total = total.plus(Gain(timeline.by_row(losses), best.doubt, none, none, excess))
        return total

    def _losses_by_unit(self, level: int) -> Floats:
        return np.asarray(sum(self.timeline.totals(part.losses(level)) for part in self.parts)).clip(0)

    def _nonlinear_regret(self, level: int) -> Floats:
        """By unit, how far the predictor of the last `level` that reads only the past may trail a nonlinear rule."""
        regret = sum(part.nonlinear.regret_of(part.losses(level)) for part in self.parts)
        return regret * self.timeline.sizes.astype(np.float64)


def predictions_of(
    timeline: Timeline, term: InformationTerm, check_in: CheckIn, threads: int = 1, earlier: Predictions | None = None
) -> Predictions:
    """By the chain rule, a role's series are predicted in turn, each given those before it.

    `earlier` ones, of the same role from the same past, lend their networks.
    """
    targets, views = term.target
    levels = max((each.level for each in term.channels), default=0) + 1

    def fitted(i: int) -> _Part:
        own = [Channel(each, int(j > i), 0) for j, each in enumerate(targets) if j != i]
        own += [Channel(each, 1, 0) for each in views]
        tape = Tape(timeline, targets[i], [*own, *term.channels], levels, term.covariates)
        nonlinear = Nonlinear([])
        if earlier is not None:
            nonlinear = earlier.parts[i].nonlinear
        elif term.is_chosen or len(targets) == 1 or targets[i].values is None:  # a world's whole state would be slow
            nonlinear = nonlinear_forecasts(tape, check_in)
        tape.covariates += nonlinear.covariates
        return _Part(
            targets[i],
            plain_losses(targets[i][timeline.scored]),
            predict(tape, check_in),
            nonlinear,
            tape.repeats,
            tape.is_wide,
        )

    parts: list[_Part] = []
    if len(timeline.scored) and levels > 1:
        share(fitted, range(len(targets)), threads, parts.append)
    return Predictions(timeline, term.channels, parts)


def _shortfalls(part: _Part, sources: Sequence[Series], gains: Floats, steps: Codes) -> tuple[Floats, Floats]:
    """By unit, the information that a fit can miss: its own, and its share of what all the units' fit can."""
    weights = (part.target.difficulty - 1) * sum(each.difficulty - 1 for each in sources)
    symbols = max(
        (each.alphabet for each in sources if each.bins is None or each.alphabet <= MOST_LIKELY_NAMES), default=2
    )
    is_linear = part.is_wide and part.target.values is not None and any(each.values is not None for each in sources)
    curved = _BEYOND_A_LINE * is_linear

    def missed(steps: Codes, gain: Floats, repeats: float = 1) -> Floats:
        # A feature is taken only if it earns its price, and each weight of the simplest model costs half a nat.
        price = repeats * _price(steps)
        # Each further symbol has features of its own. Those that learn as they go also pay Rissanen's redundancy.
        further = np.clip(gain / 2, 0, (symbols - 2) * (price + np.log1p(steps / symbols)))
        return np.asarray(price + weights / 2 + further + curved * np.maximum(gain, 0))

    # A weight that varies between N units is found once its χ² test on N degrees of freedom earns the price.
    unseen_differences = math.sqrt(_LOG_CHOICE) * (math.sqrt(np.count_nonzero(steps)) - 1)
    shared = (missed(steps.sum(), gains.sum(), part.repeats) + unseen_differences) * steps / steps.sum()
    # Akaike's correction for a unit's own weight is itself off by Hurvich and Tsai's term.
    return missed(steps, gains), shared + 2 / np.maximum(steps, 2)


def _price(steps: Codes) -> Floats:
    """What the evidence charges for a feature: for choosing it, and for fitting its weight."""
    return np.asarray(_LOG_CHOICE + np.log(np.maximum(steps, 1)) / 2)
