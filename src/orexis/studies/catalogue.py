"""`study`: the built-in studies, by name."""

from dataclasses import dataclass
from typing import Any, overload

from orexis.core.errors import unknown
from orexis.core.progress import Progress
from orexis.core.result import Result, Summary
from orexis.studies import bandit_exploration, bandit_optimism, dilemma, klyubin
from orexis.studies.findings import Study

STUDIES = {
    "bandit-exploration": bandit_exploration,
    "bandit-optimism": bandit_optimism,
    "dilemma": dilemma,
    "klyubin": klyubin,
}


@dataclass(frozen=True, repr=False)
class Catalogue(Result):
    questions: dict[str, str]

    def to_dict(self) -> Any:
        return [{"name": name, "question": question} for name, question in self.questions.items()]

    def summary(self) -> Summary:
        rows = [["Name", "Question"], *map(list, self.questions.items())]
        return Summary("Studies", rows, ["Run one with: orexis study NAME -o DIR"])


@overload
def study() -> Catalogue: ...
@overload
def study(name: str, *, seed: int = ..., workers: int | None = ..., progress: Progress | None = ...) -> Study: ...
def study(
    name: str | None = None, *, seed: int = 0, workers: int | None = None, progress: Progress | None = None
) -> Study | Catalogue:
    """Runs the study of that name or, without one, lists them."""
    if name is None:
        return Catalogue({name: module.QUESTION for name, module in STUDIES.items()})
    if (key := str(name).casefold()) not in STUDIES:
        raise unknown("study", str(name), STUDIES)
    found: Study = STUDIES[key].run(seed=seed, workers=workers, progress=progress)
    return found
