"""Compiled summaries of a session so far. Most fill a row for each decay, at `slot[t]` for the positions with one."""

import numpy as np

from orexis.core.arrays import Flags
from orexis.core.compiling import kernel
from orexis.logs.symbols import GAP
from orexis.measures.estimator.series import Codes, Floats
from orexis.measures.estimator.standard_scores import Rows

# The share of a trace that survives a step: memories of about 2, 4, 10, 40 and 400 steps.
DECAYS = (0.5, 0.75, 0.9, 0.975, 0.9975)
SYMBOL_DECAYS = DECAYS[1:3]
# A hidden state of ±1 flips with chance h a step, and a sign shows it with chance (1 + r) / 2. Each is (1 − 2h, r²).
HIDDEN_STATES = ((0.98, 0.16), (0.92, 0.16), (0.96, 0.49), (0.84, 0.49), (0.99, 0.81))
_PRIOR_STEPS = 10  # shrinks a rare symbol's effect


@kernel
def fill_lags(stream: Floats, at: Codes, out: Rows) -> None:
    """A row for each lag from 0, and a column for each position in `at`."""
    for lag in range(len(out)):
        for i in range(len(at)):
            out[lag, i] = stream[np.uint64(at[i] - lag)]


@kernel
def fill_traces(stream: Floats, opens: Flags, slot: Codes, state: Floats, out: Rows) -> None:
    """Decaying sums up to and including each position, and then the Bayesian belief in each hidden state."""
    for t in range(len(stream)):
        if opens[t]:
            for k in range(len(state)):
                state[k] = 0.0
        for k, decay in enumerate(DECAYS):
            state[k] = decay * state[k] + stream[t]
        sign = min(max(stream[t], -1.0), 1.0)
        for k, (decay, trust) in enumerate(HIDDEN_STATES, len(DECAYS)):
            state[k] = (decay * state[k] + sign) / (1 + trust * decay * state[k] * sign)
        if slot[t] >= 0:
            for k in range(len(state)):
                out[k, slot[t]] = state[k]


@kernel
def fill_symbol_traces(symbols: Codes, opens: Flags, slot: Codes, state: Floats, out: Rows) -> None:
    """Decaying counts of each symbol, up to and including each position."""
    decays = len(SYMBOL_DECAYS)
    for t, symbol in enumerate(symbols):
        for k in range(len(state)):
            state[k] = SYMBOL_DECAYS[k % decays] * state[k] * (not opens[t]) + (k // decays == symbol)
            if slot[t] >= 0:
                out[k, slot[t]] = state[k]


@kernel
def fill_coming_traces(stream: Floats, opens: Flags, slot: Codes, state: Floats, out: Rows) -> None:
    """Decaying sums from each position to the end of its session."""
    for t in range(len(stream) - 2, -1, -1):
        for k in range(len(state)):
            state[k] = DECAYS[k] * state[k] + stream[t]
            if slot[t] >= 0:
                out[k, slot[t]] = state[k]
            if opens[t + 1]:  # since a future channel may start one position before its session
                state[k] = 0.0


@kernel
def fill_advantages(
    chosen: Codes, outcome: Floats, sides: Floats, first: float, opens: Flags, slot: Codes, values: Floats, out: Rows
) -> None:
    """A delta-rule learner's best value on the side of yes, less the best and then the mean on the side of no."""
    for t in range(len(chosen)):
        for k, decay in enumerate(DECAYS):
            if opens[t]:
                for c in range(len(sides)):
                    values[k, c] = first
            elif chosen[t] != GAP:
                values[k, chosen[t]] += (1 - decay) * (outcome[t] - values[k, chosen[t]])
            if slot[t] >= 0:
                yes, no, total, count = -np.inf, -np.inf, 0.0, 0
                for c in range(len(sides)):
                    if sides[c] > 0:
                        yes = max(yes, values[k, c])
                    elif sides[c] < 0:
                        no, total, count = max(no, values[k, c]), total + values[k, c], count + 1
                out[k, slot[t]] = yes - no
                if len(out) > len(DECAYS):
                    out[len(DECAYS) + k, slot[t]] = yes - total / count


@kernel
def fill_means(
    answers: Floats, overall: float, context: Codes, opens: Flags, slot: Codes, tallies: Floats, out: Rows
) -> None:
    """The fading mean of earlier answers that had the same context. This follows drift.

    `tallies` holds, by context, the sums, the counts and the session that they belong to.
    """
    session, decays = 0, len(DECAYS)
    for t in range(len(answers)):
        session += opens[t]
        if np.isnan(answers[t]):
            continue
        tally = tallies[context[t] - GAP]
        if tally[-1] != session:
            for k in range(2 * decays):
                tally[k] = 0.0
            tally[-1] = session
        for k, decay in enumerate(DECAYS):
            if slot[t] >= 0:
                out[k, slot[t]] = (tally[k] + overall) / (tally[decays + k] + 1)
            tally[k], tally[decays + k] = decay * tally[k] + answers[t], decay * tally[decays + k] + 1


@kernel
def fill_last_seen(answers: Floats, context: Codes, opens: Flags, slot: Codes, memory: Floats, out: Rows) -> None:
    """The last answer in the same context, its mean with those before it, and how long ago it came, or 0 if never.

    `memory` holds those two by context, and when they were stored.
    """
    opened = 0
    for t in range(len(answers)):
        opened = t if opens[t] else opened
        if np.isnan(answers[t]):
            continue
        last = memory[context[t] - GAP]
        is_known = last[2] >= opened
        if slot[t] >= 0:
            out[0, slot[t]], out[1, slot[t]] = last[0] * is_known, last[1] * is_known
            out[2, slot[t]] = (t - last[2]) * is_known
        last[0], last[1], last[2] = answers[t], (answers[t] + last[1]) / 2 if is_known else answers[t], t


@kernel
def fill_effects(stream: Codes, errors: Floats, slot: Codes, tallies: Floats, out: Floats) -> None:
    """Replaces each symbol by how far the errors after it have been above average, so that alike symbols act as one.

    Only earlier errors count. Means that include later ones, even from other folds, leak each step's own answer. So
    does the average itself, since all the errors sum to zero.
    """
    total, count = 0.0, 1
    for t, symbol in enumerate(stream):
        if symbol != GAP:
            out[t] = (tallies[symbol, 0] - tallies[symbol, 1] * total / count) / (tallies[symbol, 1] + _PRIOR_STEPS)
            if slot[t] >= 0:
                tallies[symbol, 0] += errors[slot[t]]
                tallies[symbol, 1] += 1
                total, count = total + errors[slot[t]], count + 1
