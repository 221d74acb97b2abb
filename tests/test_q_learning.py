import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orexis.agents.tabular.q_learning import QLearning
from orexis.core.peak import peak
from orexis.worlds.world import Sizes

ROWS = st.lists(st.sampled_from([-1.0, 0.0, 0.5]), min_size=1, max_size=7)


def chances(agent, memory):
    out = np.empty(memory["q"].shape[1])
    agent.probabilities(memory, 0, out)
    return out


@numba.njit
def compiled_peak(memory):
    return peak(memory[0]["q"])


@pytest.mark.parametrize("actions", [1, 2, 3, 6, 7, 65, 257])
def test_the_compiled_peak_agrees_with_numpy(actions):
    memory = QLearning().memory(Sizes(2, actions, 1))
    memory["q"][1] = 1e9  # a read past the row would find this
    for q in np.random.default_rng(0).integers(-actions, 1, (200, actions)):
        memory["q"][0] = q
        assert compiled_peak(memory) == (q.max(), q.argmax(), (q == q.max()).sum())


@given(ROWS, st.sampled_from([0.0, 0.3, 1.0]), st.booleans())
def test_the_agent_acts_with_the_probabilities_that_it_states(q, epsilon, random_ties):
    agent = QLearning(epsilon=epsilon, random_ties=random_ties)
    memory = agent.memory(Sizes(1, len(q), 1))
    memory["q"][0] = q
    taken = np.bincount([agent.act(memory, 0, luck) for luck in np.arange(2000) / 2000], minlength=len(q)) / 2000
    stated = chances(agent, memory)
    assert sum(stated) == pytest.approx(1)
    assert taken == pytest.approx(stated, abs=0.0011)


def test_exploration_covers_every_action_and_ties_share_the_rest():
    memory = QLearning().memory(Sizes(1, 4, 1))
    memory["q"][0] = [0, 1, 1, 0]
    for random_ties, expected in ((True, [0.05, 0.45, 0.45, 0.05]), (False, [0.05, 0.85, 0.05, 0.05])):
        agent = QLearning(epsilon=0.2, random_ties=random_ties)
        assert chances(agent, memory) == pytest.approx(expected)


@pytest.mark.parametrize(("discount", "expected"), [(1, 2 + 0.5 * (1 + 0.9 * 10 - 2)), (0, 2 + 0.5 * (1 - 2))])
def test_the_update_is_watkins_rule(discount, expected):
    agent = QLearning(alpha=0.5, gamma=0.9)
    memory = agent.memory(Sizes(2, 2, 1))
    memory["q"] = [[7, 2], [10, 3]]
    agent.learn(memory, 0, 1, 1.0, discount, 1)
    assert memory["q"].tolist() == [[7, expected], [10, 3]]
