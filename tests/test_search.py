import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import orexis
from orexis.engine.engine import Engine
from orexis.searches.race import schedule


@pytest.fixture(scope="module")
def boxes():
    return orexis.search("boxes", candidates=54_000, seed=2)


def test_the_full_race_beats_the_paper_and_the_baseline(boxes):
    assert boxes.best.fitness.low > 820 > boxes.baseline.fitness.high
    assert boxes.baseline.fitness.low > 765  # separate code tuned it to about 773
    assert boxes.difference.value == pytest.approx(boxes.best.fitness.value - boxes.baseline.fitness.value)
    assert boxes.difference.low > 0


def test_the_baseline_depends_on_fitness_alone_and_dead_weights_are_left_out(boxes):
    assert len(set(boxes.baseline.reward[:6])) == len(set(boxes.baseline.reward[6:])) == 1
    assert np.flatnonzero(np.array(boxes.best.reward) == 0).tolist() == [3, 6, 7, 9, 10]
    assert "both boxes half-open" not in str(boxes)


def test_the_reported_fitness_holds_on_another_seed(boxes):
    tuned = {"agent.alpha": boxes.best.agent.alpha, "agent.epsilon": boxes.best.agent.epsilon}
    again = orexis.evaluate("boxes", boxes.best.reward, lifetimes=5_000, seed=99, settings=tuned).fitness
    assert again.low < boxes.best.fitness.high
    assert boxes.best.fitness.low < again.high


def test_one_seed_gives_one_result_with_any_number_of_workers():
    def result(seed, workers):
        return orexis.search(
            "boxes-constant", budget=900, seed=seed, workers=workers, settings={"world.steps": 2_000}
        ).to_dict()

    assert result(1, 1) == result(1, 2) != result(2, 2)


def test_the_winner_is_chosen_within_budget_and_confirmed_on_other_lifetimes(monkeypatch):
    calls, live = [], Engine.live

    def spy(engine, candidates, lifetimes, *rest):
        calls.append((len(candidates), lifetimes))
        return live(engine, candidates, lifetimes, *rest)

    monkeypatch.setattr(Engine, "live", spy)
    result = orexis.search("boxes-constant", budget=700, lifetimes=300, settings={"world.steps": 300})
    raced = [(field, lifetimes) for field, lifetimes in calls if field > 1]
    confirmed = {index for field, lifetimes in calls if field == 1 for index in lifetimes}
    assert sum(field * len(lifetimes) for field, lifetimes in raced) == 2 * result.lifetimes <= 2 * 700
    assert len(confirmed) == 300
    assert not any(confirmed.intersection(lifetimes) for _, lifetimes in raced)


def test_a_given_setting_is_held_and_the_others_are_tuned():
    result = orexis.search("bandit", candidates=200, settings={"agent.epsilon": 0.4})
    assert result.best.agent.epsilon == result.baseline.agent.epsilon == 0.4
    assert result.best.agent.alpha != 0.1
    # Exploring 40% of the time, a learner that knew the better arm would earn 1000 (0.8 × 0.7 + 0.2 × 0.4).
    assert 630 < result.best.fitness.value < 641
    assert "also the baseline" in result.verdict


def test_a_life_that_ends_before_food_has_no_best_reward():
    assert "arbitrary" in orexis.search("boxes", budget=20, lifetimes=6, settings={"world.steps": 50.0}).verdict


def test_a_search_too_small_to_beat_the_baseline_says_so():
    result = orexis.search("boxes", candidates=30, budget=200, lifetimes=120, settings={"world.steps": 12_000})
    assert result.difference.high < 0
    assert "Use the baseline" in result.verdict


@settings(max_examples=500)
@given(st.integers(1, 10**6), st.integers(1, 10**7), st.integers(1, 12))
def test_a_schedule_thins_the_field_within_its_budget(candidates, spare, worlds):
    rounds = schedule(candidates, candidates + spare, worlds)
    fields = [each.candidates for each in rounds]
    assert fields[0] == candidates
    assert fields == sorted(set(fields), reverse=True)
    assert min(each.lifetimes for each in rounds) >= 1
    assert 0.5 * (candidates + spare) <= sum(each.cost for each in rounds) <= candidates + spare


def test_winner_and_baseline_are_profiled_at_the_winners_epsilon():
    found = orexis.search("boxes-constant", candidates=30, budget=150, lifetimes=12, settings={"world.steps": 100})
    assert found.best.agent.epsilon != found.baseline.agent.epsilon
    for side in (found.best, found.baseline):
        assert side.profile.setup["agent"] == side.agent.model_dump(mode="json") | {"epsilon": found.best.agent.epsilon}
        assert side.profile.setup["reward"] == list(side.reward)
