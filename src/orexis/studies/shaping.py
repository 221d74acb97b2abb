"""Shaping leaves the optimal policy as it was (Ng, Harada and Russell 1999). An optimal reward needn't."""

from typing import TYPE_CHECKING, Any

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Is the best reward just fitness with good shaping?"
METHOD = (
    "Three searches with one budget in each world, all of which tune the learner. Shaping weighs fitness, and a "
    "potential over the classes of the world's own table, or in Foraging over cells. The others weigh the world's own "
    "features, alone and with that potential. The baseline is the best reward of fitness alone. There is no published "
    "figure."
)
# Each with its potential and its budget.
WORLDS = {
    "boxes-constant": ("table", 40_000),
    "hungry-thirsty": ("table", 12_000),
    "foraging": ({"kind": "table", "parts": ["cell"]}, 800),
}


def run(size: float, **options: Any) -> orexis.Study:
    rows: list[dict[str, Any]] = []
    for world, (potential, budget) in WORLDS.items():
        sizes: dict[str, Any] = {"budget": round(budget * size), "lifetimes": max(round(budget * size / 8), 12)}
        shaping = {"kind": "shaping", "potential": potential}
        spaces: dict[str, Any] = {"shaping": ["fitness", shaping], "own": ["own"], "both": ["own", shaping]}
        found = {
            name: orexis.search(orexis.load_task(world, features=features), **sizes, explain=False, **options)
            for name, features in spaces.items()
        }
        # A baseline is a reward of the same space, so it counts where the search fell short of it.
        best = {name: (x.baseline if x.difference.high < 0 else x.best).fitness for name, x in found.items()}
        rows.append({"world": world, "baseline": found["own"].baseline.fitness} | best)

    def compared(row: dict[str, Any]) -> str:
        best, shaped = max(row["own"], row["both"], key=lambda each: each.value), row["shaping"]
        how = "more than" if best.low > shaped.high else "less than" if best.high < shaped.low else "about as much as"
        return f"In {row['world']}, the best reward found earns {how} the best shaping."

    def draw(figure: "Figure") -> None:
        names = ["baseline", "shaping", "own", "both"]
        for axes, row in zip(figure.subplots(1, len(rows), squeeze=False)[0], rows, strict=True):
            orexis.draw_estimates(axes, names, [row[name] for name in names])
            axes.set(title=row["world"], ylabel="Fitness")

    return orexis.Study(QUESTION, METHOD, rows, " ".join(map(compared, rows)), draw)
