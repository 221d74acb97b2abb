"""`read_log`: gives a long table's columns their roles."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from orexis.core.errors import InputError
from orexis.logs import labels
from orexis.logs.columns import Columns, Table
from orexis.logs.log import Log
from orexis.logs.source import folded
from orexis.logs.stream import Stream
from orexis.logs.symbols import GAP, Symbols, joined, pair_keys

Names = str | Sequence[str] | None
# Codes for the action columns, each as CODE or COLUMN=CODE; or a mapping from a column to its codes.
Missing = str | float | Sequence[str | float] | Mapping[str, Any] | None

_MOST_FRACTIONS = 64


def read_log(
    table: Table,
    *,
    action: Names,
    observation: Names,
    subject: Names = None,
    session: Names = None,
    order: str | None = None,
    missing: Missing = None,
) -> Log:
    """A table with one row a step, as a `Log`. A role may take several columns, whose values are combined."""
    actions, observations, subjects, sessions, orders = map(_listed, (action, observation, subject, session, order))
    if not actions or not observations or len(orders) > 1:
        raise InputError("Name at least one action column and one observation column, and at most one order column.")
    codes = _miss_codes(missing, actions, observations)
    columns = Columns(table, actions + observations, subjects + sessions + orders)

    def steps(name: str) -> Symbols:
        read, misses = columns.categories(name), codes[folded(name)]
        return _discrete(read.relabelled(lambda label: None if label.casefold() in misses else label), name)

    did, saw = (Stream(" / ".join(role), joined(list(map(steps, role)))) for role in (actions, observations))
    whole = [Symbols.constant("all", len(did))]
    who, sitting = (joined(list(map(columns.identities, role)) or whole) for role in (subjects, sessions))
    if not orders:  # so nothing says that one file, or one run of rows, continues another
        sitting = _by_visit(who, joined([sitting, columns.filenames()]) if len(columns.paths) > 1 else sitting)
    positions = columns.positions(orders[0]) if orders else None
    return Log.of(subject=who, session=sitting, action=did, observation=saw, order=positions)


def _by_visit(subject: Symbols, session: Symbols) -> Symbols:
    """Makes a new session each time that a subject's label comes back, as in blocks A, B, A, B.

    Sessions that take turns row by row, as parallel environments do, are left whole.
    """
    rows = np.flatnonzero((subject.codes != GAP) & (session.codes != GAP))
    rows = rows[np.argsort(subject.codes[rows], kind="stable")]
    sitting = pair_keys(subject, session)[rows]
    firsts = np.flatnonzero(np.diff(sitting, prepend=-1))
    lengths = np.diff(firsts, append=len(rows))
    if len(np.unique(sitting[firsts])) == len(firsts) or 3 * (lengths == 1).sum() > len(firsts):
        return session
    owner = subject.codes[rows[firsts]]
    visit = np.full(len(session), GAP)
    visit[rows] = np.repeat(np.arange(len(firsts)) - np.searchsorted(owner, owner), lengths)
    return joined([Symbols(visit, tuple(str(i + 1) for i in range(visit.max() + 1))), session])


def _listed(value: Any) -> list[str]:
    if value is None:
        return []
    return [str(each) for each in value] if np.iterable(value) and not isinstance(value, str) else [str(value)]


def _miss_codes(missing: Missing, actions: list[str], observations: list[str]) -> dict[str, set[str]]:
    """By folded column name, the folded labels that mean a miss."""
    if isinstance(missing, Mapping):
        pairs = [(str(column), code) for column, listed in missing.items() for code in _listed(listed)]
    else:
        split = (text.rpartition("=") for text in _listed(missing))
        pairs = [(name, code) for column, _, code in split for name in ([column] if column else actions)]
    codes: dict[str, set[str]] = {folded(name): set() for name in actions + observations}
    for column, code in pairs:
        if folded(column) not in codes:
            raise InputError(f"A miss code is given for {column!r}, which isn't an action or observation column.")
        codes[folded(column)].add((labels.symbol(code) or "").casefold())
    return codes


def _discrete(column: Symbols, name: str) -> Symbols:
    fractions = sum(map(labels.is_fraction, column.labels))
    if fractions > _MOST_FRACTIONS:
        raise InputError(
            f"Column {name!r} looks continuous: it has {len(column.labels):,} different values, such as "
            f"{column.labels[len(column.labels) // 2]}. Each value would count as an unrelated symbol, so group "
            "them into a few categories first."
        )
    return column
