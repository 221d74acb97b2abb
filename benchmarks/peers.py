"""The usual estimators of a directed rate, as `estimate(target, source, delay)` in bits a step.

The sequences hold codes from 0. `delay` is 1 for plasticity, and 0 for empowerment, whose source acts first in a step.
"""

from functools import partial

import numpy as np
import pyinform

from orexis.core.numbering import number_rows
from orexis.measures.classical.weighting import ctw_rate


def pyinform_rate(target, source, delay):
    """pyinform's source is always one step old, so it is moved to stand there."""
    target, source = np.asarray(target, np.int32), np.asarray(source, np.int32)
    return float(pyinform.transfer_entropy(np.roll(source, delay - 1), target, k=1))


def weighted_rate(target, source, delay, depth):
    """Orexis's own, which `classical_speed.py` shows to equal the `directed_information` package's."""
    return ctw_rate(np.asarray(target), np.asarray(source), depth=depth, delay=delay)


def miller_madow_rate(target, source, delay, history):
    """Four counted entropies, each with Miller and Madow's correction. Both streams go back `history` steps."""
    target, source = np.asarray(target), np.asarray(source)
    steps = np.arange(history, len(target))
    own = [target[steps - lag] for lag in range(1, history + 1)]
    other = [source[steps - lag] for lag in range(delay, history + 1)]
    now = target[steps]
    return float(_entropy(now, *own) - _entropy(*own) - _entropy(now, *own, *other) + _entropy(*own, *other))


def _entropy(*columns):
    counts = np.bincount(number_rows(*columns)[0])
    shares = counts / counts.sum()
    return -np.sum(shares * np.log2(shares)) + (len(counts) - 1) / (2 * counts.sum() * np.log(2))


PEERS = {
    "pyinform, history 1": pyinform_rate,
    **{f"Context-tree weighting, depth {depth}": partial(weighted_rate, depth=depth) for depth in (3, 5)},
    **{f"Miller-Madow, history {history}": partial(miller_madow_rate, history=history) for history in range(1, 9)},
}
