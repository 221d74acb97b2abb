"""Plug-in transfer entropy beside pyinform, and context-tree weighting beside the `directed_information` package.

Orexis's times start from the user's arrays. pyinform always gets int32, which it reads without a copy.
"""

import contextlib
import io
import time
from functools import partial

import numpy as np
import pyinform
from directed_information.compute_DI_MI import compute_DI_MI

import orexis
from orexis.measures.classical.sequences import coded
from orexis.measures.classical.weighting import ctw_rate

DTYPES = [np.int64, np.int32, np.uint8]


def noisy_copy(steps, delay):
    rng = np.random.default_rng(0)
    source = rng.integers(2, size=steps)
    return source, np.roll(source, delay) ^ (rng.random(steps) < 0.1)


def timed(repeats, *works, clock=time.process_time):
    """Each one's result and least time, by default of the CPU. They take turns."""
    results, times = {}, {work: [] for work in works}
    for work in works * repeats:
        started, results[work] = clock(), work()
        times[work].append(clock() - started)
    return [(results[work], min(times[work])) for work in works]


def plugin(source, target, history, workers=1):
    return orexis.transfer_entropy(source, target, estimator="plugin", history=history, workers=workers).value


def compare_plugin(steps, histories):
    given = {dtype: [each.astype(dtype) for each in noisy_copy(steps, 1)] for dtype in DTYPES}
    print(f"Plug-in, {steps:,} binary samples: CPU milliseconds on one thread, and times as fast as pyinform")
    print(f"{'History':>7}{'pyinform':>10}", *(f"{dtype.__name__:>13}" for dtype in DTYPES), " int64, threads (wall)")
    for history in histories:
        works = [partial(plugin, *given[dtype], history) for dtype in DTYPES]
        (theirs, their_seconds), *runs = timed(
            15, partial(pyinform.transfer_entropy, *given[np.int32], history), *works
        )
        np.testing.assert_allclose([ours for ours, _ in runs], theirs, rtol=1e-9)
        runs += timed(15, partial(plugin, *given[np.int64], history, None), clock=time.perf_counter)
        cells = (f"{1e3 * seconds:7.2f}{their_seconds / seconds:5.1f}×" for _, seconds in runs)
        print(f"{history:7}{1e3 * their_seconds:10.2f}", *cells)


def compare_weighting():
    source, target = noisy_copy(10**5, 0)
    with contextlib.redirect_stderr(io.StringIO()):  # its progress bars
        [((running_sum, _, _), their_seconds)] = timed(1, partial(compute_DI_MI, source, target, 2, 3, "E3", 0))
    [(ours, seconds)] = timed(5, lambda: ctw_rate(coded(target, "target"), coded(source, "source"), depth=3, delay=0))
    print(f"\nContext-tree weighting, 100,000 samples, depth 3: {1e3 * seconds:.1f} ms against {their_seconds:.1f} s,")
    difference = abs(ours - running_sum[-1] / len(running_sum))
    print(f"or {their_seconds / seconds:,.0f} times as fast. The estimates differ by {difference:.0e} bits.")


if __name__ == "__main__":
    compare_plugin(10**7, range(1, 9))
    for steps in (10**5, 10**3):
        compare_plugin(steps, [1, 8])
    compare_weighting()
