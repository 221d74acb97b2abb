"""The estimators that users can name."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from orexis.core.errors import InputError, unknown
from orexis.core.workers import Workers
from orexis.logs.log import Log
from orexis.logs.symbols import GAP
from orexis.logs.timeline import Mask
from orexis.measures.classical.plugin import plugin_rate
from orexis.measures.classical.weighting import ctw_rate
from orexis.measures.estimator.pool_rates import MEASURES
from orexis.measures.estimator.rate import UNKNOWN, Rate, Reading
from orexis.measures.estimator.series import Codes
from orexis.measures.estimator.subject_rates import SubjectRates, subject_rates
from orexis.measures.measurements.summing import RateTable

NAMES = ("mixture", "plugin", "ctw")
_USUAL_HISTORY = {"plugin": 1, "ctw": 3}


@dataclass(frozen=True)
class Estimator:
    name: str
    history: int | None = None
    source_history: int | None = None

    @classmethod
    def named(cls, name: str, history: int | None, source_history: int | None) -> "Estimator":
        if (key := str(name).casefold().replace("-", "")) not in NAMES:
            raise unknown("estimator", str(name), NAMES)
        if key == "mixture" and (history, source_history) != (None, None):
            raise InputError(
                "The default estimator finds its own history. To fix one, name the estimator plugin or ctw."
            )
        if key == "ctw" and source_history is not None:
            raise InputError("ctw has one history, its depth, for both streams. Leave out the source's.")
        source_history = 1 if key == "plugin" and source_history is None else source_history
        return cls(key, _USUAL_HISTORY.get(key) if history is None else history, source_history)

    @property
    def is_classical(self) -> bool:
        return self.history is not None

    def counted(self, target: Codes, source: Codes, delay: int, runs: Codes | None, workers: int) -> float:
        """A classical estimate, or NaN if no step has a whole history."""
        assert self.history is not None
        if self.source_history is None:
            return ctw_rate(target, source, depth=self.history, delay=delay, runs=runs)
        histories = {"history": self.history, "source_history": self.source_history}
        return plugin_rate(target, source, **histories, delay=delay, runs=runs, workers=workers)

    def rates(
        self,
        log: Log,
        simultaneous: bool,
        workers: Workers,
        advance: Callable[[float], None],
        limit: float,
        among: Mask | None = None,
        is_control: bool = False,
    ) -> RateTable:
        """Only rows `among` those given are scored. No estimate passes `limit`."""
        if self.is_classical:
            found = self._counted_rates(log, simultaneous, workers, advance, among)
        else:
            found = subject_rates(log, simultaneous, workers, advance, among, is_control)
        return RateTable(found, log.subject.codes, limit, is_bounded=not self.is_classical)

    def _counted_rates(
        self, log: Log, simultaneous: bool, workers: Workers, advance: Callable[[float], None], among: Mask | None
    ) -> SubjectRates:
        if log.cue is not None or log.forced is not None:
            raise InputError(f"{self.name} knows nothing of cues or forced trials. Leave them out, or use the default.")
        for name in (*log.action.numbers, *log.observation.numbers):
            raise InputError(f"{self.name} counts symbols. Give {name!r} as categorical, or use the default estimator.")
        did, saw = log.action.symbols.codes, log.observation.symbols.codes
        breaks, steps = ~log.follows(), np.bincount(log.subject.codes, among).astype(np.int64)
        if among is not None:  # counting needs a whole history, so the other rows are gaps
            did, saw = np.where(among, did, GAP), np.where(among, saw, GAP)
        directions = (did, saw, 1), (saw, did, int(simultaneous))
        found: dict[str, list[Rate]] = {}
        for name, (target, source, delay) in zip(MEASURES, directions, strict=True):
            values = (
                self.counted(target[x], source[x], delay, np.flatnonzero(breaks[x]), workers.threads)
                for x in log.subjects()
            )
            # Their bias is unknown, so only the spread between subjects gives an interval.
            found[name] = [UNKNOWN if math.isnan(x) else Rate.of(Reading(x, 0, 1, math.inf, 0, 0)) for x in values]
            advance(1 / len(MEASURES))
        return SubjectRates(found, dict.fromkeys(MEASURES, steps), {}, None, frozenset())

    def __str__(self) -> str:
        if self.name == "plugin":
            return f"plug-in counts, with a history of {self.history} and a source history of {self.source_history}"
        return f"context-tree weighting of depth {self.history}" if self.is_classical else "a mixture of predictors"
