import numpy as np
import oracle
import pytest
from by_hand import Life
from scipy.special import softmax
from small_tasks import corridor, task_of

import orexis
from orexis.agents.tabular.kinds import KINDS
from orexis.worlds.world import Life as Lifespan
from orexis.worlds.world import Sizes

SETTINGS = {
    "softmax": {"beta": 2, "stickiness": 0.7},
    "win-stay-lose-shift": {"lapse": 0.2},
    "open-loop": {"plan": [2, 0, 0], "epsilon": 0.3},
    "constant": {"action": 1},
}


@pytest.mark.parametrize("kind", KINDS)
def test_an_agent_acts_with_the_probabilities_that_it_states(kind):
    agent, rng = KINDS[kind](**SETTINGS.get(kind, {})), np.random.default_rng(0)
    memory, stated = agent.memory(Sizes(1, 3, 1)), np.zeros(3)
    with np.errstate(over="ignore"):
        agent.begin(memory, np.uint64(1))
    for _ in range(6):
        agent.probabilities(memory, 0, stated)
        actions = [agent.act(memory, 0, luck) for luck in (np.arange(600) + 0.5) / 600]
        assert np.bincount(actions, minlength=3) / 600 == pytest.approx(stated, abs=0.004)
        agent.learn(memory, 0, rng.choice(actions), rng.integers(2), 1.0, 0)


# Win-stay lose-shift leaves the arms with chances 0.6 and 0.3, so it spends two thirds of its time on the better.
@pytest.mark.parametrize(
    ("settings", "pay"),
    [
        ({"agent.kind": "constant", "agent.action": 1}, 0.7),
        ({"agent.kind": "open-loop", "agent.plan": [0, 0, 0, 1]}, 0.475),
        ({"agent.kind": "win-stay-lose-shift"}, 0.6),
    ],
)
def test_a_fixed_rule_earns_its_closed_form(settings, pay):
    assert orexis.evaluate("bandit", settings=settings).fitness.value == pytest.approx(1000 * pay, abs=2)


def test_sarsa_makes_the_textbooks_updates_in_the_textbooks_order():
    agent = orexis.Sarsa(alpha=0.5, gamma=0.9, epsilon=0.3, initial_value=0.2)
    life = Life(task_of([corridor(4)], Lifespan(1), agent=agent), [-0.3, 0.1])
    q, waiting = np.full((5, 2), 0.2), None
    for taken in life.wander(200):
        assert life.memory["q"] == pytest.approx(q)  # what this action was chosen from
        o, a, _, discount, o_t = life.describe(taken)
        if waiting:
            q[waiting[:2]] += 0.5 * (waiting[2] + 0.9 * q[o, a] - q[waiting[:2]])
        waiting = o, a, (-0.3, 0.1)[o_t % 2]
        if not discount:
            q[o, a], waiting = q[o, a] + 0.5 * (waiting[2] - q[o, a]), None


def test_at_a_time_limit_sarsa_bootstraps_from_where_it_was():
    agent = orexis.Sarsa(alpha=1, gamma=0.5, epsilon=0.4)
    memory = agent.memory(Sizes(3, 2, 1))
    memory["q"] = [[0, 0], [10, 20], [1000, 1000]]
    agent.learn(memory, 0, 0, 1.0, 1.0, 1)
    agent.learn(memory, 2, 0, 0.0, 1.0, 2)
    assert memory["q"][0, 0] == pytest.approx(1 + 0.5 * (0.2 * 10 + 0.8 * 20))


def test_the_actor_critic_follows_the_textbook():
    agent = orexis.ActorCritic(alpha=0.2, actor_alpha=0.7, gamma=0.9)
    life = Life(task_of([corridor(4)], Lifespan(1), agent=agent), [-0.3, 0.1])
    h, v = np.zeros((5, 2)), np.zeros(5)
    for taken in life.wander(200):
        o, a, _, discount, o_t = life.describe(taken)
        assert life.chances(o) == pytest.approx(softmax(h[o]))
        error = (-0.3, 0.1)[o_t % 2] + 0.9 * discount * v[o_t] - v[o]
        v[o] += 0.2 * error
        h[o] += 0.7 * error * (np.eye(2)[a] - softmax(h[o]))


@pytest.mark.parametrize("kind", ["sarsa", "actor-critic", "planner"])
def test_a_learner_is_profiled_as_the_definitions_say(kind):
    task = orexis.load_task("bandit", {"agent.kind": kind, "agent.gamma": 0.5})

    def step(history, t):
        life = Life(task, [0, 1])
        for taken in history:
            life.take(taken)
        for taken in np.flatnonzero(life.steps.state == 0):
            _, a, payoff, _, _ = life.describe(taken)
            yield life.chances(0)[a] * life.steps.phase.probability[taken], {"A": a, "O": payoff}, (*history, taken)

    expected = sum(oracle.directed(oracle.unrolled([(1, None, ())], step, 4), "O", (1, 3), "A", (2, 4), 1).values())
    assert expected > 0.001
    assert orexis.plasticity(task, (1, 3), (2, 4)).value == pytest.approx(expected, abs=1e-9)
