"""A predictor for any alphabet: the Bayesian average over all context trees (Willems, Shtarkov and Tjalkens 1995).

A node holds the steps that share their most recent symbols, and a cell those of a node that have the same target. A
node splits on the next older symbol with prior probability 1/2. A leaf has a Dirichlet prior centred on the target's
overall frequencies, whose concentration is averaged over as well.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from orexis.information.tape import Fit
from orexis.logs.symbols import rank

_CONCENTRATIONS = np.array([0.25, 1, 4, 16, 64, 256])[:, np.newaxis]
_FEWEST_TO_SPLIT = 6

# A stream, and how many positions before the target to read it.
Context = tuple[NDArray[np.int64], int]


class _Level(NamedTuple):
    node_parent: NDArray[np.int64]
    node_count: NDArray[np.float64]
    cell_parent: NDArray[np.int64]
    cell_node: NDArray[np.int64]
    cell_count: NDArray[np.int64]
    cell_frequency: NDArray[np.float64]  # of the cell's target, over all steps


def fit_tree(target: NDArray[np.int64], scored: NDArray[np.int64], contexts: Sequence[Context]) -> Fit:
    levels, last_cell = _grow(target, scored, contexts)
    evidence, stops = _weigh(levels)
    total = np.logaddexp.reduce(evidence)

    # Leaving a step out needs no refit: its inverse probability is the posterior mean of each leaf's.
    reach, running, inverses = np.exp(evidence - total)[:, np.newaxis], np.zeros(len(levels[0].cell_count)), []
    for depth, (level, stop) in enumerate(zip(levels, stops, strict=True)):
        reach, prior = reach[:, level.node_parent], _CONCENTRATIONS * level.cell_frequency
        others = level.node_count[level.cell_node] - 1 + _CONCENTRATIONS
        inverse = level.cell_frequency * others / (level.cell_count - 1 + prior) if depth else 1.0
        running = running[level.cell_parent] + ((reach * stop)[:, level.cell_node] * inverse).sum(axis=0)
        inverses.append(running)
        reach = reach * (1 - stop)
    return Fit(float(total - np.log(len(evidence))), -np.log(np.concatenate(inverses)[last_cell]))


def _grow(
    target: NDArray[np.int64], scored: NDArray[np.int64], contexts: Sequence[Context]
) -> tuple[list[_Level], NDArray[np.int64]]:
    """The levels from the root down, and each step's deepest cell, numbered across all levels."""
    cell = rank(target[scored], int(target.max()) + 1)[1]
    counts = np.bincount(cell)
    root = np.zeros(1, np.int64), np.array([float(len(cell))])
    levels = [_Level(*root, np.arange(len(counts)), np.zeros_like(counts), counts, counts / len(cell))]
    last_cell, rows, earlier = cell.copy(), np.arange(len(cell)), 0
    for stream, lag in contexts:
        above = levels[-1]
        splits = (above.node_count >= _FEWEST_TO_SPLIT)[above.cell_node]
        if not splits.any():
            break
        if not splits.all():
            kept = splits[cell]
            rows, scored, cell = rows[kept], scored[kept], cell[kept]
        width = int(stream.max()) + 2  # a gap is a symbol too
        cells, cell = rank(cell * width + stream[scored - lag] + 1, len(splits) * width)
        parent, symbol = np.divmod(cells, width)
        nodes, node = rank(above.cell_node[parent] * width + symbol, len(above.node_count) * width)
        counts = np.bincount(cell)
        node_count = np.bincount(node, counts).astype(np.float64)
        levels.append(_Level(nodes // width, node_count, parent, node, counts, above.cell_frequency[parent]))
        earlier += len(splits)
        last_cell[rows] = earlier + cell
    return levels, last_cell


def _weigh(levels: list[_Level]) -> tuple[NDArray[np.float64], list[NDArray[np.float64]]]:
    """By concentration: the tree's evidence, and each node's posterior probability of being a leaf, if reached."""
    stops: list[NDArray[np.float64]] = []
    parents, evidence = np.zeros(0, np.int64), np.zeros((len(_CONCENTRATIONS), 0))
    for level in reversed(levels):
        nodes = len(level.node_count)
        as_leaf = np.zeros((len(_CONCENTRATIONS), 1)) if level is levels[0] else _leaf_evidence(level)
        either = np.logaddexp(as_leaf, _sum_by(parents, evidence, nodes))
        has_children = np.bincount(parents, minlength=nodes) > 0
        stops.insert(0, np.where(has_children, np.exp(as_leaf - either), 1))
        parents, evidence = level.node_parent, np.where(has_children, either - np.log(2), as_leaf)
    return evidence[:, 0], stops


def _leaf_evidence(level: _Level) -> NDArray[np.float64]:
    prior = _CONCENTRATIONS * level.cell_frequency
    cells = gammaln(level.cell_count + prior) - gammaln(prior) - level.cell_count * np.log(level.cell_frequency)
    nodes: NDArray[np.float64] = gammaln(level.node_count + _CONCENTRATIONS) - gammaln(_CONCENTRATIONS)
    return _sum_by(level.cell_node, cells, len(level.node_count)) - nodes


def _sum_by(group: NDArray[np.int64], rows: NDArray[np.float64], groups: int) -> NDArray[np.float64]:
    return np.array([np.bincount(group, row, groups) for row in rows], np.float64)
