"""What a network reads: the latest numbers of the past or, for the reverse reading, what followed a step."""

import math
from typing import NamedTuple

import numpy as np

from orexis.logs.symbols import GAP
from orexis.logs.timeline import Mask
from orexis.measures.estimator.predictors.history_features import FAR_LAG_Z
from orexis.measures.estimator.predictors.lack_of_fit import near_replicates
from orexis.measures.estimator.series import Codes, Floats, Series
from orexis.measures.estimator.tape import Tape

MOST_STEPS = 6_000  # that a network is fitted to
_USUAL_INPUTS, _MOST_INPUTS, _MOST_LAGS = 18, 48, 4
_LONGEST_DELAY = 16  # steps
_MOST_SYMBOLS = 4  # of one series, as inputs
_LEADS = 4


class Inputs(NamedTuple):
    """Rows by scored step: a constant, the `latest` columns of the other series, and then the rest.

    `state` lists those of the latest that come from the sources, with positions in place of their changes.
    """

    rows: Floats
    latest: int
    state: Codes

    def pairs(self, steps: Codes) -> Codes:
        return np.asarray(steps[near_replicates(self.rows[1 : 1 + self.latest, steps])])

    def price_of_a_curve(self, steps: int) -> float:
        """In nats a step, that of two more units, at half the log of the steps for each weight."""
        return (self.latest + 2) * math.log(steps) / steps


def inputs_from_the_past(tape: Tape, level: int) -> Inputs | None:
    """None if they would hold no number, or be too many."""
    channels = [each for each in tape.channels if each.level <= level and not each.is_future]
    series = [each.series for each in channels]
    if all(each.values is None for each in (tape.target, *series)):
        return None
    latest = [column for each in series for column in _columns(each)]
    is_state = [each.level > 0 and each.series.positions is None for each in channels for _ in _columns(each.series)]
    columns = [*latest, *(np.roll(each, 1) for each in _columns(tape.target))]
    if len(columns) > _MOST_INPUTS:
        return None
    lags = range(int(np.clip(_USUAL_INPUTS // len(columns), 1, min(_MOST_LAGS, tape.reach))))
    rows = [np.ones(len(tape.scored)), *(each[tape.scored - lag] for lag in lags for each in columns)]
    rows += _delayed_input(tape, latest, first_lag=len(lags))
    if len(columns) <= _USUAL_INPUTS and (numbers := [each.values for each in series if each.values is not None]):
        rows += [_totals(each, tape) for each in numbers]
        if tape.repeats < 2:  # or the time would teach the network a schedule
            step = tape.timeline.step[tape.timeline.scored]
            rows.append(step / (step.max() + 1))
    return Inputs(np.array(rows, np.float32), len(latest), 1 + np.flatnonzero(is_state))


def inputs_from_the_future(tape: Tape, past: Inputs) -> Inputs | None:
    """For an inverse model: the numbers that follow each step, less what the past accounts for.

    A step's effect is often tiny beside the state that it changes, and would be lost in the numbers themselves.
    Of the next few steps, this takes the one where the target's effect is clearest. None if no numbers follow.
    """
    coming = [each.series for each in tape.channels if each.is_future and each.series.values is not None]
    if not coming or len(coming) + past.latest > _MOST_INPUTS:
        return None
    target = np.array([each[tape.scored] for each in _columns(tape.target)])
    known, candidates = past.rows.astype(np.float64), []
    for lead in range(min(_LEADS, tape.reach)):
        numbers = np.array([each.values[tape.scored + lead] for each in coming if each.values is not None])
        is_logged = np.all([each.symbols[tape.scored + lead] != GAP for each in coming], axis=0)
        if is_logged.mean() < 0.5:
            break
        candidates.append(_effects(numbers, known, target, is_logged))
        known = np.vstack([known, numbers])
    if not candidates:
        return None
    effects, _ = max(candidates, key=lambda each: each[1])
    rows = np.vstack([past.rows[:1], effects, past.rows[1 : 1 + past.latest]]).astype(np.float32)
    return Inputs(rows, len(rows) - 1, 1 + np.arange(len(effects)))


def _effects(numbers: Floats, known: Floats, target: Floats, is_logged: Mask) -> tuple[Floats, float]:
    """What is left of the numbers once a linear model of them has taken out the `known` part, standardised.

    Also how clear the target's part in that is, as the largest share of a number's variance that it explains.
    """
    regressors = np.vstack([known, target])[:, is_logged]
    weights = np.linalg.lstsq(regressors @ regressors.T, regressors @ numbers[:, is_logged].T, rcond=1e-12)[0].T
    left = numbers[:, is_logged] - weights[:, : len(known)] @ regressors[: len(known)]
    errors, spreads = numbers[:, is_logged] - weights @ regressors, left.std(axis=1) + 1e-6
    effects = np.zeros_like(numbers)
    effects[:, is_logged] = (left - left.mean(axis=1, keepdims=True)) / spreads[:, np.newaxis]
    return effects, float(((left - errors).std(axis=1) / spreads).max())


def _delayed_input(tape: Tape, columns: list[Floats], first_lag: int) -> list[Floats]:
    """The longer lag whose changes go most with the target's, if any does beyond chance, as with a slow actuator."""
    lags, at = np.arange(first_lag, min(_LONGEST_DELAY, tape.reach) + 1), tape.scored[:MOST_STEPS]
    if not columns or not len(lags) or len(columns) > _USUAL_INPUTS:
        return []
    changes = np.diff(_columns(tape.target)[0][at])
    moves = np.diff(np.array(columns)[:, at - np.c_[lags]])
    z = abs(moves @ changes) * math.sqrt(len(at)) / (np.linalg.norm(moves, axis=-1) * np.linalg.norm(changes) + 1e-12)
    column, lag = np.unravel_index(z.argmax(), z.shape)
    return [columns[column][tape.scored - lags[lag]]] if z.max() > FAR_LAG_Z else []


def _totals(values: Floats, tape: Tape) -> Floats:
    """So far in the session, by scored step and standardised. With the time, they give a controller's integral."""
    totals = tape.running_totals(values)[tape.scored]
    return np.asarray((totals - totals.mean()) / (totals.std() + 1e-9))


def _columns(series: Series) -> list[Floats]:
    if series.values is not None:
        return [series.values]
    featured = range(min(series.alphabet - 1, _MOST_SYMBOLS))
    return [np.where(series.symbols == each, 1.0, -1.0 * (series.symbols != GAP)) for each in featured]
