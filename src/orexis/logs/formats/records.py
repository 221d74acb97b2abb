"""Reads files whose values have types: Parquet, JSON Lines, and a JSON array of records."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from orexis.core.errors import InputError
from orexis.logs.formats.database import Scan, scanning
from orexis.logs.formats.frames import Column, Frame
from orexis.logs.source import to_load

_PARQUET = "read_parquet($path, hive_partitioning = false)"
# Every record is looked at, so that a late key or type isn't lost. No date is guessed, as 01-02-24 is ambiguous.
_JSON = """read_json($path, records = true, sample_size = -1, map_inference_threshold = -1,
    field_appearance_threshold = 0, dateformat = 'no %Y', timestampformat = 'no %Y', hive_partitioning = false)"""

_LISTS = {"list", "array"}
_NUMBERS = {"boolean", "float", "double", "date", "timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"}
_NUMBERS |= {sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")}
_NUMBERS |= {"timestamp with time zone", "interval"}

# A name, the SQL for its values, and their DuckDB type.
_Field = tuple[str, str, Any]


def read_parquet(path: Path, wanted: Sequence[str]) -> Frame:
    with scanning(_PARQUET, path) as scan:
        return _frame(scan, _fields(scan), wanted)


def read_json(path: Path, wanted: Sequence[str]) -> Frame:
    with scanning(_JSON, path) as scan:
        # Every query would work out the types afresh, from the whole file.
        fields = _fields(scan)
        loaded = set(to_load([name for name, _, _ in fields], wanted))
        scan = scan.stored([f"{cell if i in loaded else 'NULL'} AS f{i}" for i, (_, cell, _) in enumerate(fields)])
        if scan.row(["count(*)"]) < (2,):
            raise InputError("it must hold an object for each step, one a line or all in one array.")
        return _frame(scan, [(name, f"f{i}", kind) for i, (name, _, kind) in enumerate(fields)], wanted)


def _fields(scan: Scan) -> list[_Field]:
    described = scan.select(["*"], 0).description
    return [leaf for i, (name, kind, *_) in enumerate(described) for leaf in _leaves((name, f"#{i + 1}", kind))]


def _frame(scan: Scan, fields: Sequence[_Field], wanted: Sequence[str]) -> Frame:
    loaded = set(to_load([name for name, _, _ in fields], wanted))
    columns = [part for i, field in enumerate(fields) for part in (_parts(scan, field, wanted) if i in loaded else [])]
    texts = {name: _as_text(cell, kind) for name, cell, kind in columns if kind.id not in _NUMBERS}
    numbers = {name: cell for name, cell, kind in columns if kind.id in _NUMBERS}
    symbols, arrays = scan.columns(list(texts.values()), list(numbers.values())) if columns else ([], [])
    values: dict[str, Column] = dict(zip([*texts, *numbers], [*symbols, *arrays], strict=True))
    unread = {name: None for i, (name, _, _) in enumerate(fields) if i not in loaded}
    return Frame({name: values[name] for name, _, _ in columns} | unread, wanted)


def _leaves(field: _Field) -> Iterator[_Field]:
    """A nested record's fields become `outer.inner`."""
    name, cell, kind = field
    if kind.id != "struct":
        yield field
        return
    for i, (inner, inner_kind) in enumerate(kind.children):
        yield from _leaves((f"{name}.{inner}", f"struct_extract_at({cell}, {i + 1})", inner_kind))


def _parts(scan: Scan, field: _Field, wanted: Sequence[str]) -> list[_Field]:
    name, cell, kind = field
    cells = [cell]
    while kind.id in _LISTS:
        lengths = set(scan.row([f"{end}(len({each}))" for each in cells for end in ("min", "max")]))
        if len(lengths) == 1 and (length := lengths.pop()):
            cells, kind = [f"{each}[{i + 1}]" for each in cells for i in range(length)], kind.children[0][1]
        elif wanted:
            raise InputError(f"column {name!r} must hold single values, or lists of one length.")
        else:
            return []
    return [(name if len(cells) == 1 else f"{name}[{i}]", each, kind) for i, each in enumerate(cells)]


def _as_text(cell: str, kind: object) -> str:
    """A JSON key that holds both numbers and text is left as JSON, whose text has quotes around it."""
    return f"json_extract_string({cell}, '$')" if str(kind) == "JSON" else f"({cell})::VARCHAR"
