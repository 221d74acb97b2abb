"""An output folder, held by one run at a time."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from orexis.core.errors import InputError

# The thread and the folder of each descriptor that holds a lock.
_HELD: dict[int, tuple[int, Path]] = {}


@contextmanager
def claimed(given: str | os.PathLike[str]) -> Iterator[Path]:
    """Makes the folder and keeps other runs out of it, or fails at once. One that it made and left empty goes again."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"A folder is given by its path, not by {given!r}.")
    folder = Path(os.path.expanduser(given))
    paths = (folder.absolute(), *folder.absolute().parents)
    made = [path for path in paths if not os.path.lexists(path)]
    if not (existing := paths[len(made)]).is_dir():
        raise InputError(f"Can't write to {folder}: {existing} isn't a folder.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"Can't write to {folder}: no permission to write in {existing}.")
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        try:
            yield folder
        finally:
            with suppress(OSError):
                for path in made:
                    path.rmdir()


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Can't write to {folder}: {error.strerror}.") from error


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The lock is the operating system's, so it ends with the process, however that ends."""
    holder = threading.get_ident(), folder.resolve()
    if sys.platform == "win32" or holder in list(_HELD.values()):
        yield
        return
    import fcntl

    with writing_to(folder):
        descriptor = os.open(folder, os.O_RDONLY)
    _HELD[descriptor] = holder
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another run is using {folder}. Wait for it, or choose another folder.") from None
        except OSError:  # some network file systems can't lock a folder
            pass
        yield
    finally:
        if _HELD.pop(descriptor, None):
            os.close(descriptor)


def _let_go() -> None:
    """A forked worker may outlive a run that is killed, and mustn't keep its folder."""
    while _HELD:
        os.close(_HELD.popitem()[0])


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_let_go)
