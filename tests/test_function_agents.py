from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import orexis


def hopeful(history):
    return {history[-1][0]: 1} if history and history[-1][1].payoff else [0.3, 0.7]


class Batched:
    def __init__(self, spare=0):
        self.sizes, self.spare = [], spare

    def __call__(self, history):
        raise AssertionError("a batch was expected")

    def batch(self, histories):
        self.sizes.append(len(histories))
        return [hopeful(each) for each in histories] + [[1, 0]] * self.spare


def test_a_batch_a_step_gives_what_single_calls_do():
    agent = Batched()
    pairs = [orexis.Interaction(each, "bandit") for each in (agent, hopeful)]
    batched, single = (orexis.plasticity(each, (1, 3), (1, 3)).value for each in pairs)
    assert batched == single > 0
    assert agent.sizes == [1, 4, 12]
    np.testing.assert_equal(*(each.record(6, lifetimes=5).to_columns() for each in pairs))
    assert agent.sizes[3:] == [5] * 6
    with pytest.raises(orexis.InputError, match="for each of its 1 histories"):
        orexis.Interaction(Batched(spare=1), "bandit").histories(1)


def test_an_agent_may_have_settings_called_batch_and_effort():
    class Worker:
        batch, effort = 32, "high"

        def __call__(self, history):
            return hopeful(history)

    assert orexis.Interaction(Worker(), "bandit").histories(3) == orexis.Interaction(hopeful, "bandit").histories(3)


def test_recorded_lives_follow_the_exact_histories():
    pair = orexis.Interaction(hopeful, "bandit", settings={"world.swap": 0.25})  # which hides a state
    exact = {tuple((f"arm {a + 1}", str(o)) for a, o in life): chance for life, chance in pair.histories(2).items()}
    assert exact[(("arm 2", "Seen(payoff=1)"),) * 2] == pytest.approx(0.7 * 0.7 * (0.75 * 0.7 + 0.25 * 0.4))
    columns = pair.record(2, lifetimes=2000).to_columns()
    steps = list(zip(columns["action"], columns["observation"], strict=True))
    counts = Counter(zip(steps[::2], steps[1::2], strict=True))
    assert chisquare([counts[life] for life in exact], [2000 * chance for chance in exact.values()]).pvalue > 0.001


def test_a_life_depends_on_the_seed_and_its_index_alone():
    pair = orexis.Interaction(lambda history: {1: 0.5, "1": 0.5}, lambda history, action: {action: 1})
    few, many, other = (
        pair.record(30, lifetimes=n, seed=x).to_columns()["action"] for n, x in ((2, 0), (3, 0), (2, 1))
    )
    assert list(few) == list(many[:60]) != list(other)
    assert len(set(few)) == 2


def test_what_cannot_be_listed_or_recorded_is_refused():
    with pytest.raises(orexis.InputError, match=r"orexis\.record"):
        orexis.Interaction("random", "bandit").record(5)
    with pytest.raises(orexis.InputError, match="from 1 to 1,000,"):
        orexis.Interaction(hopeful, "bandit").record(1001)
    with pytest.raises(orexis.InputError, match="too many histories"):
        orexis.Interaction(lambda history: [0.01] * 100, "bandit", settings={"world.arms": [0.5] * 100}).histories(4)
