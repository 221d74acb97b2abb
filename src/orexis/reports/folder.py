"""Writes into an output folder so that no file is ever seen half-written."""

import os
import uuid
from collections.abc import Mapping
from pathlib import Path

from orexis.core.errors import InputError


def check_writable(folder: Path) -> None:
    """Fails before a long job rather than after it, and creates nothing."""
    folder = Path(os.path.expanduser(folder))
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise InputError(f"Can't write to {folder}: {existing} isn't a folder.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"Can't write to {folder}: no permission to write in {existing}.")


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replaces files only once all are on disk, so a full disk leaves the earlier report as it was."""
    drafts = {name: folder / f".{name}.{uuid.uuid4().hex}.tmp" for name in files}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            for name, content in files.items():
                with drafts[name].open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            for name, draft in drafts.items():
                draft.replace(folder / name)
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Can't write to {folder}: {error.strerror}.") from error
