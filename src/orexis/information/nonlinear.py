"""Networks' forecasts of a target from the latest numbers, for the regressions to take as features."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import entr, ndtri

from orexis.information.gaussian import level_count
from orexis.information.jobs import CheckIn
from orexis.information.likelihoods import Lapsing, Student
from orexis.information.network import Trained, train
from orexis.information.noise import Noise
from orexis.information.questions import Question, questions_about
from orexis.information.series import Codes, Floats, Series
from orexis.information.tape import Covariate, Tape
from orexis.logs.symbols import GAP

_FEWEST_STEPS, _MOST_STEPS = 200, 6_000
_MOST_QUESTIONS = 5
_USUAL_INPUTS, _MOST_INPUTS, _MOST_LAGS = 18, 48, 4
_WORTH_OFFERING = 10.0  # nats of evidence
_SHARP = 0.75  # the most of an answer's entropy that a rule with lapses leaves
_MOST_SYMBOLS = 4  # of one series, as inputs


class Nonlinear(NamedTuple):
    """With the last level's networks' log `losses` by scored step, in nats.

    Their `regret` a step is how far they may trail a rule that they found to be nonlinear. They may trail any rule
    by the price of a curve too slight to be found, which is `unseen`.
    """

    covariates: list[Covariate]
    regret: float = 0.0
    unseen: float = 0.0
    losses: Floats | None = None

    def regret_of(self, losses: Floats, with_unseen: bool) -> float:
        """How far a predictor with these losses may trail the true rule. One that beats the networks trails less."""
        if self.losses is None:
            return 0.0
        lead = max(float(self.losses.mean() - losses.mean()), 0)
        return max(self.regret + with_unseen * self.unseen - lead, 0)


class _Forecast(NamedTuple):
    features: Floats  # by scored step; there are none if a regression would do as well
    regret: float  # in nats over all the steps
    losses: Floats
    evidence: float


class _Inputs(NamedTuple):
    """Rows by scored step: a constant, the `latest` columns of the other series, and then the rest."""

    rows: Floats
    latest: int


def nonlinear_forecasts(tape: Tape, check_in: CheckIn) -> Nonlinear:
    """A network for each level that reads numbers, so that a source is never credited with the network's skill."""
    is_amount, found, steps = tape.target.values is not None, Nonlinear([]), len(tape.scored)
    questions = [] if is_amount else questions_about(tape.target)
    if steps < _FEWEST_STEPS or len(questions) > _MOST_QUESTIONS:
        return found
    best = -math.inf  # the evidence of any level so far
    for level in sorted({0} | {each.level for each in tape.channels if not each.is_future}):
        if (inputs := _inputs(tape, level)) is None:
            continue
        forecasts = [_of_amount(tape, inputs, check_in)] if is_amount else []
        forecasts += [_of_answer(tape, each, inputs, check_in) for each in questions]
        features, regrets, losses, evidence = zip(*forecasts, strict=True)
        loss = np.sum(losses, axis=0)
        is_better, best = sum(evidence) > best + _WORTH_OFFERING, max(sum(evidence), best)
        offered = np.vstack(features).astype(np.float32)[: None if is_better else 0]
        # That of two more units, at half the log of the steps for each weight.
        seen = min(steps, _MOST_STEPS)
        unseen = len(forecasts) * (inputs.latest + 2) * math.log(seen) / seen
        found = Nonlinear(
            [*found.covariates, Covariate(level, tape.timeline.by_row(offered))], sum(regrets) / steps, unseen, loss
        )
    return found


def _inputs(tape: Tape, level: int) -> _Inputs | None:
    """None if they would hold no number, or be too many."""
    series = [each.series for each in tape.channels if each.level <= level and not each.is_future]
    if all(each.values is None for each in (tape.target, *series)):
        return None
    latest = [column for each in series for column in _columns(each)]
    columns = [*latest, *(np.roll(each, 1) for each in _columns(tape.target))]
    if len(columns) > _MOST_INPUTS:
        return None
    lags = range(int(np.clip(_USUAL_INPUTS // len(columns), 1, min(_MOST_LAGS, tape.reach))))
    rows = [np.ones(len(tape.scored)), *(each[tape.scored - lag] for lag in lags for each in columns)]
    return _Inputs(np.array(rows, np.float32), len(latest))


def _columns(series: Series) -> list[Floats]:
    if series.values is not None:
        return [series.values]
    featured = range(min(series.alphabet - 1, _MOST_SYMBOLS))
    return [np.where(series.symbols == each, 1.0, -1.0 * (series.symbols != GAP)) for each in featured]


def _of_amount(tape: Tape, inputs: _Inputs, check_in: CheckIn) -> _Forecast:
    assert tape.target.values is not None
    amounts = tape.target.values[tape.scored]
    seen = _sample(np.arange(len(amounts)))
    trained = train(inputs.rows.take(seen, axis=1), amounts[seen], Student(), check_in)
    output, regret = _held_out(trained, inputs, seen), 0.0
    if trained.network.width:
        first, second = (amounts - output)[_near_replicates(inputs, seen)]
        # For normal errors with correlation r, this ratio is centred on (1 − r) / (1 + r), and noise's share is 1 − r.
        ratios = ((first - second) ** 2 + 1e-30) / ((first + second) ** 2 + 1e-30)
        ratio = math.exp(min(np.log(ratios).sum() / max(len(ratios), 1), 0))
        regret = trained.complexity / len(seen) - math.log(2 * ratio / (1 + ratio)) / 2
    ranks = ndtri((output.argsort(kind="stable").argsort() + 0.5) / len(output))
    # Levels of equal frequency are very narrow where a rule rests or saturates, so this loss is on even ones.
    errors, span = amounts - output, np.ptp(np.quantile(amounts, [0.01, 0.99])) or np.ptp(amounts)
    half = span / level_count(len(amounts)) / 2
    chances = Noise.of(errors).chance_between(-abs(errors) - half, half - abs(errors))
    features = np.array([output, ranks])[: None if trained.network.width else 0]
    return _Forecast(
        features, regret * len(amounts), -np.log(np.maximum(chances, len(errors) ** -2.0)), trained.evidence
    )


def _of_answer(tape: Tape, question: Question, inputs: _Inputs, check_in: CheckIn) -> _Forecast:
    answers = question.answers(tape.target)[tape.scored]
    asked = np.flatnonzero(~np.isnan(answers))
    if len(asked) < _FEWEST_STEPS:
        return _Forecast(np.zeros((0, len(answers))), 0.0, math.log(2) * ~np.isnan(answers), 0.0)
    seen = _sample(asked)
    trained = train(inputs.rows.take(seen, axis=1), answers[seen], Lapsing(), check_in)
    output, log_chance = _held_out(trained, inputs, seen), trained.network.noise.log_likelihood
    yes, no = log_chance(output, np.ones(1)), log_chance(output, np.zeros(1))
    losses, regret = -np.where(answers, yes, no) * ~np.isnan(answers), 0.0
    if trained.network.width:
        first, second = (answers - np.exp(yes))[_near_replicates(inputs, seen)]
        shared = max(2 * float(first @ second) / (first @ first + second @ second + 1e-9), 0)
        regret = trained.complexity / len(seen) * len(asked) + shared * losses.sum()
        return _Forecast(np.array([yes - no]), regret, losses, trained.evidence)
    # Regressions could take a linear rule out of held-out outputs, and read answers in what is left.
    output, share = trained.network.output(inputs.rows[trained.used]), answers[asked].mean()
    log_odds = log_chance(output, np.ones(1)) - log_chance(output, np.zeros(1))
    is_sharp = losses[asked].mean() < _SHARP * (entr(share) + entr(1 - share))
    return _Forecast(np.array([log_odds])[: int(is_sharp)], 0.0, losses, trained.evidence)


def _sample(steps: Codes) -> Codes:
    return steps[:: -(-len(steps) // _MOST_STEPS)]


def _held_out(trained: Trained, inputs: _Inputs, seen: Codes) -> Floats:
    output = trained.network.output(inputs.rows[trained.used])
    output[seen] = trained.held_out
    return output


def _near_replicates(inputs: _Inputs, steps: Codes) -> Codes:
    """Two rows of steps: the nearer half of the pairs of nearest neighbours, or none if the inputs take few values.

    Near replicates share what a fitted rule misses, but not its noise. That is the classical test for lack of fit.
    """
    from scipy.spatial import KDTree

    points, firsts = np.unique(inputs.rows[1 : 1 + inputs.latest, steps].T, axis=0, return_index=True)
    if len(points) < _FEWEST_STEPS:
        return np.zeros((2, 0), np.intp)
    distances, pairs = KDTree(points).query(points, k=2)
    return np.asarray(steps[firsts[pairs[distances[:, 1] <= np.median(distances[:, 1])].T]])
