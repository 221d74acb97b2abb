"""A family with hidden state, an exit, an episode limit and a change of rules: as a task, and by brute force."""

from dataclasses import replace
from functools import partial

import oracle
from small_tasks import LEARNER, task_of

from orexis.agents.rewards.trackers import Recency
from orexis.worlds.tabulate import tabulate
from orexis.worlds.world import Life

EXIT, START, EPISODE_STEPS, CHANGE = 4, {0: 0.5, 1: 0.2, 2: 0.3}, 3, 3
SLIPS = {0.1: 0.25, 0.4: 0.75}  # each world's, with its weight
PARITY, RECENCY = [-0.3, 0.8], 0.5


def see(state):
    return state // 2


def move(slip, state, action):
    reached = state + 1 if action == "on" else (state + 2) % 4
    return [(1 - slip, reached, 0.0), (slip, state, 0.0)]


def ring(has_recency=False):
    worlds = [
        tabulate(
            str(slip),
            ["on", "across"],
            START,
            {1: partial(move, slip), CHANGE: partial(move, 1 - slip)},
            see,
            lambda state: state == EXIT,
        )
        for slip in SLIPS
    ]
    task = task_of(worlds, Life(100, EPISODE_STEPS), tuple(SLIPS.values()), trackers=[Recency()] * has_recency)
    return replace(task, space=replace(task.space, named={"mixed": PARITY + [RECENCY] * has_recency}))


def ring_lives(steps, has_recency):
    def step(whole, t):
        slip, state, age, q, last_taken = whole
        o = see(state)
        for a, chance in enumerate(oracle.epsilon_greedy(LEARNER.epsilon)(q[o], None)):
            for likelihood, reached, _ in move(slip if t < CHANGE else 1 - slip, state, ["on", "across"][a]):
                reward = PARITY[see(reached) % 2] + has_recency * RECENCY * (1 - 1 / (t - last_taken.get((o, a), 0)))
                learned = [list(row) for row in q]
                target = reward + (reached != EXIT) * LEARNER.gamma * max(q[see(reached)])
                learned[o][a] += LEARNER.alpha * (target - q[o][a])
                ends = reached == EXIT or age + 1 == EPISODE_STEPS
                for then, p in START.items() if ends else [(reached, 1.0)]:
                    shown = see(reached), see(then) if ends else None
                    streams = {"P": tuple(map(oracle.greedy, q)), "A": a, "O": shown, "R": reward}
                    after = slip, then, 0 if ends else age + 1, learned, last_taken | {(o, a): t}
                    yield chance * likelihood * p, streams, after

    births = [
        (weight * chance, (slip, see(state)), (slip, state, 0, [[0.0, 0.0]] * 3, {}))
        for slip, weight in SLIPS.items()
        for state, chance in START.items()
    ]
    return oracle.unrolled(births, step, steps)
