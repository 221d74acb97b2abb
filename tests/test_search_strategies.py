"""The strategies, and `Searcher`, on functions whose best point is known."""

import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import orexis
from orexis.searches.choosing import answered
from orexis.searches.run import Problem, Run
from orexis.searches.strategies.cma import scout
from orexis.searches.strategies.methods import STRATEGIES
from orexis.searches.strategies.race import schedule
from orexis.searches.strategies.surrogate import Surrogate

SQUARE = {"x": (-1, 1), "y": (-1, 1)}


def drive(method, problem, fitness):
    run, asked = Run(problem), []
    requests, answer = STRATEGIES[method](run), None
    while True:
        try:
            asked.append(requests.send(answer))
        except StopIteration:
            return run, asked
        answer = fitness(*asked[-1])


def best_of(fitness, parameters, budget, **options):
    searcher = orexis.Searcher(parameters, budget, **options)
    for trial in searcher:
        searcher.tell(trial, fitness(trial, **trial.params))
    return searcher.best


def noise(trial):
    return np.random.default_rng(trial.number).normal()


@settings(max_examples=50)
@given(
    st.sampled_from(list(STRATEGIES)),
    st.sampled_from(["mean", "worst"]),
    st.integers(1, 5),
    st.integers(1, 7),
    st.integers(1, 30) | st.integers(30, 900),
    st.none() | st.floats(0, 1),
    st.sampled_from([0, 1, 1e-200, 1e100, math.nan]),
)
@example("auto", "mean", 1, 1, 50, None, 1)
@example("auto", "mean", 2, 1, 900, 0.005, 1)
@example("auto", "worst", 1, 7, 900, 0.08, math.nan)
def test_a_strategy_keeps_to_its_budget_and_its_cube(method, objective, dimensions, worlds, budget, field, scale):
    candidates = field and max(int(field * budget), 1)
    problem = Problem(np.arange(dimensions) < 3, np.full(worlds, 1 / worlds), objective, budget, 0, candidates or None)
    rng = np.random.default_rng(0)
    run, asked = drive(method, problem, lambda points, lifetimes: scale * rng.random((len(points), len(lifetimes))))
    assert 0 < sum(len(points) * len(lifetimes) for points, lifetimes in asked) == run.spent <= budget
    assert all(points.min() >= 0 and points.max() <= 1 for points, _ in asked)
    lived = [index for _, lifetimes in asked for index in lifetimes]
    assert len(set(lived)) == len(lived)
    assert 0 < run.candidates <= (candidates or budget)
    if math.isnan(scale):
        assert not run.leaders
    else:
        assert run.leaders[-1].spent == run.spent


@pytest.mark.parametrize("method", STRATEGIES)
def test_stored_answers_replay_a_search(method):
    problem, stored = Problem(np.array([True, True, False]), np.array([0.2, 0.8]), "mean", 400, 7), []

    def live(points, lifetimes):
        stored.append(points[:, :1] + np.random.default_rng(len(stored)).random((len(points), len(lifetimes))))
        return stored[-1]

    first, asked = drive(method, problem, live)
    again, replayed = drive(method, problem, lambda *_: stored.pop(0))
    assert [(x.tolist(), lives) for x, lives in asked] == [(x.tolist(), lives) for x, lives in replayed]
    assert first.leaders[-1].point.tolist() == again.leaders[-1].point.tolist()


@settings(max_examples=200)
@given(st.integers(1, 10**6), st.integers(1, 10**7), st.integers(1, 12))
def test_a_schedule_thins_the_field_within_its_budget(candidates, spare, worlds):
    rounds = schedule(candidates, candidates + spare, worlds)
    fields = [each.candidates for each in rounds]
    assert fields[0] == candidates
    assert fields == sorted(set(fields), reverse=True)
    assert min(each.lifetimes for each in rounds) >= 1
    assert 0.5 * (candidates + spare) <= sum(each.cost for each in rounds) <= candidates + spare


def test_a_grid_is_even_and_as_fine_as_its_field_allows():
    problem = Problem(np.ones(2, bool), np.ones(1), "mean", 100, 0, candidates=14)
    _, asked = drive("grid", problem, lambda points, lifetimes: np.zeros((len(points), len(lifetimes))))
    assert sorted(map(tuple, asked[0].points)) == [(x / 3, y / 2) for x in range(4) for y in range(3)]


def test_a_surrogate_learns_a_hinge_and_keeps_it_in_new_coordinates():
    rng = np.random.default_rng(0)
    inputs, surrogate = rng.normal(size=(600, 3)), Surrogate(3, rng)
    targets = inputs[:, 0] - 3 * np.maximum(inputs[:, 0] + inputs[:, 1] - 1, 0)
    surrogate.fit(inputs, targets, np.ones(600), 400)
    learned = surrogate(inputs)
    assert np.std(learned - targets) < 0.15 * targets.std()
    matrix, shift = rng.normal(size=(3, 3)), rng.normal(size=3)
    surrogate.rebase(matrix, shift)
    assert surrogate((inputs - shift) @ np.linalg.inv(matrix)) == pytest.approx(learned, abs=1e-3)


@pytest.mark.parametrize(("method", "within"), [("auto", 0.03), ("cma", 0.05), ("race", 0.1), ("grid", 0.1)])
def test_the_top_of_a_noisy_bowl_is_found(method, within):
    def bowl(trial, x, rate):
        return -((x - 0.3) ** 2) - (math.log10(rate) + 2) ** 2 / 4 + 0.02 * noise(trial)

    best = best_of(bowl, {"x": (-1, 1), "rate": (1e-4, 1, "log")}, 1_500, method=method)
    assert (best["x"], math.log10(best["rate"]) / 2) == pytest.approx((0.3, -1), abs=within)


@pytest.mark.parametrize(("budget", "within"), [(3, 0.8), (1_000, 0.1)])
def test_a_scout_gathers_its_cloud_near_the_top_and_claims_no_lead(budget, within):
    run, goal = Run(Problem(np.ones(5, bool), np.ones(1), "mean", budget, 0)), np.linspace(0.1, 0.9, 5)

    def cone(points, lifetimes):
        return run.rng.normal(
            -np.linalg.norm(points - goal, axis=1, keepdims=True), 0.02, (len(points), len(lifetimes))
        )

    cloud = answered(scout(run, budget), cone)
    assert math.dist(cloud.mean(axis=0), goal) < within
    assert cloud.std(axis=0).min() > 0
    assert not run.leaders


def test_a_large_space_is_refined_too():
    goal = np.linspace(-0.7, 0.7, 20)
    parameters = {f"w{i}": (-1, 1) for i in range(20)}
    best = best_of(lambda trial, **weights: -math.dist(weights.values(), goal), parameters, 2_000)
    assert math.dist(best.values(), goal) < 0.1 * np.linalg.norm(goal)


def test_weights_are_not_rescaled_where_scale_matters():
    best = best_of(lambda trial, x, y: -math.hypot(x - 0.1, y + 0.02) + 0.01 * noise(trial), SQUARE, 1_500)
    assert best == pytest.approx({"x": 0.1, "y": -0.02}, abs=0.01)


def test_the_default_leaves_a_wide_plateau_for_a_narrow_peak_that_only_sometimes_pays():
    def landscape(trial, a, b, c, d):
        distance = math.dist((a, b, c, d), (0.8, 0.2, 0.7, 0.3))
        if distance > 0.25:
            return 1 - 0.1 * a + 0.01 * noise(trial)
        return 2.0 * (np.random.default_rng(trial.number).random() > 4 * distance)

    best = best_of(landscape, dict.fromkeys("abcd", (0, 1)), 2_000)
    assert math.dist(best.values(), (0.8, 0.2, 0.7, 0.3)) < 0.125  # where the peak beats the plateau


@pytest.mark.parametrize("method", STRATEGIES)
def test_mean_follows_the_worlds_weights_and_worst_ignores_them(method):
    def pulled(trial, x):
        return -((x - trial.world) ** 2)

    options = {"worlds": [9, 1], "method": method, "candidates": 120}
    found = [best_of(pulled, {"x": (0, 1)}, 600, objective=each, **options) for each in ("mean", "worst")]
    assert [each["x"] for each in found] == pytest.approx([0.1, 0.5], abs=0.03)


@pytest.mark.parametrize("failure", [math.nan, math.inf])
@pytest.mark.parametrize("method", STRATEGIES)
def test_a_failed_trial_never_wins(method, failure):
    searcher = orexis.Searcher(SQUARE, 300, method=method)
    for trial in searcher:
        searcher.tell(trial, failure if trial.params["x"] > 0.5 else trial.params["x"] - trial.params["y"] ** 2)
        assert trial.number < 20 or searcher.best["x"] <= 0.5
    assert searcher.best["x"] > 0.15


def test_trials_can_run_side_by_side_and_fill_the_budget_exactly():
    searcher, told = orexis.Searcher(SQUARE, 333, worlds=3, seed=4), []
    while not searcher.done:
        for trial in reversed(searcher.ask_all()):
            searcher.tell(trial, -abs(trial.params["x"]) + trial.seed % 3)
            told.append(trial.number)
    assert sorted(told) == list(range(333))
    assert searcher.best == best_of(lambda trial, x, y: -abs(x) + trial.seed % 3, SQUARE, 333, worlds=3, seed=4)


def test_misuse_of_ask_and_tell_is_named():
    def refused(call, message):
        with pytest.raises(orexis.InputError, match=message):
            call()

    searcher = orexis.Searcher(SQUARE, 2)
    first, second = searcher.ask_all()
    refused(searcher.ask, "asked for and not told")
    refused(lambda: searcher.tell(first, "good"), "must be a number")
    refused(lambda: searcher.tell(orexis.Searcher(SQUARE, 2).ask(), 1), "this Searcher's ask")
    searcher.tell(first, math.nan)
    refused(lambda: searcher.best, "no best yet")
    refused(lambda: searcher.tell(first, 1), "hasn't been told")
    searcher.tell(second, np.float32(-1))
    refused(searcher.ask, "budget of 2 trials is spent")
    assert searcher.best == second.params


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"parameters": {}}, "by name"),
        ({"parameters": {"x": (1, 1)}}, "'x' needs"),
        ({"parameters": {"x": (0, 1, "log")}}, "'x' needs"),
        ({"parameters": {"x": (0, math.inf)}}, "'x' needs"),
        ({"parameters": {"x": 3}}, "'x' needs"),
        ({"budget": 0}, "budget must be"),
        ({"budget": 5, "candidates": 6}, "budget of 5"),
        ({"worlds": [1, -1]}, "positive"),
        ({"objective": "best"}, "Choose from: mean, worst"),
        ({"method": "tpe"}, "Choose from: auto"),
    ],
)
def test_a_searcher_refuses_bad_arguments(change, message):
    with pytest.raises(orexis.InputError, match=message):
        orexis.Searcher(**{"parameters": SQUARE, "budget": 10} | change)
