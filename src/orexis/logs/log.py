"""What subjects did and saw, step by step."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.core.result import counted
from orexis.logs.stream import Stream
from orexis.logs.symbols import GAP, Symbols

_LARGEST_COUNT = 10**9  # larger numbers are seconds since 1970


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """Usable steps, sorted by subject, session and time. In each step the action comes first.

    `step` counts from 0 in each session, and skips a number for each step that is missing. `dropped` counts the
    rows that were left out, by reason, and `extras` are further columns that no measure reads.
    """

    subject: Symbols
    session: Symbols
    step: NDArray[np.int64]
    action: Stream
    observation: Stream
    extras: Mapping[str, NDArray[Any]]
    dropped: Mapping[str, int]
    cue: Stream | None = None  # seen just before the action
    forced: NDArray[np.bool_] | None = None  # rows whose action was imposed
    resets: NDArray[np.bool_] | None = None  # rows that hold only the observation with which a session starts
    group: Symbols | None = None  # by subject, with a gap for one who has none
    covariates: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)  # by subject, or NaN

    @classmethod
    def of(
        cls,
        *,
        subject: Symbols,
        session: Symbols,
        action: Stream,
        observation: Stream,
        order: NDArray[np.float64] | None = None,
        extras: Mapping[str, NDArray[Any]] | None = None,
    ) -> "Log":
        """Sorts raw rows and drops those with a gap. Without `order`, a session's rows keep the order given."""
        unplaced = {"no subject": subject.codes == GAP, "no session": session.codes == GAP}
        unplaced["no order"] = np.zeros(len(action), np.bool_) if order is None else np.isnan(order)
        missed = {"no action": action.gaps, "no observation": observation.gaps}
        usable, dropped = _usable(unplaced | missed)

        # A missed step keeps its place in time, so it is sorted and counted along with the usable ones.
        rows = np.flatnonzero(~np.any(list(unplaced.values()), axis=0))
        sitting = subject.codes * len(session.labels) + session.codes
        rows = rows[np.lexsort(([] if order is None else [order[rows]]) + [sitting[rows]])]
        continues = np.diff(sitting[rows]) == 0
        strides = np.ones(len(continues)) if order is None else np.diff(order[rows])
        is_clock = order is not None and float(np.nanmax(order)) > _LARGEST_COUNT
        if (repeated := np.flatnonzero(continues & (strides == 0))).size:
            row = rows[repeated[0]]
            raise InputError(
                f"Two rows have the same place in the order (data rows {row + 1:,} and "
                f"{rows[repeated[0] + 1] + 1:,}), within one subject and session. If the order restarts, give "
                "every column that tells subjects and sessions apart. Otherwise remove the repeated row."
            )
        step, rows = _steps(continues, strides, is_clock)[usable[rows]], rows[usable[rows]]
        kept = {name: column[rows] for name, column in (extras or {}).items()}
        return cls(subject[rows], session[rows], step, action[rows], observation[rows], kept, dropped)

    def __len__(self) -> int:
        return len(self.step)

    def __repr__(self) -> str:
        return f"<Log of {counted(len(self.subject.labels), 'subject')} and {counted(len(self), 'step')}>"

    def subjects(self) -> list[slice]:
        """Each subject's rows, in the order of `subject.labels`."""
        borders = np.searchsorted(self.subject.codes, np.arange(len(self.subject.labels) + 1)).tolist()
        return [slice(*pair) for pair in pairwise(borders)]

    def sessions(self, rows: slice) -> int:
        """How many sessions one subject's rows hold."""
        return 1 + int(np.count_nonzero(np.diff(self.session.codes[rows])))

    def missed(self) -> int:
        """How many steps are missing between usable ones."""
        continues = (np.diff(self.subject.codes) == 0) & (np.diff(self.session.codes) == 0)
        return int((np.diff(self.step)[continues] - 1).sum())

    def to_columns(self) -> dict[str, NDArray[Any]]:
        """A long table, as `pandas.DataFrame` or `polars.DataFrame` takes it."""
        return {
            "subject": self.subject.values(),
            "session": self.session.values(),
            "step": self.step + 1,
            **self.action.to_columns("action"),
            **self.observation.to_columns("observation"),
            **self.extras,
        }


def _usable(faults: Mapping[str, NDArray[np.bool_]]) -> tuple[NDArray[np.bool_], dict[str, int]]:
    """Which rows have no fault, and how many are lost to each. A row counts under its first fault."""
    usable, dropped = np.ones_like(faults["no action"]), {}
    for reason, faulty in faults.items():
        if lost := int((usable & faulty).sum()):
            dropped[reason] = lost
        usable &= ~faulty
    if not usable.any():
        reasons = ", ".join(f"{counted(lost, 'row')} with {reason}" for reason, lost in dropped.items())
        raise InputError(f"The table has no usable rows{': ' if dropped else ''}{reasons}.")

    has_data = ~(faults["no action"] | faults["no observation"])
    for role in ("subject", "session", "order"):
        if 2 * (blank := int((has_data & faults[f"no {role}"]).sum())) > has_data.sum():
            raise InputError(
                f"The {role} is blank in {blank:,} of {has_data.sum():,} rows. "
                "If it is written only where it changes, fill it down into every row."
            )
    return usable, dropped


def _steps(continues: NDArray[np.bool_], strides: NDArray[np.float64], is_clock: bool) -> NDArray[np.int64]:
    """Each row's step in its session. An order that mostly rises by 1 counts steps; any other only sorts them."""
    within = strides[continues]
    counts_steps = not is_clock and (within % 1 == 0).all() and 2 * (within == 1).sum() >= len(within)
    advance = np.minimum(strides, _LARGEST_COUNT) if counts_steps else 1
    elapsed = np.append(0, np.where(continues, advance, 0).astype(np.int64).cumsum())
    return np.asarray(elapsed - np.maximum.accumulate(np.where(np.append(False, continues), 0, elapsed)))
