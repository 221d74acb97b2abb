from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from test_structure import copiers

import orexis
from orexis.measures.measurements.statistics.reliability import intraclass_correlation, reliabilities, split_half


def test_split_half_steps_up_scipys_correlation_and_interval():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=30) + rng.normal(size=(2, 30))
    pearson = stats.pearsonr(first, second)
    expected = [2 * r / (1 + r) for r in (pearson.statistic, *pearson.confidence_interval())]
    assert list(split_half(first, second).to_dict().values()) == pytest.approx(expected)


def test_the_intraclass_correlation_is_shrout_and_fleisss():
    # Their example of 1979: six targets and four judges, with an ICC(1,1) of 0.17.
    ratings = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7.0]])
    found = intraclass_correlation(ratings.ravel(), np.repeat(range(6), 4))
    ratios = stats.f_oneway(*ratings).statistic / stats.f.ppf([0.975, 0.025], 5, 18)
    assert found.value == pytest.approx(0.17, abs=0.005)
    assert [found.low, found.high] == pytest.approx((ratios - 1) / (ratios + 3))


def test_gains_of_known_variance_give_their_reliability_whatever_the_conditions_add():
    """Subjects vary by 1 and a step by 60. So 120 steps have a reliability of 2/3, and a session of 30 has 1/3."""
    rng, row = np.random.default_rng(0), np.arange(1_500 * 120)
    table = {"s": row // 120, "day": row // 30, "c": row // 30 % 2, "a": row % 2, "o": row % 3}
    log = orexis.read_log(table, action="a", observation="o", subject="s", session="day", condition="c")
    gains = rng.normal(size=1_500)[table["s"]] + rng.normal(5 * table["c"], np.sqrt(60))
    rates = SimpleNamespace(names=["plasticity"], usable=np.ones(1_500, bool), by_row=lambda name: gains)
    found = {each.kind: each.estimate.value for each in reliabilities(log, rates, {"plasticity": 0})}
    assert found == pytest.approx({"split-half": 2 / 3, "between-session": 1 / 3}, abs=0.04)


def measured(noise, **roles):
    table = copiers(noise, 300)
    table["day"] = np.arange(len(table["a"])) // 100
    return orexis.measure(table, "a", "o", subject="subject", control=False, workers=1, **roles)


def test_subjects_who_differ_are_ranked_reliably_and_the_report_says_so(tmp_path):
    found = measured(np.linspace(0.02, 0.4, 20), session="day")
    listed = found.to_dict()["reliability"]
    # Empowerment is 0 here, and so has none.
    assert [(x["measure"], x["kind"], x["subjects"]) for x in listed] == [
        ("plasticity", "split-half", 20),
        ("plasticity", "between-session", 20),
    ]
    assert min(each["estimate"]["low"] for each in listed) > 0.7
    assert "between-session reliability" in str(found)
    assert "ICC(1,1)" in orexis.write_report(found, tmp_path).read_text(encoding="utf-8")
    assert len(pd.read_csv(tmp_path / "reliability.csv")) == 2


def test_subjects_who_are_alike_are_not_ranked_reliably():
    (found,) = measured([0.15] * 60).reliability
    assert found.estimate.low < 0.1


@pytest.mark.parametrize(("subjects", "options"), [(3, {}), (8, {"estimator": "plugin"})])
def test_there_is_none_without_enough_subjects_or_without_each_steps_gain(subjects, options):
    assert measured(np.linspace(0.02, 0.4, subjects), **options).reliability == ()
