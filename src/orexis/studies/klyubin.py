"""The maze and the box world of Klyubin, Polani and Nehaniv 2005."""

from typing import TYPE_CHECKING, Any

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Where is an agent empowered, and what does a box add?"
METHOD = (
    "Five-step empowerment, in bits, from each cell: the logarithm of the number of different things that the agent "
    "can end up seeing. The box starts in the middle of an endless plane. The maze's layout is ours."
)
# Each with its settings, and the published lowest and highest values.
BOXES = {
    "fixed box": ({"world.box": "fixed", "world.box_seen": False}, (5.858, 5.931)),
    "pushable box, unseen": ({"world.box": "pushable", "world.box_seen": False}, (5.931, 5.931)),
    "pushable box, seen": ({"world.box": "pushable", "world.box_seen": True}, (5.931, 7.788)),
}


def run(workers: int | None = None, **unused: Any) -> orexis.Study:
    maps = {"maze": orexis.capacity("maze", 5, workers=workers)}
    for name, (settings, _) in BOXES.items():
        maps[name] = orexis.capacity("klyubin-box", 5, settings=settings, workers=workers)
    published = {name: ends for name, (_, ends) in BOXES.items()}

    matched = sum((round(maps[name].lowest, 3), round(maps[name].highest, 3)) == published[name] for name in BOXES)
    maze, fixed, unseen, seen = maps.values()
    in_the_open = unseen.highest
    verdict = (
        f"The maze runs from {maze.lowest:.2f} to {maze.highest:.2f} bits, against {in_the_open:.2f} in the open. A "
        f"fixed box takes away up to {in_the_open - fixed.lowest:.2f}. A pushable one adds up to "
        f"{seen.highest - in_the_open:.2f} if the agent sees it, and makes a difference of "
        f"{unseen.highest - unseen.lowest:.2f} if not. {matched} of the {len(BOXES)} box worlds match the reference."
    )

    def draw(figure: "Figure") -> None:
        figure.set_size_inches(7.6, 6.4)
        for axes, (name, found) in zip(figure.subplots(2, 2).flat, maps.items(), strict=True):
            figure.colorbar(orexis.draw_map(found.worlds[0], axes), label="Bits", shrink=0.85)
            axes.set_title(name.capitalize())

    references = {name: f"{low} to {high}" for name, (low, high) in published.items()}
    rows: list[dict[str, str | float]] = [
        {"world": name, "lowest": found.lowest, "highest": found.highest, "reference": references.get(name, "")}
        for name, found in maps.items()
    ]
    return orexis.Study(QUESTION, METHOD, rows, verdict, draw)
