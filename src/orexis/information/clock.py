"""A cycle in a series, such as a habit that repeats every fifth step. The time is known to every predictor."""

import numpy as np
from numpy.typing import NDArray

from orexis.core.compiling import kernel
from orexis.information.series import Codes, Floats

LONGEST_PERIOD = 64
_FEWEST_CYCLES = 3
_CONVINCING = 5.0  # standard errors


def period_of(amounts: Floats, step: Codes, opens: NDArray[np.bool_]) -> int | None:
    """From consecutive rows. Sessions may keep to one phase, or each have its own."""
    periods = np.arange(2, min(LONGEST_PERIOD, (int(step.max()) + 1) // _FEWEST_CYCLES) + 1)
    changes = np.diff(amounts, prepend=0) * ~opens  # so that slow drift isn't taken for a long cycle
    if not len(periods) or not changes.any():
        return None
    for z in (_in_phase(changes, step, periods), _in_any_phase(amounts - amounts.mean(), periods)):
        if z.max() > _CONVINCING:
            return int(periods[(z > 0.8 * z.max()).argmax()])  # its multiples do about as well
    return None


def _in_phase(changes: Floats, step: Codes, periods: Codes) -> Floats:
    """By period, the χ² for a difference between phases, as a normal deviate (Wilson and Hilferty 1931)."""
    squares = np.zeros(len(periods))
    totals, counts = np.bincount(step, changes).astype(np.float64), np.bincount(step)
    _fill_squares(totals, counts, periods, squares)
    # That between steps, since sessions that share a schedule differ at every step, and not just in every phase.
    variance = np.mean(totals[counts > 0] ** 2 / counts[counts > 0]) + 1e-12
    # Neighbouring changes are correlated, which takes up to a third of the degrees of freedom.
    spread = 2 / (6 * periods)
    return np.asarray((np.cbrt(squares / periods / variance) - 1 + spread) / np.sqrt(spread))


@kernel
def _fill_squares(totals: Floats, counts: Codes, periods: Codes, out: Floats) -> None:
    """For each period, the sum of squares between its phases, from the totals and counts by step."""
    for i, period in enumerate(periods):
        for phase in range(period):
            total, count = 0.0, 0
            for step in range(phase, len(totals), period):
                total, count = total + totals[step], count + counts[step]
            out[i] += total**2 / max(count, 1)


def _in_any_phase(amounts: Floats, periods: Codes) -> Floats:
    """By period, how far the autocorrelation stands above its mean over one cycle around it."""
    lags = np.arange(1, 3 * periods[-1] // 2 + 1)
    correlations = np.array([1.0, *(amounts[lag:] @ amounts[:-lag] / (amounts @ amounts) for lag in lags)])
    around = [correlations[period - period // 2 : period + period // 2 + 1].mean() for period in periods]
    return np.asarray((correlations[periods] - around) * np.sqrt(len(amounts)))
