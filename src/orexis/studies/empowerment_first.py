"""Klyubin, Polani and Nehaniv 2005 propose empowerment as a universal drive. Here a search is free to choose it."""

from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Would evolution choose empowerment as a drive?"
METHOD = (
    "A world is a random graph of 24 places, each with one to four ways out and its own chance of a slip. Food is at "
    "one place, whatever its control, and moves every 500 of 2,000 steps. A search tunes a Q-learner's reward and α, "
    "at ε 0.1 and γ 0.9, in 32 worlds. A set of features gets the best winner, on fresh lives, of the searches within "
    "it, and that is scored in 64 unseen worlds. 'Alone' is what a feature adds to the baseline of fitness and a "
    "constant, and 'among all' what it adds to all the others, as a percentage of the baseline's fitness. It earns "
    "its place if either passes 10. The controls are the constant, against fitness only, and a sham: a random number "
    "for each place. 'Weight' is its signed share of the reward found with all, each scaled by its root mean square "
    "in a random walk. Intervals are over five independent repeats, each with new worlds. Weights are "
    "searched from −1 to 1, and the gain pays about a twentieth of what fitness does, so it is at a disadvantage."
)
PLACES, WORLDS, STEPS, SEASON, REPEATS, MARGIN = 24, 32, 2_000, 500, 5, 10
ACTIONS = ("0", "1", "2", "3")
MEAL = 5  # so that in a random walk, fitness pays about as much as the other features
SHAM = np.random.default_rng(0).uniform(0, 1, PLACES).tolist()
FEATURES: dict[str, Any] = {
    "fitness": "fitness",
    "constant": "each-step",
    "empowerment": "learned-empowerment",
    "empowerment gain": "empowerment-gain",
    "novelty": "novelty",
    "surprise": "surprise",
    "sham": orexis.Feature("sham", lambda before, action, after: SHAM[after]),
}
COLUMNS = {"weight": "Share of the reward (%)", "alone": "Fitness gained (%)", "among all": "Fitness lost without (%)"}


def random_world(rng: np.random.Generator, name: str) -> orexis.World:
    """One way out of each place leads on round a ring, so that all can be reached."""
    ring = rng.permutation(PLACES).tolist()
    doors, slip = {}, rng.uniform(0, 1, PLACES) ** 2
    for i, place in enumerate(ring):
        strides = [1, *rng.choice([-3, -2, -1, 2, 3], rng.integers(len(ACTIONS)), replace=False)]
        doors[place] = [ring[(i + x) % PLACES] for x in rng.permutation(np.resize(strides, len(ACTIONS)))]

    def rules(food: int, place: int, action: str) -> list[tuple[float, int, float]]:
        ways = [(1 - slip[place], doors[place][int(action)]), *((slip[place] / len(ACTIONS), x) for x in doors[place])]
        return [(chance, to, MEAL * (to == food)) for chance, to in ways]

    seasons = {first: partial(rules, int(rng.integers(PLACES))) for first in range(1, STEPS, SEASON)}
    return orexis.make_world(seasons, ACTIONS, list(range(PLACES)), name=name)


def repeat(size: float, rng: np.random.Generator, **options: Any) -> dict[str, tuple[float, float, float]]:
    """For each feature but fitness: its weight, and what it adds alone and among all."""
    seen, unseen = ([random_world(rng, f"world {i}") for i in range(count)] for count in (WORLDS, 2 * WORLDS))
    options |= {"seed": int(rng.integers(2**32)), "lifetimes": max(round(320 * size), 8)}
    budget, held = max(round(1_200 * size), 40), {"agent.epsilon": 0.1}
    everything, baseline, names = frozenset(FEATURES), frozenset(["fitness", "constant"]), [*FEATURES][1:]

    def task(worlds: list[orexis.World], offered: frozenset[str]) -> orexis.Task:
        features = [feature for name, feature in FEATURES.items() if name in offered]
        return orexis.make_task(worlds, steps=STEPS, features=features, agent=orexis.QLearning(gamma=0.9))

    offers = (x for others in (baseline, everything) for name in names for x in (others - {name}, others | {name}))
    how = {"method": "cma", "budget": budget, "explain": False, "settings": held, **options}
    winners: dict[frozenset[str], Any] = {x: orexis.search(task(seen, x), **how).best for x in dict.fromkeys(offers)}

    @cache
    def earned(offered: frozenset[str]) -> float:
        """A search of many weights can miss what one of fewer found, so those count too."""
        best = max((x for x in winners if x <= offered), key=lambda x: winners[x].fitness.value)
        if best != offered:
            return earned(best)
        tuned = held | {"agent.alpha": winners[best].agent.alpha}
        return float(orexis.evaluate(task(unseen, best), winners[best].reward, settings=tuned, **options).fitness.value)

    def added(name: str, others: frozenset[str]) -> float:
        return 100 * (earned(others | {name}) - earned(others - {name})) / earned(baseline)

    walker = orexis.load_task(task(seen, everything), {"agent.epsilon": 1})
    paid = [
        orexis.record(walker, x, lifetimes=WORLDS, seed=options["seed"]).extras["reward"] for x in np.eye(len(FEATURES))
    ]
    weights = winners[everything].reward * np.sqrt(np.square(paid).mean(axis=1))
    shares = dict(zip(FEATURES, 100 * weights / np.abs(weights).sum(), strict=True))
    return {name: (shares[name], added(name, baseline), added(name, everything)) for name in names}


def run(size: float, seed: int, **options: Any) -> orexis.Study:
    repeats = [repeat(size, rng, **options) for rng in np.random.default_rng(seed).spawn(REPEATS)]
    rows: list[dict[str, Any]] = [
        {"feature": name}
        | {column: orexis.Estimate.of([x[name][i] for x in repeats]) for i, column in enumerate(COLUMNS)}
        for name in repeats[0]
    ]
    claims = {}
    for row in rows:
        answers = {row["alone"].exceeds(MARGIN), row["among all"].exceeds(MARGIN)}
        claims[f"{row['feature'].capitalize()} earns its place"] = True in answers or (
            None if None in answers else False
        )

    def draw(figure: "Figure") -> None:
        panels = figure.subplots(1, len(COLUMNS))
        panels[2].sharey(panels[1])
        for axes, (column, label) in zip(panels, COLUMNS.items(), strict=True):
            orexis.draw_estimates(axes, [row["feature"] for row in rows], [row[column] for row in rows])
            axes.axhline(0, color="grey", linewidth=0.8)
            axes.set(title=column.capitalize(), ylabel=label)
            if column != "weight":
                axes.axhline(MARGIN, color="grey", linestyle=":")
                axes.text(len(rows) - 0.5, MARGIN, "earns its place", color="grey", ha="right", va="bottom", size=9)

    return orexis.Study(QUESTION, METHOD, rows, orexis.Study.answered(claims), draw)
