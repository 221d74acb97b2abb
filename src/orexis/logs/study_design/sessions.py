"""Session borders that no label gives."""

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs import labels
from orexis.logs.symbols import GAP, Codes, Symbols, joined, pair_keys
from orexis.logs.timeline import Mask, Rows, sorted_rows

_FEWEST_TO_TELL = 20  # rows


def by_visit(subject: Symbols, session: Symbols) -> Symbols:
    """Makes a new session each time that a subject's label comes back, as in blocks A, B, A, B.

    Sessions that take turns row by row, as parallel environments do, are left whole.
    """
    if len(session.labels) < 2:
        return session
    rows = sorted_rows(subject.codes, None, (subject.codes != GAP) & (session.codes != GAP))
    sitting = pair_keys(subject, session)[rows]
    opens = _changes(sitting)
    visits, of_one_row = np.count_nonzero(opens), np.count_nonzero(opens & np.append(opens[1:], True))
    if 3 * of_one_row > visits or len(np.unique(sitting[opens])) == visits:
        return session
    return joined([_numbered(opens, subject.codes, rows), session])


def by_flag(subject: Symbols, session: Symbols, order: NDArray[np.float64] | None, starts: Mask) -> Symbols:
    """Numbers the parts into which `starts` cuts each session: in `order` or, if that restarts, row by row."""
    sitting, placed = pair_keys(subject, session), (subject.codes != GAP) & (session.codes != GAP)
    rows = sorted_rows(sitting, None, placed)
    if order is not None:
        in_order = sorted_rows(sitting, order, placed & ~np.isnan(order))
        has_ties = (~_changes(sitting[in_order]) & ~_changes(order[in_order])).any()
        # A start whose order is blank has a place only among the rows.
        rows = rows if has_ties or np.isnan(order[starts]).any() else in_order
    parts = _numbered(starts[rows], sitting, rows)
    return joined([session, parts]) if len(session.labels) > 1 else parts


def starts_flagged_by(column: Symbols, name: str) -> Mask | None:
    """The rows that start a session, if a column that was given as its id is really a flag on its first or last row."""
    meanings = [labels.FLAGS.get((labels.symbol(label) or "").casefold()) for label in column.labels]
    if len(column) < _FEWEST_TO_TELL or sorted(meanings, key=str) != [False, True]:
        return None
    is_set: Mask = column.codes == meanings.index(True)
    count, in_runs = np.count_nonzero(is_set), np.count_nonzero(is_set[1:] & is_set[:-1])
    if 10 * in_runs > count or 5 * count > 2 * len(is_set):
        return None
    if is_set[0] or is_set[-1]:
        return is_set if is_set[0] else np.roll(is_set, 1)
    raise InputError(
        f"The session column {name!r} looks like a flag, but is set on neither the first row nor the last. If it marks "
        "each session's first row, give it as --session-start. If it holds ids, sort the rows by it."
    )


def files_overlap(subject: Symbols, session: Symbols, order: NDArray[np.float64], files: Symbols) -> bool:
    """Whether the order would shuffle files together, as a clock that restarts in each does."""
    sitting = pair_keys(subject, session)
    rows = sorted_rows(sitting, order, (subject.codes != GAP) & (session.codes != GAP) & ~np.isnan(order))
    within, strides = np.diff(sitting[rows]) == 0, np.diff(order[rows])
    counts_steps = 2 * np.count_nonzero(within & ((strides == 0) | (strides == 1))) > np.count_nonzero(within)
    runs = sitting[rows].astype(np.int64) * len(files.labels) + files.codes[rows]
    return bool(not counts_steps and np.count_nonzero(_changes(runs)) > len(np.unique(runs)))


def _changes(values: Codes) -> Mask:
    changes = np.ones(len(values), np.bool_)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _numbered(opens: Mask, owner: Codes, rows: Rows) -> Symbols:
    """Counts from 1 in each owner's `rows`, and goes up with each that `opens`."""
    firsts = _changes(owner[rows])
    count = np.cumsum(opens | firsts, dtype=np.int32)
    codes = np.full(len(owner), GAP, np.int32)
    codes[rows] = count - np.maximum.accumulate(np.where(firsts, count, 0))
    return Symbols(codes, tuple(str(i + 1) for i in range(codes.max(initial=GAP) + 1)))
