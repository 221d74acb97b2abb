"""The page of a capacity."""

from orexis.app.reports.maps import MOST_PANELS, capacity_maps
from orexis.app.reports.page import Page, Section, only_first
from orexis.measures.capacities.result import Capacity

_FEEDBACK = (
    "This is Capdepuy's empowerment: the most directed information from the actions to the observations, when each "
    "action may depend on what was seen."
)
_OPEN_LOOP = (
    "This is Klyubin's empowerment: the capacity of the channel from a sequence of actions, chosen ahead, to the last "
    "observation. Every sequence is counted, and none is sampled."
)


def capacity_page(result: Capacity) -> Page:
    sections = [Section("Method", [_FEEDBACK if result.feedback else _OPEN_LOOP])]
    if all(each.cells for each in result.worlds):
        text = ["The value of starting in each cell, by row and column. Walls are black."]
        text += only_first(MOST_PANELS, result.worlds, "worlds")
        sections.insert(0, Section("The map", text, ("map", capacity_maps(result))))
    rows = [
        {"world": each.name, "state": str(state), "bits": value}
        for each in result.worlds
        for state, value in each.states.items()
    ]
    return Page(result.summary(with_map=False), sections, {"states": rows})
