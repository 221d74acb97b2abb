"""Predictors for long and fading memories: a logistic regression for each question about the target."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from orexis.information import logistic
from orexis.information.history_features import features
from orexis.information.logistic import Answers
from orexis.information.questions import questions_about
from orexis.information.selection import select, sharpened
from orexis.information.series import Codes, Floats
from orexis.information.standard_scores import Rows, standardise
from orexis.information.tape import Fit, Tape

_FEWEST_OF_EACH_ANSWER = 3
_MOST_STEPS_FOR_SHARING = 5_000  # between questions; a longer log can teach each its own weights
_SET_APART = 3  # nats that the population's model must leave on the table, for a unit to be fitted alone as well

# Gives a level's features, which will be overwritten, from the errors made at the level below.
Offers = Callable[[int, Floats], Rows]


def fit_regressions(tape: Tape, check_in: Callable[[], None]) -> list[list[Fit]]:
    """One family or two, each with a fit for each level."""
    timeline, places = tape.timeline, tape.timeline.places
    evidence, gains = np.zeros((tape.levels, len(timeline.sizes))), np.zeros((tape.levels, len(tape.scored)))
    shares = len(timeline.sizes) == 1 and len(tape.scored) <= _MOST_STEPS_FOR_SHARING
    kept: list[tuple[Codes, Floats, list[Rows]]] = []
    for question in (questions := questions_about(tape.target)):
        check_in()
        values = question.answers(tape.target)[tape.scored]
        asked = np.flatnonzero(~np.isnan(values))
        borders, where = np.searchsorted(asked, timeline.borders), None if places is None else places[asked]
        answers = Answers(values[asked], borders, places=where, rivals=len(questions))
        if min(answers.values.sum(), len(asked) - answers.values.sum()) < _FEWEST_OF_EACH_ANSWER:
            continue
        offers: list[Rows] = []

        def offer(level: int, errors: Floats) -> Rows:
            offers.append(np.vstack(features(tape, question, asked, level, errors), dtype=np.float32))  # noqa: B023
            return offers[-1].copy() if shares else offers[-1]  # noqa: B023

        plain, fits, promises = _climb(answers, offer, tape.levels)
        for unit in np.flatnonzero(promises > _SET_APART).tolist():
            _fit_alone(answers, offers, unit, fits)
        evidence += [fit.evidence - plain.evidence for fit in fits]
        gains[:, asked] += [fit.gains - plain.gains for fit in fits]
        if shares:
            kept.append((asked, answers.values, offers))
    separate = list(map(Fit, evidence, gains))
    return [separate, list(_across_questions(kept, len(tape.scored)))] if len(kept) > 1 else [separate]


def _climb(answers: Answers, offers: Offers, levels: int) -> tuple[Fit, list[Fit], Floats]:
    """Fits the constant, and each level on top of the one below, so that two are equal if a source is no help.

    Also gives the most that each unit might gain by being fitted alone.
    """
    model, promises = logistic.constant(answers), np.zeros(len(answers.sizes))
    fits, below = [logistic.held_out(model, answers)], list[Rows]()
    for level in range(levels):
        offer = standardise(offers(level, answers.values - model.chances))
        if level == 0 and len(answers.sizes) > 1:  # so that the constant can vary between units
            offer = np.vstack([offer, np.ones_like(offer[:1])])
        grown = model
        if len(offer):
            grown, promise = select(model, offer, answers, below)
            promises = np.maximum(promises, promise)
        best = model if grown is model else sharpened(grown, answers)
        is_better = best.evidence.sum() > fits[-1].evidence.sum() and best is not model
        fits.append(logistic.held_out(best, answers) if is_better else fits[-1])
        model, below = grown, [*below, offer]
    return fits[0], fits[1:], promises


def _fit_alone(answers: Answers, offers: Sequence[Rows], unit: int, fits: list[Fit]) -> None:
    """Puts the unit's own fit in place of the population's, at each level where that has more evidence."""
    steps = slice(*answers.borders[unit : unit + 2])
    own = Answers(answers.values[steps], np.array([0, steps.stop - steps.start]), rivals=answers.rivals)
    for level, alone in enumerate(_climb(own, lambda level, _: offers[level][:, steps].copy(), len(offers))[1]):
        if alone.evidence[0] > fits[level].evidence[unit] + _SET_APART:
            fits[level] = Fit(*map(np.copy, fits[level]))
            fits[level].evidence[unit], fits[level].gains[steps] = alone.evidence[0], alone.gains


def _across_questions(questions: Sequence[tuple[Codes, Floats, list[Rows]]], steps: int) -> Iterator[Fit]:
    """With the questions as units, what is learned about one symbol serves for the others."""
    asked, values, offers = zip(*questions, strict=True)
    sizes = list(map(len, asked))
    offset = np.repeat([np.log(each.mean() / (1 - each.mean())) for each in values], sizes)
    answers = Answers(np.concatenate(values), np.cumsum([0, *sizes]), offset, trusts_spread=False)

    def stacked(level: int, errors: Floats) -> Rows:
        return np.hstack([each[level] - each[level].mean(axis=1, keepdims=True) for each in offers])

    plain, fits, _ = _climb(answers, stacked, len(offers[0]))
    for fit in fits:
        gains = np.bincount(np.concatenate(asked), fit.gains - plain.gains, steps)
        yield Fit((fit.evidence - plain.evidence).sum(keepdims=True), gains.astype(np.float64))
