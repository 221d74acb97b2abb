"""Cycles in a series, such as a habit that repeats every fifth step. The time is known to every predictor."""

import numpy as np
from numpy.typing import NDArray

from orexis.core.compiling import kernel
from orexis.measures.estimator.series import Codes, Floats

_LONGEST_PERIOD = 64
_FEWEST_CYCLES = 3
_CONVINCING = 5.0  # standard errors
_MOST_STEPS = 20_000  # of each session, that are searched
_MOST_WAVES = 4
_PADDING, _NEIGHBOURS = 4, 12  # a periodogram's points for each Fourier frequency, and those to each side of a peak
_STANDS_OUT = 30  # times the median of its neighbours


def period_of(amounts: Floats, step: Codes, opens: NDArray[np.bool_]) -> int | None:
    """A whole number of steps. Sessions may keep to one phase, or each have its own."""
    changes = np.diff(amounts, prepend=0) * ~opens  # so that slow drift isn't taken for a long cycle
    totals, counts = _by_step(changes, step)
    periods = np.arange(2, min(_LONGEST_PERIOD, len(totals) // _FEWEST_CYCLES) + 1)
    if not len(periods) or not changes.any():
        return None
    for z in (_in_phase(totals, counts, periods), _in_any_phase(_with_gaps(_unshared(amounts, step), step), periods)):
        if z.max() > _CONVINCING:
            return int(periods[(z > 0.8 * z.max()).argmax()])  # its multiples do about as well
    return None


def frequencies_of(amounts: Floats, step: Codes) -> list[float]:
    """In cycles a step, those of smooth waves that sessions share: peaks that stand out of a tapered periodogram."""
    totals, _ = _by_step(amounts - amounts.mean(), step)
    power = abs(np.fft.rfft(totals * np.hanning(len(totals)), _PADDING * len(totals))) ** 2 + 1e-12
    reach, first = _PADDING * _NEIGHBOURS, 2 * _PADDING
    if len(power) < 2 * reach:
        return []
    peaks = first + np.flatnonzero((power[first:-1] > power[first - 1 : -2]) & (power[first:-1] >= power[first + 1 :]))
    around = np.pad(power, reach, mode="reflect")[peaks[:, np.newaxis] + np.arange(0, 2 * reach + 1, _PADDING)]
    peaks = peaks[power[peaks] > _STANDS_OUT * np.median(around, axis=1)]
    peaks = peaks[np.argsort(-power[peaks], kind="stable")[:_MOST_WAVES]]
    before, at, after = np.log(power[peaks + np.c_[-1:2]])
    return list((peaks + (after - before) / (4 * at - 2 * before - 2 * after)) / (_PADDING * len(totals)))


def _by_step(amounts: Floats, step: Codes) -> tuple[Floats, Codes]:
    """Their totals over sessions, and how many each holds."""
    step = step - step.min()
    searched = step < _MOST_STEPS
    return np.bincount(step[searched], amounts[searched]).astype(np.float64), np.bincount(step[searched])


def _unshared(amounts: Floats, step: Codes) -> Floats:
    """Less each step's mean, if several sessions have it, since they would all repeat its chance correlations."""
    _, place, counts = np.unique(step, return_inverse=True, return_counts=True)
    return np.asarray(amounts - np.where(counts > 2, np.bincount(place, amounts) / counts, amounts.mean())[place])


def _with_gaps(amounts: Floats, step: Codes) -> Floats:
    """With a 0 for each step that was skipped, so that lags are true."""
    position = np.clip(np.diff(step, prepend=step[0] - 1), 1, _LONGEST_PERIOD).cumsum() - 1
    return np.bincount(position, amounts).astype(np.float64)


def _in_phase(totals: Floats, counts: Codes, periods: Codes) -> Floats:
    """By period, the χ² for a difference between phases, as a normal deviate (Wilson and Hilferty 1931)."""
    squares = np.zeros(len(periods))
    _fill_squares(totals, counts, periods, squares)
    # That between steps, since sessions that share a schedule differ at every step, and not just in every phase.
    variance = np.mean(totals[counts > 0] ** 2 / counts[counts > 0]) + 1e-12
    spread = 2 / (6 * periods)  # neighbouring changes are correlated, which takes a third of the degrees of freedom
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
    """By period, how far the autocorrelation there and at its double stands above that of the cycle around it."""
    lags = np.arange(1, 2 * periods[-1] + 1)
    correlations = np.array([amounts[lag:] @ amounts[:-lag] for lag in lags]) / (amounts @ amounts + 1e-9)
    correlations, apart = np.append(1.0, correlations), np.c_[periods]
    is_around = abs(np.append(0, lags) - apart) <= apart // 2
    peaks = np.minimum(correlations[periods], 2 * correlations[2 * periods]) - is_around @ correlations / is_around.sum(
        1
    )
    # A cycle cancels in the difference between lags that are one period apart, which leaves the scatter.
    differences = correlations[lags] - correlations[np.minimum(lags + apart, lags[-1])]
    scatter = np.std(differences, axis=1, where=lags + apart <= lags[-1]) / np.sqrt(2)
    return np.asarray(peaks / np.maximum(scatter, 1 / np.sqrt(len(amounts))))
