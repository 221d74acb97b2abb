import numpy as np
import pytest
from scipy import stats

from orexis.core.estimate import Estimate, mean_of, stratified_mean


def test_a_mean_has_students_interval():
    sample = np.random.default_rng(0).normal(size=7)
    expected = stats.ttest_1samp(sample, 0).confidence_interval()
    assert mean_of(sample).to_dict() == pytest.approx({"value": sample.mean(), **expected._asdict()})


def test_two_strata_give_welchs_interval():
    rng = np.random.default_rng(0)
    first, second = rng.normal(5, 1, 6), rng.normal(50, 4, 11)
    welch = stats.ttest_ind(0.25 * first, -0.75 * second, equal_var=False).confidence_interval()
    estimate = stratified_mean(np.append(first, second), np.repeat([0, 1], [6, 11]), np.array([0.25, 0.75]))
    assert (estimate.low, estimate.high) == pytest.approx(welch)


def test_a_thin_stratum_falls_back_on_the_plain_mean():
    sample = np.array([1.0, 2.0, 9.0])
    assert stratified_mean(sample, np.array([0, 0, 1]), np.array([0.5, 0.5])) == mean_of(sample)


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate(1234.56, 1230.01, 1239.11), "1,234.6 [1,230.0, 1,239.1]"),
        (Estimate(0.09812, 0.0821, 0.1209), "0.098 [0.082, 0.121]"),
        (Estimate(3.0, 3.0, 3.0), "3 [3, 3]"),
    ],
)
def test_an_estimate_shows_only_meaningful_digits(estimate, text):
    assert str(estimate) == text


@pytest.mark.parametrize(
    ("other", "by", "answer"),
    [(0.5, 0, True), (1, 0, None), (3, 0, False), (0.5, 2.5, False), (Estimate(0, -1, 1.5), 0, None)],
)
def test_one_estimate_exceeds_another_only_if_their_intervals_say_so(other, by, answer):
    assert Estimate(2, 1, 3).exceeds(other, by) is answer
