import numpy as np
import pytest
from by_hand import Life

import orexis
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine


class Textbook:
    """The planner's model and Foraging's reward in dense arrays, sharing no code with Orexis."""

    def __init__(self, fixed, recency, gamma):
        self.fixed, self.recency, self.gamma, self.t = fixed, recency, gamma, 1
        self.visits, self.last = np.zeros((2, *fixed.shape))
        self.counts = np.zeros((*fixed.shape, len(fixed)))

    def take(self, o, a, fitness, discount, o_t):
        self.visits[o, a] += 1
        self.counts[o, a, o_t] += discount
        self.last[o, a], self.t = self.t, self.t + 1

    def backed_up(self, v):
        onward = np.where(self.visits > 0, self.counts @ v / np.maximum(self.visits, 1), v[:, None])
        return self.fixed + self.recency * (1 - 1 / (self.t - self.last)) + self.gamma * onward


def foraging(weights, **settings):
    life = Life(orexis.load_task("foraging", settings), weights)
    satiated = np.array([seen.satiated for seen in life.world.percepts])
    return life, Textbook(weights[0] * np.outer(satiated, np.ones(5)), weights[1], life.agent.gamma)


def assert_converged(life, book, steps, at_random):
    for taken in life.wander(steps, at_random=at_random):
        v = life.memory["v"]
        assert np.abs(book.backed_up(v).max(axis=1) - v).max() < 0.001
        assert np.abs(book.backed_up(v) - life.memory["q"]).max() < 0.001
        book.take(*life.describe(taken))


@pytest.mark.parametrize(
    ("weights", "settings"),
    [((0.147, 0.989), {}), ((0.8, -0.3), {}), ((0.5, 0.5), {"world.slip": 0.3, "world.worm": "visible"})],
)
def test_values_are_converged_at_every_step(weights, settings):
    assert_converged(*foraging(weights, **settings), steps=250, at_random=0.3)


@pytest.mark.parametrize("size", [6, 60])  # solved by elimination, and by sweeps
def test_values_are_converged_with_a_fixed_reward_and_terminal_states(size):
    def rules(place, action):
        return [(0.7, (place + (1 if action == "on" else -2)) % size, 0), (0.3, place, 0)]

    world = orexis.make_world(rules, ["on", "back"], [0, 1], is_terminal=lambda place: place == 3)
    paid = orexis.Feature("place", lambda before, action, after: np.sin(before))
    life = Life(orexis.make_task(world, agent=orexis.Planner(gamma=0.9), features=[paid]), [1])
    assert_converged(life, Textbook(np.outer(np.sin(world.percepts), [1, 1]), 0, 0.9), steps=150, at_random=1)


@pytest.mark.parametrize("depth", [0, 1, 4])
def test_a_limited_depth_follows_the_recursion(depth):
    life, book = foraging((0.6, 0.4), **{"agent.depth": depth, "world.slip": 0.2})
    for taken in life.wander(80, at_random=0.5):
        q = book.backed_up(np.zeros(15))
        for _ in range(depth):
            q = book.backed_up(q.max(axis=1))
        assert life.memory["q"] == pytest.approx(q, abs=1e-12)
        book.take(*life.describe(taken))


def test_the_compiled_planner_takes_a_best_action_at_every_step_of_a_life():
    life, book = foraging((0.147, 0.989))
    engine = Engine(orexis.load_task("foraging", {"agent.tolerance": 1e-9}))
    trace = engine.trace(Candidates.one(life.weights, engine.task.agent), range(1), 2_000)[0]
    state, v = life.world.start.argmax(), np.zeros(15)
    action_of = np.repeat(np.arange(len(engine.tables.offsets) - 1) % 5, np.diff(engine.tables.offsets))
    for a, reached in zip(
        action_of[trace["outcome"]], engine.tables.outcomes["state"][trace["outcome"]] - 1, strict=True
    ):
        for _ in range(30):  # policy iteration
            greedy = book.backed_up(v).argmax(axis=1)
            paid = book.backed_up(np.zeros(15))[range(15), greedy]
            visits = book.visits[range(15), greedy, None]
            model = np.where(visits > 0, book.counts[range(15), greedy] / np.maximum(visits, 1), np.eye(15))
            v = np.linalg.solve(np.eye(15) - 0.99 * model, paid)
            if np.abs(book.backed_up(v).max(axis=1) - v).max() < 1e-10:
                break
        assert book.backed_up(v)[life.seen[state], a] > v[life.seen[state]] - 1e-6
        book.take(life.seen[state], a, 0, 1, life.seen[reached])
        state = reached


@pytest.mark.parametrize(
    ("reward", "value", "error"),
    [("fitness", 1.09, 0.04), ("random", 60.5, 0.9), ("paper", 408.7, 13.7), ([0.052, 0.999], 477, 4)],
)
def test_foraging_matches_the_paper_and_separate_code(reward, value, error):
    found = orexis.evaluate("foraging", reward, lifetimes=100).fitness
    assert abs(found.value - value) < 3 * np.hypot((found.high - found.value) / 1.98, error)


def test_shaping_leaves_a_converged_planners_choices_as_they_were():
    features = ["own", {"kind": "shaping", "potential": {"kind": "table", "parts": ["cell"]}}]
    task = orexis.load_task("foraging", {"agent.tolerance": 1e-10}, features=features)
    potential = np.random.default_rng(0).uniform(-1, 1, 9)
    plain, shaped = Life(task, [0.2, 0.9, *0 * potential]), Life(task, [0.2, 0.9, *potential])
    for taken in plain.wander(100, at_random=0.5):
        shift = [potential[3 * seen.cell[0] + seen.cell[1]] for seen in plain.world.percepts]
        assert pytest.approx(np.tile(shift, (5, 1)), abs=1e-6) == (plain.memory["q"] - shaped.memory["q"]).T
        shaped.take(taken)


def test_the_largest_rewards_converge():
    assert orexis.evaluate("foraging", [5e10, 1e12], lifetimes=4).fitness.value > 300


@pytest.mark.parametrize(
    ("settings", "words"), [({"agent.gamma": 1}, "gamma of at most"), ({"agent.depth": -1}, "agent.depth")]
)
def test_a_plan_that_cannot_end_is_refused(settings, words):
    with pytest.raises(orexis.InputError, match=words):
        orexis.evaluate("foraging", settings=settings)


def test_a_reward_in_small_units_is_planned_for_as_well():
    life, book = foraging((0.147e-4, 0.989e-4))
    for taken in life.wander(60, at_random=0.3):
        v = life.memory["v"]
        assert np.abs(book.backed_up(v).max(axis=1) - v).max() < 0.002e-4
        book.take(*life.describe(taken))


@pytest.mark.parametrize("depth", ["full", 6])
def test_rounding_breaks_no_tie(depth):
    task = orexis.load_task("foraging", {"agent.depth": depth, "world.slip": 0.3}, features=["each-step"])
    life = Life(task, [0.3])
    for _ in life.wander(60):
        assert all(life.chances(o) == pytest.approx(0.2) for o in range(15))
