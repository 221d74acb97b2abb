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

from orexis.classical.plugin import plugin_rate
from orexis.classical.sequences import coded
from orexis.classical.weighting import ctw_rate

DTYPES = [np.int64, np.int32, np.uint8]


def noisy_copy(steps, delay):
    rng = np.random.default_rng(0)
    source = rng.integers(2, size=steps)
    return source, np.roll(source, delay) ^ (rng.random(steps) < 0.1)


def timed(work, repeats):
    """The result, and the least CPU time."""
    times = []
    for _ in range(repeats):
        started, result = time.process_time(), work()
        times.append(time.process_time() - started)
    return result, min(times)


def plugin(source, target, history):
    codes = coded(target, "target"), coded(source, "source")
    return plugin_rate(*codes, history=history, source_history=1, delay=1)


def compare_plugin():
    given = {dtype: [each.astype(dtype) for each in noisy_copy(10**7, 1)] for dtype in DTYPES}
    print("Plug-in, 10,000,000 binary samples: milliseconds on one thread, and times as fast as pyinform")
    print(f"{'History':>7}{'pyinform':>10}", *(f"{dtype.__name__:>13}" for dtype in DTYPES))
    for history in range(1, 9):
        theirs, their_seconds = timed(partial(pyinform.transfer_entropy, *given[np.int32], history), 9)
        runs = [timed(partial(plugin, *given[dtype], history), 9) for dtype in DTYPES]
        np.testing.assert_allclose([ours for ours, _ in runs], theirs, rtol=1e-9)
        cells = (f"{1e3 * seconds:7.1f}{their_seconds / seconds:5.1f}×" for _, seconds in runs)
        print(f"{history:7}{1e3 * their_seconds:10.1f}", *cells)


def compare_weighting():
    source, target = noisy_copy(10**5, 0)
    with contextlib.redirect_stderr(io.StringIO()):  # its progress bars
        (running_sum, _, _), their_seconds = timed(partial(compute_DI_MI, source, target, 2, 3, "E3", 0), 1)
    ours, seconds = timed(lambda: ctw_rate(coded(target, "target"), coded(source, "source"), depth=3, delay=0), 5)
    print(f"\nContext-tree weighting, 100,000 samples, depth 3: {1e3 * seconds:.1f} ms against {their_seconds:.1f} s,")
    difference = abs(ours - running_sum[-1] / len(running_sum))
    print(f"or {their_seconds / seconds:,.0f} times as fast. The estimates differ by {difference:.0e} bits.")


if __name__ == "__main__":
    compare_plugin()
    compare_weighting()
