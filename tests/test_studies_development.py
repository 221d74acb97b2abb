import numpy as np
import pytest

import orexis
from orexis.studies import development


def test_a_random_agent_has_no_plasticity_and_no_learner_passes_its_ceiling(tmp_path, monkeypatch):
    monkeypatch.setattr(development, "BUDGETS", {"boxes": 40_000})
    monkeypatch.setattr(development, "AGES", development.AGES[:5])
    found = orexis.study("development", size=0.01)
    *learners, random = found.rows
    assert (random["reward"], random["plasticity"].value) == ("random", 0)
    assert random["ceiling"].value == pytest.approx(10 * np.log2(6))
    chances = np.array([0.99 + 0.01 / 6] + [0.01 / 6] * 5)
    assert len(learners) == 8
    for row in learners:
        assert row["ceiling"].value == pytest.approx(-10 * chances @ np.log2(chances))
        assert 0 < row["empowerment"].value < row["ceiling"].value < row["potential"].low
        assert row["plasticity"].low > 1
    assert "<img" in orexis.write_report(found, tmp_path).read_text(encoding="utf-8")
