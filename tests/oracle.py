"""The definitions by brute force, sharing no code with Orexis.

A distribution is a list of (probability, life), and a life maps names such as ("A", 3) to values. ("given", 0) is what
every term is conditioned on.
"""

import math
from collections import defaultdict

import numpy as np


def names(stream, first, last):
    return [(stream, t) for t in range(first, last + 1)]


def entropy(lives, wanted):
    marginal = defaultdict(float)
    for chance, life in lives:
        marginal[tuple(life.get(name) for name in [("given", 0), *wanted])] += chance
    return -sum(p * math.log2(p) for p in marginal.values() if p)


def information(lives, x, y, given):
    """I(x; y | given)."""
    return entropy(lives, x + given) + entropy(lives, y + given) - entropy(lives, x + y + given) - entropy(lives, given)


def directed(lives, x, sources, y, targets, delay):
    """Each step's term of I(x[a:b] → y[c:d])."""
    (a, b), (c, d) = sources, targets
    return {
        i: information(lives, names(x, a, min(b, i - delay)), [(y, i)], names(x, 1, a - 1) + names(y, 1, i - 1))
        for i in range(max(a + delay, c), d + 1)
    }


def lives_of(joint):
    axes = [(stream, t + 1) for t in range(joint.ndim // 2) for stream in "AO"]
    return [(chance, dict(zip(axes, index, strict=True))) for index, chance in np.ndenumerate(joint)]


def unrolled(births, step, steps):
    """`births` has (probability, what is given, state). `step(state, t)` yields (probability, streams, next state)."""
    lives = [(chance, {("given", 0): given}, state) for chance, given, state in births]
    for t in range(1, steps + 1):
        lives = [
            (chance * p, life | {(stream, t): value for stream, value in streams.items()}, reached)
            for chance, life, state in lives
            for p, streams, reached in step(state, t)
            if p
        ]
    return [(chance, life) for chance, life, _ in lives]


def greedy(q):
    return tuple(a for a, value in enumerate(q) if value == max(q))


def epsilon_greedy(epsilon):
    return lambda q, last: [epsilon / len(q) + (1 - epsilon) * (a in greedy(q)) / len(greedy(q)) for a in range(len(q))]


def softmax(beta, stickiness):
    def choose(q, last):
        weights = [math.exp(beta * value + stickiness * (a == last)) for a, value in enumerate(q)]
        return [each / sum(weights) for each in weights]

    return choose


def bandit_lives(choose, steps, arms=(0.4, 0.7), swap=0.0, alpha=0.1, initial=0.0, rewards=(0, 1)):
    """Streams: the greedy policy P, the action A, the observation O and the reward R."""

    def step(state, t):
        q, last, pays = state
        for a, chance in enumerate(choose(q, last)):
            for o, likelihood in enumerate([1 - pays[a], pays[a]]):
                learned = (*q[:a], q[a] + alpha * (rewards[o] - q[a]), *q[a + 1 :])
                streams = {"P": greedy(q), "A": a, "O": o, "R": rewards[o]}
                yield chance * likelihood * (1 - swap), streams, (learned, a, pays)
                yield chance * likelihood * swap, streams, (learned, a, pays[::-1])

    return unrolled([(1.0, None, ((initial,) * len(arms), None, tuple(arms)))], step, steps)
