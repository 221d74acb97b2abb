import math
from collections import Counter

import numpy as np
import pytest
from by_hand import Life
from hypothesis import given
from hypothesis import strategies as st
from small_tasks import corridor

import orexis
from orexis.agents.rewards.space import RewardSpace

FORAGING = orexis.load_task("foraging", {"world.slip": 0.4})


def paid(feature, steps=300):
    """Each step of a random walk, as (before, action, after, the feature's value)."""
    life = Life(orexis.load_task(FORAGING, agent="random", features=[feature]), [1])
    twin, percepts = Life(life.task, [1]), life.world.percepts
    for taken in life.wander(steps):
        o, a, _, _, o_t = life.describe(taken)
        yield percepts[o], a, percepts[o_t], twin.take(taken)


@pytest.mark.parametrize("sees", [None, "cell"])
@pytest.mark.parametrize("of_visits", [False, True])
def test_recency_and_novelty_count_what_they_see(sees, of_visits):
    kinds = (orexis.VisitRecency, orexis.VisitNovelty) if of_visits else (orexis.Recency, orexis.Novelty)
    last, times = Counter(), Counter()
    for t, (recent, novel) in enumerate(zip(*(paid(kind(sees)) for kind in kinds), strict=True), 1):
        before, action, after = (getattr(each, sees or "", each) for each in recent[:3])
        key = after if of_visits else (before, action)
        times[key] += 1
        assert recent[3] == pytest.approx(1 - 1 / (t - last[key]))
        assert novel[3] == pytest.approx(times[key] ** -0.5)
        last[key] = t


def test_surprise_and_progress_come_from_counts():
    counts = Counter()

    def chance(before, action, after):
        return (counts[before, action, after] + 1 / 15) / (counts[before, action] + 1)

    for (*step, surprise), (*_, progress) in zip(paid(orexis.Surprise()), paid(orexis.LearningProgress()), strict=True):
        assert surprise == pytest.approx(-math.log2(chance(*step)))
        counts.update([tuple(step), tuple(step[:2])])
        assert progress == pytest.approx(surprise + math.log2(chance(*step)))


def test_empowerment_counts_the_places_in_reach():
    """Five actions lead from the middle of the left column to itself and three neighbours, and from an end to two."""
    world = orexis.load_task("foraging", {"world.worm": "visible"})
    life = Life(orexis.load_task(world, agent="random", features=[orexis.Empowerment(1)]), [1])
    bits = {life.world.states[s][:2]: x for s, (x,) in zip(life.steps.next_state, life.features, strict=True)}
    assert bits[(1, 0), (0, 2)] == 2
    assert bits[(2, 2), (0, 2)] == 1
    assert bits[(0, 2), (0, 2)] == pytest.approx(math.log2(3), abs=1e-6)  # or eat


@given(st.lists(st.floats(-1, 1), min_size=5, max_size=5), st.floats(0, 1), st.integers(0, 99))
def test_shaping_sums_to_the_first_potential_over_an_episode(potential, gamma, seed):
    shaping = orexis.Shaping(orexis.Table(tuple("01234"), str))
    life = Life(orexis.make_task(corridor(4), agent=orexis.QLearning(gamma=gamma), features=[shaping]), potential)
    total = 0.0
    for t, taken in enumerate(life.wander(200, seed, at_random=1)):
        total += gamma**t * life.features[taken] @ potential
        if life.describe(taken)[3] == 0:
            break
    assert total == pytest.approx(-potential[0], abs=1e-9)


def test_a_table_by_action_has_one_weight_for_each_pair():
    feature = orexis.ByAction(orexis.Table.over(FORAGING.family, ["satiated"], "before"), ["eat", "up"])
    life = Life(orexis.load_task(FORAGING, agent="random", features=[feature]), [1, 2, 3, 4])
    for taken, reward in enumerate(life.features @ life.weights):
        o, a, *_ = life.describe(taken)
        assert reward == {4: 1, 0: 2}.get(a, 0) + 2 * (a in (0, 4) and not life.world.percepts[o].satiated)


@pytest.mark.parametrize(
    ("features", "itself", "rows"),
    [
        ([orexis.Novelty(), orexis.Fitness()], [0, 1], [[0, 1]]),
        ([orexis.EachStep(), orexis.Fitness()], [0, 1], [[1, 0], [0, 1]]),
        ([orexis.Feature("half", lambda before, action, after: after.satiated / 2)], [2], [[1]]),
        ([orexis.Table.over(FORAGING.family, ["satiated"]), orexis.Fitness()], [1, 0, 0], [[1, 0, 0], [0, 1, 0]]),
    ],
)
def test_the_rewards_of_fitness_alone_are_worked_out(features, itself, rows):
    space = RewardSpace.over(FORAGING.family, features)
    assert (space.weights("fitness").tolist(), space.fitness_only) == (itself, rows)


def test_the_baseline_has_every_reward_of_fitness_alone_and_no_other():
    def task(*features, unit=1):
        world = orexis.make_world(lambda state, action: [(1, action, unit * int(action))], ["0", "1", "2", "5"], "0")
        return orexis.load_task(orexis.make_task(world), features=features)

    top, odd = (orexis.Feature(x, lambda before, action, after, x=x: action in x) for x in ("5", "15"))
    late = orexis.Feature("late", lambda before, action, after: before == "5")
    both = orexis.Feature("both", lambda before, action, after: (before == "5") + 2 * (action == "2"))
    assert task("fitness", top, late, odd).space.fitness_only == [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
    assert task("fitness", late, both).space.fitness_only == [[1, 0, 0], [0, 1, -1]]
    assert task("fitness", "each-step", unit=0.001).space.fitness_only == [[1, 0], [0, 0.005]]
    assert not task("each-step", "novelty").space.fitness_only
    assert orexis.load_task("foraging", features=["own", "each-step"]).space.fitness_only == [[1, 0, 0], [0, 0, 1]]


def test_features_that_cannot_pay_fitness_say_so():
    with pytest.raises(orexis.InputError, match="Add the fitness feature"):
        RewardSpace.over(FORAGING.family, [orexis.Novelty(), orexis.EachStep()]).weights("fitness")


def test_a_planner_expects_a_trackers_mean_over_its_model():
    life = Life(orexis.load_task(FORAGING, {"agent.depth": 0}, features=[orexis.VisitNovelty()]), [1])
    counts = np.zeros((15, 5, 15))
    for taken in life.wander(150, at_random=1):
        model = np.where(counts.any(axis=2, keepdims=True), counts, np.eye(15)[:, None])
        assert life.memory["q"] == pytest.approx(model @ (counts.sum(axis=(0, 1)) + 1) ** -0.5 / model.sum(axis=2))
        o, a, _, _, o_t = life.describe(taken)
        counts[o, a, o_t] += 1


def test_a_tracker_cannot_see_more_than_its_agent():
    with pytest.raises(orexis.InputError, match="can't see parts"):
        orexis.evaluate(
            orexis.load_task(FORAGING, {"agent.sees": ["satiated"]}, features=[orexis.Novelty("cell")]), [1]
        )
