"""The laws of Abel et al. 2025, on random joints with uneven alphabets and impossible histories."""

import math

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import names

import orexis
from orexis import empowerment, plasticity


def close(value):
    return pytest.approx(value, abs=1e-9)


def random_joint(shape, seed, sharpness, blind_agent=False):
    """Each symbol's chances are drawn afresh for every history. A blind agent's ignore the observations."""
    rng, joint = np.random.default_rng(seed), np.ones(())
    for axis, size in enumerate(shape):
        history = [1 if blind_agent and axis % 2 == 0 and i % 2 else each for i, each in enumerate(shape[:axis])]
        weights = rng.random((*history, size))
        weights = np.where(weights < 0.4 * weights.max(axis=-1, keepdims=True), 0, weights) if sharpness else weights
        weights **= 1 + sharpness
        joint = joint[..., None] * weights / weights.sum(axis=-1, keepdims=True)
    return joint


@st.composite
def interactions(draw, blind_agent=False):
    """A joint, an interval of observations and one of actions."""
    steps = draw(st.sampled_from([1, 2, 3, 3, 4, 4]))
    shape = draw(st.lists(st.sampled_from([2, 2, 2, 3, 1]), min_size=2 * steps, max_size=2 * steps))
    joint = random_joint(shape, draw(st.integers(0, 2**32)), draw(st.sampled_from([0, 1, 8])), blind_agent)
    intervals = st.sampled_from([(a, b) for b in range(steps, 0, -1) for a in range(1, b + 1)])
    return joint, draw(intervals), draw(intervals)


@given(interactions())
def test_each_term_follows_the_definition(interaction):
    joint, o, a = interaction
    lives = oracle.lives_of(joint)
    for found, expected in (
        (plasticity(joint, o, a), oracle.directed(lives, "O", o, "A", a, delay=1)),
        (empowerment(joint, a, o), oracle.directed(lives, "A", a, "O", o, delay=0)),
    ):
        assert {step: term.value for step, term in found.terms.items()} == close(expected)
        assert found.value == found.low == found.high == close(sum(expected.values()))


@given(interactions())
def test_whole_intervals_give_masseys_directed_information(interaction):
    joint = interaction[0]
    n, lives = joint.ndim // 2, oracle.lives_of(joint)
    massey = sum(oracle.information(lives, names("A", 1, i), [("O", i)], names("O", 1, i - 1)) for i in range(1, n + 1))
    assert empowerment(joint, (1, n), (1, n)).value == close(massey)


@given(interactions())
def test_a_source_after_its_target_has_no_influence(interaction):
    joint, (first, last), _ = interaction
    assert plasticity(joint, (first, last), (1, first)).value == 0
    if first > 1:
        assert empowerment(joint, (first, last), (1, first - 1)).value == 0


@given(interactions(), st.sampled_from([plasticity, empowerment]))
def test_the_parts_of_either_interval_add_up(interaction, measure):
    joint, (a, b), (c, d) = interaction

    def value(*intervals):
        return measure(joint, *intervals).value

    for cut in range(a, b):
        assert value((a, cut), (c, d)) + value((cut + 1, b), (c, d)) == close(value((a, b), (c, d)))
    for cut in range(c, d):
        assert value((a, b), (c, cut)) + value((a, b), (cut + 1, d)) == close(value((a, b), (c, d)))


@given(interactions())
def test_the_two_measures_sum_to_the_mutual_information(interaction):
    joint, (a, b), (c, d) = interaction
    past = names("A", 1, c - 1) + names("O", 1, a - 1)
    mutual = oracle.information(oracle.lives_of(joint), names("A", c, d), names("O", a, b), past)
    assert empowerment(joint, (c, d), (a, b)).value + plasticity(joint, (a, b), (c, d)).value == close(mutual)


@given(interactions())
def test_the_agents_empowerment_is_the_worlds_plasticity_and_the_reverse(interaction):
    joint, (a, b), (c, d) = interaction
    swapped = joint[None, ..., None]  # the world acts, one step late, and sees the agent's actions
    mirror = orexis.profile(joint, observations=(a, b), actions=(c, d)).mirror
    assert plasticity(swapped, (c, d), (a + 1, b + 1)).value == close(empowerment(joint, (c, d), (a, b)).value)
    assert empowerment(swapped, (a + 1, b + 1), (c, d)).value == close(plasticity(joint, (a, b), (c, d)).value)
    assert mirror["plasticity"].value == close(plasticity(swapped, (c, d), (a + 1, b + 1)).value)
    assert mirror["empowerment"].value == close(empowerment(swapped, (a + 1, b + 1), (c, d)).value)


@given(interactions())
def test_the_sum_stays_within_the_dilemmas_bound_and_empowerment_under_its_ceiling(interaction):
    joint, (a, b), (c, d) = interaction
    m = math.log2(min(math.prod(joint.shape[1::2][a - 1 : b]), math.prod(joint.shape[0::2][c - 1 : d])))
    found = orexis.profile(joint, observations=(a, b), actions=(c, d))
    assert found.bound == close(m)
    assert found.plasticity.by_step[:, 0].sum() + found.empowerment.by_step[:, 0].sum() <= m + 1e-9
    assert found.empowerment.value <= found.ceiling.value + 1e-9


@given(interactions(blind_agent=True))
def test_an_agent_that_ignores_what_it_sees_has_no_plasticity(interaction):
    assert plasticity(*interaction).value == close(0)


@given(
    st.sampled_from([("constant", {"agent.action": 1}), ("random", {}), ("open-loop", {"agent.epsilon": 0.3})]),
    st.lists(st.floats(0, 1), min_size=2, max_size=2),
    st.floats(0, 1),
    st.lists(st.integers(1, 5), min_size=4, max_size=4),
)
def test_constant_random_and_open_loop_agents_have_no_plasticity(agent, arms, swap, ends):
    pair = orexis.Interaction(agent[0], "bandit", settings=agent[1] | {"world.arms": arms, "world.swap": swap})
    assert plasticity(pair, sorted(ends[:2]), sorted(ends[2:])).value == close(0)


@given(interactions())
def test_an_agent_and_a_world_as_functions_give_what_their_joint_gives(interaction):
    joint, o, a = interaction

    def next_chances(history, *action):
        rest = joint[(*np.ravel(history).astype(int), *action)]
        return rest.reshape(len(rest), -1).sum(axis=1) / rest.sum()

    found = orexis.profile(orexis.Interaction(next_chances, next_chances), observations=o, actions=a)
    assert found.plasticity.value == close(plasticity(joint, o, a).value)
    assert found.empowerment.value == close(empowerment(joint, a, o).value)
