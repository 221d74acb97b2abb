"""The orders in which context trees may split on the past, including one that the data suggest."""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import combinations, islice, zip_longest
from typing import NamedTuple

import numpy as np

from orexis.core.compiling import kernel
from orexis.measures.estimator.predictors.task_rules import task_rules
from orexis.measures.estimator.series import Codes, Floats, Series, joined_codes
from orexis.measures.estimator.tape import Tape

_DEEPEST, _DEEPEST_SUGGESTED = 16, 6
_PAIRED_LAGS = 8
_CUED_LAGS = 3
_WIDE_LAGS = 2
_LONGEST_LEAD = 64
_SCREENED_STEPS = 4_000
_MOST_CELLS = 2**21
_MOST_PAIRS = 400
_CONCENTRATION = 2.0


class Context(NamedTuple):
    """A symbol to split on: that of one of the streams, so many positions back, or ahead if that is negative."""

    stream: int
    lag: int


class Order(NamedTuple):
    level: int
    contexts: list[Context]
    cost: float = 0.0  # in nats, of having chosen it


class Contexts:
    """The first of the `streams` is the target. If `is_coarse`, numbers are in a few bins."""

    def __init__(self, tape: Tape, is_coarse: bool) -> None:
        def view(series: Series, merged: int = 2) -> Codes:
            return series.bins // merged if is_coarse and series.bins is not None else series.symbols

        self._tape, reach = tape, min(tape.reach, _WIDE_LAGS) if tape.is_wide else tape.reach
        streams = [view(tape.target, 1), *(view(each.series) for each in tape.channels)]
        # By level, lists of contexts that go back in time.
        self._pasts = [(0, [Context(0, lag) for lag in range(1, reach + 1)])]
        for stream, channel in enumerate(tape.channels, 1):
            lags = range(0, -min(reach, _LONGEST_LEAD), -1) if channel.is_future else range(reach + 1 - channel.delay)
            self._pasts.append((channel.level, [Context(stream, lag) for lag in lags]))
        self._cued: list[tuple[int, list[Context]]] = []
        if by_cue := tape.by_cue:
            cued = [(tape.cue_level, by_cue.target, 1)]
            cued += [(each.level, each.series, 0) for each in by_cue.channels if not each.is_future]
            for level, series, first in cued:
                lags = range(first, min(first + _CUED_LAGS, by_cue.reach + 1))
                self._cued.append((level, [Context(len(streams) + i, 0) for i in range(len(lags))]))
                for lag in lags:
                    streams.append(np.zeros_like(streams[0]))
                    streams[-1][tape.scored] = view(series)[by_cue.scored - lag]
        self.streams = np.array(streams)
        self._screened = slice(None, None, -(-len(tape.scored) // _SCREENED_STEPS))  # of the scored steps
        self._symbols: dict[Context, Codes] = {}

    def orders(self) -> Iterator[Order]:
        future = {each.level for each in self._tape.channels if each.is_future}
        for level in range(self._tape.levels):
            new = [past for own_level, past in self._pasts if own_level == level]
            old = [past for own_level, past in self._pasts if own_level < level]
            if not new:
                continue
            together = _interleaved(new + old)
            yield Order(level, together[: _DEEPEST + _DEEPEST // 2 * (len(new + old) > 2)])
            if old and level not in future:
                yield Order(level, _interleaved(new)[:_DEEPEST])
            if cued := [past for own_level, past in reversed(self._cued) if own_level <= level]:
                yield Order(level, _interleaved(cued))
            best, cost = self._screen(new, old)
            if set(best) != set(together[: len(best)]):
                yield Order(level, list(dict.fromkeys(best + together))[:_DEEPEST_SUGGESTED], cost)
            yield from self._with_a_rule(level, together)
        if self._tape.period:  # each unit may have a pattern of its own, which the screens can't see
            phase = self._added(self._tape.timeline.step[self._tape.timeline.scored] % self._tape.period)
            yield Order(0, [phase, Context(0, 1)])

    def _with_a_rule(self, level: int, together: list[Context]) -> Iterator[Order]:
        """The task's rule that adds most to the latest symbols, if any is worth choosing."""
        tape = self._tape
        if tape.is_wide and level:
            return
        channels = [(i, each) for i, each in enumerate(tape.channels, 1) if each.level <= level and not tape.is_wide]
        latest = [Context(i, 0) for i, _ in sorted(channels, key=lambda each: -each[1].level)] or [Context(0, 1)]
        labels = [self.streams[i] for i, x in channels if x.series.bins is None and x.series.alphabet > 2]
        step, unit = (each[tape.timeline.scored] for each in (tape.timeline.step, tape.timeline.unit))

        def best_rule(steps: slice, within: Codes) -> tuple[int, float] | None:
            at = tape.scored[steps]
            joint = reduce(joined_codes, (self.streams[i, at - lag] for i, lag in latest), within[steps])
            symbols = np.array([joint, *task_rules(labels, at, step[steps], tape.reach)], np.int32)
            alone, *scores = _scores(symbols, self.streams[0, at], np.array([(0, i) for i in range(len(symbols))]))
            cost = math.log(len(symbols))
            return (int(np.argmax(scores)), cost) if max(scores, default=-math.inf) - cost > alone else None

        found = best_rule(self._screened, np.zeros_like(unit))
        if found is None and unit[-1] > unit[0]:  # a rule that is counterbalanced shows only within units
            found = best_rule(slice(_SCREENED_STEPS), unit)
        if found is not None:
            number, cost = found
            rule = self._added(next(islice(task_rules(labels, tape.scored, step, tape.reach), number, None)))
            yield Order(level, list(dict.fromkeys([rule, *latest, *together]))[:_DEEPEST_SUGGESTED], cost)

    def _screened_symbols(self, context: Context) -> Codes:
        """With 0 for a gap. Each level asks for those of the levels below again."""
        if context not in self._symbols:
            at = self._tape.scored[self._screened]
            self._symbols[context] = self.streams[context.stream].take(at - context.lag) + 1
        return self._symbols[context]

    def _added(self, symbols: Codes) -> Context:
        """A new stream, from its symbols by scored step."""
        self.streams = np.pad(self.streams, [(0, 1), (0, 0)])
        self.streams[-1, self._tape.scored] = symbols
        return Context(len(self.streams) - 1, 0)

    def _screen(self, new: list[list[Context]], old: list[list[Context]]) -> tuple[list[Context], float]:
        """The one context or pair that predicts best. This finds a long lag, or a parity that no one symbol shows."""
        listed, is_new = _interleaved(new + old), {each for past in new for each in past}
        number = {each: i for i, each in enumerate(listed)}
        near = [i for i, each in enumerate(listed) if abs(each.lag) <= _PAIRED_LAGS]
        pairs = (pair for pair in combinations(near, 2) if listed[pair[0]] in is_new or listed[pair[1]] in is_new)
        far = [(number[Context(0, 1)], number[each]) for past in new for each in past[_PAIRED_LAGS:]]
        singles = [(i, i) for i, each in enumerate(listed) if each in is_new]
        candidates = np.array([*singles, *islice(pairs, _MOST_PAIRS), *far])

        at = self._tape.scored[self._screened]
        symbols = np.array([self._screened_symbols(each) for each in listed])
        scores = _scores(symbols, self.streams[0, at], candidates)
        costs = np.log(np.where(np.arange(len(candidates)) < len(singles), len(singles), len(candidates)))
        best = int((scores - costs).argmax())
        return [listed[i] for i in dict.fromkeys(candidates[best])], float(costs[best])


def _interleaved(pasts: list[list[Context]]) -> list[Context]:
    return [each for step in zip_longest(*pasts) for each in step if each is not None]


def _scores(symbols: Codes, target: Codes, candidates: Codes) -> Floats:
    """The log evidence that the target depends on each candidate pair of rows of `symbols`."""
    sizes, frequency = symbols.max(axis=1).astype(np.int64) + 1, np.bincount(target) / len(target)
    counts = np.zeros(min(int(sizes.max()) ** 2 * (len(frequency) + 1), _MOST_CELLS), np.int32)
    scores = np.full(len(candidates), -np.inf)
    _score(symbols, sizes, target, frequency, candidates, counts, scores)
    return scores


@kernel
def _score(
    symbols: Codes, sizes: Codes, target: Codes, frequency: Floats, candidates: Codes, counts: Codes, scores: Floats
) -> None:
    """Skips a candidate whose table doesn't fit in `counts`."""
    width = np.uint64(len(frequency) + 1)  # a context's counts by target, after their total
    for c in range(len(candidates)):
        first, second = symbols[candidates[c, 0]], symbols[candidates[c, 1]]
        stride = 0 if candidates[c, 0] == candidates[c, 1] else sizes[candidates[c, 0]]
        cells = sizes[candidates[c, 1]] * max(stride, 1) * (len(frequency) + 1)
        if cells > len(counts):
            continue
        score, odds = 0.0, 1.0
        for t in range(len(target)):
            row = np.uint64(first[t] + stride * second[t]) * width
            cell, base = row + np.uint64(target[t] + 1), frequency[np.uint64(target[t])]
            odds *= (counts[cell] + _CONCENTRATION * base) / ((counts[row] + _CONCENTRATION) * base)
            counts[cell] += 1
            counts[row] += 1
            if t % 64 == 63:
                score, odds = score + math.log(odds), 1.0
        scores[c] = score + math.log(odds)
        if cells < 8 * len(target):
            for i in range(cells):
                counts[i] = 0
        else:
            for t in range(len(target)):
                row = np.uint64(first[t] + stride * second[t]) * width
                counts[row] = counts[row + np.uint64(target[t] + 1)] = 0
