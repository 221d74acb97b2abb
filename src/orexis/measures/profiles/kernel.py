"""The compiled loop that lives a life, and at chosen steps runs filters that try to predict it.

A filter is scored by its log-loss, averaged over what could truly happen next. No predictor beats the entropy, so
that is an upper bound. A *guided* filter has the true history among its particles, which makes it the exact predictor
for someone who knows a little more, so its loss is a lower bound. More particles bring the two together.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from orexis.core.arrays import Doubles, Flags, Integers, Records, Unsigned
from orexis.core.compiling import inlined, kernel
from orexis.core.random_streams import draw, to_uniform
from orexis.measures.profiles.definitions import ACTION, OBSERVATION, POLICY, REWARD
from orexis.measures.profiles.dynamics import Tables
from orexis.measures.profiles.filtering import FIRST_PARTICLE, breed, deal, weigh
from orexis.measures.profiles.learners import Learners, profiling_rules_of
from orexis.measures.profiles.lives import be_born, cross_entropy, draw_outcome, expect, foresee, move_on
from orexis.simulation.compiled.learner_states import LearnerType, copy_state

u64 = np.uint64

_STEPS, _BIRTH, _START, _THINNING = map(u64, range(4))
# The first learners and lives. The life waits at a job's start, while a copy of it runs ahead beside the filter.
_LIFE, _AHEAD = map(u64, range(FIRST_PARTICLE))

# An `Entropy` to estimate. It starts after `lived` steps, and its losses go to the columns from `column` on.
_FIELDS = "target", "source", "source_until", "all_until", "lived", "first", "last", "column", "particles", "guided"
JOB = np.dtype([(name, np.int64) for name in _FIELDS], align=True)


class Space(NamedTuple):
    """One thread's working space."""

    lives: Records
    beliefs: Records  # by life, and one spare
    place: Integers  # by state
    own_chances: Doubles  # by action
    foreseen: Records
    predicted: Doubles  # by symbol or action, and last for the true policy
    clues: Records  # one record
    particles: Records
    chances: Doubles  # by particle and action
    free: Integers


class Output(NamedTuple):
    losses: Doubles  # by lifetime and column; left as it was from the step where a filter collapses
    states: Integers  # by lifetime and job, where it started
    work: Integers  # one number, in units of about 8 ns


@cache
def build_kernel(learner_type: LearnerType) -> Callable[..., None]:
    begin, act, probabilities, policy, learn = profiling_rules_of(learner_type)
    is_tracked = bool(learner_type.trackers)

    @inlined
    def step(
        world: Tables, learners: Learners, space: Space, who: np.uint64, key: np.uint64
    ) -> tuple[np.uint64, float]:
        """Gives the outcome's index, and the reward."""
        life = space.lives[who]
        bits, seen = draw(key, u64(life.t)), world.seen[life.state]
        action = act(learners, who, seen, to_uniform(bits), world.actions)
        chosen = draw_outcome(world, life, action, to_uniform(bits << u64(32)))
        reward = learn(learners, who, life.t + 1, seen, world.outcomes[chosen])
        move_on(world, life, space.beliefs[who], world.outcomes[chosen], space.beliefs[2], space.place)
        return chosen, reward

    @inlined
    def consult(world: Tables, learners: Learners, space: Space, count: int, target: int, wanted: np.uint64) -> float:
        """Finds the particles' chances of each action, and predicts an action or a policy. Gives their total weight."""
        total, particles, predicted = 0.0, space.particles, space.predicted
        for j in range(u64(count)):
            if particles[j].weight > 0:
                total += particles[j].weight
                probabilities(learners, FIRST_PARTICLE + j, world.seen[particles[j].state], space.chances[j])
        if target == ACTION:
            for a in range(u64(world.actions)):
                chance = 0.0
                for j in range(u64(count)):
                    chance += particles[j].weight * space.chances[j, a]
                predicted[a] = chance
        elif target == POLICY:
            for j in range(u64(count)):
                if particles[j].weight > 0:
                    particles[j].weight *= policy(learners, FIRST_PARTICLE + j) == wanted
                    predicted[-1] += particles[j].weight
        return total

    @inlined
    def teach(world: Tables, learners: Learners, particles: Records, count: int, t: int, reward: float) -> None:
        """Moves each particle on by its outcome. One whose reward isn't `reward` dies, unless that is NaN."""
        for j in range(u64(count)):
            particle = particles[j]
            if particle.weight > 0:
                outcome = world.outcomes[particle.outcome]
                received = learn(learners, FIRST_PARTICLE + j, t, world.seen[particle.state], outcome)
                particle.state, particle.age = outcome.state, (particle.age + 1) * outcome.ages
                if is_tracked and reward == reward and received != reward:
                    particle.weight = 0.0

    @inlined
    def run(
        world: Tables, learners: Learners, space: Space, job: np.record, key: np.uint64, losses: Doubles, stop: Flags
    ) -> int:
        ahead, clues, particles = space.lives[_AHEAD], space.clues[0], space.particles
        steps, thinning = draw(key, _STEPS), draw(draw(key, _THINNING), u64(job.lived))
        count = work = 0
        cost = 2 + learners.states.words[0].shape[1] // (8 if job.target == POLICY else 64)
        for t in range(job.lived + 1, job.last + 1):
            clues.phase, wanted, foreseen, loss = ahead.phase, u64(0), 0, 0.0
            if t >= job.first:
                probabilities(learners, _AHEAD, world.seen[ahead.state], space.own_chances)
                foreseen, loss = _foresee_target(world, space, job.target, t <= job.all_until)
            if t == job.all_until + 1:
                count = _fork(learners.states.words, space, job.guided)
            if job.target == POLICY:
                wanted = policy(learners, _AHEAD)
            clues.outcome, reward = step(world, learners, space, _AHEAD, steps)
            work += 12 + 2 * foreseen * ahead.believed + count * cost

            if t > job.all_until:
                reward = _gather_clues(world, job, t, reward, is_tracked, clues)
                total = consult(world, learners, space, count, job.target, wanted)
                fitting, children = weigh(world, particles, count, space.chances, clues, space.predicted)
                loss = cross_entropy(space.foreseen, 0, foreseen, space.predicted, total)
                if not (loss < math.inf and fitting > 0):
                    break
                if t < job.last:
                    bits, thins, scale = draw(thinning, u64(t)), children > job.particles, job.particles / fitting
                    spare = deal(particles, count, scale, thins, clues.true, to_uniform(bits), space.free)
                    free = space.free[:spare]
                    count = breed(
                        world, learners.states.words, particles, count, space.chances, clues, thins, bits, free
                    )
                    teach(world, learners, particles, count, t, reward)
                    work += children // 2
            if t >= job.first:
                losses[job.column + t - job.first] = loss
            if stop[0]:
                break
        return work

    def live(
        world: Tables, learners: Learners, space: Space, jobs: Records, keys: Unsigned, out: Output, stop: Flags
    ) -> None:
        """`jobs` are in the order of their starts."""
        life, words = space.lives[_LIFE], learners.states.words[0].shape[1]
        for i in range(len(keys)):
            steps = draw(keys[i], _STEPS)
            begin(learners, _LIFE, world.birth, draw(keys[i], _BIRTH))
            be_born(world, life, space.beliefs[_LIFE], to_uniform(draw(keys[i], _START)))
            for j in range(len(jobs)):
                while life.t < jobs[j].lived and not stop[0]:
                    step(world, learners, space, _LIFE, steps)
                if stop[0]:
                    return
                space.lives[_AHEAD], out.states[i, j] = life, life.state
                copy_state(learners.states.words, _LIFE, _AHEAD)
                for k in range(life.believed):
                    space.beliefs[_AHEAD, k] = space.beliefs[_LIFE, k]
                out.work[0] += run(world, learners, space, jobs[j], keys[i], out.losses[i], stop)
            out.work[0] += 4 * life.t + words

    return kernel(live, variant=learner_type.layout)


@inlined
def _foresee_target(world: Tables, space: Space, target: int, knows_all: bool) -> tuple[int, float]:
    """Lists what the target may truly be at this step, and clears the predictions of it. Gives their number and, if
    the predictor `knows_all`, its loss."""
    life, belief, foreseen, predicted = space.lives[_AHEAD], space.beliefs[_AHEAD], space.foreseen, space.predicted
    count, loss = 0, 0.0
    if target == POLICY:  # the whole past fixes it
        foreseen[0].of, foreseen[0].weight, count = len(predicted) - 1, 1.0, 1
    else:
        for a in range(world.actions):
            first, chance = count, space.own_chances[a]
            if target == ACTION:
                foreseen[count].of, foreseen[count].weight, predicted[a], count = a, chance, chance, count + 1
            else:
                count = foresee(world, life, a, chance, foreseen, count)
                if knows_all:
                    for j in range(first, count):
                        predicted[foreseen[j].of] = 0.0
                    expect(world, life, belief, a, predicted)
            if knows_all:
                loss += cross_entropy(foreseen, first, count, predicted, 1.0)
    for j in range(count):
        predicted[foreseen[j].of] = 0.0
    return count, loss


@inlined
def _gather_clues(world: Tables, job: np.record, t: int, reward: float, is_tracked: bool, clues: np.record) -> float:
    """Notes what the filter is told of the true outcome. Gives the reward if it is told that, and otherwise NaN."""
    outcome, has_source = world.outcomes[clues.outcome], t <= job.source_until
    clues.first, clues.end = 0, world.actions
    if job.target == ACTION:
        clues.first, clues.end = outcome.action, outcome.action + 1
    clues.symbol = outcome.symbol if job.target == OBSERVATION or (job.source == OBSERVATION and has_source) else -1
    told = reward if job.source == REWARD and has_source else math.nan
    clues.reward = math.nan if is_tracked else told  # a tracker's part is known only once a particle has learned
    return told


@inlined
def _fork(words: tuple[Unsigned, ...], space: Space, guided: bool) -> Any:
    """Starts a filter, with a particle for each state that the past leaves possible. Gives their number."""
    life, belief, clues = space.lives[_AHEAD], space.beliefs[_AHEAD], space.clues[0]
    clues.true = -1
    for j in range(life.believed):
        particle = space.particles[j]
        particle.weight, particle.state, particle.age = belief[j].weight, belief[j].of, life.age
        copy_state(words, _AHEAD, FIRST_PARTICLE + u64(j))
        if guided and particle.state == life.state:
            clues.true = j
    return life.believed
