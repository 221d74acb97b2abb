"""A child masters a toy and tires of it. Empowerment can't explain the tiring, nor surprise the mastering."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Does seeking empowerment gain make an agent master a toy and move on?"
METHOD = (
    "Four toys stand in a ring. A button lights its own colour on the two controllable toys, nothing on the dead one "
    "and any colour on the random one, for one step. Walking to a neighbour gives some control at every toy. It takes "
    "as long as a press: were it quicker, a planner that seeks empowerment would pace. Each reward is one feature, "
    "with ε 0.1, γ 0.9 and nothing tuned. A life's first toy is the controllable one that it played with more in its "
    "first 200 steps, and its favourite is the same among all four. Late is the second half of the life. Both toys "
    "are mastered once each of their buttons has been pressed ten times; a life that never gets there counts as 2,000 "
    "steps. To stay is to spend over half the time; other claims need 10 points, or 10% of the steps. With no reward, "
    "the time at each toy is 25% by symmetry."
)
TOYS = ("controllable", "dead", "controllable", "random")
BUTTONS = ("red", "green", "blue", "yellow")
WALKS = {"left": -1, "right": 1}
LEARNERS = {"planner": orexis.Planner(epsilon=0.1, gamma=0.9), "Q-learner": orexis.QLearning(epsilon=0.1, gamma=0.9)}
REWARDS = {"no reward": [0, 0, 0], "empowerment": [1, 0, 0], "gain": [0, 1, 0], "surprise": [0, 0, 1]}
ROLES = ("first controllable", "second controllable", "dead", "random")
STEPS, WINDOW, PRESSES, MARGIN = 2_000, 100, 10, 10
EARLY, LATE = slice(2), slice(10, None)  # windows


class Scene(NamedTuple):
    toy: int
    light: str = "ready"


def rules(scene: Scene, action: str) -> list[tuple[float, Scene, float]]:
    """A press and a walk both take two steps."""
    if scene.light != "ready":
        return [(1, Scene(scene.toy), 0)]
    if action in WALKS:
        return [(1, Scene((scene.toy + WALKS[action]) % len(TOYS), "arriving"), 0)]
    lights = {"controllable": [action], "dead": ["dark"], "random": list(BUTTONS)}[TOYS[scene.toy]]
    return [(1 / len(lights), Scene(scene.toy, light), 0) for light in lights]


def watched(log: orexis.Log) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """By life: the percentage of each window spent at each of `ROLES`, and the steps taken to master both toys."""
    seen = log.observation.symbols
    codes = seen.codes.reshape(-1, STEPS)
    toy = np.array([int(label.split(",")[0].removeprefix("toy=")) for label in seen.labels])[codes]
    time = 100 * np.stack([(toy == i).reshape(len(toy), -1, WINDOW).mean(axis=2) for i in (0, 2, 1, 3)], axis=1)
    is_swapped = time[:, 1, EARLY].sum(axis=1) > time[:, 0, EARLY].sum(axis=1)
    time[is_swapped, :2] = time[is_swapped, 1::-1]
    lit = [seen.labels.index(f"toy={i}, light={button!r}") for i in (0, 2) for button in BUTTONS]
    return time, np.max([((codes == light).cumsum(axis=1) < PRESSES).sum(axis=1) for light in lit], axis=0)


def run(size: float, seed: int, workers: int | None, progress: Callable[[str, float], None] | None) -> orexis.Study:
    world = orexis.make_world(rules, [*BUTTONS, *WALKS], [Scene(toy) for toy in range(len(TOYS))])
    lifetimes, curves = max(round(400 * size), 8), {}
    found: dict[tuple[str, str], dict[str, Any]] = {}
    for learner, agent in LEARNERS.items():
        features = ["learned-empowerment", "empowerment-gain", "surprise"]
        task = orexis.make_task(world, steps=STEPS, agent=agent, features=features)
        for reward, weights in REWARDS.items():
            time, mastery = watched(orexis.record(task, weights, lifetimes=lifetimes, seed=seed, workers=workers))
            late, favourite = time[..., LATE].mean(axis=2), time[..., EARLY].sum(axis=2).argmax(axis=1)
            shares = {"first, early": time[:, 0, EARLY].mean(axis=1)}
            shares |= {f"{role.split()[0]}, late": late[:, i] for i, role in enumerate(ROLES)}
            shares["favourite, late"] = late[range(lifetimes), favourite]
            found[learner, reward] = {name: orexis.Estimate.of(x).clipped(0, 100) for name, x in shares.items()}
            found[learner, reward]["steps to master both"] = orexis.Estimate.of(mastery).clipped(0, STEPS)
            curves[learner, reward] = [[*map(orexis.Estimate.of, role)] for role in time.transpose(1, 2, 0)]

    claims: dict[str, bool | None] = {}
    for learner in LEARNERS:
        none, empowerment, gain, surprise = (found[learner, reward] for reward in REWARDS)
        usual = none["steps to master both"]
        claims |= {
            f"Seeking gain, the {learner} dwells on one controllable toy at first": gain["first, early"].exceeds(
                none["first, early"], by=MARGIN
            ),
            f"Late in life, the {learner} has moved on": orexis.Estimate(50, 50, 50).exceeds(gain["favourite, late"]),
            f"The {learner} masters both toys sooner than with no reward": usual.exceeds(
                gain["steps to master both"], by=usual.value * MARGIN / 100
            ),
            f"The random toy holds the {learner}": gain["random, late"].exceeds(25, by=MARGIN),
            f"Seeking surprise, the {learner} sticks to it": surprise["random, late"].exceeds(25, by=MARGIN),
            f"Seeking empowerment, the {learner} stays with one toy": empowerment["favourite, late"].exceeds(50),
        }

    def draw(figure: "Figure") -> None:
        panels = figure.subplots(len(LEARNERS), len(REWARDS), sharex=True, sharey=True, squeeze=False)
        for axes, ((learner, reward), roles) in zip(panels.flat, curves.items(), strict=True):
            for role, curve, style in zip(ROLES, roles, ("-", "--", ":", "-"), strict=True):
                orexis.draw_estimates(axes, range(WINDOW // 2, STEPS, WINDOW), curve, style, label=role)
            axes.set(
                title=reward.capitalize(), xlabel="Step", ylabel=f"{learner.capitalize()}\nTime (%)", ylim=(0, 100)
            )
            axes.label_outer()
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(ROLES))

    rows = [{"learner": learner, "reward": reward} | figures for (learner, reward), figures in found.items()]
    return orexis.Study(QUESTION, METHOD, rows, orexis.Study.answered(claims), draw)
