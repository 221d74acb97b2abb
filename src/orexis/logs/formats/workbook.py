"""Reads one sheet of an Excel or OpenDocument workbook."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from orexis.core.errors import InputError, unknown
from orexis.logs.formats.grid import MOST_ROWS_ABOVE, Grid, find_header
from orexis.logs.source import folded, keys


def read_workbook(path: Path, sheet: str, of_steps: Sequence[str], of_places: Sequence[str]) -> Grid:
    rows, header = _table(path, sheet, keys([*of_steps, *of_places]))
    grid = Grid(next(islice(rows, header, None)), of_steps, of_places)
    grid.load(rows)
    return grid


def sheet_rows(path: Path, sheet: str) -> Iterator[list[str]]:
    return _table(path, sheet, set())[0]


def _table(path: Path, sheet: str, wanted: set[str]) -> tuple[Iterator[list[str]], int]:
    """The rows of the sheet that names the most `wanted` columns, and its header's place among them."""
    found: dict[tuple[int, bool], dict[str, tuple[Any, int]]] = {}
    for each in _sheets(path, sheet):
        if top := list(islice(_rows(each), MOST_ROWS_ABOVE)):
            header, named = find_header(top, wanted)
            is_table = sum(map(bool, top[header])) > 1 and header + 1 < len(top)
            found.setdefault((named, is_table), {})[each.name] = each, header
    if not found:
        raise InputError("it is empty.")
    best = found[max(found)]
    if len(best) > 1:
        raise InputError(
            f"the table could be in any of the sheets {', '.join(map(repr, best))}. "
            f"Name one, as in '{path.name}#{next(iter(best))}'."
        )
    [(chosen, header)] = best.values()
    return _rows(chosen), header


def _sheets(path: Path, wanted: str) -> Iterator[Any]:
    import python_calamine as calamine

    try:
        with calamine.CalamineWorkbook.from_path(path) as book:
            names = [each.name for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
            if not (chosen := [name for name in names if not wanted or folded(name) == folded(wanted)]):
                raise unknown("sheet", wanted, names)
            yield from (book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen)
    except calamine.CalamineError as error:
        raise InputError(f"it isn't a workbook that can be opened ({error}).") from None


def _rows(sheet: Any) -> Iterator[list[str]]:
    for row in sheet.iter_rows() if sheet.start else ():
        # A sheet holds every number as a float.
        yield [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip() for cell in row]
