"""`measure(formula=...)`, against statsmodels' own reading of the same formulas."""

import subprocess
import sys

import numpy as np
import pytest
from statsmodels.formula.api import ols
from test_conditions import QUICK, STEPS, study

import orexis
from orexis import InputError
from orexis.measures.measurements.estimators import Estimator

TABLE = study(20, 50).assign(site=lambda t: t.id % 3, dose=lambda t: t.level.map({"easy": 1, "middling": 2, "hard": 8}))
PEOPLE = {"id": range(20), "Full IQ": np.random.default_rng(0).normal(100, 15, 20)}
ROLES = {"subject": "id", "condition": "level", "group": "kind", "join": PEOPLE}


def of_kind(measured, kind):
    return {x.of[0]: x for x in measured.comparisons if (x.measure, x.kind) == ("plasticity", kind)}


@pytest.mark.parametrize(
    ("formula", "theirs", "table"),
    [
        ("~ AGE + I(age^2)", "AGE + I(AGE**2)", "subjects"),
        ("plasticity ~ log(age) + `Full IQ` + C(site)", "np.log(age) + Q('Full IQ') + C(site)", "subjects"),
        ("bs(age, df=3) + kind", "bs(age, df=3) + group", "subjects"),
        ("cr(age, df=3)", "cr(age, df=3, constraints='center')", "subjects"),
        ("centre(age) * condition + group", "center(age) * condition + group", "subject-conditions"),
        ("C(level, Treatment('hard')) * kind", "C(condition, Treatment('hard')) * group", "subject-conditions"),
        ("log2(dose) * I(age > 30)", "np.log2(dose) * I(age > 30)", "subject-conditions"),
    ],
)
def test_coefficients_are_those_of_least_squares_on_the_raw_values(formula, theirs, table):
    found = orexis.measure(TABLE, **QUICK, **ROLES, formula=formula)
    expected = ols(f"plasticity_raw ~ {theirs}", found.to_frame(table)).fit().params
    coefficients = of_kind(found, "coefficient").values()
    assert sorted(each.estimate.value for each in coefficients) == pytest.approx(sorted(expected))
    assert {each.subjects for each in coefficients} == {20}


@pytest.fixture(scope="module")
def measured():
    table = TABLE.assign(age=TABLE.age.where(TABLE.id != 3))
    return orexis.measure(table, **QUICK, **ROLES, formula="age * condition + 'Full IQ'")


def test_terms_of_several_columns_get_a_joint_test_and_blanks_are_counted(measured):
    assert list(of_kind(measured, "term")) == ["condition", "age:condition"]
    assert {(x.subjects, x.left_out) for x in measured.comparisons if x.kind == "coefficient"} == {(19, 1)}
    said = str(measured)
    assert all(
        words in said for words in ("1 subject with a blank", "age:condition[T.hard]", "joint test of condition")
    )


def test_a_curve_is_the_mean_prediction_and_the_report_draws_it(measured, tmp_path):
    frame = measured.to_frame().dropna()
    fitted = ols("plasticity_raw ~ age * condition + Q('Full IQ')", frame).fit()
    curve = measured.to_frame("curves").query("measure == 'plasticity' and along == 'age' and level == 'hard'")
    for point in curve.iloc[[0, 17, -1]].itertuples():
        assert point.bits == pytest.approx(fitted.predict(frame.assign(age=point.at, condition="hard")).mean())
    widths = (curve.bits_high - curve.bits_low).to_numpy()
    assert widths[20] < min(widths[0], widths[-1])
    page = orexis.write_report(measured, tmp_path).read_text(encoding="utf-8")
    assert all(words in page for words in ("Regression", "CR3", "coefficient Full IQ", "Hotelling"))
    assert {"formula-1.png", "formula-2.png", "curves.csv"} <= {each.name for each in tmp_path.iterdir()}


def test_a_formula_of_one_covariate_is_its_slope_and_a_log_can_take_one():
    log = orexis.read_log(TABLE, **STEPS, **ROLES, covariate="age")
    found = orexis.measure(log, formula="age", control=False, workers=1)
    assert of_kind(found, "coefficient")["age"].p_value == pytest.approx(of_kind(found, "slope")["age"].p_value)
    with pytest.raises(InputError, match="Give the formula to read_log"):
        orexis.measure(log, formula="site")


def test_a_listed_log_carries_its_formula(tmp_path):
    TABLE.to_csv(tmp_path / "log.csv", index=False)
    roles = STEPS | {"label": "x", "files": "log.csv", "subject": "id", "condition": "level", "formula": "condition"}
    (tmp_path / "logs.toml").write_text("[[logs]]\n" + "".join(f'{key} = "{x}"\n' for key, x in roles.items()))
    (listed,) = orexis.read_logs(tmp_path / "logs.toml")
    assert of_kind(orexis.measure(listed.log, control=False, workers=1), "term")["condition"].p_value < 0.001


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("agee", "Did you mean 'age'"),
        ("age + I(2 * age)", r"I\(2 \* age\) can't be told apart"),
        ("condition + dose", "dose can't be told apart"),
        ("C(id)", "20 coefficients, which is too many for the 20 subjects"),
        ("I(id == 7)", "Subject '7' alone decides"),
        ("log(site)", r"log\(site\) is no finite number for subject '0'"),
        ("log(kind)", "needs numbers, but 'kind' holds x, y"),
        ("log(age, 2)", "takes one value"),
        ("age + age**2", r"write I\(age\*\*2\)"),
        ("a", "more than one value.*--condition"),
        ("blank", "No subject has a value"),
        ("same", "the same for all"),
        ("worded", "holds numbers, but also unknown"),
        ("age ~ kind", "the left of ~"),
        ("age +", "expression ended"),
        ("Full IQ", "Unknown column 'Full'"),
        ("age site", "Join its terms"),
        ("(age", "never closed"),
        ("1", "names no column"),
        ("age:I(2)", "rows mismatch"),
        ("bs(age, df=1000000)", "up to 20"),
        ("I(age ** 9 ** 9 ** 9)", "Overflow"),
        ("eval('age')", "Unknown function 'eval'"),
        ("age.sum()", "Unknown function 'age.sum'"),
        ("I(age).T", "can't hold '.'"),
        ("I([x for x in age])", "Unknown column 'x'"),
        (3, "is text"),
    ],
)
def test_a_formula_that_cannot_be_fitted_is_refused_before_any_rate_is(formula, cause, monkeypatch):
    monkeypatch.delattr(Estimator, "rates")
    table = TABLE.assign(blank=np.nan, same=1, worded=TABLE.age.astype(str).where(TABLE.id > 0, "unknown"))
    with pytest.raises(InputError, match=cause):
        orexis.measure(table, **QUICK, **ROLES, formula=formula)


def test_a_name_that_looks_like_code_is_only_a_name():
    name = "print(1 / 0)"
    found = orexis.measure(TABLE.rename(columns={"age": name}), **QUICK, subject="id", formula=f"`{name}`")
    assert list(of_kind(found, "coefficient")) == ["Intercept", name]


def test_a_role_that_was_not_given_is_asked_for():
    with pytest.raises(InputError, match="Give one as --condition"):
        orexis.read_log(TABLE, **STEPS, subject="id", formula="age * condition")


def test_subjects_too_short_for_the_regression_leave_the_rates_and_a_note():
    table = TABLE[(TABLE.kind == "x") | (TABLE.index % 150 == 0)]
    found = orexis.measure(table, **QUICK, subject="id", formula="kind")
    assert (found.too_short, found.comparisons) == (10, ())
    assert "Can't fit the formula 'kind'" in str(found)


def test_a_plain_measure_imports_no_statistics_library():
    code = "import sys, orexis; orexis.measure({'a': [0, 1] * 9, 'o': [0, 1, 1] * 6}, 'a', 'o', workers=1)"
    code += "; print({'statsmodels', 'patsy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
