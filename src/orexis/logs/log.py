"""What subjects did and saw, step by step."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.arrays import Integers
from orexis.core.errors import InputError
from orexis.core.result import counted
from orexis.logs.stream import Stream
from orexis.logs.study_design.formulas import Formula
from orexis.logs.symbols import GAP, Codes, Symbols, pair_keys
from orexis.logs.timeline import Mask, among, timeline

EXCLUDED = "where unmet"  # the reason in `dropped`


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """Usable steps, sorted by subject, session and time. In each step the action comes first.

    `step` counts from 0 in each session, and skips a number for each step that is missing. A reset takes the 0, but
    is no step: its action and cue are gaps. `dropped` counts the rows that were left out, by reason, and `extras` are
    further columns that no measure reads.
    """

    subject: Symbols
    session: Symbols
    step: Codes
    action: Stream
    observation: Stream
    extras: Mapping[str, NDArray[Any]]
    dropped: Mapping[str, int]
    cue: Stream | None = None  # seen just before the action
    forced: Mask | None = None  # rows whose action was imposed
    resets: Mask | None = None  # rows that hold only the observation with which a session starts
    group: Symbols | None = None  # by subject, with a gap for one who has none
    covariates: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)  # by subject, or NaN
    notes: tuple[str, ...] = ()  # sentences on how the table was read, to show with a result
    condition: Symbols | None = None  # by row, with a gap for one that has none
    formula: Formula | None = None
    variables: Mapping[str, Symbols | NDArray[np.float64]] = field(default_factory=dict)  # the formula's, by row
    role_names: Mapping[str, str] = field(default_factory=dict)  # "group" or "condition", by its column's folded name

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
        cue: Stream | None = None,
        forced: Mask | None = None,
        resets: Mask | None = None,
        excluded: Mask | None = None,
        group: Symbols | None = None,
        covariates: Mapping[str, NDArray[np.float64]] | None = None,
        notes: tuple[str, ...] = (),
        condition: Symbols | None = None,
        variables: Mapping[str, Symbols | NDArray[np.float64]] | None = None,
    ) -> "Log":
        """Sorts raw rows, and drops those that have a gap or are `excluded`.

        Without `order`, a session's rows keep the order given. `group` and `covariates` follow `subject.labels`.
        """
        none = np.zeros(len(action), np.bool_)
        resets, excluded = (none if mask is None else mask for mask in (resets, excluded))
        unplaced = {"no subject": subject.codes == GAP, "no session": session.codes == GAP}
        unplaced["no order"] = none if order is None else np.isnan(order) & ~resets
        missed = {"no action": action.gaps, "no observation": observation.gaps}
        missed["no cue"] = none if cue is None else cue.gaps
        usable, dropped = _usable({EXCLUDED: excluded} | unplaced | missed, ~resets)

        # A missed step keeps its place in time, so it is sorted and counted along with the usable ones.
        placed = ~np.any([*unplaced.values(), resets & missed["no observation"]], axis=0)
        del unplaced, missed
        sitting = pair_keys(subject, session)
        if resets.any():
            usable[resets] = np.isin(sitting[resets], sitting[usable])
            action, cue = action.blanked(resets), None if cue is None else cue.blanked(resets)
            forced = None if forced is None else forced & ~resets
        rows, step = timeline(sitting, order, placed, resets, excluded)
        del sitting
        kept = usable[rows]
        traits = group, covariates or {}
        raw = cls(subject, session, step, action, observation, extras or {}, dropped, cue, forced, resets, *traits)
        raw = replace(raw, condition=condition, variables=variables or {})
        return replace(raw._taken(among(rows, kept), step[kept]), notes=notes)

    @property
    def rows(self) -> int:
        """The length of the arrays: steps and resets."""
        return len(self.step)

    def __len__(self) -> int:
        return self.rows - (0 if self.resets is None else int(np.count_nonzero(self.resets)))

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Log":
        """The rows of a mask, a slice or rising indices. They keep their `step`, so those left out are gaps."""
        if not isinstance(rows, slice) and (rows := np.asarray(rows)).dtype != np.bool_ and (np.diff(rows) <= 0).any():
            raise InputError("A Log stays in order, so the rows taken from it must rise.")
        return self._taken(rows, self.step[rows])

    def __repr__(self) -> str:
        return f"<Log of {counted(len(self.subject.labels), 'subject')} and {counted(len(self), 'step')}>"

    def subjects(self) -> list[slice]:
        """Each subject's rows, in the order of `subject.labels`."""
        numbers = np.arange(len(self.subject.labels) + 1, dtype=self.subject.codes.dtype)
        return [slice(*pair) for pair in pairwise(np.searchsorted(self.subject.codes, numbers).tolist())]

    def spans(self) -> NDArray[np.int64]:
        """By subject, its first row and the one after its last."""
        return np.array([(each.start, each.stop) for each in self.subjects()])

    def opens(self, rows: Integers | Mask | slice = slice(None)) -> Mask:
        """Whether each of `rows` is in another session than the one before it."""
        subject, session = self.subject.codes[rows], self.session.codes[rows]
        return np.append(True, (np.diff(subject) != 0) | (np.diff(session) != 0))

    def follows(self, rows: Integers | Mask | slice = slice(None)) -> Mask:
        """Whether each of `rows` comes straight after the one before it, in the same session."""
        return np.asarray(~self.opens(rows) & (np.diff(self.step[rows], prepend=0) == 1))

    def step_rows(self) -> NDArray[np.intp]:
        """Those that aren't resets."""
        return np.arange(self.rows) if self.resets is None else np.flatnonzero(~self.resets)

    def sessions(self, rows: slice) -> int:
        """How many sessions one subject's rows hold."""
        return 1 + int(np.count_nonzero(np.diff(self.session.codes[rows])))

    def missed(self) -> int:
        """How many steps are missing between usable ones."""
        continues = ~self.opens()[1:] & (True if self.resets is None else ~self.resets[:-1])
        return int((np.diff(self.step)[continues] - 1).sum())

    def to_columns(self) -> dict[str, NDArray[Any]]:
        """A long table of the steps, as `pandas.DataFrame` or `polars.DataFrame` takes it."""
        if self.resets is not None:
            sitting = self.opens().cumsum()
            step = self.step - np.isin(sitting, sitting[self.resets])
            return self._taken(~self.resets, step[~self.resets]).to_columns()
        traits = ({} if self.group is None else {"group": self.group.values()}) | dict(self.covariates)
        return {
            "subject": self.subject.values(),
            "session": self.session.values(),
            "step": self.step.astype(np.int64) + 1,
            **({} if self.cue is None else self.cue.to_columns("cue")),
            **self.action.to_columns("action"),
            **self.observation.to_columns("observation"),
            **({} if self.forced is None else {"forced": self.forced}),
            **({} if self.condition is None else {"condition": self.condition.values()}),
            **{name: trait[self.subject.codes] for name, trait in traits.items()},
            **self.extras,
        }

    def _taken(self, rows: Integers | Mask | slice, step: Codes) -> "Log":
        subject = Symbols(self.subject.codes[rows], self.subject.labels)
        remaining = subject.used()
        resets = None if self.resets is None else self.resets[rows]
        return replace(
            self,
            subject=subject[:],
            session=self.session[rows],
            step=step,
            action=self.action[rows],
            observation=self.observation[rows],
            extras={name: column[rows] for name, column in self.extras.items()},
            cue=None if self.cue is None else self.cue[rows],
            forced=None if self.forced is None else self.forced[rows],
            resets=resets if resets is not None and resets.any() else None,
            group=None if self.group is None else self.group[remaining],
            covariates={name: trait[remaining] for name, trait in self.covariates.items()},
            condition=None if self.condition is None else self.condition[rows],
            variables={name: column[rows] for name, column in self.variables.items()},
        )


def dropped_in_words(dropped: Mapping[str, int]) -> str:
    return ", ".join(f"{counted(rows, 'row')} {reason_in_words(reason)}" for reason, rows in dropped.items())


def reason_in_words(reason: str) -> str:
    return "failing the where condition" if reason == EXCLUDED else f"with {reason}"


def _usable(faults: Mapping[str, Mask], steps: Mask) -> tuple[Mask, dict[str, int]]:
    """Which `steps` have no fault, and how many are lost to each. A row counts under its first fault."""
    usable, dropped = steps.copy(), {}
    for reason, faulty in faults.items():
        if lost := int(np.count_nonzero(usable & faulty)):
            dropped[reason] = lost
        usable &= ~faulty
    if not usable.any():
        raise InputError(f"The table has no usable rows{': ' if dropped else ''}{dropped_in_words(dropped)}.")

    has_data = steps & ~(faults[EXCLUDED] | faults["no action"] | faults["no observation"])
    total = np.count_nonzero(has_data)
    for role in ("subject", "session", "order"):
        if 2 * (blank := np.count_nonzero(has_data & faults[f"no {role}"])) > total:
            raise InputError(
                f"The {role} is blank in {blank:,} of {total:,} rows. "
                "If it is written only where it changes, fill it down into every row."
            )
    return usable, dropped
