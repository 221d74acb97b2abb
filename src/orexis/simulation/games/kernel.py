"""The loop that lives a game's players together. Fixed policies are tables, so only the learners shape its code."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from orexis.core.arrays import Doubles, Flags, Index, Records, Unsigned
from orexis.core.compiling import inlined, kernel, record
from orexis.core.random_streams import draw, to_uniform
from orexis.simulation.compiled.alias import sample
from orexis.simulation.compiled.learner_states import LearnerType, wipe
from orexis.simulation.compiled.rules import Experience, rules_of
from orexis.simulation.compiled.tracking import do_nothing
from orexis.simulation.games.seats import Seated
from orexis.simulation.games.tables import Stages, Tables

u64 = np.uint64

# A lifetime's key leads to one stream for each use. Within a use each player has a draw of its own, by its place, so
# that replacing one player leaves the draws of the others as they were.
_MOVES, _OUTCOMES, _BIRTHS, _STARTS = map(u64, range(4))

STEP = record(("outcome", np.uint32), ("episode", np.uint32))


class Lived(NamedTuple):
    """By lifetime, and then as noted. Unless lives are traced, the last two have no steps."""

    fitness: Doubles  # by stage and player, so far
    trace: Records  # by step
    rewards: Doubles  # by step and player


_Happened = tuple[int, Index, Index, float, Index]  # the step, the state, the outcome, the discount and the next state


class Team(NamedTuple):
    """Each rule is that of all the learners, whose `learners` are a tuple."""

    begin: Callable[..., None]
    act: Callable[..., None]
    learn: Callable[..., None]


@cache
def _team_of(types: tuple[LearnerType, ...]) -> Team:
    if not types:
        return Team(do_nothing, do_nothing, do_nothing)
    begin_others, act_others, learn_others = _team_of(types[:-1])
    last, (own_begin, own_act, own_learn) = len(types) - 1, rules_of(types[-1].agent, types[-1].trackers)

    @inlined
    def begin(learners: tuple[Seated, ...], key: np.uint64) -> None:
        begin_others(learners, key)
        brief, states = learners[last]
        wipe(states.words, 0)
        own_begin(brief.settings[0], states, 0, brief.birth, draw(key, brief.place))

    @inlined
    def act(learners: tuple[Seated, ...], state: Index, key: np.uint64, actions: Unsigned) -> None:
        act_others(learners, state, key, actions)
        brief, states = learners[last]
        uniform = to_uniform(draw(key, brief.place))
        actions[brief.place] = own_act(brief.settings[0], states.memory[0], brief.seen[state], uniform, brief.actions)

    @inlined
    def learn(learners: tuple[Seated, ...], happened: _Happened, actions: Unsigned, rewards: Doubles) -> None:
        learn_others(learners, happened, actions, rewards)
        brief, states = learners[last]
        t, state, outcome, discount, arrived = happened
        action, reward = actions[brief.place], brief.rewards[outcome]
        step = Experience(t, brief.seen[state], action, reward, discount, brief.seen[arrived])
        rewards[brief.place] = own_learn(brief.settings[0], states, 0, step)

    return Team(begin, act, learn)


@cache
def build_kernel(types: tuple[LearnerType, ...]) -> Callable[..., None]:
    begin, act, learn = _team_of(types)

    def live(
        game: Tables,
        stages: Stages,
        episode_steps: int,
        keys: Unsigned,
        learners: tuple[Seated, ...],
        scratch: tuple[Unsigned, Doubles, Doubles],
        out: Lived,
        stop: Flags,
    ) -> None:
        offsets, outcomes, payoffs, terminal, shape, start, places, seen = game
        actions, rewards, fitness = scratch
        for life in range(len(keys)):
            key = keys[life]
            begin(learners, draw(key, _BIRTHS))
            for player in range(len(shape)):
                fitness[player] = 0.0
            t, episode, deadline, state = 0, -1, 0, u64(0)
            for stage in range(len(stages.ends)):
                while t < stages.ends[stage]:
                    if stop[0]:
                        return
                    if t == deadline or terminal[state]:
                        episode, deadline = episode + 1, t + episode_steps
                        bits = draw(draw(key, _STARTS), u64(episode))
                        state = u64(outcomes[sample(offsets, outcomes, start, bits)].value)
                    t += 1

                    moves = draw(draw(key, _MOVES), u64(t))
                    act(learners, state, moves, actions)
                    for k in range(len(places)):
                        row = stages.policies[stage, k] + seen[k, state]
                        actions[places[k]] = outcomes[sample(offsets, outcomes, row, draw(moves, places[k]))].value
                    row = state
                    for player in range(len(shape)):
                        row = row * shape[player] + actions[player]
                    outcome = sample(offsets, outcomes, stages.rules[stage] + row, draw(draw(key, _OUTCOMES), u64(t)))
                    arrived = u64(outcomes[outcome].value)
                    learn(learners, (t, state, outcome, 0.0 if terminal[arrived] else 1.0, arrived), actions, rewards)
                    state = arrived

                    for player in range(len(shape)):
                        fitness[player] += payoffs[outcomes[outcome].payoff, player]
                    if out.trace.shape[1]:
                        out.trace[life, t - 1].outcome, out.trace[life, t - 1].episode = outcome, episode
                        for player in range(len(shape)):
                            out.rewards[life, t - 1, player] = rewards[player]
                for player in range(len(shape)):
                    out.fitness[life, stage, player] = fitness[player]

    return kernel(live, variant=str(types))
