"""A spec's map: a maze's drawing with marks on it. A slip here would move a wall, so nothing is guessed."""

import re
import textwrap
from itertools import pairwise
from statistics import mode
from typing import NamedTuple

from orexis.core.errors import InputError
from orexis.worlds import drawings
from orexis.worlds.grid import Cell, Floor, Grid

NOT_MARKS = drawings.WALLS + ". +-|"


class Map(NamedTuple):
    grid: Grid
    marks: dict[Cell, str]

    def marked(self, marks: str) -> list[Cell]:
        return [cell for cell, mark in self.marks.items() if mark in marks]


def read_map(drawing: str, marks: str, first_line: int, most_cells: int) -> Map:
    """Messages number the drawing's lines from `first_line`."""
    numbered = enumerate(textwrap.dedent(drawing.replace("\N{NO-BREAK SPACE}", " ")).split("\n"), first_line)
    lines = {number: line.rstrip() for number, line in numbered if line.strip()}
    if not lines:
        raise InputError("The map is empty.")
    if sum(map(len, lines.values())) > 16 * most_cells:
        raise InputError(f"A map can have at most {most_cells:,} cells.")
    has_corners = any(map(drawings.is_cornered, lines.values()))
    known = NOT_MARKS if has_corners else drawings.WALLS + ". "
    drawings.check_characters(lines, known + marks, "# for a wall, . for floor, or a mark given under [objects]")
    _check_widths(lines)
    unmarked = str.maketrans(dict.fromkeys(marks, ".") | dict.fromkeys(drawings.WALLS, "#"))
    bare = {number: line.translate(unmarked) for number, line in lines.items()}
    rows, bare_rows = list(lines.values()), list(bare.values())
    has_dots = any("." in row for row in rows)

    if has_corners:
        floor, cells = Floor.with_walls_between_cells(drawings.without_corners(bare)), _between_posts(lines)
    elif (has_dots or len(rows) > 3) and drawings.has_walls_between_cells(bare_rows):
        floor, cells = Floor.with_walls_between_cells(bare_rows), [row[1::2] for row in rows[1::2]]
    else:
        stride = 1 if any(row[1::2].strip() for row in rows) else 2  # typed with a space between cells
        cells = [row[::stride] for row in rows]
        if has_dots:
            _check_no_spaces(dict(zip(lines, cells, strict=True)), bare)
        floor = Floor.with_walls_in_cells([row[::stride] for row in bare_rows])
    if len(floor.places) > most_cells:
        raise InputError(f"A map can have at most {most_cells:,} cells.")
    grid = floor.grid()
    return Map(grid, {(r, c): mark for r, row in enumerate(cells) for c, mark in enumerate(row) if mark in marks})


def _check_widths(lines: dict[int, str]) -> None:
    usual = mode(map(len, lines.values()))
    for number, line in lines.items():
        if len(line) != usual:
            raise InputError(
                f"The map is ragged. Line {number}, {line.strip()[:60]!r}, is {len(line)} characters wide, where "
                f"others are {usual}. Make them equal, with . for floor."
            )


def _check_no_spaces(cells: dict[int, str], bare: dict[int, str]) -> None:
    """Dots with spaces among them are a drawing of walls between cells that has gone wrong."""
    spaced = [number for number, row in cells.items() if " " in row]
    if spaced:
        astray = [number for i, (number, row) in enumerate(bare.items()) if not drawings.is_on_lattice(i, row)]
        number = (astray if 0 < len(astray) < len(spaced) else spaced)[0]
        raise InputError(
            f"Line {number} doesn't line up. Either make every character a cell, without spaces, or frame the map "
            "with # and put the cells at every second line and column, with # or a space between them."
        )


def _between_posts(lines: dict[int, str]) -> list[str]:
    """One character for each cell of a drawing with `+--+` walls."""
    posts, rows = [found.start() for found in re.finditer(r"\+", next(iter(lines.values())))], []
    for i, (number, line) in enumerate(lines.items()):
        inside = [line[left + 1 : right].strip(" ." if i % 2 else " -") for left, right in pairwise(posts)]
        if any(len(each) > i % 2 for each in inside) or any(line[post] not in "+| " for post in posts):
            raise InputError(f"Line {number} has a mark on a wall, or two in one cell.")
        rows.append("".join(each or "." for each in inside))
    return rows[1::2]
