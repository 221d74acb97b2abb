"""Networks' forecasts of a target from the latest numbers, for the regressions to take as features."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import entr, expit, ndtri

from orexis.information.gaussian import level_count
from orexis.information.history_features import FAR_LAG_Z
from orexis.information.jobs import CheckIn
from orexis.information.lack_of_fit import misfit_of_amounts, near_replicates, noise_in_answers
from orexis.information.likelihoods import Lapsing, Likelihood, Student
from orexis.information.network import FOLDS, Trained, train
from orexis.information.noise import Noise
from orexis.information.questions import Question, questions_about
from orexis.information.series import Codes, Floats, Series
from orexis.information.tape import Covariate, Tape, repetition
from orexis.logs.symbols import GAP

_FEWEST_STEPS, _MOST_STEPS = 200, 6_000
_MOST_QUESTIONS = 5
_USUAL_INPUTS, _MOST_INPUTS, _MOST_LAGS = 18, 48, 4
_LONGEST_DELAY = 16  # steps
_WORTH_OFFERING = 10.0  # nats of evidence
_SHARP = 0.75  # the most of an answer's entropy that a rule with lapses leaves
# A rule that leaves less than this share of the target's entropy may owe the rest to a memory that isn't an input.
_NEARLY_CERTAIN, _NEARLY_EXACT = 0.3, 0.5  # for answers, and for amounts that it mostly gets to within a level
_MOST_SYMBOLS = 4  # of one series, as inputs


class Nonlinear(NamedTuple):
    """With the last level's networks' log `losses` by scored step, in nats.

    Their `regret` a step is how far they may trail a rule that they found to be nonlinear, and its `expected` part is
    how far they probably do. They may trail any rule by a further amount that is `unseen`: a curve too slight to be
    found, or misfit that passes for noise.
    """

    covariates: list[Covariate]
    regret: float = 0.0
    expected: float = 0.0
    unseen: float = 0.0
    losses: Floats | None = None

    def regret_of(self, losses: Floats) -> float:
        """How far a predictor with these losses may trail the true rule. One that beats the networks trails less."""
        return max(self.regret - self._lead_of(losses), 0)

    def entropy(self, losses: Floats) -> tuple[Floats, float]:
        """By step, the lower of these and the networks' losses, less the expected regret; and what more may be left."""
        lead = self._lead_of(losses)
        least = losses if lead or self.losses is None else self.losses
        expected = float(np.clip(self.expected - lead, 0, max(least.mean(), 0)))
        return least * (1 - expected / max(least.mean(), 1e-12)), max(self.regret + self.unseen - lead - expected, 0)

    def _lead_of(self, losses: Floats) -> float:
        return 0.0 if self.losses is None else max(float(self.losses.mean() - losses.mean()), 0)


class _Forecast(NamedTuple):
    """As a `Nonlinear`, of one question at one level, and with the network's log `evidence`.

    The `features` are by scored step. Those of a linear rule aren't held out, since a regression could take the rule
    out of them, and read the answers in what is left.
    """

    features: Floats
    losses: Floats
    evidence: float = 0.0
    regret: float = 0.0
    expected: float = 0.0
    unseen: float = 0.0


class _Inputs(NamedTuple):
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


def nonlinear_forecasts(tape: Tape, check_in: CheckIn) -> Nonlinear:
    """A network for each level that reads numbers, so that a source is never credited with the network's skill."""
    is_amount, found = tape.target.values is not None, Nonlinear([])
    questions = [] if is_amount else questions_about(tape.target)
    if len(tape.scored) < _FEWEST_STEPS or len(questions) > _MOST_QUESTIONS:
        return found
    best = -math.inf  # the evidence of any level so far
    for level in sorted({0} | {each.level for each in tape.channels if not each.is_future}):
        if (inputs := _inputs(tape, level)) is None:
            continue
        forecasts = [_of_amount(tape, inputs, check_in)] if is_amount else []
        forecasts += [_of_answer(tape, each, inputs, check_in) for each in questions]
        features, losses, evidence, regret, expected, unseen = zip(*forecasts, strict=True)
        covariates = found.covariates
        if sum(evidence) > best + _WORTH_OFFERING:
            covariates = [*covariates, Covariate(level, tape.timeline.by_row(np.vstack(features).astype(np.float32)))]
        found = Nonlinear(covariates, sum(regret), sum(expected), sum(unseen), np.sum(losses, axis=0))
        best = max(sum(evidence), best)
    return found


def _inputs(tape: Tape, level: int) -> _Inputs | None:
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
    return _Inputs(np.array(rows, np.float32), len(latest), 1 + np.flatnonzero(is_state))


def _delayed_input(tape: Tape, columns: list[Floats], first_lag: int) -> list[Floats]:
    """The longer lag whose changes go most with the target's, if any does beyond chance, as with a slow actuator."""
    lags, at = np.arange(first_lag, min(_LONGEST_DELAY, tape.reach) + 1), tape.scored[:_MOST_STEPS]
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


def _of_amount(tape: Tape, inputs: _Inputs, check_in: CheckIn) -> _Forecast:
    assert tape.target.values is not None
    amounts = tape.target.values[tape.scored]
    # A rule sets a position, and its change isn't even known on a session's first step.
    set_by_rule = amounts if tape.target.positions is None else tape.target.positions[tape.scored]
    unit = 1.0 if tape.target.positions is None else set_by_rule.std()
    trained, seen, output = _trained(tape, inputs, set_by_rule / unit, Student(), check_in)
    output = unit * output + amounts - set_by_rule
    # Levels of equal frequency are very narrow where a rule rests or saturates, so the loss is on even ones.
    errors, span = amounts - output, np.ptp(np.quantile(amounts, [0.01, 0.99])) or np.ptp(amounts)
    half = span / level_count(len(amounts)) / 2
    chances = Noise.of(errors).chance_between(-abs(errors) - half, half - abs(errors))
    losses, unseen = -np.log(np.maximum(chances, len(errors) ** -2.0)), inputs.price_of_a_curve(len(seen))
    if np.median(abs(errors)) < 2 * half and losses.mean() < _NEARLY_EXACT * _even_entropy(amounts, 2 * half):
        unseen = losses.mean()
    if not trained.network.width:
        fitted = unit * trained.fitted(inputs.rows) + amounts - set_by_rule
        return _Forecast(fitted[np.newaxis], losses, trained.evidence, unseen=unseen)
    ranks = ndtri((output.argsort(kind="stable").argsort() + 0.5) / len(output))
    regret, expected = np.array(trained.regrets) / len(seen) + misfit_of_amounts(errors, inputs.pairs(seen))
    return _Forecast(np.array([output, ranks]), losses, trained.evidence, regret, expected, unseen)


def _of_answer(tape: Tape, question: Question, inputs: _Inputs, check_in: CheckIn) -> _Forecast:
    answers = question.answers(tape.target)[tape.scored]
    is_asked, nothing = ~np.isnan(answers), np.zeros((0, len(answers)))
    if is_asked.sum() < _FEWEST_STEPS:
        return _Forecast(nothing, math.log(2) * is_asked)
    trained, seen, output = _trained(tape, inputs, answers, Lapsing(), check_in)
    noise, is_curved = trained.network.noise, bool(trained.network.width)
    assert isinstance(noise, Lapsing)
    log_odds = noise.log_odds(output)
    losses = np.logaddexp(0, np.where(answers, -log_odds, log_odds)) * is_asked

    # Lapses, unlike doubt at the rule's edge, are taken for noise unless near replicates show that they aren't.
    least, most = noise_in_answers(answers, expit(log_odds), inputs.pairs(seen))
    share, loss = answers[is_asked].mean(), losses.mean()
    of_lapses = is_asked.mean() * (share * _entropy(noise.no) + (1 - share) * _entropy(noise.yes)) * (most == 1)
    at_the_edge = max(loss - of_lapses, 0)
    least *= at_the_edge > _NEARLY_CERTAIN * is_asked.mean() * _entropy(share)
    unseen = is_asked.mean() * inputs.price_of_a_curve(len(seen)) + (1 - least) * at_the_edge
    if is_curved:
        regret, expected = is_asked.mean() * np.array(trained.regrets) / len(seen)
        return _Forecast(log_odds[np.newaxis], losses, trained.evidence, regret, expected, unseen)
    fitted = noise.log_odds(trained.fitted(inputs.rows))[np.newaxis]
    is_sharp = losses[is_asked].mean() < _SHARP * _entropy(share)
    return _Forecast(fitted if is_sharp else nothing, losses, trained.evidence, unseen=unseen)


def _even_entropy(amounts: Floats, width: float) -> float:
    counts = np.unique(np.floor(amounts / width), return_counts=True)[1]
    return float(entr(counts / len(amounts)).sum())


def _entropy(chance: float) -> float:
    return float(entr(chance) + entr(1 - chance))


def _trained(
    tape: Tape, inputs: _Inputs, answers: Floats, noise: Likelihood, check_in: CheckIn
) -> tuple[Trained, Codes, Floats]:
    """A network, the steps that it saw, and its held-out output at every step.

    Units that share a schedule would teach it by heart. So a fold holds whole places, and repeats are thinned out.
    """
    seen, places = np.flatnonzero(~np.isnan(answers)), tape.timeline.places
    fold = (np.arange(len(answers)) if places is None else places) % FOLDS
    if places is not None:
        rows = inputs.rows[:, seen].astype(np.float64)
        errors = answers[seen] - np.linalg.lstsq(rows @ rows.T, rows @ answers[seen])[0] @ rows
        repeats = round(repetition(errors, places[seen]))
        seen = seen[np.argsort(places[seen], kind="stable")][::repeats] if repeats > 1 else seen
    seen = seen[np.linspace(0, len(seen) - 1, min(len(seen), _MOST_STEPS)).astype(np.intp)]
    trained = train(inputs.rows.take(seen, axis=1), inputs.state, answers[seen], fold[seen], noise, check_in)
    return trained, seen, trained.held_out(inputs.rows, fold)
