"""Networks' forecasts of a target from the latest numbers, for the regressions to take as features."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from orexis.information.jobs import CheckIn
from orexis.information.network import Lapsing, Student, Trained, train
from orexis.information.questions import Question, questions_about
from orexis.information.series import Codes, Floats, Series
from orexis.information.tape import Covariate, Tape
from orexis.logs.symbols import GAP

_FEWEST_STEPS, _MOST_STEPS = 200, 6_000
_MOST_QUESTIONS = 5
_USUAL_INPUTS, _MOST_INPUTS, _MOST_LAGS = 18, 48, 4
_MOST_SYMBOLS = 4  # of one series, as inputs


class Nonlinear(NamedTuple):
    covariates: list[Covariate]
    regret: float  # how far the last level's networks may trail the true rule, in nats a step


def nonlinear_forecasts(tape: Tape, check_in: CheckIn) -> Nonlinear:
    """A network for each level that reads numbers, so that a source is never credited with the network's skill."""
    is_amount, found = tape.target.values is not None, Nonlinear([], 0.0)
    questions = [Question(None)] if is_amount else questions_about(tape.target)
    if len(tape.scored) < _FEWEST_STEPS or len(questions) > _MOST_QUESTIONS:
        return found
    for level in sorted({0} | {each.level for each in tape.channels if not each.is_future}):
        channels = [each.series for each in tape.channels if each.level <= level and not each.is_future]
        others = [column for each in channels for column in _columns(each)]
        columns = [*others, *(np.roll(each, 1) for each in _columns(tape.target))]
        if len(columns) > _MOST_INPUTS or not (is_amount or any(each.values is not None for each in channels)):
            continue
        lags = range(int(np.clip(_USUAL_INPUTS // len(columns), 1, min(_MOST_LAGS, tape.reach))))
        inputs = np.array([np.ones(len(tape.scored)), *(each[tape.scored - lag] for lag in lags for each in columns)], np.float32)
        forecasts, regrets = zip(*(_forecast(tape, x, inputs, len(others), check_in) for x in questions), strict=True)
        by_row = tape.timeline.by_row(np.vstack(forecasts).astype(np.float32))
        found = Nonlinear([*found.covariates, Covariate(level, by_row)], sum(regrets))
    return found


def _columns(series: Series) -> list[Floats]:
    if series.values is not None:
        return [series.values]
    featured = range(min(series.alphabet - 1, _MOST_SYMBOLS))
    return [np.where(series.symbols == each, 1.0, -1.0 * (series.symbols != GAP)) for each in featured]


def _forecast(tape: Tape, question: Question, inputs: Floats, latest: int, check_in: CheckIn) -> tuple[Floats, float]:
    """Held-out forecasts by scored step, and the regret a step. The inputs after the first begin with the `latest`."""
    is_amount = question.sides is None
    answers = (tape.target.values if is_amount else question.answers(tape.target))[tape.scored]
    asked = np.flatnonzero(~np.isnan(answers))
    seen = asked[:: -(-len(asked) // _MOST_STEPS) or 1]
    if len(seen) < _FEWEST_STEPS:
        return np.zeros((1, len(answers))), 0.0
    trained = train(inputs.take(seen, axis=1), answers[seen], Student() if is_amount else Lapsing(), check_in)
    output = trained.network.output(inputs[trained.used])
    output[seen] = trained.held_out
    regret = trained.complexity / len(seen) * len(asked) / len(answers) * bool(trained.network.width)
    is_nonlinear = latest and trained.network.width
    if not is_amount:
        log_chance = trained.network.noise.log_likelihood
        yes, no = log_chance(output, np.ones(1)), log_chance(output, np.zeros(1))
        if is_nonlinear:
            first, second = (answers - np.exp(yes))[seen][_near_replicates(inputs[1 : 1 + latest, seen])]
            regret += -math.log(min(np.sum((first - second) ** 2) / (first @ first + second @ second) + 1e-9, 1)) * np.mean(np.exp(yes + no)) * 2
        return np.array([yes - no]), regret
    if is_nonlinear:
        regret += _lack_of_fit(*(answers - output)[seen][_near_replicates(inputs[1 : 1 + latest, seen])])
    # Amounts are predicted by their ranks too.
    return np.array([output, ndtri((output.argsort(kind="stable").argsort() + 0.5) / len(output))]), regret


def _near_replicates(inputs: Floats) -> Codes:
    """Two rows of steps: the nearer half of the pairs of nearest neighbours."""
    from scipy.spatial import KDTree

    distances, pairs = KDTree(inputs.T).query(inputs.T, k=2)
    return np.asarray(pairs[distances[:, 1] <= np.median(distances[:, 1])].T)


def _lack_of_fit(first: Floats, second: Floats) -> float:
    """The nats a step by which errors pass pure noise. Near replicates share what a rule misses, but not its noise."""
    # For normal errors with correlation r, this ratio is centred on (1 − r) / (1 + r), and noise's share is 1 − r.
    ratio = math.exp(np.mean(np.log(((first - second) ** 2 + 1e-30) / ((first + second) ** 2 + 1e-30))))
    return max(-math.log(2 * ratio / (1 + ratio)) / 2, 0.0)
