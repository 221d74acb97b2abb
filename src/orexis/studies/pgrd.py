"""Sorg, Lewis and Singh 2010 report that a reward that adapts within a life makes up for shallow planning."""

from typing import TYPE_CHECKING, Any

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Can a reward that adapts make up for a shallow plan?"
METHOD = (
    "Worms a step over the last 1,000 of 5,000 steps of Foraging, where a move goes astray with chance 0.1. The "
    "planner has τ 100 and γ 0.95, and starts from the fitness reward. Each rate and decay was chosen on other "
    "lifetimes. The table has a weight for each observation and action. The recency features are the paper's four: "
    "fitness, a constant, and recency of the cell and of the action there, though we pay the cell's on arrival, "
    "a step sooner. The paper's optimum is roughly 0.15."
)
STEPS, LAST = 5_000, 1_000
DEPTHS = range(7)
NEAR = 0.9  # of the optimum
RECENCY = ["fitness", "each-step", orexis.VisitRecency("cell"), orexis.Recency("cell")]
TABLE = ["fitness", {"kind": "table", "parts": ["cell", "worm"], "timing": "before", "by_action": True}]
CASES = {
    "visible, table": ("visible", TABLE),
    "visible, recency": ("visible", RECENCY),
    "hidden, recency": ("hidden", RECENCY),
}


def foraging(worm: str, features: Any, depth: int) -> orexis.Task:
    settings = {"world.worm": worm, "world.slip": 0.1, "world.steps": STEPS}
    return orexis.load_task(
        "foraging", settings, agent=orexis.SoftmaxPlanner(gamma=0.95, depth=depth), features=features
    )


def run(size: float, **options: Any) -> orexis.Study:
    sizes: dict[str, Any] = {"budget": max(round(300 * size), 36), "lifetimes": max(round(130 * size), 4)}
    fixed, adapted = {}, {}
    for name, (worm, features) in CASES.items():
        found = [orexis.adapt(foraging(worm, features, depth), **sizes, **options) for depth in DEPTHS]
        fixed[name] = [each.fixed.rate(after=STEPS - LAST) for each in found]
        adapted[name] = [each.adapted.rate(after=STEPS - LAST) for each in found]
    optimum = (orexis.check(foraging("visible", RECENCY, 0)).most_fitness or 0) / STEPS

    def helps(name: str, depths: range) -> bool:
        return all(adapted[name][depth].low > fixed[name][depth].high for depth in depths)

    near = [each.value > NEAR * optimum for each in adapted["visible, recency"]]
    claims = {
        "With the worm visible, adapting helps at every depth below 6": (
            helps("visible, table", range(6)) and helps("visible, recency", range(6))
        ),
        f"Recency features come within {1 - NEAR:.0%} of the optimum, {optimum:.3f}, from depth 3 and not before": (
            near == [depth >= 3 for depth in DEPTHS]
        ),
        "With the worm hidden, adapting helps at every depth": helps("hidden, recency", DEPTHS),
        "It helps least at depth 0 then": adapted["hidden, recency"][0].high
        < min(x.low for x in adapted["hidden, recency"][1:]),
    }

    def draw(figure: "Figure") -> None:
        panels = figure.subplots(1, len(CASES), sharey=True)
        for axes, name in zip(panels, CASES, strict=True):
            orexis.draw_estimates(axes, DEPTHS, adapted[name], "o-", label="Adapting")
            orexis.draw_estimates(axes, DEPTHS, fixed[name], "s-", label="Fitness, fixed")
            axes.axhline(optimum, color="grey", linestyle=":", label="Optimum, worm visible")
            axes.set(title=f"Worm {name}", xlabel="Planning depth", xticks=DEPTHS)
        panels[0].set(ylabel="Worms a step")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)

    rows: list[dict[str, Any]] = [
        {"worm, features": name, "depth": depth, "fixed": fixed[name][depth], "adapting": adapted[name][depth]}
        for name in CASES
        for depth in DEPTHS
    ]
    return orexis.Study(QUESTION, METHOD, rows, orexis.Study.judged(claims), draw)
