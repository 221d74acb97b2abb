"""A digest of a user's code and data, which changes when what they would compute does.

It covers functions and classes, and whatever they read from their modules and closures. Installed libraries count by
name alone, and so do their objects, but for those that only hold data: the state of the rest may differ in each run.
"""

import argparse
import dis
import hashlib
import inspect
import operator
import sys
import sysconfig
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_LIBRARIES = (*{sysconfig.get_path(each) for each in ("stdlib", "purelib", "platlib")}, "<frozen")
_OWN = str(Path(__file__).parents[1])
_PLAIN = str | bytes | int | float | complex | range | slice | np.generic | np.dtype | Path | None
_SELF_DESCRIBING = operator.itemgetter, operator.attrgetter, np.ufunc


def fingerprint(*things: object) -> str:
    return _digest(things, {}).hex()


def is_users(thing: Any) -> bool:
    """Whether a function, class or module is neither Orexis's nor an installed library's."""
    try:
        file = inspect.getfile(thing)
    except (TypeError, OSError):  # built in, or typed at a prompt
        return getattr(thing, "__module__", "") == "__main__"
    return is_users_file(file)


def is_users_file(file: str) -> bool:
    return not file.startswith((_OWN, *_LIBRARIES))


def used_by(function: FunctionType) -> list[object]:
    """The values that a function reads from outside itself, with those of the user's modules that it names."""
    names = sorted({name for code in _codes(function.__code__) for name in code.co_names})
    # A script's `reward` has nothing to do with a term's `t.reward`. Telling them apart is too slow for every kernel.
    loaded = _operands(function, "LOAD_GLOBAL", "LOAD_NAME") if is_users(function) else names
    used = [function.__globals__[name] for name in loaded if name in function.__globals__]
    used += [cell.cell_contents for cell in function.__closure__ or () if _is_filled(cell)]
    owners = [each for each in used if isinstance(each, ModuleType) and is_users(each)]
    return used + [vars(owner)[name] for owner in owners for name in names if name in vars(owner)]


def _digest(thing: object, met: dict[int, tuple[object, bytes]]) -> bytes:
    """`met` keeps each thing alive, so that its id isn't used again."""
    if id(thing) in met:
        return met[id(thing)][1]
    digest = hashlib.sha256(type(thing).__qualname__.encode() + b":")
    if isinstance(thing, (_PLAIN, _SELF_DESCRIBING)):
        digest.update(thing if isinstance(thing, bytes) else repr(thing).encode())
        return digest.digest()
    met[id(thing)] = thing, digest.digest()  # for what it holds of itself
    if isinstance(thing, set | frozenset):
        parts = sorted(_digest(each, met) for each in thing)
    else:
        parts = [_digest(each, met) for each in _contents(thing)]
    digest.update(b"".join(parts))
    met[id(thing)] = thing, digest.digest()
    return digest.digest()


def _contents(thing: object) -> list[object]:
    if isinstance(thing, np.ndarray):
        return [thing.tolist()] if thing.dtype.hasobject else [thing.dtype, str(thing.shape), thing.tobytes()]
    if isinstance(thing, list | tuple | deque | bytearray):
        return list(thing)
    if isinstance(thing, Mapping):
        return [each for pair in thing.items() for each in pair]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, staticmethod | classmethod) or inspect.ismethod(thing):
        return [thing.__func__, getattr(thing, "__self__", None)]
    if isinstance(thing, BuiltinFunctionType):
        return [thing.__name__, thing.__self__]
    if isinstance(thing, property):
        return [thing.fget]
    if isinstance(thing, ModuleType):
        return [thing.__name__]
    if isinstance(thing, FunctionType):
        if not is_users(thing):  # but it may be a decorator's, around the user's
            return [thing.__name__, getattr(thing, "__wrapped__", None)]
        return [_text(thing.__code__), thing.__defaults__, thing.__kwdefaults__, used_by(thing), _imported_by(thing)]
    if isinstance(thing, type):
        if not is_users(thing):
            return [thing.__name__]
        own = {name: each for name, each in vars(thing).items() if callable(each) or not name.startswith("__")}
        return [thing.__bases__, own]
    if inspect.isfunction(original := getattr(thing, "__wrapped__", None)):  # compiled, or cached
        return [original]
    return [type(thing), _state(thing)]


def _state(thing: object) -> object:
    kind, fields = type(thing), getattr(thing, "__dict__", {})
    if is_users(kind) or isinstance(thing, SimpleNamespace | argparse.Namespace):
        slots = [name for base in kind.__mro__ for name, x in vars(base).items() if inspect.ismemberdescriptor(x)]
        return {name: getattr(thing, name, None) for name in slots if not name.startswith("__")} | fields
    if hasattr(kind, "__array__"):  # a table or a tensor
        with suppress(Exception):
            return np.asarray(thing)
    public = {name: each for name, each in fields.items() if not name.startswith("_")}
    if kind.__module__.startswith("orexis."):
        return public
    return {name: x for name, x in public.items() if isinstance(x, _PLAIN)} if callable(thing) else None  # a schedule


def _imported_by(function: FunctionType) -> list[object]:
    """The code of the user's modules that a function imports only when it runs."""
    found: list[object] = []
    for name in _operands(function, "IMPORT_NAME"):
        folders, spec = [str(Path(function.__code__.co_filename).parent), *sys.path], None
        for part in name.split("."):
            spec = PathFinder.find_spec(part, folders)
            folders = [str(Path(each) / part) for each in folders]
        if spec and spec.origin and spec.origin.endswith(".py") and is_users_file(spec.origin):
            with suppress(OSError, SyntaxError):
                found.append(_text(compile(Path(spec.origin).read_bytes(), spec.origin, "exec")))
    return found


def _operands(function: FunctionType, *operations: str) -> list[str]:
    steps = (step for code in _codes(function.__code__) for step in dis.get_instructions(code))
    return sorted({step.argval for step in steps if step.opname in operations})


def _text(code: CodeType) -> list[object]:
    """Its instructions, so that a new comment or a move to another line changes nothing."""
    return [(x.co_code, x.co_names, [y for y in x.co_consts if not isinstance(y, CodeType)]) for x in _codes(code)]


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _codes(each)


def _is_filled(cell: CellType) -> bool:
    try:
        return cell.cell_contents is not cell
    except ValueError:
        return False
