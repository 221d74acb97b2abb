"""A predictor for any alphabet: the Bayesian average over all context trees (Willems, Shtarkov and Tjalkens 1995).

A node holds the steps that share their most recent symbols, and splits on the next older one with prior probability
1/2. A leaf has a Dirichlet prior centred on the target's overall frequencies, whose concentration is averaged over too.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from orexis.core.arrays import Index, Records
from orexis.core.compiling import inlined, kernel, summing_kernel
from orexis.measures.estimator.series import Codes, Floats
from orexis.measures.estimator.tape import Fit

_CONCENTRATIONS = (0.25, 1.0, 4.0, 16.0, 64.0, 256.0)
_KINDS = len(_CONCENTRATIONS)
_FEWEST_TO_SPLIT = 6
# Among more symbols than this, even a sliver of a step would outweigh its symbol's prior, and so predict itself.
_MANY_SYMBOLS = 16
_LONG_UNIT = 100  # steps
_FOLD_BITS = 6
_NEGLIGIBLE = 1e-15  # a posterior probability
_MOST_REMEMBERED = 2**16  # pairs of a symbol and a count

# A node's steps are `steps[start:end]`. Indices are unsigned, so that kernels needn't check their sign.
_NODE = np.dtype([(name, np.uint32) for name in ("start", "end", "parent", "depth")] + [("next", np.int32)])


def fit_trees(
    streams: Codes, contexts: Sequence[tuple[int, int]], scored: Codes, borders: Codes, places: Codes | None = None
) -> Fit:
    """A tree for each unit's positions, `scored[borders[u] : borders[u + 1]]`, that predicts the first of `streams`.

    It splits on `contexts`, each a stream and a lag. A lone unit's root predicts by the overall frequencies.
    With `places` in a schedule, a step is held out together with all those in its place.
    """
    count, roots, length = len(scored), len(borders) - 1, streams.shape[1]
    nodes, steps = np.empty(2 * count + roots, _NODE), scored.astype(np.uint32)  # at most a leaf for each step
    for name, first in {"start": borders[:-1], "end": borders[1:], "depth": 0, "next": np.arange(roots) - 1}.items():
        nodes[:roots][name] = first
    spare, tally = np.empty((2, count), np.uint32), np.zeros((2, int(streams.max()) + 3), np.uint32)
    nodes = nodes[: _grow(streams, np.array(contexts, np.int64), steps, spare, tally, nodes, roots)]

    target = streams[0].take(steps).astype(np.uint32)
    frequency = np.bincount(target) / count
    by_node, evidence = np.zeros((len(nodes), _KINDS)), np.empty((roots, _KINDS))
    remembered = np.zeros((len(frequency) + 1, min(_MOST_REMEMBERED // len(frequency) + 2, count, 256), _KINDS))
    _weigh(target, frequency, tally, remembered, nodes, len(contexts), np.empty(_KINDS), by_node, evidence)
    overall = np.logaddexp.reduce(evidence, axis=1, keepdims=True)

    by_position, bits = np.empty(length), 0 if places is None else _FOLD_BITS
    if places is not None:
        by_position[scored] = places & (2**bits - 1)
        target = target << bits | by_position.take(steps).astype(np.uint32)
    cells, inverse = len(frequency) << bits, np.zeros(count)
    room = np.zeros((4, cells + 1), np.uint32), np.empty(cells), np.empty(_KINDS)
    # Not in the trees of many short units, whose counts are too few, nor where units may repeat each other's steps.
    keeps_a_share = places is None and (roots == 1 or count >= _LONG_UNIT * roots)
    _hold_out(target, bits, frequency, room, nodes, by_node, np.exp(evidence - overall), keeps_a_share, inverse)
    by_position[steps] = -np.log(inverse)
    return Fit(overall[:, 0] - math.log(_KINDS), by_position[scored])


@inlined
def _count(symbols: Codes, start: Index, end: Index, tally: Codes) -> np.uint64:
    """Counts `symbols[start:end]` into `tally[0]`. Lists those that occur in `tally[1]`, and says how many they are."""
    distinct = np.uint64(0)
    for t in range(np.uint64(start), np.uint64(end)):
        tally[1, distinct] = symbols[t]  # written even if it isn't new, which needs a spare place but no branch
        distinct += np.uint64(tally[0, symbols[t]] == 0)
        tally[0, symbols[t]] += 1
    return distinct


@kernel
def _grow(streams: Codes, contexts: Codes, steps: Codes, spare: Codes, tally: Codes, nodes: Records, roots: int) -> int:
    """Sorts `steps` into nodes, parents first. Gives the number of nodes."""
    counts, used, symbols, unsorted = tally[0], tally[1], spare[0], spare[1]
    # Depth first, through a stack linked by `next`, so that a branch's steps stay in the processor's cache.
    made, pending = roots, roots - 1
    while pending >= 0:
        i, node, pending = pending, nodes[pending], nodes[pending].next
        while node.end - node.start >= _FEWEST_TO_SPLIT and node.depth < len(contexts):
            stream, lag = streams[contexts[node.depth, 0]], np.uint64(contexts[node.depth, 1])
            size, start = np.uint64(node.end - node.start), np.uint64(node.start)
            for t in range(size):
                unsorted[t] = steps[start + t]
                symbols[t] = stream[unsorted[t] - lag] + 1  # since a gap is −1
            distinct = _count(symbols, 0, size, tally)
            if distinct == 1:  # which would tell nothing apart
                counts[used[0]], node.depth = 0, node.depth + 1
                continue
            for k in range(distinct):  # each count becomes the place where that child's next step goes
                child = nodes[made]
                child.start, child.end, child.parent, child.depth = start, start + counts[used[k]], i, node.depth + 1
                child.next, pending = pending, made
                counts[used[k]], start, made = start, np.uint64(child.end), made + 1
            for t in range(size):
                place = counts[symbols[t]]
                steps[place], counts[symbols[t]] = unsorted[t], place + 1
            for k in range(distinct):
                counts[used[k]] = 0
            break
    return made


@inlined
def _add_log_rising(total: Floats, sign: float, base: float, n: np.int64, remembered: Floats) -> None:
    """For each concentration c, of the product over i < n of c + i / base. Small nodes meet the same few often."""
    slot = n if n < len(remembered) else 0
    if slot == 0 or remembered[slot, 0] == 0:
        for c in range(_KINDS):
            prior = _CONCENTRATIONS[c] * base
            remembered[slot, c] = math.lgamma(prior + n) - math.lgamma(prior) - n * math.log(base)
    for c in range(_KINDS):
        total[c] += sign * remembered[slot, c]


@kernel
def _weigh(
    target: Codes,
    frequency: Floats,
    tally: Codes,
    remembered: Floats,
    nodes: Records,
    deepest: int,
    own: Floats,
    by_node: Floats,
    out: Floats,
) -> None:
    """Passes log evidence up to the roots, and so to `out`. Leaves `by_node` each one's chance of being a leaf."""
    for i in range(len(nodes) - 1, -1, -1):
        node, size = nodes[i], np.int64(nodes[i].end - nodes[i].start)
        for c in range(_KINDS):
            own[c] = 0.0
        if i or len(out) > 1:
            _add_log_rising(own, -1.0, 1.0, size, remembered[-1])
            for k in range(_count(target, node.start, node.end, tally)):
                symbol = tally[1, k]
                _add_log_rising(own, 1.0, frequency[symbol], np.int64(tally[0, symbol]), remembered[symbol])
                tally[0, symbol] = 0
        for c in range(_KINDS):
            as_split, by_node[i, c] = by_node[i, c], 1.0
            if size >= _FEWEST_TO_SPLIT and node.depth < deepest:
                odds = math.exp(-abs(own[c] - as_split))
                by_node[i, c] = (1.0 if own[c] > as_split else odds) / (1 + odds)
                own[c] = max(own[c], as_split) + math.log((1 + odds) / 2)
            if i < len(out):
                out[i, c] = own[c]
            else:
                by_node[node.parent, c] += own[c]


@inlined
def share_kept(alike: float | Codes, concentration: float, alphabet: int) -> Any:
    """How much of a step stays in its own count, where `alike` steps have its context and symbol.

    A step left out reads low by as much as one left in reads high. So where counts outweigh the prior, half stays.
    """
    return (alike - 1 + min(_MANY_SYMBOLS / alphabet, 1.0)) / (alike + concentration + 1) / 2


@summing_kernel
def _hold_out(
    cells: Codes,
    bits: int,
    frequency: Floats,
    room: tuple[Codes, Floats, Floats],
    nodes: Records,
    by_node: Floats,
    by_root: Floats,
    keeps: bool,
    inverse: Floats,
) -> None:
    """Leaving a step out needs no refit: the inverse of its probability is the posterior mean of each leaf's.

    A step's cell is its symbol, and then `bits` for its fold. `by_node` becomes the chance of passing through each.
    """
    tally, by_cell, stopping = room
    counts, used, by_symbol, by_fold, folds = tally[0], tally[1], tally[2], tally[3], (1 << bits) - 1
    for i in range(len(nodes)):
        node, weight = nodes[i], 0.0
        for c in range(_KINDS):
            reached = by_root[i, c] if i < len(by_root) else by_node[node.parent, c]
            reached = reached if reached > _NEGLIGIBLE else 0.0
            stopping[c] = reached * by_node[i, c]
            by_node[i, c], weight = reached - stopping[c], weight + stopping[c]
        if weight < _NEGLIGIBLE:
            continue
        distinct = _count(cells, node.start, node.end, tally)
        for k in range(distinct):
            by_symbol[used[k] >> bits] += counts[used[k]]
            by_fold[used[k] & folds] += counts[used[k]]
        for k in range(distinct):
            cell, ratio = used[k], 0.0
            base, alike, total = frequency[cell >> bits], float(by_symbol[cell >> bits]), float(node.end - node.start)
            if bits:
                alike, total = alike + 1 - counts[cell], total + 1 - by_fold[cell & folds]
            for c, concentration in enumerate(_CONCENTRATIONS):
                out = 1 - keeps * share_kept(alike, concentration, len(frequency))
                ratio += stopping[c] * (total - out + concentration) / (alike - out + concentration * base)
            by_cell[cell] = base * ratio if i or len(by_root) > 1 else weight
        for t in range(np.uint64(node.start), np.uint64(node.end)):
            inverse[t] += by_cell[cells[t]]
        for k in range(distinct):
            counts[used[k]] = by_symbol[used[k] >> bits] = by_fold[used[k] & folds] = 0
