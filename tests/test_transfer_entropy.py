import numpy as np
import pytest
from test_measure import COPY, assert_near, noisy_copy

import orexis
from orexis import InputError, transfer_entropy


def test_the_source_is_at_least_one_step_earlier():
    target, source = noisy_copy(10_000, 3)
    assert_near(transfer_entropy(source, target), COPY, 0.02)
    assert_near(transfer_entropy(target, source), 0, 0.001)
    assert_near(transfer_entropy(source, source), 0, 0.001)


def test_a_named_estimator_sees_only_its_history():
    target, source = noisy_copy(10_000, 3)
    assert transfer_entropy(source, target, estimator="plugin", history=4).value < 0.01
    assert transfer_entropy(source, target, estimator="plugin", source_history=3).value == pytest.approx(COPY, abs=0.02)
    assert transfer_entropy(source, target, estimator="ctw").value == pytest.approx(COPY, abs=0.03)


def test_counting_long_histories_finds_what_is_not_there_and_the_default_does_not():
    source, target = np.random.default_rng(0).integers(2, size=(2, 10_000))
    assert transfer_entropy(source, target, estimator="plugin", history=8, source_history=8).value > 0.85
    assert_near(transfer_entropy(source, target), 0, 0.001)


@pytest.mark.parametrize(("symbols", "history"), [(37, 3), (20, 8), (2, 32)])
def test_a_vast_space_of_histories_takes_no_memory(symbols, history):
    source, target = np.random.default_rng(0).integers(symbols, size=(2, 10_000))
    assert 0 <= transfer_entropy(source, target, estimator="plugin", history=history).value < np.log2(symbols)


@pytest.mark.parametrize("estimator", ["mixture", "plugin", "ctw"])
def test_labels_gaps_and_constants(estimator):
    target, source = noisy_copy(1_000, 1)
    plain = transfer_entropy(source, target, estimator=estimator).value
    for labels in (["l", "r"], [-1, 1], [0, 1_000_000], [0.2, 0.7]):
        found = transfer_entropy(np.take(labels, source).tolist(), np.take(labels, target), estimator=estimator)
        assert found.value == pytest.approx(plain)
    holed = transfer_entropy(np.where(np.arange(1_000) % 100 == 9, np.nan, source), target, estimator=estimator)
    assert (holed.value, holed.dropped) == (pytest.approx(plain, abs=0.03), 10)
    constant = transfer_entropy(np.zeros(1_000), target, estimator=estimator)
    assert (constant.value, constant.p_value) == (0, 1 if estimator == "mixture" else None)


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ([0, 1], {}, "the source has 2 and the target 3"),
        (5, {}, "must be a sequence"),
        ([0, 1, 1], {"history": 2}, "finds its own history"),
        ([0, 1, 1], {"estimator": "plugin", "history": 5}, "No step has a whole history"),
        ([0, 1, 1], {"estimator": "plugn"}, "Did you mean 'plugin'"),
    ],
)
def test_bad_input_gets_its_cause(source, options, cause):
    with pytest.raises(InputError, match=cause):
        transfer_entropy(source, [1, 0, 1], **options)


def test_measure_counts_within_sessions_and_includes_the_current_action():
    a, o = noisy_copy(10_000, 1)
    a[::5] = np.random.default_rng(1).integers(2, size=2_000)
    table = {"a": a, "o": o, "s": np.arange(10_000) // 5}
    assert orexis.measure(table, "a", "o", session="s", estimator="plugin").plasticity.value == pytest.approx(
        COPY, abs=0.02
    )
    assert orexis.measure(table, "a", "a", estimator="plugin").empowerment.value == pytest.approx(1, abs=0.01)
