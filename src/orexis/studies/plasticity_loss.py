"""Networks that keep training can lose the ability to learn (Dohare et al. 2024). Here that loss is in bits."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Does a neural learner lose plasticity as tasks keep changing?"
METHOD = (
    "Each task shows four new cues of 16 random bits, 50 times each, and pays one of two arms for each cue. A network "
    "with 16 hidden units learns the arms' values by plain gradient descent, and chooses by softmax with β 5. At each "
    "age, a copy meets one more new cue in the built-in bandit, where I(O[1:4] ↪ A[1:4]) is exact. Intervals are over "
    "independent networks, and age 0 is a fresh one. The table is a softmax Q-learner with α 0.4, about the first "
    "effect of the larger step. Each new cue gets a new row, so it can't age. A loss is over a tenth of the fresh "
    "plasticity, or over 2 points of payoff. The answer depends on the activation and the step size, so both vary. An "
    "old network has had {oldest:,} tasks."
)
# The slope of a unit below zero, and the step size.
NETWORKS = {"ReLU, step 0.1": (0, 0.1), "ReLU, step 0.02": (0, 0.02), "leaky ReLU, step 0.1": (0.3, 0.1)}
INPUTS, HIDDEN, CUES, VISITS, BETA, PROBE = 16, 16, 4, 50, 5.0, (1, 4)
AGES = (0, 1, 3, 10, 30, 100, 300, 1000)
TABLE = {"agent.kind": "softmax", "agent.alpha": 0.4, "agent.beta": BETA}

History = tuple[tuple[int, Any], ...]  # each arm that was pulled, and what was then seen
Weights = list[NDArray[np.float64]]


def born(count: int, rng: np.random.Generator) -> Weights:
    """Weights and biases of the two layers, drawn as PyTorch draws them. The first axis is the network."""
    shapes = [(HIDDEN, INPUTS), (HIDDEN,), (2, HIDDEN), (2,)]
    return [rng.uniform(-1, 1, (count, *x)) / n**0.5 for x, n in zip(shapes, [INPUTS] * 2 + [HIDDEN] * 2, strict=True)]


def forward(weights: Weights, cue: NDArray[np.float64], slope: float) -> tuple[NDArray[np.float64], ...]:
    """Each unit's slope and output, the arms' values, and the chance of the second arm."""
    summed = np.einsum("nhi,ni->nh", weights[0], cue) + weights[1]
    hidden = summed * (slopes := np.where(summed > 0, 1, slope))
    values = np.einsum("nah,nh->na", weights[2], hidden) + weights[3]
    return slopes, hidden, values, (1 + np.tanh(BETA * (values[:, 1] - values[:, 0]) / 2)) / 2


def learned(
    weights: Weights,
    cue: NDArray[np.float64],
    arm: int | NDArray[np.int64],
    payoff: ArrayLike,
    slope: float,
    step: float,
) -> Weights:
    slopes, hidden, values, _ = forward(weights, cue, slope)
    error = step * np.eye(2)[arm] * (np.reshape(payoff, (-1, 1)) - values)
    back = np.einsum("na,nah->nh", error, weights[2]) * slopes
    changes = back[:, :, None] * cue[:, None], back, error[:, :, None] * hidden[:, None], error
    return [each + change for each, change in zip(weights, changes, strict=True)]


def probed(weights: Weights, cue: NDArray[np.float64], slope: float, step: float) -> list[float]:
    """Each network's plasticity from here on. The networks themselves stay as they are."""

    @cache
    def after(history: History) -> Weights:
        if not history:
            return weights
        arm, seen = history[-1]
        return learned(after(history[:-1]), cue, arm, seen.payoff, slope, step)

    @cache
    def second_arm(history: History) -> NDArray[np.float64]:
        return forward(after(history), cue, slope)[-1]

    def agent(i: int) -> Callable[[History], list[float]]:
        return lambda history: [1 - second_arm(history)[i], second_arm(history)[i]]

    return [orexis.plasticity(orexis.Interaction(agent(i), "bandit"), PROBE, PROBE).value for i in range(len(cue))]


def life(count: int, ages: list[int], slope: float, step: float, seed: int) -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(seed)
    weights = born(count, rng)
    for age in range(ages[-1] + 1):
        *cues, new = rng.integers(2, size=(CUES + 1, count, INPUTS)).astype(float)
        right, paid = rng.integers(2, size=(CUES, count)), np.zeros(count)
        bits = probed(weights, new, slope, step) if age in ages else []
        for cue, best in list(zip(cues, right, strict=True)) * VISITS:
            arm = (rng.random(count) < forward(weights, cue, slope)[-1]).astype(int)
            weights, paid = learned(weights, cue, arm, arm == best, slope, step), paid + (arm == best)
        if bits:
            active = np.mean([forward(weights, cue, slope)[1] > 0 for cue in cues], axis=(0, 2))
            yield {
                "age": age,
                "plasticity": orexis.Estimate.of(bits).clipped(0, np.inf),
                "payoff": orexis.Estimate.of(paid / CUES / VISITS).clipped(0, 1),
                "active units": orexis.Estimate.of(active).clipped(0, 1),
            }


def run(size: float, seed: int, workers: int | None, progress: Callable[[str, float], None] | None) -> orexis.Study:
    count, ages = max(round(100 * size), 4), [age for age in AGES if age <= 1000 * size]
    found: dict[str, list[dict[str, Any]]] = {name: [] for name in NETWORKS}
    for name, (slope, step) in NETWORKS.items():
        for row in life(count, ages, slope, step, seed):
            found[name].append(row)
            if progress:
                progress(f"Training {name}", row["age"] / ages[-1])
    one_cue = TABLE | {"world.arms": [0, 1], "world.steps": VISITS}
    paid = orexis.evaluate("bandit", "fitness", lifetimes=CUES * count, seed=seed, workers=workers, settings=one_cue)
    table = {
        "plasticity": orexis.plasticity("bandit", PROBE, PROBE, settings=TABLE).estimate,
        "payoff": orexis.Estimate.of(paid.fitness_by_lifetime / VISITS).clipped(0, 1),
    }

    def loses(rows: list[dict[str, orexis.Estimate]], what: str) -> bool | None:
        margin = 0.02 if what == "payoff" else rows[0][what].value / 10
        return rows[0][what].exceeds(rows[-1][what], by=margin)

    relu, slow, leaky = found.values()
    young = AGES.index(10)
    claims = {
        "At step 0.1, an old ReLU network is less plastic than a fresh one": loses(relu, "plasticity"),
        "It is less plastic than the table": table["plasticity"].exceeds(relu[-1]["plasticity"]),
        "It learns a new task worse than a fresh one": loses(relu, "payoff"),
        "At step 0.02, it learns worse than it did after ten tasks": loses(slow[young:], "payoff"),
        "Its first ten tasks make it more plastic": relu[young]["plasticity"].exceeds(relu[0]["plasticity"]),
        "An old leaky network is less plastic than a fresh one": loses(leaky, "plasticity"),
        "It learns worse than a fresh one": loses(leaky, "payoff"),
    }

    def draw(figure: "Figure") -> None:
        units = {"plasticity": "Plasticity in 4 steps (bits)", "payoff": "Share of choices paid in the next task"}
        for axes, (what, unit) in zip(figure.subplots(1, 2), units.items(), strict=True):
            for (name, rows), style in zip(found.items(), ("o-", "s-", "^-"), strict=True):
                orexis.draw_estimates(axes, ages, [row[what] for row in rows], style, label=name)
            orexis.draw_estimates(axes, [0, ages[-1]], [table[what]] * 2, "--", label="table", color="#495057")
            axes.set_xscale("symlog", linthresh=1, linscale=0.6)
            axes.set(xlabel="Tasks so far", ylabel=unit, xlim=(-0.3, 1.5 * ages[-1]))
            axes.set_xticks(ages[:2] + ages[3::2], ["fresh", *map(str, ages[1:2] + ages[3::2])])
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)

    rows = [{"learner": name} | row for name, each in found.items() for row in each]
    rows.append({"learner": "table", "age": "any", **table, "active units": ""})
    return orexis.Study(QUESTION, METHOD.format(oldest=ages[-1]), rows, orexis.Study.answered(claims), draw)
