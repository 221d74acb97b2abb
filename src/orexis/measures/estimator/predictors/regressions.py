"""Predictors for long and fading memories: a logistic regression for each question about the target."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from orexis.measures.estimator.predictors import logistic
from orexis.measures.estimator.predictors.features import features, stacked
from orexis.measures.estimator.predictors.logistic import Answers
from orexis.measures.estimator.predictors.questions import Question, questions_about
from orexis.measures.estimator.predictors.selection import select, sharpened
from orexis.measures.estimator.series import Codes, Floats
from orexis.measures.estimator.standard_scores import Rows, standardise
from orexis.measures.estimator.tape import Fit, Tape

_FEWEST_OF_EACH_ANSWER = 3
_MOST_STEPS_FOR_SHARING = 5_000  # between questions; a longer log can teach each its own weights
_FEWEST_FOR_HABITS = 10  # of the rarer answer, for each unit
_SET_APART = 3  # nats that the population's model must leave on the table, for a unit to be fitted alone as well

# Gives a level's features in blocks, from the errors made at the level below.
Offers = Callable[[int, Floats], Iterable[Rows]]


class _Climb(NamedTuple):
    plain: Fit  # of the constant
    fits: list[Fit]  # by level
    promises: Floats  # the most that each unit might gain by being fitted alone
    offers: list[Rows]  # by level, standardised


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
        answers = Answers(
            values[asked], borders, places=where, rivals=len(questions), has_short_units=timeline.has_short_units
        )
        if min(answers.values.sum(), len(asked) - answers.values.sum()) < _FEWEST_OF_EACH_ANSWER:
            continue
        offer: Offers = partial(features, tape, question, asked)
        if shares:
            kept.append((asked, answers.values, []))
            offer = partial(_keeping, kept[-1][2], offer)
        plain, fits = _with_own_fits(
            answers, _climb(answers, offer, tape.levels, _habits(tape, question, asked, answers))
        )
        evidence += [fit.evidence - plain.evidence for fit in fits]
        gains[:, asked] += [fit.gains - plain.gains for fit in fits]
    separate = list(map(Fit, evidence, gains))
    return [separate, list(_across_questions(kept, len(tape.scored)))] if len(kept) > 1 else [separate]


def _habits(tape: Tape, question: Question, asked: Codes, answers: Answers) -> Rows | None:
    """A leaning to one answer, and to repeating the last, if each of several units has the steps to show its own."""
    units, yes = len(answers.sizes), answers.values.sum()
    if units == 1 or answers.has_short_units or min(yes, len(asked) - yes) < _FEWEST_FOR_HABITS * units:
        return None
    return np.array([np.ones(len(asked)), question.signed(tape.target)[tape.scored[asked] - 1]], np.float32)


def _keeping(kept: list[Rows], offers: Offers, level: int, errors: Floats) -> list[Rows]:
    kept.append(stacked(offers(level, errors), len(errors)))
    return kept[-1:]


def _climb(answers: Answers, offers: Offers, levels: int, habits: Rows | None = None) -> _Climb:
    """Fits the constant, and each level on top of the one below, so that two are equal if a source is no help."""
    model, promises = logistic.constant(answers), np.zeros(len(answers.sizes))
    fits, below = [logistic.held_out(model, answers)], list[Rows]()
    standardised: list[Rows] = []
    sources: list[int] = []  # where each level's shared features start, after those of the target's own past
    for level in range(levels):
        # The constant is on offer too, if it can vary between units.
        ones = model.terms.shared[: int(level == 0 and len(answers.sizes) > 1)]
        offer = stacked(chain(offers(level, answers.values - model.chances), ones), len(answers.values))
        standardised.append(standardise(offer[: len(offer) - len(ones)]))
        grown, sources = model, sources + [len(model.terms.shared)] * (level > 0)
        if len(ones) and answers.has_short_units:  # or running means would stand in for it, and learn it too late
            grown, _ = select(grown, ones, answers, [])
        if len(offer):
            grown, promise = select(grown, offer, answers, below)
            promises = np.maximum(promises, promise)
        best = model if grown is model else sharpened(grown, answers)
        is_better = best.evidence.sum() > fits[-1].evidence.sum() and best is not model
        is_better |= level == 0 and habits is not None
        fits.append(
            logistic.held_out(logistic.unshrunk(best, answers, habits, sources), answers) if is_better else fits[-1]
        )
        model, below = grown, [*below, offer] if len(offer) else below
    return _Climb(fits[0], fits[1:], promises, standardised)


def _with_own_fits(answers: Answers, population: _Climb) -> tuple[Fit, list[Fit]]:
    """Puts a unit's own fit in place of the population's, where it does better even after paying to learn."""
    fits = [Fit(*map(np.copy, each)) for each in population.fits]
    for unit in np.flatnonzero(population.promises > _SET_APART).tolist():
        steps = slice(*answers.borders[unit : unit + 2])
        own = Answers(answers.values[steps], np.array([0, steps.stop - steps.start]), rivals=answers.rivals)
        climbed = _climb(own, lambda level, _: [population.offers[level][:, steps]], len(fits))  # noqa: B023
        for fit, alone in zip(fits, climbed.fits, strict=True):
            if alone.evidence[0] > fit.gains[steps].sum() + _SET_APART:
                fit.evidence[unit], fit.gains[steps] = alone.evidence[0], alone.gains
    return population.plain, fits


def _across_questions(questions: Sequence[tuple[Codes, Floats, list[Rows]]], steps: int) -> Iterator[Fit]:
    """With the questions as units, what is learned about one symbol serves for the others."""
    asked, values, offers = zip(*questions, strict=True)
    sizes = list(map(len, asked))
    offset = np.repeat([np.log(each.mean() / (1 - each.mean())) for each in values], sizes)
    answers = Answers(np.concatenate(values), np.cumsum([0, *sizes]), offset, units_are_subjects=False)

    def side_by_side(level: int, errors: Floats) -> list[Rows]:
        return [np.hstack([each[level] - each[level].mean(axis=1, keepdims=True) for each in offers])]

    plain, fits, _, _ = _climb(answers, side_by_side, len(offers[0]))
    for fit in fits:
        gains = np.bincount(np.concatenate(asked), fit.gains - plain.gains, steps)
        yield Fit((fit.evidence - plain.evidence).sum(keepdims=True), gains.astype(np.float64))
