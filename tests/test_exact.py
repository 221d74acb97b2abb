import math
from itertools import product

import numpy as np
import oracle
import pytest
from ring import ring, ring_lives

import orexis
from orexis import InputError, Interaction, empowerment, plasticity

COIN = [0.5, 0.5]
PAIRS = [((1, 4), (1, 4)), ((2, 3), (1, 4)), ((1, 2), (3, 4)), ((3, 4), (2, 2)), ((2, 2), (2, 4)), ((4, 4), (1, 3))]
STREAMS = {"behavioural": ("O", "A"), "cognitive": ("O", "P"), "reward": ("R", "A")}


def assert_agrees(source, lives, kinds=STREAMS):
    for o, a in PAIRS:
        expected = sum(oracle.directed(lives, "A", a, "O", o, delay=0).values())
        assert empowerment(source, a, o, method="exact").value == pytest.approx(expected, abs=1e-9)
        for kind in kinds:
            expected = sum(oracle.directed(lives, STREAMS[kind][0], o, STREAMS[kind][1], a, delay=1).values())
            assert plasticity(source, o, a, kind=kind, method="exact").value == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("epsilon", "plastic", "powerful"),
    [
        (0, 0.6840, 0.2197),
        (0.2, 0.3986, 0.1879),
        (0.4, 0.2479, 0.1631),
        (0.6, 0.1220, 0.1460),
        (0.8, 0.0333, 0.1364),
        (1, 0, 0.1333),
    ],
)
def test_the_bandits_reference_values(epsilon, plastic, powerful):
    settings = {"agent.epsilon": epsilon}
    assert round(plasticity("bandit", (1, 3), (2, 5), settings=settings).value, 4) == plastic
    assert round(empowerment("bandit", (1, 3), (2, 5), settings=settings).value, 4) == powerful


@pytest.mark.parametrize(("initial", "late", "early"), [(-1, 0, 0.215), (0, 0.059, 0.220), (1, 0.084, 0.172)])
def test_the_reference_values_for_optimism(initial, late, early):
    settings = {"agent.epsilon": 0, "agent.initial_value": initial}
    assert round(empowerment("bandit", (2, 5), (1, 3), settings=settings).value, 3) == late
    assert round(empowerment("bandit", (1, 3), (2, 5), settings=settings).value, 3) == early


def test_nine_steps_are_exact_by_default():
    found = plasticity("bandit", "1:9", "1:9")
    assert (round(found.value, 6), found.method, found.bound, list(found.terms)) == (
        0.639504,
        "exact",
        9,
        [*range(2, 10)],
    )


@pytest.mark.parametrize(
    ("settings", "choose", "options"),
    [
        ({"world.arms": [0.2, 0.5, 0.9]}, oracle.epsilon_greedy(0.1), {"arms": (0.2, 0.5, 0.9)}),
        ({"world.swap": 0.3, "agent.alpha": 0.5}, oracle.epsilon_greedy(0.1), {"swap": 0.3, "alpha": 0.5}),
        ({"agent.epsilon": 0, "agent.initial_value": 0.5}, oracle.epsilon_greedy(0), {"initial": 0.5}),
        ({"agent.kind": "softmax", "agent.beta": 9, "agent.stickiness": 0.5}, oracle.softmax(9, 0.5), {}),
    ],
    ids=["three arms", "hidden state", "greedy", "softmax"],
)
def test_a_learner_in_a_bandit_agrees_with_brute_force(settings, choose, options):
    lives = oracle.bandit_lives(choose, 4, rewards=(-0.5, 1), **options)
    assert_agrees(Interaction(None, "bandit", reward=[-0.5, 1], settings=settings), lives)


@pytest.mark.parametrize("has_recency", [False, True])
def test_hidden_state_episodes_phases_and_families_agree_with_brute_force(has_recency):
    assert_agrees(Interaction(None, ring(has_recency), reward="mixed"), ring_lives(4, has_recency))


def test_a_function_in_a_built_in_world_matches_the_built_in_agent():
    def stay_or_shift(history):
        if not history:
            return COIN
        arm, seen = history[-1]
        return {arm: 0.9, 1 - arm: 0.1} if seen.payoff else {arm: 0.1, 1 - arm: 0.9}

    own = Interaction(stay_or_shift, "bandit", settings={"world.swap": 0.2})
    built_in = Interaction("win-stay-lose-shift", "bandit", settings={"world.swap": 0.2, "agent.lapse": 0.1})
    for o, a in PAIRS:
        mine, theirs = (orexis.profile(each, observations=o, actions=a) for each in (own, built_in))
        for key in ("plasticity", "empowerment", "bound", "ceiling"):
            assert mine.to_dict()[key] == pytest.approx(theirs.to_dict()[key], abs=1e-9)


def test_a_fixed_reactive_policy_has_behavioural_but_no_cognitive_plasticity():
    def copier(history):
        return {history[-1][1]: 1} if history else COIN

    own = Interaction(copier, lambda history, action: COIN, policy=lambda history: "copy")
    for source in (own, Interaction("win-stay-lose-shift", "bandit", settings={"world.arms": COIN})):
        assert plasticity(source, (1, 4), (1, 4)).value == pytest.approx(3)
        assert plasticity(source, (1, 4), (1, 4), kind="cognitive").value == 0
    assert plasticity("bandit", (1, 4), (1, 4), kind="cognitive").value > 1


def test_reward_plasticity_counts_only_what_the_reward_tells():
    assert plasticity("bandit", (1, 5), (1, 5), kind="reward").value == pytest.approx(
        plasticity("bandit", (1, 5), (1, 5)).value
    )
    # It copies one of four equally likely symbols, and is rewarded for odd ones.
    pair = Interaction(
        lambda history: {history[-1][1] if history else 0: 1},
        lambda history, action: [0.25] * 4,
        reward=lambda history: history[-1][1] % 2,
    )
    assert [plasticity(pair, (1, 2), (1, 3), kind=kind).value for kind in ("behavioral", "reward")] == [4, 2]


def test_histories_that_merge_stay_exact_for_a_thousand_steps():
    pair = Interaction("win-stay-lose-shift", "bandit", settings={"world.arms": [0.1, 0.1]})
    found = plasticity(pair, (1, 1000), (1, 1000))
    assert found.method == "exact"
    assert found.value == pytest.approx(-999 * (0.1 * math.log2(0.1) + 0.9 * math.log2(0.9)))


def test_a_potential_value_is_the_most_that_any_candidate_has():
    agents = {kind: Interaction(kind, "bandit") for kind in ("constant", "random", "q-learning")}
    most = orexis.potential_empowerment(agents, (1, 3), (1, 3))
    assert most.value == max(empowerment(each, (1, 3), (1, 3)).value for each in agents.values())
    assert (most.best, most.candidates["constant"].value) == ("random", 0)
    worlds = [Interaction("win-stay-lose-shift", "bandit", settings={"world.arms": [p, p]}) for p in (0.1, 0.5, 1)]
    most = orexis.potential_plasticity(worlds, (1, 3), (1, 3))
    assert (most.best, most.value) == (1, pytest.approx(2))


def test_a_joint_in_single_precision_or_nested_lists_is_taken():
    joint = np.zeros((2, 2, 2, 2))
    for a, o in product(range(2), repeat=2):
        joint[a, o, o] = 1 / 8
    for given in (joint.astype(np.float32), joint.tolist()):
        assert plasticity(given, (1, 1), (2, 2)).value == pytest.approx(1)


EVEN = np.full((2, 2, 2, 2), 1 / 16)
COINS = Interaction(lambda history: COIN, lambda history, action: COIN)


@pytest.mark.parametrize(
    ("source", "observations", "options", "message"),
    [
        (EVEN, (2, 1), {}, "reversed. Put the earlier step first: 1:2"),
        (EVEN, (0, 1), {}, "Steps count from 1"),
        (EVEN, (1, 3), {}, "past step 2, the joint's last"),
        (EVEN, (1, 1.5), {}, r"a pair \(first, last\)"),
        (EVEN, range(1, 3), {}, r"a pair \(first, last\)"),
        (EVEN, "1-2", {}, "FIRST:LAST"),
        (EVEN * 2, (1, 2), {}, "sums to 2. If it holds weights, divide it by its sum"),
        (EVEN[0] * 2, (1, 1), {}, r"pass joint\[..., None\]"),
        (EVEN * np.nan, (1, 2), {}, "negative or NaN"),
        (EVEN, (1, 2), {"kind": "cognitive"}, "only behavioural"),
        (EVEN, (1, 2), {"method": "particles"}, "Particles need a built-in agent"),
        ({"a": [1]}, (1, 2), {}, "use orexis.measure"),
        ("bandit", (1, 1001), {}, "lengthen it with world.steps"),
        ("bandit", (1, 1000), {"method": "exact"}, "too many histories.*'particles'"),
        ("boxes", (1, 2), {"method": "exact"}, "set agent.initial_spread to 0"),
        (COINS, (1, 40), {}, "too many histories.*Shorten the intervals"),
        (COINS, (1, 2), {"kind": "reward"}, r"reward\(history\)"),
        (Interaction(lambda history: [0.5, 0.6], "bandit"), (1, 2), {}, r"agent returned \[0.5, 0.6\]"),
        (Interaction(lambda history: 1, "bandit"), (1, 2), {}, "must return probabilities"),
        (Interaction(lambda history: {"arm 3": 1}, "bandit"), (1, 2), {}, "Unknown action 'arm 3'"),
        (Interaction("random", lambda history, action: COIN), (1, 2), {}, "needs an agent that is a function"),
    ],
)
def test_a_bad_request_is_refused_with_what_to_do(source, observations, options, message):
    actions = observations if observations in ((1, 40), (1, 1000)) else (1, 2)
    with pytest.raises(InputError, match=message):
        plasticity(source, observations, actions, **options)
