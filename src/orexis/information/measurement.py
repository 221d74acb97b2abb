"""`measure`: each subject's plasticity and empowerment, as rates from a log."""

import math
import threading
from collections.abc import Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import product
from typing import Any

from threadpoolctl import threadpool_limits

from orexis.core.errors import InputError
from orexis.core.estimate import Estimate
from orexis.core.progress import Meter, Progress
from orexis.core.result import Result, Summary, counted
from orexis.core.threads import spread, worker_count
from orexis.information.rate import Rate, estimate_rate, mean_rate
from orexis.information.tape import Tape
from orexis.logs.columns import Table
from orexis.logs.log import Log
from orexis.logs.reading import Missing, Names, read_log

_MOST_LISTED = 20
_LONGEST_ALPHABET = 80  # characters
_FEWEST_STEPS_FOR_THREADS = 1_000  # a subject; with fewer, threads only queue for the interpreter
_WIDE = 0.25  # of the bound


@dataclass(frozen=True)
class Subject:
    subject: str
    steps: int
    sessions: int
    plasticity: Estimate
    empowerment: Estimate

    def to_dict(self) -> dict[str, Any]:
        rates = {"plasticity": self.plasticity.to_dict(), "empowerment": self.empowerment.to_dict()}
        return {"subject": self.subject, "steps": self.steps, "sessions": self.sessions} | rates


@dataclass(frozen=True, eq=False, repr=False)
class Measurement(Result):
    """In bits a step. `plasticity` and `empowerment` are means over subjects, and `bound` limits their sum."""

    plasticity: Estimate
    empowerment: Estimate
    bound: float
    subjects: tuple[Subject, ...]
    dropped_by_reason: Mapping[str, int]
    missed: int  # steps between usable ones, whether dropped or skipped by the order
    too_short: int  # subjects that the mean leaves out
    actions: tuple[str, ...]
    observations: tuple[str, ...]

    @property
    def steps(self) -> int:
        return sum(subject.steps for subject in self.subjects)

    @property
    def dropped(self) -> int:
        return sum(self.dropped_by_reason.values())

    def to_dict(self) -> dict[str, Any]:
        return {
            "plasticity": self.plasticity.to_dict(),
            "empowerment": self.empowerment.to_dict(),
            "bound": self.bound,
            "actions": len(self.actions),
            "observations": len(self.observations),
            "steps": self.steps,
            "dropped": self.dropped,
            "dropped_by_reason": dict(self.dropped_by_reason),
            "missed": self.missed,
            "too_short": self.too_short,
            "subjects": [subject.to_dict() for subject in self.subjects],
        }

    def subject_rows(self) -> list[list[str]]:
        """A table of the subjects as text, under its header."""
        return [
            ["Subject", "Steps", "Plasticity [95% interval]", "Empowerment [95% interval]"],
            *([s.subject, f"{s.steps:,}", str(s.plasticity), str(s.empowerment)] for s in self.subjects),
        ]

    def summary(self, most: int = _MOST_LISTED) -> Summary:
        """Lists the subjects too, if there are at most `most`."""
        header, *rows = self.subject_rows()
        if len(rows) > 1:
            mean = [
                f"mean of {len(rows) - self.too_short:,}",
                f"{self.steps:,}",
                str(self.plasticity),
                str(self.empowerment),
            ]
            rows = [mean, *(rows if len(rows) <= most else [])]
        notes = [
            f"{counted(len(self.subjects), 'subject')}, {counted(self.steps, 'step')}, "
            f"{_alphabet(self.actions, 'action')} and {_alphabet(self.observations, 'observation')}. "
            f"The two rates sum to at most {self.bound:.3g}."
        ]
        if self.dropped:
            reasons = ", ".join(f"{rows:,} with {reason}" for reason, rows in self.dropped_by_reason.items())
            notes.append(f"Dropped {counted(self.dropped, 'row')}: {reasons}.")
        if self.missed > self.dropped:
            notes.append(f"The order skips numbers, so {counted(self.missed, 'step')} count as missed.")
        if self.too_short:
            notes.append(f"The mean leaves out {counted(self.too_short, 'subject')} with too few steps to predict.")
        if any(rate.high - rate.value > _WIDE * self.bound for rate in (self.plasticity, self.empowerment)):
            notes.append("There is too little data to pin the rates down: quote the intervals, not the values.")
        return Summary("Plasticity and empowerment, in bits a step", [header, *rows], notes)


def _alphabet(labels: tuple[str, ...], noun: str) -> str:
    """Lists a few labels, so that a miss code or a typo among them is noticed."""
    listed = ", ".join(labels)
    return counted(len(labels), noun) + (f" ({listed})" if len(listed) <= _LONGEST_ALPHABET else "")


def measure(
    table: Log | Table,
    action: Names = None,
    observation: Names = None,
    *,
    subject: Names = None,
    session: Names = None,
    order: str | None = None,
    missing: Missing = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Measurement:
    """Measures a `Log`, or a long table (a path, several paths, a data frame or a dict of arrays) by its columns."""
    workers = worker_count(workers)
    roles = dict(action=action, observation=observation, subject=subject, session=session)  # noqa: C408
    if not isinstance(table, Log):
        table = read_log(table, **roles, order=order, missing=missing)
    elif any(given is not None for given in (*roles.values(), order, missing)):
        raise InputError("A Log already knows its roles, so it takes no column names.")
    return _measure_log(table, workers, Meter(progress, "Measuring", 2 * len(table)))


def _measure_log(log: Log, workers: int, meter: Meter) -> Measurement:
    abandoned = threading.Event()

    def check_in() -> None:
        if abandoned.is_set():
            raise CancelledError

    # Plasticity predicts an action from earlier observations. Empowerment predicts an observation from the
    # actions up to and including its own step's.
    directions = (log.action.symbols, log.observation.symbols, 1), (log.observation.symbols, log.action.symbols, 0)

    def rate_of(job: tuple[slice, Any]) -> tuple[Rate, int]:
        rows, (target, source, delay) = job
        tape = Tape.of(target.codes[rows], source.codes[rows], log.session.codes[rows], log.step[rows], delay)
        return estimate_rate(tape, check_in), rows.stop - rows.start

    rates: list[Rate] = []

    def collect(finished: tuple[Rate, int]) -> None:
        rates.append(finished[0])
        meter.advance(finished[1])

    if len(log) < _FEWEST_STEPS_FOR_THREADS * len(log.subject.labels):
        workers = 1
    # One BLAS thread a worker is faster here, and keeps every sum in the same order.
    with threadpool_limits(1, "blas"):
        spread(rate_of, product(log.subjects(), directions), workers, collect, abandoned.set)

    actions, observations = log.action.symbols.labels, log.observation.symbols.labels
    bound = math.log2(min(len(actions), len(observations)))
    pairs = list(zip(rates[::2], rates[1::2], strict=True))
    averaged = [(p, e) for p, e in pairs if p.freedom and e.freedom] or pairs
    each = zip(log.subject.labels, log.subjects(), pairs, strict=True)
    return Measurement(
        plasticity=mean_rate([p for p, _ in averaged]).estimate(bound),
        empowerment=mean_rate([e for _, e in averaged]).estimate(bound),
        bound=bound,
        subjects=tuple(
            Subject(name, rows.stop - rows.start, log.sessions(rows), p.estimate(bound), e.estimate(bound))
            for name, rows, (p, e) in each
        ),
        dropped_by_reason=log.dropped,
        missed=log.missed(),
        too_short=len(pairs) - len(averaged),
        actions=actions,
        observations=observations,
    )
