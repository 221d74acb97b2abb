"""Zheng, Oh and Singh 2018 report that a policy-gradient learner does better with a reward that was learned for it."""

from typing import TYPE_CHECKING, Any

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Does an actor-critic earn more with a learned reward than with fitness alone?"
METHOD = (
    "A gradient search for an actor-critic in each world. The baseline is the best reward of fitness alone, with the "
    "learner's rates tuned on the same budget. The learned reward is held fixed for the lives shown. The last column "
    "starts each life from the baseline, and adapts within it. A learned reward that surely loses gives way to the "
    "baseline. Each row is one search, and in boxes-constant its luck decides the winner. The paper's worlds are Atari "
    "and MuJoCo, so it has no figures for these."
)
BUDGETS = {"boxes": 10_000, "boxes-constant": 15_000, "hungry-thirsty": 3_000}


def run(size: float, **options: Any) -> orexis.Study:
    found = {
        world: orexis.search(
            orexis.load_task(world, agent="actor-critic"),
            method="gradient",
            budget=max(round(budget * size), 120),
            lifetimes=12 * max(round(100 * size), 2),
            explain=False,
            **options,
        )
        for world, budget in BUDGETS.items()
    }
    wins = [x.best.fitness.low > x.baseline.fitness.high for x in found.values()]
    claims = {"In some world, the learned reward earns more, with intervals apart": any(wins), "In all": all(wins)}
    rows: list[dict[str, Any]] = [
        {"world": world, "baseline": x.baseline.fitness, "learned": x.best.fitness, "adapting": x.adapting.fitness}
        for world, x in found.items()
        if x.adapting
    ]

    def draw(figure: "Figure") -> None:
        names = ["baseline", "learned", "adapting"]
        for axes, row in zip(figure.subplots(1, len(rows), squeeze=False)[0], rows, strict=True):
            orexis.draw_estimates(axes, names, [row[name] for name in names])
            lost = "\n(learned lost, so the\nbaseline is shown)" * found[row["world"]].gave_way
            axes.set(title=row["world"] + lost, ylabel="Fitness")

    return orexis.Study(QUESTION, METHOD, rows, orexis.Study.judged(claims), draw)
