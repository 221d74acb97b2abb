"""`read_logs`: several logs, listed in a TOML file with their roles."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field

from orexis.core.errors import InputError
from orexis.logs.log import Log
from orexis.logs.reading import read_log
from orexis.tasks.specs.document import Document
from orexis.tasks.specs.keys import KeyedError, Section, under
from orexis.tasks.specs.schema import Names

_ABOUT = {"label", "task", "credit", "simultaneous"}


@dataclass(frozen=True)
class ListedLog:
    """`simultaneous` is for `measure`. `task` and `credit` are the lister's own words."""

    label: str
    log: Log
    simultaneous: bool = False
    task: str = ""
    credit: str = ""


class LogSection(Section):
    label: str
    files: Annotated[Names, Field(min_length=1)]
    task: str = ""
    credit: str = ""
    simultaneous: bool = False
    action: Names | None = None
    observation: Names | None = None
    cue: Names | None = None
    subject: Names | None = None
    session: Names | None = None
    session_start: str | None = None
    order: str | None = None
    missing: Any = None
    categorical: Names | None = None
    forced: str | None = None
    where: Names | None = None
    join: Names | None = None
    pattern: str | None = None
    group: Names | None = None
    covariate: Names | None = None
    condition: Names | None = None
    formula: str | None = None


class Listing(Section):
    elsewhere: ClassVar = dict.fromkeys(LogSection.model_fields, "[[logs]]")

    logs: Annotated[list[LogSection], Field(min_length=1)]


def read_logs(spec: str | os.PathLike[str]) -> list[ListedLog]:
    """Each `[[logs]]` entry has a `label`, `files` relative to the spec, and the roles that `measure` takes."""
    if not isinstance(spec, str | os.PathLike):
        raise InputError(f"A list of logs is the path of a TOML file, not a {type(spec).__name__}.")
    path = Path(os.path.expanduser(spec))
    document = Document(path, {})
    with document.blamed():
        entries = Listing.of(document.values).logs
        labels, found = [each.label.strip() for each in entries], []
        for i, entry in enumerate(entries):
            with under("logs", i):
                if not labels[i] or labels[i] in labels[:i]:
                    raise KeyedError(("label",), f"Each log needs a label of its own, not {entry.label!r}.")
                found.append(ListedLog(log=_read(entry, path.parent), **entry.model_dump(include=_ABOUT)))
    return found


def _read(entry: LogSection, folder: Path) -> Log:
    roles = entry.model_dump(exclude={*_ABOUT, "files", "join"}, exclude_none=True)
    files, sides = _paths("files", entry.files, folder), _paths("join", entry.join or [], folder)
    try:
        return read_log(files, join=sides, **roles)
    except InputError as error:
        raise KeyedError(_blamed(roles, str(error)), f"Can't read {entry.label!r}. {error}") from None


def _blamed(roles: dict[str, Any], message: str) -> tuple[str, ...]:
    """The role that a message is about, if that is plain. A condition's message may also name other roles' columns."""
    texts = {
        key: [x for x in (given if isinstance(given, list) else [given]) if isinstance(x, str)]
        for key, given in roles.items()
    }
    if "where" in message and any(each in message for each in texts.get("where", ())):
        return ("where",)
    quoted = tuple(key for key, given in texts.items() if any(repr(each) in message for each in given))
    return quoted if len(quoted) == 1 else ()


def _paths(key: str, names: list[str], folder: Path) -> list[Path]:
    paths = [folder / os.path.expanduser(name) for name in names]
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110, since Path.exists raises on a long name
            raise KeyedError((key,), f"There is no file {str(path)!r}. Paths start from the spec's folder.")
    return paths
