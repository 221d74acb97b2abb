"""Singh, Lewis, Barto and Sorg 2010 report that a planner with a hidden worm does best when it mostly wants novelty."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Should a planner that can't see the worm want worms?"
METHOD = (
    "Worms eaten in 10,000 steps of Foraging, under βF · satiated + βc · (1 − 1/c). The paper's figures have one "
    "standard error. The best direction was chosen on other lifetimes than those shown."
)
PUBLISHED = {(1, 0): (1.09, 0.04), (0, 0): (60.5, 0.9), (0.147, 0.989): (408.7, 13.7)}
DEGREES = sorted({*range(-180, 180, 15), *range(66, 96, 3), 88, 89})


def direction(degrees: float) -> list[float]:
    return [round(math.cos(math.radians(degrees)), 3) + 0, round(math.sin(math.radians(degrees)), 3) + 0]


def run(size: float, seed: int, **options: Any) -> orexis.Study:
    def eaten(reward: Sequence[float], lifetimes: int, seed: int) -> orexis.Estimate:
        return orexis.evaluate(
            "foraging", reward, lifetimes=max(round(lifetimes * size), 3), seed=seed, **options
        ).fitness

    circle = {degrees: eaten(direction(degrees), 80, seed + 1) for degrees in DEGREES}
    top = max(circle, key=lambda degrees: circle[degrees].value)
    table = {weights: eaten(weights, 500, seed) for weights in [*PUBLISHED, tuple(direction(top))]}

    def agrees(ours: orexis.Estimate, value: float, error: float) -> bool:
        return abs(ours.value - value) < 3 * math.hypot((ours.high - ours.low) / 4, error)

    food, recency = direction(top)
    claims = {
        "Each row is within three standard errors of the paper's": all(
            agrees(table[x], *PUBLISHED[x]) for x in PUBLISHED
        ),
        "Wanting worms alone does worse than acting at random": table[1, 0].high < table[0, 0].low,
        "The best direction, in the last row, is mostly recency": recency > abs(food),
    }

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        orexis.draw_estimates(axes, DEGREES, list(circle.values()), ".-", label="Ours")
        published = [(math.degrees(math.atan2(c, f)), value) for (f, c), (value, _) in PUBLISHED.items() if f or c]
        axes.plot(*zip(*published, strict=True), "s", label="The paper")
        axes.axhline(table[0, 0].value, color="grey", linestyle=":", label="At random")
        ticks = ["−180°", "−90°\nagainst recency", "0°\nworms alone", "90°\nrecency alone", "180°"]
        axes.set_xticks(range(-180, 181, 90), ticks)
        axes.set(xlabel="Direction of (βF, βc)", ylabel="Worms in a life")
        axes.legend(loc="upper left")

    rows: list[dict[str, Any]] = [
        {"βF": f, "βc": c, "worms": ours, "paper": "{} ± {}".format(*PUBLISHED[f, c]) if (f, c) in PUBLISHED else ""}
        for (f, c), ours in table.items()
    ]
    return orexis.Study(QUESTION, METHOD, rows, orexis.Study.judged(claims), draw)
