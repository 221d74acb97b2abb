"""A predictor for many symbols: a chain of ever finer contexts, whose counts are each smoothed towards the last's.

It is MacKay and Peto's (1995) hierarchical Dirichlet model. A context tree must learn afresh which few states can
follow each state and action. This one learns that once for the state, and then only how the action tilts it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from orexis.core.compiling import kernel
from orexis.logs.stream import MOST_AS_LABELS
from orexis.measures.estimator.predictors.context_tree import share_kept
from orexis.measures.estimator.series import Codes, Floats, joined_codes
from orexis.measures.estimator.tape import Fit, Tape

_LAGS = 2  # of each stream
_MOST_CONTEXTS = 4
_CONCENTRATIONS = 3.0 ** np.arange(-4, 6)


class _Chain(NamedTuple):
    """By scored step: its joint `context`, and its symbol's chance from the `earlier` steps and from the `others`."""

    context: Codes
    earlier: Floats
    others: Floats
    evidence: float


def fit_chains(tape: Tape) -> Iterator[tuple[int, Fit]]:
    """With their levels. Each is fitted to all the units as one, taking the best context each time.

    There are none for a target with few symbols, which the other families learn quickly.
    """
    if tape.target.alphabet <= MOST_AS_LABELS or not tape.target.may_be_names or tape.is_wide:
        return
    symbols, timeline = tape.target.symbols[tape.scored], tape.timeline
    frequency = np.bincount(symbols)[symbols] / len(symbols)
    offers = [(0, tape.target.symbols[tape.scored - lag]) for lag in range(1, _LAGS + 1)]
    for each in tape.channels:
        lags = range(0, -_LAGS, -1) if each.is_future else range(_LAGS)
        offers += [(each.level, each.series.symbols[tape.scored - lag]) for lag in lags]

    for level in sorted({level for level, _ in offers}):
        contexts = [context for own_level, context in offers if own_level <= level]
        chain = _Chain(np.zeros_like(symbols), frequency, frequency, 0.0)
        for _ in range(min(_MOST_CONTEXTS, len(contexts))):
            longer = [_refined(chain, each, symbols, math.log(len(contexts))) for each in contexts]
            best = max(range(len(longer)), key=lambda i: longer[i][0].evidence)
            if longer[best][0].evidence <= chain.evidence:
                break
            chain = _with_others(*longer[best], symbols, timeline.places)
            del contexts[best]
        gains = np.log(chain.others / frequency)
        share = timeline.sizes / len(gains)
        yield level, Fit(timeline.totals(gains) - abs(chain.evidence - gains.sum()) * share, gains)


def _refined(chain: _Chain, by: Codes, symbols: Codes, choice_cost: float) -> tuple[_Chain, float]:
    """With one more context, and the concentration that has most evidence. The `others` are still the last's."""
    context = joined_codes(chain.context, by)
    alike, total = _counts_so_far(joined_codes(context, symbols)), _counts_so_far(context)
    chances = [(alike + each * chain.earlier) / (total + each) for each in _CONCENTRATIONS]
    gains = np.log(np.array(chances, np.float32) / chain.earlier.astype(np.float32)).sum(axis=1, dtype=np.float64)
    best = int(gains.argmax())
    evidence = chain.evidence + gains[best] - choice_cost - math.log(len(gains))
    return _Chain(context, chances[best], chain.others, evidence), _CONCENTRATIONS[best]


def _with_others(chain: _Chain, concentration: float, symbols: Codes, places: Codes | None) -> _Chain:
    """A step is held out together with all those in its place in a schedule."""

    def elsewhere(codes: Codes) -> Codes:
        here = np.arange(len(codes)) if places is None else joined_codes(codes, places)
        return np.asarray(np.bincount(codes)[codes] - np.bincount(here)[here])

    alike, total = elsewhere(joined_codes(chain.context, symbols)), elsewhere(chain.context)
    kept = share_kept(alike + 1, concentration, int(symbols.max()) + 1) if places is None else 0
    return chain._replace(others=(alike + kept + concentration * chain.others) / (total + kept + concentration))


def _counts_so_far(codes: Codes) -> Codes:
    out = np.empty_like(codes)
    _fill_counts_so_far(codes, np.zeros(codes.max() + 1, codes.dtype), out)
    return out


@kernel
def _fill_counts_so_far(codes: Codes, counts: Codes, out: Codes) -> None:
    for t, code in enumerate(codes):
        out[t] = counts[code]
        counts[code] += 1
