import numpy as np
import pytest

import orexis
from orexis.studies import world_model


def test_a_model_that_never_learns_has_no_plasticity_and_all_explore_alike(tmp_path, monkeypatch):
    monkeypatch.setattr(world_model, "STEPS", 20)
    monkeypatch.setattr(world_model, "PHASES", {"fixed": [1], "changing": [1, 15]})
    found = orexis.study("world-model", size=0.01)
    chances = np.array([0.8 + 0.2 / 3, 0.2 / 3, 0.2 / 3])
    assert len(found.rows) == 2 * len(world_model.MODELS)
    for row in found.rows:
        assert row["ceiling"].value == pytest.approx(-10 * chances @ np.log2(chances))
        assert row["plasticity"].value == 0 if row["model"] == "never learns" else row["plasticity"].low > 0
    assert "<img" in orexis.write_report(found, tmp_path).read_text(encoding="utf-8")


def test_a_whole_model_learns_the_true_chances_and_a_mixed_up_one_files_them_wrongly():
    luck, dark = np.random.default_rng(0), world_model.Lamps()
    agent = world_model.Modeller(span=10**6, blames=(1, 2, 0))
    memory = agent.memory(orexis.Sizes(8, 3, 8))
    chances = [chance for chance, _, _ in world_model.press(0, dark, "first")]
    for reached in luck.choice(8, 1_000, p=chances):
        agent.learn(memory, 0, 0, 0, 1, reached)
    assert memory[0]["leads_to"] == pytest.approx(np.outer([0, 1, 0], [0.15, 0, 0, 0, 0.85, 0, 0, 0]), abs=0.04)


def test_planning_reaches_the_bellman_values():
    agent = world_model.Modeller()
    memory = agent.memory(orexis.Sizes(1, 3, 1))
    for button in [0, 1, 2] * 20:
        agent.learn(memory, 0, button, [1, 0.8, 0.6][button], 1, 0)
    # The best button is worth 1 / (1 - γ) = 2, and each is worth its pay and then γ times that.
    assert memory[0]["q"] == pytest.approx([2, 1.8, 1.6])
