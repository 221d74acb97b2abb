"""Summaries of the past that may bear on the answer to one question about the next target."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from orexis.logs.symbols import GAP
from orexis.measures.estimator.predictors import memories
from orexis.measures.estimator.predictors.memories import DECAYS, HIDDEN_STATES, SYMBOL_DECAYS
from orexis.measures.estimator.predictors.questions import MOST_QUESTIONS, Question, classes_of
from orexis.measures.estimator.series import Codes, Floats, Series, joined_codes
from orexis.measures.estimator.standard_scores import Rows
from orexis.measures.estimator.tape import Channel, Tape

_LAGS = 16
INTERACTING_LAGS = 2
_THRESHOLDS = ndtri(np.arange(2, 31) / 32)  # at which a response to a number may switch
FAR_LAG_Z = 5.5  # 4 standard errors, since neighbouring changes are correlated
_RUN_LENGTHS = np.c_[[2, 3, 4, 5, 6, 7, 9]]
_TINY = 1e-6
_ALIKE = 0.97  # a correlation above which numbers add nothing to their ranks


class Past:
    """The features of one question, at the steps where it is `asked`."""

    def __init__(self, tape: Tape, question: Question, asked: Codes) -> None:
        self._tape, self._question, self._rows = tape, question, tape.timeline.scored[asked]
        self._at, self._reach = tape.scored[asked], min(tape.reach, _LAGS)
        self._slot = np.full(len(tape.opens), -1, np.int32)
        self._slot[self._at] = np.arange(len(asked))
        self._answers = question.answers(tape.target)
        self._was = delayed(question.signed(tape.target), 1, 0)
        self._previous = delayed(classes_of(tape.target), 1)

    def own(self) -> Iterator[Rows]:
        """From the target's own past, and the time."""
        tape, was, at = self._tape, self._was, self._at
        # The time in the subject's whole log, and in this session, since all streams may drift with either.
        elapsed, age = tape.timeline.elapsed[self._rows], tape.timeline.step[self._rows]
        yield from (
            elapsed,
            np.sqrt(elapsed),
            np.exp(-np.outer([5, 12, 40], elapsed)),
            age.astype(np.float32),
            np.log1p(age),
        )
        yield from (self._lags(was, self._reach), was[at] * was[at - 1], self._traces(was))
        yield from (self._running(np.zeros_like(self._previous)), self._running(self._previous))
        if self._question.sides is None:  # for the spread
            moves = abs(was - delayed(was, 1, 0))
            yield self._far_lags(was, self._answers[at])
            yield from (self._lags(moves, INTERACTING_LAGS), self._traces(moves)[:3], was[at] ** 2)
        else:
            yield from self._runs()
        if tape.target.alphabet > 2:
            for stream in self._streams(tape.target):
                yield self._lags(delayed(stream, 1, 0), INTERACTING_LAGS)
            # The other stream may have weighed each symbol in its own way, and would hand that sum back.
            if tape.target.may_be_names and tape.target.alphabet <= MOST_QUESTIONS:
                yield self._symbol_traces(delayed(tape.target.symbols, 1), tape.target.alphabet)

    def _runs(self) -> Iterator[Rows]:
        """How long the target has repeated itself, and how long the run before that was. Many tasks count these."""
        position, previous = np.arange(len(self._previous)), self._previous
        start = np.maximum.accumulate(position * ((previous != np.roll(previous, 1)) | (previous == GAP)))
        lengths = (position - start + 1).astype(np.float32)
        length, before = lengths[self._at], lengths[start[self._at] - 1]
        runs = np.vstack([length > _RUN_LENGTHS, np.log(length), np.log(before), (length == 1) / before])
        yield from (runs, runs * self._was[self._at].astype(np.float32))

    def cycles(self) -> Iterator[Rows]:
        """From any that the target has."""
        step = self._tape.timeline.step[self._rows]
        for frequency in self._tape.frequencies:
            waves = np.array([np.sin(2 * np.pi * frequency * step), np.cos(2 * np.pi * frequency * step)])
            yield from (waves, waves * (step - step.mean()))  # the second pair puts the frequency right
        if self._tape.period:
            yield from self._phases(self._tape.period)

    def _phases(self, period: int) -> Iterator[Rows]:
        """From the step's phase: the mean answer there among all sessions, and so far in this one."""
        phase, answers = self._tape.timeline.step[self._rows] % period, self._answers[self._at]
        counts = np.bincount(phase)
        means = ((np.bincount(phase, answers) + answers.mean()) / (counts + 1))[phase]
        yield means if self._question.sides is None else _log_odds(means)
        angles = 2 * np.pi * np.outer([1, 2], phase) / period
        yield from (np.sin(angles), np.cos(angles))
        context = np.full(len(self._slot), GAP, np.int32)
        context[self._at] = phase
        yield self._running(context)

    def latest(self, channel: Channel) -> Iterator[Rows]:
        for stream in self._streams(channel.series):
            yield self._lags(stream, INTERACTING_LAGS + 1 - channel.delay)

    def of(self, channel: Channel, errors: Floats) -> Iterator[Rows]:
        """From a channel, alone and together with the target's past."""
        was, at, symbols = self._was, self._at, channel.series.symbols
        if not self._tape.timeline.has_tiny_units:  # whose own weights would be learned only as they end
            yield from (self._running(symbols), self._running(self._with_previous(symbols)))
        if self._question.sides is None and channel.series.may_be_names:
            yield from self._last_seen(symbols)
        before = symbols[at - 1]
        repeats = np.where(symbols[at] == before, 1.0, -1.0) * (before != GAP)
        yield from (repeats, repeats * was[at])
        if channel.delay == 0 and not channel.is_cue and channel.series.bins is None:
            yield from self._habits(symbols)
        streams = self._streams(channel.series)
        if channel.series.values is not None:
            yield from self._distances(channel.series.values)
            yield self._lags(channel.series.values**2, INTERACTING_LAGS)
            steps = np.sign(streams[0][at] - _THRESHOLDS[:, np.newaxis], dtype=np.float32)
            yield from (steps, steps * was[at].astype(np.float32))
        if channel.series.alphabet > 2:  # what each symbol does to the answer, and to repeating the last one
            streams += [self._effects(symbols, errors), self._effects(symbols, errors * was[at])]
        for saw in streams:
            # With the target of the same step: a choice with its outcome.
            together = was * delayed(saw, 1 - channel.delay, 0)
            fared = self._traces(together)
            yield from (self._lags(saw, self._reach + 1 - channel.delay), self._traces(saw))
            yield from (self._lags(together, INTERACTING_LAGS), fared)
            if self._question.sides is None:
                yield self._far_lags(saw, errors)
            if channel.delay == 0:  # an action's payoff may depend on how that action has fared
                yield saw[at].astype(np.float32) * fared
            elif self._question.sides is not None:
                yield self._advantages(saw, self._question.sides, 0.0)
        if channel.delay and channel.series.alphabet == 2 and self._question.sides is not None:
            # A learner may start by expecting either outcome, and may be greedy.
            for first in (-1.0, 0.0, 1.0):
                advantages = self._advantages(streams[0], self._question.sides, first)[: len(DECAYS)]
                yield from (np.sign(advantages), advantages) if first else (np.sign(advantages),)

    def _habits(self, symbols: Codes) -> Iterator[Rows]:
        """Whether a move keeps to how the player has been staying and switching, which an opponent can exploit."""
        before = delayed(symbols, 1)
        stays = np.where(symbols == before, 1.0, -1.0) * (before != GAP) * (symbols != GAP)
        for habit in (stays, stays * self._was):
            yield habit[self._at].astype(np.float32) * self._traces(delayed(habit, 1, 0))[: len(DECAYS) + 2]

    def _distances(self, numbers: Floats) -> Iterator[Rows]:
        """How far the target's last position was from where the numbers put it (Engle and Granger 1987).

        Two streams of intervals or of speeds keep in step by their running totals, so those are compared too.
        """
        target, at = self._tape.target, self._at
        if target.values is None:
            return
        pairs = [(self._tape.running_totals(numbers)[at], self._tape.running_totals(target.values)[at - 1])]
        pairs += [] if target.positions is None else [(numbers[at], target.positions[at - 1])]
        for now, last in pairs:
            yield from (now - last * (now @ last) / (last @ last + _TINY), last)

    def _with_previous(self, symbols: Codes) -> Codes:
        """Each symbol and the previous target, as one symbol."""
        return joined_codes(self._previous - GAP, symbols).astype(np.int32)

    def _streams(self, series: Series) -> list[Floats]:
        """A series as amounts: its numbers, or a sign for each of its commonest symbols."""
        if series.values is not None and series.scores is not None:
            is_alike = series.values @ series.scores > _ALIKE * (series.scores @ series.scores)
            is_exact = self._question.sides is None  # an amount may be an exact sum of others
            return [series.scores] if is_alike and not is_exact else [series.scores, series.values]
        most = 8 if classes_of(self._tape.target).max() <= 8 else 2  # few, if there is much to predict
        featured = range(1 if series.alphabet == 2 else min(series.alphabet, most))  # of two symbols, one says it all
        return [np.where(series.symbols == each, 1.0, -1.0 * (series.symbols != GAP)) for each in featured]

    def _lags(self, stream: Floats, count: int) -> Rows:
        out = self._room(count)
        memories.fill_lags(stream, self._at, out)
        return out

    def _far_lags(self, stream: Floats, amounts: Floats) -> Rows:
        """Those two beyond the usual lags whose changes go most with the amounts', if any does beyond chance."""
        lags, changes = np.arange(self._reach, self._tape.reach + 1), np.zeros(len(stream))
        changes[self._at[1:]] = np.diff(amounts)
        moves = np.diff(stream, prepend=0)
        products = np.array([changes[lag:] @ moves[:-lag] for lag in lags])
        z = abs(products) / (np.linalg.norm(changes) * np.linalg.norm(moves[self._at]) + 1e-12) * np.sqrt(len(amounts))
        best = np.argsort(-z, kind="stable")[:2]
        return np.asarray(stream[self._at - np.c_[lags[best[z[best] > FAR_LAG_Z]]]], np.float32)

    def _room(self, rows: int) -> Rows:
        return np.empty((rows, len(self._at)), np.float32)

    def _traces(self, stream: Floats) -> Rows:
        out = self._room(len(DECAYS) + len(HIDDEN_STATES))
        memories.fill_traces(stream, self._tape.opens, self._slot, np.zeros(len(out)), out)
        return out

    def _symbol_traces(self, symbols: Codes, alphabet: int) -> Rows:
        out = self._room(alphabet * len(SYMBOL_DECAYS))
        memories.fill_symbol_traces(symbols, self._tape.opens, self._slot, np.zeros(len(out)), out)
        return out

    def _advantages(self, outcome: Floats, sides: Floats, first: float) -> Rows:
        out, values = self._room(len(DECAYS) * (1 + (len(sides) > 2))), np.zeros((len(DECAYS), len(sides)))
        memories.fill_advantages(self._previous, outcome, sides, first, self._tape.opens, self._slot, values, out)
        return out

    def _running(self, context: Codes) -> Rows:
        """The recent mean in the same context, or its log odds."""
        out, tallies = self._room(len(DECAYS)), np.zeros((int(context.max()) + 2, 2 * len(DECAYS) + 1))
        overall = float(self._answers[self._at].mean())
        memories.fill_means(self._answers, overall, context, self._tape.opens, self._slot, tallies, out)
        return out if self._question.sides is None else _log_odds(out)

    def _last_seen(self, context: Codes) -> Iterator[Rows]:
        """What an amount last was in the same context, which matters the less the longer ago that was."""
        out, memory = self._room(3), np.zeros((int(context.max()) + 2, 3))
        memories.fill_last_seen(self._answers, context, self._tape.opens, self._slot, memory, out)
        values, age = out[:2], out[2]
        yield from (values, values * np.exp(-age / 20), age == 0, np.log(np.maximum(age, 1)))

    def _effects(self, symbols: Codes, errors: Floats) -> Floats:
        out = np.zeros(len(symbols))
        memories.fill_effects(symbols, errors, self._slot, np.zeros((int(symbols.max()) + 1, 2)), out)
        return out


def _log_odds(chances: Rows) -> Rows:
    return np.log((chances + _TINY) / (1 + _TINY - chances))


def delayed(stream: NDArray[Any], steps: int, fill: int = GAP) -> NDArray[Any]:
    return np.append(np.full(steps, fill, stream.dtype), stream[: len(stream) - steps])
