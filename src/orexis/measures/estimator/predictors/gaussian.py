"""A predictor for amounts: a normal distribution whose mean is a regression on the features that the data support.

It is scored on which of some levels of equal frequency the amount falls in, so that it competes fairly with the other
predictors, and so that an exact dependence earns finitely many bits. It is tried on the numbers and on their ranks.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from orexis.measures.estimator.predictors.distillation import distilled
from orexis.measures.estimator.predictors.features import features, stacked
from orexis.measures.estimator.predictors.history_features import Past
from orexis.measures.estimator.predictors.noise import Noise, has_heavy_tails, robust_errors
from orexis.measures.estimator.predictors.own_slopes import with_own_slopes
from orexis.measures.estimator.predictors.questions import Question
from orexis.measures.estimator.predictors.switching import switching_regressions
from orexis.measures.estimator.series import BINS, MOST_LEVELS, Codes, Floats, mid_ranks, quantiles
from orexis.measures.estimator.standard_scores import Rows, StandardScores
from orexis.measures.estimator.tape import Fit, Tape, Timeline, repetition

_FEWEST_STEPS = 30
_FEWEST_STEPS_ALONE = 100
_MOST_STEPS_TAUGHT = 20_000  # a longer log can afford its weak features
_MOST_FEATURES = 64
_STRETCH = 1.5  # of a log size, to undo the flattening by what is added inside its logarithm
_MOST_LOG_SPREAD = 6.0
_FILLS_A_CIRCLE = 0.8  # the share of their range that the middle nine tenths of angles span
_NEGLIGIBLE = 1e-9  # a share of a variance


class _Scale(NamedTuple):
    """By scored step: the amount, the ends of its level, that level's frequency, and a fair start in nats."""

    amount: Floats
    low: Floats
    high: Floats
    frequency: Floats
    handicap: Floats
    turn: float = 0.0  # the amounts' range, if they may be angles

    def at(self, steps: slice) -> "_Scale":
        amount, low, high, frequency, handicap, turn = self
        return _Scale(amount[steps], low[steps], high[steps], frequency[steps], handicap[steps], turn)


def fit_gaussians(tape: Tape) -> list[list[Fit]]:
    """Some families, each with a fit for each level."""
    timeline, asked = tape.timeline, np.arange(len(tape.scored))
    if tape.target.values is None or tape.target.scores is None or len(asked) < _FEWEST_STEPS:
        return []
    errors = tape.target.scores[tape.scored]
    ends = [0] * tape.levels  # of each level's rows

    def blocks() -> Iterator[Rows]:
        for level in range(tape.levels):
            for block in features(tape, Question(None), asked, level, errors):
                ends[level:] = [ends[level] + block.size // len(asked)] * (tape.levels - level)
                yield block

    offer, scales = stacked(blocks(), len(asked)), _scales(tape.target.values[tape.scored])
    rows, repeats = StandardScores(offer, slice(0, len(asked))), repetition(errors - errors.mean(), timeline.places)

    pooled = list(_regress(rows, ends, scales, _units(timeline), repeats, _teacher(tape)))
    if len(timeline.sizes) > 1 and np.median(timeline.sizes) < _FEWEST_STEPS_ALONE:
        # With no history on offer, running means can't stand in for each unit's own level, which they learn too late.
        pooled += _regress(*_latest_only(tape), scales, _units(timeline), repeats)
    if not tape.is_wide:
        pooled += _switching(tape, rows, ends, scales[-1], repeats)
    families = [
        [Fit(timeline.totals(gains) - cost * timeline.sizes / len(asked), gains) for cost, gains in each]
        for each in pooled
    ]
    if len(timeline.sizes) > 1:
        evidence = np.full((len(scales), tape.levels, len(timeline.sizes)), -np.inf)
        gains = np.zeros((len(scales), tape.levels, len(asked)))
        for unit, steps in enumerate(slice(*pair) for pair in pairwise(timeline.borders.tolist())):
            if timeline.sizes[unit] >= _FEWEST_STEPS_ALONE:
                own = [scale.at(steps) for scale in scales]
                for i, each in enumerate(_regress(StandardScores(offer, steps), ends, own)):
                    for level, (cost, found) in enumerate(each):
                        evidence[i, level, unit], gains[i, level, steps] = found.sum() - cost, found
        families += [list(map(Fit, *pair)) for pair in zip(evidence, gains, strict=True)]
    return families


def _switching(
    tape: Tape, rows: StandardScores, ends: Sequence[int], scale: _Scale, repeats: float
) -> list[list[tuple[float, Floats]]]:
    """A family with two regressions at each level that is the better for it, if any is.

    They read what one regression takes, and each source's latest step, whose two slopes may cancel in one.
    """
    count, (latest, latest_ends) = len(scale.amount), _latest_only(tape)
    price = _price(ends[-1], count, repeats)
    taken, sizes, errors = _least_squares(rows, scale.amount, ends, price)
    used, sources = np.hstack(list(rows.pieces(taken))), np.hstack(list(latest.pieces(slice(None))))
    features = [np.vstack([used[:size], sources[:end]]) for size, end in zip(sizes, latest_ends, strict=True)]
    if not any(found := switching_regressions(features, scale.amount, errors)):
        return []
    family = []
    for each, size, level_features, left in zip(found, sizes, features, errors, strict=True):
        if each is None:
            family.append((price * size + 2, _gains(scale, left, np.ones(count), Noise.of(left))))
        else:
            further_weights = 2 * len(level_features) - size + 3
            gains = _against_frequencies(scale, each.chance_between(scale.low, scale.high))
            family.append((price * size + 2 + repeats * further_weights * math.log(count) / 2, gains))
    return [family]


def _price(features: int, steps: int, repeats: float) -> float:
    """What the evidence charges for a feature: for choosing it, and for fitting its weight."""
    return repeats * (math.log(features) + math.log(steps) / 2)


def _teacher(tape: Tape) -> int:
    """The level whose forecast the lower ones learn from: the last that reads only the past. 0 if none does."""
    if tape.is_wide or len(tape.scored) > _MOST_STEPS_TAUGHT:
        return 0
    return max((each.level for each in tape.channels if not each.is_future), default=0)


def _latest_only(tape: Tape) -> tuple[StandardScores, list[int]]:
    """The time and each source's latest step, with the end of each level's rows."""
    past = Past(tape, Question(None), np.arange(len(tape.scored)))
    rows, ends = [tape.timeline.elapsed[tape.timeline.scored]], [1]
    for level in range(1, tape.levels):
        rows += [lags[0] for each in tape.channels if each.level == level for lags in past.latest(each)]
        ends.append(len(rows))
    return StandardScores(np.array(rows, np.float32), slice(0, len(tape.scored))), ends


def _units(timeline: Timeline) -> Codes:
    return np.repeat(np.arange(len(timeline.sizes)), timeline.sizes)


def level_count(steps: int) -> int:
    return int(np.clip(1.5 * math.sqrt(steps), BINS, MOST_LEVELS))


def levels_of(values: Floats) -> Codes:
    _, place, repeats = np.unique(values, return_inverse=True, return_counts=True)
    return quantiles(repeats, level_count(len(values)))[place]


def _scales(values: Floats) -> list[_Scale]:
    distinct, place, repeats = np.unique(values, return_inverse=True, return_counts=True)
    level = levels_of(values)
    counts = np.bincount(level)
    frequency, rising, below = (counts / len(values))[level], distinct.repeat(repeats), counts.cumsum()[:-1]

    def scale(amount: Floats, borders: Floats, handicap: float) -> _Scale:
        ends = np.concatenate([[-np.inf], borders, [np.inf]])
        return _Scale(amount, ends[level], ends[level + 1], frequency, np.full(len(values), handicap))

    # Angles are about as common at the ends of their range as anywhere, and other numbers seldom are.
    turn = float(np.ptp(distinct)) * (1 + 1 / len(distinct))
    turn *= bool(np.ptp(np.quantile(values, [0.05, 0.95])) > _FILLS_A_CIRCLE * turn)
    return [
        scale(ndtri(mid_ranks(repeats))[place], ndtri(below / len(values)), 0.0),
        # The levels were fitted to these very steps, which is worth half a nat each to the plain frequencies.
        scale(values, (rising[below - 1] + rising[below]) / 2, len(below) / 2 / len(values))._replace(turn=turn),
    ]


def _regress(
    rows: StandardScores,
    ends: Sequence[int],
    scales: Sequence[_Scale],
    unit: Codes | None = None,
    repeats: float = 1,
    teacher: int = 0,
) -> Iterator[list[tuple[float, Floats]]]:
    """For each scale and level: what the evidence charges, and the gains. A level may use the rows up to its end.

    With each step's `unit`, the errors' spread may differ between units, and has a regression of its own. The levels
    below a `teacher` may use what they can learn of its forecast instead.
    """
    count = len(scales[0].amount)
    price = _price(ends[-1], count, repeats)
    for scale in scales:
        taken, sizes, by_level = _least_squares(rows, scale.amount, ends, price)
        for level in range(teacher):
            if sizes[teacher] > sizes[level]:
                offered = np.hstack(list(rows.pieces(slice(ends[level]))))
                taught = scale.amount - distilled(offered, scale.amount - by_level[teacher])
                by_level[level] = min(by_level[level], taught, key=lambda each: each @ each)
        fits: list[tuple[float, Floats]] = []
        for level, (size, errors) in enumerate(zip(sizes, by_level, strict=True)):
            spread: Floats = np.ones(count)
            for_slopes = for_spread = 0.0
            if unit is not None:
                if size and has_heavy_tails(errors):
                    errors = robust_errors(np.hstack(list(rows.pieces(taken[:size]))), scale.amount, errors)
                if unit[-1] > unit[0]:  # on the constant, and on what each level added to the forecast
                    added = -np.diff(by_level[: level + 1], axis=0, prepend=[scale.amount - scale.amount.mean()])
                    used = added[np.diff(sizes[: level + 1], prepend=0) > 0]
                    errors, for_slopes = with_own_slopes(np.vstack([np.ones(count), used]), errors, unit)
                spread, for_spread = _spread(rows, errors, unit, ends[: level + 1], price)
            noise = Noise.of(errors / spread)
            cost = price * size + for_slopes + for_spread + 2 + noise.extra_parameters * math.log(count) / 2
            gains = _gains(scale, errors, spread, noise)
            if scale.turn and size and has_heavy_tails(errors):
                used = np.hstack(list(rows.pieces(taken[:size])))
                gains = max(gains, _gains_on_a_circle(scale, used, errors), key=np.sum)
            fits.append((cost, gains))
        yield fits


def _least_squares(
    rows: StandardScores, amount: Floats, ends: Sequence[int], price: float
) -> tuple[list[int], list[int], Floats]:
    """The features taken and, by level, how many of them it has and its held-out errors."""
    centred, count = amount - amount.mean(), len(amount)
    taken, sizes, factor, along = _forward(rows, centred, ends, price / count)
    # Each level takes the first features of the next, so one orthonormal basis serves them all.
    to_basis, is_used = np.linalg.inv(np.tril(factor[:, taken].T)), np.arange(len(taken)) < np.c_[sizes]
    bases = (to_basis @ each for each in rows.pieces(taken))
    fitted, leverage = np.concatenate([((is_used * along) @ x, is_used @ (x * x)) for x in bases], axis=-1)
    return taken, sizes, (centred - fitted) / np.maximum(1 - leverage - 1 / count, 1e-6)


def _spread(
    rows: StandardScores, errors: Floats, unit: Codes, ends: Sequence[int], price: float
) -> tuple[Floats, float]:
    """By step, from a regression of the errors' log size (Harvey 1976); and what the evidence charges for that."""
    sizes = np.log(abs(errors) + 0.5 * np.median(abs(errors)) + 1e-12)
    taken, _, (*_, left) = _least_squares(rows, sizes, ends, price)
    left, for_units = with_own_slopes(np.ones((1, len(left))), left if taken else sizes - sizes.mean(), unit)
    log_spread = np.clip(_STRETCH * (sizes - left - sizes.mean()), -_MOST_LOG_SPREAD, _MOST_LOG_SPREAD)
    return np.exp(log_spread), price * len(taken) + for_units


def _forward(
    rows: StandardScores, centred: Floats, ends: Sequence[int], price: float
) -> tuple[list[int], list[int], Floats, Floats]:
    """Takes features that each earn `price` nats a step, in a pivoted Cholesky factorisation.

    Gives them, how many each level has, the factor, and the amount's length along what each adds.
    """
    overlap, unexplained = rows @ centred, float(centred @ centred)
    factor, left, least = np.zeros((0, len(overlap))), rows.squares, _NEGLIGIBLE * unexplained
    floor, taken, sizes, along = _NEGLIGIBLE * (1 + left.max()), list[int](), [], []
    for first, end in pairwise([0, *ends]):
        while len(taken) < _MOST_FEATURES and unexplained > least and first < end:
            explains = np.where(left > floor, overlap**2 / np.maximum(left, floor), 0)
            best = first + int(explains[first:end].argmax())
            if explains[best] < -math.expm1(-2 * price) * unexplained:
                break
            column = (rows.gram(best) - factor[:, best] @ factor) / math.sqrt(left[best])
            along.append(overlap[best] / column[best])
            overlap, unexplained = overlap - column * along[-1], unexplained - explains[best]
            # The levels below are offered again, once this one has given something.
            factor, left, taken, first = np.vstack([factor, column]), left - column**2, [*taken, best], 0
        sizes.append(len(taken))
    return taken, sizes, factor, np.array(along)


def _gains(scale: _Scale, errors: Floats, spread: Floats, noise: Noise) -> Floats:
    mean = scale.amount - errors
    chance = noise.chance_between((scale.low - mean) / spread, (scale.high - mean) / spread)
    return _against_frequencies(scale, chance)


def _gains_on_a_circle(scale: _Scale, features: Floats, errors: Floats) -> Floats:
    """An error that passes one end of the range comes out at the other, so the regression is fitted again."""
    turns_off = scale.turn * np.round(errors / scale.turn)
    around = robust_errors(features, scale.amount - turns_off, errors - turns_off)
    around -= scale.turn * np.round(around / scale.turn)
    noise, mean, first = Noise.of(around), scale.amount - around, scale.amount.min()
    low, high = np.maximum(scale.low, first) - mean, np.minimum(scale.high, first + scale.turn) - mean
    turns = scale.turn * np.c_[-1:2]
    return _against_frequencies(scale, noise.chance_between(low + turns, high + turns).sum(axis=0))


def _against_frequencies(scale: _Scale, chance: Floats) -> Floats:
    stray = 1 / len(chance)  # so that one outlier can't cost everything
    return np.asarray(np.log((1 - stray) * chance / scale.frequency + stray) + scale.handicap)
