"""A search's results, kept in its output folder as they come, so that running it again resumes it."""

import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from orexis.core.errors import InputError
from orexis.core.folders import claimed

FILE = "search.sqlite"
FORMAT = 1
_APPLICATION = int.from_bytes(b"ORXS")
_RESUMES = "What is stored is safe, and the same search resumes from it."
_REMEDIES = {
    sqlite3.SQLITE_FULL: f"the disk is full. Make room. {_RESUMES}",
    sqlite3.SQLITE_IOERR: f"the disk refused a write. Is it full, or over a quota or a limit on size? {_RESUMES}",
    sqlite3.SQLITE_READONLY: "it is read-only. Allow writing to it, or choose another folder.",
    sqlite3.SQLITE_CANTOPEN: "it can't be opened for writing. Check its permissions, or choose another folder.",
}


class Store:
    """Values by key, in the order that they were put. Each is safe on disk once `put` returns."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database, self._path, self._lock = database, path, threading.Lock()

    def get(self, key: str) -> bytes | None:
        rows = self._run("SELECT value FROM results WHERE key = ?", key)
        return bytes(rows[0][0]) if rows else None

    def starting(self, prefix: str) -> dict[str, bytes]:
        return dict(self._run("SELECT key, value FROM results WHERE instr(key, ?) = 1 ORDER BY rowid", prefix))

    def reading(self) -> AbstractContextManager[None]:
        """Explains a value that can't be decoded."""
        return _explained(self._path)

    def put(self, key: str, value: bytes) -> None:
        self._run("INSERT OR REPLACE INTO results VALUES (?, ?)", key, value)

    def _run(self, statement: str, *values: object) -> list[tuple]:  # type: ignore[type-arg]
        with self._lock, _explained(self._path):
            return self._database.execute(statement, values).fetchall()


@contextmanager
def open_store(folder: str | os.PathLike[str] | None, search: Mapping[str, object]) -> Iterator[Store | None]:
    """The store in `folder`, if one is given, for this process alone. `search` says what is run, as JSON by name: a
    store that holds results of any other is refused."""
    if folder is None:
        yield None
        return
    with claimed(folder) as held:
        with _explained(path := held / FILE):
            database = sqlite3.connect(path, timeout=0.5, isolation_level=None, check_same_thread=False)
        with closing(database):
            with _explained(path):
                _claim(database, path, json.loads(json.dumps(search)))
            yield Store(database, path)


def _claim(database: sqlite3.Connection, path: Path, search: dict[str, object]) -> None:
    """SQLite's own lock serves where the folder has none."""
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    database.execute("BEGIN EXCLUSIVE")
    if database.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,):
        database.execute(f"PRAGMA application_id = {_APPLICATION}")
        database.execute(f"PRAGMA user_version = {FORMAT}")
        database.execute("CREATE TABLE search (description TEXT NOT NULL)")
        database.execute("CREATE TABLE results (key TEXT PRIMARY KEY, value BLOB NOT NULL)")
    if database.execute("PRAGMA application_id").fetchone() != (_APPLICATION,):
        raise InputError(f"{path} isn't a search's store. Move it, or choose another folder.")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
        raise InputError(f"{path} has format {version}, from a later Orexis. Upgrade to open it.")

    if database.execute("SELECT 1 FROM results LIMIT 1").fetchone():
        stored = json.loads(database.execute("SELECT description FROM search").fetchone()[0])
        names = ["world"] if stored.get("world") != search.get("world") else stored | search  # the rest would follow
        if changes := [_change(name, stored, search) for name in names if stored.get(name) != search.get(name)]:
            raise InputError(
                f"{path.parent} holds a different search: {'; '.join(changes)}. "
                f"Choose another folder, or delete {FILE} there to start again."
            )
    else:
        database.execute("DELETE FROM search")
        database.execute("INSERT INTO search VALUES (?)", (json.dumps(search),))
    database.execute("COMMIT")
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")


def _change(name: str, stored: Mapping[str, object], search: Mapping[str, object]) -> str:
    was, now = ("the default" if each.get(name) is None else json.dumps(each[name]) for each in (stored, search))
    return f"its {name} was {was}, not {now}" if max(len(was), len(now)) < 60 else f"its {name} changed"


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, zlib.error, json.JSONDecodeError, UnicodeError) as error:
        exact = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
        # A file that could be opened only for reading first fails as it is locked.
        code = sqlite3.SQLITE_READONLY if exact == sqlite3.SQLITE_IOERR_LOCK else exact & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            raise InputError(f"Another run is using {path.parent}. Wait for it, or choose another folder.") from None
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise InputError(f"{path} is damaged. Restore a copy, or delete it to start again.") from None
        raise InputError(f"Can't keep results in {path}: {_REMEDIES.get(code, f'{error}.')}") from None
