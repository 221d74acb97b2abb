"""Conditions within subjects, and the tables and figures that show them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import orexis
from orexis import InputError
from orexis.app.cli.main import app
from orexis.app.reports import comparison_figures, log_figures
from orexis.measures.measurements.statistics.significance import paired_test

STEPS = {"action": "a", "observation": "o"}
QUICK = STEPS | {"control": False, "workers": 1}
NOISE = {"easy": 0.05, "hard": 0.3, "middling": 0.15}


def study(subjects=12, trials=120, conditions=tuple(NOISE), interleaved=False):
    """Each subject copies its last observation, with more errors in harder conditions, and a few more of its own."""
    rng, people = np.random.default_rng(0), []
    for subject in range(subjects):
        condition = np.repeat(conditions, trials)
        condition = rng.permutation(condition) if interleaved else condition
        o = rng.integers(2, size=len(condition))
        a = np.roll(o, 1) ^ (rng.random(len(o)) < np.array([NOISE[x] for x in condition]) + rng.uniform(-0.04, 0.04))
        traits = {"id": subject, "age": round(rng.uniform(10, 60), 1), "kind": "xy"[subject % 2]}
        people.append(pd.DataFrame(traits | {"level": condition, "a": a, "o": o}))
    return pd.concat(people, ignore_index=True)


def of_kind(measured, kind, paired=True):
    return [x for x in measured.comparisons if (x.measure, x.kind, x.paired) == ("plasticity", kind, paired)]


@pytest.fixture(scope="module")
def measured():
    table = study().query("not (id == 0 and level == 'hard')")
    return orexis.measure(table, **QUICK, subject="id", condition="level", group="kind", covariate="age")


@pytest.mark.parametrize("interleaved", [False, True], ids=["in blocks", "trial by trial"])
def test_each_condition_has_its_own_rate(interleaved):
    found = orexis.measure(study(trials=250, interleaved=interleaved), **QUICK, subject="id", condition="level")
    expected = {name: 1 - stats.entropy([noise, 1 - noise], base=2) for name, noise in NOISE.items()}
    assert {each.name: each.plasticity.value for each in found.conditions} == pytest.approx(expected, abs=0.07)
    assert max(each.p_value for each in of_kind(found, "difference") + of_kind(found, "conditions")) < 0.01


def test_the_person_stays_the_unit(measured):
    assert [(each.steps, len(each.conditions)) for each in measured.subjects] == [(240, 2)] + [(360, 3)] * 11
    assert [x.subjects for kind in ("slope", "difference") for x in of_kind(measured, kind, paired=False)] == [12, 12]
    subject = measured.subjects[1]
    assert subject.raw["plasticity"] == pytest.approx(np.mean([x.raw["plasticity"] for x in subject.conditions]), 0.01)


def test_a_pair_leaves_out_those_who_lack_one_of_its_conditions_and_says_so(measured):
    values = measured.to_frame().pivot(index="subject", columns="condition", values="plasticity_raw")
    pairs = of_kind(measured, "difference")
    assert [(x.of, x.subjects, x.left_out) for x in pairs] == [
        (("easy", "hard"), 11, 1),
        (("easy", "middling"), 12, 0),
        (("hard", "middling"), 11, 1),
    ]
    for pair in pairs:
        estimate, p_value = paired_test((values[pair.of[0]] - values[pair.of[1]]).dropna().to_numpy())
        assert pair.estimate.to_dict() == pytest.approx(estimate.to_dict())
        assert p_value * 0.999 <= pair.p_value <= 3.001 * p_value
    assert "1 from easy − hard" in str(measured)


def test_the_interaction_is_the_difference_between_the_groups_differences():
    table = study(conditions=("easy", "hard"))
    table.loc[table.kind == "y", "level"] = table.level.map({"easy": "hard", "hard": "easy"})
    found = orexis.measure(table, **QUICK, subject="id", condition="level", group="kind")
    means = found.to_frame().groupby(["group", "condition"]).plasticity_raw.mean()
    (test,) = of_kind(found, "interaction")
    assert test.estimate.value == pytest.approx(means.to_numpy() @ [1, -1, -1, 1])
    assert test.label == "group × condition (easy − hard in x, less that in y)"
    assert test.p_value < 0.001 < of_kind(found, "difference")[0].p_value


def test_columns_combine_and_a_blank_condition_is_only_history():
    table = study(4, 20, ("easy", "hard")).assign(half=lambda t: np.where(t.index % 20 < 10, "early", "late"))
    table.loc[:4, "half"] = None
    log = orexis.read_log(table, **STEPS, subject="id", condition=["level", "half"])
    assert log.condition.labels == ("easy / early", "easy / late", "hard / early", "hard / late")
    assert log.to_columns()["condition"][4:6].tolist() == [None, "easy / early"]
    found = orexis.measure(log, control=False, workers=1)
    assert [each.steps for each in found.subjects[0].conditions] == [5, 10, 10, 10]
    assert "blank in 5 steps" in str(found)


def test_an_order_that_restarts_in_each_condition_makes_each_a_session():
    table = study(4, 20).assign(trial=lambda t: t.index % 20, overall=lambda t: t.index % 60)
    for order, sessions in {"trial": 3, "overall": 1}.items():
        log = orexis.read_log(table, **STEPS, subject="id", condition="level", order=order)
        assert log.sessions(log.subjects()[0]) == sessions


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ({"condition": "kind"}, "never varies within a subject.*--group"),
        ({"condition": "level", "where": "level == 'easy'"}, "never varies"),
        ({"condition": "row"}, "the most is 50"),
        ({"group": "level"}, "give 'level' as --condition"),
        (
            {"subject": ["id", "level"], "covariate": "age"},
            "12 subjects, whom the tests would count as 36.*--condition",
        ),
        ({"subject": ["level", "id"], "group": "kind"}, "Take 'level' out of --subject"),
        ({"subject": ["id", "level"], "formula": "age + level"}, "Take 'level' out of --subject"),
        ({"subject": ["kind", "id", "level"], "covariate": "age"}, "Take 'level' out of --subject"),
    ],
)
def test_a_design_that_would_mislead_is_refused(roles, cause):
    with pytest.raises(InputError, match=cause):
        orexis.read_log(study(trials=5).assign(row=lambda t: t.index), **STEPS, **{"subject": "id"} | roles)


@pytest.mark.parametrize(
    "roles",
    [
        {"subject": ["site", "number"], "covariate": "age"},
        {"subject": ["site", "number"], "group": "kind"},  # given by number, alike at each site
        {"subject": ["site", "number"], "group": "country"},
        {"subject": ["ward", "number"], "group": "country"},
        {"subject": ["ward", "number"], "group": "ward", "covariate": "age"},
    ],
)
def test_ids_of_several_columns_still_tell_subjects_apart(roles):
    table = study(24, 3)
    table = table.assign(site=table.id // 8, ward=table.id // 8, number=table.id % 8, country=table.id // 16)
    assert len(orexis.read_log(table, **STEPS, **roles).subject.labels) == 24


def test_a_condition_given_as_subject_and_group_gets_a_note():
    log = orexis.read_log(study(trials=5), **STEPS, subject=["id", "level"], group="level")
    assert "give it as --condition" in log.notes[0]


def test_inspect_points_out_a_condition():
    table = study(4, 20).rename(columns={"level": "condition", "a": "choice", "o": "reward"})
    assert any("--condition condition" in doubt for doubt in orexis.inspect(table).doubts)


def test_the_command_gives_conditions_and_a_formula_in_its_json(tmp_path):
    study(8, 40).to_csv(tmp_path / "log.csv", index=False)
    options = "--action a --observation o --subject id --condition level --formula age*condition --no-control --json"
    found = json.loads(CliRunner().invoke(app, ["measure", str(tmp_path / "log.csv"), *options.split()]).stdout)
    assert [each["name"] for each in found["conditions"]] == [
        each["name"] for each in found["subjects"][0]["conditions"]
    ]
    assert {each["kind"] for each in found["comparisons"]} == {"conditions", "difference", "coefficient", "term"}
    assert set(found["subjects"][0]["conditions"][0]["raw"]) == {"plasticity", "empowerment"}


def test_the_frames_are_the_reports_csv_files(measured, tmp_path):
    orexis.write_report(measured, tmp_path)
    assert measured.to_frame().shape[0] == 35
    for name in ("subjects", "subject-conditions", "conditions", "group-conditions", "comparisons", "reliability"):
        path = tmp_path / f"{'subject-rates' if name == 'subjects' else name}.csv"
        pd.testing.assert_frame_equal(pd.read_csv(path, dtype={"subject": str}), measured.to_frame(name))
    assert (tmp_path / "conditions.png").is_file()
    with pytest.raises(InputError, match="Did you mean 'groups'"):
        measured.to_frame("group")


def test_a_covariate_never_overwrites_a_column_of_the_frame():
    frame = orexis.measure(study(4, 10).assign(steps=7), **QUICK, subject="id", covariate="steps").to_frame()
    assert frame.loc[0, ["steps", "covariate steps"]].tolist() == [30, 7]


def test_the_paired_figure_joins_each_subjects_raw_values(measured):
    first_group = comparison_figures.by_condition(measured).axes[0].collections[0].get_segments()
    expected = [[x.raw["plasticity"] for x in each.conditions] for each in measured.subjects if each.group == "x"]
    assert [line[:, 1].tolist() for line in first_group] == expected


def test_the_zoomed_triangle_fits_each_axis_to_its_own_points():
    found = orexis.measure(study(40, 400, ("middling",)), **QUICK, subject="id")
    zoomed = log_figures.triangle(found).axes[1]
    (left, right), values = zoomed.get_xlim(), [each.plasticity.value for each in found.subjects]
    assert 0.1 < left < min(values) < max(values) < right < left + 1.3 * np.ptp(values)
    assert zoomed.get_ylim()[1] < 0.1
