"""The loop that lives out lifetimes, which is compiled for a processor's thread or a GPU's.

One life is a chain of dependent loads, which leaves most of a core idle. So several lives, the lanes, advance
together, and each part of a step is done for all lanes before the next part.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from orexis.agents.rewards.trackers import Tracker
from orexis.agents.tabular.agent import Agent
from orexis.core.compiling import inlined, record, spliced
from orexis.core.luck import draw, uniform
from orexis.simulation.compiled.alias import sample
from orexis.simulation.compiled.minds import Birth
from orexis.simulation.compiled.rules import NO_DESIGNER, designer_of, learner_of, wipe

u64 = np.uint64

# A lifetime's key leads to one stream for each use, so no use shifts another's draws.
_STEPS, _BIRTH, _STARTS, _TESTS = map(u64, range(4))

STEP = record(("outcome", np.uint32), ("episode", np.uint32), ("reward", float))


def lane_type(most: int) -> np.dtype[Any]:
    """A life's place, and its coming draws: made many at once, they use vector instructions. A lone life is waiting on
    its own last step anyway, and on a GPU must fit in registers."""
    ahead = 1 if most == 1 else 32
    return record(
        *((name, u64) for name in ("state", "seen", "action", "outcome", "arrived")),
        *((name, np.float64) for name in ("reward", "fitness", "discount")),
        *((name, u64) for name in ("block", "episode", "deadline", "key")),
        ("luck", np.float64, (ahead,)),
        ("bits", np.uint32, (ahead,)),
    )


class Recipe(NamedTuple):
    """All that the compiled code depends on. `layout` describes the records of the agent's memory and settings."""

    agent: type[Agent]
    trackers: tuple[type[Tracker], ...]
    actions: int
    episodic: bool
    layout: str


class Plan(NamedTuple):
    """Life is cut into stages, at each change of phase and wherever fitness is to be noted."""

    ends: Any  # by stage, the number of steps lived at its end
    column: Any  # by stage, where to note fitness at its end, or -1
    block: Any  # by world and stage, the first state of the block in force
    episode_steps: np.uint64
    test_episodes: int
    scored_episodes: np.uint64


class Jobs(NamedTuple):
    """A job is one lifetime of one candidate. Each array is indexed by job."""

    weights: Any
    settings: Any
    keys: Any
    worlds: Any


class Lived(NamedTuple):
    """By job, and then as noted. What isn't wanted has no columns."""

    fitness: Any  # by the plan's column
    learned: Any  # the weights that a designer ended with
    trace: Any  # by step


class Lanes(NamedTuple):
    """One thread's own working space, by lane."""

    lanes: Any
    settings: Any


class Room(NamedTuple):
    """The larger part of the working space, which threads may share. A thread's lanes are the rows from its `base`."""

    memory: Any
    tracked: Any  # a tuple, with each tracker's state and then their views
    words: Any  # a tuple: `memory` and each of `tracked`
    rewards: Any  # by event
    weights: Any  # of the trackers
    untried: Any  # for a planner, the rewards that it expects at birth


@cache
def build_loop(recipe: Recipe, most: int) -> Callable[..., None]:
    """A function that lives some jobs to their end together, in up to `most` lanes."""
    act, begin, learn = learner_of(recipe.agent, recipe.trackers)
    adopt, oversee, report = designer = designer_of(recipe.agent, recipe.trackers)
    width, ahead = u64(recipe.actions), u64(lane_type(most)["luck"].shape[0])
    episodic, is_designed, is_single = recipe.episodic, designer is not NO_DESIGNER, most == 1

    @inlined
    def test(world: Any, plan: Any, lane: Any, settings: Any, memory: Any, key: Any, stop: Any) -> None:
        offsets, outcomes, seen, events = world
        for episode in range(plan.test_episodes):
            stream = draw(key, u64(episode))
            state = outcomes[sample(offsets, outcomes, lane.block * width, draw(stream, u64(0)))].state
            for t in range(plan.episode_steps):
                bits = draw(stream, u64(t + 1))
                action = act(settings, memory, u64(seen[state]), uniform(bits), width)
                outcome = outcomes[sample(offsets, outcomes, state * width + action, bits)]
                state = outcome.state
                lane.fitness += events[outcome.event].fitness
                if events[outcome.event].discount == 0 or stop[0]:
                    break
            if stop[0]:
                break

    @inlined
    def start_episode(world: Any, plan: Any, lane: Any, key: Any, t: int) -> None:
        offsets, outcomes, seen, _ = world
        bits = draw(draw(key, _STARTS), lane.episode)
        lane.state = outcomes[sample(offsets, outcomes, lane.block * width, bits)].state
        lane.seen, lane.deadline = seen[lane.state], u64(t) + plan.episode_steps

    @inlined
    def bear(features: Any, jobs: Any, job: int, settings: Any, room: Any, row: int) -> None:
        of_events, births, tracked_columns = features
        own, born_in = jobs.weights[job], jobs.worlds[job]
        _weigh(of_events, own, room.rewards[row])
        _weigh(births.untried[born_in], own, room.untried[row])
        for k in range(len(tracked_columns)):
            room.weights[row, k] = own[tracked_columns[k]]
        wipe(room.words, row)
        adopt(room.memory[row], own, births.untried[born_in])
        birth = Birth(room.untried[row], births.views[born_in])
        begin(settings, room.memory[row], room.tracked, room.weights, row, birth, draw(jobs.keys[job], _BIRTH))

    @(inlined if is_single else spliced)
    def step(world: Any, features: Any, own: Any, room: Any, base: int, count: int, t: int, scored: Any) -> None:
        offsets, outcomes, seen, events = world
        lanes, settings = own
        memory, tracked, _, rewards, weights, _ = room
        now = u64(t - 1) % ahead
        if now == 0:
            for i in range(count):
                _draw_ahead(lanes[i], t)
        for i in range(count):
            lane = lanes[i]
            lane.action = act(settings[i], memory[base + i], lane.seen, lane.luck[now], width)
        for i in range(count):
            lane = lanes[i]
            lane.outcome = sample(offsets, outcomes, lane.state * width + lane.action, lane.bits[now])
        for i in range(count):
            lane = lanes[i]
            state, event = outcomes[lane.outcome].state, outcomes[lane.outcome].event
            lane.state, lane.arrived, lane.reward = state, seen[state], rewards[base + i, event]
            if episodic:
                lane.discount = events[event].discount
            if not episodic or lane.episode < scored:
                lane.fitness += events[event].fitness
        for i in range(count):
            lane, row = lanes[i], base + i
            discount = lane.discount if episodic else 1.0
            if is_designed:
                event = outcomes[lane.outcome].event
                taken = t, lane.seen, lane.action, lane.reward, discount, lane.arrived
                truth = features[0][event], features[2], events[event].fitness
                lane.reward = oversee(settings[i], memory[row], tracked, weights, row, taken, truth)
            taken = t, lane.seen, lane.action, lane.reward, discount, lane.arrived
            lane.reward, lane.seen = learn(settings[i], memory[row], tracked, weights, row, taken), lane.arrived

    def live(tables: Any, plan: Any, jobs: Any, lived: Any, own: Any, room: Any, place: Any, stop: Any) -> None:
        """`place` is the first job, the number of jobs and the thread's base."""
        (world, features), (lanes, settings), (first, count, base) = tables, own, place
        scored = plan.scored_episodes
        for i in range(count):
            lane, job = lanes[i], first + i
            lane.key, settings[i], lane.fitness, lane.episode = draw(jobs.keys[job], _STEPS), jobs.settings[job], 0.0, 0
            lane.block = plan.block[jobs.worlds[job], 0]
            bear(features, jobs, job, settings[i], room, base + i)
            start_episode(world, plan, lane, jobs.keys[job], 0)

        t = 0
        for stage in range(len(plan.ends)):
            for i in range(count):
                lane, block = lanes[i], plan.block[jobs.worlds[first + i], stage]
                lane.state, lane.block = lane.state - lane.block + block, block

            end = plan.ends[stage]
            while t < end:
                if stop[0]:
                    return
                t += 1
                if is_single:
                    step(world, features, own, room, base, 1, t, scored)
                elif count == most:  # a constant, so that the compiler unrolls this copy of the step
                    step(world, features, own, room, 0, most, t, scored)
                else:
                    step(world, features, own, room, 0, count, t, scored)

                if lived.trace.shape[1]:
                    for i in range(count):
                        lane, noted = lanes[i], lived.trace[first + i, t - 1]
                        noted.outcome, noted.episode, noted.reward = lane.outcome, lane.episode, lane.reward
                if episodic:
                    for i in range(count):
                        lane, key = lanes[i], jobs.keys[first + i]
                        if u64(t) == lane.deadline or lane.discount == 0:
                            tests = draw(draw(key, _TESTS), lane.episode)
                            test(world, plan, lane, settings[i], room.memory[base + i], tests, stop)
                            lane.episode += u64(1)
                            start_episode(world, plan, lane, key, t)

            if plan.column[stage] >= 0:
                for i in range(count):
                    lived.fitness[first + i, plan.column[stage]] = lanes[i].fitness
        for i in range(count):
            report(room.memory[base + i], lived.learned[first + i])

    return inlined(live)


@inlined
def _draw_ahead(lane: Any, t: int) -> None:
    key = lane.key
    for k in range(len(lane.luck)):
        bits = draw(key, u64(t + k))
        lane.luck[k], lane.bits[k] = uniform(bits), np.uint32(bits & u64(2**32 - 1))


@inlined
def _weigh(features: Any, weights: Any, rewards: Any) -> None:
    for row in range(len(rewards)):
        rewards[row] = 0.0
        for k in range(len(weights)):
            rewards[row] += features[row, k] * weights[k]
