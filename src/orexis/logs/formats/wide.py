"""Reads wide matrices, with a row a subject and a column a trial, as one long table. Each file fills one role."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs import labels
from orexis.logs.formats.frames import Frame
from orexis.logs.formats.grid import MOST_ROWS_ABOVE, ends_in_totals
from orexis.logs.numbers import with_points
from orexis.logs.source import folded
from orexis.logs.symbols import GAP, Symbols

_FEWEST_UNASKED = 8  # with fewer trials, files look wide only if the roles name them
_TRANSPOSED = "its columns seem to be subjects. Transpose it, to a row a subject and a column a trial."
_NUMBERED = re.compile(r"([^0-9]*?)([0-9]+)(?:\.0+)?([^0-9]*)")
_SUBJECT = re.compile(r"(s|p|m|id|sub|subj|subject|participant|person|animal|mouse|rat|fly)[ _.-]?(id|no|number|name)?")


@dataclass(frozen=True, eq=False)
class Matrix:
    """`cells` has a row a subject. `trials` are the header's numbers, and `traits` its other columns."""

    name: str
    cells: NDArray[np.int32]
    labels: tuple[str, ...]
    trials: list[int] | None
    traits: dict[str, list[str | None]]


def looks_wide(rows: Iterator[list[str]]) -> bool:
    """Whether the columns are numbered, or else many and with no header."""
    top = list(islice(rows, 20))
    first = top[_first_full(top)]
    if numbered := _numbered(first):
        return len(numbered) >= max(_FEWEST_UNASKED, len(first) / 2)
    return len(first) >= _FEWEST_UNASKED and not _is_header(first, top[_first_full(top) + 1 :])


def read_matrix(name: str, rows: Iterator[list[str]]) -> Matrix:
    top = list(islice(rows, MOST_ROWS_ABOVE))
    start = _first_full(top)
    header = [cell.strip() for cell in top[start]]
    if numbered := _numbered(header):
        if _SUBJECT.fullmatch(folded(header[min(numbered)]).rstrip("0123456789")) or "trial" in map(folded, header):
            raise InputError(_TRANSPOSED)
        cells, written = _coded(row for row in chain(top[start + 1 :], rows) if any(row) and row != top[start])
        if min(numbered.values()) > 1 and len(cells) > len(numbered):
            raise InputError(f"{_TRANSPOSED} If they are trials, number them from 1.")
        if (cells[:, len(header) :] != 0).any():
            raise InputError("a row has more cells than the header has names, so its columns may be shifted.")
        cells = np.pad(cells, [(0, 0), (0, max(len(header) - cells.shape[1], 0))])
        traits = {header[i]: _identities(cells[:, i], written) for i in range(len(header)) if i not in numbered}
        traits = {trait: values for trait, values in traits.items() if trait or any(values)}
        return Matrix(
            name, cells[:, sorted(numbered, key=numbered.__getitem__)], written, sorted(numbered.values()), traits
        )

    if _is_header(header, top[start + 1 :]):
        raise InputError(
            f"its header ({', '.join(header[:4])}) doesn't number the trials. A file that a role names must have a "
            "row a subject and a column a trial, under names such as t1, t2, t3 or under none."
        )
    below = {cell for row in top[start:] for cell in row}
    start = next(i for i, row in enumerate(top) if i == start or set(filter(None, row)) & below)  # after the titles
    cells, written = _coded(row for row in chain(top[start:], rows) if len(row) > 1 or any(row))
    used_rows, used_columns = np.nonzero(cells)
    cells = cells[: used_rows.max() + 1, : used_columns.max() + 1]
    if cells.shape[1] < 2:
        raise InputError("it has one column. A file that a role names must have a row a subject and a column a trial.")
    return Matrix(name, cells, written, None, {})


def long_table(matrices: Sequence[Matrix], wanted: Sequence[str]) -> Frame:
    matrices = _with_unnamed_ids(matrices)
    for matrix in matrices:
        _refuse_unnamed_traits(matrix)
    first = matrices[0]
    for other in matrices[1:]:
        if other.cells.shape != first.cells.shape:
            shapes = (f"{m.name!r} has {len(m.cells):,} rows of {m.cells.shape[1]:,} trials" for m in (first, other))
            raise InputError(f"The matrices differ in shape: {' and '.join(shapes)}.")
    numberings = [m.trials for m in matrices if m.trials] or [list(range(1, first.cells.shape[1] + 1))]
    if len({tuple(np.diff(each)) for each in numberings}) > 1:
        raise InputError("The matrices' headers number different trials.")

    subject, traits = _subject(matrices), dict[str, list[str | None]]()
    aligned = []
    for matrix in matrices:
        order = _matched(matrix, next((m for m in matrices if subject in m.traits), first), subject)
        aligned.append(matrix.cells[order])
        for trait, values in matrix.traits.items():
            values = [values[i] for i in order]
            if traits.setdefault(trait, values) != values and trait:
                raise InputError(f"Column {trait!r} differs between the matrices, so their rows don't match.")

    is_gap = [np.array([labels.symbol(label) is None for label in matrix.labels]) for matrix in matrices]
    row, trial = without_padding([gaps[cells] for gaps, cells in zip(is_gap, aligned, strict=True)])
    columns: dict[str, Any] = {"row": row + 1, "trial": np.array(numberings[0])[trial]}
    for trait, values in traits.items():
        distinct = list(dict.fromkeys(filter(None, values)))
        code = {label: i for i, label in enumerate(distinct)}
        codes = np.array([code[value] if value else GAP for value in values], np.int64)
        columns[trait or "index"] = Symbols(codes[row], with_points(distinct, False))
    for matrix, cells in zip(matrices, aligned, strict=True):
        read = Symbols(cells[row, trial], matrix.labels)[:]
        columns[matrix.name] = Symbols(read.codes, with_points(read.labels, False))
    frame = Frame(
        columns,
        wanted,
        {"subject": "row" if subject is None else subject or "index", "session": "row", "order": "trial"},
    )
    frame.is_text = True
    return frame


def without_padding(gaps: Sequence[NDArray[np.bool_]]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The row and column of each cell, up to a row's last trial with a value in any of the matrices."""
    filled = ~np.all(gaps, axis=0)
    row, trial = np.nonzero(np.logical_or.accumulate(np.fliplr(filled), axis=1)[:, ::-1])
    return row, trial


def _first_full(top: Sequence[Sequence[str]]) -> int:
    filled = [sum(map(bool, row)) for row in top]
    return next(i for i, cells in enumerate(filled) if 2 * cells >= max(filled))


def _numbered(header: Sequence[str]) -> dict[int, int]:
    """Each trial's number by its column, if the row is a header such as 0, 1, 2 or t1, t2, t3."""
    matches = {i: match for i, cell in enumerate(header) if (match := _NUMBERED.fullmatch(folded(cell)))}
    families = Counter((match[1], match[3]) for match in matches.values()).most_common(2)
    if not families or families[0][1] < 2:
        return {}
    numbers = {i: int(match[2]) for i, match in matches.items() if (match[1], match[3]) == families[0][0]}
    if families[0][0] == ("", ""):
        counts_up = len(numbers) > 2 and all(a < b for a, b in pairwise(numbers.values()))
        is_reordered = (
            len(numbers) > _FEWEST_UNASKED and (np.diff(sorted(numbers.values())) == 1).all()
        )  # as text sorts
        return numbers if counts_up or is_reordered else {}
    if len(set(numbers.values())) < len(numbers) or (len(families) > 1 and families[0][1] == families[1][1]):
        return {}
    return numbers


def _is_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Names are words that the data doesn't repeat."""
    data = {cell.strip() for each in below for cell in each}
    cells = [cell.strip() for cell in row if cell.strip()]
    names = {cell for cell in cells if cell not in data and not labels.is_number(cell.replace(",", "."))}
    return 2 * len(names) > len(cells)


def _coded(rows: Iterator[list[str]]) -> tuple[NDArray[np.int32], tuple[str, ...]]:
    """Code 0 is a blank, with which short rows are padded."""
    number: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    coded = [np.fromiter(map(number.__getitem__, row), np.int32) for row in rows]
    written = tuple(number)
    if ends_in_totals([written[row[0]] for row in coded]):
        coded.pop()
    if not coded:
        raise InputError("it has no rows below its header.")
    cells = np.zeros((len(coded), max(map(len, coded))), np.int32)
    for place, row in zip(cells, coded, strict=True):
        place[: len(row)] = row
    return cells, written


def _identities(codes: NDArray[np.int32], written: Sequence[str]) -> list[str | None]:
    return [labels.identity(written[code]) for code in codes]


def _with_unnamed_ids(matrices: Sequence[Matrix]) -> Sequence[Matrix]:
    """With no header, a first column holds ids if every file has the same ones, and they aren't trials'."""
    if any(matrix.trials for matrix in matrices) or len(matrices[0].cells) < 3:
        return matrices
    firsts = [_identities(matrix.cells[:, 0], matrix.labels) for matrix in matrices]
    if any(ids != firsts[0] and (len(set(ids)) < len(ids) or set(ids) != set(firsts[0])) for ids in firsts):
        return matrices
    if any(np.isin(matrix.cells[:, 0], matrix.cells[:, 1:]).all() for matrix in matrices):
        return matrices
    return [
        Matrix(m.name, m.cells[:, 1:], m.labels, None, {"subject": ids})
        for m, ids in zip(matrices, firsts, strict=True)
    ]


def _refuse_unnamed_traits(matrix: Matrix) -> None:
    """With no header, a column of words among numbers would be read as a trial."""
    read = [labels.symbol(label.replace(",", ".")) for label in matrix.labels] if not matrix.trials else []
    is_word = np.array([label is not None and not labels.is_number(label) for label in read], np.bool_)
    if is_word.any() and len(worded := np.flatnonzero(is_word[matrix.cells].any(axis=0))) < matrix.cells.shape[1] / 2:
        for column in worded[is_word[matrix.cells[:, worded]].all(axis=0)]:
            raise InputError(
                f"In {matrix.name!r}, column {column + 1:,} holds {read[matrix.cells[0, column]]!r} and seems to be "
                "no trial. Add a header that numbers the trials and names the other columns."
            )


def _subject(matrices: Sequence[Matrix]) -> str | None:
    """The trait that is named like an id, or else a file's first trait if no two rows share its value."""
    named = [trait for matrix in matrices for trait in matrix.traits if _SUBJECT.fullmatch(folded(trait))]
    firsts = [next(iter(m.traits.items())) for m in matrices if m.traits]
    return next(chain(named, (trait for trait, ids in firsts if len(set(ids)) == len(ids))), None)


def _matched(matrix: Matrix, model: Matrix, subject: str | None) -> Sequence[int]:
    """The matrix's rows, in the order of the model's. A subject's several rows are matched in turn."""
    if subject is None or subject not in matrix.traits:
        return range(len(matrix.cells))
    rows: Mapping[str | None, list[int]] = defaultdict(list)
    for i, label in reversed(list(enumerate(matrix.traits[subject]))):
        rows[label].append(i)
    order = []
    for label in model.traits[subject]:
        if not rows[label]:
            raise InputError(f"{model.name!r} has a row for subject {label!r} that {matrix.name!r} lacks.")
        order.append(rows[label].pop())
    return order
