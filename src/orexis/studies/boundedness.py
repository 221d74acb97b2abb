"""If a reward other than fitness only makes up for an agent's limits, its gain should fade as they lift."""

from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Is curiosity a crutch that matters less as the agent's limits lift?"
METHOD = (
    "A planner learns Foraging. At its least bounded it plans at full depth, lives 10,000 steps and sees the worm "
    "anywhere, and each panel tightens one of those limits. At each point, one search weighs worms and recency, and "
    "another worms alone, both tuning ε on one budget. Fitness alone also runs at ε 0, to tell a planner that is stuck "
    "from one that is bounded. Values are shares of what an agent that knew the rules and saw the worm would earn, on "
    "other lives than the search's, and a difference must pass 0.05. The gain can't pass what fitness alone leaves "
    "unearned, and the three panels end at one and the same agent. A search may miss the best reward or ε, which the "
    "intervals don't allow for. The control acts at random, so no reward can gain anything."
)
UNBOUNDED = {"agent.depth": "full", "world.steps": 10_000, "world.worm": "visible", "agent.sees": None}
HIDDEN, BLIND = {"world.worm": "hidden"}, {"world.worm": "hidden", "agent.sees": ("cell", "satiated")}
LIMITS: dict[str, dict[str, Mapping[str, object]]] = {
    "planning depth": {str(depth): {"agent.depth": depth} for depth in (0, 1, 2, 4, 6)} | {"full": {}},
    "lifetime": {f"{steps:,}": {"world.steps": steps} for steps in (100, 300, 1_000, 3_000)} | {"10,000": {}},
    "sight of the worm": {"nowhere": BLIND, "own cell": HIDDEN, "anywhere": {}},
}
CONTROL = HIDDEN | {"agent.epsilon": 1}
MARGIN = 0.05
LINES = {
    "optimal": ("o-", "Optimal reward"),
    "fitness alone": ("s-", "Fitness alone, ε tuned"),
    "at ε 0": ("x:", "Fitness alone, ε 0"),
}


class Explorer(orexis.Planner):
    """A planner whose ε a search tunes, so that fitness alone has its own way to explore."""

    tunable: ClassVar[Mapping[str, orexis.Range]] = {"epsilon": orexis.Range(0.001, 1, log=True)}


def run(size: float, **options: Any) -> orexis.Study:
    @cache
    def shares(**limit: object) -> dict[str, orexis.Estimate]:
        task = orexis.load_task("foraging", UNBOUNDED | limit, agent=Explorer())
        scale = size * (10_000 / task.family.life.steps) ** 0.5  # short lives are cheaper, and differ more
        budget, lifetimes = max(round(200 * scale), 10), max(round(60 * scale), 4)
        found = orexis.search(task, budget=budget, lifetimes=lifetimes, explain=False, **options)
        greedy = orexis.evaluate(task, lifetimes=lifetimes, settings={"agent.epsilon": 0}, **options)
        worms = {"optimal": found.best.fitness, "fitness alone": found.baseline.fitness, "at ε 0": greedy.fitness}
        most: Any = orexis.check(task).most_fitness
        return {
            name: orexis.Estimate(x.value / most, x.low / most, x.high / most)
            for name, x in (worms | {"gain": found.difference}).items()
        }

    points = {name: {level: shares(**limit) for level, limit in each.items()} for name, each in LIMITS.items()}
    gains = {name: [x["gain"] for x in each.values()] for name, each in points.items()}
    control = shares(**CONTROL)
    rises = [looser.exceeds(tighter, MARGIN) for each in gains.values() for tighter, looser in pairwise(each)]
    claims = {"The gain only falls as limits lift": False if any(rises) else None if None in rises else True}
    for name, each in gains.items():
        peak, unbounded = max(each, key=lambda x: x.low), each[-1]
        claims[f"With the most {name}, it is below its peak"] = peak.exceeds(unbounded, MARGIN)
    claims |= {
        "At depth 0, the optimal reward beats acting at random": (
            points["planning depth"]["0"]["optimal"].exceeds(control["optimal"], MARGIN)
        ),
        "With the worm hidden, fitness alone with a tuned ε beats acting at random": (
            shares(**HIDDEN)["fitness alone"].exceeds(control["optimal"], MARGIN)
        ),
    }

    def draw(figure: "Figure") -> None:
        figure.set_size_inches(7.6, 5.6)
        panels = figure.subplots(2, len(points), sharex="col", sharey="row")
        for (upper, lower), (name, each) in zip(panels.T, points.items(), strict=True):
            for reward, (style, label) in LINES.items():
                orexis.draw_estimates(lower, list(each), [x[reward] for x in each.values()], style, label=label)
            orexis.draw_estimates(upper, list(each), gains[name], "ko-")
            upper.axhline(0, color="grey", linewidth=0.8)
            lower.set(xlabel=name.capitalize().replace("Lifetime", "Lifetime (steps)"))
        panels[0, 0].set(ylabel="The optimal reward's gain\n(share of possible worms)")
        panels[1, 0].set(ylabel="Fitness\n(share of possible worms)")
        figure.align_labels()
        figure.legend(*lower.get_legend_handles_labels(), loc="outside lower center", ncols=3, fontsize=10)

    rows: list[dict[str, Any]] = [
        {"limit": name, "level": level} | x for name, each in points.items() for level, x in each.items()
    ]
    rows.append({"limit": "control", "level": "acts at random"} | control | {"at ε 0": ""})
    return orexis.Study(QUESTION, METHOD, rows, orexis.Study.answered(claims), draw)
