"""Logs with many symbols or many columns, and the limits on them."""

import numpy as np
import pytest
from scipy.stats import entropy, zscore

import orexis
from orexis import InputError
from orexis.logs.symbols import Symbols, joined
from orexis.measures.classical import weighting
from orexis.measures.estimator import subject_rates
from orexis.measures.estimator.standard_scores import StandardScores, standardise


@pytest.mark.parametrize(("symbols", "steps"), [(300, 1_000), (1_000, 10_000)])
def test_rare_symbols_do_not_predict_themselves(symbols, steps):
    rng = np.random.default_rng(0)
    source = rng.integers(symbols, size=steps)
    target = np.where(rng.random(steps) < 0.8, np.roll(source, 1), rng.integers(symbols, size=steps))
    truth = np.log2(symbols) - entropy(0.2 / symbols + 0.8 * (np.arange(symbols) == 0), base=2)
    found = orexis.transfer_entropy(*(np.char.add("word ", each.astype(str)) for each in (source, target)))
    assert 0.8 * truth < found.low <= truth <= found.high


def test_standard_scores_have_the_products_of_their_definition():
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(100, 2_600)) + 1_000).astype(np.float32)
    scores, vector = zscore(rows[:, 100:2_500].astype(np.float64), axis=1), rng.normal(size=2_400)
    rows[7], scores[7] = 0.1, 0
    lazy = StandardScores(rows, slice(100, 2_500))
    assert lazy @ vector == pytest.approx(scores @ vector)
    assert lazy.squares == pytest.approx((scores**2).sum(axis=1))
    for feature in range(10):  # the first few one at a time, and then all together
        assert lazy.gram(feature) == pytest.approx(scores @ scores[feature])
    np.testing.assert_allclose(standardise(rows[:, 100:2_500].copy()), scores, atol=1e-6)


def test_more_columns_are_joined_than_one_integer_can_tell_apart():
    codes = np.zeros((70, 5), np.int32)
    codes[0, 1] = codes[69, 2] = 1
    codes[30, 3] = -1
    found = joined([Symbols(each, ("0", "1")) for each in codes])
    assert found.codes.tolist() == [0, 2, 1, -1, 0]
    assert found.labels == tuple(" / ".join(map(str, codes[:, row])) for row in (0, 2, 1))


@pytest.mark.parametrize("cells", [10**6, 7 * 600], ids=["whole", "in two parts"])
def test_many_numbers_give_their_sum_with_any_number_of_workers(monkeypatch, cells):
    monkeypatch.setattr(subject_rates, "_MOST_CELLS", cells)
    rng = np.random.default_rng(0)
    did = rng.normal(size=(1_200, 2))
    table = {"a": did, "o": np.hstack([did, np.zeros((1_200, 3))]) + rng.normal(size=(1_200, 5))}
    one, three = (orexis.measure(table, "a", "o", control=False, workers=count) for count in (1, 3))
    assert one.to_dict() == three.to_dict()
    assert 0.75 < one.empowerment.low < 1 < one.empowerment.high  # two channels, each with as much signal as noise


def test_too_many_columns_are_refused():
    table = {"a": np.arange(20) % 2, "o": np.random.default_rng(0).random((20, 1_000))}
    with pytest.raises(InputError, match="1,001 columns, and the most is 1,000"):
        orexis.measure(table, "a", "o")


def test_too_large_a_tree_is_refused(monkeypatch):
    names = np.arange(400_000)
    with pytest.raises(InputError, match="400,000 symbols is too large a tree"):
        weighting.ctw_rate(names, names, depth=3, delay=1)
    monkeypatch.setattr(weighting, "_MOST_NODES", 2**20)
    bits = np.random.default_rng(0).integers(2, size=(2, 20_000))
    with pytest.raises(InputError, match="history of 200 over 19,799 steps"):
        weighting.ctw_rate(*bits, depth=200, delay=1)
