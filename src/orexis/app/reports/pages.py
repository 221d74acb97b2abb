"""What each kind of result puts on its page."""

from collections.abc import Callable
from pkgutil import resolve_name

from orexis.app.reports.page import Page
from orexis.core.errors import InputError
from orexis.core.result import Result

# By name, so that a report imports only the part of Orexis that made its result.
_PAGES = {
    "Capacity": "capacity_pages:capacity_page",
    "Curve": "profile_pages:curve_page",
    "Evaluation": "fitness_pages:evaluation_page",
    "Inspection": "inspection_pages:inspection_page",
    "Measurement": "log_pages:measurement_page",
    "OutsideEvaluation": "outside_pages:evaluation_page",
    "OutsideSearch": "outside_pages:search_page",
    "Play": "fitness_pages:play_page",
    "Profile": "profile_pages:profile_page",
    "SearchResult": "search_pages:search_page",
    "Study": "study_pages:study_page",
}


def page_of(result: Result) -> Page:
    if not isinstance(result, Result):
        raise InputError(f"A report needs the result of a command, such as search, not a {type(result).__name__}.")
    for kind in type(result).__mro__:
        if kind.__name__ in _PAGES:
            build: Callable[[Result], Page] = resolve_name(f"orexis.app.reports.{_PAGES[kind.__name__]}")
            return build(result)
    return Page(result.summary(), [])
