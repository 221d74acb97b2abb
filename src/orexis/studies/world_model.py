"""A small planner whose model of three lamps can be too small, wrong or out of date."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Does the quality of an agent's model set its place on the triangle?"
METHOD = (
    "Three buttons each light a lamp, and each lamp then blows out with chance 0.15. A step that ends with all three "
    "lit earns 1. In the changing world the buttons are rewired every 500 steps. The agent learns where each action "
    "leads, mostly from its last 10 tries, and plans on that. Its model may leave lamps out, mix buttons up, or never "
    "forget. A lamp that is left out is also unseen, so size and sight vary together. Every agent has ε 0.2, and so "
    "the same ceiling. Values are over the last half of 3,000 steps, which has each wiring once, in bits over 10 steps "
    "given the whole past. A difference must pass 0.2 bits. Empowerment depends on the world: here a button does "
    "nothing to a lit lamp, so there is more to change in the dark. The control never learns, and has no plasticity."
)
STEPS, REWIRED, BLOWS_OUT, MARGIN = 3_000, 500, 0.15, 0.2
BUTTONS, STATES = ["first", "second", "third"], 8


class Lamps(NamedTuple):
    red: bool = False
    green: bool = False
    blue: bool = False


def press(wiring: int, lamps: Lamps, button: str) -> Iterator[tuple[float, Lamps, bool]]:
    stays = [(1 - BLOWS_OUT) * (lit or (BUTTONS.index(button) + wiring) % 3 == lamp) for lamp, lit in enumerate(lamps)]
    for after in product((False, True), repeat=3):
        yield prod(p if lit else 1 - p for p, lit in zip(stays, after, strict=True)), Lamps(*after), all(after)


class Modeller(orexis.Greedy):
    kind: str = "modeller"
    span: int = 10  # how many tries of an action it remembers, roughly
    blames: tuple[int, ...] = (0, 1, 2)  # for each button, the one that it thinks it pressed

    def memory(self, sizes: orexis.Sizes) -> Any:
        each = float, sizes.actions
        leads_to = float, (sizes.actions, STATES)  # one size for every capacity, so that it compiles once
        return orexis.rows(sizes.observations, q=each, v=float, tries=each, pays=each, leads_to=leads_to)

    def learn(self, memory: Any, o: int, a: int, reward: float, discount: float, next_o: int) -> None:
        row, blamed = memory[o], self.blames[a]
        row["tries"][blamed] += 1
        rate = 1 / min(row["tries"][blamed], self.span) if self.span else 0.0
        row["pays"][blamed] += rate * (reward - row["pays"][blamed])
        for k in range(len(memory)):
            row["leads_to"][blamed, k] += rate * ((k == next_o) - row["leads_to"][blamed, k])
        for b in range(len(row["q"])):  # it plans only where it has just been, with γ 0.5
            row["q"][b] = row["pays"][b]
            for k in range(len(memory)):
                row["q"][b] += 0.5 * row["leads_to"][b, k] * memory[k]["v"]
        row["v"] = max(row["q"])


MODELS: dict[str, tuple[str, dict[str, Any]]] = {  # each with its colour and marker
    "no lamps": ("C0v", {"sees": ()}),
    "one lamp": ("C0^", {"sees": ("red",)}),
    "two lamps": ("C0s", {"sees": ("red", "green")}),
    "whole": ("C2o", {}),
    "two mixed up": ("C1D", {"blames": (1, 0, 2)}),
    "three mixed up": ("C1P", {"blames": (1, 2, 0)}),
    "never forgets": ("C3*", {"span": STEPS}),
    "never learns": ("C4X", {"span": 0}),
}
PHASES = {"fixed": [1], "changing": range(1, STEPS, REWIRED)}


def run(size: float, **options: Any) -> orexis.Study:
    places: dict[tuple[str, str], dict[str, orexis.Estimate]] = {}
    for world, firsts in PHASES.items():
        rules = {first: partial(press, wiring) for wiring, first in enumerate(firsts)}
        lamps = orexis.make_world(rules, BUTTONS, Lamps(), name=world)
        for model, (_, settings) in MODELS.items():
            agent = Modeller(epsilon=0.2, random_ties=False, **settings)  # random ties would be more exploration
            task = orexis.make_task(lamps, steps=STEPS, agent=agent, features=["fitness"])
            late, precision = [(STEPS // 2 + 1, STEPS)], min(0.03 / size**0.5, 0.5)
            curve: Any = orexis.profile(task, stages=late, precision=precision, **options)
            lives = orexis.evaluate(task, lifetimes=max(round(1_000 * size), 10), **options)
            places[world, model] = curve.curve[0].estimates | {"fitness": lives.rate(after=STEPS // 2)}

    def exceeds(measure: str, model: str, other: str, by: float = MARGIN) -> bool | None:
        return orexis.Study.agreed(places[x, model][measure].exceeds(places[x, other][measure], by) for x in PHASES)

    fresh, stale = (places["changing", model]["plasticity"] for model in ("whole", "never forgets"))
    claims = {
        "A larger model is more plastic": exceeds("plasticity", "whole", "no lamps"),
        "It is more empowered": exceeds("empowerment", "whole", "no lamps"),
        "A right model is more plastic than a wrong one": exceeds("plasticity", "whole", "three mixed up"),
        "It is more empowered than that": exceeds("empowerment", "whole", "three mixed up"),
        "In a changing world, one that forgets is more plastic than one that doesn't": fresh.exceeds(stale, MARGIN),
        "A model can be more plastic than another and yet earn less": (
            exceeds("plasticity", "three mixed up", "no lamps") and exceeds("fitness", "no lamps", "three mixed up", 0)
        ),
    }

    def draw(figure: "Figure") -> None:
        left, right = figure.subplots(1, 2, width_ratios=[5, 3])
        orexis.draw_triangle(left, curve.bound, "bits in 10 steps")
        ceiling = curve.curve[0].ceiling.value
        left.axhline(ceiling, color="black", linestyle=":", label="Ceiling")
        for world, fill in zip(PHASES, ("full", "none"), strict=True):
            for row, (model, (style, _)) in enumerate(MODELS.items()):
                x, y, fitness = (places[world, model][each] for each in ("plasticity", "empowerment", "fitness"))
                orexis.draw_estimates(left, [x], [y], style, fillstyle=fill, markersize=8)
                orexis.draw_estimates(right, [fitness], [orexis.Estimate(row, row, row)], style, fillstyle=fill)
            left.plot([], [], "ko", fillstyle=fill, label=f"{world.capitalize()} world")
        left.set(xlim=(-0.4, 10), ylim=(-0.3, 1.1 * ceiling), title="The triangle, below the ceiling")
        right.set_yticks(range(len(MODELS)), [model.capitalize() for model in MODELS])
        right.set(xlabel="Fitness a step", xlim=(0, None), ylim=(len(MODELS) - 0.5, -0.5), title="The models")
        figure.legend(loc="outside lower center", ncols=3)

    rows: list[dict[str, Any]] = [{"world": world, "model": model} | x for (world, model), x in places.items()]
    return orexis.Study(QUESTION, METHOD, rows, orexis.Study.answered(claims), draw)
