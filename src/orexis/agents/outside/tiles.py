"""SARSA(λ) with replacing traces over hashed tiles (Sutton and Barto 2018, sections 9.5.4 and 12.7)."""

import math
from collections.abc import Callable
from itertools import product
from typing import Annotated, Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pydantic import Field

from orexis.core.arrays import Doubles, Integers
from orexis.core.compiling import kernel
from orexis.core.errors import InputError
from orexis.core.random_streams import draw
from orexis.core.settings import Probability, Settings
from orexis.worlds.environments.source import Env
from orexis.worlds.environments.terms import NO_BOUND

MOST_COORDINATES = 12
MOST_ACTIONS = 81
_ROWS = 2**17
_TRAIL = 64  # the most steps that a trace lasts
_FAINTEST = 0.01
_ADVICE = "Give a learner of your own, or orexis.StableBaselines, which is --set agent.kind=ppo on the command line."


class TileCoder(Settings):
    """A small learner for a few coordinates, each cut into `tiles` by each of `tilings`. It gives its greedy policy.

    Discrete observations are kept exact. Each coordinate of a continuous action takes its bounds or their middle.
    """

    kind: str = "tiles"
    alpha: Probability = 0.3
    epsilon: Probability = 0.05
    gamma: Probability = 0.99
    trace: Probability = 0.9
    tilings: Annotated[int, Field(strict=True, ge=1, le=64)] = 8
    tiles: Annotated[int, Field(strict=True, ge=1, le=1_000)] = 8

    def check(self, env: Env) -> None:
        _bounds(env.observation_space)
        _actions(env.action_space)

    def __call__(self, env: Env, seed: int, steps: int) -> Callable[[Any], Any]:
        bounds, actions = _bounds(env.observation_space), _actions(env.action_space)
        flat, rng = _flattener(env.observation_space), np.random.default_rng([seed, 1])
        q, visited = np.zeros((_ROWS, len(actions))), np.zeros((_ROWS, len(actions)), np.int64)
        active, values = np.zeros(self.tilings, np.int64), np.zeros(len(actions))
        trail = np.zeros((_TRAIL, self.tilings + 1), np.int64)
        rate, decay = self.alpha / self.tilings, self.gamma * self.trace

        def choose(observation: Any, epsilon: float) -> int:
            return _choose(flat(observation), bounds, self.tiles, q, active, values, epsilon, rng.random())

        a_t, age = choose(env.reset(seed=seed)[0], self.epsilon), 0
        for t in range(1, steps + 1):
            trail[t % _TRAIL, :-1], trail[t % _TRAIL, -1], q_tm1, age = active, a_t, values[a_t], age + 1
            o_t, r_t, terminated, truncated, _ = env.step(actions[a_t])
            a_t = choose(o_t, self.epsilon)
            error = float(r_t) + (0.0 if terminated else self.gamma * values[a_t]) - q_tm1
            _learn(q, visited, trail, t, age, rate * error, decay)
            if terminated or truncated:
                a_t, age = choose(env.reset()[0], self.epsilon), 0
            else:
                values[a_t] = _value(q, active, a_t)  # as it is after learning
        return lambda observation: actions[choose(observation, 0.0)]


@kernel
def _value(q: Doubles, active: Integers, action: int) -> float:
    total = 0.0
    for row in active:
        total += q[row, action]
    return total


@kernel
def _choose(
    x: Doubles,
    bounds: Doubles,
    tiles: int,
    q: Doubles,
    active: Integers,
    values: Doubles,
    epsilon: float,
    uniform: float,
) -> int:
    """Fills `active` with a row for each tiling and `values` by action, and acts ε-greedily, with ties at random."""
    for a in range(len(values)):
        values[a] = 0.0
    for tiling in range(len(active)):
        key = np.uint64(tiling)
        for i in range(len(x)):
            low, high, place = bounds[i, 0], bounds[i, 1], x[i]
            if low < high:
                share = (place - low) / (high - low) if high - low < math.inf else 0.5 + math.atan(place) / math.pi
                place = share * tiles + (tiling * (2 * i + 1) % len(active)) / len(active)
            key = draw(draw(key, np.uint64(1)), np.uint64(math.floor(place)))
        active[tiling] = key % np.uint64(len(q))
        for a in range(len(values)):
            values[a] += q[active[tiling], a]

    if uniform < epsilon:
        return int(uniform / epsilon * len(values))
    best, ties = -math.inf, 0
    for value in values:
        best, ties = (value, 1) if value > best else (best, ties + (value == best))
    pick = int((uniform - epsilon) / (1 - epsilon) * ties)
    for a in range(len(values)):
        pick -= values[a] == best
        if pick < 0:
            return a
    return 0


@kernel
def _learn(q: Doubles, visited: Integers, trail: Integers, t: int, age: int, change: float, decay: float) -> None:
    """A tile's trace is that of its last visit in the episode, which is `age` steps old."""
    trace = 1.0
    for then in range(t, t - min(age, len(trail)), -1):
        action = trail[then % len(trail), -1]
        for row in trail[then % len(trail), :-1]:
            if visited[row, action] <= then:
                visited[row, action] = then
                q[row, action] += change * trace
        trace *= decay
        if trace < _FAINTEST:
            break


def _leaves(space: spaces.Space[Any]) -> list[Any]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return [
            leaf for each in (space.values() if isinstance(space, spaces.Dict) else space) for leaf in _leaves(each)
        ]
    return [space]


def _bounds(space: spaces.Space[Any]) -> Doubles:
    """A row for each coordinate. One that is kept exact has equal bounds."""
    leaves = _leaves(space)
    if any(each.shape is None for each in leaves) or sum(math.prod(x.shape) for x in leaves) > MOST_COORDINATES:
        raise InputError(f"The tile coder takes observations of at most {MOST_COORDINATES} numbers. {_ADVICE}")
    pairs = [(x.low, x.high) if isinstance(x, spaces.Box) else np.zeros((2, *x.shape)) for x in leaves]
    bounds = np.vstack([np.column_stack([np.ravel(each) for each in pair]) for pair in pairs]).astype(np.float64)
    return np.where(np.abs(bounds) > NO_BOUND, np.copysign(np.inf, bounds), bounds)


def _flattener(space: spaces.Space[Any]) -> Callable[[Any], Doubles]:
    if not isinstance(space, spaces.Dict | spaces.Tuple):
        return lambda observation: np.array(observation, np.float64).ravel()
    parts = [(x, _flattener(space[x])) for x in (space if isinstance(space, spaces.Dict) else range(len(space)))]  # type: ignore[index]
    return lambda observation: np.concatenate([flat(observation[key]) for key, flat in parts])


def _actions(space: spaces.Space[Any]) -> list[int] | list[NDArray[Any]]:
    if isinstance(space, spaces.Discrete) and space.n <= MOST_ACTIONS:
        return list(range(space.start, space.start + space.n))
    if isinstance(space, spaces.Box) and space.is_bounded() and space.low.size <= math.log(MOST_ACTIONS + 1, 3):
        levels = np.linspace(space.low.ravel(), space.high.ravel(), 3).T
        return [np.array(each, space.dtype).reshape(space.shape) for each in product(*levels)]
    raise InputError(f"The tile coder takes up to {MOST_ACTIONS} actions, or 4 bounded numbers, not {space}. {_ADVICE}")
