from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from known_rates import PAIRS
from particle_coverage import CASES, MEASURES, pair, trials
from ring import ring

import orexis
from orexis import InputError, Interaction, empowerment, plasticity
from orexis.measures.profiles.curve import _visited
from orexis.measures.profiles.solving import Solver

ALL_MEASURES = MEASURES | {"reward": partial(plasticity, kind="reward")}


@pytest.mark.parametrize("measure", ["plasticity", "empowerment"])
@pytest.mark.parametrize("case", ["Q-learner", "greedy optimist", "win-stay, swaps"])
def test_the_interval_covers_the_exact_value(case, measure):
    exact, covered, width = trials(*CASES[case], MEASURES[measure], 100, precision=0.2, workers=1)
    assert covered >= 90
    assert width < 0.25 * max(exact, 0.05)


@pytest.mark.parametrize("measure", ALL_MEASURES)
@pytest.mark.parametrize(
    "case",
    [
        CASES["Q-learner, late"],
        CASES["win-stay, swaps"],
        (Interaction(None, ring(True), reward="mixed"), (2, 4), (1, 5)),
    ],
    ids=["late", "hidden state", "episodes and a stateful reward"],
)
def test_every_step_agrees_with_enumeration(case, measure):
    source, observations, actions = case
    solve = partial(ALL_MEASURES[measure], source, observations=observations, actions=actions)
    exact, sampled = (
        solve(method="exact").by_step[:, 0],
        solve(method="particles", precision=0.1 if measure == "cognitive" else 0.025),
    )
    value, low, high = sampled.by_step.T
    assert (abs(value - exact) <= high - low + 1e-9).all()
    assert (high - low).sum() < (2 if measure == "cognitive" else 0.5) * max(exact.sum(), 0.05)


def test_too_few_particles_widen_the_interval_instead_of_biasing_it():
    starved = plasticity("bandit", (1, 200), (1, 200), particles=4, precision=0.05)
    assert starved.low < 3.45
    assert starved.high > 3.57
    assert "fell short of the precision" in repr(starved)


@pytest.mark.parametrize(("steps", "reference", "error"), [(50, 1.039, 0.007), (200, 3.51, 0.03)])
def test_the_sampled_reference_values(steps, reference, error):
    found = plasticity("bandit", (1, steps), (1, steps), precision=0.04)
    assert found.method == "particles"
    assert abs(found.value - reference) < 3 * np.hypot(error, (found.high - found.low) / 4)
    assert found.high - found.low < 0.09 * reference


SWAPPING = partial(pair, "softmax", "bandit", agent_initial_value=0.5)
RATES = {
    "win-stay lose-shift": pair("win-stay-lose-shift", "bandit", agent_lapse=0.1, world_arms=[0.3, 0.7]),
    "quick Q-learner": SWAPPING(agent_alpha=0.5, agent_beta=5, world_arms=[0.2, 0.8], world_swap=0.03),
    "slow Q-learner": SWAPPING(
        agent_alpha=0.15, agent_beta=6, agent_stickiness=0.5, world_arms=[0.25, 0.75], world_swap=0.02
    ),
}


@pytest.mark.parametrize("name", RATES)
def test_late_terms_are_the_known_rates(name):
    found = orexis.profile(RATES[name], observations=(1, 300), actions=(1, 300))
    for measured, rate in ((found.plasticity, PAIRS[name].plasticity), (found.empowerment, PAIRS[name].empowerment)):
        assert measured.by_step[100:, 0].mean() == pytest.approx(rate, abs=0.002 + 0.025 * rate)


def test_a_collapsed_filter_gives_no_number_unless_it_may_grow():
    source, observations, actions = CASES["greedy optimist"]
    with pytest.raises(InputError, match=r"collapsed by step \d+.*Leave the number of particles out"):
        plasticity(source, observations, actions, particles=1)
    assert np.isfinite(plasticity(source, (1, 60), (1, 60), precision=0.1).by_step).all()


def test_one_seed_gives_one_result_with_any_number_of_workers():
    def result(seed, workers):
        return orexis.profile("bandit", observations="5:40", actions="1:40", precision=0.1, seed=seed, workers=workers)

    assert result(1, 1).to_dict() == result(1, 2).to_dict()
    assert result(1, 1).plasticity.value != result(2, 1).plasticity.value


def test_a_curves_windows_are_the_intervals_given_the_whole_past():
    settings = {"world.steps": 9, "world.swap": 0.1}
    curve = orexis.profile("bandit", window=3, precision=0.02, settings=settings).curve
    assert [(each.first, each.last) for each in curve] == [(1, 3), (4, 6), (7, 9)]
    for window in curve:
        steps = window.first, window.last
        exact = orexis.profile("bandit", observations=steps, actions=steps, settings=settings)
        for found, wanted in (
            (window.plasticity, exact.plasticity),
            (window.empowerment, exact.empowerment),
            (window.ceiling, exact.ceiling),
        ):
            assert found.value == pytest.approx(wanted.value, abs=found.high - found.low)


def test_a_whole_life_in_boxes_stays_under_its_ceiling():
    found = orexis.profile("boxes", "paper", precision=0.2)
    assert (found.curve[0].first, found.curve[-1].last, found.bound) == (1, 20_000, pytest.approx(10 * np.log2(6)))
    chances = np.array([0.99 + 0.01 / 6] + [0.01 / 6] * 5)
    for window in found.curve:
        assert window.ceiling.value == pytest.approx(-10 * chances @ np.log2(chances), abs=0.01)
        assert 0 < window.empowerment.low < window.ceiling.value < window.potential.low
        assert 0 < window.plasticity.low < found.bound


def test_loosely_bracketed_empowerment_stays_under_its_ceiling():
    found = orexis.profile("boxes", "paper", observations=(1, 3_000), actions=(1, 3_000), precision=0.5)
    assert found.empowerment.low < found.empowerment.value < found.empowerment.high <= found.ceiling.high


def test_a_deterministic_agent_has_no_empowerment():
    found = empowerment("boxes", (1_000, 1_009), (1_000, 1_009), reward="paper", settings={"agent.epsilon": 0})
    assert found.value == found.low == 0


def test_the_winner_of_a_sampled_maximum_is_measured_afresh():
    sources = [pair(None, "bandit", agent_epsilon=epsilon) for epsilon in (0.1, 0.5)]
    most = orexis.potential_empowerment(sources, (1, 8), (1, 8), method="particles")
    assert most.value != empowerment(sources[most.best], (1, 8), (1, 8), method="particles").value
    assert most.value == pytest.approx(orexis.potential_empowerment(sources, (1, 8), (1, 8)).value, rel=0.05)


def test_lives_too_rare_to_be_sampled_are_allowed_for():
    source = pair("win-stay-lose-shift", "bandit", world_arms=[0.5, 1], world_steps=30)
    for window in orexis.profile(source, seed=np.int64(1)).curve:
        exact = plasticity(source, (window.first, window.last), (window.first, window.last)).value
        assert window.plasticity.low <= exact <= window.plasticity.high


def test_a_numpy_seed_is_a_plain_number_in_json():
    assert '"seed": 2' in orexis.profile("bandit", observations=(1, 2), actions=(1, 2), seed=np.int64(2)).to_json()


def test_a_dear_learner_lives_few_lives_for_its_potential():
    def lived(kind):
        task, told = orexis.load_task("boxes", agent=kind), []
        filters = SimpleNamespace(simulation=SimpleNamespace(task=task), states=lambda steps, lives: (lives, lives))
        lives = _visited(filters, [1], Solver(progress=lambda stage, share: told.append(share)), "")[0].tolist()
        assert (lives, told[-1]) == (list(range(len(lives))), 1)
        return len(lives)

    assert (lived("q-learning"), lived("planner")) == (500, 32)
