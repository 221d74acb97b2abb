"""Least squares with the subject as the unit, whatever the variances and however a subject's rows are correlated.

The covariance is the jackknife sandwich: HC3 with one row a subject, and CR3 with several. A single estimate has Bell
and McCaffrey's (2002) degrees of freedom, and a joint test is Pustejovsky and Tipton's (2018) approximate Hotelling
test. Both fall when a few subjects decide the answer, as those of a small group do. The skewness of a single estimate
is that of the changes in it when each subject is left out.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from orexis.core.estimate import Estimate
from orexis.measures.measurements.statistics.significance import LEAST_VARIANCE, Values, t_test

MOST_COEFFICIENTS = 60
_TOLERANCE = 1e-8


def first_dependent_column(matrix: Values) -> int | None:
    """The first column that those before it determine, in a matrix with no fewer rows than columns."""
    lengths = abs(np.linalg.qr(matrix / _scales(matrix)).R.diagonal())
    return int((lengths < _TOLERANCE).argmax()) if (lengths < _TOLERANCE).any() else None


def _scales(matrix: Values) -> Values:
    return np.where(matrix.any(axis=0), abs(matrix).max(axis=0), 1)


class Regression:
    """A design matrix of full rank, and the subject of each of its rows, in rising order.

    A *contrast* weighs the coefficients. The work is done on an orthonormal basis of the columns, so that their units
    don't matter.
    """

    def __init__(self, matrix: Values, subject: NDArray[np.intp]) -> None:
        self._scales = _scales(matrix)
        self.basis, self._triangle = np.linalg.qr(matrix / self._scales)
        self._subjects, self._cluster, sizes = np.unique(subject, return_inverse=True, return_counts=True)
        self._place = np.arange(len(subject)) - np.repeat(sizes.cumsum() - sizes, sizes)  # among the subject's rows
        self._blocks = self._by_subject(self.basis)
        self._unexplained = np.eye(sizes.max()) - self._blocks @ self._blocks.mT  # each subject's block of I − H
        self._eigenvalues, self._eigenvectors = np.linalg.eigh(self._unexplained)

    @property
    def subjects(self) -> int:
        return len(self._subjects)

    def deciding_subject(self) -> int | None:
        """One without whom some coefficient couldn't be found. Its residual is 0, so the sandwich doesn't exist."""
        decides = self._eigenvalues[:, 0] < _TOLERANCE
        return int(self._subjects[decides.argmax()]) if decides.any() else None

    def fit(self, values: Values) -> "Fit":
        from statsmodels.regression.linear_model import OLS

        fitted = OLS(values, self.basis).fit(cov_type="HC3")
        left_out_errors = np.linalg.solve(self._unexplained, self._by_subject(fitted.resid[:, None]))
        influences = (self._blocks.mT @ left_out_errors)[..., 0]
        covariance = fitted.cov_params() if self.subjects == len(values) else influences.T @ influences
        return Fit(self, fitted.params, covariance + LEAST_VARIANCE * np.eye(len(covariance)), influences)

    def on_basis(self, contrasts: Values) -> Values:
        """The same contrasts, as columns that weigh the basis's coefficients."""
        return np.asarray(np.linalg.solve(self._triangle.T, (contrasts / self._scales).T), np.float64)

    def row_weights(self, contrast: Values) -> Values:
        """How much each row's value adds to the contrast's estimate."""
        return np.asarray(self.basis @ self.on_basis(contrast), np.float64)

    def freedom(self, directions: Values) -> float:
        """Of the sandwich for orthonormal columns of contrasts: that of the Wishart law with the same total variance.

        It is worked out for the unbiased sandwich (CR2), under independent errors of equal variance. With one column it
        is Satterthwaite's formula.
        """
        count = directions.shape[1]
        weights = self._blocks @ directions
        means = weights.mT @ weights  # of each subject's share of the sandwich
        inverse_roots = self._eigenvectors / np.sqrt(self._eigenvalues[:, None, :]) @ self._eigenvectors.mT
        # The residuals of subjects i and j are correlated through the fit, by −links[i] @ links[j].T.
        links = weights.mT @ inverse_roots @ self._blocks
        products = np.tensordot(links, links, axes=(0, 0))
        over_all_pairs = (products**2).sum() + np.einsum("satb,tasb->", products, products)
        variance = _total_variance(means) + over_all_pairs - _total_variance(links @ links.mT)
        return float(count * (count + 1) / variance)

    def _by_subject(self, rows: Values) -> Values:
        """Each subject's rows as one block, padded with zeros."""
        blocks = np.zeros((self.subjects, self._place.max() + 1, rows.shape[1]))
        blocks[self._cluster, self._place] = rows
        return blocks


def _total_variance(covariances: Values) -> float:
    """Of all the entries of xx', summed over normal vectors x with these covariances."""
    return float((covariances**2).sum() + (np.trace(covariances, axis1=1, axis2=2) ** 2).sum())


@dataclass(frozen=True)
class Fit:
    """All on the regression's basis. `influences` are what the coefficients would lose without each subject."""

    regression: Regression
    coefficients: Values
    covariance: Values
    influences: Values

    def test(self, contrast: Values, bias: float = 0) -> tuple[Estimate, float]:
        """The contrast's estimate, and its p-value against 0. It may be off by `bias`."""
        direction = self.regression.on_basis(contrast)
        if not (length := float(np.hypot.reduce(abs(direction)))):
            return Estimate(0, 0, 0), 1.0
        direction = direction / length
        value, variance = float(direction @ self.coefficients), float(direction @ self.covariance @ direction)
        skew = float(((self.influences @ direction) ** 3).sum()) / variance**1.5
        found, p_value = t_test(value, variance, self.regression.freedom(direction[:, None]), bias / length, skew)
        return Estimate(found.value * length, found.low * length, found.high * length), p_value

    def joint_test(self, contrasts: Values, shortfalls: Values) -> float | None:
        """The p-value of several contrasts all being 0, or None if there are too few subjects to say.

        Each row may read low by its shortfall, so the estimates first move as near to 0 as that could take them.
        """
        directions, _ = np.linalg.qr(self.regression.on_basis(contrasts))
        count, freedom = len(contrasts), self.regression.freedom(directions)
        if freedom <= count - 1 + _TOLERANCE:
            return None
        values, bias = directions.T @ self.coefficients, directions.T @ self.regression.basis.T @ shortfalls
        precision = np.linalg.inv(directions.T @ self.covariance @ directions)
        if bias.any():
            values = values - bias * np.clip(values @ precision @ bias / (bias @ precision @ bias), -1, 1)
        ratio = values @ precision @ values * (freedom - count + 1) / (freedom * count)
        return float(fdtrc(count, freedom - count + 1, ratio))
