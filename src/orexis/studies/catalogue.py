"""`study`: the built-in studies, by name."""

from dataclasses import dataclass
from importlib import import_module
from inspect import signature
from numbers import Real
from types import ModuleType
from typing import Any, overload

from orexis.core.errors import InputError, unknown, whole_number
from orexis.core.progress import Progress
from orexis.core.result import Result, Summary
from orexis.studies.findings import Study

# Each is the module of that name, with a `QUESTION` and a `run`.
NAMES = (
    "bandit-exploration",
    "bandit-optimism",
    "boundedness",
    "boxes",
    "busy-box",
    "caregiver",
    "causal-direction",
    "development",
    "dilemma",
    "empowerment-first",
    "foraging",
    "hungry-thirsty",
    "klyubin",
    "language-model",
    "lirpg",
    "organisms",
    "pgrd",
    "plasticity-loss",
    "shaping",
    "world-model",
)


def module_of(name: str) -> ModuleType:
    return import_module(f"orexis.studies.{name.replace('-', '_')}")


@dataclass(frozen=True, repr=False)
class Catalogue(Result):
    questions: dict[str, str]

    def to_dict(self) -> Any:
        return [{"name": name, "question": question} for name, question in self.questions.items()]

    def summary(self) -> Summary:
        rows = [["Name", "Question"], *map(list, self.questions.items())]
        return Summary("Studies", rows, ["Run one with: orexis study NAME -o DIR"])


@overload
def study(name: None = ..., **own: Any) -> Catalogue: ...
@overload
def study(
    name: str,
    *,
    size: float = ...,
    seed: int = ...,
    workers: int | None = ...,
    progress: Progress | None = ...,
    **own: object,
) -> Study: ...
def study(
    name: str | None = None,
    *,
    size: float = 1,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
    **own: object,
) -> Study | Catalogue:
    """Runs the study of that name or, without one, lists them. `size` scales the lifetimes that it spends.

    Two studies take an option of their `own`: `model` for language-model, and `spec` for organisms.
    """
    given = {option: value for option, value in own.items() if value is not None}
    if name is None:
        if given:
            raise InputError(f"Name the study that takes the {next(iter(given))}.")
        return Catalogue({name: module_of(name).QUESTION for name in NAMES})
    if (key := str(name).casefold().replace("_", "-")) not in NAMES:
        raise unknown("study", str(name), NAMES)
    if not (isinstance(size, Real) and 0.01 <= size <= 1_000):
        raise InputError(f"size must be a number from 0.01 to 1,000, not {size!r}.")
    run = module_of(key).run
    for option in given.keys() - signature(run).parameters.keys():
        raise InputError(f"The study {key} takes no {option}.")
    seed = whole_number("seed", seed, 0, 2**63)
    found: Study = run(size=size, seed=seed, workers=workers, progress=progress, **given)
    return found
