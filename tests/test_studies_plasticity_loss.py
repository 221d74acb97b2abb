import numpy as np
import pytest

import orexis
from orexis.studies import plasticity_loss as study


def test_a_network_that_takes_no_steps_has_no_plasticity(tmp_path, monkeypatch):
    monkeypatch.setitem(study.NETWORKS, "ReLU, step 0.02", (0, 0))
    found = orexis.study("plasticity-loss", size=0.01)
    for row in found.rows:
        assert (row["plasticity"].value == 0) == (row["learner"] == "ReLU, step 0.02")
        assert row["payoff"].high <= 1
    assert "has had 10 tasks" in found.method
    assert "<img" in orexis.write_report(found, tmp_path).read_text(encoding="utf-8")


def test_a_dead_network_learns_by_its_biases_as_a_table_does():
    dead = [0 * each for each in study.born(1, np.random.default_rng(0))]
    table = orexis.plasticity("bandit", study.PROBE, study.PROBE, settings=study.TABLE).value
    assert study.probed(dead, np.ones((1, study.INPUTS)), 0, 0.4) == pytest.approx([table])


def test_a_step_goes_down_the_gradient():
    luck = np.random.default_rng(0)
    weights, cue = study.born(1, luck), luck.random((1, study.INPUTS))

    def loss(layer, nudge):
        nudged = [each + nudge if i == layer else each for i, each in enumerate(weights)]
        return (1 - study.forward(nudged, cue, 0.3)[2][0, 1]) ** 2 / 2

    for layer, (old, new) in enumerate(zip(weights, study.learned(weights, cue, 1, 1, 0.3, 1), strict=True)):
        nudge = 1e-6 * luck.normal(size=old.shape)
        assert (loss(layer, nudge) - loss(layer, -nudge)) / 2 == pytest.approx(((old - new) * nudge).sum(), rel=1e-5)
