"""How often the particle interval covers the exact value, over 100 seeds."""

from functools import partial

import numpy as np

import orexis
from orexis import Interaction


def pair(agent, world, reward=None, **settings):
    dotted = {key.replace("_", ".", 1): value for key, value in settings.items()}
    return Interaction(agent, world, reward=reward, settings=dotted)


# Each has a source, observations and actions.
CASES = {
    "Q-learner": (pair(None, "bandit"), (1, 10), (1, 10)),
    "Q-learner, late": (pair(None, "bandit"), (7, 9), (8, 10)),
    "greedy optimist": (pair(None, "bandit", agent_epsilon=0, agent_initial_value=1), (2, 12), (5, 14)),
    "three arms": (pair(None, "bandit", world_arms=[0.2, 0.5, 0.9], agent_alpha=0.5), (2, 6), (1, 7)),
    "softmax, swaps": (pair("softmax", "bandit", world_swap=0.1, agent_alpha=0.5), (3, 8), (1, 9)),
    "win-stay, swaps": (pair("win-stay-lose-shift", "bandit", world_swap=0.2, agent_lapse=0.1), (4, 10), (2, 9)),
    "win-stay, step 500": (pair("win-stay-lose-shift", "bandit", agent_lapse=0.1), (500, 505), (500, 507)),
    "Q-learner in Boxes": (pair(None, "boxes", "paper", agent_initial_spread=0, agent_epsilon=0.2), (1, 3), (1, 3)),
}
MEASURES = {
    "plasticity": orexis.plasticity,
    "empowerment": orexis.empowerment,
    "cognitive": partial(orexis.plasticity, kind="cognitive", precision=0.1),  # which is slow to narrow
}


def trials(source, observations, actions, measure, seeds, **options):
    """The exact value, the number of seeds whose interval covers it, and their mean half-width."""
    intervals = {"observations": observations, "actions": actions}
    exact = measure(source, **intervals, method="exact").value
    found = [measure(source, **intervals, method="particles", seed=seed, **options) for seed in range(seeds)]
    covered = sum(each.low - 1e-9 <= exact <= each.high + 1e-9 for each in found)
    return exact, covered, np.mean([(each.high - each.low) / 2 for each in found])


if __name__ == "__main__":
    print(f"{'':33}{'Exact':>8}{'Covered':>9}{'Half-width':>12}")
    for name, case in CASES.items():
        for kind, measure in MEASURES.items():
            if kind != "cognitive" or not name.startswith("win-stay"):  # whose policy never changes
                exact, covered, width = trials(*case, measure, 100)
                print(f"{name:20}{kind:13}{exact:8.4f}{covered:9}{width:12.4f}", flush=True)
