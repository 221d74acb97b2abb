"""Reads a long, regular text file in bulk, given its separator and header."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.formats.database import Scan, scanning
from orexis.logs.labels import NOT_A_VALUE
from orexis.logs.symbols import Symbols

_SAMPLE = 200_000
_MOST_LABELS = 20_000  # in the sample, for a column whose numbers are kept as they are written

# An empty cell is '', so that null can mean a cell that a short row lacks.
_CELLS = """read_csv($path, auto_detect = false, header = false, skip = $skip, delim = $separator, quote = '"',
    escape = '"', columns = $columns, nullstr = chr(1), null_padding = true, strict_mode = true,
    hive_partitioning = false, buffer_size = 8000000)"""

# One example stands for all the numbers that are written alike. Those that show a thousands separator stay.
_KIND = """CASE WHEN {c} = '999' OR {c} = '1.000' OR {c} = '1,000' OR contains({c}, '_') THEN {c}
    WHEN try_cast(replace({c}, ',', '.') AS DOUBLE) IS NULL THEN {c}
    WHEN contains({c}, '.') THEN '0.5' WHEN NOT contains({c}, ',') THEN '0'
    WHEN strlen({c}) > 12 THEN '0,5'
    WHEN regexp_full_match({c}, '[ +-]*[1-9][0-9]?[0-9]?,[0-9][0-9][0-9] *') THEN '1,234' ELSE '0,5' END"""
_VALUE = "coalesce(try_cast(replace({c}, ',', '.') AS DOUBLE), 'nan'::DOUBLE)"
_EXAMPLES = {"0", "0.5", "0,5", "1,234", "999", "1.000", "1,000"}


def has_examples(kinds: Sequence[str]) -> bool:
    """Whether some stand for other cells. If none does, as in a column of times, they are the cells as written."""
    return not _EXAMPLES.isdisjoint(kinds)


def holds_every_number(kinds: Sequence[str]) -> bool:
    """Whether the values that were read in bulk are the column's. They leave out rarer spellings, such as (1,234.5)."""
    is_mixed = any("," in kind for kind in kinds) and any("." in kind for kind in kinds)
    return not is_mixed and all(kind in _EXAMPLES or kind.strip().casefold() in NOT_A_VALUE for kind in kinds)


@dataclass(frozen=True)
class LongText:
    path: Path
    separator: str
    lines_above: int
    width: int
    keeps_empty_cells: bool

    def read(
        self, columns: Sequence[int], first_rows: Sequence[Sequence[str]]
    ) -> tuple[dict[int, Symbols], dict[int, NDArray[np.float64]]] | None:
        """Each column's symbols or, if it has very many, the kinds of its cells along with their values.

        None if DuckDB fails, or if it doesn't begin with the `first_rows`.
        """
        with suppress(InputError), self._scanning() as scan:
            begun = scan.select([f"ltrim(c{i})" for i in range(self.width)], len(first_rows)).fetchall()
            if [[cell for cell in row if cell is not None] for row in begun] != [
                [cell.lstrip(" ") for cell in row[: self.width]] for row in first_rows
            ]:
                return None
            counts = scan.row([f"count(DISTINCT c{i})" for i in columns], _SAMPLE)
            varied = [i for i, count in zip(columns, counts, strict=True) if count > _MOST_LABELS]
            texts = [_KIND.format(c=f"c{i}") if i in varied else f"c{i}" for i in columns]
            (*symbols, surplus), values = scan.columns(
                [*texts, f"c{self.width}"], [_VALUE.format(c=f"c{i}") for i in varied]
            )
            if not "".join(surplus.labels).strip():
                return dict(zip(columns, symbols, strict=True)), dict(zip(varied, values, strict=True))
        return None

    def symbols(self, column: int) -> Symbols:
        with self._scanning() as scan:
            return scan.columns([f"c{column}"])[0][0]

    def _scanning(self) -> AbstractContextManager[Scan]:
        names = [f"c{i}" for i in range(self.width + 1)]  # the last is for a separator that ends each row
        filled = [f"WHEN c{i} != '' AND (c{i} >= '!' OR ltrim(c{i}) != '') THEN true" for i in range(len(names))]
        otherwise = "c1 IS NOT NULL" if self.keeps_empty_cells else "false"
        rows = f"{_CELLS} WHERE CASE {' '.join(filled)} ELSE {otherwise} END"
        columns = dict.fromkeys(names, "VARCHAR")
        return scanning(rows, self.path, skip=self.lines_above, separator=self.separator, columns=columns)
