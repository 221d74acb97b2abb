"""One level of a multilevel estimate (Giles 2008): what a larger filter adds to a smaller one's, on the same lives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.measures.profiles.definitions import Entropy, Quantity
from orexis.measures.profiles.filters import Filter, Filters

# A guess has guided filters alone, which never collapse. Only the top level needs the others, for its bounds.
LOW, HIGH, GAP, _GUESS = range(4)


class Batch(NamedTuple):
    lifetimes: int
    work: int
    sums: NDArray[np.float64]  # by power, row and column


class Level:
    """Its columns are each quantity's steps and then their sum. Its rows are `LOW`, `HIGH` and `GAP`."""

    def __init__(self, filters: Filters, quantities: Sequence[Quantity], particles: int, coarser: int) -> None:
        self._filters, self._quantities = filters, quantities
        self.particles, self._coarser, self._is_top = particles, coarser, True
        self.lifetimes, self._work, self._sums = 0, 0.0, np.zeros((2, 1, 1))

    @property
    def mean(self) -> NDArray[np.float64]:
        return np.asarray(self._sums[0] / self.lifetimes)

    @property
    def variance(self) -> NDArray[np.float64]:
        return np.asarray(np.maximum(self._sums[1] - self.lifetimes * self.mean**2, 0) / (self.lifetimes - 1))

    @property
    def cost(self) -> float:
        """The work of one lifetime, or at first a rough guess."""
        if self.lifetimes:
            return self._work / self.lifetimes
        entropies = [entropy for each in self._quantities for entropy in each.signs]
        filtered = sum(max(each.steps.stop - each.all_until, 0) for each in entropies)
        return 10 * self.particles * filtered + 4 * max(each.steps.stop for each in entropies)

    def demote(self) -> None:
        """For when a level is added above it."""
        self._is_top, self._work = False, self._work / 2
        self._sums[:, [LOW, HIGH]], self._sums[:, GAP] = self._sums[:, [_GUESS]], 0

    def add(self, batch: Batch) -> None:
        self.lifetimes, self._work = self.lifetimes + batch.lifetimes, self._work + batch.work
        self._sums = self._sums + batch.sums

    def sample(self, lifetimes: range) -> Batch:
        guess = self._terms(self.particles, True, True)
        low = self._terms(self.particles, True, not self._is_top)
        high = self._terms(self.particles, not self._is_top, True)
        coarse = self._terms(self._coarser, True, True) if self._coarser else [[] for _ in guess]
        needed = dict.fromkeys(each for terms in (*low, *high, *coarse) for _, each in terms)
        losses, work = self._filters.score(list(needed), lifetimes)

        def columns(estimate: list[list[tuple[float, Filter]]]) -> NDArray[np.float64]:
            parts = []
            for quantity, terms in zip(self._quantities, estimate, strict=True):
                steps = sum(
                    (sign * losses[each] for sign, each in terms), np.zeros((len(lifetimes), len(quantity.steps)))
                )
                parts += [steps, steps.sum(axis=1, keepdims=True)]
            return np.hstack(parts)

        below, above, base = columns(low), columns(high), columns(coarse)
        rows = np.array([below - base, above - base, above - below, columns(guess) - base])
        return Batch(len(lifetimes), work, np.array([rows.sum(axis=1), (rows**2).sum(axis=1)]))

    def _terms(self, particles: int, guides_added: bool, guides_subtracted: bool) -> list[list[tuple[float, Filter]]]:
        """Each quantity, as filters with their signs."""

        def filter_of(entropy: Entropy, sign: float) -> Filter:
            guided = guides_added if sign > 0 else guides_subtracted
            return Filter(entropy, 0, True) if entropy.has_whole_past else Filter(entropy, particles, guided)

        return [[(sign, filter_of(x, sign)) for x, sign in each.signs.items()] for each in self._quantities]
