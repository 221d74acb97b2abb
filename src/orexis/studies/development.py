"""A common picture of growing up has the young shaped by their world, and the old shaping it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Do learners move from plastic to empowered as they age, and does the optimal reward speed that up?"
METHOD = (
    "A search in each world gives the optimal reward and the best of fitness alone, each with its own α. Both hold ε "
    "at the world's 0.01, since ε sets the ceiling on empowerment. Values are in bits over 10 steps given the whole "
    "past, as the mean over a stage of other lives than the search's. Age compares the last stage with the first, and "
    "speed the two rewards in steps 3,001 to 10,000, before Boxes has food. A change must pass 0.25 bits of "
    "plasticity, 0.05 of empowerment or 0.5 of its potential, in both worlds. Plasticity is behavioural: it counts "
    "any response to what is seen, whether or not that teaches anything. The control acts at random, and has none."
)
BUDGETS = {"boxes": 40_000, "hungry-thirsty": 12_000}
AGES = 0, 100, 1_000, 3_000, 10_000, 20_000, 40_000, 80_000
YOUTH = 3  # the stage in which the rewards are compared
PLASTICITY, EMPOWERMENT, POTENTIAL = 0.25, 0.05, 0.5  # margins
KEYS = {"ko": "First 100 steps", "k^": "Steps 3,001 to 10,000", "ks": "Last half", "k-.": "Potential", "C2x": "Random"}


def run(size: float, **options: Any) -> orexis.Study:
    def profiled(
        task: orexis.Task, reward: str | Sequence[float], settings: dict[str, object], precision: float
    ) -> Any:
        stages = [(born + 1, age) for born, age in pairwise(AGES) if age <= task.family.life.steps]
        precision = min(precision / size**0.5, 0.5)
        return orexis.profile(task, reward, stages=stages, precision=precision, settings=settings, **options)

    curves, rows = {}, []
    for world, budget in BUDGETS.items():
        task = orexis.load_task(world, {"agent.epsilon": 0.01})
        lifetimes = 12 * max(round(50 * size), 2)
        found = orexis.search(task, budget=round(budget * size), lifetimes=lifetimes, explain=False, **options)
        for name, each in (("optimal", found.best), ("fitness alone", found.baseline)):
            tuned = {f"agent.{x}": getattr(each.agent, x) for x in task.tunable}
            curves[world, name] = profiled(task, each.reward, tuned, 0.033)
        curves[world, "random"] = profiled(task, "fitness", {"agent.epsilon": 1}, 0.2)
        meals = {"optimal": found.best.fitness, "fitness alone": found.baseline.fitness, "random": ""}
        rows += [
            {"world": world, "reward": name, "meals": meals[name], "steps": f"{x.first:,} to {x.last:,}"} | x.estimates
            for name in meals
            for x in curves[world, name].curve[-1 if name == "random" else 0 :]
        ]

    aged = [(x.curve[0], x.curve[-1]) for (_, name), x in curves.items() if name != "random"]
    rivals = [(curves[x, "optimal"].curve[YOUTH], curves[x, "fitness alone"].curve[YOUTH]) for x in BUDGETS]
    claims = {
        "Plasticity falls with age": (young.plasticity.exceeds(old.plasticity, PLASTICITY) for young, old in aged),
        "Empowerment rises": (old.empowerment.exceeds(young.empowerment, EMPOWERMENT) for young, old in aged),
        "Its potential rises": (old.potential.exceeds(young.potential, POTENTIAL) for young, old in aged),
        "Instead plasticity rises": (old.plasticity.exceeds(young.plasticity, PLASTICITY) for young, old in aged),
        "The optimal reward makes a young learner less plastic and more empowered": (
            plain.plasticity.exceeds(best.plasticity, PLASTICITY)
            and best.empowerment.exceeds(plain.empowerment, EMPOWERMENT)
            for best, plain in rivals
        ),
    }

    def draw(figure: "Figure") -> None:
        whole, *zoomed = figure.subplots(1, 1 + len(BUDGETS), width_ratios=[2] + [3] * len(BUDGETS))
        for axes, world in zip(zoomed, BUDGETS, strict=True):
            for name, colour in (("optimal", "C0"), ("fitness alone", "C1")):
                stages = curves[world, name].curve
                x, y = [each.plasticity for each in stages], [each.empowerment for each in stages]
                orexis.draw_estimates(axes, x, y, ".-", color=colour, elinewidth=0.6, label=name.capitalize())
                axes.plot(x[0].value, y[0].value, "o", color=colour, markerfacecolor="white", zorder=3)
                axes.plot(x[YOUTH].value, y[YOUTH].value, "^", x[-1].value, y[-1].value, "s", color=colour)
                whole.plot([each.value for each in x], [each.value for each in y], color=colour)
            for each in (axes, whole):
                each.axhline(stages[-1].ceiling.value, color="black", linestyle=":", linewidth=1, label="Ceiling")
            axes.set(title=f"{world.title()}, zoomed", xlabel="Plasticity (bits in 10 steps)")
            axes.sharey(zoomed[0])
            control, bound = curves[world, "random"].curve[-1], curves[world, "random"].bound
            orexis.draw_estimates(whole, [control.plasticity], [control.empowerment], "x", color="C2")
            whole.plot([0, bound - stages[-1].potential.value], [stages[-1].potential.value] * 2, "k-.", linewidth=1)
        orexis.draw_triangle(whole, bound, "bits in 10 steps")
        whole.set(title="All that is possible", xlabel="Plasticity")
        for style, label in KEYS.items():
            axes.plot([], [], style, markerfacecolor="white" if style == "ko" else "black", label=label)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, fontsize=9)

    verdict = orexis.Study.answered({claim: orexis.Study.agreed(each) for claim, each in claims.items()})
    return orexis.Study(QUESTION, METHOD, rows, verdict, draw)
