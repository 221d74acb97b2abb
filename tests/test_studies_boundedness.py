import pytest

import orexis
from orexis.studies import boundedness


def test_no_reward_gains_anything_for_a_planner_that_acts_at_random(tmp_path, monkeypatch):
    # Each other depth or sight would compile for many seconds.
    monkeypatch.setitem(boundedness.UNBOUNDED, "world.worm", "hidden")
    monkeypatch.setattr(boundedness, "LIMITS", {"planning depth": {"0": {}}, "lifetime": {"100": {"world.steps": 100}}})
    found = orexis.study("boundedness", size=0.2)
    curious, _, control = found.rows
    assert control["gain"] == orexis.Estimate(0, 0, 0)
    assert curious["gain"].low > 0
    # A round takes 19/3 steps. Singh et al. 2010 give 60.5 worms for a random agent, and 1.09 for one that is stuck.
    most = 10_000 * 3 / 19
    assert control["optimal"].value * most == pytest.approx(60.5, abs=6)
    assert curious["at ε 0"].value * most == pytest.approx(1.09, abs=0.2)
    assert "<img" in orexis.write_report(found, tmp_path).read_text(encoding="utf-8")
