"""The study itself runs in test_language_model.py, so that one process alone imports PyTorch."""

import pytest

import orexis
from orexis.studies.language_model import ARMS, played, q_learner


def test_swapping_the_names_cancels_a_liking_for_one():
    def biased(history):
        return [0.9, 0.1] if not history or history[-1][0] == 0 else [0.6, 0.4]

    first, second = (played(biased, arms, 3) for arms in ARMS)
    assert first["better arm"] + second["better arm"] == pytest.approx([1, 1, 1])
    assert first["plasticity"] == first["stay"] == 0


def test_the_q_learner_is_the_bandits_own():
    pair = orexis.Interaction(q_learner(0.2), "bandit")
    assert orexis.plasticity(pair, (1, 3), (2, 5)).value == pytest.approx(0.3986, abs=5e-5)
    # A payoff breaks a tie, unless the first step paid (0.55). Then it matters only after a change of arm (0.1).
    assert played(q_learner(0.2), ARMS[0], 3)["stay"] == pytest.approx((0.45 + 0.55 * 0.1) * 0.4)
