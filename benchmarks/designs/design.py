"""What a design is, and the helpers that designs share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import entr


@dataclass(frozen=True)
class Design:
    """A simulated experiment.

    `make(seed)` gives `(table, roles)` for `orexis.measure(table, **roles)`.
    `truth()` gives bits a step, for the measures whose true value is known.
    `must_find` names the measures that are only known to be above 0, and so should be significant.
    A design that `is_known_to_fail` shows a limit of the estimator, and doesn't count towards the exit status.
    """

    make: Callable[[int], tuple[Any, dict[str, Any]]]
    truth: Callable[[], dict[str, float]] = dict
    must_find: tuple[str, ...] = ()
    is_known_to_fail: bool = False


def known(**bits):
    """The `truth` of a design whose rates need no computing."""
    return lambda: dict(bits)


def experiment(action, observation, cue=None):
    """The table and roles for arrays of subjects × trials, or of subjects × sessions × trials.

    `observation` is one such array, or a dict of them by column name.
    """
    index = ("subject", "trial") if action.ndim == 2 else ("subject", "session", "trial")
    observed = observation if isinstance(observation, dict) else {"outcome": observation}
    columns = dict(zip(index, np.indices(action.shape) + 1, strict=True)) | {"action": action} | observed
    roles = {"subject": "subject", "order": "trial", "action": "action", "observation": list(observed)}
    if "session" in index:
        roles["session"] = "session"
    if cue is not None:
        columns["cue"], roles["cue"] = cue, "cue"
    return {name: values.ravel() for name, values in columns.items()}, roles


def bernoulli(rng, p):
    return rng.binomial(1, p)


def entropy(p):
    """In bits, of the distributions along the last axis."""
    return entr(np.asarray(p)).sum(-1) / np.log(2)


def binary_entropy(p):
    return entropy(np.stack([p, 1 - p], axis=-1))


def midpoints(low, high, count=1000):
    """A grid whose mean of a function is that function's mean under a uniform distribution."""
    return low + (high - low) * (np.arange(count) + 0.5) / count
