"""How Orexis uses Numba: kernels that release the GIL, cached on disk under a key that covers all their source."""

import hashlib
import inspect
import linecache
import logging
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import overload, register_jitable

from orexis.core.fingerprint import is_users, used_by
from orexis.core.freezing import Frozen

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they can do without reference counts on arrays.
OPTIONS = {"error_model": "numpy", "_nrt": False}


def record(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    """A type of record whose fields can be read as attributes in plain Python too, as in a kernel."""
    return np.dtype((np.record, np.dtype(list(fields), align=True)))


def inlined(function: Function) -> Function:
    """Lets kernels call `function`. It stays a plain Python function too."""
    function.is_inlined = True  # type: ignore[attr-defined]
    if is_users(function):  # its indices are checked, which a GPU can't do
        checked = {"forceinline": True, "boundscheck": True, **OPTIONS}
        overload(function, jit_options=checked, strict=False, target="cpu")(lambda *anything: function)
    return cast(Function, register_jitable(forceinline=True, **OPTIONS)(function))


def compiled(rule: Function) -> Function:
    """`inlined`, for a rule of an agent or a feature. A user's is copied as it now is, with all that it calls."""
    if not is_users(rule):
        return rule if hasattr(rule, "is_inlined") else inlined(rule)
    frozen = Frozen(rule)
    for each in frozen.parts:
        inlined(each)
    return cast(Function, frozen.function)


def spliced(function: Function) -> Function:
    """Like `inlined`, but before optimisation, so that constant arguments shape its loops. Slower to compile.

    Numba then takes a store into a record's array field for dead code, so make those in an `inlined` function.
    """
    return cast(Function, register_jitable(inline="always", **OPTIONS)(function))


def kernel(function: Function, variant: str = "", **options: object) -> Function:
    """Compiles `function` on first use.

    Numba checks its cache against the kernel's own file only, and gives record types symbols that are unique only
    within one process. So the name carries a digest of the source of every function that the kernel calls, and of
    `variant`, which must tell apart the record types that the kernel can be called with.
    """
    digest = hashlib.sha256(variant.encode())
    for called in _reachable(function, []):
        source = Frozen(called).digest if is_users(called) else _source_of(called.__code__.co_filename)
        digest.update(f"{called.__qualname__} {source}".encode())
    function.__qualname__ = f"{function.__name__}_{digest.hexdigest()[:16]}"
    function.is_orexis_kernel = True  # type: ignore[attr-defined]
    dispatcher = numba.njit(nogil=True, **OPTIONS, **options)(function)
    with suppress(RuntimeError):  # Numba found no folder that it can write to
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def summing_kernel(function: Function) -> Function:
    """A kernel that may add numbers in any order, so that its sums use vector instructions."""
    return kernel(function, fastmath={"reassoc", "contract"})


@cache
def _source_of(file: str) -> str:
    return "".join(linecache.getlines(file))


def _reachable(function: Callable[..., object], found: list[Callable[..., object]]) -> list[Callable[..., object]]:
    found.append(function)
    for each in used_by(cast(FunctionType, function)):
        if inspect.isfunction(each) and each not in found:
            _reachable(each, found)
    return found


class _Cache(FunctionCache):  # type: ignore[misc]
    """What `cache=True` sets up, except that a full disk or a damaged file costs only the time to compile."""

    def load_overload(self, *wanted: Any) -> Any:
        try:
            return super().load_overload(*wanted)
        except (EOFError, pickle.UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *compiled: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(*compiled)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: event.Event) -> None:
        if hasattr((dispatcher := started.data["dispatcher"]).py_func, "is_orexis_kernel"):
            is_kept = isinstance(dispatcher._cache, _Cache)
            later = "Later runs skip this." if is_kept else "To skip this, set NUMBA_CACHE_DIR to a writable folder."
            logging.getLogger("orexis").info(f"Compiling for this processor. {later}")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
