"""A user's function, copied with the values that it reads now.

Numba takes those values for constants, and compiles each function once. So it is given a copy, and a later copy of the
same function is compiled afresh.
"""

import dis
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from orexis.core.fingerprint import fingerprint, is_users


class Frozen:
    """`function` is the copy, and `parts` are it and the copies of the user's plain functions that it calls."""

    def __init__(self, function: object) -> None:
        self.parts: list[FunctionType] = []
        self._read: list[object] = []
        self._copies: dict[object, Any] = {}
        self.function = self._of(function, ())

    @property
    def digest(self) -> str:
        """Of the code and of all that it reads."""
        return fingerprint(self._read)

    def _of(self, thing: Any, attributes: tuple[str, ...]) -> Any:
        """`attributes` are those that its reader might take from it."""
        if isinstance(thing, FunctionType) and is_users(thing):
            return self._function(thing)
        if is_jitted(thing) and is_users(thing.py_func):
            return numba.jit(**thing.targetoptions)(self._function(thing.py_func))
        if isinstance(thing, ModuleType) and (is_users(thing) or _is_a_folder(thing)):
            return self._module(thing, attributes)
        is_choice = isinstance(thing, Enum) or (isinstance(thing, type) and issubclass(thing, Enum))
        self._read.append(repr(getattr(thing, "__members__", thing)) if is_choice else thing)
        return thing.copy() if isinstance(thing, np.ndarray) else thing

    def _function(self, function: FunctionType) -> FunctionType:
        self._read.append(function.__qualname__)
        if function not in self._copies:
            code, cells = function.__code__, function.__closure__ or ()
            # Loading from Numba's cache imports this module by name, and a later run may not have the user's.
            scope, own = {"__name__": __name__}, tuple(CellType() for _ in cells)
            copy = self._copies[function] = FunctionType(code, scope, function.__name__, function.__defaults__, own)
            copy.__qualname__, copy.__kwdefaults__ = function.__qualname__, function.__kwdefaults__
            self.parts.append(copy)
            steps = list(_steps(code))
            self._read += [[(x.opname, x.arg if isinstance(x.argval, CodeType) else x.argval) for x in steps]]
            self._read += [function.__defaults__, function.__kwdefaults__]
            attributes = tuple(sorted({x.argval for x in steps if x.opname in ("LOAD_ATTR", "LOAD_METHOD")}))
            for name in sorted({x.argval for x in steps if x.opname == "LOAD_GLOBAL"} & set(function.__globals__)):
                scope[name] = self._of(function.__globals__[name], attributes)
            for cell, other in zip(cells, own, strict=True):
                with suppress(ValueError):  # it is still empty
                    other.cell_contents = self._of(cell.cell_contents, attributes)
        copied: FunctionType = self._copies[function]
        return copied

    def _module(self, module: ModuleType, attributes: tuple[str, ...]) -> ModuleType:
        if (module, attributes) not in self._copies:
            copy = self._copies[module, attributes] = ModuleType(module.__name__)
            copy.__file__ = getattr(module, "__file__", None) or module.__name__  # so that it is still the user's
            for name in attributes:
                if name in vars(module):
                    setattr(copy, name, self._of(vars(module)[name], attributes))
        copied: ModuleType = self._copies[module, attributes]
        return copied


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        yield step
        if isinstance(step.argval, CodeType):
            yield from _steps(step.argval)


def _is_a_folder(module: ModuleType) -> bool:
    """A package without an `__init__.py`."""
    return hasattr(module, "__path__") and getattr(module, "__file__", None) is None
