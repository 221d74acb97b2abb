"""`inspect`: what a table holds, and the command that would measure it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orexis.core.errors import InputError, some
from orexis.core.result import Result, Summary, counted
from orexis.logs import labels
from orexis.logs.columns import Columns, Table
from orexis.logs.filenames import FILENAME, subject_pattern
from orexis.logs.inspection.proposal import Proposal
from orexis.logs.inspection.survey import Surveyed, survey
from orexis.logs.joining import join_to
from orexis.logs.log import Log, dropped_in_words
from orexis.logs.reading import Roles, read_log
from orexis.logs.source import keys
from orexis.logs.stream import Stream
from orexis.logs.vocabulary import role_of

_STEPS = ("cue", "action", "observation")
_KEYWORDS = list(dict.fromkeys(["subject", "session", "session_start", "order", *_STEPS, *Roles.__annotations__]))
_MOST_LISTED = 40
_TRIALS_SHOWN = 3


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Result):
    """`roles` are keywords for `measure`, and `files` are those that hold the log."""

    main_table = "columns"

    files: tuple[str, ...]
    rows: int
    columns: tuple[Mapping[str, Any], ...]
    roles: Mapping[str, Any]
    rare_codes: Mapping[str, Mapping[str, int]]
    trials: tuple[Mapping[str, str], ...]
    notes: tuple[str, ...]
    doubts: tuple[str, ...]

    @property
    def command(self) -> str:
        """With FILE or COL where the user must fill one in."""
        words = ["orexis", "measure", *(self.files or ["FILE"])]
        unnamed = {role: "COL" for role in ("action", "observation") if role not in self.roles}
        for keyword, given in {**self.roles, **unnamed}.items():
            for value in given if isinstance(given, list) else [given]:
                words += [f"--{keyword.replace('_', '-')}", *([] if value is True else [value])]
        return shlex.join(words)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "columns": [dict(column) for column in self.columns],
            "roles": dict(self.roles),
            "rare_codes": {name: dict(codes) for name, codes in self.rare_codes.items()},
            "trials": [dict(trial) for trial in self.trials],
            "notes": list(self.notes),
            "doubts": list(self.doubts),
            "command": self.command,
        }

    def summary(self) -> Summary:
        shown = [column for i, column in enumerate(self.columns) if i < _MOST_LISTED or column["role"]]
        rows = [[c["name"], c["role"] or "", f"{c['values']:,}", f"{c['gaps']:,}", c["holds"]] for c in shown]
        notes = [f"First trials, as {' → '.join(self.trials[0])}:"] if self.trials else []
        notes += [f"  {' → '.join(trial.values())}" for trial in self.trials]
        for name, codes in self.rare_codes.items():
            listed = some([f"{code} ({counted(count, 'row')})" for code, count in codes.items()])
            option = shlex.quote(f"{name}={min(codes, key=codes.__getitem__)}")
            notes.append(
                f"Rare in {name!r}: {listed}. If a code marks a missed step, add it, as in --missing {option}."
            )
        notes += [*self.notes, *(f"Check: {doubt}" for doubt in self.doubts), ""]
        keywords = "".join(f", {keyword}={value!r}" for keyword, value in self.roles.items())
        notes.append(self.command if self.files else f"orexis.measure(table{keywords})")
        title = f"{counted(self.rows, 'row')} and {counted(len(self.columns), 'column')}"
        title += f", of which {len(shown)} are shown" if len(shown) < len(self.columns) else ""
        return Summary(title, [["Column", "Role", "Values", "Gaps", "Holds"], *rows], notes)


def inspect(table: Table) -> Inspection:
    """Surveys a table (a path, several paths, a data frame or a dict of arrays), and proposes roles for `measure`."""
    columns, sides = _open(table)
    surveyed, proposal, roles = _propose(columns, sides)
    held = {each: [role for role, chosen in proposal.roles.items() if each in chosen] for each in surveyed}
    steps = [each for role in _STEPS for each in proposal.roles.get(role, [])]
    try:
        log = read_log(columns.paths or table, **{key: roles[key] for key in roles if key in _KEYWORDS})
        trials, notes = _first_trials(log), _notes(log)
    except InputError as error:
        trials, notes = (), [f"As it stands, the command stops with: {error}"]
    return Inspection(
        files=tuple(map(_as_argument, columns.paths)),
        rows=columns.rows,
        columns=tuple(each.to_dict() | {"role": ", ".join(held[each]) or None} for each in surveyed),
        roles=roles,
        rare_codes={each.name: codes for each in steps if (codes := each.rare_codes())},
        trials=trials,
        notes=tuple(notes),
        doubts=tuple(proposal.doubts),
    )


def _open(table: Table) -> tuple[Columns, list[Path]]:
    """The log, and the side files: those that lack half of the largest file's columns, and add their own."""
    columns, sides = Columns(table), []
    if len(columns.files) > 1:
        usual = keys(max(columns.shapes(), key=lambda shape: shape[0] * len(shape[1]))[1])
        held = {path: keys(names) for path, (_, names) in zip(columns.files, columns.shapes(), strict=True)}
        sides = [path for path, names in held.items() if names - usual and 2 * len(names & usual) <= len(usual)]
        columns = Columns([path for path in held if path not in sides]) if sides else columns
    if not columns.rows:
        raise InputError("The table has no rows.")
    if columns.paths and 2 * sum(map(labels.is_number, columns.names)) > max(len(columns.names), 8):
        raise InputError(
            "Its columns have numbers for names, so it looks like a matrix with a row a subject and a column a "
            "trial. Give the file of actions and the file of observations together."
        )
    return columns, sides


def _propose(columns: Columns, sides: list[Path]) -> tuple[list[Surveyed], Proposal, dict[str, Any]]:
    pattern, names = None, columns.names
    if len(columns.files) > 1:
        if "subject" not in columns.implied and "subject" not in map(role_of, names):
            pattern = subject_pattern(columns.files)
        columns = Columns(columns.paths, pattern=pattern) if pattern else columns
        names = list(dict.fromkeys([*columns.names, FILENAME]))
    own = set(columns.names)
    for side in sides:
        join_to(columns, Columns(side))
    joined = [name for name in columns.names if name not in own]
    surveyed = survey(columns, names + joined)
    parts = {role: columns.parts(name) for role, name in columns.implied.items()}
    implied = {role: [each for each in surveyed if each.name in names] for role, names in parts.items()}
    proposal = Proposal(surveyed, implied, set(joined))

    named: dict[str, Any] = {role: [each.name for each in chosen] for role, chosen in proposal.roles.items()}
    named |= {role: [columns.implied[role]] for role in implied if proposal.roles[role] == implied[role]}
    named |= {"join": list(map(_as_argument, sides)), "pattern": [pattern] if pattern else []}
    roles = {key: values if len(values) > 1 else values[0] for key in _KEYWORDS if (values := named.get(key))}
    return surveyed, proposal, roles | proposal.options


def _as_argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def _first_trials(log: Log) -> tuple[dict[str, str], ...]:
    streams: dict[str, Stream | None] = {"cue": log.cue, "action": log.action, "observation": log.observation}

    def shown(stream: Stream, row: int) -> str:
        label = stream.symbols.labels[stream.symbols.codes[row]]
        return some([*filter(None, [label]), *(f"{each[row]:.4g}" for each in stream.numbers.values())], 4)

    return tuple(
        {role: shown(stream, row) for role, stream in streams.items() if stream is not None}
        for row in log.step_rows()[:_TRIALS_SHOWN]
    )


def _notes(log: Log) -> list[str]:
    sessions = sum(map(log.sessions, log.subjects()))
    sizes = counted(len(log.subject.labels), "subject"), counted(sessions, "session"), counted(len(log), "step")
    notes = ["With these roles: {}, {} and {}.".format(*sizes), *log.notes]
    if log.dropped:
        notes.append(f"Dropped {dropped_in_words(log.dropped)}.")
    if missed := log.missed():
        notes.append(f"Gaps: {counted(missed, 'step')} missing within sessions, dropped or skipped by the order.")
    return notes
