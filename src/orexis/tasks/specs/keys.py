"""Checked tables of a spec, and errors that know which key they are about."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from orexis.core.errors import InputError, unknown
from orexis.worlds.mistakes import shown

# The way to a value. Places in a list count from 0 here, and from 1 for users.
Key = tuple[str | int, ...]

_SHAPES = {"model_type": "a table", "dict_type": "a table", "list_type": "a list"}


class KeyedError(InputError):
    def __init__(self, key: Key, problem: str) -> None:
        super().__init__(f"In {dotted(key)}: {problem}" if key else problem)
        self.key, self.problem = key, problem


def dotted(key: Key) -> str:
    return ".".join(part if isinstance(part, str) else str(part + 1) for part in key)


@contextmanager
def under(*key: str | int) -> Iterator[None]:
    """Whatever is wrong in this block is wrong at `key`, or within it."""
    try:
        yield
    except KeyedError as error:
        raise KeyedError(key + error.key, error.problem) from None
    except InputError as error:
        raise KeyedError(key, str(error)) from None


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    # Where the keys that are often put here by mistake belong.
    elsewhere: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def of(cls, given: object) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
        key, cause = first["loc"], first.get("ctx", {}).get("error")
        if cause is not None:
            raise KeyedError(key + getattr(cause, "key", ()), getattr(cause, "problem", str(cause)))
        if first["type"] == "missing":
            raise KeyedError(key[:-1], f"The key {key[-1]!r} is missing.")
        if first["type"] == "list_type" and isinstance(first["input"], dict):
            raise KeyedError(key, f"This is a list of tables. Head each with double brackets, as in [[{key[-1]}]].")
        reason = f"It should be {_SHAPES[first['type']]}" if first["type"] in _SHAPES else first["msg"]
        raise KeyedError(key, f"{reason.replace('Input should', 'It should')}, not {shown(first['input'])}.")

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, given: Any) -> Any:
        for name in given if isinstance(given, dict) else ():
            if name not in cls.model_fields:
                problem = str(unknown("key", str(name), cls.model_fields))
                if name in cls.elsewhere:
                    problem = f"The key {name!r} belongs under {cls.elsewhere[name]}."
                raise KeyedError((str(name),), problem)
        return given
