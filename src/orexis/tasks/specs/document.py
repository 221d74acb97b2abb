"""A spec's file: its values with the user's settings applied, and the line that each key is on."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from orexis.core.errors import InputError, unknown
from orexis.tasks.specs.keys import Key, KeyedError, dotted

_MOST_CHARACTERS = 10_000_000
_HEADER = re.compile(r"\s*(\[\[?)([\w. ]+)\]\]?\s*(#.*)?")
_ASSIGNMENT = re.compile(r"""\s*["']?([\w. -]+?)["']?\s*=""")
_LENGTHS = {"world.steps": "episodes", "world.episodes": "steps"}


class Document:
    def __init__(self, path: Path, settings: Mapping[str, object]) -> None:
        self._path, self._changed = path, list(settings)
        try:
            with path.open(encoding="utf-8-sig") as file:
                self._text = file.read(_MOST_CHARACTERS + 1)
            if len(self._text) > _MOST_CHARACTERS:
                raise InputError(f"Can't read {path}: a spec can have at most {_MOST_CHARACTERS:,} characters.")
            self.values = tomllib.loads(self._text)
        except OSError as error:
            raise InputError(f"Can't read {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise InputError(f"Can't read {path}: it isn't UTF-8 text. Save it as UTF-8.") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{path} isn't valid TOML: {error}.{self._quoted(str(error))}") from None
        for key, other in _LENGTHS.items():  # a new length replaces the old, however that was given
            if key in settings and isinstance(self.values.get("world"), dict):
                self.values["world"].pop(other, None)
        for key, value in settings.items():
            _put(self.values, key, value)

    def line_of_text(self, text: str) -> int:
        """Where `text` begins, or 1 if it isn't there as it stands, so that its own lines are counted."""
        return self._text.count("\n", 0, max(self._text.find(text), 0)) + 1

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Adds the file and the line to any error."""
        try:
            yield
        except KeyedError as error:
            key = dotted(error.key)
            is_set = any(f"{key}.".startswith(f"{x}.") or x.startswith(f"{key}.") for x in self._changed)
            line = None if re.search(r"\bLine \d", error.problem) else self._line_of(error.key)
            where = [str(self._path), f"line {line}" if line and not is_set else "", key + " as set" * is_set]
            raise InputError(f"In {', '.join(filter(None, where))}: {error.problem}") from None
        except InputError as error:
            raise InputError(f"In {self._path}: {error}") from None

    def _line_of(self, key: Key) -> int | None:
        """That of the longest beginning of `key` that opens a line. `tomllib` keeps no positions."""
        lines: dict[Key, int] = {}
        counts: dict[Key, int] = {}
        table: Key = ()
        for number, line in enumerate(self._text.split("\n"), 1):
            if header := _HEADER.fullmatch(line):
                table, names = (), header[2].replace(" ", "").split(".")
                for i, name in enumerate(names, 1):
                    table += (name,)
                    lines.setdefault(table, number)
                    if i == len(names) and header[1] == "[[":
                        counts[table] = counts.get(table, -1) + 1
                    table += (counts[table],) if table in counts else ()
                lines.setdefault(table, number)
            elif assignment := _ASSIGNMENT.match(line):
                lines.setdefault((*table, *assignment[1].split(".")), number)
        return next((lines[key[:n]] for n in range(len(key), 0, -1) if key[:n] in lines), None)

    def _quoted(self, message: str) -> str:
        found = re.search(r"line (\d+)", message)
        return f" The line is {self._text.split(chr(10))[int(found[1]) - 1].strip()[:80]!r}." if found else ""


def _put(values: dict[str, Any], key: str, value: object) -> None:
    holder: Any = values
    parts = key.split(".")
    for i, part in enumerate(parts):
        place: str | int = part
        if isinstance(holder, list):
            if not (part.isdecimal() and 1 <= int(part) <= len(holder)):
                raise InputError(f"Can't set {key}: {'.'.join(parts[:i])} is a list, numbered 1 to {len(holder)}.")
            place = int(part) - 1
        elif not isinstance(holder, dict):
            raise InputError(f"Can't set {key}: {'.'.join(parts[:i])} is a single value.")
        elif part not in holder and parts[0] in ("definitions", "objects", "variables") and i == 1:
            # A misspelt name would be a new one that nothing uses, and so change nothing.
            raise unknown("setting", key, [f"{parts[0]}.{name}" for name in holder])
        if i == len(parts) - 1:
            holder[place] = value
        else:
            holder = holder.setdefault(place, {}) if isinstance(holder, dict) else holder[place]
