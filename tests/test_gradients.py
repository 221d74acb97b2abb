from dataclasses import replace

import numpy as np
import pytest
from by_hand import Life

import orexis
from orexis.searches.gradients.designing import with_designer

FEATURES = ["fitness", {"kind": "table", "parts": ["cell"]}, orexis.Recency("cell"), orexis.Surprise()]
FORAGING = orexis.load_task("foraging", {"world.slip": 0.3, "agent.gamma": 0.9}, features=FEATURES)
LEARNERS = {
    "depth 0": {"agent.kind": "softmax-planner", "agent.beta": 2, "agent.depth": 0},
    "depth 3": {"agent.kind": "softmax-planner", "agent.beta": 2, "agent.depth": 3},
    "full depth": {"agent.kind": "softmax-planner", "agent.beta": 2, "agent.tolerance": 1e-12},
    "actor-critic": {"agent.kind": "actor-critic", "agent.alpha": 0.4, "agent.actor_alpha": 0.3},
}


@pytest.mark.parametrize("settings", LEARNERS.values(), ids=LEARNERS)
def test_the_gradient_of_a_choice_matches_finite_differences(settings):
    task, rng = orexis.load_task(FORAGING, settings), np.random.default_rng(1)
    theta, direction = rng.uniform(-0.5, 0.5, (2, 12))
    life = Life(with_designer(task), theta)
    above, below = Life(task, theta + 1e-6 * direction), Life(task, theta - 1e-6 * direction)
    slopes, scores = [], []
    for taken in life.wander(70, at_random=0.7):
        scores.append(life.memory[0]["score"] @ direction)  # of the step before
        o, a, *_ = life.describe(taken)
        slopes.append(np.log(above.chances(o)[a] / below.chances(o)[a]) / 2e-6)
        above.take(taken)
        below.take(taken)
    assert np.abs(slopes).max() > 0.1
    assert scores[1:] == pytest.approx(slopes[:-1], abs=2e-5)


def test_pgrd_moves_its_weights_as_the_paper_says():
    task = with_designer(orexis.load_task(FORAGING, LEARNERS["depth 3"]))
    task = replace(task, agent=task.agent.changed("agent", {"rate": 0.3, "decay": 0.8}))
    life, theta, z, fitness = Life(task, np.eye(12)[0]), np.eye(12)[0], np.zeros(12), 0
    for taken in life.wander(400, at_random=1):
        z = 0.8 * z + life.memory[0]["score"]
        theta = (theta + 0.3 * fitness * z).clip(-1, 1)
        assert life.memory[0]["theta"] == pytest.approx(theta)
        fitness = life.describe(taken)[2]
    assert np.count_nonzero(theta) > 4
    assert life.memory["paid"] == pytest.approx(life.memory["features"] @ theta)
    assert life.states.weights[0] == pytest.approx(theta[-2:])


def test_pgrd_lifts_a_shallow_planner_and_a_rate_of_zero_changes_nothing():
    features = ["fitness", "each-step", orexis.VisitRecency("cell"), orexis.Recency("cell")]
    settings = {"world.worm": "visible", "world.slip": 0.1, "world.steps": 3_000, "agent.depth": 3, "agent.gamma": 0.95}
    task = orexis.load_task("foraging", settings, features=features)
    found = orexis.adapt(task, decay=0.7, budget=80, lifetimes=20)
    assert found.adapted.rate(after=1_500).value > 0.11 > 0.06 > found.fixed.rate(after=1_500).high
    assert found.learned[2].low > 0  # it learns to move on

    still = orexis.adapt(task, [1, 0, 0.1, 0], rate=0, decay=0.5, lifetimes=4)
    assert (still.adapted.earned == still.fixed.earned).all()
    assert [each.value for each in still.learned] == [1, 0, 0.1, 0]


def test_a_learned_reward_beats_fitness_alone_and_evaluate_repeats_it():
    # With the learner's rates held, so small a budget is enough on every seed tried.
    task = orexis.load_task("boxes", {"agent.alpha": 0.2, "agent.actor_alpha": 6.0}, agent="actor-critic")
    found = orexis.search(task, method="gradient", budget=2_000, lifetimes=600, explain=False)
    assert found.lifetimes <= 2_000
    assert found.best.fitness.low > found.baseline.fitness.high
    again = orexis.evaluate(orexis.load_task(task, agent=found.best.agent), found.best.reward, lifetimes=600)
    assert again.fitness == found.best.fitness
    assert found.to_dict()["adapting"]["difference"]["value"] == pytest.approx(
        found.adapting.fitness.value - found.baseline.fitness.value
    )


@pytest.mark.parametrize(
    ("world", "options", "words"),
    [
        ("boxes", {}, "needs a planner or an actor-critic, not q-learning"),
        ("foraging", {"settings": {"agent.epsilon": 0.1}}, "has no agent.epsilon"),
        ("boxes", {"settings": {"agent.kind": "actor-critic"}, "budget": 50}, "at least 120"),
        ("boxes", {"settings": {"agent.kind": "actor-critic"}, "objective": "worst"}, "mean fitness"),
    ],
)
def test_a_gradient_that_cannot_be_followed_is_refused(world, options, words):
    with pytest.raises(orexis.InputError, match=words):
        orexis.search(world, method="gradient", **options)
