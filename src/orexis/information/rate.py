"""The rate at which a source informs a target: how much better the target is predicted with it than without."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import entr, stdtr

from orexis.core.estimate import Estimate, margin, unseen_share
from orexis.information.predictors import Average
from orexis.information.questions import classes_of
from orexis.information.series import Floats, Series
from orexis.information.tape import Tape, Timeline

BITS = 1 / math.log(2)
_MOST_BATCHES = 30
_SMOOTH_ALPHABET = 4  # numbers are taken to act smoothly, so they are as hard to learn as this many symbols


class Rate(NamedTuple):
    """In bits a scored step. Beyond chance, `value` may be biased: low by `shortfall`, or high by `excess`.

    The `common` biases are the parts that are left in a mean over many subjects.
    """

    value: float
    variance: float
    freedom: float
    shortfall: float
    excess: float
    common_shortfall: float
    common_excess: float

    def estimate(self, bound: float) -> Estimate:
        """A `bound` of 0 comes from a single label, and a longer log might hold a second."""
        half, value = margin(self.variance, self.freedom), max(self.value, 0.0)
        return Estimate(value, value - half - self.excess, value + half + self.shortfall).clipped(0, bound or 1)

    @property
    def p_value(self) -> float:
        """Against a true rate of 0. It is under 0.05 just when the interval leaves out 0."""
        if self.value <= self.excess or not self.freedom:
            return 1.0
        return float(2 * stdtr(self.freedom, (self.excess - self.value) / math.sqrt(self.variance + 1e-300)))


UNKNOWN = Rate(0.0, 0.0, 0, math.inf, 0.0, math.inf, 0.0)


class Gain(NamedTuple):
    """What one level of predictors adds to another, in nats. All but the first are by unit. Gains add by fields."""

    steps: Floats
    doubt: Floats
    shortfall: Floats
    excess: Floats
    common_shortfall: Floats
    common_excess: Floats


def no_gain(timeline: Timeline) -> Gain:
    return Gain(np.zeros(len(timeline.scored)), *np.zeros((5, len(timeline.sizes))))


def allowing_for_the_unseen(gain: Gain, timeline: Timeline) -> Gain:
    """Nothing is predicted where a stream never varies. A rate could still be the entropy of a change that is rare."""
    if gain.shortfall.any():
        return gain
    chances = np.minimum([unseen_share(steps) for steps in (*timeline.sizes, len(timeline.scored))], 0.5)
    most = entr(chances) + entr(1 - chances)
    return gain._replace(shortfall=most[:-1] * timeline.sizes, common_shortfall=most[-1] * timeline.sizes)


def gain_of(tape: Tape, averages: Sequence[Average], lower: int, upper: int) -> Gain:
    """With how far a learned predictor may trail or flatter the true one. The factors were set by simulation."""
    without, with_source, timeline = averages[lower], averages[upper], tape.timeline
    steps, sizes = with_source.gains - without.gains, timeline.sizes
    sources = [each.series for each in tape.channels if lower < each.level <= upper]
    effects = (_difficulty(tape.target) - 1) * sum(_difficulty(each) - 1 for each in sources)
    complexity = np.maximum(with_source.complexity - without.complexity, 0)

    def shortfall(count: Floats, gain: Floats) -> Floats:
        overlooked = 1.5 * np.log(count) + effects / 2  # effects too weak for the evidence
        symbols = max((each.alphabet for each in sources if each.may_be_names), default=2)
        return overlooked + np.clip(gain / 2, 0, (symbols - 2) * np.log1p(count / symbols))  # learned along the way

    # What a useless source may gain on average, since the luckiest features are the ones chosen.
    excess, share = classes_of(tape.target).max() / 2, sizes / len(steps)
    unseen_differences = math.sqrt(len(sizes)) - 1
    common = (shortfall(np.array(len(steps)), steps.sum()) + 2 * unseen_differences) * share + complexity / 2
    own = shortfall(np.maximum(sizes, 2), timeline.totals(steps)) + complexity / 2
    common_excess = excess * (1 + unseen_differences) * share
    return Gain(steps, with_source.doubt + without.doubt, own, np.full(len(sizes), excess), common, common_excess)


def _difficulty(series: Series) -> int:
    return series.alphabet if series.bins is None else _SMOOTH_ALPHABET


def rates_of(gain: Gain, timeline: Timeline) -> list[Rate]:
    """By unit. Means of long batches are nearly independent even where steps are not."""
    sizes = timeline.sizes
    batches = np.minimum(np.clip(np.sqrt(sizes).astype(np.int64), 2, _MOST_BATCHES), sizes)
    unit, first_batch = np.repeat(np.arange(len(sizes)), sizes), batches.cumsum() - batches
    batch = first_batch[unit] + (np.arange(len(unit)) - timeline.borders[unit]) * batches[unit] // sizes[unit]
    value = timeline.totals(gain.steps) / sizes
    deviations = np.bincount(batch, gain.steps) / np.bincount(batch) - np.repeat(value, batches)
    variance = np.add.reduceat(deviations**2, first_batch) / np.maximum(batches * (batches - 1), 1)
    columns = (
        value * BITS,
        (variance + gain.doubt / sizes**2) * BITS**2,
        batches - 1,
        *np.array(gain[2:]) / sizes * BITS,
    )
    return [Rate(*row) for row in np.array(columns).T.tolist()]


def joined_rate(parts: Sequence[Rate], steps: Sequence[int]) -> Rate:
    """Of one subject, whose log was measured in parts with so many scored steps."""
    if len(parts) == 1:
        return parts[0]
    table, weights = np.array(parts), np.array(steps) / sum(steps)
    value, _, _, *biases = (weights @ table).tolist()
    return Rate(value, float(weights**2 @ table[:, 1]), float(table[:, 2].sum()), *biases)


def mean_rate(rates: Sequence[Rate]) -> Rate:
    """The mean over subjects, with the subject as the unit. Averaging shrinks chance, but not bias."""
    if len(rates) == 1:
        return rates[0]
    values, variances, _, _, _, shortfalls, excesses = np.array(rates).T
    variance, biases = max(values.var(ddof=1), variances.mean()) / len(rates), (shortfalls.mean(), excesses.mean())
    return Rate(*map(float, (values.mean(), variance, len(rates) - 1, *biases, *biases)))
