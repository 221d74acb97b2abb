"""The measures over intervals, from a log of many lives that start alike. Each session is a life."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.core.estimate import margin
from orexis.core.workers import Workers
from orexis.logs.log import Log
from orexis.measures.estimator.gains import InformationTerm, predictions_of
from orexis.measures.estimator.jobs import CheckIn, run_jobs
from orexis.measures.estimator.rate import BITS
from orexis.measures.estimator.roles import alphabet_of, role_of
from orexis.measures.estimator.series import Codes, Floats
from orexis.measures.estimator.tape import Channel, Timeline
from orexis.measures.profiles.definitions import ACTION, Entropy, Interval, Quantity, dilemma_bound
from orexis.measures.profiles.results import Effort
from orexis.measures.profiles.sampling import Solved
from orexis.measures.profiles.source import Profiled

FEWEST_LIVES = 20
_ROWS_TOGETHER = 100_000


class Logged(Profiled):
    def __init__(self, log: Log) -> None:
        if log.cue is not None or log.forced is not None:
            raise InputError(
                "Over intervals, a step is one chosen action and one observation: no cue, and none forced."
            )
        self._log, self.name = log, "the log"
        self._opens = log.opens()
        self._life = self._opens.cumsum() - 1
        has_reset = 0 if log.resets is None else log.resets[self._opens][self._life]
        self._time = log.step.astype(np.int64) + 1 - has_reset
        times, lives = np.unique(self._time, return_counts=True)
        self.last_step = int(times[lives >= FEWEST_LIVES].max(initial=0))
        self.why_last = f"the last that {FEWEST_LIVES} of its lives reach. Each session counts as a life"

    def exactly(self, entropies: Sequence[Entropy], thorough: bool) -> list[NDArray[np.float64]]:
        raise InputError("A log gives estimates, not exact values. Leave out the method.")

    def bound(self, observations: Interval, actions: Interval) -> float:
        return dilemma_bound(observations, alphabet_of(self._log.observation), actions, alphabet_of(self._log.action))

    def check_kind(self, kind: str) -> None:
        if kind != "behavioural":
            raise InputError("A log shows only behaviour. For reward plasticity, give the reward as the observation.")

    def estimate(self, quantity: Quantity, workers: int, tell: Callable[[float], None]) -> Solved:
        """The steps are the units of a hierarchical fit, so they share strength only as far as they are alike."""
        steps, lives = quantity.steps, int(self._life[-1]) + 1
        if missing := set(steps).difference(np.unique(self._time).tolist()):
            raise InputError(f"No life in the log has step {min(missing):,}. Steps count from each session's start.")
        rows = np.flatnonzero(self._time <= steps[-1])
        count = min(-(-len(rows) // _ROWS_TOGETHER), max(lives // FEWEST_LIVES, 1))
        parts = np.split(rows, np.searchsorted(self._life[rows], np.arange(1, count) * lives // count))
        found: list[tuple[Codes, Floats, Floats]] = []

        def collect(finished: tuple[Codes, Floats, Floats]) -> None:
            found.append(finished)
            tell(len(found) / count)

        tell(0)
        run_jobs(lambda part: partial(self._gains, quantity, part), parts, Workers(workers), collect)
        scored, gains = np.concatenate([each[0] for each in found]), np.concatenate([each[1] for each in found])
        step = self._time[scored] - steps[0]
        sizes = np.bincount(step, minlength=len(steps))
        values = np.bincount(step, gains) / sizes
        doubt, shortfall = sum(each[2] for each in found) / sizes
        shares = (gains - values[step]) / sizes[step]
        variances = np.append(np.bincount(step, shares**2), (np.bincount(self._life[scored], shares) ** 2).sum())
        values, doubt, shortfall = (np.append(x, x.sum()) for x in (values, doubt / sizes, shortfall))
        half = margin(1.0, lives - 1) * np.sqrt(variances + doubt) + shortfall  # either predictor may trail
        terms = np.column_stack([values, values - half, values + half]).clip(0) * BITS
        return Solved([terms], Effort(lifetimes=lives))

    def _gains(self, quantity: Quantity, rows: Codes, check_in: CheckIn) -> tuple[Codes, Floats, Floats]:
        """The scored rows, their gains in nats, and each step's doubt and shortfall."""
        log, time, (given, told) = self._log, self._time[rows], quantity.signs
        scored = np.flatnonzero(time >= quantity.steps[0])
        scored = scored[np.argsort(time[scored], kind="stable")]
        steps, firsts = np.unique(time[scored], return_index=True)
        by_step = np.zeros((2, len(quantity.steps)))
        if not len(scored):
            return scored, np.zeros(0), by_step
        borders, unit = np.append(firsts, len(scored)), np.searchsorted(steps, time)
        timeline = Timeline(self._opens[rows], log.step[rows], time / time.max(), scored, borders, unit)
        target, source = (log.action, log.observation) if told.target == ACTION else (log.observation, log.action)
        (parts, views), channels = role_of(log, source, rows), []
        for level, entropy in enumerate((given, told)):
            known = np.flatnonzero(time <= entropy.source_until)
            for each in parts + views if len(known) else ():
                channels.append(Channel(each[known].spread(known, len(rows)), int(told.target == ACTION), level))
        gain = predictions_of(timeline, InformationTerm(role_of(log, target, rows), channels), check_in).gain(0, 1)
        by_step[:, steps - quantity.steps[0]] = gain.doubt, gain.shortfall
        return rows[scored], gain.by_row[scored], by_step
