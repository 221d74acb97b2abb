import math
import tracemalloc
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orexis import InputError, transfer_entropy
from orexis.measures.classical import counting
from orexis.measures.classical.plugin import plugin_rate
from orexis.measures.classical.sequences import coded
from orexis.measures.classical.weighting import ctw_rate

NOISY_COPY = 1 + 0.1 * math.log2(0.1) + 0.9 * math.log2(0.9)


def pair(steps, sizes=(2, 2), seed=0, gaps=0.0):
    """A target that often follows the source's last symbol."""
    rng = np.random.default_rng(seed)
    source = rng.integers(sizes[1], size=steps)
    target = np.where(rng.random(steps) < 0.8, np.roll(source, 1) % sizes[0], rng.integers(sizes[0], size=steps))
    return tuple(np.where(rng.random(steps) < gaps, -1, each) for each in (target, source))


def whole_steps(target, source, reach, runs):
    for t in range(reach, len(target)):
        has_gap = -1 in target[t - reach : t + 1] + source[t - reach : t + 1]
        if not has_gap and not any(t - reach < start <= t for start in runs):
            yield t


def counted(target, source, history, source_history, delay, runs=()):
    """Four entropies of tuples."""
    y, x = target.tolist(), source.tolist()
    rows = [
        (y[t], tuple(y[t - history : t]), tuple(x[t - delay - source_history + 1 : t - delay + 1]))
        for t in whole_steps(y, x, max(history, delay + source_history - 1), runs)
    ]

    def entropy(*parts):
        counts = Counter(tuple(row[i] for i in parts) for row in rows).values()
        return -sum(count / len(rows) * math.log2(count / len(rows)) for count in counts)

    return entropy(0, 1) - entropy(1) - entropy(0, 1, 2) + entropy(1, 2) if rows else math.nan


def weighted(events, size, depth):
    """The probability of (context, symbol) events, by the recursion that defines context-tree weighting."""
    counts = Counter(symbol for _, symbol in events).values()
    own = sum(math.lgamma(count + 0.5) - math.lgamma(0.5) for count in counts)
    own = math.exp(own + math.lgamma(size / 2) - math.lgamma(len(events) + size / 2))
    if depth == 0:
        return own
    branches = defaultdict(list)
    for context, symbol in events:
        branches[context[-1]].append((context[:-1], symbol))
    return (own + math.prod(weighted(branch, size, depth - 1) for branch in branches.values())) / 2


def third_estimator(target, source, depth, delay, runs):
    """Each prediction is a ratio of the probabilities of whole sequences."""
    y, x = target.tolist(), source.tolist()
    ys, xs, joint, own, bits = sorted(set(y) - {-1}), set(x) - {-1}, [], [], []
    for t in whole_steps(y, x, depth + delay, runs):
        pairs, past = [(x[s - delay], y[s]) for s in range(t - depth, t)], y[t - depth : t]
        p = np.array([weighted([*joint, (pairs, (x[t - delay], b))], len(xs) * len(ys), depth) for b in ys])
        q = np.array([weighted([*own, (past, b)], len(ys), depth) for b in ys])
        bits.append(p / p.sum() @ np.log2(p / p.sum() / (q / q.sum())))
        joint.append((pairs, (x[t - delay], y[t])))
        own.append((past, y[t]))
    return np.mean(bits) if bits else math.nan


@given(
    steps=st.integers(0, 400),
    sizes=st.sampled_from([(2, 2), (2, 2), (1, 2), (2, 3), (4, 2), (37, 37)]),
    window=st.tuples(st.integers(0, 5), st.integers(1, 3), st.integers(0, 3)),
    gaps=st.sampled_from([0, 0.01, 0.2]),
    runs=st.lists(st.integers(0, 400), max_size=4),
    workers=st.integers(1, 3),
)
def test_plug_in_equals_entropies_of_tuples(steps, sizes, window, gaps, runs, workers):
    target, source = pair(steps, sizes, steps, gaps)
    named = dict(zip(("history", "source_history", "delay"), window, strict=True))
    found = plugin_rate(target, source, **named, runs=runs, workers=workers)
    assert found == pytest.approx(counted(target, source, *window, runs), abs=1e-10, nan_ok=True)


@pytest.mark.parametrize(
    ("sizes", "history", "source_history"),
    [((2, 2), 8, 1), ((2, 2), 2, 1), ((2, 2), 6, 6), ((3, 3), 3, 2), ((130, 2), 0, 2)],
)
def test_plug_in_counts_long_sequences_exactly(sizes, history, source_history, monkeypatch):
    monkeypatch.setattr(counting, "_FEWEST_TO_SHARE", 0)
    target, source = pair(9_000, sizes, gaps=0.0002)
    found = plugin_rate(target, source, history=history, source_history=source_history, delay=1, workers=2)
    assert found == pytest.approx(counted(target, source, history, source_history, 1), abs=1e-10)


@pytest.mark.parametrize(("steps", "last"), [(4, 1), (64, 1), (4_097, 0), (9_000, 1), (4_097, 2), (4_097, -2)])
def test_plain_bits_are_counted_as_any_symbols_are(steps, last):
    target, source = (each.astype(np.int64) for each in pair(steps, (2, 2)))
    target[-1] = last
    found = transfer_entropy(source, target, estimator="plugin", history=2, source_history=2).value
    assert found == pytest.approx(counted(abs(target), source, 2, 2, 1), abs=1e-10)


@pytest.mark.parametrize(("size", "history"), [(37, 3), (20, 8), (2, 32), (2, 63), (2, 64), (2, 200), (20, 45)])
def test_long_histories_are_told_apart_in_little_memory(size, history):
    # Mostly zeros, so that long histories recur, and some differ in their oldest symbol alone.
    rng = np.random.default_rng(1)
    target = np.where(rng.random(4_000) < 1 / history, rng.integers(1, size, size=4_000), 0)
    source = rng.integers(2, size=4_000)
    plugin_rate(target[:300], source[:300], history=history, source_history=1, delay=1)  # compiles
    tracemalloc.start()
    found = plugin_rate(target, source, history=history, source_history=1, delay=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == pytest.approx(counted(target, source, history, 1, 1), abs=1e-10)
    assert peak < 300 * len(target)


@pytest.mark.parametrize("dtype", [np.bool_, np.uint8, np.int16, np.uint64])
def test_any_integer_type_gives_the_same(dtype):
    target, source = pair(500)
    narrow = target.astype(dtype), np.repeat(source.astype(dtype), 2)[::2]
    for history in (1, 20):
        found = plugin_rate(*narrow, history=history, source_history=1, delay=1)
        assert found == pytest.approx(counted(target, source, history, 1, 1), abs=1e-10)
    assert ctw_rate(*narrow, depth=2, delay=1) == ctw_rate(target, source, depth=2, delay=1)


@pytest.mark.parametrize(
    ("sizes", "depth", "delay", "gaps", "runs"),
    [((2, 2), 3, 0, 0, []), ((2, 2), 0, 1, 0, []), ((3, 2), 2, 1, 0.04, [20]), ((2, 5), 1, 2, 0, [7, 30])],
)
def test_weighting_equals_its_definition(sizes, depth, delay, gaps, runs):
    target, source = pair(70, sizes, gaps=gaps)
    found = ctw_rate(target, source, depth=depth, delay=delay, runs=runs)
    assert found == pytest.approx(third_estimator(target, source, depth, delay, runs), abs=1e-10)


def test_weighting_gives_no_prior_to_codes_that_never_occur():
    target, source = pair(200)
    assert ctw_rate(target * 7 + 1, source * 1000, depth=2, delay=1) == ctw_rate(target, source, depth=2, delay=1)


@pytest.mark.parametrize("depth", [1, 16])
def test_weighting_converges_on_a_noisy_copy(depth):
    assert ctw_rate(*pair(60_000), depth=depth, delay=1) == pytest.approx(NOISY_COPY, abs=0.01)


def test_short_runs_are_not_joined():
    target, source = pair(10_000)
    target[::5] = np.random.default_rng(1).integers(2, size=2_000)
    runs = np.arange(0, 10_000, 5)
    plugin = plugin_rate(target, source, history=1, source_history=1, delay=1, runs=runs)
    assert [plugin, ctw_rate(target, source, depth=1, delay=1, runs=runs)] == pytest.approx([NOISY_COPY] * 2, abs=0.03)


def test_a_constant_gives_zero_and_no_steps_give_nan():
    varied, constant = pair(100)[0], np.zeros(100, np.int64)
    for both in ((varied, constant), (constant, varied)):
        assert plugin_rate(*both, history=2, source_history=2, delay=1) == ctw_rate(*both, depth=2, delay=1) == 0
    assert math.isnan(ctw_rate(varied[:3], varied[:3], depth=2, delay=1))


def test_bad_arguments_are_named():
    target, source = pair(10)
    with pytest.raises(InputError, match="source has 9 and the target 10"):
        ctw_rate(target, source[1:], depth=1, delay=1)
    with pytest.raises(InputError, match="source_history must be"):
        plugin_rate(target, source, history=1, source_history=0, delay=1)


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pl.Series])
@pytest.mark.parametrize(
    "labels", [(0, 1), (1, 2), (-1, 1), (0, 256), (0, 10**6), (-9, 55), (0.2, 0.7), (False, True), ("left", "right")]
)
def test_any_two_labels_become_zero_and_one(kind, labels):
    codes = coded(kind([labels[bit] for bit in (0, 1, 1, 0, 1)]), "source").tolist()
    assert codes in ([0, 1, 1, 0, 1], [1, 0, 0, 1, 0])


@pytest.mark.parametrize(
    "sequence",
    [
        [3, None, 5.0, 3],
        ["a", math.nan, "b", "a"],
        np.array([0.2, np.nan, 0.7, 0.2]),
        np.ma.masked_equal([0, 9, 1, 0], 9),
        pd.Series([0, None, 1, 0], dtype="Int64"),
        pl.Series([0, None, 1, 0]),
    ],
)
def test_missing_values_become_gaps(sequence):
    assert coded(sequence, "source").tolist() == [0, -1, 1, 0]


@pytest.mark.parametrize(
    ("sequence", "message"),
    [
        (np.linspace(0, 1, 100), "target looks continuous"),
        (np.zeros((5, 2), np.int64), "target must be a sequence with one value a step"),
        ([[0, 1], [1]], "target must be a sequence with one value a step"),
        ("0101", "target must be a sequence with one value a step"),
    ],
)
def test_what_is_no_sequence_of_symbols_is_refused(sequence, message):
    with pytest.raises(InputError, match=message):
        coded(sequence, "target")
