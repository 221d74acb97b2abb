"""What sources add to the prediction of a role, less what they only reveal about whose session it is."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from orexis.core.luck import draw
from orexis.core.threads import share, spread
from orexis.core.workers import Workers
from orexis.information.predictors import predict
from orexis.information.rate import Gain, gain_of, no_gain
from orexis.information.roles import Role
from orexis.information.tape import Channel, Tape, Timeline

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
CheckIn = Callable[[], None]  # called now and then; it raises once the work is abandoned
Work = Callable[[CheckIn], Outcome]
Levels = tuple[int, int]

_MOST_FROM_TRAITS = 2.0  # nats a session
_NEGLIGIBLE = 3.0  # nats


class Term(NamedTuple):
    """One role to predict, and the channels from other roles."""

    target: Role
    channels: Sequence[Channel]


def gains_of(
    timeline: Timeline, terms: Sequence[Term], between: Sequence[Levels], check_in: CheckIn, threads: int = 1
) -> list[Gain]:
    """For each pair of levels. A role's series are predicted in turn, each given those before it."""
    totals, levels = [no_gain(timeline) for _ in between], max(upper for _, upper in between) + 1

    def gains_on(part: tuple[Term, int]) -> list[Gain]:
        ((targets, views), channels), i = part
        others = [Channel(each, int(j > i), 0) for j, each in enumerate(targets) if j != i]
        tape = Tape(timeline, targets[i], [*others, *(Channel(each, 1, 0) for each in views), *channels], levels)
        averages = predict(tape, check_in)
        return [gain_of(tape, averages, *pair) for pair in between]

    def add(gains: list[Gain]) -> None:
        totals[:] = [Gain(*map(np.add, *both)) for both in zip(totals, gains, strict=True)]

    informed = [term for term in terms if any(each.level for each in term.channels)]
    share(gains_on, [(term, i) for term in informed for i in range(len(term.target.parts))], threads, add)
    return totals


def gains_within_sessions(
    timeline: Timeline, terms: Sequence[Term], between: Sequence[Levels], check_in: CheckIn, threads: int
) -> list[Gain]:
    """Discounts traits: a subject who favours the left and is often paid lets each stream predict the other.

    All of that survives a shuffle of the sources within each session, and of true influence only a little does. So
    the share that survives is taken off the gain, and off its lower limit, the more fully the larger it is.
    """
    gains, session = gains_of(timeline, terms, between, check_in, threads), timeline.opens.cumsum()
    if not any(_NEGLIGIBLE < each.steps.sum() < _MOST_FROM_TRAITS * session[-1] for each in gains):
        return gains
    order = np.lexsort((draw(np.zeros(1, np.uint64), np.arange(1, len(session) + 1, dtype=np.uint64)), session))
    shuffled = [
        Term(target, [each._replace(series=each.series[order]) if each.level else each for each in channels])
        for target, channels in terms
    ]
    for i, left in enumerate(gains_of(timeline, shuffled, between, check_in, threads)):
        gain, whole = gains[i], gains[i].steps.mean()
        if whole > 0 and (kept := min(left.steps.mean() / whole, 1)) > 0:
            cut, doubted = whole * kept**3, whole * kept * min(2 * kept, 1)
            below, above = (doubted - cut) * timeline.sizes, cut * timeline.sizes
            biases = gain.shortfall + above, gain.excess + below, gain.common_shortfall + above
            gains[i] = Gain(gain.steps - cut, gain.doubt, *biases, gain.common_excess + below)
    return gains


def run_jobs(
    prepare: Callable[[Job], Work[Outcome]], jobs: Iterable[Job], workers: Workers, collect: Callable[[Outcome], None]
) -> None:
    """Each job is prepared on this machine, and the work that gives is done wherever `workers` are."""
    abandoned = threading.Event()

    def check_in() -> None:
        if abandoned.is_set():
            raise CancelledError

    def do(job: Job) -> Outcome:
        if workers.executor is None:
            return prepare(job)(check_in)
        outcome: Outcome = workers.call(_alone, prepare(job), is_abandoned=abandoned.is_set)
        return outcome

    # One BLAS thread a worker is faster here, and keeps every sum in the same order.
    with _blas().limit(limits=1):
        spread(do, jobs, workers.callers, collect, abandoned.set)


@cache
def _blas() -> ThreadpoolController:
    """Found once, since that takes longer than measuring a short window. Only NumPy's is used, and it is loaded."""
    return ThreadpoolController().select(user_api="blas")


def _alone(work: Work[Outcome]) -> Outcome:
    _blas().limit(limits=1)  # for good, since a worker's other threads may be in a job too
    return work(lambda: None)
