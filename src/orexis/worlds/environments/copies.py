"""Copies of a user's functions and objects, with all that they close over, for this process or another."""

import io
import pickle
import sys
from collections.abc import Callable
from types import ModuleType
from typing import TypeVar, cast

import cloudpickle

from orexis.core.errors import InputError

Thing = TypeVar("Thing")


def pickled(thing: object, what: str) -> bytes:
    _send_task_files_by_value()
    try:
        return bytes(cloudpickle.dumps(thing))
    except Exception as error:
        raise InputError(
            f"{what} can't be sent to another process: {error}. Open files, connections and locks inside a function."
        ) from error


def fresh(thing: Thing, met: Callable[[object], None] = lambda part: None) -> Thing:
    """A copy that shares no state with it. `deepcopy` alone would share a function's closure and its globals.

    `met` is shown each part of the original.
    """
    _send_task_files_by_value()
    classes: list[object] = []  # kept as they are: loading one by value would overwrite the user's own, here

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: object) -> int | None:
            met(part)
            if not isinstance(part, type | ModuleType):
                return None
            classes.append(part)
            return len(classes) - 1

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, number: int) -> object:
            return classes[number]

    try:
        Packer(packed := io.BytesIO()).dump(thing)
    except Exception:  # it holds a file or a lock, and `pickled` says so if it has to travel
        return thing
    return cast(Thing, Unpacker(io.BytesIO(packed.getvalue())).load())


def _send_task_files_by_value() -> None:
    """Such a module can't be imported by its name."""
    for name in list(sys.modules):
        if name.startswith("orexis_world_"):
            cloudpickle.register_pickle_by_value(sys.modules[name])
