"""Lets each unit bend a pooled regression of amounts: a linear mixed model on the few effects that it found."""

import numpy as np

from orexis.measures.estimator.series import Codes, Floats

_CONVINCING = 2.5  # standard errors


def with_own_slopes(effects: Floats, errors: Floats, unit: Codes) -> tuple[Floats, float]:
    """The errors once each unit has its own weight on those `effects` that vary, and what the evidence charges.

    They are studentised, so that their variance is that of the true rule's errors.
    """
    units, noise = int(unit[-1]) + 1, float(errors @ errors) / len(errors)
    variances = np.array([_variance_between_units(each, errors, unit) for each in effects])
    if not variances.any():
        return errors, 0.0
    effects = effects[variances > 0] * np.sqrt(variances[variances > 0, np.newaxis] / noise)
    overlaps = np.array([[np.bincount(unit, one * other, units) for other in effects] for one in effects]).T
    precision = overlaps + np.eye(len(effects))
    pulls = np.einsum("tij,jt->it", np.linalg.inv(precision)[unit], effects)
    slopes = np.array([np.bincount(unit, each * errors, units) for each in effects])
    left, leverage = errors - (pulls * slopes[:, unit]).sum(axis=0), (pulls * effects).sum(axis=0)
    return left / np.sqrt(np.maximum(1 - leverage, 1e-6)), float(np.linalg.slogdet(precision)[1].sum()) / 2


def _variance_between_units(effect: Floats, errors: Floats, unit: Codes) -> float:
    """Of the effect's weight, from products of different steps of one unit. It is 0 unless that is beyond chance."""

    def over_pairs(values: Floats) -> float:
        return float((np.bincount(unit, values) ** 2).sum() - values @ values)

    scores = effect * errors
    if over_pairs(scores) <= _CONVINCING * np.sqrt(2 * max(over_pairs(scores**2), 0)):
        return 0.0
    return over_pairs(scores) / max(over_pairs(effect**2), 1e-12)
