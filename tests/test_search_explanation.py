"""Objectives and explanations, in worlds small enough to know the answers."""

import html
import json
from dataclasses import replace

import numpy as np
import pytest

import orexis
from orexis.core.progress import Meter
from orexis.searches.explanation import explanation
from orexis.searches.explanation.ablation import ablate
from orexis.searches.explanation.divergence import diverge
from orexis.searches.explanation.simplest import simplify
from orexis.searches.explanation.unseen import try_unseen
from orexis.searches.judge import Judge
from orexis.searches.objectives import Lives, advantage, score, share
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine

STEPS = 200
# A greedy learner with no foresight soon takes whichever action pays more, and no setting is left to tune.
HELD = {"agent.alpha": 1.0, "agent.epsilon": 0.1, "agent.gamma": 0.0}
FEATURES = [
    orexis.Fitness(),
    orexis.Feature("going <left>", lambda before, action, after: action == "left"),
    orexis.EachStep(),
]


def fork(name, left, right):
    """Each action earns 1 with the chance given for it."""

    def rules(state, action):
        chance = left if action == "left" else right
        return [(chance, 0, 1.0), (1 - chance, 0, 0.0)]

    return orexis.make_world(rules, ["left", "right"], 0, name=name)


def task_of(worlds, **options):
    return orexis.load_task(orexis.make_task(worlds, steps=STEPS, features=FEATURES, **options), HELD)


def judged(task, *rewards):
    judge = Judge(Engine(task), "mean", Meter(None, "", 1))
    return judge, *(Candidates.one(np.array(each, float), task.agent) for each in rewards)


@pytest.fixture(scope="module")
def forks():
    """Always going left is best on average, and worst in the rare world. It is wrong in the unseen one too."""
    return task_of([fork("common", 0.6, 0.3), fork("rare", 0.1, 0.5)], weights=[19, 1], unseen=fork("other", 0.2, 0.6))


@pytest.fixture(scope="module")
def on_average(forks):
    return orexis.search(forks, budget=1_500, lifetimes=2_000)


def test_the_mean_is_bought_with_the_rare_world_and_the_explanation_says_so(on_average):
    left = 0.95  # of the time, with exploration
    common, rare, other = (STEPS * (left * x + (1 - left) * y) for x, y in ((0.6, 0.3), (0.1, 0.5), (0.2, 0.6)))
    assert on_average.best.fitness.value == pytest.approx(0.95 * common + 0.05 * rare, abs=1)
    assert on_average.advantage.low > 0
    found = on_average.explanation
    assert found.divergence.loses_in == ("rare",)
    assert found.unseen.best.value == pytest.approx(other, abs=2)
    assert "loses to the baseline" in found.unseen.verdict
    assert np.count_nonzero(found.simplest.reward) == 1


def test_worst_protects_the_rare_world_and_fitness_stays_the_weighted_mean(forks, on_average):
    found = orexis.search(forks, objective="worst", budget=600, lifetimes=2_000, explain=False)
    assert found.best.score.low > 2 * on_average.best.confirmed.worlds["rare"].high
    assert found.best.fitness == orexis.evaluate(forks, found.best.reward, lifetimes=2_000).fitness
    assert found.advantage.value == pytest.approx(found.best.score.value - found.baseline.score.value)
    assert found.to_dict()["best"]["score"] == found.best.score.to_dict()


def test_the_report_holds_each_explanation_as_text(on_average, tmp_path):
    page = orexis.write_report(on_average, tmp_path).read_text(encoding="utf-8")
    assert "<left>" not in page
    assert all(verdict in html.unescape(page) for verdict in on_average.explanation.verdicts.values())
    assert {"ablation.csv", "ablation.png", "reward-and-fitness.csv"} <= {path.name for path in tmp_path.iterdir()}


def test_a_failed_explanation_costs_only_itself(forks, monkeypatch):
    monkeypatch.setattr(explanation, "ablate", lambda *_: 1 / 0)
    broken = replace(forks, family=replace(forks.family, unseen=lambda: [][0]))
    result = orexis.search(broken, budget=20, lifetimes=20)
    found = json.loads(result.to_json())["explanation"]
    assert [name for name, part in found.items() if part is None] == ["ablation", "unseen"]
    assert "ZeroDivisionError" in str(result)


def test_held_out_worlds_take_the_place_of_unseen_ones(forks):
    result = orexis.search(forks, budget=20, lifetimes=20, hold_out=1)
    assert tuple(result.explanation.unseen.worlds) == result.held_out


def test_ablation_and_simplifying_find_the_one_weight_that_matters():
    judge, winner, baseline = judged(task_of(fork("only", 0.6, 0.3)), [0.01234, 0.8765, 0.004321], [1, 0, 0])
    ablation = ablate(judge, winner, 2_000)
    assert [each.name for each in ablation.weights if each.loss.low > 1] == ["going <left>"]
    simplest = simplify(judge, winner, baseline, ablation, 6_000)
    assert simplest.reward == (0, 1, 0)
    assert simplest.loss.high <= simplest.margin < 0.02 * simplest.fitness.value


def test_a_reward_that_is_already_simplest_is_left_alone():
    judge, winner = judged(task_of(fork("only", 0.6, 0.3)), [0, 1, 0])
    assert not simplify(judge, winner, winner, None, 1_000).simpler


@pytest.mark.parametrize(("sign", "discord"), [(1, 0), (-1, 1)])
def test_reward_and_fitness_come_apart_only_when_they_are_opposed(sign, discord):
    judge, winner = judged(task_of(fork("only", 0.9, 0.0)), [sign, 0, 0])
    found = diverge(judge, winner, Lives(np.zeros(4), np.zeros(4, int), np.ones(1)), 1_200)
    assert found.discord.value == discord
    assert (found.reversal is not None) == bool(discord)
    assert all(each.reward.value == pytest.approx(sign * each.fitness.value) for each in found.stretches)


@pytest.mark.parametrize("means", [[0] * 8, [0] + [5] * 7, np.linspace(0, 0.5, 8)])
def test_intervals_for_the_worst_world_cover_the_truth(means):
    rng, born_in, even = np.random.default_rng(0), np.arange(80) % 8, np.full(8, 1 / 8)
    covered = []
    for _ in range(400):
        luck = rng.normal(size=80)
        ours = Lives(np.array(means)[born_in] + luck + rng.normal(size=80), born_in, even)
        theirs = Lives(-1.0 * (born_in == 3) + luck, born_in, even)
        alone, lead = score("worst", ours), advantage("worst", ours, theirs)
        covered.append((alone.low <= 0 <= alone.high, lead.low <= 1 <= lead.high, lead.high - lead.low < 5))
    assert np.mean(covered, axis=0).min() >= 0.93


def test_a_share_has_wilsons_interval():
    found = share(81, 263)  # Newcombe 1998, table 1
    assert (found.low, found.high) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_a_specs_unseen_layouts_count_by_their_weights(tmp_path):
    (path := tmp_path / "paid.toml").write_text("""
        world = { map = "G", steps = 10 }
        unseen = [{ map = "G", weight = 3 }, { map = "." }]
        objects = { gold = "G" }
        rules = [{ at = "gold", fitness = 1 }]
        reward = { features = ["fitness"] }
    """)
    judge, winner = judged(orexis.load_task(path), [1])
    assert try_unseen(judge, winner, winner, None, 200).best.value == pytest.approx(7.5)
