"""A learner is a function from an environment and a seed to a trained policy or a fitness."""

import inspect
import json
import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from orexis.agents.outside.baselines import ALGORITHMS, StableBaselines
from orexis.core.errors import InputError, unknown
from orexis.core.settings import Settings
from orexis.worlds.mistakes import shown

KINDS = ("tiles", *ALGORITHMS)

Learner = Callable[..., Any]


def learner_of(given: Learner | str, changes: Mapping[str, object]) -> Learner:
    """The learner of that name, or the given one, with the `agent.` settings applied."""
    changes = dict(changes)
    kind = changes.pop("kind", given)
    if isinstance(kind, str) and kind != getattr(given, "kind", None):
        from orexis.agents.outside.tiles import TileCoder  # here, so that other learners' processes start without Numba

        if kind.casefold() not in KINDS:
            raise unknown("learner for an environment that is stepped", kind, KINDS)
        given = TileCoder() if kind.casefold() == "tiles" else StableBaselines(kind)
    if not callable(given) or isinstance(given, type):
        raise InputError(f"A learner is a function of an environment and a seed, not {shown(given)}.")
    try:
        inspect.signature(given).bind(None, 0, **({"steps": 1} if takes_steps(given) else {}))
    except TypeError as error:
        raise InputError(f"A learner is called as learner(env, seed) or learner(env, seed, steps): {error}.") from None
    if isinstance(given, Settings | StableBaselines):
        return given.changed("agent", changes)
    if changes:
        raise InputError(f"The learner is your own function, so agent.{next(iter(changes))} can't be set.")
    return given


def takes_steps(learner: Learner) -> bool:
    return "steps" in inspect.signature(learner).parameters


def own_steps(learner: Learner) -> int | None:
    """The default of its `steps`, if it has one."""
    default = inspect.signature(learner).parameters["steps"].default if takes_steps(learner) else None
    return int(float(default)) if isinstance(default, Real) and 1 <= float(default) < math.inf else None  # 1e5 too


def described(learner: Learner) -> dict[str, Any]:
    if isinstance(learner, Settings):
        return learner.model_dump(mode="json")
    if isinstance(learner, StableBaselines):
        plain = json.loads(json.dumps(learner.options, default=_name), parse_constant=str)
        return {"kind": learner.kind, **plain}
    return {"kind": "custom", "name": _name(getattr(learner, "func", learner))}


def _name(thing: object) -> str:
    return getattr(thing, "__name__", type(thing).__name__)
