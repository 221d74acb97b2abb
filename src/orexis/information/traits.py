"""Steady traits: a subject who favours the left and is often paid lets each stream predict the other."""

from collections.abc import Sequence

import numpy as np

from orexis.core.luck import draw
from orexis.information.gains import Gain, Predictions, Term
from orexis.information.series import Series
from orexis.information.tape import Timeline
from orexis.logs.symbols import GAP

_NEGLIGIBLE = 3.0  # nats
_MOST_FROM_TRAITS = 2.0  # nats a session: what n steps tell of a steady trait is at most about log(n) / 2


def may_come_from_traits(gain: Gain, timeline: Timeline) -> bool:
    return bool(_NEGLIGIBLE < gain.total < _MOST_FROM_TRAITS * timeline.opens.sum())


def shuffled(term: Term, timeline: Timeline, level: int = 0) -> Term:
    """With its sources above `level` shuffled within each session, which keeps all that they tell of traits."""
    keys = draw(np.zeros(1, np.uint64), np.arange(1, len(timeline.opens) + 1, dtype=np.uint64))
    order = np.lexsort((keys, timeline.opens.cumsum()))
    return term._replace(channels=[x._replace(series=x.series[order]) if x.level > level else x for x in term.channels])


def surviving_gain(real: Predictions, with_shuffled: Predictions, lower: int, upper: int) -> Gain:
    """It is at least the real gain's share of the evidence that survives, which is far steadier in short subjects."""
    share = with_shuffled.evidence(lower, upper) / max(real.evidence(lower, upper), _NEGLIGIBLE)
    by_evidence = real.gain(lower, upper).times(min(share, 1))
    return max(with_shuffled.gain(lower, upper), by_evidence, key=lambda each: each.total)


def share_of_traits(gain: Gain, surviving: Gain, sources: Sequence[Series], timeline: Timeline) -> float:
    """How much of the gain that survives the shuffle comes from traits, and not from influence.

    A source's session mean holds a share s of its variance, and so keeps about that share of its influence. Then
    gain = influence + traits, and surviving = s × influence + traits.
    """
    between = float(np.mean([_share_between_sessions(each, timeline) for each in sources]))
    traits = (surviving.total - between * gain.total) / max(1 - between, 1e-9)
    return float(np.clip(traits / surviving.total, 0, 1))


def _share_between_sessions(series: Series, timeline: Timeline) -> float:
    """The correlation ratio of numbers, or Goodman and Kruskal's τ of labels."""
    known = series.symbols != GAP
    _, session, sizes = np.unique(timeline.opens.cumsum()[known], return_inverse=True, return_counts=True)
    if series.scores is not None:
        scores = series.scores[known] - series.scores[known].mean()
        return float((np.bincount(session, scores) ** 2 / sizes).sum() / (scores @ scores))
    cells, counts = np.unique(session * series.alphabet + series.symbols[known], return_counts=True)
    within = (counts**2 / sizes[cells // series.alphabet]).sum() / len(session)
    overall = ((np.bincount(series.symbols[known]) / len(session)) ** 2).sum()
    return float((within - overall) / (1 - overall))
