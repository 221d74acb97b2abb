"""A learned intrinsic reward (Zheng, Oh and Singh 2018): the gradient of an actor-critic's choice, through its updates.

Beside each of the learner's values and preferences, the designer carries its derivative in θ, so the gradient runs
through every update so far and not the last alone. Its signal is the error of a critic of fitness, which is its own.
"""

from functools import cache

import numpy as np

from orexis.agents.rewards.trackers import Tracker
from orexis.agents.tabular.actor_critic import ActorCritic, td_error
from orexis.agents.tabular.agent import Memory
from orexis.core.arrays import Doubles, Index
from orexis.core.compiling import inlined
from orexis.searches.gradients.ascent import Ascent, adopt_weights, ascend, dot, report_weights
from orexis.simulation.compiled.learner_states import LearnerStates
from orexis.simulation.compiled.rules import Designer, Experience, Oversight
from orexis.simulation.compiled.tracking import tracking_of
from orexis.worlds.world import Sizes

u64 = np.uint64


class Lirpg(Ascent, ActorCritic):
    @staticmethod
    def designer(trackers: tuple[type[Tracker], ...]) -> Designer:
        return _designer(trackers)

    def memory(self, sizes: Sizes) -> Memory:
        each = float, self.weights
        notes = {"dq": (float, (sizes.actions, self.weights)), "dv": each, "fitness_value": float}
        return self.with_notes(super().memory(sizes), **notes, features=each, mean_dq=each)

    def effort(self, sizes: Sizes) -> float:
        return super().effort(sizes) + sizes.actions * self.weights / 10


@cache
def _designer(trackers: tuple[type[Tracker], ...]) -> Designer:
    spread = tracking_of(trackers).spread

    @inlined
    def oversee(learner: Lirpg, states: LearnerStates, i: Index, step: Experience, truth: Oversight) -> float:
        memory = states.memory[i]
        t, o_tm1, a_tm1, _, discount_t, o_t = step
        fixed, columns, fitness = truth
        before, after, theta, features = memory[o_tm1], memory[o_t], memory[0]["theta"], memory[0]["features"]
        for k in range(u64(len(features))):
            features[k] = fixed[k]
        spread(1.0, features, columns, states, i, t, o_tm1, a_tm1, o_t)

        _find_score(before, a_tm1, memory[0]["score"])
        advantage = fitness + discount_t * learner.gamma * after["fitness_value"] - before["fitness_value"]
        before["fitness_value"] += learner.alpha * advantage
        ascend(learner, memory, advantage, discount_t, states.weights[i], columns)

        error = td_error(learner, memory, o_tm1, dot(theta, features), discount_t, o_t)
        _differentiate_update(learner, memory, before, a_tm1, error, discount_t, after)
        return dot(theta, fixed)

    return Designer(_adopt, oversee, report_weights)


@inlined
def _adopt(memory: Memory, weights: Doubles, untried: Doubles) -> None:
    adopt_weights(memory, weights)


@inlined
def _find_score(row: np.void, a_tm1: Index, score: Doubles) -> None:
    for k in range(u64(len(score))):
        score[k] = row["dq"][a_tm1, k]
    for a in range(u64(len(row["q"]))):
        for k in range(u64(len(score))):
            score[k] -= row["chances"][a] * row["dq"][a, k]


@inlined
def _differentiate_update(
    learner: Lirpg, memory: Memory, before: np.void, a_tm1: Index, error: float, discount_t: float, after: np.void
) -> None:
    """The derivative of `ActorCritic.learn`. It uses up the step's features."""
    d_error, mean_dq = memory[0]["features"], memory[0]["mean_dq"]
    for k in range(u64(len(d_error))):
        d_error[k] += discount_t * learner.gamma * after["dv"][k] - before["dv"][k]
        before["dv"][k] += learner.alpha * d_error[k]
        mean_dq[k] = before["dq"][a_tm1, k] - memory[0]["score"][k]
    for a in range(u64(len(before["q"]))):
        chance = before["chances"][a]
        for k in range(u64(len(d_error))):
            d_chance = chance * (before["dq"][a, k] - mean_dq[k])
            before["dq"][a, k] += learner.actor_alpha * (d_error[k] * ((a == a_tm1) - chance) - error * d_chance)
