"""Networks' forecasts of a target from the latest numbers, for the regressions to take as features."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import entr, expit, ndtri

from orexis.measures.estimator.jobs import CheckIn
from orexis.measures.estimator.predictors.gaussian import level_count
from orexis.measures.estimator.predictors.lack_of_fit import misfit_of_amounts, noise_in_answers
from orexis.measures.estimator.predictors.likelihoods import Lapsing, Likelihood, Student
from orexis.measures.estimator.predictors.network import FOLDS, Trained, train
from orexis.measures.estimator.predictors.network_inputs import (
    MOST_STEPS,
    Inputs,
    inputs_from_the_future,
    inputs_from_the_past,
)
from orexis.measures.estimator.predictors.noise import Noise
from orexis.measures.estimator.predictors.questions import Question, questions_about
from orexis.measures.estimator.series import Codes, Floats
from orexis.measures.estimator.tape import Covariate, Tape, repetition

_FEWEST_STEPS = 200
_MOST_QUESTIONS = 5
_WORTH_OFFERING = 10.0  # nats of evidence
_SHARP = 0.75  # the most of an answer's entropy that a rule with lapses leaves
# A rule that leaves less than this share of the target's entropy may owe the rest to a memory that isn't an input.
_NEARLY_CERTAIN, _NEARLY_EXACT = 0.3, 0.5  # for answers, and for amounts that it mostly gets to within a level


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
    has_an_inverse_model: bool = False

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


def nonlinear_forecasts(tape: Tape, check_in: CheckIn) -> Nonlinear:
    """A network for each level that reads numbers, so that a source is never credited with the network's skill."""
    is_amount = tape.target.values is not None
    questions = [] if is_amount else questions_about(tape.target)
    if len(tape.scored) < _FEWEST_STEPS or len(questions) > _MOST_QUESTIONS:
        return Nonlinear([])
    covariates, of_past = list[Covariate](), Nonlinear([])
    best = -math.inf  # the evidence of any level so far
    for level, inputs, reads_the_future in _inputs_by_level(tape):
        if reads_the_future and of_past.losses is not None and of_past.losses.sum() < _WORTH_OFFERING:
            break  # the past leaves nothing to reveal
        forecasts = [_of_amount(tape, inputs, check_in)] if is_amount else []
        forecasts += [_of_answer(tape, each, inputs, check_in) for each in questions]
        features, losses, evidence, regret, expected, unseen = zip(*forecasts, strict=True)
        if sum(evidence) > best + _WORTH_OFFERING:
            covariates.append(Covariate(level, tape.timeline.by_row(np.vstack(features).astype(np.float32))))
        if reads_the_future:
            of_past = of_past._replace(has_an_inverse_model=True)
        else:
            of_past = Nonlinear([], sum(regret), sum(expected), sum(unseen), np.sum(losses, axis=0))
        best = max(sum(evidence), best)
    return of_past._replace(covariates=covariates)


def _inputs_by_level(tape: Tape) -> Iterator[tuple[int, Inputs, bool]]:
    """With whether they read the future."""
    past = None
    for level in sorted({0} | {each.level for each in tape.channels if not each.is_future}):
        if (past := inputs_from_the_past(tape, level)) is not None:
            yield level, past, False
    if past is not None and (future := inputs_from_the_future(tape, past)) is not None:
        yield tape.levels - 1, future, True


def _of_amount(tape: Tape, inputs: Inputs, check_in: CheckIn) -> _Forecast:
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


def _of_answer(tape: Tape, question: Question, inputs: Inputs, check_in: CheckIn) -> _Forecast:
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
    tape: Tape, inputs: Inputs, answers: Floats, noise: Likelihood, check_in: CheckIn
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
    seen = seen[np.linspace(0, len(seen) - 1, min(len(seen), MOST_STEPS)).astype(np.intp)]
    trained = train(inputs.rows.take(seen, axis=1), inputs.state, answers[seen], fold[seen], noise, check_in)
    return trained, seen, trained.held_out(inputs.rows, fold)
