"""`read_log`: gives a long table's columns their roles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from orexis.core.errors import InputError, some
from orexis.core.result import counted
from orexis.logs import labels
from orexis.logs.columns import Columns, Table
from orexis.logs.filters.expressions import mentioned, rows_where
from orexis.logs.joining import join_to
from orexis.logs.log import Log
from orexis.logs.source import folded, whole_name
from orexis.logs.stream import Stream
from orexis.logs.study_design.conditions import check_condition, order_restarts_with
from orexis.logs.study_design.formulas import Formula
from orexis.logs.study_design.repeated_subjects import check_subjects
from orexis.logs.study_design.sessions import by_flag, by_visit, files_overlap, starts_flagged_by
from orexis.logs.study_design.traits import covariate_of, group_of
from orexis.logs.study_design.variables import Variable, variables_of
from orexis.logs.symbols import GAP, Symbols, joined
from orexis.logs.timeline import Mask
from orexis.logs.values import holds, read_labels, read_values

Names = str | Sequence[str] | None
# Codes for the action columns, each as CODE or COLUMN=CODE; or a mapping from a column to its codes.
Missing = str | float | Sequence[str | float] | Mapping[str, Any] | None


class Roles(TypedDict, total=False):
    """The keywords of `read_log` other than `action` and `observation`."""

    cue: Names
    subject: Names
    session: Names
    session_start: str | None
    order: str | None
    missing: Missing
    categorical: Names
    forced: str | None
    where: Names
    join: Table | Sequence[Table] | None
    pattern: str | None
    group: Names
    covariate: Names
    condition: Names
    formula: str | None


def read_log(
    table: Table,
    *,
    action: Names = None,
    observation: Names = None,
    cue: Names = None,
    subject: Names = None,
    session: Names = None,
    session_start: str | None = None,
    order: str | None = None,
    missing: Missing = None,
    categorical: Names = None,
    forced: str | None = None,
    where: Names = None,
    join: Table | Sequence[Table] | None = None,
    pattern: str | None = None,
    group: Names = None,
    covariate: Names = None,
    condition: Names = None,
    formula: str | None = None,
) -> Log:
    """A table with one row a step, as a `Log`. A role may take several columns, whose values are combined.

    `session_start`, `forced` and `where` each take a flag column or an expression, such as `trial > 10`.
    A `group` and a `covariate` belong to a subject, and a `condition` varies within one. The columns that a `formula`
    names are read too, for `measure`'s regression.
    """
    if isinstance(where, list | tuple) and all(isinstance(each, str) for each in where):
        where = " and ".join(f"({each})" for each in where) or None
    of_steps = [name for role in (action, observation, cue) for name in _listed(role)]
    of_places = [name for role in (subject, session, order, group, covariate, condition) for name in _listed(role)]
    regression = None if formula is None else Formula.parse(formula)
    of_places += regression.names if regression else []
    for option, expression in {"session_start": session_start, "forced": forced, "where": where}.items():
        if not isinstance(expression, str | None):
            raise InputError(f"{option} takes one column's name or an expression, as text.")
        of_places += mentioned(expression)
    sides = [Columns(side) for side in (join if isinstance(join, list | tuple) else [join]) if side is not None]
    columns = Columns(table, of_steps, [*of_places, *(name for side in sides for name in side.names)], pattern)
    notes = [note for side in sides for note in join_to(columns, side)]

    given = {"action": action, "observation": observation, "cue": cue, "subject": subject, "order": order}
    named = {role: _listed(names) or _listed(columns.implied.get(role)) for role, names in given.items()}
    if not named["action"] or not named["observation"] or len(named["order"]) > 1:
        raise InputError(
            "Name at least one action column and one observation column, and at most one order column. "
            "`orexis inspect` proposes them."
        )
    if not named["subject"] and (_listed(group) or _listed(covariate) or regression):
        raise InputError("A group, a covariate or a formula compares subjects, so name the subject's column too.")
    parts = {
        role: [p for name in named[role] for p in columns.parts(name)] for role in ("action", "observation", "cue")
    }
    misses = _miss_codes(missing, parts)
    as_labels = {folded(part) for name in _listed(categorical) for part in columns.parts(name)}

    def flagged(option: str, expression: str | None) -> Mask | None:
        if expression is None:
            return None
        rows, unseen = rows_where(expression, option, columns)
        if option == "where" and not rows.any():
            raise InputError(" ".join([f"No row meets where {expression!r}.", *unseen]))
        notes.extend(unseen)
        return rows

    def stream(role: str) -> Stream:
        read = {
            name: read_labels(columns, name, misses[folded(name)])
            if folded(name) in as_labels
            else read_values(columns, name, misses[folded(name)], excluded)
            for name in parts[role]
        }
        return Stream.of(" / ".join(named[role]), read)

    excluded = None if (kept := flagged("where", None if where is None else str(where))) is None else ~kept
    did, saw, shown = stream("action"), stream("observation"), stream("cue") if parts["cue"] else None
    subject_parts = {name: columns.identities(name) for name in named["subject"]}
    who = joined([*subject_parts.values()] or [Symbols.constant("all", columns.rows)])
    varied = joined([*map(columns.categories, _listed(condition))]) if _listed(condition) else None
    positions = columns.positions(named["order"][0]) if named["order"] else None
    flags = {name: starts_flagged_by(columns.identities(name), name) for name in _listed(session)}
    ids = [name for name, starts in flags.items() if starts is None]
    notes += [f"{name!r} is read as a flag at each session's border." for name in flags if name not in ids]
    sitting = _sessions(columns, ids, who, is_ordered=bool(_listed(order)))
    if positions is not None and columns.files[1:] and files_overlap(who, sitting, positions, columns.filenames()):
        sitting = joined([sitting, columns.filenames()])
        notes.append("The order restarts in each file, so each is a session of its own.")
    for starts in (*flags.values(), flagged("session_start", session_start)):
        sitting = sitting if starts is None else by_flag(who, sitting, positions, starts)
    if varied is not None and positions is not None and order_restarts_with(varied, who, sitting, positions, excluded):
        sitting = joined([sitting, varied])
        notes.append("The order restarts in each condition, so each is a session of its own.")
    notes += _unmatched(columns, misses, parts)

    groups = group_of(columns, _listed(group), who, excluded) if _listed(group) else None
    covariates = {name: covariate_of(columns, name, who, excluded) for name in _listed(covariate)}
    role_names = _role_names(columns, {"group": _listed(group), "condition": _listed(condition)})
    variables: dict[str, Variable] = {}
    if regression:
        labelled = as_labels | {folded(name) for name in _listed(group) + _listed(condition)}
        variables = variables_of(
            regression, columns, subject=who, condition=varied, roles=role_names, as_labels=labelled, ignored=excluded
        )
    if len(subject_parts) > 1:
        tested = variables | {name: values[who.codes] for name, values in covariates.items()}
        for name in _listed(group):
            tested[name] = group_of(columns, [name], who, excluded)[who.codes]
        notes += check_subjects(subject_parts, tested) if tested else []
    log = Log.of(
        subject=who,
        session=sitting,
        action=did,
        observation=saw,
        order=positions,
        cue=shown,
        forced=flagged("forced", forced),
        resets=flagged("reset", columns.implied.get("reset")),
        excluded=excluded,
        group=groups,
        covariates=covariates,
        condition=varied,
        variables=variables,
    )
    notes += [] if varied is None else check_condition(log, _listed(condition))
    notes += _lost_subjects(who, excluded, log)
    return replace(log, formula=regression, role_names=role_names, notes=tuple(notes))


def _lost_subjects(who: Symbols, excluded: Mask | None, log: Log) -> list[str]:
    """Those who have no row left, though the user didn't leave them out."""
    if len(who.labels) == len(log.subject.labels):
        return []
    wanted, kept = who.codes if excluded is None else who.codes[~excluded], set(log.subject.labels)
    lost = [name for code in np.unique(wanted[wanted != GAP]) if (name := who.labels[code]) not in kept]
    return [f"Left out {counted(len(lost), 'subject')} with no usable row: {some(lost)}."] if lost else []


def _role_names(columns: Columns, given: Mapping[str, list[str]]) -> dict[str, str]:
    """What a formula may call the group and the condition. A column that has a role's name keeps it."""
    by_role = {role: role for role, names in given.items() if names and not columns.has(role)}
    return by_role | {folded(names[0]): role for role, names in given.items() if len(names) == 1}


def _sessions(columns: Columns, names: list[str], subject: Symbols, is_ordered: bool) -> Symbols:
    """Only an order that the user names can say that one file, or one run of rows, continues another."""
    implied = _listed(columns.implied.get("session"))
    names = [*(name for name in implied if folded(name) not in map(folded, names)), *names]
    session = joined([*map(columns.identities, names)] or [Symbols.constant("all", columns.rows)])
    if len(columns.files) > 1 and (not is_ordered or columns.numbers_its_sessions):
        session = joined([session, columns.filenames()])
    return session if is_ordered or "order" in columns.implied else by_visit(subject, session)


def _listed(value: object) -> list[str]:
    if value is None:
        return []
    return [str(each) for each in value] if np.iterable(value) and not isinstance(value, str) else [str(value)]


def _miss_codes(missing: Missing, parts: Mapping[str, list[str]]) -> dict[str, set[str]]:
    """By folded column name, the folded labels that mean a miss."""
    if isinstance(missing, Mapping):
        pairs = [(str(column), code) for column, listed in missing.items() for code in _listed(listed)]
    else:
        split = (text.rpartition("=") for text in _listed(missing))
        pairs = [(name, code) for column, _, code in split for name in ([column] if column else parts["action"])]
    codes: dict[str, set[str]] = {folded(name): set() for names in parts.values() for name in names}
    for column, code in pairs:
        if not (meant := [name for name in codes if folded(column) in (name, whole_name(name))]):
            raise InputError(
                f"A miss code is given for {column!r}, which isn't an action or observation, or a cue. "
                "To leave out rows by another column, use --where."
            )
        for name in meant:
            codes[name].add((labels.symbol(code) or "").casefold())
    return codes


def _unmatched(columns: Columns, misses: Mapping[str, set[str]], parts: Mapping[str, list[str]]) -> list[str]:
    """Notes on the miss codes that match nothing, which may be mistyped or meant for another column."""
    found: dict[str, bool] = {}
    for name in (name for names in parts.values() for name in names):
        for code in misses[folded(name)] - {""}:
            found[code] = found.get(code, False) or holds(columns, name, code)
    return [
        f"The miss code {code!r} never occurs. A bare code applies to the actions; for another column, give COL={code}."
        for code in sorted(found)
        if not found[code]
    ]
