"""Orexis: what a learning agent is like, and what it should want."""

from importlib import import_module
from typing import TYPE_CHECKING

from orexis.core import VERSION as __version__

if TYPE_CHECKING:
    from orexis.core.errors import InputError
    from orexis.core.estimate import Estimate
    from orexis.engine.evaluation import Evaluation, evaluate
    from orexis.engine.recording import record
    from orexis.information.measurement import Measurement, measure
    from orexis.logs.log import Log
    from orexis.logs.reading import read_log
    from orexis.reports.writing import write_report
    from orexis.searches.result import SearchResult
    from orexis.searches.search import search

# Imported on first use, so that `orexis --help` loads none of the numerical libraries.
_HOMES = {
    "Estimate": "core.estimate",
    "Evaluation": "engine.evaluation",
    "InputError": "core.errors",
    "Log": "logs.log",
    "Measurement": "information.measurement",
    "SearchResult": "searches.result",
    "evaluate": "engine.evaluation",
    "measure": "information.measurement",
    "read_log": "logs.reading",
    "record": "engine.recording",
    "search": "searches.search",
    "write_report": "reports.writing",
}

__all__ = [
    "Estimate",
    "Evaluation",
    "InputError",
    "Log",
    "Measurement",
    "SearchResult",
    "__version__",
    "evaluate",
    "measure",
    "read_log",
    "record",
    "search",
    "write_report",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'orexis' has no attribute {name!r}")
        return getattr(import_module(f"orexis.{_HOMES[name]}"), name)
