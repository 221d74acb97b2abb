"""The loop that lives out lifetimes, which is compiled for a processor's thread or a GPU's.

One life is a chain of dependent loads, which leaves most of a core idle. So several lives, the lanes, advance
together, and each part of a step is done for all lanes before the next part.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from orexis.agents.tabular.agent import Agent, Memory
from orexis.core.arrays import Doubles, Flags, Integers, Records, Unsigned
from orexis.core.compiling import inlined, record, spliced
from orexis.core.random_streams import draw, to_uniform
from orexis.simulation.compiled.alias import sample
from orexis.simulation.compiled.learner_states import Birth, LearnerStates, LearnerType, wipe
from orexis.simulation.compiled.rules import NO_DESIGNER, Experience, Oversight, designer_of, rules_of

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
        ("uniform", np.float64, (ahead,)),
        ("bits", np.uint32, (ahead,)),
    )


class KernelType(NamedTuple):
    """All that the compiled code depends on."""

    learner: LearnerType
    actions: int
    episodic: bool


class WorldTables(NamedTuple):
    """As in `Tables`."""

    offsets: Integers
    outcomes: Records
    seen: Integers
    events: Records


class FeatureTables(NamedTuple):
    of_events: Doubles  # by event and weight
    births: Birth  # each part by world
    tracked_columns: Integers  # which weights are the trackers'


class KernelTables(NamedTuple):
    world: WorldTables
    features: FeatureTables


class Plan(NamedTuple):
    """Life is cut into stages, at each change of phase and wherever fitness is to be noted."""

    ends: Integers  # by stage, the number of steps lived at its end
    column: Integers  # by stage, where to note fitness at its end, or -1
    block: Unsigned  # by world and stage, the first state of the block in force
    episode_steps: np.uint64
    test_episodes: int
    scored_episodes: np.uint64


class Jobs(NamedTuple):
    """A job is one lifetime of one candidate. Each array is indexed by job."""

    weights: Doubles
    settings: Records
    keys: Unsigned
    worlds: Integers


class Lived(NamedTuple):
    """By job, and then as noted. What isn't wanted has no columns."""

    fitness: Doubles  # by the plan's column
    learned: Doubles  # the weights that a designer ended with
    trace: Records  # by step


class Lanes(NamedTuple):
    """One thread's own working space, by lane."""

    lanes: Records
    settings: Records


class Workspace(NamedTuple):
    """The larger part of the working space, which threads may share. A thread's lanes are the rows from its `base`."""

    states: LearnerStates
    rewards: Doubles  # by event
    untried: Doubles  # for a planner, the rewards that it expects at birth


@cache
def build_loop(kernel_type: KernelType, most: int) -> Callable[..., None]:
    """A function that lives some jobs to their end together, in up to `most` lanes."""
    agent, trackers, _ = kernel_type.learner
    begin, act, learn = rules_of(agent, trackers)
    adopt, oversee, report = designer = designer_of(agent, trackers)
    width, ahead = u64(kernel_type.actions), u64(lane_type(most)["uniform"].shape[0])
    episodic, is_designed, is_single = kernel_type.episodic, designer is not NO_DESIGNER, most == 1

    @inlined
    def test(
        world: WorldTables, plan: Plan, lane: np.record, settings: Agent, memory: Memory, key: np.uint64, stop: Flags
    ) -> None:
        offsets, outcomes, seen, events = world
        for episode in range(plan.test_episodes):
            stream = draw(key, u64(episode))
            state = outcomes[sample(offsets, outcomes, lane.block * width, draw(stream, u64(0)))].state
            for t in range(plan.episode_steps):
                bits = draw(stream, u64(t + 1))
                action = act(settings, memory, u64(seen[state]), to_uniform(bits), width)
                outcome = outcomes[sample(offsets, outcomes, state * width + action, bits)]
                state = outcome.state
                lane.fitness += events[outcome.event].fitness
                if events[outcome.event].discount == 0 or stop[0]:
                    break
            if stop[0]:
                break

    @inlined
    def start_episode(world: WorldTables, plan: Plan, lane: np.record, key: np.uint64, t: int) -> None:
        offsets, outcomes, seen, _ = world
        bits = draw(draw(key, _STARTS), lane.episode)
        lane.state = outcomes[sample(offsets, outcomes, lane.block * width, bits)].state
        lane.seen, lane.deadline = seen[lane.state], u64(t) + plan.episode_steps

    @inlined
    def init(features: FeatureTables, jobs: Jobs, job: int, settings: Agent, workspace: Workspace, row: int) -> None:
        of_events, births, tracked_columns = features
        own, born_in = jobs.weights[job], jobs.worlds[job]
        _weigh(of_events, own, workspace.rewards[row])
        _weigh(births.untried[born_in], own, workspace.untried[row])
        states = workspace.states
        for k in range(len(tracked_columns)):
            states.weights[row, k] = own[tracked_columns[k]]
        wipe(states.words, row)
        adopt(states.memory[row], own, births.untried[born_in])
        birth = Birth(workspace.untried[row], births.views[born_in])
        begin(settings, states, row, birth, draw(jobs.keys[job], _BIRTH))

    @(inlined if is_single else spliced)
    def step(
        world: WorldTables,
        features: FeatureTables,
        own: Lanes,
        workspace: Workspace,
        base: int,
        count: int,
        t: int,
        scored: np.uint64,
    ) -> None:
        offsets, outcomes, seen, events = world
        lanes, settings = own
        states, rewards, _ = workspace
        now = u64(t - 1) % ahead
        if now == 0:
            for i in range(count):
                _draw_ahead(lanes[i], t)
        for i in range(count):
            lane = lanes[i]
            lane.action = act(settings[i], states.memory[base + i], lane.seen, lane.uniform[now], width)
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
                taken = Experience(t, lane.seen, lane.action, lane.reward, discount, lane.arrived)
                truth = Oversight(features.of_events[event], features.tracked_columns, events[event].fitness)
                lane.reward = oversee(settings[i], states, row, taken, truth)
            taken = Experience(t, lane.seen, lane.action, lane.reward, discount, lane.arrived)
            lane.reward, lane.seen = learn(settings[i], states, row, taken), lane.arrived

    def live(
        tables: KernelTables,
        plan: Plan,
        jobs: Jobs,
        lived: Lived,
        own: Lanes,
        workspace: Workspace,
        place: tuple[int, int, int],
        stop: Flags,
    ) -> None:
        """`place` is the first job, the number of jobs and the thread's base."""
        (world, features), (lanes, settings), (first, count, base) = tables, own, place
        scored = plan.scored_episodes
        for i in range(count):
            lane, job = lanes[i], first + i
            lane.key, settings[i], lane.fitness, lane.episode = draw(jobs.keys[job], _STEPS), jobs.settings[job], 0.0, 0
            lane.block = plan.block[jobs.worlds[job], 0]
            init(features, jobs, job, settings[i], workspace, base + i)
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
                    step(world, features, own, workspace, base, 1, t, scored)
                elif count == most:  # a constant, so that the compiler unrolls this copy of the step
                    step(world, features, own, workspace, 0, most, t, scored)
                else:
                    step(world, features, own, workspace, 0, count, t, scored)

                if lived.trace.shape[1]:
                    for i in range(count):
                        lane, noted = lanes[i], lived.trace[first + i, t - 1]
                        noted.outcome, noted.episode, noted.reward = lane.outcome, lane.episode, lane.reward
                if episodic:
                    for i in range(count):
                        lane, key = lanes[i], jobs.keys[first + i]
                        if u64(t) == lane.deadline or lane.discount == 0:
                            tests = draw(draw(key, _TESTS), lane.episode)
                            test(world, plan, lane, settings[i], workspace.states.memory[base + i], tests, stop)
                            lane.episode += u64(1)
                            start_episode(world, plan, lane, key, t)

            if plan.column[stage] >= 0:
                for i in range(count):
                    lived.fitness[first + i, plan.column[stage]] = lanes[i].fitness
        for i in range(count):
            report(workspace.states.memory[base + i], lived.learned[first + i])

    return inlined(live)


@inlined
def _draw_ahead(lane: np.record, t: int) -> None:
    key = lane.key
    for k in range(len(lane.uniform)):
        bits = draw(key, u64(t + k))
        lane.uniform[k], lane.bits[k] = to_uniform(bits), np.uint32(bits & u64(2**32 - 1))


@inlined
def _weigh(features: Doubles, weights: Doubles, rewards: Doubles) -> None:
    for row in range(len(rewards)):
        rewards[row] = 0.0
        for k in range(len(weights)):
            rewards[row] += features[row, k] * weights[k]
