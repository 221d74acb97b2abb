"""What varies within a subject: by session, by block or trial by trial."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.core.result import counted
from orexis.logs.log import Log
from orexis.logs.symbols import GAP, Symbols, joined
from orexis.logs.timeline import Mask, sorted_rows

MOST_CONDITIONS = 50


def order_restarts_with(
    condition: Symbols, subject: Symbols, session: Symbols, order: NDArray[np.float64], ignored: Mask | None
) -> bool:
    """Whether rows share a place in the order, but none do once their conditions are told apart."""
    placed = ~np.isnan(order) & (True if ignored is None else ~ignored)

    def has_ties(sitting: Symbols) -> bool:
        rows = sorted_rows(sitting.codes, order, placed & (sitting.codes != GAP))
        return bool(((np.diff(sitting.codes[rows]) == 0) & (np.diff(order[rows]) == 0)).any())

    return has_ties(joined([subject, session])) and not has_ties(joined([subject, session, condition]))


def check_condition(log: Log, names: Sequence[str]) -> list[str]:
    """Refuses a condition that can't be compared within subjects. Gives a note on any steps that have none."""
    assert log.condition is not None
    name, steps = " / ".join(names), log.step_rows()
    condition, subject = log.condition[steps], log.subject[steps]
    if len(condition.labels) > MOST_CONDITIONS:
        raise InputError(
            f"The condition {name!r} has {len(condition.labels):,} values, and the most is {MOST_CONDITIONS}. "
            "Each is measured apart, so sort them into a few kinds first."
        )
    cells = joined([subject, condition])
    if len(cells.labels) == len(subject[cells.codes != GAP].labels):
        raise InputError(
            f"The condition {name!r} never varies within a subject. To compare different subjects, give it as --group."
        )
    if blanks := int(np.count_nonzero(condition.codes == GAP)):
        return [f"{name!r} is blank in {counted(blanks, 'step')}, which count as history but aren't scored."]
    return []
