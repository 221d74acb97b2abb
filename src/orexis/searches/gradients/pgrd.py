"""Policy gradient for reward design (Sorg, Lewis and Singh 2010): the gradient of a planner's choice, through its plan.

∇θ Q follows Q's own recursion, so ∇θ log π(a) is a sum of features over the greedy paths that leave this observation.
Following those paths forwards costs the same for any number of weights.
"""

from functools import cache

import numpy as np

from orexis.agents.rewards.trackers import Tracker
from orexis.agents.tabular.agent import Memory
from orexis.agents.tabular.choosing import softmax_chances
from orexis.agents.tabular.planner import SoftmaxPlanner
from orexis.agents.tabular.planning import branches
from orexis.core.arrays import Doubles, Index, Integers
from orexis.core.compiling import inlined
from orexis.searches.gradients.ascent import Ascent, adopt_weights, ascend, dot, report_weights
from orexis.simulation.compiled.learner_states import LearnerStates
from orexis.simulation.compiled.rules import Designer, Experience, Oversight
from orexis.simulation.compiled.tracking import tracking_of
from orexis.worlds.world import Sizes

u64 = np.uint64

_NEGLIGIBLE = 1e-7  # of a path's weight, against β


class Pgrd(Ascent, SoftmaxPlanner):
    @staticmethod
    def designer(trackers: tuple[type[Tracker], ...]) -> Designer:
        return _designer(trackers)

    def memory(self, sizes: Sizes) -> Memory:
        """`features` are the means of the fixed ones, of which the first `used` of `columns` have been other than 0."""
        each = sizes.actions, self.weights
        notes = {"features": (float, each), "columns": (np.uint32, each), "used": (np.uint32, sizes.actions)}
        return self.with_notes(super().memory(sizes), **notes, here=float, next=float)

    def effort(self, sizes: Sizes) -> float:
        return 2 * super().effort(sizes) + self.weights / 10


@cache
def _designer(trackers: tuple[type[Tracker], ...]) -> Designer:
    spread = tracking_of(trackers).spread

    @inlined
    def follow(
        memory: Memory, tracking: tuple[LearnerStates, Integers, Index, int], o: Index, a: Index, weight: float
    ) -> None:
        """Adds an action's expected features to the score, and passes its weight on to where it leads."""
        row, score = memory[o], memory[0]["score"]
        states, columns, i, t = tracking
        for j in range(u64(row["used"][a])):
            score[row["columns"][a, j]] += weight * row["features"][a, row["columns"][a, j]]
        for k in range(branches(row, a)):
            spread(weight * row["chance"][a, k], score, columns, states, i, t, o, a, row["reached"][a, k])
            memory[row["reached"][a, k]]["next"] += weight * row["onward"][a, k]

    @inlined
    def find_score(
        planner: Pgrd, memory: Memory, tracking: tuple[LearnerStates, Integers, Index, int], o_tm1: Index, a_tm1: Index
    ) -> None:
        chances, score = memory[o_tm1]["chances"], memory[0]["score"]
        for k in range(u64(len(score))):
            score[k] = 0.0
        for o in range(u64(len(memory))):
            memory[o]["next"] = 0.0
        softmax_chances(planner, memory, o_tm1, chances)
        for a in range(u64(len(chances))):
            follow(memory, tracking, o_tm1, a, planner.beta * ((a == a_tm1) - chances[a]))

        least = _NEGLIGIBLE * planner.beta
        for level in range(planner.horizon - 1, -1, -1):
            for o in range(u64(len(memory))):
                memory[o]["here"], memory[o]["next"] = memory[o]["next"], 0.0
            for o in range(u64(len(memory))):
                if abs(memory[o]["here"]) > least:
                    follow(memory, tracking, o, memory[o]["greedy"][level], memory[o]["here"])
        is_open = planner.horizon < 0
        while is_open:  # at full depth, until the paths have met and cancelled, or faded
            is_open = False
            for o in range(u64(len(memory))):
                row, a = memory[o], memory[o]["greedy"][0]
                if abs(row["next"]) > least:
                    follow(memory, tracking, o, a, row["next"] / _leaving(row, o, a))
                    row["next"], is_open = 0.0, True

    @inlined
    def oversee(planner: Pgrd, states: LearnerStates, i: Index, step: Experience, truth: Oversight) -> float:
        memory = states.memory[i]
        t, o_tm1, a_tm1, _, discount_t, _ = step
        features, columns, fitness = truth
        find_score(planner, memory, (states, columns, i, t), o_tm1, a_tm1)
        ascend(planner, memory, fitness, discount_t, states.weights[i], columns)
        if fitness != 0 and planner.rate != 0:
            _reprice(memory)
        _average(memory[o_tm1], a_tm1, features, 1 / (memory[o_tm1]["visits"][a_tm1] + 1))
        return dot(memory[0]["theta"], features)

    return Designer(_adopt, oversee, report_weights)


@inlined
def _adopt(memory: Memory, weights: Doubles, untried: Doubles) -> None:
    adopt_weights(memory, weights)
    for o in range(len(memory)):
        actions = len(memory[o]["q"])
        for a in range(actions):
            _average(memory[o], a, untried[o * actions + a], 1.0)


@inlined
def _leaving(row: np.void, o: Index, a: Index) -> float:
    """1, less the discounted chance of staying put. Dividing by it sums over any number of stays."""
    leaving = 1.0
    for k in range(branches(row, a)):
        leaving -= row["onward"][a, k] * (row["reached"][a, k] == o)
    return leaving


@inlined
def _average(row: np.void, a: Index, features: Doubles, share: float) -> None:
    used = 0
    for k in range(u64(len(features))):
        if features[k] != 0 or row["features"][a, k] != 0:
            row["features"][a, k] += share * (features[k] - row["features"][a, k])
            row["columns"][a, used] = k
            used += 1
    row["used"][a] = used


@inlined
def _reprice(memory: Memory) -> None:
    """Tells the planner what each action is worth under the new weights."""
    theta, memory[0]["is_settled"] = memory[0]["theta"], False
    for o in range(u64(len(memory))):
        row = memory[o]
        for a in range(u64(len(row["q"]))):
            paid = 0.0
            for j in range(u64(row["used"][a])):
                paid += theta[row["columns"][a, j]] * row["features"][a, row["columns"][a, j]]
            row["paid"][a] = row["reward"][a] = paid
