"""Fits every family of predictors to a tape, and averages them by how well the data support them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax, xlogy

from orexis.measures.estimator.predictors.backing_off import fit_chains
from orexis.measures.estimator.predictors.context_tree import fit_trees
from orexis.measures.estimator.predictors.contexts import Contexts
from orexis.measures.estimator.predictors.gaussian import fit_gaussians, levels_of
from orexis.measures.estimator.predictors.ordinal import on_scales
from orexis.measures.estimator.predictors.questions import classes_of
from orexis.measures.estimator.predictors.regressions import fit_regressions
from orexis.measures.estimator.series import Codes, Floats, Series
from orexis.measures.estimator.tape import Fit, Tape, Timeline

_STRETCH = 60_000  # steps that a regression fits together, which bounds memory
_HOPELESS = 50  # nats of evidence; a predictor so far behind would get no weight
_SHORT = 1_500  # steps
_ROUNDS = 300


class Average(NamedTuple):
    gains: Floats  # by scored step
    doubt: Floats  # by unit: the variance of its total gain, from not knowing which predictor is right
    complexity: Floats  # by unit: what the evidence charges for learning the predictor
    evidence: float  # the log Bayes factor of them all


def predict(tape: Tape, check_in: Callable[[], None]) -> list[Average]:
    """For each level, in nats. `check_in` is called now and then, and may raise to abandon the work."""
    trees = [*_trees(tape, check_in), *fit_chains(tape)]
    families = _by_stretch(tape, fit_gaussians) if tape.target.values is not None else []
    if (ordered := on_scales(tape)) is not None:
        ranked, cost = ordered
        share = tape.timeline.sizes / len(tape.scored)
        families += [
            [Fit(x.evidence - cost * share, x.gains) for x in each] for each in _by_stretch(ranked, fit_gaussians)
        ]
    counts = np.bincount(classes_of(tape.target)[tape.scored])
    perfect = -xlogy(counts, counts / counts.sum()).sum()  # what answering every question would earn
    without_sources = [fit for level, fit in trees if level == 0] + [each[0] for each in families]
    is_hopeless = max(fit.evidence.sum() for fit in without_sources) > perfect + _HOPELESS
    if not is_hopeless and not (families and tape.is_wide):
        families += _by_stretch(tape, lambda stretch: fit_regressions(stretch, check_in))
    return [
        _average([fit for own, fit in trees if own <= level] + [each[level] for each in families], tape.timeline)
        for level in range(tape.levels)
    ]


def plain_losses(target: Series) -> Floats:
    """The log losses of knowing only how common each value is, at the finest grain that any predictor is scored."""
    symbols = target.symbols if target.values is None or target.may_be_names else levels_of(target.values)
    return np.asarray(np.log(len(symbols) / np.bincount(symbols)[symbols]))


def _trees(tape: Tape, check_in: Callable[[], None]) -> Iterator[tuple[int, Fit]]:
    """With their levels. Each is fitted to all the units as one and, if there are several, to each alone."""
    timeline, series = tape.timeline, [tape.target, *(each.series for each in tape.channels)]
    has_numbers = any(each.bins is not None for each in series)
    is_fine_needed = not has_numbers or any(each.bins is not None and each.may_be_names for each in series)
    for is_coarse in [True] * has_numbers + [False] * is_fine_needed:
        contexts = Contexts(tape, is_coarse)
        for level, order, cost in contexts.orders():
            check_in()
            (evidence,), gains = fit_trees(
                contexts.streams, order, tape.scored, timeline.borders[[0, -1]], timeline.places
            )
            share = timeline.sizes / len(gains)
            yield level, Fit(timeline.totals(gains) + (-abs(evidence - gains.sum()) - cost) * share, gains)
            if len(share) > 1:
                alone = fit_trees(contexts.streams, order, tape.scored, timeline.borders)
                yield level, Fit(alone.evidence - cost * share, alone.gains)


def _by_stretch(tape: Tape, fit: Callable[[Tape], list[list[Fit]]]) -> list[list[Fit]]:
    found = []
    overall = np.bincount(classes_of(tape.target)[tape.scored]) / len(tape.scored)
    for stretch in tape.stretches(_STRETCH):
        if stretch is tape:
            return fit(tape)
        # A fit is scored against its stretch's frequencies, and must be against those of the whole tape.
        classes = np.minimum(classes_of(stretch.target)[stretch.scored], len(overall) - 1)
        drift = np.log(np.bincount(classes)[classes] / len(classes) / overall[classes])
        found.append([[Fit(x.evidence + drift.sum(), x.gains + drift) for x in each] for each in fit(stretch)])
    return [
        [
            Fit(np.sum([x.evidence for x in parts], axis=0), np.concatenate([x.gains for x in parts]))
            for parts in zip(*family, strict=True)
        ]
        for family in zip(*found, strict=True)
    ]


def _average(fits: Sequence[Fit], timeline: Timeline) -> Average:
    evidence = np.array([fit.evidence for fit in fits])
    totals = np.array([timeline.totals(fit.gains) for fit in fits])
    weights = softmax(evidence + _credit(evidence, totals, timeline.sizes), axis=0)
    if len(timeline.sizes) > 1:
        weights = _with_shared_prior(weights)
    gains = sum(np.repeat(weight, timeline.sizes) * fit.gains for weight, fit in zip(weights, fits, strict=True))
    doubt = (weights * (totals - (weights * totals).sum(axis=0)) ** 2).sum(axis=0)
    complexity = (weights * np.where(weights > 0, totals - evidence, 0)).sum(axis=0)
    # One predictor may serve all the units, or each may draw its own from them.
    overall = max(evidence.sum(axis=1).max(), (np.logaddexp.reduce(evidence) - np.log(len(fits))).sum())
    return Average(np.asarray(gains), doubt, complexity, float(overall))


def _credit(evidence: Floats, totals: Floats, sizes: Codes) -> Floats:
    """Evidence alone would favour a small predictor that is wrong over a larger one that has by now been learned.

    So each gets back some of what it paid for learning. Short units share theirs, or the lucky ones would be picked.
    """
    own = np.minimum(totals - evidence, evidence.clip(0) / 2) / 2
    is_long = (sizes > _SHORT) | (len(sizes) == 1)
    if is_long.all():
        return np.asarray(own)
    shared = np.minimum((totals - evidence).sum(axis=1), evidence.sum(axis=1).clip(0) / 2)
    return np.where(is_long, own, np.outer(shared, sizes / sizes.sum()))


def _with_shared_prior(likelihood: Floats) -> Floats:
    """Weights by predictor and unit. The prior is the share of units that each suits, by expectation–maximisation."""
    prior = np.ones(len(likelihood))
    for _ in range(_ROUNDS):
        prior = prior * (likelihood @ (1 / (prior @ likelihood))) + 0.01
    return np.asarray(prior[:, np.newaxis] * likelihood / (prior @ likelihood))
