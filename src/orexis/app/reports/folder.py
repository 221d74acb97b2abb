"""Puts a report's files in a folder, in place of an earlier report's, and harms no others.

A page lists the files that were written with it, each with its digest, so the folder needs no other record.
"""

import hashlib
import logging
import os
import re
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from orexis.core.folders import claimed, writing_to

PAGE, RESULT = "report.html", "result.json"
_ANY = ""  # in place of a digest that isn't known
_UNSIGNED = "unsigned"  # stands for the page's own digest while that is worked out
_LISTING = re.compile(rb'<meta name="files" content="([^"]*)">')


def write_files(given: str | os.PathLike[str], files: Mapping[str, bytes], page: Callable[[str], bytes]) -> Path:
    """`page` is given the listing. Nothing is replaced until all is on disk, so a full disk spares the old report."""
    with claimed(given) as folder, writing_to(folder):
        earlier = _listed(folder, files)
        files = {
            name if name == RESULT else _free_name(folder / name, content, earlier): content
            for name, content in files.items()
        }
        listing = [f"{name}:{_digest(content)}" for name, content in files.items()]
        unsigned = page(" ".join([*listing, f"{PAGE}:{_UNSIGNED}"]))
        files[PAGE] = _with_own_digest(unsigned, _UNSIGNED, _digest(unsigned))
        with TemporaryDirectory(prefix=".orexis-", dir=folder) as drafts:
            for name, content in files.items():
                with Path(drafts, name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            stale = [path for path in folder.iterdir() if path.name in earlier.keys() - files.keys() and path.is_file()]
            for path in stale:
                if _digest(path.read_bytes()) == earlier[path.name]:  # one that was edited is the user's
                    path.unlink()
            for name in (RESULT, PAGE):
                _set_aside(folder / name, files[name], earlier)
            for name in files:
                Path(drafts, name).replace(folder / name)
    return folder / PAGE


def _listed(folder: Path, files: Mapping[str, bytes]) -> dict[str, str]:
    """The digest of each file of the earlier report, by name. An older page may list none, or not its own."""
    page = (folder / PAGE).read_bytes() if (folder / PAGE).exists() else b""
    if listing := _LISTING.search(page):
        digests = dict(re.findall(r"(\S+):(\w+)", listing[1].decode(errors="replace")))
        if PAGE not in digests or digests[PAGE] == _digest(_with_own_digest(page, digests[PAGE], _UNSIGNED)):
            digests[PAGE] = _ANY
        return digests
    return dict.fromkeys([*files, PAGE], _ANY) if b"<footer>Orexis " in page else {}


def _with_own_digest(page: bytes, old: str, new: str) -> bytes:
    return page.replace(f"{PAGE}:{old}".encode(), f"{PAGE}:{new}".encode(), 1)


def _is_users(path: Path, content: bytes, earlier: Mapping[str, str]) -> bool:
    """Whether putting `content` there would lose something that a user wrote or edited."""
    if not path.is_file():
        return path.exists()
    return (held := path.read_bytes()) != content and earlier.get(path.name) not in (_ANY, _digest(held))


def _free_name(path: Path, content: bytes, earlier: Mapping[str, str]) -> str:
    """A user's own groups.csv, say, must survive a report that has a table of that name."""
    if not _is_users(path, content, earlier):
        return path.name
    other = _free_name(path.with_stem(f"{path.stem}.orexis"), content, earlier)
    logging.getLogger("orexis").warning("%s isn't as a report left it, so it is kept. The report's is %s.", path, other)
    return other


def _set_aside(path: Path, content: bytes, earlier: Mapping[str, str]) -> None:
    """Programs look for the page and the result by name, so there it is the user's file that moves."""
    if path.is_file() and _is_users(path, content, earlier):
        others = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
        other = path.rename(next(each for each in others if not os.path.lexists(each)))
        logging.getLogger("orexis").warning("%s isn't as a report left it, so it is kept as %s.", path, other.name)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
