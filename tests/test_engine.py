from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from small_tasks import LEARNER, booth, corridor, steady, task_of

import orexis
from orexis.agents.rewards.trackers import Recency
from orexis.agents.tabular.q_learning import QLearning
from orexis.simulation.compiled import lifetime_seeds
from orexis.simulation.compiled.alias import fill_aliases
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine
from orexis.simulation.compiled.tables import OUTCOME
from orexis.tasks.builtin import load_task
from orexis.worlds.tabulate import tabulate
from orexis.worlds.world import Life


def standard_error(estimate):
    return (estimate.high - estimate.low) / 2 / 1.96


def assert_agrees(estimate, value, error=0.0):
    assert abs(estimate.value - value) < 3 * np.hypot(standard_error(estimate), error)


@pytest.mark.parametrize(
    ("reward", "value", "error"), [("simple", 117, 2), ("fitness-based", 749.8, 0.8), ("paper", 778.7, 1.6)]
)
def test_boxes_matches_values_computed_by_separate_code(reward, value, error):
    assert_agrees(orexis.evaluate("boxes", reward, lifetimes=12_000).fitness, value, error)


@pytest.mark.parametrize(("weights", "value", "error"), [([0, 0, 1, 1], 3907, 72), ([-0.05, -0.01, 1, 0.5], 7111, 39)])
def test_episodes_tests_timing_and_ties_reproduce_booth_et_al(weights, value, error):
    assert_agrees(orexis.evaluate(booth(), weights, lifetimes=2_000).fitness, value, error)


def expected_payoff(steps, q=(0.0, 0.0)):
    """The default bandit's fitness, by summing over every history."""
    total = 0.0
    for arm, pays in enumerate((0.4, 0.7) if steps else ()):
        chosen = 0.05 + 0.9 * (q[arm] == max(q)) / q.count(max(q))
        for payoff, chance in ((1, pays), (0, 1 - pays)):
            learned = tuple(value + 0.1 * (payoff - value) * (i == arm) for i, value in enumerate(q))
            total += chosen * chance * (payoff + expected_payoff(steps - 1, learned))
    return total


def test_the_bandit_matches_exact_enumeration():
    assert_agrees(orexis.evaluate("bandit", lifetimes=10**6, settings={"world.steps": 7}).fitness, expected_payoff(7))


def test_a_random_agent_is_paid_binomially():
    settings = {"agent.epsilon": 1, "world.arms": [0.1, 0.2, 0.9], "world.steps": 10}
    earned = orexis.evaluate("bandit", lifetimes=200_000, settings=settings).fitness_by_lifetime
    expected = stats.binom.pmf(range(11), 10, 0.4) * len(earned)
    assert stats.chisquare(np.bincount(earned.astype(int), minlength=11), expected).pvalue > 0.001
    assert abs(np.corrcoef(earned[1:], earned[:-1])[0, 1]) < 0.01


@pytest.mark.parametrize("count", [5, 17, 60])
def test_intervals_cover_the_fitness_of_an_uneven_family(count):
    def coin(name, p):
        return tabulate(name, ["a", "b"], {0: 1}, {1: lambda s, a: [(p, 0, 1), (1 - p, 0, 0)]})

    task = task_of([coin("poor", 0.3), coin("rich", 0.6)], Life(50), weights=(3, 1))
    runs = [orexis.evaluate(task, [0, 0], lifetimes=count, seed=seed).fitness for seed in range(200)]
    assert np.mean([run.low <= 50 * 0.375 <= run.high for run in runs]) >= 0.92
    assert np.mean([run.value for run in runs]) == pytest.approx(50 * 0.375, rel=0.02)


def test_one_lifetime_has_only_the_bounds_of_the_possible():
    fitness = orexis.evaluate("bandit", lifetimes=1).fitness
    assert (fitness.low, fitness.high) == (0, 1000)


@given(st.lists(st.lists(st.integers(0, 50), min_size=1, max_size=12).filter(sum), min_size=1, max_size=4))
def test_alias_tables_hold_the_given_probabilities(rows):
    probability = np.concatenate([np.divide(row, sum(row)) for row in rows])
    widths = [len(row) for row in rows]
    outcomes = np.zeros(len(probability), OUTCOME)
    fill_aliases(np.cumsum([0, *widths]), outcomes, probability)
    kept, slot = outcomes["threshold"] / 2**32, 1 / np.repeat(widths, widths)
    held = slot * kept + np.bincount(outcomes["alias"], slot * (1 - kept), len(slot))
    assert held == pytest.approx(probability, abs=1e-9)


def test_a_lifetime_depends_on_the_seed_and_its_index_alone():
    def lived(count, **options):
        return orexis.evaluate("boxes-constant", lifetimes=count, **options).fitness_by_lifetime.tolist()

    many = lived(500, seed=3, workers=1)
    assert lived(500, seed=3, workers=2) == lived(500, seed=3, workers=7) == many
    assert lived(3, seed=3) == many[:3]
    assert lived(20, seed=4) != many[:20]


def test_a_candidate_is_unaffected_by_those_that_run_beside_it():
    task = load_task("boxes-constant")
    rng, settings = np.random.default_rng(0), task.agent.records(11)
    settings["alpha"], settings["epsilon"] = rng.random((2, 11))
    field, engine = Candidates(rng.uniform(-1, 1, (11, 12)), settings), Engine(task)
    alone = [engine.live(field[np.array([i])], range(7, 9))[0] for i in range(11)]
    assert (engine.live(field, range(5, 9))[:, 2:] == alone).all()


def test_every_lap_of_an_even_family_visits_each_world_once():
    for seed in range(20):
        laps = lifetime_seeds.worlds(seed, range(600), np.full(6, 1 / 6)).reshape(-1, 6)
        assert (np.sort(laps) == range(6)).all()


def test_each_world_changes_phase_at_its_own_step():
    worlds = [steady("early", {1: 0, 4: 1, 9: 100}), steady("late", {1: 0.5, 10: -2, 11: 7})]
    result = orexis.evaluate(task_of(worlds, Life(10)), [0, 0], lifetimes=16)
    assert {name: fitness.value for name, fitness in result.worlds.items()} == {"early": 205, "late": 2.5}
    assert [result.curve[step].value for step in (3, 4)] == [0.75, 1.5]


def test_food_can_first_be_eaten_just_after_step_10000():
    eaten = orexis.record("boxes", [-0.5, 1, -0.1, 0, 1, -0.1] + [1] * 6, lifetimes=60).extras["fitness"]
    assert not eaten.reshape(60, -1)[:, :10_000].any()
    random = {"world.steps": 5, "world.food_from": 3, "agent.epsilon": 1}
    curve = orexis.evaluate("boxes", lifetimes=20_000, settings=random).curve
    assert curve[3].value == 0 < curve[4].value


def test_lives_that_all_earn_the_same_by_luck_leave_room_for_one_that_would_not():
    lottery = tabulate("lottery", ["a", "b"], {0: 1.0}, {1: lambda state, action: [(0.998, 0, 0), (0.002, 1, 5)]})
    found = orexis.evaluate(task_of([lottery], Life(1)), [0, 0], lifetimes=20)
    most = 5 * stats.beta.ppf(0.95, 1, 20)  # Clopper and Pearson's limit for none in 20
    assert not found.fitness_by_lifetime.any()
    assert found.fitness == found.worlds["lottery"] == orexis.Estimate(0, 0, pytest.approx(most))
    assert found.rate().high == pytest.approx(most)


ALWAYS_GO = QLearning(alpha=0, epsilon=0, random_ties=False)


@pytest.mark.parametrize(
    ("life", "fitness", "episodes"),
    [(Life(10), 3, 4), (Life(10, 2), 0, 5), (Life(10, 3), 3, 4), (Life(10, 5, test_episodes=2), 6, 4)],
)
def test_episodes_end_at_terminal_states_and_time_limits(life, fitness, episodes):
    task = task_of([corridor()], life, agent=ALWAYS_GO)
    assert orexis.evaluate(task, [0, 0], lifetimes=9).fitness == orexis.Estimate(fitness, fitness, fitness)
    assert len(orexis.record(task, [0, 0]).session.labels) == episodes


def test_a_recorded_life_is_the_one_that_was_evaluated():
    log = orexis.record("boxes", "paper", lifetimes=9, seed=5)
    earned = orexis.evaluate("boxes", "paper", lifetimes=9, seed=5).fitness_by_lifetime
    columns = log.to_columns()
    assert [columns["fitness"][rows].sum() for rows in log.subjects()] == earned.tolist()
    ate = columns["fitness"] == 1
    assert set(columns["action"][ate]) == {"eat"}
    assert [("satiated=True" in seen) for seen in columns["observation"]] == ate.tolist()


def test_a_textbook_replay_makes_the_same_choices_and_rewards():
    """Covers terminal states, time limits, and two features with state."""
    greedy = LEARNER.changed("agent", {"epsilon": 0, "random_ties": False, "initial_value": 0.3})
    task = task_of([corridor(4)], Life(300, episode_steps=7), agent=greedy, trackers=(Recency(), Recency()))
    log = orexis.record(task, [-0.4, -0.1, 0.5, -0.3], lifetimes=20, workers=1)

    q, last_taken, expected, state, age = np.full((5, 2), 0.3), np.zeros((5, 2)), [], 0, 0
    for t in range(1, 301):
        action = q[state].argmax()
        reached, recency = state + (action == 0), 1 - 1 / (t - last_taken[state, action])
        reward = (-0.4, -0.1)[reached % 2] + 0.5 * recency + -0.3 * recency
        q[state, action] += 0.5 * (reward + 0.9 * (reached != 4) * q[reached].max() - q[state, action])
        last_taken[state, action] = t
        expected.append((("go", "stay")[action], reward))
        state, age = (0, 0) if reached == 4 or age == 6 else (reached, age + 1)
    assert len({action for action, _ in expected}) == 2
    assert list(zip(log.action.symbols.values(), log.extras["reward"], strict=True)) == expected * 20


def test_an_agent_that_sees_less_learns_less():
    def fitness(**settings):
        return orexis.evaluate("boxes", "paper", lifetimes=60, settings=settings).fitness

    assert fitness(**{"agent.sees": ["cell", "lids", "satiated", "food_here"]}) == fitness()
    assert fitness(**{"agent.sees": ["lids"]}).high < fitness().low


def test_a_task_takes_agent_settings_but_not_world_settings():
    task = replace(load_task("bandit"), name="mine")
    assert orexis.evaluate(task, lifetimes=2, settings={"agent.alpha": 0.5}).agent.alpha == 0.5
    with pytest.raises(orexis.InputError, match="already built"):
        orexis.evaluate(task, settings={"world.steps": 5})


def test_a_summary_lists_only_some_of_many_worlds():
    worlds = [orexis.make_world(lambda s, a: [(1, s, 1)], ["a", "b"], 0, name=f"w{i}") for i in range(45)]
    found = orexis.evaluate(orexis.make_task(worlds, steps=3, features=["fitness"]), lifetimes=45)
    assert len(found.summary().rows) == 32
    assert "15 more worlds" in str(found)
    assert len(found.to_dict()["worlds"]) == 45
