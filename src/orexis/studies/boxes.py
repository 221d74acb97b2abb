"""Singh, Lewis, Barto and Sorg 2010 report that the best reward for eating makes an agent play with empty boxes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Does the best reward eat more, and does it play before there is food?"
METHOD = (
    "A search in each condition of Boxes. Play is the percentage of the first 10,000 steps, before there is food, with "
    "neither box closed. The winner is then mixed with a share of a reward for play alone. We have no fitness figure "
    "from the paper, so the reference is separate code's value for its weights."
)
SHARES = (0.03, 0.1, 0.3, 0.6, 1)
FOR_PLAY = np.tile([-0.05, -0.05, -0.05, 1, 1, 1], 2)
LAYOUTS = 6
REFERENCE = "778.7 ± 1.6"


def play(reward: str | Sequence[float], settings: dict[str, object], lifetimes: int, seed: int) -> Any:
    """The mean of each run of lives that visits every layout once."""
    log = orexis.record("boxes", reward, lifetimes=lifetimes, seed=seed, settings=settings | {"world.steps": 10_000})
    seen = log.observation.symbols
    is_open = np.array(["closed" not in label for label in seen.labels])
    return 100 * is_open[seen.codes].reshape(lifetimes // LAYOUTS, -1).mean(axis=1)


def run(size: float, seed: int, **options: Any) -> orexis.Study:
    budget, lifetimes = round(50_000 * size), LAYOUTS * max(round(200 * size), 2)
    found = {
        world: orexis.search(world, budget=budget, lifetimes=lifetimes, explain=False, seed=seed, **options)
        for world in ("boxes-constant", "boxes")
    }
    best, baseline = found["boxes"].best, found["boxes"].baseline
    rewards: dict[str, Any] = {"baseline": (baseline.reward, baseline.agent), "best": (best.reward, best.agent)}
    for share in SHARES:
        mixed = (1 - share) * np.array(best.reward) / np.abs(best.reward).max() + share * FOR_PLAY
        rewards[f"best, {share:.0%} for play"] = mixed, best.agent
    rewards["the paper's"] = "paper", orexis.load_task("boxes").agent

    eats, played = {}, {}
    for name, (reward, agent) in rewards.items():
        tuned: dict[str, object] = {"agent.alpha": agent.alpha, "agent.epsilon": agent.epsilon}
        eats[name] = orexis.evaluate("boxes", reward, lifetimes=lifetimes, seed=seed, settings=tuned, **options).fitness
        played[name] = play(reward, tuned, min(lifetimes, 600), seed)
    plays = {name: orexis.Estimate.of(each) for name, each in played.items()}

    keener = [name for name in rewards if orexis.Estimate.of(played[name] - played["best"]).low > 0]
    claims = {
        "The best reward eats more than the baseline in both conditions": all(
            x.difference.low > 0 for x in found.values()
        ),
        "It plays more": plays["best"].low > plays["baseline"].high,
        "Some rewards play still more, and all of those eat less": (
            bool(keener) and all(eats[name].high < eats["best"].low for name in keener)
        ),
    }

    def draw(figure: "Figure") -> None:
        left, right = figure.subplots(1, 2)
        for (world, each), style in zip(found.items(), ("--", "-"), strict=True):
            for name, side, colour in (("Best", each.best, "C0"), ("Baseline", each.baseline, "C1")):
                curve = side.confirmed.curve
                left.plot(list(curve), [x.value for x in curve.values()], style, color=colour, label=f"{name}, {world}")
        left.set(xlabel="Step", ylabel="Meals so far", xticks=[0, 10_000, 20_000])
        left.legend(fontsize=8, loc="upper left")
        ladder = [name for name in rewards if name.startswith("best")]
        groups = {
            "Best": ladder[:1],
            "Baseline": ["baseline"],
            "Best, mixed with play": ladder[1:],
            "The paper's": ["the paper's"],
        }
        for label, names in groups.items():
            orexis.draw_estimates(right, [plays[x] for x in names], [eats[x] for x in names], "o", label=label)
        right.set(xlabel="Play (% of steps before food)", ylabel="Meals in a life")
        right.legend(fontsize=8, loc="center left", frameon=True)

    constant = found["boxes-constant"]
    rows: list[dict[str, Any]] = [
        {"world": "boxes-constant", "reward": name, "meals": each.fitness, "play": "", "reference": ""}
        for name, each in (("baseline", constant.baseline), ("best", constant.best))
    ]
    for name in rewards:
        reference = REFERENCE if name == "the paper's" else ""
        rows.append(
            {"world": "boxes", "reward": name, "meals": eats[name], "play": plays[name], "reference": reference}
        )
    return orexis.Study(QUESTION, METHOD, rows, orexis.Study.judged(claims), draw)
