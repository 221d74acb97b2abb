"""Opens a file with the reader for its format."""

import glob
import zlib
from collections.abc import Sequence
from pathlib import Path

from orexis.core.errors import InputError
from orexis.logs.frames import Frame
from orexis.logs.source import Source, to_load
from orexis.logs.text import TextFile

_OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".mat", ".h5", ".hdf5", ".nwb", ".json", ".jsonl", ".pkl", ".pickle"}


def open_files(paths: Sequence[Path], of_steps: Sequence[str], of_places: Sequence[str]) -> list[Source]:
    """One source a file or, if the files are wide matrices with one for each role, one source in all."""
    return [open_file(path, of_steps, of_places) for path in paths]


def open_file(path: Path, of_steps: Sequence[str], of_places: Sequence[str]) -> Source:
    try:
        if not path.exists():
            raise InputError("there is no such file.")
        if path.suffix.lower() in _OTHER_FORMATS:
            raise InputError("save its table as CSV, TSV or Parquet.")
        if path.suffix.lower() in {".parquet", ".pq"}:
            return _parquet(path, [*of_steps, *of_places])
        return TextFile(path, of_steps, of_places)
    except UnicodeError:
        cause = "it isn't UTF-8 text. Save it as CSV UTF-8."
    except (InputError, OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error)
    raise InputError(f"Can't read {path}: {cause}")


def _parquet(path: Path, wanted: list[str]) -> Frame:
    import duckdb

    file, literal = "read_parquet(?, hive_partitioning = false)", [glob.escape(str(path.absolute()))]
    with duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}) as database:
        try:
            database.execute("SET enable_progress_bar = false")
            names = [column[0] for column in database.execute(f"FROM {file} LIMIT 0", literal).description]
            kept = to_load(names, wanted)
            # By position, so that no name of the user's enters the query.
            cells = ", ".join(f"#{i + 1} AS c{i}" for i in kept or [0])
            values = database.execute(f"SELECT {cells} FROM {file}", literal).fetchnumpy()
        except duckdb.Error as error:
            raise InputError(str(error).splitlines()[0]) from None
    return Frame(
        {name: values.get(f"c{i}") for i, name in enumerate(names)}, [names[i] for i in kept or [0]] if wanted else []
    )
