"""Times the engine on one core for each learner, each reward feature and each size of world, as a Markdown table.

The worlds are random, so nothing was tuned to them. Give words to run only the rows that have one.
"""

import sys
import time

import numpy as np

import orexis
from orexis.agents.tabular.kinds import KINDS
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine
from orexis.worlds.world import Phase

FEATURES = ("recency", "novelty", "visit-recency", "visit-novelty", "surprise", "learning-progress")
FEATURES += ("learned-empowerment", "empowerment-gain")
SECONDS = 0.3


def random_world(states, actions=4, branches=3, ending=0.0):
    """Each action leads to a few states anywhere, which is the worst case for a processor's cache."""
    luck, rows = np.random.default_rng(states), states * actions
    chances = luck.dirichlet(np.ones(branches), rows).ravel()
    reached = luck.integers(states, size=rows * branches)
    fitness = (luck.random(rows * branches) < 0.05).astype(float)
    phase = Phase(1, np.arange(rows + 1) * branches, chances, reached, fitness)
    every, names = np.arange(states), tuple(map(str, range(actions)))
    start, terminal = (every == 0).astype(float), every >= states * (1 - ending)
    return orexis.World("random", names, tuple(range(states)), every, start, terminal, (phase,), tuple(range(states)))


def cases():
    def task(states=100, steps=10_000, agent="q-learning", features=(), **shape):
        features = ["fitness", *features]
        return lambda: orexis.make_task(random_world(states, **shape), steps=steps, agent=agent, features=features)

    for kind in KINDS:
        yield f"Learner `{kind}`", task(agent=kind)
    yield "Learner `planner`, with `novelty`", task(agent="planner", features=["novelty"], steps=1_000)
    for feature in FEATURES:
        yield f"Feature `{feature}`", task(features=[feature])
    for states in (10, 1_000, 10_000, 100_000, 1_000_000):
        yield f"{states:,} states", task(states)
    yield "1,000,000 states, lives of a million steps", task(1_000_000, 10**6)
    for actions in (2, 20, 100):
        yield f"{actions} actions", task(actions=actions)
    yield "Episodes of about 10 steps", task(ending=0.1)
    yield "Lives of 10 steps", task(steps=10)


def timed(task):
    """CPU seconds to set up, and steps a CPU second."""
    if len(task.family.worlds[0].start) <= 1_000:  # compiles; the larger worlds reuse that kernel
        Engine(task)
    started = time.process_time()
    engine = Engine(task, workers=1)
    setup, lives = time.process_time() - started, 8
    candidate = Candidates.one(np.append(1, np.full(len(task.space.names) - 1, 0.1)), task.agent)
    while True:
        started = time.process_time()
        engine.live(candidate, range(lives))
        if (seconds := time.process_time() - started) > SECONDS:
            return setup, lives * task.family.life.steps / seconds
        lives *= 4


if __name__ == "__main__":
    print("| Path | Million steps a second | Seconds to set up |\n|---|---|---|")
    for name, build in cases():
        if any(word in name for word in sys.argv[1:] or [""]):
            setup, rate = timed(build())
            print(f"| {name} | {rate / 1e6:.3g} | {setup:.2f} |", flush=True)
