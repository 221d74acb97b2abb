"""The loop that lives a game's players together. Fixed policies are tables, so only the learners shape its code."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from orexis.core.compiling import inlined, kernel, record
from orexis.core.luck import draw, uniform
from orexis.simulation.compiled.alias import sample
from orexis.simulation.compiled.rules import learner_of, wipe
from orexis.simulation.games.seats import Kind

u64 = np.uint64

# A lifetime's key leads to one stream for each use. Within a use each player has a draw of its own, by its place, so
# that replacing one player leaves the luck of the others as it was.
_MOVES, _OUTCOMES, _BIRTHS, _STARTS = map(u64, range(4))

STEP = record(("outcome", np.uint32), ("episode", np.uint32))


class Lived(NamedTuple):
    """By lifetime, and then as noted. Unless lives are traced, the last two have no steps."""

    fitness: Any  # by stage and player, so far
    trace: Any  # by step
    rewards: Any  # by step and player


class Team(NamedTuple):
    """Each rule is that of all the learners, whose `minds` are a tuple."""

    begin: Callable[..., None]
    act: Callable[..., None]
    learn: Callable[..., None]


@inlined
def _nobody(*anything: Any) -> None:
    pass


@cache
def _team_of(kinds: tuple[Kind, ...]) -> Team:
    if not kinds:
        return Team(_nobody, _nobody, _nobody)
    begin_others, act_others, learn_others = _team_of(kinds[:-1])
    last, (own_act, own_begin, own_learn) = len(kinds) - 1, learner_of(kinds[-1].agent, kinds[-1].trackers)

    @inlined
    def begin(minds: Any, key: Any) -> None:
        begin_others(minds, key)
        brief, memory, tracked, words = minds[last]
        wipe(words, 0)
        own_begin(brief.settings[0], memory[0], tracked, brief.weights, 0, brief.birth, draw(key, brief.place))

    @inlined
    def act(minds: Any, state: Any, key: Any, actions: Any) -> None:
        act_others(minds, state, key, actions)
        brief, memory, _, _ = minds[last]
        luck = uniform(draw(key, brief.place))
        actions[brief.place] = own_act(brief.settings[0], memory[0], brief.seen[state], luck, brief.actions)

    @inlined
    def learn(minds: Any, happened: Any, actions: Any, rewards: Any) -> None:
        learn_others(minds, happened, actions, rewards)
        brief, memory, tracked, _ = minds[last]
        t, state, outcome, discount, arrived = happened
        step = t, brief.seen[state], actions[brief.place], brief.rewards[outcome], discount, brief.seen[arrived]
        rewards[brief.place] = own_learn(brief.settings[0], memory[0], tracked, brief.weights, 0, step)

    return Team(begin, act, learn)


@cache
def build_kernel(kinds: tuple[Kind, ...]) -> Callable[..., None]:
    begin, act, learn = _team_of(kinds)

    def live(game: Any, stages: Any, episode_steps: int, keys: Any, minds: Any, room: Any, out: Any, stop: Any) -> None:
        offsets, outcomes, payoffs, terminal, shape, start, places, seen = game
        actions, rewards, fitness = room
        for life in range(len(keys)):
            key = keys[life]
            begin(minds, draw(key, _BIRTHS))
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
                    act(minds, state, moves, actions)
                    for k in range(len(places)):
                        row = stages.policies[stage, k] + seen[k, state]
                        actions[places[k]] = outcomes[sample(offsets, outcomes, row, draw(moves, places[k]))].value
                    row = state
                    for player in range(len(shape)):
                        row = row * shape[player] + actions[player]
                    outcome = sample(offsets, outcomes, stages.rules[stage] + row, draw(draw(key, _OUTCOMES), u64(t)))
                    arrived = u64(outcomes[outcome].value)
                    learn(minds, (t, state, outcome, 0.0 if terminal[arrived] else 1.0, arrived), actions, rewards)
                    state = arrived

                    for player in range(len(shape)):
                        fitness[player] += payoffs[outcomes[outcome].payoff, player]
                    if out.trace.shape[1]:
                        out.trace[life, t - 1].outcome, out.trace[life, t - 1].episode = outcome, episode
                        for player in range(len(shape)):
                            out.rewards[life, t - 1, player] = rewards[player]
                for player in range(len(shape)):
                    out.fitness[life, stage, player] = fitness[player]

    return kernel(live, variant=str(kinds))
