import json
import math

import numpy as np
import pytest
from by_hand import Life
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.stats import entropy
from typer.testing import CliRunner

import orexis
from orexis.app.cli.main import app

LEARNED, GAIN = orexis.LearnedEmpowerment, orexis.EmpowermentGain
FORAGING = orexis.load_task("foraging", {"world.slip": 0.4})
# Four buttons of a random toy, and two ways to walk off.
NOISY_CORNER = np.block([[np.full((4, 4), 0.25), np.zeros((4, 2))], [np.zeros((2, 4)), np.eye(2)]])


def learn(steps, observations, actions):
    """The learned empowerment of observation 0 after each of some pairs of an action and its outcome there."""
    state, bits = np.zeros(LEARNED().shape(orexis.Sizes(observations, actions, observations))), []
    for t, (action, outcome) in enumerate(steps, 1):
        LEARNED.update(state, t, 0, action, outcome)
        bits.append(LEARNED.value(state, t + 1, 1, 0, 0))
    return np.array(bits)


def tried(channel, count, seed=0):
    rng, (actions, observations) = np.random.default_rng(seed), np.shape(channel)
    return [(t % actions, int(rng.choice(observations, p=channel[t % actions]))) for t in range(count)]


@given(st.lists(st.integers(0, 3), min_size=1, max_size=40), st.integers(4, 50))
def test_actions_with_outcomes_of_their_own_have_a_closed_form(actions, observations):
    """Each counts for the chance that its other tries give to its outcome."""
    worth = sum((n - 1 + 1 / observations) / n for n in np.bincount(actions) if n)
    bits = learn(zip(actions, actions, strict=True), observations, 4)[-1]
    assert bits == pytest.approx(max(math.log2(worth), 0), abs=1e-9)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=40), st.integers(1, 50))
def test_a_dead_toy_never_seems_controllable(actions, observations):
    assert learn([(action, 0) for action in actions], observations, 4).max() == 0


def test_a_random_toy_hardly_does_where_plain_counts_are_fooled():
    ours, plain = [], []
    for seed in range(30):
        steps, counts = tried(np.full((4, 4), 0.25), 200, seed), np.zeros((4, 4))
        np.add.at(counts, tuple(np.transpose(steps[:12])), 1)
        ours.append(learn(steps, 4, 4))
        plain.append(orexis.channel_capacity(counts / 3).value)
    assert np.mean(plain) > 0.8
    assert np.mean(ours, axis=0).max() < 0.12
    assert np.mean(ours, axis=0)[-1] < 0.002


@pytest.mark.parametrize(
    ("channel", "capacity"),
    [
        ([[0.9, 0.1], [0.1, 0.9]], 0.531004),
        ([[1, 0], [0.5, 0.5]], math.log2(5 / 4)),
        ([[0.7, 0.3, 0], [0, 0.3, 0.7]], 0.7),
        (NOISY_CORNER, math.log2(3)),
        ([[0.6, 0.3, 0.1], [0.1, 0.7, 0.2], [0.3, 0.4, 0.3], [0, 0.2, 0.8]], None),
    ],
)
def test_it_reaches_the_capacity(channel, capacity):
    """Outcomes come in their exact proportions, in a random order."""
    counts = np.round(np.array(channel) * 600).astype(int)
    steps = np.random.default_rng(0).permutation(np.repeat(list(np.ndindex(counts.shape)), counts.ravel(), axis=0))
    capacity = capacity or orexis.channel_capacity(channel).value
    assert capacity - 0.008 < learn(steps.tolist(), *counts.shape[::-1])[-1] < capacity


def test_noise_does_not_pass_for_control_beside_real_control():
    bits = np.mean([learn(tried(NOISY_CORNER, 60, seed), 6, 6) for seed in range(20)], axis=0)
    assert 1.2 < bits.max() < math.log2(3)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 3)), max_size=60))
def test_it_never_passes_the_cross_validated_capacity(steps):
    steps, counts = [(0, 0), (1, 1), *steps], np.zeros((2, 4))
    np.add.at(counts, tuple(np.transpose(steps)), 1)
    rows = counts / counts.sum(axis=1, keepdims=True)
    surprise = -(rows * np.log2((np.maximum(counts, 1) - 0.75) / counts.sum(axis=1, keepdims=True))).sum(axis=1)
    best = minimize_scalar(lambda p: [p, 1 - p] @ surprise - entropy([p, 1 - p] @ rows, base=2), bounds=(0, 1))
    assert learn(steps, 4, 2)[-1] <= max(-best.fun, 0) + 1e-6


def test_an_action_that_starts_to_work_is_noticed():
    useless = [(0, 0), (1, 1), (2, 0), (0, 0), (1, 1), (2, 1)] * 20
    bits = learn(useless + [(0, 0), (1, 1), (2, 2)] * 360, 3, 3)
    assert bits[-1] == pytest.approx(orexis.channel_capacity([[1, 0, 0], [0, 1, 0], [0.05, 0.05, 0.9]]).value, abs=0.01)


@pytest.mark.parametrize("sees", [None, "cell"])
def test_the_gains_at_an_observation_add_up_to_its_empowerment(sees):
    gain, level = (Life(orexis.load_task(FORAGING, agent="random", features=[x(sees)]), [1]) for x in (GAIN, LEARNED))
    walk, percepts, totals = Life(gain.task, [0]), gain.world.percepts, {}
    for taken in walk.wander(400):
        o, *_, o_t = walk.describe(taken)
        before, after = (getattr(percepts[each], sees or "", each) for each in (o, o_t))
        assert level.take(taken) == pytest.approx(totals.get(after, 0), abs=1e-9)
        totals[before] = totals.get(before, 0) + gain.take(taken)
    assert max(totals.values()) > 0.3


def test_a_planner_expects_the_gain_that_each_step_would_bring_and_changes_nothing_by_asking():
    planner, walker = (
        Life(orexis.load_task(FORAGING, given, agent=agent, features=["empowerment-gain"]), [1])
        for agent, given in (("planner", {"agent.depth": 0}), ("random", {}))
    )
    counts = np.zeros((15, 5, 15))
    for taken in walker.wander(120):
        planner.take(taken)
        o, a, *_, o_t = walker.describe(taken)
        counts[o, a, o_t] += 1
    state = walker.tracked[0][0]
    assert np.array_equal(planner.tracked[0][0], state)

    model, gains = np.where(counts.any(axis=2, keepdims=True), counts, np.eye(15)[:, None]), np.zeros(counts.shape)
    for o, a, o_t in np.argwhere(model):
        GAIN.update(after := state.copy(), 121, o, a, o_t)
        gains[o, a, o_t] = LEARNED.value(after, 122, 0, 0, o) - LEARNED.value(state, 121, 0, 0, o)
    assert gains.max() > 0.1
    assert planner.memory["q"] == pytest.approx((model * gains).sum(axis=2) / model.sum(axis=2), abs=1e-12)


def test_the_command_line_takes_both_by_name():
    features = 'reward.features=["fitness", "learned-empowerment", { kind = "empowerment-gain", sees = ["cell"] }]'
    run = CliRunner().invoke(app, ["check", "foraging", "--set", features, "--json"])
    assert json.loads(run.stdout)["reward_names"] == ["fitness", "learned empowerment", "empowerment gain, by cell"]
