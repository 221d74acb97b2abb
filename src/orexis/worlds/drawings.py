"""Reads a user's maze, in the ways that people draw one."""

import re
import textwrap
from itertools import pairwise
from pathlib import Path

from orexis.core.errors import InputError
from orexis.worlds.grid import MOST_CELLS, Floor

WALLS = "#█"
_FLOORS = ". SGsg"  # a start or a goal is ordinary floor
_ADVICE = "# for a wall and . for floor"
_MOST_CHARACTERS = 16 * MOST_CELLS


def read_maze_file(path: Path) -> Floor:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return read_maze(file.read(_MOST_CHARACTERS + 1))
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"Can't read {path}: it isn't UTF-8 text. Save it as UTF-8.") from None
    except InputError as error:
        raise InputError(f"Can't read {path}: {error}") from None


def read_maze(drawing: str) -> Floor:
    """A wall fills a cell, or lies between cells, or is drawn with `+--+` and `|`."""
    _check_area(len(drawing))
    if _is_open_floor(drawing):
        check_characters(dict(enumerate(rows := drawing.splitlines(), 1)), WALLS + _FLOORS, _ADVICE)
        return Floor.with_walls_in_cells(_padded([re.sub(f"[{WALLS}]", "#", row) for row in rows if row]))
    numbered = enumerate(textwrap.dedent("\n".join(drawing.splitlines())).splitlines(), 1)
    # A drawing needs no frame, so only blank lines above and below it are dropped.
    lines = {number: line.rstrip() for number, line in numbered}
    drawn = [number for number, line in lines.items() if line]
    if not drawn:
        raise InputError("The maze is empty.")
    lines = {number: lines[number] for number in range(drawn[0], drawn[-1] + 1)}
    if any(map(is_cornered, lines.values())):
        return Floor.with_walls_between_cells(without_corners(lines))

    check_characters(lines, WALLS + _FLOORS, _ADVICE)
    has_dots = any("." in line for line in lines.values())
    rows = [re.sub(f"[{WALLS}]", "#", re.sub("[SGsg]", ".", line)) for line in lines.values() if line or not has_dots]
    if has_dots and len(set(map(len, rows))) > 1 and re.search(r"[.#] +[.#]", "".join(rows)) is None:
        usual = max(set(map(len, rows)), key=list(map(len, rows)).count)
        number, line = next((number, line) for number, line in lines.items() if len(line) not in (0, usual))
        raise InputError(f"Line {number} has {len(line)} cells, where others have {usual}. Make them equal.")
    rows = _padded(rows)
    if has_dots and has_walls_between_cells(rows):
        return Floor.with_walls_between_cells(rows)
    if not any(row[1::2].strip() for row in rows):  # typed with a space between cells
        rows = [row[::2] for row in rows]
    return Floor.with_walls_in_cells(rows)


def _is_open_floor(drawing: str) -> bool:
    """Whether it has no frame and only spaces for floor, so that every space counts, at the edges too."""
    drawn = [line.strip() for line in drawing.splitlines() if line.strip()]
    is_indented_code = re.match(r"\n +\S.*\n +\Z", drawing, re.DOTALL)
    if not drawn or re.search(r"[.+]", drawing) or is_indented_code:
        return False
    frame = f"[{WALLS}]{{3,}}|[{WALLS}]( [{WALLS}]){{2,}}"
    return not any(re.fullmatch(frame, line) and len(line) == max(map(len, drawn)) for line in (drawn[0], drawn[-1]))


def check_characters(lines: dict[int, str], allowed: str, advice: str) -> None:
    for number, line in lines.items():
        if odd := set(line).difference(allowed):
            raise InputError(f"Line {number} has {min(odd, key=line.index)!r}, which means nothing here. Use {advice}.")


def has_walls_between_cells(rows: list[str]) -> bool:
    """Whether the dots are at every odd line and column inside a frame, and nowhere else."""
    lattice = all(is_on_lattice(i, row) for i, row in enumerate(rows))
    return lattice and len(rows) % 2 == len(rows[0]) % 2 == 1 and len(rows) > 1


def is_on_lattice(i: int, row: str) -> bool:
    return set(row[1::2]) == {"."} and "." not in row[::2] if i % 2 else "." not in row


def is_cornered(line: str) -> bool:
    return re.fullmatch(r"(\+[- ]+)+\+", line) is not None


def without_corners(lines: dict[int, str]) -> list[str]:
    """Redraws `+--+` walls with one character for each cell and each wall."""
    check_characters(lines, "+-|" + _FLOORS, "+, - and | for walls and a space for floor")
    width = max(map(len, lines.values()))
    _check_area(len(lines) * width)
    drawn = {number: line.ljust(width) for number, line in lines.items() if line}
    posts = [column for column, mark in enumerate(next(iter(drawn.values()))) if mark == "+"]
    for i, (number, line) in enumerate(drawn.items()):
        marks = {column for column, mark in enumerate(line) if mark in "+|"}
        if ("+" in line) == i % 2 or not marks <= set(posts) or (i == len(drawn) - 1 and i % 2):
            raise InputError(f"Line {number} doesn't line up. Lines of + and - must frame each line of cells.")
    return [
        "".join(
            ("#" if line[left] in "+|" else " ") + ("#" if "-" in line[left + 1 : right] else " ")
            for left, right in pairwise([*posts, width])
        )[:-1]
        for line in drawn.values()
    ]


def _padded(rows: list[str]) -> list[str]:
    width = max(map(len, rows))
    _check_area(len(rows) * width)
    return [row.ljust(width) for row in rows]


def _check_area(characters: int) -> None:
    if characters > _MOST_CHARACTERS:
        raise InputError(f"A maze can have at most {MOST_CELLS:,} cells.")
