"""The rewards that pay alike for steps of equal fitness: those that a search's baseline chooses from."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_MOST_LEVELS = 8  # with more, fitness may tell most steps apart, so only a multiple of it and a constant count
_NOTHING = 1e-9
_DROWNED = 0.1  # the share of a row's pay below which a search would hardly feel fitness beside it


def rows_of_fitness_alone(
    vectors: Array, fitness: Array, groups: NDArray[np.bool_], known: Sequence[Sequence[float]]
) -> list[list[float]]:
    """A basis whose mixes from −1 to 1 keep each weight within ±1.

    `vectors` and `fitness` are by kind of step. Each of `groups` marks one feature's weights. Rows that are `known`
    come first, and then those that need only one feature.
    """
    levels = np.unique(fitness)
    shapes = fitness[:, np.newaxis] == levels if len(levels) <= _MOST_LEVELS else np.c_[fitness, np.ones(len(fitness))]
    shapes = np.linalg.qr(1.0 * shapes)[0]
    alone = sorted((_basis(vectors, shapes, each) for each in groups), key=len, reverse=True)
    rows, paid = [], np.zeros((len(fitness), 0))
    for row in [*map(np.array, known), *np.vstack([*alone, _basis(vectors, shapes, groups.sum(axis=0) > 0)])]:
        new = (pays := vectors @ row) - paid @ (paid.T @ pays)
        if np.abs(new).max() > _NOTHING * (np.abs(vectors) @ np.abs(row)).max():
            rows.append(row / np.abs(row).max() * np.sign(row[row != 0][0]))
            paid = np.c_[paid, new / np.linalg.norm(new)]
    rows.sort(key=lambda row: np.flatnonzero(row)[0])
    return [[float(f"{each:.9g}") for each in row] for row in _scaled(np.array(rows), vectors)] if rows else []


def _basis(vectors: Array, shapes: Array, chosen: NDArray[np.bool_]) -> Array:
    """Of the `chosen` weights that pay a mix of the orthonormal `shapes`. Rows share no weight where they needn't."""
    from scipy.linalg import qr

    sizes = np.abs(vectors).max(axis=0)
    used = np.flatnonzero(chosen & (sizes > 0))
    columns = vectors[:, used] / sizes[used]
    rest = columns - shapes @ (shapes.T @ columns)
    squares, directions = np.linalg.eigh(rest.T @ rest)
    null = directions[:, squares < _NOTHING].T
    rows = np.zeros((len(null), len(sizes)))
    if len(null):
        pivots = np.sort(qr(null, mode="r", pivoting=True)[1][: len(null)])
        solved = np.linalg.solve(null[:, pivots], null)
        rows[:, used] = np.where(np.abs(solved) > _NOTHING, solved, 0) / sizes[used]
    return rows


def _scaled(rows: Array, vectors: Array) -> Array:
    """A constant shrinks to the size of fitness that comes in small units, and rows that overlap share their room."""
    pays = vectors @ rows.T
    most, is_constant = np.abs(pays).max(axis=0), np.ptp(pays, axis=0) == 0
    if not is_constant.all() and (from_fitness := most[~is_constant].max()) < _DROWNED * most.max():
        rows = rows * np.where(is_constant, from_fitness / most, 1)[:, np.newaxis]
    crowding = (np.abs(rows).sum(axis=0) * (rows != 0)).max(axis=1, keepdims=True)
    return np.asarray(rows / np.maximum(crowding, 1) + 0.0)
