"""An agent's rules and its reward's trackers, as functions that a kernel can call."""

from collections.abc import Callable
from functools import cache
from typing import Any

from orexis.core.compiling import inlined
from orexis.rewards.features import Tracker


@cache
def compiled(rule: Callable[..., Any]) -> Callable[..., Any]:
    return inlined(rule)


@inlined
def _forget_nothing(tracked: Any, lane: int) -> None:
    pass


@inlined
def _track_nothing(r: float, tracked: Any, weights: Any, lane: int, t: int, o: int, a: int, o_t: int) -> float:
    return r


def chained(trackers: tuple[type[Tracker], ...]) -> tuple[Callable[..., None], Callable[..., float]]:
    """One function that resets all the trackers, and one that adds their terms to a reward and updates them."""
    if not trackers:
        return _forget_nothing, _track_nothing
    forget_others, track_others = chained(trackers[:-1])
    last, value, update = len(trackers) - 1, compiled(trackers[-1].value), compiled(trackers[-1].update)

    @inlined
    def forget(tracked: Any, lane: int) -> None:
        forget_others(tracked, lane)
        tracked[last][lane].fill(0.0)

    @inlined
    def track(r: Any, tracked: Any, weights: Any, lane: int, t: int, o: int, a: int, o_t: int) -> Any:
        r = track_others(r, tracked, weights, lane, t, o, a, o_t)
        r += weights[lane, last] * value(tracked[last][lane], t, o, a, o_t)
        update(tracked[last][lane], t, o, a, o_t)
        return r

    return forget, track
