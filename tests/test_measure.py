from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from known_rates import PAIRS
from scipy.signal import lfilter
from scipy.special import expit
from scipy.stats import beta, entropy
from wider_rates import CASES

import orexis

COPY = 1 - entropy([0.1, 0.9], base=2)  # a binary copy with 10% noise: 0.531
MICE = {"subject": "mouse", "session": "session", "order": "trial", "action": "choice", "observation": "reward"}


def measure(a, o, **columns):
    return orexis.measure({"a": a, "o": o, **columns}, "a", "o", control=False, **{role: role for role in columns})


def noisy_copy(steps, lag, symbols=2, seed=0):
    rng = np.random.default_rng(seed)
    o = rng.integers(symbols, size=steps)
    return (np.roll(o, lag) + (rng.random(steps) < 0.1) * rng.integers(1, symbols, steps)) % symbols, o


def assert_near(estimate, truth, within):
    assert estimate.low <= truth <= estimate.high
    assert estimate.value == pytest.approx(truth, abs=within)


@pytest.mark.parametrize("name", PAIRS)
def test_known_rates_are_recovered(name):
    pair = PAIRS[name]
    measured = orexis.measure(pair.play(30_000, seed=0), "action", "observation", control=False)
    assert measured.plasticity.value == pytest.approx(pair.plasticity, abs=0.015)
    assert measured.empowerment.value == pytest.approx(pair.empowerment, abs=0.015)


def test_intervals_cover_known_rates_without_being_idle():
    covered, widths = [], []
    for pair in PAIRS.values():
        for seed in range(15):
            measured = orexis.measure(pair.play(1_000, seed), "action", "observation", control=False)
            for rate, truth in ((measured.plasticity, pair.plasticity), (measured.empowerment, pair.empowerment)):
                covered.append(rate.low <= truth <= rate.high)
                widths.append(rate.high - rate.low)
    assert np.mean(covered) >= 0.93
    assert np.mean(widths) < 0.085


@pytest.mark.parametrize("lag", [1, 3, 16, 50])
def test_the_history_adapts_to_the_lag(lag):
    measured = measure(*noisy_copy(10_000, lag))
    assert_near(measured.plasticity, COPY, 0.02)
    assert_near(measured.empowerment, 0, 0.001)


def test_an_action_comes_before_the_observation_of_its_own_row():
    measured = measure(*noisy_copy(10_000, lag=0))
    assert_near(measured.empowerment, COPY, 0.02)
    assert_near(measured.plasticity, 0, 0.001)


@pytest.mark.parametrize("symbols", [4, 12])
def test_a_copy_over_a_larger_alphabet(symbols):
    truth = np.log2(symbols) - entropy([0.9] + [0.1 / (symbols - 1)] * (symbols - 1), base=2)
    assert_near(measure(*noisy_copy(10_000, 3, symbols)).plasticity, truth, 0.06)


@pytest.mark.parametrize("symbols", [8, 10, 40])
def test_a_fading_memory_of_many_symbols(symbols):
    rng = np.random.default_rng(0)
    o = rng.integers(symbols, size=10_000)
    a = rng.random(10_000) < expit(1.5 * lfilter([0, 1], [1, -0.8], np.where(o % 2, 1, -1)))
    assert_near(measure(a, o).plasticity, measure(a, o % 2).plasticity.value, 0.04)


def test_staying_after_high_payoffs_of_many_levels():
    rng = np.random.default_rng(0)
    o = rng.integers(1, 101, 10_000)
    switches = (np.roll(o, 1) <= 50) ^ (rng.random(10_000) < 0.1)
    assert_near(measure(switches.cumsum() % 2, o).plasticity, COPY, 0.05)


@pytest.mark.parametrize("name", [name for name in CASES if "arms" not in name])
def test_larger_alphabets_parities_long_lags_and_drift(name):
    measured, rates = measure(*CASES[name].play(5_000, seed=0)), CASES[name].rates()
    assert (measured.plasticity.value, measured.empowerment.value) == pytest.approx(
        rates, abs=0.005 + 0.08 * max(rates)
    )
    assert min(measured.plasticity.low, measured.empowerment.low) == 0


def test_a_log_longer_than_one_stretch():
    assert_near(measure(*noisy_copy(120_000, 12)).plasticity, COPY, 0.008)


def test_short_sessions_are_not_joined_end_to_end():
    a, o = noisy_copy(10_000, 1)
    a[::5] = np.random.default_rng(1).integers(2, size=2_000)
    assert_near(measure(a, o, session=np.arange(10_000) // 5).plasticity, COPY, 0.02)


@pytest.mark.parametrize("role", ["session", "subject"])
def test_influence_that_only_crosses_borders_is_not_seen(role):
    a, o = np.random.default_rng(0).integers(2, size=(2, 1_500))
    a[10:] = o[:-10]
    assert measure(a, o).plasticity.value > 0.9
    assert measure(a, o, **{role: np.arange(1_500) // 10}).plasticity.value < 0.01


def test_missed_and_removed_trials_do_not_shift_the_lags():
    a, o = noisy_copy(10_000, 1)
    kept = np.random.default_rng(1).random(10_000) > 0.2
    blanked, removed = measure(np.where(kept, a, np.nan), o), measure(a[kept], o[kept], order=np.flatnonzero(kept))
    assert_near(blanked.plasticity, COPY, 0.03)
    assert removed.plasticity == blanked.plasticity
    assert (blanked.steps, blanked.dropped, removed.dropped) == (kept.sum(), (~kept).sum(), 0)
    assert "skips numbers" in str(removed)


@pytest.mark.parametrize("labels", [("right", "left"), (1, -1), (0, 1_000_000), (0.7, 0.2), (True, False)])
def test_labels_do_not_matter(labels):
    a, o = noisy_copy(500, 2)
    assert measure(np.take(labels, a), np.take(labels, o)).to_dict() == measure(a, o).to_dict()


@pytest.mark.parametrize("symbols", [2, 20, 37, 1_000])
def test_independent_streams_give_nothing(symbols):
    measured = measure(*np.random.default_rng(0).integers(symbols, size=(2, 10_000)))
    assert_near(measured.plasticity, 0, 0.002)
    assert_near(measured.empowerment, 0, 0.002)
    assert not measured.too_little_data


def test_too_many_labels_for_the_data_are_said_to_be():
    measured = measure(*np.char.add("s", np.random.default_rng(0).integers(1_000, size=(2, 10_000)).astype(str)))
    assert_near(measured.plasticity, 0, 0.002)
    assert measured.to_dict()["too_little_data"]
    assert "too little data" in str(measured)


@pytest.mark.parametrize(
    ("actions", "observations", "steps"), [(3, 3, 200), (5, 3, 1_000), (30, 3, 1_000), (3, 30, 500)]
)
def test_intervals_on_independent_streams_include_zero(actions, observations, steps):
    lows = []
    for rng in map(np.random.default_rng, range(25)):
        measured = measure(rng.integers(actions, size=steps), rng.integers(observations, size=steps))
        lows += [measured.plasticity.low, measured.empowerment.low]
    assert np.mean(np.array(lows) > 0) <= 0.05


@pytest.mark.parametrize("steps", [20, 200])
def test_many_subjects_do_not_add_up_to_a_false_effect(steps):
    a, o = np.random.default_rng(0).integers(2, size=(2, 600 * steps))
    measured = measure(a, o, subject=np.arange(len(a)) // steps)
    assert measured.plasticity.low == measured.empowerment.low == 0


@pytest.mark.parametrize(("steps", "sessions"), [(10_000, 1), (10_000, 100), (10_000, 1_000), (200_000, 1)])
def test_a_shared_trend_is_not_influence(steps, sessions):
    a, o = np.random.default_rng(0).random((2, steps)) < np.linspace(0.05, 0.95, steps)
    measured = measure(a, o, session=np.arange(steps) * sessions // steps)
    assert_near(measured.plasticity, 0, 0.001)
    assert_near(measured.empowerment, 0, 0.001)


@pytest.mark.parametrize("steps", [1, 20, 500])
def test_a_constant_stream_gives_nothing_but_allows_for_a_rare_change(steps):
    varied, constant = noisy_copy(steps, 1)[0], np.zeros(steps)
    rare = min(beta.ppf(0.95, 1, steps), 0.5)  # Clopper and Pearson's limit for none in so many
    for measured in (measure(varied, constant), measure(constant, varied)):
        assert (measured.plasticity.value, measured.plasticity.low, measured.p_values["plasticity"]) == (0, 0, 1)
        assert measured.plasticity.high >= measured.empowerment.high
        assert astuple(measured.empowerment) == pytest.approx((0, 0, entropy([rare, 1 - rare], base=2)))
        assert measured.too_little_data == (steps < 500)
        assert "never varies" in str(measured)


def test_subjects_who_each_keep_to_one_action_are_not_known_exactly():
    subject = np.repeat([0, 1], 20)
    measured = measure(subject, noisy_copy(40, 1)[1], subject=subject)
    assert all(each.plasticity.value == 0 < 0.5 < each.plasticity.high for each in (measured, *measured.subjects))


def test_the_bound_rises_where_forced_steps_carry_information():
    a, o = np.random.default_rng(0).integers(2, size=(2, 300))
    measured = measure(np.c_[a, o].ravel(), np.c_[o, a].ravel(), forced=np.tile([True, False], 300))
    assert measured.plasticity.value + measured.empowerment.value == pytest.approx(2, abs=0.1)
    assert measured.bound == 2
    assert "steps that aren't scored can carry" in str(measured)


@pytest.mark.parametrize("steps", [2, 3, 5, 8])
def test_a_handful_of_steps_rules_nothing_out(steps):
    plasticity = measure(np.arange(steps) % 2, np.arange(steps) % 2).plasticity
    assert plasticity.low == 0
    assert plasticity.high > 0.6


def test_subjects_are_measured_apart_and_weighted_equally():
    (a, o), idle = noisy_copy(4_000, 1), np.random.default_rng(1).integers(2, size=(2, 1_000))
    both = measure(np.append(a, idle[0]), np.append(o, idle[1]), subject=np.repeat(["x", "y"], [4_000, 1_000]))
    alone = measure(a, o).plasticity, measure(*idle).plasticity
    assert tuple(subject.plasticity for subject in both.subjects) == alone
    assert both.plasticity.value == pytest.approx(np.mean([each.raw["plasticity"] for each in both.subjects]))


def test_the_mean_says_whom_it_leaves_out():
    a, o = noisy_copy(1_004, 1)
    measured = measure(a, o, subject=["long"] * 1_000 + ["x", "x", "y", "y"])
    assert measured.plasticity == measured.subjects[0].plasticity
    assert "mean of 1 " in str(measured)
    assert "leaves out 2 subjects" in str(measured)


def test_a_recorded_random_agent_has_the_bandits_mutual_information():
    measured = orexis.measure(
        orexis.record("bandit", lifetimes=4, settings={"agent.epsilon": 1, "world.steps": 20_000})
    )
    bits = [entropy([p, 1 - p], base=2) for p in (0.55, 0.4, 0.7)]
    assert_near(measured.empowerment, bits[0] - (bits[1] + bits[2]) / 2, 0.004)
    assert_near(measured.plasticity, 0, 0.0005)


def test_the_mice_are_plastic_with_any_number_of_workers(real_logs):
    measured = orexis.measure(real_logs / "mice.csv", **MICE, workers=2)
    assert (len(measured.subjects), measured.steps, measured.dropped) == (16, 189_199, 0)
    assert 0.05 < measured.plasticity.low < measured.plasticity.high < 0.15
    assert orexis.measure(real_logs / "mice.csv", **MICE, workers=1).to_dict() == measured.to_dict()


def test_no_mouse_is_plastic_to_anothers_rewards(real_logs):
    mice = [rows for _, rows in pd.read_csv(real_logs / "mice.csv").groupby("mouse")]
    swapped = [own.assign(reward=np.resize(mice[i - 1]["reward"].to_numpy(), len(own))) for i, own in enumerate(mice)]
    measured = orexis.measure(pd.concat(swapped), **MICE)
    assert measured.plasticity.low == 0
    assert max(measured.plasticity.high, *(subject.plasticity.value for subject in measured.subjects)) < 0.01
