"""Directed information by context-tree weighting.

This is the third estimator of Jiao, Permuter, Zhao, Kim and Weissman 2013, "Universal estimation of directed
information": the mean divergence between the target's predictions with and without the source. It is never negative.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from orexis.core.arrays import Doubles, Index, Records
from orexis.core.compiling import inlined, kernel
from orexis.core.errors import InputError, whole_number
from orexis.core.numbering import Indices, number_rows
from orexis.measures.classical.sequences import Codes
from orexis.measures.classical.spans import LONGEST_HISTORY, Spans, batches, scored_spans

DEEPEST = 256
_MOST_NODES = 2**26  # of 32 bytes each
_MOST_WORK = 2 * 10**11  # steps × contexts × symbols, which is some minutes

# A pair of symbols leads two nodes down, by its source symbol and then its target symbol. The node so reached counts
# the pair as an outcome in `followed`, and is also the context that is longer by that pair. Children form a list.
_NODE = np.dtype(
    [
        ("symbol", "i4"),
        ("child", "i4"),
        ("sibling", "i4"),
        ("followed", "i4"),
        ("visits", "i8"),
        ("log_odds", "f8"),  # that the context needs to be no longer
    ]
)
_NONE, _JOINT_ROOT, _OWN_ROOT = range(3)  # node `_NONE` holds the number of nodes in use, as its `visits`
_WORK_PER_BATCH = 2**16


def ctw_rate(target: Codes, source: Codes, *, depth: int, delay: int, runs: ArrayLike | None = None) -> float:
    """Bits a step, or NaN with no data. The arguments are as for `plugin_rate`.

    Each target symbol is paired with the source symbol that is `delay` steps older. Contexts hold up to `depth` pairs.
    """
    depth, delay = whole_number("depth", depth, 0, DEEPEST), whole_number("delay", delay, 0, LONGEST_HISTORY)
    spans = scored_spans(target, source, depth + delay, runs)
    if not len(spans):
        return math.nan
    (y, y_size), (x, x_size) = _alphabet(target), _alphabet(source)
    if min(x_size, y_size) == 1:
        return 0.0
    steps = int(np.sum(spans[:, 1] - spans[:, 0]))
    if steps * (depth + 1) * (x_size + y_size) > _MOST_WORK:
        raise _too_large(depth, steps, max(x_size, y_size))
    x, no_source = np.roll(x, delay), np.zeros(len(x), np.int64)
    nodes, path, chances = np.zeros(3, _NODE), np.empty(depth + 1, np.int64), np.empty((2, y_size))
    nodes["visits"][_NONE] = len(nodes)
    bits = 0.0
    for batch in batches(spans, _WORK_PER_BATCH // (depth + 1)):
        if len(nodes) < (needed := nodes["visits"][_NONE] + 8 * min(_WORK_PER_BATCH, steps * (depth + 1))):
            if needed > _MOST_NODES:
                raise _too_large(depth, steps, max(x_size, y_size))
            nodes, full = np.zeros(2 ** int(needed - 1).bit_length(), _NODE), nodes
            nodes[: len(full)] = full
        bits += _divergence(nodes, x, no_source, y, x_size, batch, path, chances)
    return max(0.0, bits / steps)


def _too_large(depth: int, steps: int, symbols: int) -> InputError:
    return InputError(
        f"A history of {depth} over {steps:,} steps and {symbols:,} symbols is too large a tree for ctw. "
        "Use a shorter history, fewer symbols or the default estimator."
    )


def _alphabet(codes: Codes) -> tuple[Indices, int]:
    """Renumbers the codes, since one that never occurs must get no share of the prior."""
    known, numbers = codes >= 0, np.zeros(len(codes), np.int64)
    numbers[known], firsts = number_rows(codes[known].astype(np.int64))
    return numbers, len(firsts)


@inlined
def _child(nodes: Records, parent: Index, symbol: int) -> np.int64:
    """Makes the child if there is none."""
    child = np.int64(nodes[parent].child)
    while child != _NONE and nodes[child].symbol != symbol:
        child = np.int64(nodes[child].sibling)
    if child == _NONE:
        child = nodes[_NONE].visits
        nodes[_NONE].visits += 1
        nodes[child].symbol, nodes[child].sibling, nodes[parent].child = symbol, nodes[parent].child, child
    return child


@inlined
def _predict_and_learn(
    nodes: Records, root: int, x: Indices, y: Indices, x_size: int, t: int, path: Indices, chances: Doubles
) -> None:
    """Sets `chances[b]` to the weighted probability of the pair (`x[t]`, `b`), and then counts the true pair."""
    depth, path[0] = len(path) - 1, root
    for lag in range(1, depth + 1):
        path[lag] = _child(nodes, _child(nodes, path[lag - 1], x[t - lag]), y[t - lag])
    chances[:] = 0.0
    for level in range(depth, -1, -1):
        context, row = nodes[path[level]], _child(nodes, path[level], x[t])
        outcome = nodes[_child(nodes, row, y[t])]
        per_count = 1 / (context.visits + x_size * len(chances) / 2)  # Krichevsky and Trofimov add a half to each
        own, deeper = 1.0, 0.0
        if level < depth:
            odds = math.exp(min(context.log_odds, 500.0))
            own, deeper = odds / (1 + odds), 1 / (1 + odds)
            context.log_odds += math.log((outcome.followed + 0.5) * per_count / chances[y[t]])
        for b in range(len(chances)):
            chances[b] = deeper * chances[b] + own * per_count / 2
        seen = nodes[row].child
        while seen != _NONE:
            chances[nodes[seen].symbol] += own * per_count * nodes[seen].followed
            seen = nodes[seen].sibling
        outcome.followed += 1
        context.visits += 1


@kernel
def _divergence(
    nodes: Records,
    x: Indices,
    no_source: Indices,
    y: Indices,
    x_size: int,
    spans: Spans,
    path: Indices,
    chances: Doubles,
) -> float:
    bits, informed, alone = 0.0, chances[0], chances[1]
    for span in range(len(spans)):
        for t in range(spans[span, 0], spans[span, 1]):
            _predict_and_learn(nodes, _JOINT_ROOT, x, y, x_size, t, path, informed)
            _predict_and_learn(nodes, _OWN_ROOT, no_source, y, 1, t, path, alone)
            of_source = informed.sum()
            for b in range(len(alone)):
                bits += informed[b] / of_source * math.log2(informed[b] / of_source / alone[b])
    return bits
