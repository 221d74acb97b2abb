"""Steady traits: a subject who favours the left and is often paid lets each stream predict the other."""

from collections.abc import Sequence

import numpy as np

from orexis.core.random_streams import draw
from orexis.logs.symbols import GAP
from orexis.measures.estimator.gains import Gain, InformationTerm, Predictions
from orexis.measures.estimator.predictors.clock import period_of
from orexis.measures.estimator.series import Codes, Series, joined_codes
from orexis.measures.estimator.tape import Timeline

_BLOCKS_TOGETHER = 2  # so that a stratum is about a sixth of the schedule
_NEGLIGIBLE = 3.0  # nats
_MOST_FROM_TRAITS = 2.0  # nats a stratum: what n steps tell of a steady trait is at most about log(n) / 2


def strata_to_check(gain: Gain, sources: Sequence[Series], timeline: Timeline, blocks: Codes | None) -> Codes | None:
    """By row: its session and, if a source has a cycle, its phase. When a subject's weekend falls is a trait too.

    So is the version of a shared schedule that it met, which shows only if the schedule's `blocks` are kept apart.
    None if the gain is nil, or too large to come from traits.
    """
    if gain.total <= _NEGLIGIBLE:
        return None
    periods = (period_of(each.amounts, timeline.step, timeline.opens) for each in sources)
    period = next(filter(None, periods), 1)
    if gain.total >= _MOST_FROM_TRAITS * period * timeline.opens.sum():
        return None
    strata = timeline.opens.cumsum() * period + timeline.step % period
    return np.asarray(strata if blocks is None or period > 1 else joined_codes(strata, blocks // _BLOCKS_TOGETHER))


def shuffled(term: InformationTerm, strata: Codes, level: int = 0) -> InformationTerm:
    """With its sources above `level` shuffled within each of the strata, which keeps all that they tell of traits."""
    keys = draw(np.zeros(1, np.uint64), np.arange(1, len(strata) + 1, dtype=np.uint64))
    order = np.empty(len(strata), np.intp)
    order[strata.argsort(kind="stable")] = np.lexsort((keys, strata))
    return term._replace(channels=[x._replace(series=x.series[order]) if x.level > level else x for x in term.channels])


def surviving_gain(real: Predictions, with_shuffled: Predictions, lower: int, upper: int) -> Gain:
    """It is at least the real gain's share of the evidence that survives, which is far steadier in short subjects."""
    share = with_shuffled.evidence(lower, upper) / max(real.evidence(lower, upper), _NEGLIGIBLE)
    by_evidence = real.gain(lower, upper).times(min(share, 1))
    return max(with_shuffled.gain(lower, upper), by_evidence, key=lambda each: each.total)


def share_of_traits(gain: Gain, surviving: Gain, sources: Sequence[Series], strata: Codes) -> float:
    """How much of the gain that survives the shuffle comes from traits, and not from influence.

    A source's mean in each stratum holds a share s of its variance, and so keeps about that share of its influence.
    Then gain = influence + traits, and surviving = s × influence + traits.
    """
    between = float(np.mean([_share_between(each, strata) for each in sources]))
    traits = (surviving.total - between * gain.total) / max(1 - between, 1e-9)
    return float(np.clip(traits / surviving.total, 0, 1))


def _share_between(series: Series, strata: Codes) -> float:
    """The correlation ratio of numbers, or Goodman and Kruskal's τ of labels."""
    known = series.symbols != GAP
    _, stratum, sizes = np.unique(strata[known], return_inverse=True, return_counts=True)
    if series.scores is not None:
        scores = series.scores[known] - series.scores[known].mean()
        return float((np.bincount(stratum, scores) ** 2 / sizes).sum() / (scores @ scores))
    cells, counts = np.unique(stratum * series.alphabet + series.symbols[known], return_counts=True)
    within = (counts**2 / sizes[cells // series.alphabet]).sum() / len(stratum)
    overall = ((np.bincount(series.symbols[known]) / len(stratum)) ** 2).sum()
    return float((within - overall) / (1 - overall))
