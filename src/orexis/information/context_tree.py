"""A predictor for any alphabet: the Bayesian average over all context trees (Willems, Shtarkov and Tjalkens 1995).

A node holds the steps that share their most recent symbols, and splits on the next older one with prior probability
1/2. A leaf has a Dirichlet prior centred on the target's overall frequencies, whose concentration is averaged over too.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from orexis.core.compiling import inlined, kernel
from orexis.information.series import Codes
from orexis.information.tape import Fit

_CONCENTRATIONS = (0.25, 1.0, 4.0, 16.0, 64.0, 256.0)
_FEWEST_TO_SPLIT = 6
# A step left out reads low by as much as one left in reads high. So where counts outweigh the prior, half stays.
_KEPT = 0.5
_FOLDS = 64

# A node's steps are `steps[start:end]`. The rest is by concentration: log evidence as a leaf and when split, and the
# posterior probability of passing through the node.
_NODE = np.dtype(
    [(name, np.int64) for name in ("start", "end", "parent", "depth", "next")]
    + [(name, np.float64, (len(_CONCENTRATIONS),)) for name in ("as_leaf", "as_split", "passing")],
    align=True,
)


def fit_trees(
    streams: Codes, contexts: Sequence[tuple[int, int]], scored: Codes, borders: Codes, places: Codes | None = None
) -> Fit:
    """A tree for each unit's positions, `scored[borders[u] : borders[u + 1]]`, that predicts the first of `streams`.

    It splits on `contexts`, each a stream and a lag. A lone unit's root predicts by the overall frequencies.
    With `places` in a schedule, a step is held out together with all those in its place.
    """
    count, symbols, roots = len(scored), int(streams.max()) + 2, len(borders) - 1
    frequency = np.bincount(streams[0, scored]) / count
    nodes = np.empty(2 * count, _NODE)  # at most a leaf for each step; pages never used cost nothing
    for name, first in {"start": borders[:-1], "end": borders[1:], "depth": 0, "next": np.arange(roots) - 1}.items():
        nodes[:roots][name] = first
    tally, steps = (np.zeros(symbols, np.int64), np.empty(symbols, np.int64)), scored.copy()
    made = _grow(streams, np.array(contexts, np.int64), frequency, steps, np.empty_like(steps), tally, nodes, roots)
    evidence, inverse = np.full(roots, -np.inf), np.zeros(streams.shape[1])
    _weigh(nodes[:made], len(contexts), evidence)
    fold = np.zeros(0 if places is None else streams.shape[1], np.int64)
    if places is not None:
        fold[scored] = places % _FOLDS
    folds = fold, np.zeros((_FOLDS, symbols), np.int64)
    _hold_out(streams[0], frequency, steps, tally, folds, nodes[:made], evidence, _KEPT, inverse)
    return Fit(evidence, -np.log(inverse[scored]))


@inlined
def _count(stream: Any, lag: int, steps: Any, tally: Any) -> int:
    """Counts symbols into `counts[symbol + 1]`, since a gap is −1. Lists those entries in `used`, and says how many."""
    counts, used = tally
    distinct = 0
    for t in steps:
        entry = stream[t - lag] + 1
        if counts[entry] == 0:
            used[distinct] = entry
            distinct += 1
        counts[entry] += 1
    return distinct


@inlined
def _log_rising(x: float, n: int) -> float:
    """log of x (x + 1) … (x + n − 1)."""
    if n > 12:
        return math.lgamma(x + n) - math.lgamma(x)
    product = 1.0
    for i in range(n):
        product *= x + i
    return math.log(product)


@inlined
def _evidence(node: Any, c: int) -> float:
    return float(np.logaddexp(node.as_leaf[c], node.as_split[c])) - math.log(2)


@kernel
def _grow(
    streams: Any, contexts: Any, frequency: Any, steps: Any, spare: Any, tally: Any, nodes: Any, roots: int
) -> int:
    """Sorts `steps` into nodes, parents first, with each one's evidence as a leaf. Gives the number of nodes."""
    counts, used = tally
    # Depth first, through a stack linked by `next`, so that a branch's steps stay in the processor's cache.
    made, pending = roots, roots - 1
    while pending >= 0:
        i, node, pending = pending, nodes[pending], nodes[pending].next
        own = steps[node.start : node.end]
        entries = used[: _count(streams[0], 0, own, tally)]
        chance = 0.0
        for entry in entries:
            chance += counts[entry] * math.log(frequency[entry - 1])
        for c, concentration in enumerate(_CONCENTRATIONS):
            evidence = -_log_rising(concentration, len(own)) - chance
            for entry in entries:
                evidence += _log_rising(concentration * frequency[entry - 1], counts[entry])
            node.as_leaf[c], node.as_split[c] = evidence if i or roots > 1 else 0.0, 0.0
        for entry in entries:
            counts[entry] = 0

        while len(own) >= _FEWEST_TO_SPLIT and node.depth < len(contexts):
            stream, lag = streams[contexts[node.depth, 0]], contexts[node.depth, 1]
            entries, start = used[: _count(stream, lag, own, tally)], node.start
            if len(entries) == 1:  # which would tell nothing apart
                counts[entries[0]], node.depth = 0, node.depth + 1
                continue
            for entry in entries:  # each count becomes the place where that child's next step goes
                child = nodes[made]
                child.start, child.end, child.parent, child.depth = start, start + counts[entry], i, node.depth + 1
                child.next, pending = pending, made
                counts[entry], start, made = start, child.end, made + 1
            for t in own:
                spare[counts[stream[t - lag] + 1]] = t
                counts[stream[t - lag] + 1] += 1
            for place in range(node.start, node.end):
                steps[place] = spare[place]
            for entry in entries:
                counts[entry] = 0
            break
    return made


@kernel
def _weigh(nodes: Any, deepest: int, evidence: Any) -> None:
    """Passes evidence up to the roots, which come first, and fills in each tree's."""
    for i in range(len(nodes) - 1, -1, -1):
        node = nodes[i]
        for c in range(len(_CONCENTRATIONS)):
            if node.end - node.start < _FEWEST_TO_SPLIT or node.depth == deepest:  # it is certainly a leaf
                node.as_leaf[c], node.as_split[c] = node.as_leaf[c] + math.log(2), -math.inf
            if i >= len(evidence):
                nodes[node.parent].as_split[c] += _evidence(node, c)
            else:
                evidence[i] = np.logaddexp(evidence[i], _evidence(node, c) - math.log(len(_CONCENTRATIONS)))


@kernel
def _hold_out(
    target: Any,
    frequency: Any,
    steps: Any,
    tally: Any,
    folds: Any,
    nodes: Any,
    evidence: Any,
    kept: float,
    inverse: Any,
) -> None:
    """Leaving a step out needs no refit: the inverse of its probability is the posterior mean of each leaf's."""
    (counts, used), (fold, by_fold) = tally, folds  # a fold's counts by symbol follow their total
    for i, node in enumerate(nodes):
        own = steps[node.start : node.end]
        entries = used[: _count(target, 0, own, tally)]
        for t in own if len(fold) else own[:0]:
            by_fold[fold[t], 0] += 1
            by_fold[fold[t], target[t] + 1] += 1
        for c, concentration in enumerate(_CONCENTRATIONS):
            if i < len(evidence):
                reached = math.exp(_evidence(node, c) - evidence[i]) / len(_CONCENTRATIONS)
            else:
                reached = nodes[node.parent].passing[c]
            stopping = reached / (1 + math.exp(node.as_split[c] - node.as_leaf[c])) if reached else 0.0
            node.passing[c] = reached - stopping
            if stopping > 1e-15:
                for t in own:
                    base, alike, total = frequency[target[t]], counts[target[t] + 1], len(own)
                    if len(fold):
                        alike, total = alike + 1 - by_fold[fold[t], target[t] + 1], total + 1 - by_fold[fold[t], 0]
                    out = 1 - kept * alike / (alike + concentration + 1)
                    ratio = base * (total - out + concentration) / (alike - out + concentration * base)
                    inverse[t] += stopping * (ratio if i or len(evidence) > 1 else 1.0)
        for entry in entries:
            counts[entry] = 0
        for t in own if len(fold) else own[:0]:
            by_fold[fold[t], 0] = by_fold[fold[t], target[t] + 1] = 0
