"""The tests between subjects, against SciPy, statsmodels and their textbook forms."""

import numpy as np
import pytest
from comparison_calibration import rejected
from scipy import linalg, stats
from statsmodels.api import OLS

from orexis.measures.measurements.statistics import significance
from orexis.measures.measurements.statistics.regression import Regression

RNG = np.random.default_rng(0)
SKEWED = [RNG.exponential(size=size) + shift for size, shift in ((9, 0), (30, 0.8), (14, 0.3))]


def symmetric(values):
    return np.concatenate([values, 2 * values.mean() - values])


def test_without_skewness_the_tests_are_students_and_welchs():
    first, second, _ = map(symmetric, SKEWED)
    for (estimate, p_value), expected in [
        (significance.welch_test(first, second), stats.ttest_ind(first, second, equal_var=False)),
        (significance.paired_test(first - 1), stats.ttest_1samp(first - 1, 0)),
    ]:
        assert (estimate.low, estimate.high, p_value) == pytest.approx((*expected.confidence_interval(), expected[1]))


def test_a_variance_is_never_taken_as_less_than_the_noise():
    first, second, _ = map(symmetric, SKEWED)
    noise = 4 * first.var(ddof=1), second.var(ddof=1) / 4
    spreads = (first.mean(), np.sqrt(noise[0]), len(first), second.mean(), second.std(ddof=1), len(second))
    expected = stats.ttest_ind_from_stats(*spreads, equal_var=False)
    assert significance.welch_test(first, second, noise=noise)[1] == pytest.approx(expected.pvalue)


def test_skewness_lengthens_one_side_by_the_cornish_fisher_term():
    values = SKEWED[1]
    estimate, _ = significance.paired_test(values)
    skew, critical = stats.skew(values, bias=False) / np.sqrt(30), stats.t.ppf(0.975, 29)
    reach = np.array([-critical, critical + skew * (2 * critical**2 + 1) / 6])
    assert skew > 0.1
    assert [estimate.low, estimate.high] == pytest.approx(values.mean() + reach * stats.sem(values))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("bias", [0, 0.1])
def test_p_is_five_percent_at_each_end_of_the_interval(sign, bias):
    values = sign * SKEWED[0]
    estimate, _ = significance.paired_test(values, bias)
    for end in (estimate.low, estimate.high):
        assert significance.paired_test(values - end, bias)[1] == pytest.approx(0.05)


def test_several_groups_get_the_larger_p_of_two_analyses_of_variance():
    groups = [symmetric(each) for each in SKEWED]
    expected = max(stats.f_oneway(*groups, equal_var=False).pvalue, stats.alexandergovern(*groups).pvalue)
    assert significance.any_group_differs(groups) == pytest.approx(expected, rel=0.01)


def test_several_conditions_get_the_greenhouse_geisser_test():
    values = np.random.default_rng(1).normal([0, 0.2, 1, 0], [1, 1, 3, 0.5], size=(12, 4))
    errors = values - values.mean(0) - values.mean(1, keepdims=True) + values.mean()
    ratio = 12 * values.mean(0).var(ddof=1) / ((errors**2).sum() / 33)
    roots = np.linalg.eigvalsh(np.cov(linalg.helmert(4) @ values.T))
    epsilon = roots.sum() ** 2 / (3 * (roots**2).sum())
    assert significance.any_condition_differs(values) == pytest.approx(stats.f.sf(ratio, 3 * epsilon, 33 * epsilon))


def clustered(sizes):
    rng, subject = np.random.default_rng(2), np.repeat(range(len(sizes)), sizes)
    matrix = np.column_stack([np.ones(len(subject)), 1e3 * rng.normal(size=len(subject)), subject < 4])
    return matrix, subject, rng.exponential(size=len(subject))


@pytest.mark.parametrize("sizes", [[1] * 14, [1, 3, 2, 3] * 3], ids=["one row each", "several"])
def test_a_coefficient_has_the_jackknife_error_and_bell_and_mccaffreys_freedom(sizes):
    matrix, subject, values = clustered(sizes)
    value, subjects = OLS(values, matrix).fit().params[2], range(len(sizes))
    changes = np.array([value - OLS(values[subject != i], matrix[subject != i]).fit().params[2] for i in subjects])

    residual_maker, weights = np.eye(len(matrix)) - matrix @ np.linalg.pinv(matrix), np.linalg.pinv(matrix)[2]
    shares = [
        residual_maker[:, rows] @ np.linalg.inv(linalg.sqrtm(residual_maker[np.ix_(rows, rows)])) @ weights[rows]
        for rows in (subject == i for i in subjects)
    ]
    roots = np.linalg.eigvalsh(np.inner(shares, shares))
    error, freedom = np.linalg.norm(changes), roots.sum() ** 2 / (roots**2).sum()
    expected, expected_p = significance.t_test(value, error**2, freedom, skew=(changes**3).sum() / error**3)

    estimate, p_value = Regression(matrix, subject).fit(values).test(np.array([0.0, 0, 1]))
    assert [*estimate.to_dict().values(), p_value] == pytest.approx([*expected.to_dict().values(), expected_p])


def test_a_joint_test_of_balanced_conditions_is_hotellings_with_the_jackknifes_covariance():
    values = np.random.default_rng(3).normal([0, 0.5, 1], size=(10, 3))
    fit = Regression(np.tile(np.eye(3), (10, 1)), np.repeat(range(10), 3)).fit(values.ravel())
    differences = np.diff(values)
    t_squared = differences.mean(0) @ np.linalg.solve(np.cov(differences.T) / 9, differences.mean(0))
    expected = stats.f.sf(t_squared * 8 / (9 * 2), 2, 8)
    assert fit.joint_test(np.diff(np.eye(3), axis=0), np.zeros(30)) == pytest.approx(expected)
    # Differences that the shortfalls could explain in full are no evidence.
    assert fit.joint_test(np.diff(np.eye(3), axis=0), np.tile(-values.mean(0), 10)) == pytest.approx(1)


@pytest.mark.parametrize(
    "design",
    [
        "groups of 10 and 40, the small one twice as spread",
        "groups of 10, 20 and 40, the smallest twice as spread",
        "12 subjects in two conditions, one twice as spread",
        "age + group, 10 and 40, the small one twice as spread",
        "group × three conditions, 10 and 40, the small one twice as spread",
    ],
)
def test_a_true_null_of_skewed_values_is_rejected_about_one_time_in_twenty(design):
    assert 0.03 < rejected(design, 2_000) < 0.07
