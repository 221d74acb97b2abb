"""Opens files with the reader for their format."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from orexis.core.errors import InputError
from orexis.logs.formats import wide
from orexis.logs.formats.episodes import holds_episodes, read_episodes
from orexis.logs.formats.matlab import read_matlab
from orexis.logs.formats.nwb import read_nwb
from orexis.logs.formats.records import read_json, read_parquet
from orexis.logs.formats.text import TextFile, text_rows
from orexis.logs.formats.workbook import read_workbook, sheet_rows
from orexis.logs.source import ColumnSource, folded, keys

_SUFFIXES = {
    "workbook": ".xlsx .xlsm .xlsb .xls .ods",
    "parquet": ".parquet .pq",
    "json": ".json .jsonl .ndjson",
    "matlab": ".mat",
    "nwb": ".nwb",
    "hdf5": ".h5 .hdf5 .hdf",
    "pickle": ".pkl .pickle .joblib .pt .psydat",
    "other": ".npy .npz .feather .arrow .rds .rdata .rda .sav .dta .sqlite .db .zip .bz2 .xz .numbers",
}
_FORMATS = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def open_files(paths: Sequence[Path], of_steps: Sequence[str], of_places: Sequence[str]) -> list[ColumnSource]:
    """One source a file or, if the files are wide matrices with one for each role, one source in all."""
    wanted = [*of_steps, *of_places]
    if len(paths) < 2 or not (names := _roles_of(paths, wanted) if wanted else _wide_names(paths)):
        sources = [open_file(path, of_steps, of_places) for path in paths]
        if sources[1:] and of_steps and not keys(of_steps) & keys(sources[0].names) and (names := _wide_names(paths)):
            raise InputError(f"These files are matrices, so each role names a file: {' or '.join(names)}.")
        return sources
    matrices = []
    for name, path in zip(names, paths, strict=True):
        with _reading(path):
            matrices.append(wide.read_matrix(name, _rows(path)))
    return [wide.long_table(matrices, wanted)]


def open_file(path: Path, of_steps: Sequence[str], of_places: Sequence[str]) -> ColumnSource:
    """`of_steps` names the action and observation columns, and `of_places` the other wanted ones."""
    with _reading(path):
        (file, part), wanted = _split(path), [*of_steps, *of_places]
        match _format(file):
            case "text":
                return TextFile(file, of_steps, of_places)
            case "workbook":
                return read_workbook(file, part, of_steps, of_places)
            case "parquet":
                return read_parquet(file, wanted)
            case "json":
                return read_json(file, wanted)
            case "matlab":
                return read_matlab(file, part, of_steps, of_places)
            case "nwb":
                return read_nwb(file, part, wanted)
            case "hdf5" | "folder" if holds_episodes(file):
                return read_episodes(file)
            case "folder":
                raise InputError(f"it is a folder. Name its files, as in {file / '*.csv'}.")
            case "pickle":
                raise InputError("opening a pickle can run any code in it. Save its table as CSV or Parquet.")
        raise InputError("its format isn't supported. Save its table as CSV or Parquet.")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        if not _split(path)[0].exists():
            raise InputError("there is no such file.")
        yield
    except UnicodeError:
        cause = "it isn't UTF-8 text, but perhaps UTF-16 or Windows-1252. Save it as CSV UTF-8."
        raise InputError(f"Can't read {path}: {cause}") from None
    except (InputError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"Can't read {path}: {getattr(error, 'strerror', None) or error}") from None


def _split(path: Path) -> tuple[Path, str]:
    """`book.xlsx#name` is a sheet of a workbook, a MATLAB variable or an NWB table."""
    for i, character in enumerate(path.name):
        file = path.parent / path.name[:i]
        if character == "#" and _format(file) in ("workbook", "matlab", "nwb") and not path.exists():
            return file, path.name[i + 1 :]
    return path, ""


def _format(file: Path) -> str:
    suffix = Path(file.name.removesuffix(".gz")).suffix.lower()
    return "folder" if file.is_dir() else _FORMATS.get(suffix, "text")


def _rows(path: Path) -> Iterator[list[str]]:
    file, sheet = _split(path)
    if _format(file) not in ("text", "workbook"):
        raise InputError("a file that a role names must be a matrix in text or in a workbook.")
    return text_rows(file) if _format(file) == "text" else sheet_rows(file, sheet)


def _short_name(path: Path) -> str:
    return _split(path)[1] or Path(path.name.removesuffix(".gz")).stem


def _roles_of(paths: Sequence[Path], wanted: Sequence[str]) -> list[str]:
    """The wanted name that means each file, or nothing if the names are those of columns."""
    names = [
        next((name for name in wanted if folded(name) in spellings or Path(name) == path), "")
        for path in paths
        for spellings in [{folded(_short_name(path)), folded(path.name)}]
    ]
    if len(set(names) - {""}) < 2 and not (any(names) and _wide_names(paths)):
        return []
    for name, path in zip(names, paths, strict=True):
        if not name:
            raise InputError(f"The files are matrices, one a role, but no role names {_short_name(path)!r}.")
        if names.count(name) > 1:
            raise InputError(f"{name!r} could mean several of the files. Give each role one matrix, named by its path.")
    return names


def _wide_names(paths: Sequence[Path]) -> list[str]:
    for path in paths:
        with _reading(path):
            if _format(_split(path)[0]) not in ("text", "workbook") or not wide.looks_wide(_rows(path)):
                return []
    names = [_short_name(path) for path in paths]
    return names if len(set(names)) == len(names) else [str(path) for path in paths]
