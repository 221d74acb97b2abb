import csv

import numpy as np
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.multitest import multipletests
from test_structure import copiers

import orexis
from orexis.measures.measurements.methods import methods_of
from orexis.measures.measurements.statistics.comparisons import Comparison
from orexis.measures.measurements.statistics.significance import any_group_differs, welch_test

NOISE = np.linspace(0.02, 0.4, 24)


@pytest.fixture(scope="module")
def measured():
    table = copiers(NOISE, 150)
    traits = {"kind": np.repeat(["=young", "<b>mid</b>", "old"], 8), "age": np.append(np.nan, 100 * NOISE[1:])}
    table |= {name: each[table["subject"]] for name, each in traits.items()}
    return orexis.measure(table, "a", "o", subject="subject", group="kind", covariate="age", window=75)


def of_kind(measured, kind):
    return [each for each in measured.comparisons if (each.measure, each.kind) == ("plasticity", kind)]


def test_groups_are_compared_on_raw_values_with_holms_correction():
    # Each group has near-perfect copiers and poor ones. Its variance is then far above the floor, which is a subject's
    # own sampling variance (at most about 0.002 here), so the tests without a floor must agree exactly.
    noise = np.concatenate([np.linspace(0.01, worst, 8) for worst in (0.1, 0.3, 0.5)])
    table = copiers(noise, 600)
    found = orexis.measure(
        table | {"kind": table["subject"] // 8}, "a", "o", subject="subject", group="kind", workers=1
    )
    values = {name: each.to_numpy() for name, each in found.to_frame().groupby("group").plasticity_raw}
    assert min(each.var(ddof=1) for each in values.values()) > 0.01

    assert of_kind(found, "groups")[0].p_value == pytest.approx(any_group_differs([*values.values()]), rel=1e-9)
    pairs = of_kind(found, "difference")
    estimates, p_values = zip(*(welch_test(*map(values.get, each.of)) for each in pairs), strict=True)
    assert [each.estimate.value for each in pairs] == pytest.approx([each.value for each in estimates], rel=1e-9)
    assert [each.p_value for each in pairs] == pytest.approx(multipletests(p_values, method="holm")[1], rel=1e-9)


def test_a_slope_is_that_of_least_squares_and_skips_a_blank(measured):
    (found,) = of_kind(measured, "slope")
    fitted = ols("plasticity_raw ~ age", measured.to_frame()).fit(cov_type="HC3", use_t=True)
    assert (found.estimate.value, found.subjects, found.left_out) == pytest.approx((fitted.params["age"], 23, 1))
    # Fewer degrees of freedom, and the allowance for skewness, can only widen HC3's interval.
    low, high = fitted.conf_int().loc["age"]
    assert 1.3 * low < found.estimate.low < low < high < found.estimate.high < 0


def test_the_report_has_the_tests_and_a_methods_paragraph(measured, tmp_path):
    page = orexis.write_report(measured, tmp_path).read_text(encoding="utf-8")
    assert all(words in page for words in ("Welch", "HC3", "3,600 steps in 24 sessions", "Holm", "control"))
    assert "<b>" not in page
    assert {"groups.png", "covariate-1.png", "windows.png", "windows.csv"} <= {each.name for each in tmp_path.iterdir()}
    with (tmp_path / "comparisons.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["p"]) for row in rows] == [each.p_value for each in measured.comparisons]
    assert not any(row["comparison"].startswith("=") for row in rows)


def test_a_short_log_is_not_taken_for_a_weak_effect():
    subject = np.repeat(range(9), [2_000] * 6 + [5] * 3)
    table = copiers([0.1], len(subject)) | {"subject": subject, "kind": subject // 3, "size": (subject < 6) * 1e200}
    kept = orexis.measure(table, "a", "o", subject="subject", group="kind", covariate="size", control=False)
    assert len(kept.comparisons) == 10
    assert min(each.p_value for each in kept.comparisons) > 0.05


def test_a_comparison_that_cannot_be_made_says_so():
    table = copiers([0.1] * 2, 50)
    said = str(
        orexis.measure(table | {"age": table["subject"]}, "a", "o", subject="subject", group="age", covariate="age")
    )
    assert "groups aren't compared" in said
    assert "no slope along age" in said


def test_groups_that_all_read_nothing_are_not_known_to_be_alike():
    subject = np.repeat(range(12), 60)
    table = copiers([0.5] * 6 + [0.47] * 6, 60) | {"kind": subject // 6, "age": 10 * (subject // 6)}
    found = orexis.measure(table, "a", "o", subject="subject", group="kind", covariate="age", control=False)
    gap = 1 - stats.entropy([0.47, 0.53], base=2)
    assert of_kind(found, "difference")[0].estimate.low < -gap
    assert of_kind(found, "slope")[0].estimate.high > gap / 10


def test_the_summary_has_a_row_for_each_pair_of_groups(measured):
    summary = measured.summary()
    for pair in of_kind(measured, "difference"):
        (row,) = (row for row in summary.rows if row[0] == pair.label)
        assert row[2].startswith(f"{pair.estimate}, p ")
        assert pair.label not in " ".join(summary.notes)


def test_dropped_rows_are_counted_in_plain_words():
    table = {"a": [0, 1, None, 0, 1, 1], "o": [0, 1, 0, 1, 0, 1], "trial": range(6)}
    found = orexis.measure(table, "a", "o", where="trial < 4", control=False)
    assert "Dropped 2 rows failing the where condition, 1 row with no action." in found.summary().notes


def test_the_methods_paragraph_names_only_what_was_done():
    table = copiers(np.linspace(0.02, 0.3, 8), 150)
    roles = {"subject": "subject", "group": "kind", "control": False}
    said = methods_of(orexis.measure(table | {"kind": table["subject"] // 4}, "a", "o", **roles))
    assert "Welch's t-test." in said
    undone = "Holm", "twofold", "analysis of variance", "HC3", "paired", "border", "intraclass", "dropped", "Hotelling"
    assert [words for words in undone if words in said] == []

    subject = np.repeat(range(8), [300] * 4 + [60] * 4)
    uneven = copiers([0.1], len(subject)) | {"subject": subject, "kind": subject // 4}
    assert "twofold" in methods_of(orexis.measure(uneven, "a", "o", **roles))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_difference_is_not_significant_in_a_rate_that_is_nowhere_found(sign):
    estimate = orexis.Estimate(sign * 0.002, sign * 0.002 - 0.001, sign * 0.002 + 0.001)
    test = Comparison("empowerment", "difference", ("a", "b"), 20, estimate, 0.001)
    assert test.no_surer_than(0.01) == test
    doubted = test.no_surer_than(0.6)
    assert doubted.p_value == 0.6
    assert (doubted.estimate.low, doubted.estimate.high) == pytest.approx((-0.003, 0.003))


def test_a_difference_between_rates_that_were_not_found_still_allows_for_weak_ones():
    tiny = Comparison("plasticity", "difference", ("a", "b"), 20, orexis.Estimate(0.0005, 0.0002, 0.0008), 0.01)
    doubted = tiny.blurred(0.011, 0.011).no_surer_than(0.6)
    assert doubted.estimate.low < -0.01 < 0.01 < doubted.estimate.high
    assert doubted.widened_for == ("no rate found", "weak rates")


def test_groups_whose_outcome_never_varies_are_not_shown_to_be_alike():
    who = np.arange(1_200) // 120
    table = {"a": np.random.default_rng(0).integers(2, size=1_200), "o": np.ones(1_200), "id": who, "group": who % 2}
    found = orexis.measure(table, "a", "o", subject="id", group="group", control=False)
    assert min(each.estimate.high for each in found.comparisons) > 0.01
