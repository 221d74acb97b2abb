"""The strategies by name, and the checks on what they are given."""

from collections.abc import Mapping

from orexis.core.errors import InputError, unknown, whole_number
from orexis.searches.run import Problem, Strategy
from orexis.searches.strategies.auto import auto
from orexis.searches.strategies.cma import cma
from orexis.searches.strategies.race import MOST_CANDIDATES, grid, race, room_for

STRATEGIES: Mapping[str, Strategy] = {"auto": auto, "race": race, "cma": cma, "grid": grid}
OBJECTIVES = ("mean", "worst")
MOST_BUDGET = 10**9


def check_names(method: str, objective: str, methods: tuple[str, ...] = tuple(STRATEGIES)) -> None:
    for kind, name, known in (("search method", method, methods), ("objective", objective, OBJECTIVES)):
        if name not in known:
            raise unknown(kind, str(name), known)


def checked_candidates(candidates: int | None) -> int | None:
    return None if candidates is None else whole_number("candidates", candidates, 1, MOST_CANDIDATES)


def check_budget(problem: Problem, method: str) -> None:
    budget = whole_number("budget", problem.budget, 1, MOST_BUDGET)
    if budget < (problem.candidates or 1):
        raise InputError(f"A budget of {budget:,} lifetimes can't give each of {problem.candidates:,} candidates one.")
    if method != "cma" and (problem.candidates or 0) > (room := room_for(problem)):  # which keeps one generation
        raise InputError(f"With so many dimensions or worlds, at most {room:,} candidates fit in memory.")
