"""Plasticity and empowerment for one pool of subjects: which predictors are fitted, and which checks apply."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from orexis.core.numbering import Indices
from orexis.core.threads import share
from orexis.information import traits
from orexis.information.gains import Gain, Predictions, Term, predictions_of
from orexis.information.influence import Influence
from orexis.information.jobs import CheckIn
from orexis.information.pool import Pool, Side
from orexis.information.rate import BITS, Rate, readings_of
from orexis.information.series import Floats
from orexis.information.tape import Covariate

MEASURES = ("plasticity", "empowerment")
CUE_PARTS = ("cue_plasticity", "outcome_plasticity")
_CONVINCING = 8.0  # nats. A gain of g has a variance of about 2g, so this is two standard errors.

Fitter = Callable[[Side, Term], Predictions]


class PoolRates(NamedTuple):
    """Of one measure. `rates` and `steps` are by subject, and `bits` by scored row of the log."""

    subjects: Indices
    rates: list[Rate]
    steps: list[int]
    rows: Indices
    bits: Floats


def pool_rates(pool: Pool, threads: int, check_in: CheckIn) -> dict[str, PoolRates]:
    """By the name of a measure or of one of its parts."""

    def fit(side: Side, term: Term) -> Predictions:
        return predictions_of(side.timeline, term, check_in, threads)

    # Finer digits of a number can carry more than its levels show, so its information can't be counted from its side.
    are_labels = all(each.values is None for each in pool.observations.role.parts)
    checks_plasticity = are_labels or pool.simultaneous
    fitted: list[Predictions] = []
    terms = [(pool.actions, pool.action_term(True)), (pool.observations, pool.outcome_term(checks_plasticity))]
    share(lambda each: fit(*each), [*terms, (pool.observations, pool.cue_term())], threads, fitted.append)
    actions, outcomes, cues = fitted

    top = pool.past_level
    from_cues, from_outcomes = _plasticity(pool, actions, fit)
    empowerment = _empowerment(pool, outcomes, cues, fit)
    from_outcomes, empowerment = _given_schedule(pool, actions, outcomes, from_outcomes, empowerment, fit)

    taken, given = actions.gain(0, top), outcomes.gain(0, 1).plus(cues.gain(0, 1))
    empowerment = empowerment.checked_in_reverse(
        actions.gain(pool.schedule_level, pool.schedule_level + 1)._replace(excess=actions.network_regret), taken, pool.actions, pool.observations, True
    )
    empowerment = empowerment.below(actions.entropy(top), pool.actions)
    if checks_plasticity:
        sides = pool.observations, pool.actions
        from_outcomes = from_outcomes.checked_in_reverse(outcomes.gain(1, 2), given, *sides, pool.simultaneous)
        from_outcomes = from_outcomes.below(outcomes.entropy(1), pool.observations)

    found = {
        "plasticity": _rates(pool, from_cues.plus(from_outcomes), pool.actions),
        "empowerment": _rates(pool, empowerment, pool.observations),
    }
    if pool.cues is not None:
        found |= {
            name: _rates(pool, x, pool.actions) for name, x in zip(CUE_PARTS, (from_cues, from_outcomes), strict=True)
        }
    return found


def _plasticity(pool: Pool, actions: Predictions, fit: Fitter) -> list[Influence]:
    """The cues' part and the outcomes'."""
    top = pool.past_level
    levels = [(0, top - 1), (top - 1, top)]
    gains, timeline = [actions.gain(*each) for each in levels], pool.actions.timeline
    if not any(traits.may_come_from_traits(each, timeline) for each in gains):
        return [Influence.of(each) for each in gains]
    shuffled = fit(pool.actions, traits.shuffled(pool.action_term(False), timeline))
    return [_without_traits(gain, shuffled.gain(*x), actions, x) for gain, x in zip(gains, levels, strict=True)]


def _empowerment(pool: Pool, outcomes: Predictions, cues: Predictions, fit: Fitter) -> Influence:
    """What actions do to their outcomes, and to the next cues."""
    side, gain = pool.observations, outcomes.gain(0, 1).plus(cues.gain(0, 1))
    if not traits.may_come_from_traits(gain, side.timeline):
        return Influence.of(gain)
    terms = pool.outcome_term(False), pool.cue_term()
    surviving = reduce(Gain.plus, (fit(side, traits.shuffled(each, side.timeline)).gain(0, 1) for each in terms))
    return _without_traits(gain, surviving, outcomes, (0, 1))


def _without_traits(gain: Gain, surviving: Gain, predictions: Predictions, levels: Sequence[int]) -> Influence:
    if surviving.total <= 0 or not (sources := predictions.sources(*levels)):
        return Influence.of(gain)
    return Influence.of(gain).without_traits(
        surviving, traits.share_of_traits(gain, surviving, sources, predictions.timeline)
    )


def _given_schedule(
    pool: Pool, actions: Predictions, outcomes: Predictions, plasticity: Influence, empowerment: Influence, fit: Fitter
) -> tuple[Influence, Influence]:
    """A schedule confounds the rates only if it reaches the actions by some way other than what the subject saw."""
    top, did, saw = pool.past_level, pool.actions, pool.observations
    if (from_schedule := actions.entropy(top).total - actions.entropy(pool.schedule_level).total) < _CONVINCING:
        return plasticity, empowerment
    informed = fit(did, pool.action_term(False)._replace(covariates=[Covariate(top - 1, did.expected)]))
    plasticity = plasticity.given_schedule(informed.gain(top - 1, top), from_schedule, did.timeline)
    if len(saw.expected):
        covariates = [Covariate(0, np.vstack([did.expected, saw.expected]))]
        informed = fit(saw, pool.outcome_term(False)._replace(covariates=covariates))
        gain = informed.gain(0, 1)
        to_cues = empowerment.best.by_row - outcomes.gain(0, 1).by_row
        from_schedule = outcomes.entropy(1).total - informed.entropy(1).total
        empowerment = empowerment.given_schedule(gain._replace(by_row=gain.by_row + to_cues), from_schedule, saw.timeline)
    return plasticity, empowerment


def _rates(pool: Pool, influence: Influence, side: Side) -> PoolRates:
    timeline = side.timeline
    influence = influence.allowing_for_the_unseen(timeline)
    rates = list(map(Rate, *(readings_of(each, timeline) for each in influence)))
    bits = (influence.best.by_row[timeline.scored] * BITS).astype(np.float32)
    return PoolRates(pool.subjects, rates, timeline.sizes.tolist(), pool.rows[timeline.scored], bits)
