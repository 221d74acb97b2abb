"""`search` from end to end."""

import json

import numpy as np
import pytest
from small_tasks import task_of
from typer.testing import CliRunner

import orexis
from orexis.agents.tabular.q_learning import QLearning
from orexis.app.cli.main import app
from orexis.core.workers import Workers
from orexis.searches.judge import PLAY_OFF_LIFETIMES
from orexis.searches.play_off import is_beaten
from orexis.searches.sizes import default_budget, default_confirmation
from orexis.searches.space import SearchSpace
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine
from orexis.simulation.compiled.lifetime_seeds import SEARCH_LIFETIMES
from orexis.worlds.tabulate import tabulate
from orexis.worlds.world import Life

SHORT = {"world.steps": 300}


@pytest.fixture(scope="module")
def boxes():
    return orexis.search("boxes", budget=20_000, lifetimes=600, explain=False)


def test_the_default_leaves_the_plateau_that_traps_other_searches(boxes):
    assert boxes.best.fitness.low > 900  # camping at one box earns at most 833
    assert 765 < boxes.baseline.fitness.value < 800  # separate code tuned it to about 773
    assert boxes.difference.value == pytest.approx(boxes.best.fitness.value - boxes.baseline.fitness.value)
    assert boxes.difference == boxes.advantage


def test_the_baseline_depends_on_fitness_alone_and_dead_weights_are_left_out(boxes):
    assert len(set(boxes.baseline.reward[:6])) == len(set(boxes.baseline.reward[6:])) == 1
    assert np.flatnonzero(np.array(boxes.best.reward) == 0).tolist() == [3, 6, 7, 9, 10]
    assert "both boxes half-open" not in str(boxes)


def test_the_printed_winner_is_the_one_confirmed(boxes):
    printed = [float(row[1]) for row in boxes.summary().rows[2:]]
    reward, tuned = np.zeros(12), dict(zip(("agent.alpha", "agent.epsilon"), printed[7:], strict=True))
    reward[list(boxes.best.confirmed.can_fire)] = printed[:7]
    assert orexis.evaluate("boxes", reward, lifetimes=600, settings=tuned).fitness == boxes.best.fitness


def test_one_seed_gives_one_result_with_any_number_of_workers():
    def result(seed, workers, explain=True):
        options = {"seed": seed, "workers": workers, "explain": explain}
        return orexis.search("boxes-constant", budget=400, lifetimes=24, settings=SHORT, **options).to_dict()

    one = result(1, 1)
    assert one == result(1, 2)
    assert one["best"]["reward"] != result(2, 2, explain=False)["best"]["reward"]


@pytest.mark.parametrize("method", ["auto", "race", "cma", "grid"])
def test_the_winner_is_chosen_within_budget_and_without_the_held_out_worlds(method, monkeypatch):
    chosen_on, played_in, confirmed, live = [], [], set(), Engine.live

    def spy(engine, candidates, lifetimes, *rest):
        if lifetimes.start >= PLAY_OFF_LIFETIMES:
            played_in.extend(engine.task.family.worlds[i].name for i in engine.worlds(lifetimes))
        elif lifetimes.start >= SEARCH_LIFETIMES:
            chosen_on.extend([engine.task.family.worlds[i].name for i in engine.worlds(lifetimes)] * len(candidates))
        else:
            confirmed.update(lifetimes)
        return live(engine, candidates, lifetimes, *rest)

    monkeypatch.setattr(Engine, "live", spy)
    options = {"budget": 400, "lifetimes": 30, "hold_out": 2, "explain": False}
    result = orexis.search("boxes-constant", method=method, settings=SHORT, **options)
    assert 300 < result.lifetimes <= 400
    assert 300 < len(chosen_on) - result.lifetimes - 3 * 8 * 4 <= 400  # the baseline's, less its trial of plain rewards
    assert confirmed == set(range(30))
    assert len(result.held_out) == 2
    assert len(played_in) <= 2 * 30
    assert set(chosen_on) == set(played_in) == set(result.best.confirmed.worlds) - set(result.held_out)


def test_a_given_setting_is_held_and_the_others_are_tuned():
    result = orexis.search("bandit", candidates=200, budget=1_000, explain=False, settings={"agent.epsilon": 0.4})
    assert result.candidates == 200
    assert result.best.agent.epsilon == result.baseline.agent.epsilon == 0.4
    assert result.best.agent.alpha != 0.1
    # Exploring 40% of the time, a learner that knew the better arm would earn 1000 (0.8 × 0.7 + 0.2 × 0.4).
    assert 630 < result.best.fitness.value < 641
    assert "also the baseline" in result.verdict


def test_a_life_that_ends_before_food_has_no_best_reward():
    result = orexis.search("boxes", budget=1, lifetimes=2, settings={"world.steps": 50.0})
    assert "arbitrary" in result.verdict
    assert all(json.loads(result.to_json())["explanation"].values())


@pytest.mark.parametrize("objective", ["mean", "worst"])
def test_a_search_too_small_to_beat_the_baseline_gives_way_to_it_and_says_so(objective):
    options = {"method": "race", "candidates": 30, "budget": 200, "lifetimes": 120, "explain": False}
    result = orexis.search("boxes", objective=objective, settings={"world.steps": 12_000}, **options)
    assert result.to_dict()["gave_way"]
    assert (result.best.reward, result.best.agent) == (result.baseline.reward, result.baseline.agent)
    assert result.difference == orexis.Estimate(0, 0, 0)
    assert result.lifetimes <= 200
    assert "Raise the budget" in result.verdict


def test_a_winner_whose_fitness_comes_in_rare_lumps_does_not_give_way():
    def rules(state, action):
        return [(1, 0, 1)] if action == "sure" else [(0.97, 0, 0), (0.03, 1, 100)]

    task = task_of([tabulate("lottery", ["sure", "gamble"], {0: 1.0}, {1: rules})], Life(1))
    sure, gamble = (Candidates.one(np.zeros(2), QLearning(epsilon=x, random_ties=False)) for x in (0, 1))
    engines = [Engine(task, seed, Workers(1)) for seed in range(10)]
    assert not any(is_beaten(gamble, sure, engine, "mean", 5_000) for engine in engines)


def test_winner_and_baseline_are_profiled_at_the_winners_epsilon():
    found = orexis.search("boxes-constant", candidates=30, budget=150, lifetimes=12, settings={"world.steps": 100})
    assert found.best.agent.epsilon != found.baseline.agent.epsilon
    for side in (found.best, found.baseline):
        assert side.profile.setup["agent"] == side.agent.model_dump(mode="json") | {"epsilon": found.best.agent.epsilon}
        assert side.profile.setup["reward"] == list(side.reward)


def test_default_sizes_shrink_as_lives_grow_dearer():
    assert (default_budget(9, 20_000, "auto", None), default_confirmation(20_000, 6)) == (50_000, 5_000)
    assert (default_budget(2, 2e7, "auto", None), default_confirmation(2e7, 6)) == (60, 20)
    assert default_budget(9, 20_000, "race", 54_000) == 139_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("bandit --objective median", "Choose from: mean, worst"),
        ("bandit --hold-out 1", "only one world"),
        ("boxes --hold-out 6", "from 0 to 5"),
        ("boxes --objective worst --lifetimes 11", "from 12 to"),
        ("bandit --budget 0", "budget must be"),
    ],
)
def test_bad_options_are_named(options, message):
    run = CliRunner().invoke(app, ["search", *options.split()])
    assert run.exit_code == 2
    assert message in run.stderr


def test_the_baseline_is_no_reward_at_all_where_wanting_fitness_is_worse_than_chance():
    found = orexis.search("foraging", budget=60, lifetimes=20, explain=False, settings={"world.steps": 2_000})
    assert found.baseline.reward == (0, 0)
    assert found.baseline.fitness.low > 8  # a random walk eats about 12


@pytest.mark.parametrize("unit", [1e-4, 1e5])
def test_the_unit_of_fitness_does_not_hide_the_best_reward(unit):
    def lever(state, action):
        return [(0.8 if action == "good" else 0.4, 0, unit), (0.2 if action == "good" else 0.6, 0, 0)]

    def lure(before, action, after):
        return action == "bad"

    world, features = orexis.make_world(lever, ["bad", "good"], 0), ["fitness", orexis.Feature("lure", lure)]
    space = SearchSpace.of_all_rewards(Engine(orexis.make_task(world, steps=100, features=features)))
    of_fitness, of_lure = space.directions.diagonal() * [unit, 1]
    assert 0.99 < of_fitness / of_lure < 101
