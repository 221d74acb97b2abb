"""Columns that come from files' names."""

import re
from collections.abc import Sequence
from pathlib import Path

from orexis.core.errors import InputError
from orexis.logs.vocabulary import role_of

FILENAME = "filename"

_FIELD = re.compile(r"\{([^{}]+)\}")


def name_columns(files: Sequence[Path], pattern: str | None) -> dict[str, list[str]]:
    """Each file's value of `filename`, and of each field in a pattern such as `{subject}_day{day}`."""
    stems = [path.stem for path in files]
    columns = {FILENAME: stems if len(set(stems)) == len(stems) else list(map(str, files))} if files else {}
    if pattern is None:
        return columns
    fields = [name.strip() for name in _FIELD.findall(pattern)]
    if not files:
        raise InputError("A pattern takes columns from files' names, so it needs files that each hold their own rows.")
    if not fields or len(set(fields)) < len(fields):
        raise InputError(f"A pattern names each part once, in braces, as in '{{subject}}_day{{day}}', not {pattern!r}.")
    found = [_fields(path, pattern) for path in files]
    return columns | dict(zip(fields, map(list, zip(*found, strict=True)), strict=True))


def subject_pattern(files: Sequence[Path]) -> str | None:
    """For names with several parts that vary, such as rat1_day2, a pattern that takes the subject's."""
    split = [re.split("([_ -])", Path(_bare_name(path)).name) for path in files]
    if len(set(map(len, split))) > 1 or any(set(part) & set("{}*") for parts in split for part in parts):
        return None
    parts = list(split[0])
    varying = [i for i, part in enumerate(parts) if any(each[i] != part for each in split)]
    # A bare number takes its meaning from the word before it, as in sub-01.
    roles = {i: role_of(parts[max(i - 2, 0) if parts[i].isdigit() else i]) for i in varying}
    if len(varying) < 2 or not (subjects := [i for i in varying if roles[i] in ("subject", None)]):
        return None
    chosen = min(subjects, key=lambda i: roles[i] is None)
    return "".join("{subject}" if i == chosen else "*" if i in varying else part for i, part in enumerate(parts))


def _bare_name(path: Path) -> str:
    """The whole path without its extension."""
    path = path.with_suffix("") if path.suffix == ".gz" else path
    return path.absolute().with_suffix("").as_posix()


def _fields(path: Path, pattern: str) -> tuple[str, ...]:
    fixed = [re.escape(text).replace(r"\*", "[^/]*") for text in _FIELD.split(pattern)[::2]]
    for name in (_bare_name(path), path.absolute().as_posix()):
        short, long = (re.search(f"(?:^|/){field.join(fixed)}$", name) for field in ("([^/]+?)", "([^/]+)"))
        if short and long:
            if short.groups() != long.groups() and "*" not in pattern:
                raise InputError(
                    f"The pattern {pattern!r} splits {path.name} as {short.groups()} or as {long.groups()}. "
                    "Spell out more of the name."
                )
            return short.groups()
    raise InputError(f"The name of {path} doesn't fit the pattern {pattern!r}. A * stands for any text.")
