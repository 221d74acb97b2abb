import numpy as np
import pytest

import orexis
from orexis.studies import busy_box


def test_without_a_reward_each_toy_gets_a_quarter_of_the_time(tmp_path, monkeypatch):
    monkeypatch.delitem(busy_box.LEARNERS, "planner")  # it would compile for many seconds
    found = orexis.study("busy-box", size=0.2)
    rows = {row["reward"]: row for row in found.rows}
    for role in ("first", "second", "dead", "random"):
        assert rows["no reward"][f"{role}, late"].value == pytest.approx(25, abs=2)
    assert rows["surprise"]["random, late"].low > 50
    assert rows["gain"]["random, late"].high < 25
    assert "Seeking gain, the Q-learner dwells on one controllable toy at first: yes" in found.verdict
    assert "<img" in orexis.write_report(found, tmp_path).read_text(encoding="utf-8")


def test_a_compiled_life_gains_what_the_toys_have_to_give():
    """Six ways on from each controllable toy, and three from the dead and the random one."""
    world = orexis.make_world(busy_box.rules, [*busy_box.BUTTONS, *busy_box.WALKS], busy_box.Scene(0))
    task = orexis.make_task(world, steps=200_000, features=["learned-empowerment", "empowerment-gain", "surprise"])
    gains = orexis.record(task, [0, 1, 0], settings={"agent.epsilon": 1}).extras["reward"]
    assert gains.sum() == pytest.approx(np.log2([6, 6, 3, 3]).sum(), abs=0.005)
