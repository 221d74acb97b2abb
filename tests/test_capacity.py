import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_tasks import task_of

import orexis
from orexis import InputError, capacity, channel_capacity
from orexis.worlds.tabulate import tabulate
from orexis.worlds.world import Life

ROOM = "....\n.#..\n...#\n"
MOVES = [(-1, 0), (1, 0), (0, -1), (0, 1), (0, 0)]


def h(p):
    return -p * math.log2(p) - (1 - p) * math.log2(1 - p)


def bounds_from(inputs, channel):
    """Whatever the inputs, the capacity lies between their mutual information and the largest divergence."""
    with np.errstate(divide="ignore", invalid="ignore"):
        divergence = np.where(channel > 0, channel * np.log2(channel / (inputs @ channel)), 0).sum(axis=1)
    return inputs[inputs > 0] @ divergence[inputs > 0], divergence.max()


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ([[0.9, 0.1], [0.1, 0.9]], 1 - h(0.1)),
        ([[0.7, 0.3, 0], [0, 0.3, 0.7]], 0.7),
        ([[1, 0], [0.5, 0.5]], math.log2(1.25)),
        (np.eye(7)[[0, 0, 1, 2, 2, 2]], math.log2(3)),
        ([[0.2, 0.8]] * 3, 0),
        ([[1]], 0),
    ],
    ids=["symmetric", "erasure", "Z", "repeats and unused outputs", "useless", "trivial"],
)
def test_channels_with_closed_forms(matrix, expected):
    found = channel_capacity(matrix)
    assert found.low - 1e-12 <= expected <= found.high + 1e-12
    assert found.value == pytest.approx(expected, abs=1e-8)


@given(st.sampled_from([1, 2, 5, 40, 600]), st.integers(1, 30), st.sampled_from([0.02, 1, 300]), st.integers(0, 99))
def test_the_best_inputs_prove_their_own_value(rows, columns, evenness, seed):
    channel = np.random.default_rng(seed).dirichlet([evenness] * columns, rows)
    found = channel_capacity(channel)
    low, high = bounds_from(found.inputs, channel)
    assert (found.inputs.sum(), found.value) == pytest.approx((1, low), abs=1e-9)
    assert high - low < 1e-6
    assert found.high - found.low < 1e-8


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0.9, 0.2], [0.1, 0.8]], "row 0 sums to 1.1. Its columns do, so pass its transpose"),
        ([[3, 1], [1, 3]], "Divide each row by its sum"),
        ([[1.5, -0.5]], "negative or NaN"),
        ([0.5, 0.5], "a row for each input"),
        ([[1], [0.5, 0.5]], "rows of equal length"),
    ],
)
def test_a_bad_channel_is_refused(matrix, message):
    with pytest.raises(InputError, match=message):
        channel_capacity(matrix)


@pytest.mark.parametrize("n", [1, 2, 7])
def test_the_open_grid(n):
    drawing = ("." * 15 + "\n") * 15
    assert capacity(drawing, n).map[7, 7] == pytest.approx(math.log2(2 * n**2 + 2 * n + 1))
    # Without waiting, only cells of one colour can be reached, and with feedback every step is seen.
    assert capacity(drawing, n, settings={"world.stay": False}).map[7, 7] == pytest.approx(2 * math.log2(n + 1))
    assert capacity(drawing, n, feedback=True).map[7, 7] == pytest.approx(n * math.log2(5))


@pytest.mark.parametrize(
    ("box", "seen", "expected"),
    [("fixed", False, (5.858, 5.931)), ("pushable", False, (5.931, 5.931)), ("pushable", True, (5.931, 7.788))],
)
def test_klyubins_box_world(box, seen, expected):
    found = capacity("klyubin-box", 5, settings={"world.box": box, "world.box_seen": seen})
    assert (round(found.lowest, 3), round(found.highest, 3)) == expected
    assert found.worlds[0].cells[0, 0] == found.highest


@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_maze_agrees_with_listing_every_sequence(noise):
    cells = [(r, c) for r, line in enumerate(ROOM.split()) for c, mark in enumerate(line) if mark == "."]
    moves = np.zeros((5, len(cells), len(cells)))
    for (a, (down, right)), (i, (r, c)) in product(enumerate(MOVES), enumerate(cells)):
        moves[a, i, cells.index((r + down, c + right)) if (r + down, c + right) in cells else i] = 1
    moves = (1 - noise) * moves + noise * moves.mean(axis=0)
    ends = np.array([x @ y @ z for x, y, z in product(moves, repeat=3)])
    found = capacity(ROOM, 3, settings={"world.noise": noise})
    assert np.isnan(found.map).sum() == 2
    for i, cell in enumerate(cells):
        assert found.map[cell] == pytest.approx(channel_capacity(ends[:, i]).value, abs=1e-8)


@pytest.mark.parametrize(("name", "limit"), [("trapdoor", 0.694242), ("ising", 0.575522)])
def test_the_published_feedback_capacities(name, limit):
    shorter, longer = (capacity(name, steps, feedback=True) for steps in (9, 10))
    assert longer.value - shorter.value == pytest.approx(limit, abs=0.01)
    assert longer.error < 1e-4


def test_feedback_adds_nothing_to_a_channel_without_memory():
    assert capacity("bandit", 4, feedback=True, settings={"world.arms": [0.1, 0.9]}).value == pytest.approx(
        4 * (1 - h(0.1))
    )
    assert capacity("bandit", 4, settings={"world.arms": [0.1, 0.9]}).value == pytest.approx(1 - h(0.1))


def test_hiding_a_part_of_the_state_that_does_nothing_leaves_the_feedback_capacity():
    chances = np.random.default_rng(0).dirichlet([0.5] * 3, (3, 2))

    def rules(hidden, state, action):
        return [
            (p / hidden, s + 3 * k, 0) for s, p in enumerate(chances[state % 3, int(action)]) for k in range(hidden)
        ]

    def solved(hidden):
        world = tabulate("w", "01", {0: 1.0}, {1: lambda *given: rules(hidden, *given)}, lambda state: state % 3)
        return capacity(task_of([world], Life(9)), 4, feedback=True).value

    assert solved(2) == pytest.approx(solved(1), abs=1e-5)


def test_no_agent_passes_the_feedback_capacity():
    settings = {"world.swap": 0.1, "world.arms": [0.1, 0.8]}
    agents = [orexis.Interaction(kind, "bandit", settings=settings) for kind in ("random", "softmax", "q-learning")]
    most = orexis.potential_empowerment(agents, (1, 5), (1, 5)).value
    assert 0.9 < most / capacity("bandit", 5, feedback=True, settings=settings).value <= 1


@pytest.mark.parametrize(
    ("world", "steps", "options", "message"),
    [
        ("maze", 0, {}, "steps must be"),
        ("mase", 2, {}, "Did you mean 'maze'"),
        ("gone.txt", 2, {}, "Can't read gone.txt"),
        ("maze", 2, {"settings": {"agent.alpha": 1}}, "Settings begin with 'world.'"),
        ("maze", 40, {"settings": {"world.noise": 0.1}}, r"Use at most \d+, or the feedback capacity"),
        ("trapdoor", 40, {"feedback": True}, r"Use at most \d+"),
    ],
)
def test_a_bad_request_is_refused(world, steps, options, message):
    with pytest.raises(InputError, match=message):
        capacity(world, steps, **options)
