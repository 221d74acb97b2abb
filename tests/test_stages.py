import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from typer.testing import CliRunner

import orexis
from orexis.app.cli.main import app

SETTINGS = {"world.steps": 9, "world.swap": 0.1}


def test_a_stage_is_the_mean_of_its_windows():
    first, stage = orexis.profile("bandit", window=3, stages=["1:3", (4, 9)], precision=0.02, settings=SETTINGS).curve
    assert [(each.first, each.last, each.windows) for each in (first, stage)] == [(1, 3, 1), (4, 9, 2)]
    exact = [orexis.profile("bandit", observations=x, actions=x, settings=SETTINGS) for x in ((4, 6), (7, 9))]
    for name in ("plasticity", "empowerment", "ceiling"):
        found = stage.estimates[name]
        assert found.value == pytest.approx(
            np.mean([getattr(x, name).value for x in exact]), abs=found.high - found.low
        )
        assert found.high - found.low < 0.01


def test_a_stage_weighs_all_its_parts_alike_and_counts_lives_not_windows():
    def rules(has_effect):
        return lambda state, action: [(1, has_effect and action == "on", 0)]

    # A coin-flipper has a bit a step while its actions show: never in one world, and for 30% of a life in the other.
    worlds = [
        orexis.make_world({1: rules(False), 701: rules(x)}, ["off", "on"], False, name=str(x)) for x in (False, True)
    ]
    task = orexis.make_task(worlds, steps=1_000, agent=orexis.QLearning(epsilon=1), features=["each-step"])
    found = orexis.profile(task, [1], stages=[(1, 1_000)], precision=0.05)
    (stage,), lives = found.curve, found.efforts["empowerment"].lifetimes
    assert stage.potential.value == pytest.approx(1.5, abs=1e-4)
    assert stage.empowerment.value == pytest.approx(1.5, abs=0.1)
    assert stage.empowerment.high - stage.empowerment.value == pytest.approx(1.96 * 1.5 / lives**0.5, rel=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stages": []}, "1 to 100 intervals"),
        ({"stages": 4}, "1 to 100 intervals"),
        ({"stages": "1:50"}, "1 to 100 intervals"),
        ({"stages": ((x, x) for x in range(1, 10**12))}, "1 to 100 intervals"),
        ({"stages": (1, 50)}, "a pair"),
        ({"stages": [(1, 50), (50, 90)]}, "don't overlap"),
        ({"stages": [(51, 90), (1, 50)]}, "go in order"),
        ({"stages": [(1, 9)]}, "shorter than a window"),
        ({"stages": [(1, 1_001)]}, "past step 1,000"),
        ({"stages": [(1, 50)], "observations": (1, 2), "actions": (1, 2)}, "Stages are for the curve"),
    ],
)
def test_bad_stages_are_refused(options, message):
    with pytest.raises(orexis.InputError, match=message):
        orexis.profile("bandit", **options)


def test_the_command_takes_stages(tmp_path):
    words = ["profile", "bandit", "--stage", "1:10", "--stage", "11:45", "--json", "-o", str(tmp_path)]
    curve = json.loads(CliRunner().invoke(app, words).stdout)["curve"]
    assert [(each["first"], each["last"], each["windows"]) for each in curve] == [(1, 10, 1), (11, 45, 3)]
    assert "on average over a stage" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_triangle_has_its_corners_at_the_bound():
    axes = Figure().subplots()
    orexis.draw_triangle(axes, 3)
    assert set(map(tuple, axes.patches[0].get_xy())) == {(0, 0), (3, 0), (0, 3)}
    for bound in (-1, np.nan, np.inf, "3", None):
        with pytest.raises(orexis.InputError, match="bound"):
            orexis.draw_triangle(axes, bound)


def test_cases_agree_only_on_one_answer():
    cases = [True, True], [False, False], [True, False], [True, None], []
    assert [orexis.Study.agreed(each) for each in cases] == [True, False, None, None, None]
