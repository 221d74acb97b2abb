"""`transfer_entropy`: the rate from one plain sequence to another."""

import math
from collections.abc import Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from orexis.core.errors import InputError
from orexis.core.estimate import Estimate
from orexis.core.result import Result, Summary
from orexis.core.threads import share, worker_count
from orexis.core.workers import Workers
from orexis.logs.reading import read_log
from orexis.measures.classical.counting import threads_for
from orexis.measures.classical.plugin import rate_of_bits
from orexis.measures.classical.sequences import coded
from orexis.measures.classical.spans import Window
from orexis.measures.estimator.roles import alphabet_of
from orexis.measures.estimator.series import Codes
from orexis.measures.estimator.subject_rates import subject_rates
from orexis.measures.measurements.estimators import Estimator
from orexis.measures.measurements.result import shown_p
from orexis.measures.measurements.summing import is_wide


@dataclass(frozen=True, eq=False, repr=False)
class TransferEntropy(Result):
    """In bits a step. Only the default estimator gives an interval and a p-value. `dropped` counts steps with a gap."""

    value: float
    low: float | None
    high: float | None
    p_value: float | None
    dropped: int
    estimator: Estimator

    def __float__(self) -> float:
        return self.value

    def to_dict(self) -> dict[str, Any]:
        found = {"value": self.value, "low": self.low, "high": self.high, "p_value": self.p_value}
        return found | {"dropped": self.dropped, "estimator": self.estimator.name}

    def summary(self) -> Summary:
        rows, notes = [["Value"], [f"{self.value:.6f}"]], [f"It is from {self.estimator}."]
        if self.low is not None and self.high is not None and self.p_value is not None:
            estimate = Estimate(self.value, self.low, self.high)
            rows = [["Value [95% interval]", "p, against none"], [str(estimate), shown_p(self.p_value)]]
            notes += ["There is too little data to pin it down."] * is_wide(estimate)
        notes += [f"Steps with a gap: {self.dropped:,}."] * bool(self.dropped)
        return Summary("Transfer entropy, in bits a step", rows, notes)


def transfer_entropy(
    source: Any,
    target: Any,
    *,
    estimator: str = "mixture",
    history: int | None = None,
    source_history: int | None = None,
    workers: int | None = None,
) -> TransferEntropy:
    """How much the `source`, up to one step earlier, adds to the `target`'s own past in predicting it.

    `estimator` may be plugin, which takes `history` and `source_history` (1 each), or ctw, with `history` (3).
    """
    chosen, workers = Estimator.named(estimator, history, source_history), worker_count(workers)
    # MATLAB has only matrices.
    source, target = (x[0] if isinstance(x, np.ndarray) and x.shape[:-1] == (1,) else x for x in (source, target))
    for name, each in {"source": source, "target": target}.items():
        if not isinstance(each, Sized) or isinstance(each, str) or getattr(each, "ndim", 1) == 0:
            raise InputError(f"The {name} must be a sequence, such as a list or an array, not {type(each).__name__}.")
    if len(source) != len(target):
        raise InputError(f"The sequences differ in length: the source has {len(source)} and the target {len(target)}.")
    if chosen.is_classical:
        value, dropped = _counted(source, target, chosen, workers)
        return TransferEntropy(value, None, None, None, dropped, chosen)

    log = read_log({"target": target, "source": source}, action="target", observation="source")
    (rate,) = subject_rates(log, False, Workers(workers), lambda done: None).rates["plasticity"]
    if not rate.best.freedom:
        raise InputError("The sequences need at least two steps that follow a known one.")
    found = rate.estimate(math.log2(min(alphabet_of(log.action), alphabet_of(log.observation))))
    return TransferEntropy(found.value, found.low, found.high, rate.p_value, sum(log.dropped.values()), chosen)


def _counted(source: Any, target: Any, chosen: Estimator, workers: int) -> tuple[float, int]:
    """A classical estimate, and the number of steps with a gap."""
    if chosen.name == "plugin":
        window = Window.checked(chosen.history, chosen.source_history, 1)
        if (value := rate_of_bits(target, source, window, workers)) is not None:
            return value, 0
    both: list[Codes] = []
    named = [(source, "source"), (target, "target")]
    share(lambda given: coded(*given), named, threads_for(len(target), workers), both.append)
    sent, received = both
    if math.isnan(value := chosen.counted(received, sent, 1, None, workers)):
        raise InputError("No step has a whole history without a gap. Use a shorter history, or longer sequences.")
    has_gaps = min(sent.min(), received.min()) < 0
    return value, int(((sent < 0) | (received < 0)).sum()) if has_gaps else 0
