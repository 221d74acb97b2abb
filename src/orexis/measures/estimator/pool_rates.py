"""Plasticity and empowerment for one pool of subjects: which predictors are fitted, and which checks apply."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from orexis.core.numbering import Indices
from orexis.core.threads import share
from orexis.measures.estimator import traits
from orexis.measures.estimator.gains import Gain, InformationTerm, Predictions, predictions_of
from orexis.measures.estimator.influence import FORWARD_ONLY, NETWORKS, Influence, ceiling_from
from orexis.measures.estimator.jobs import CheckIn
from orexis.measures.estimator.pool import Pool, Side
from orexis.measures.estimator.rate import BITS, Rate, readings_of
from orexis.measures.estimator.roles import Role
from orexis.measures.estimator.series import Floats
from orexis.measures.estimator.tape import Covariate

MEASURES = ("plasticity", "empowerment")
CUE_PARTS = ("cue_plasticity", "outcome_plasticity")
_CONVINCING = 8.0  # nats. A gain of g has a variance of about 2g, so this is two standard errors.
_WORTH_HEEDING = 0.1  # of the outcomes' gain. Less may be only the predictor's own misfit, which the others share.


class PoolRates(NamedTuple):
    """Of one measure. `rates` and `steps` are by subject, and `bits` by the log's scored `rows`."""

    subjects: Indices
    rates: list[Rate]
    steps: list[int]
    rows: Indices
    bits: Floats
    checks: frozenset[str]  # those that were made


def pool_rates(pool: Pool, is_control: bool, threads: int, check_in: CheckIn) -> dict[str, PoolRates]:
    """By the name of a measure or of one of its parts. A control seldom has a gain to check, so that is seen first."""
    fits = _Fits(pool, not is_control, threads, check_in)
    if is_control and fits.found_a_gain:
        fits = _Fits(pool, True, threads, check_in)
    from_cues, from_outcomes = fits.cue_plasticity(), fits.outcome_plasticity()
    plasticity = fits.below_all_that_was_seen(from_cues.plus(from_outcomes))
    influences = [(plasticity, pool.actions), (fits.empowerment(), pool.observations)]
    influences += [] if pool.cues is None else [(from_cues, pool.actions), (from_outcomes, pool.actions)]
    checks = frozenset([NETWORKS] * fits.used_networks)
    return {name: _rates(pool, *each, checks) for name, each in zip(MEASURES + CUE_PARTS, influences, strict=False)}


class _Fits:
    """The predictors of a pool's actions, outcomes and cues."""

    def __init__(self, pool: Pool, with_checks: bool, threads: int, check_in: CheckIn) -> None:
        self._pool, self._threads, self._check_in = pool, threads, check_in
        self._did, self._saw, self._past = pool.actions, pool.observations, pool.past_level
        # A number's finer digits can carry more than its levels show, so what it passes on can't be counted from it.
        self._checks_plasticity = pool.simultaneous or all(each.values is None for each in self._saw.role.parts)
        self._cues = self._fit(self._saw, pool.cue_term())
        self._to_cues = self._cues.gain(0, 1)
        self._moves_cues = self._to_cues.total > _CONVINCING
        terms = [
            (self._did, pool.action_term(with_checks, self._moves_cues)),
            (self._saw, pool.outcome_term(with_checks and self._checks_plasticity)),
        ]
        fitted: list[Predictions] = []
        share(lambda each: self._fit(*each), terms, threads, fitted.append)
        self._actions, self._outcomes = fitted
        self._to_actions = self._actions.gain(0, self._past)
        self._to_observations = self._outcomes.gain(0, 1).plus(self._to_cues)
        # A schedule confounds the rates only if it reaches the actions by some way other than what the subject saw.
        self._from_schedule = self._actions.loss(self._past) - self._actions.loss(pool.schedule_level)
        self._is_confounded = self._from_schedule > max(
            _CONVINCING, _WORTH_HEEDING * self._actions.gain(self._past - 1, self._past).total
        )

    @property
    def found_a_gain(self) -> bool:
        return max(self._to_actions.total, self._to_observations.total) > _CONVINCING

    @property
    def used_networks(self) -> bool:
        parts = [part for each in (self._actions, self._outcomes, self._cues) for part in each.parts]
        return any(len(each.features) for part in parts for each in part.nonlinear.covariates)

    @cached_property
    def _brought_by_outcomes(self) -> Gain:
        return ceiling_from(self._outcomes.entropy(1), self._saw)

    def cue_plasticity(self) -> Influence:
        found = self._on_actions(0, self._past - 1)
        return self.below_all_that_was_seen(found.unchecked(self._actions.from_own_past))

    def below_all_that_was_seen(self, found: Influence) -> Influence:
        """Cues bring nothing new if earlier steps fix them, as in a titration. They may repeat what outcomes bring."""
        cues, saw = self._pool.cues, self._saw
        if cues is None or not (cues.role.is_exact and saw.role.is_exact):
            return found
        ceiling = ceiling_from(self._cues.entropy(1), cues).plus(self._brought_by_outcomes)
        return found.below(ceiling, saw.timeline.unit)

    def outcome_plasticity(self) -> Influence:
        did, saw, past = self._did, self._saw, self._past
        found = self._on_actions(past - 1, past)
        if self._is_confounded:
            covariates = [Covariate(past - 1, did.expected)]
            own, yoked = (
                self._fit(did, each.action_term(with_checks=False)._replace(covariates=covariates), lender)
                for each, lender in ((self._pool, self._actions), (self._pool.with_yoked_observations(), None))
            )
            found = found.given_schedule(
                own.gain(past - 1, past), yoked.gain(past - 1, past), self._from_schedule, did.timeline
            )
            found = found.out_of_step() if self._pool.is_out_of_step else found
        unit = saw.timeline.unit
        if not self._checks_plasticity:
            found = found.unchecked(self._actions.from_own_past).noting(FORWARD_ONLY)
            return found.below(self._brought_by_outcomes, unit) if saw.role.is_exact else found
        reverse = self._outcomes.reverse_gain(1, 2, did.timeline.sizes)
        found = found.doubting(self._actions.overlooked)
        checked = found.checked_in_reverse(reverse, self._to_observations, saw, may_overrule=self._pool.simultaneous)
        return checked.below(self._brought_by_outcomes, unit).preferring(reverse, found.most, saw.role, did.role)

    def empowerment(self) -> Influence:
        """What actions do to their outcomes, and to the next cues."""
        pool, did, saw, past = self._pool, self._did, self._saw, self._past
        found = Influence.of(self._to_observations).doubting(self._outcomes.overlooked)
        if (strata := traits.strata_to_check(found.best, did.role.parts, saw.timeline, pool.blocks)) is not None:
            outcomes, cues = (
                traits.surviving_gain(real, self._fit(saw, traits.shuffled(term, strata)), 0, 1)
                for real, term in (
                    (self._outcomes, pool.outcome_term(with_checks=False)),
                    (self._cues, pool.cue_term()),
                )
            )
            found = found.without_traits(outcomes.plus(cues), did.role.parts, strata)
        found = self._empowerment_given_schedule(found)
        reverse = self._actions.reverse_gain(past, pool.schedule_level + 1, saw.timeline.sizes)
        checked = found.checked_in_reverse(reverse, self._to_actions, did, may_overrule=True)
        ceiling = ceiling_from(self._actions.entropy(past), did)
        possible = checked.instead_of_an_impossible_gain(ceiling, reverse, self._actions.has_an_inverse_model)
        capped = possible.below(ceiling, did.timeline.unit)
        moved = Role(saw.role.parts + (pool.cues.role.parts if pool.cues and self._moves_cues else []), [])
        return capped.preferring(reverse, found.most, did.role, moved)

    def _empowerment_given_schedule(self, found: Influence) -> Influence:
        """A schedule that moves numbers can also hide an influence, even if it doesn't reach the actions by itself."""
        pool, did, saw = self._pool, self._did, self._saw
        may_hide = len(saw.expected) > 0 and any(each.values is not None for each in saw.role.parts)
        if not (self._outcomes.parts and (self._is_confounded or may_hide)):
            return found

        def informed(source: Pool, lender: Predictions | None = None) -> Predictions:
            covariates = [Covariate(0, np.vstack([did.expected, saw.expected]))]
            return self._fit(saw, source.outcome_term(with_checks=False)._replace(covariates=covariates), lender)

        own = informed(pool, self._outcomes)
        gain, from_schedule = own.gain(0, 1).plus(self._to_cues), self._outcomes.loss(1) - own.loss(1)
        if self._is_confounded:
            found = found.given_schedule(
                gain, informed(pool.with_yoked_actions()).gain(0, 1), from_schedule, saw.timeline
            )
            found = found.out_of_step() if pool.is_out_of_step else found
        return found.hidden_by_schedule(gain, from_schedule) if may_hide else found

    def _on_actions(self, lower: int, upper: int) -> Influence:
        found, sources = Influence.of(self._actions.gain(lower, upper)), self._actions.sources(lower, upper)
        if (strata := traits.strata_to_check(found.best, sources, self._did.timeline, self._pool.blocks)) is None:
            return found
        shuffled = self._fit(self._did, traits.shuffled(self._pool.action_term(with_checks=False), strata, lower))
        surviving = traits.surviving_gain(self._actions, shuffled, lower, upper)
        return found.without_traits(surviving, sources, strata)

    def _fit(self, side: Side, term: InformationTerm, earlier: Predictions | None = None) -> Predictions:
        return predictions_of(side.timeline, term, self._check_in, self._threads, earlier)


def _rates(pool: Pool, influence: Influence, side: Side, of_pool: frozenset[str]) -> PoolRates:
    timeline = side.timeline
    best, least, most, checks = influence.allowing_for_the_unseen(timeline)
    rates = list(map(Rate, *(readings_of(each, timeline) for each in (best, least, most))))
    bits = (best.by_row[timeline.scored] * BITS).astype(np.float32)
    return PoolRates(pool.subjects, rates, timeline.sizes.tolist(), pool.rows[timeline.scored], bits, checks | of_pool)
