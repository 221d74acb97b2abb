"""Exact entropies, by enumerating histories and merging those that lead to the same belief about the state."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from orexis.core.numbering import Indices, number_rows, ragged
from orexis.core.random_streams import draw
from orexis.measures.profiles.definitions import Entropy

# The most rows in one step, which bounds memory, and in all, which bounds time.
_QUICK, _THOROUGH = (4e6, 2e7), (2e7, 3e8)
_STEP_WORK = 2_000  # a step's fixed cost, in rows
_KEPT_BITS = np.uint64(2**64 - 2**10)  # beliefs merge when they agree to 13 figures


class TooLargeError(Exception):
    """Says at which step the enumeration gave up."""


class Step(NamedTuple):
    """All that can happen in one step. The transitions from state `s` are `offsets[s]:offsets[s + 1]`."""

    offsets: Indices
    probability: NDArray[np.float64]
    next_state: Indices
    streams: dict[int, NDArray[np.generic]]


class Chain(Protocol):
    """An agent in a world, as a Markov chain whose states are numbered afresh at each step."""

    def start(self) -> tuple[Indices, NDArray[np.float64]]:
        """For each first state, a number for what is given about it, and its probability."""

    def work(self, t: int) -> int:
        """About what step `t` will cost, in rows."""

    def step(self, t: int, streams: set[int]) -> Step:
        """Called for each step in turn. It must give at least these `streams`."""


class Beliefs(NamedTuple):
    """The joint distribution of the state and the `context`: what the predictor has been told."""

    context: Indices
    state: Indices
    probability: NDArray[np.float64]


class _Allowance:
    """Gives up on work that outgrows its limits, as soon as its growth shows that it will."""

    def __init__(self, rows_a_step: float, rows: float) -> None:
        self._most, self._left = rows_a_step, rows
        self._sizes = [np.inf, np.inf]

    def spend(self, size: int, t: int, last: int) -> None:
        """`last` is the step that this growth may go on to."""
        earlier, previous = self._sizes
        self._sizes, self._left = [previous, size], self._left - size - _STEP_WORK
        growth = max(min(size / previous, previous / earlier if earlier < np.inf else 1), 1)
        is_settled = size > self._most / 50  # small counts often level off
        final = size * growth ** min(last - t, 8) if is_settled else size
        if final > self._most or (size + _STEP_WORK) * (last - t) > self._left:
            raise TooLargeError(t)


def enumerate_mean(
    chains: Iterable[Chain], weights: NDArray[np.float64], entropies: Sequence[Entropy], thorough: bool
) -> list[NDArray[np.float64]]:
    """Each entropy at each of its steps, as a weighted mean over the chains. Unless `thorough`, it must be quick."""
    rows_a_step, rows = _THOROUGH if thorough else _QUICK
    found = [_enumerate(chain, entropies, _Allowance(rows_a_step, rows / len(weights))) for chain in chains]
    return [weights @ np.array(each) for each in zip(*found, strict=True)]


def _enumerate(chain: Chain, entropies: Sequence[Entropy], allowance: _Allowance) -> list[list[float]]:
    context, probability = chain.start()
    beliefs = dict.fromkeys(entropies, Beliefs(context, np.arange(len(context)), probability))
    found: dict[Entropy, list[float]] = {each: [] for each in entropies}
    last = max(each.steps[-1] for each in entropies)
    fan = 1.0
    for t in range(1, last + 1):
        rows = max(len(each.state) for each in beliefs.values())
        allowance.spend(int(rows * fan) + chain.work(t), t, last)
        step = chain.step(t, {stream for each in beliefs for stream in (each.target, *each.given(t))})
        fan = len(step.probability) / (len(step.offsets) - 1)

        before, beliefs, updated = beliefs, {}, {}
        for each, belief in before.items():
            given = each.given(t)
            if t in each.steps:
                found[each].append(_entropy(belief, step, each.target, [x for x in given if x < each.target]))
            if t < each.steps[-1]:
                # Predictors that have been told the same so far share their beliefs.
                if (key := (id(belief), frozenset(given))) not in updated:
                    updated[key] = _update(belief, step, given)
                beliefs[each] = updated[key]
    return [found[each] for each in entropies]


def _follow(beliefs: Beliefs, step: Step) -> tuple[Indices, Indices, NDArray[np.float64]]:
    """Each context with each transition that may follow it, and the pair's probability."""
    first = step.offsets[beliefs.state]
    row, transition = ragged(first, step.offsets[beliefs.state + 1] - first)
    return beliefs.context[row], transition, beliefs.probability[row] * step.probability[transition]


def _entropy(beliefs: Beliefs, step: Step, target: int, earlier: Iterable[int]) -> float:
    """H(target | context, the `earlier` streams of this step)."""
    context, transition, probability = _follow(beliefs, step)
    for stream in earlier:
        context = number_rows(context, step.streams[stream][transition])[0]
    pair, example = number_rows(context, step.streams[target][transition])
    joint = np.bincount(pair, probability)
    marginal = np.bincount(context[example], joint)[context[example]]
    return float(joint[joint > 0] @ np.log2(marginal[joint > 0] / joint[joint > 0]))


def _update(beliefs: Beliefs, step: Step, given: Iterable[int]) -> Beliefs:
    context, transition, probability = _follow(beliefs, step)
    context = number_rows(context, *(step.streams[stream][transition] for stream in given))[0]
    told = _summed(context, step.next_state[transition], probability)

    # Contexts with the same belief have the same future. A belief's fingerprint is the sum of its entries' hashes.
    belief = told.probability / np.bincount(told.context, told.probability)[told.context]
    rounded = (belief.view(np.uint64) + np.uint64(2**9)) & _KEPT_BITS
    fingerprint = np.zeros(int(told.context.max()) + 1, np.uint64)
    np.add.at(fingerprint, told.context, draw(draw(rounded, np.uint64(1)), told.state.view(np.uint64)))
    merged, distinct = number_rows(fingerprint)
    return told if len(distinct) == len(merged) else _summed(merged[told.context], told.state, told.probability)


def _summed(context: Indices, state: Indices, probability: NDArray[np.float64]) -> Beliefs:
    pair, example = number_rows(context, state)
    total = np.bincount(pair, probability).astype(np.float64, copy=False)
    example = example[total > 0]
    return Beliefs(context[example], state[example], total[total > 0])
