"""Orexis: what a learning agent is like, and what it should want."""

from importlib import import_module
from typing import TYPE_CHECKING

from orexis.core import VERSION as __version__

if TYPE_CHECKING:
    from orexis.capacities.capacity import capacity
    from orexis.capacities.channel import ChannelCapacity, channel_capacity
    from orexis.capacities.result import Capacity
    from orexis.core.errors import InputError
    from orexis.core.estimate import Estimate
    from orexis.engine.evaluation import Evaluation, evaluate
    from orexis.engine.recording import record
    from orexis.logs.inspection import Inspection, inspect
    from orexis.logs.log import Log
    from orexis.logs.reading import read_log
    from orexis.logs.recorder import Recorder
    from orexis.measurements.measure import measure
    from orexis.measurements.result import Measurement
    from orexis.measurements.sequences import TransferEntropy, transfer_entropy
    from orexis.profiles.curve import Curve
    from orexis.profiles.interaction import Interaction
    from orexis.profiles.measures import empowerment, plasticity, potential_empowerment, potential_plasticity
    from orexis.profiles.profile import profile
    from orexis.profiles.results import Information, Potential, Profile
    from orexis.reports.maps import draw_map
    from orexis.reports.writing import write_report
    from orexis.searches.result import SearchResult
    from orexis.searches.search import search
    from orexis.studies.catalogue import study
    from orexis.studies.findings import Study

# Imported on first use, so that `orexis --help` loads none of the numerical libraries.
_HOMES = {
    "Capacity": "capacities.result",
    "ChannelCapacity": "capacities.channel",
    "Curve": "profiles.curve",
    "Estimate": "core.estimate",
    "Evaluation": "engine.evaluation",
    "Information": "profiles.results",
    "InputError": "core.errors",
    "Inspection": "logs.inspection",
    "Interaction": "profiles.interaction",
    "Log": "logs.log",
    "Measurement": "measurements.result",
    "Potential": "profiles.results",
    "Profile": "profiles.results",
    "Recorder": "logs.recorder",
    "SearchResult": "searches.result",
    "Study": "studies.findings",
    "TransferEntropy": "measurements.sequences",
    "capacity": "capacities.capacity",
    "channel_capacity": "capacities.channel",
    "draw_map": "reports.maps",
    "empowerment": "profiles.measures",
    "evaluate": "engine.evaluation",
    "inspect": "logs.inspection",
    "measure": "measurements.measure",
    "plasticity": "profiles.measures",
    "potential_empowerment": "profiles.measures",
    "potential_plasticity": "profiles.measures",
    "profile": "profiles.profile",
    "read_log": "logs.reading",
    "record": "engine.recording",
    "search": "searches.search",
    "study": "studies.catalogue",
    "transfer_entropy": "measurements.sequences",
    "write_report": "reports.writing",
}

__all__ = [
    "Capacity",
    "ChannelCapacity",
    "Curve",
    "Estimate",
    "Evaluation",
    "Information",
    "InputError",
    "Inspection",
    "Interaction",
    "Log",
    "Measurement",
    "Potential",
    "Profile",
    "Recorder",
    "SearchResult",
    "Study",
    "TransferEntropy",
    "__version__",
    "capacity",
    "channel_capacity",
    "draw_map",
    "empowerment",
    "evaluate",
    "inspect",
    "measure",
    "plasticity",
    "potential_empowerment",
    "potential_plasticity",
    "profile",
    "read_log",
    "record",
    "search",
    "study",
    "transfer_entropy",
    "write_report",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'orexis' has no attribute {name!r}")
        return getattr(import_module(f"orexis.{_HOMES[name]}"), name)
