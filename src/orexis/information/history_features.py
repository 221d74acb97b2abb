"""Summaries of the past that may bear on whether the next target is one given symbol."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.compiling import kernel
from orexis.information.tape import Tape
from orexis.logs.symbols import GAP, rank

# The share of a trace that survives a step: memories of about 2, 4, 10, 40 and 400 steps.
_DECAYS = np.array([0.5, 0.75, 0.9, 0.975, 0.9975])
_INTERACTING_LAGS = 2
_PRIOR_STEPS = 10  # shrinks a rare symbol's effect

# A row for each feature, and a column for each step asked for. Single precision halves the time to scan them.
Rows = NDArray[np.floating[Any]]


def own_features(tape: Tape, symbol: int, at: NDArray[np.int64]) -> Rows:
    """From the target's own past, and the time."""
    was = _signed(tape.target, symbol)
    previous = _delayed(tape.target, 1)
    age, elapsed = tape.age[at], at / len(tape.target)
    others = [_signed(tape.target, other) for other in _featured(tape, tape.target) if other != symbol]
    return np.vstack(
        [
            # The time in the subject's whole log, and in this session, since both streams may drift with either.
            elapsed,
            np.sqrt(elapsed),
            age,
            np.log1p(age),
            _lags(was, at, 1, tape.reach),
            was[at - 1] * was[at - 2],
            _traces(_delayed(was, 1, 0), tape.age, at),
            _running_odds(tape, symbol, np.zeros_like(previous), at),
            _running_odds(tape, symbol, previous, at),
            *(_lags(other, at, 1, _INTERACTING_LAGS) for other in (others if tape.alphabets[0] > 2 else [])),
        ],
        dtype=np.float32,
    )


def source_features(tape: Tape, symbol: int, at: NDArray[np.int64], errors: NDArray[np.float64]) -> Rows:
    """From the source, alone and together with the target's past. `errors` are those made without the source."""
    was = _delayed(_signed(tape.target, symbol), 1, 0)
    previous, width = _delayed(tape.target, 1), tape.alphabets[1] + 1
    both = rank((previous + 1) * width + tape.source + 1, (int(previous.max()) + 2) * width)[1]
    rows = [_running_odds(tape, symbol, context, at) for context in (tape.source, both)]
    repeats = np.where(tape.source == (before := _delayed(tape.source, 1)), 1.0, -1.0) * (before != GAP)
    rows += [repeats[at], (repeats * was)[at]]
    streams = [_signed(tape.source, each) for each in _featured(tape, tape.source)]
    if tape.alphabets[1] > 2:  # what each symbol does to the choice, and to repeating the last one
        streams += [_effects(tape.source, at, errors), _effects(tape.source, at, errors * was[at])]
    for saw in streams:
        # With the target of the same step: a choice with its outcome.
        together = was * _delayed(saw, 1 - tape.source_delay, 0)
        rows += [_lags(saw, at, 0, tape.reach + 1 - tape.source_delay), _traces(saw, tape.age, at)]
        fared = _traces(together, tape.age, at)
        rows += [_lags(together, at, 0, _INTERACTING_LAGS), fared]
        if tape.source_delay == 0:  # an action's payoff may depend on how that action has fared
            rows.append(saw[at] * fared)
        else:
            rows.append(_advantages(was, saw, tape.age, at))
    return np.vstack(rows, dtype=np.float32)


def featured_symbols(tape: Tape) -> int:
    """How many of a stream's commonest symbols get features of their own. Few, if there is much to predict."""
    return 8 if tape.alphabets[0] <= 9 else 2


def _featured(tape: Tape, stream: NDArray[np.int64]) -> range:
    symbols = int(stream.max()) + 1
    return range(1 if symbols == 2 else min(symbols, featured_symbols(tape)))  # of two symbols, one says it all


def _effects(stream: NDArray[np.int64], at: NDArray[np.int64], errors: NDArray[np.float64]) -> NDArray[np.float64]:
    """The stream with each symbol replaced by the mean error that has followed it, so that alike symbols act as one.

    Only earlier errors count. Means that include later ones, even from other folds, leak each step's own answer.
    """
    out, everywhere = np.zeros(len(stream)), np.full(len(stream), np.nan)
    everywhere[at] = errors
    _fill_effects(stream, everywhere, np.zeros((int(stream.max()) + 1, 2)), out)
    return out


def _signed(stream: NDArray[np.int64], symbol: int) -> NDArray[np.float64]:
    """+1 at `symbol`, −1 at the others and 0 in gaps."""
    return np.where(stream == symbol, 1.0, np.where(stream == GAP, 0.0, -1.0))


def _delayed(stream: NDArray[Any], steps: int, fill: int = GAP) -> NDArray[Any]:
    return np.append(np.full(steps, fill), stream[: len(stream) - steps])


def _lags(stream: NDArray[np.float64], at: NDArray[np.int64], first: int, count: int) -> Rows:
    return stream.astype(np.float32).take(at - np.arange(first, first + count)[:, np.newaxis])


def _traces(stream: NDArray[np.float64], age: NDArray[np.int64], at: NDArray[np.int64]) -> Rows:
    """Decaying sums over the session so far, up to and including each position."""
    out = np.empty((len(_DECAYS), len(stream)))
    _fill_traces(stream, age, _DECAYS, out)
    return out.take(at, axis=1)


def _advantages(
    chosen: NDArray[np.float64], outcome: NDArray[np.float64], age: NDArray[np.int64], at: NDArray[np.int64]
) -> Rows:
    """A delta-rule learner's value of choosing the symbol, less that of choosing another."""
    out, values = np.empty((len(_DECAYS), len(chosen))), np.zeros((len(_DECAYS), 2))
    _fill_advantages(chosen, outcome, age, _DECAYS, values, out)
    return out.take(at, axis=1)


def _running_odds(tape: Tape, symbol: int, context: NDArray[np.int64], at: NDArray[np.int64]) -> Rows:
    """The log odds of `symbol` on recent steps of this session that had the same context. This follows drift."""
    out = np.empty((len(_DECAYS), len(context)))
    tallies = np.empty((int(context.max()) + 2, 2, len(_DECAYS)))
    overall = float((tape.target[tape.scored] == symbol).mean())
    last_session = np.full(len(tallies), -1)
    _fill_odds(tape.target, symbol, overall, context + 1, tape.age, _DECAYS, tallies, last_session, out)
    return np.log(out.take(at, axis=1))


@kernel
def _fill_traces(stream: Any, age: Any, decays: Any, out: Any) -> None:
    for t in range(len(stream)):
        for k in range(len(decays)):
            out[k, t] = stream[t] + (decays[k] * out[k, t - 1] if t and age[t] else 0.0)


@kernel
def _fill_advantages(chosen: Any, outcome: Any, age: Any, decays: Any, values: Any, out: Any) -> None:
    for t in range(len(chosen)):
        side = int(chosen[t] > 0)
        for k in range(len(decays)):
            if age[t] == 0:
                values[k, 0] = values[k, 1] = 0.0
            elif chosen[t]:
                values[k, side] += (1 - decays[k]) * (outcome[t] - values[k, side])
            out[k, t] = values[k, 1] - values[k, 0]


@kernel
def _fill_effects(stream: Any, errors: Any, tallies: Any, out: Any) -> None:
    for t, symbol in enumerate(stream):
        if symbol != GAP:
            out[t] = tallies[symbol, 0] / (tallies[symbol, 1] + _PRIOR_STEPS)
            if not np.isnan(errors[t]):
                tallies[symbol, 0] += errors[t]
                tallies[symbol, 1] += 1


@kernel
def _fill_odds(
    target: Any,
    symbol: int,
    overall: float,
    context: Any,
    age: Any,
    decays: Any,
    tallies: Any,
    last_session: Any,
    out: Any,
) -> None:
    session = 0
    for t in range(len(target)):
        session += age[t] == 0
        if target[t] == GAP:
            continue
        hits, misses = tallies[context[t], 0], tallies[context[t], 1]
        if last_session[context[t]] != session:
            last_session[context[t]] = session
            for k in range(len(decays)):
                hits[k] = misses[k] = 0.0
        for k in range(len(decays)):
            out[k, t] = (hits[k] + overall) / (misses[k] + 1 - overall)
            hits[k] = decays[k] * hits[k] + (target[t] == symbol)
            misses[k] = decays[k] * misses[k] + (target[t] != symbol)
