import csv

import numpy as np
import pytest
from scipy import stats
from test_structure import copiers

import orexis

NOISE = np.linspace(0.02, 0.4, 24)


@pytest.fixture(scope="module")
def measured():
    table = copiers(NOISE, 150)
    traits = {"kind": np.repeat(["=young", "<b>mid</b>", "old"], 8), "age": np.append(np.nan, 100 * NOISE[1:])}
    table |= {name: each[table["subject"]] for name, each in traits.items()}
    return orexis.measure(table, "a", "o", subject="subject", group="kind", covariate="age", window=75)


def of_kind(measured, kind):
    return [each for each in measured.comparisons if (each.measure, each.kind) == ("plasticity", kind)]


def test_groups_are_compared_as_scipy_would(measured):
    values = {x.name: [s.plasticity.value for s in measured.subjects if s.group == x.name] for x in measured.groups}
    assert [each.plasticity.value for each in measured.groups] == pytest.approx([np.mean(x) for x in values.values()])
    assert of_kind(measured, "groups")[0].p_value == pytest.approx(stats.f_oneway(*values.values(), equal_var=False)[1])
    least = 0
    pairs = [(stats.ttest_ind(*map(values.get, x.of), equal_var=False), x) for x in of_kind(measured, "difference")]
    for remaining, (welch, found) in zip((3, 2, 1), sorted(pairs, key=lambda pair: pair[0].pvalue), strict=True):
        assert (found.estimate.low, found.estimate.high) == pytest.approx(welch.confidence_interval())
        assert found.p_value == pytest.approx(least := max(least, remaining * welch.pvalue))


def test_a_slope_has_the_sandwich_interval_and_skips_a_blank(measured):
    (found,) = of_kind(measured, "slope")
    x, y = np.c_[np.ones(23), 100 * NOISE[1:]], np.array([each.plasticity.value for each in measured.subjects[1:]])
    solver = np.linalg.pinv(x)
    errors = (y - x @ solver @ y) / (1 - np.diag(x @ solver))
    interval = stats.t.interval(0.95, 21, solver[1] @ y, np.sqrt(solver[1] ** 2 @ errors**2))
    assert (found.estimate.low, found.estimate.high, found.subjects) == pytest.approx((*interval, 23))
    assert found.estimate.high < 0


def test_the_report_has_the_tests_and_a_methods_paragraph(measured, tmp_path):
    page = orexis.write_report(measured, tmp_path).read_text(encoding="utf-8")
    assert all(words in page for words in ("Welch", "HC3", "3,600 steps in 24 sessions", "hierarchical", "control"))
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
