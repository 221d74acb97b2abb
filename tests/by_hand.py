"""Runs an agent's own rules in plain Python, beside a list of steps, so that a test can look into its memory."""

import numpy as np

from orexis.simulation.compiled.learner_states import StateLayout, birth_in
from orexis.simulation.compiled.rules import Experience, Oversight, designer_of, rules_of


class Life:
    def __init__(self, task, weights):
        self.task, self.weights, self.t = task, np.array(weights, float), 0
        self.world, self.agent = task.family.worlds[0], task.agent
        self.steps, self.seen = task.steps(self.world, self.world.phases[0]), task.seen[self.world]
        vectors, index = task.space.values([self.steps])
        self.features, self.columns = vectors[index], np.flatnonzero(task.space.is_tracked)
        self.states = StateLayout.of(task).allocate(1)
        self.states.weights[0] = self.weights[self.columns]
        self.memory, self.tracked = self.states.memory[0], self.states.tracked
        kinds = type(task.agent), tuple(type(each) for each in task.space.trackers)
        self.learner, self.designer, birth = rules_of(*kinds), designer_of(*kinds), birth_in(task, self.world)
        self.designer.adopt(self.memory, self.weights, birth.untried)
        with np.errstate(over="ignore"):
            self.learner.begin(*self._whose, birth._replace(untried=birth.untried @ self.weights), np.uint64(0))

    @property
    def _whose(self):
        return self.agent, self.states, 0

    def chances(self, o):
        out = np.zeros(len(self.world.actions))
        self.agent.probabilities(self.memory, o, out)
        return out

    def describe(self, taken):
        """Of a transition of the world: the observation, action, fitness, discount and next observation."""
        steps, ends = self.steps, self.world.terminal[self.steps.next_state[taken]]
        before, after = self.seen[steps.state[taken]], self.seen[steps.next_state[taken]]
        return int(before), int(steps.action[taken]), steps.fitness[taken], 1.0 - ends, int(after)

    def take(self, taken):
        """Gives the reward."""
        self.t += 1
        o, a, fitness, discount, o_t = self.describe(taken)
        step = Experience(self.t, o, a, self.features[taken] @ self.weights, discount, o_t)
        fixed = self.designer.oversee(*self._whose, step, Oversight(self.features[taken], self.columns, fitness))
        return self.learner.learn(*self._whose, step._replace(fixed_reward=fixed))

    def wander(self, count, seed=0, at_random=0.0):
        """Yields each transition before it is taken."""
        rng, phase, actions = np.random.default_rng(seed), self.steps.phase, len(self.world.actions)
        state = rng.choice(len(self.seen), p=self.world.start)
        for _ in range(count):
            action = rng.choice(actions, p=(1 - at_random) * self.chances(self.seen[state]) + at_random / actions)
            outcomes = np.arange(*phase.offsets[state * actions + action :][:2])
            yield (taken := rng.choice(outcomes, p=phase.probability[outcomes]))
            self.take(taken)
            state = phase.next_state[taken]
            state = rng.choice(len(self.seen), p=self.world.start) if self.world.terminal[state] else state
