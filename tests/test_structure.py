"""Logs with more to them than two streams of labels."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.special import expit
from test_measure import COPY, assert_near, measure, noisy_copy

import orexis
from orexis import InputError


def copiers(noise, steps, flipped=0):
    """One subject for each level of noise. A `flipped` one does the opposite of what it saw."""
    rng, count = np.random.default_rng(0), len(noise)
    o = rng.integers(2, size=(count, steps))
    a = np.roll(o, 1, axis=1) ^ (rng.random(o.shape) < np.c_[noise]) ^ np.reshape(flipped, (-1, 1))
    a[:, 0] = rng.integers(2, size=count)
    return {"a": a.ravel(), "o": o.ravel(), "subject": np.repeat(np.arange(count), steps)}


@pytest.mark.parametrize("flipped", [0, np.arange(300) % 2], ids=["alike", "half of them reversed"])
def test_short_subjects_share_strength(flipped):
    measured = measure(**copiers([0.1] * 300, 25, flipped))
    assert_near(measured.plasticity, COPY, 0.04)
    assert measured.plasticity.high - measured.plasticity.low < 0.12


def test_sharing_keeps_the_differences_between_subjects():
    measured = measure(**copiers([0.1, 0.5] * 100, 40))
    values = np.array([each.raw["plasticity"] for each in measured.subjects])
    assert (values[::2].mean(), values[1::2].mean()) == pytest.approx((COPY, 0), abs=0.04)
    assert measured.plasticity.value == pytest.approx(values.mean())


@pytest.mark.parametrize(("subjects", "steps"), [(100, 60), (30, 400)])
def test_a_schedule_that_all_subjects_meet_is_not_learned_by_heart(subjects, steps):
    rng = np.random.default_rng(0)
    o = np.tile(rng.integers(2, size=steps), subjects)
    a = np.roll(o, 1) ^ (rng.random(len(o)) < 0.1)
    assert measure(a, o, subject=np.arange(len(o)) // steps).plasticity.value == pytest.approx(COPY, abs=0.08)


def test_one_subject_unlike_the_rest_is_found():
    table = copiers([0.5] * 30, 400)
    table["a"][:400] = np.roll(table["o"][:400], 5)
    first, *others = measure(**table).subjects
    assert first.plasticity.value > 0.85
    assert max(each.plasticity.value for each in others) < 0.03


@pytest.mark.parametrize("role", ["subject", "session"])
def test_traits_that_go_together_are_not_influence(role):
    rng = np.random.default_rng(0)
    a, o = (rng.random((2, 600, 20)) < rng.uniform(0.1, 0.9, (600, 1))).reshape(2, -1)
    measured = measure(a, o, **{role: np.arange(len(a)) // 20})
    assert_near(measured.plasticity, 0, 0.01)
    assert_near(measured.empowerment, 0, 0.01)


# A normal signal in normal noise carries log₂(1 + their ratio of variances) / 2 bits, however it is then stretched.
@pytest.mark.parametrize(("gain", "stretch"), [(1, np.positive), (3, np.positive), (1, np.exp), (1, lambda x: 1e9 + x)])
def test_a_gaussian_channel(gain, stretch):
    a, noise = np.random.default_rng(0).normal(size=(2, 8_000))
    measured = measure(a, stretch(gain * a + noise))
    assert_near(measured.empowerment, np.log2(1 + gain**2) / 2, 0.04)
    assert_near(measured.plasticity, 0, 0.002)


def test_vectors_with_memory_add_up_their_dimensions():
    rng = np.random.default_rng(0)
    a, noise = rng.normal(size=(2, 6_000, 3))
    measured = measure(a, lfilter([1], [1, -0.8], a + noise, axis=0) @ rng.normal(size=(3, 3)))
    assert_near(measured.empowerment, 1.5, 0.06)
    assert_near(measured.plasticity, 0, 0.003)


def test_rare_payoffs_keep_their_size():
    rng = np.random.default_rng(0)
    a = rng.integers(2, size=10_000)
    assert measure(a, (rng.random(10_000) < 0.1) * rng.normal(10 + 40 * a)).empowerment.value == pytest.approx(
        0.1, abs=0.02
    )


def test_a_total_or_a_position_tells_as_much_as_its_changes():
    (won, a), (copied, seen) = noisy_copy(4_000, 0), noisy_copy(4_000, 1)
    assert_near(measure(a, 0.1 * won.cumsum()).empowerment, COPY, 0.04)
    assert_near(measure(copied, seen.cumsum()).plasticity, COPY, 0.04)
    push, noise = np.random.default_rng(0).normal(size=(2, 4_000))
    assert measure(push, np.cumsum(push + 0.1 * noise)).empowerment.value == pytest.approx(np.log2(101) / 2, abs=0.1)


def test_one_telling_bit_among_many():
    bits = np.random.default_rng(1).integers(2, size=(3_000, 10))
    bits[:, 4], a = noisy_copy(3_000, 0)
    assert_near(measure(a, bits).empowerment, COPY, 0.04)


@pytest.mark.parametrize(("dimensions", "threshold"), [(1, 0.15), (3, 0)])
def test_a_threshold_with_lapses(dimensions, threshold):
    rng = np.random.default_rng(0)
    o = rng.normal(size=(8_000, dimensions))
    a = np.roll(o.sum(axis=1) > threshold, 1) ^ (rng.random(8_000) < 0.1)
    assert measure(a, o).plasticity.value == pytest.approx(COPY, abs=0.045)


def test_subjects_answer_to_their_own_baselines():
    rng, subject = np.random.default_rng(0), np.arange(8_000) // 400
    surprise = rng.normal(size=8_000)
    a = np.roll(surprise > 0, 1) ^ (rng.random(8_000) < 0.1)
    found = measure(a, surprise + rng.normal(0, 3, 20)[subject], subject=subject).plasticity
    assert found.value == pytest.approx(COPY, abs=0.05)


def test_whole_numbers_may_be_names():
    a, o = noisy_copy(10_000, 1, symbols=30)
    truth = np.log2(30) - (1 - COPY) - 0.1 * np.log2(29)
    assert_near(measure(np.random.default_rng(0).permutation(30)[a], o).plasticity, truth, 0.1)


@pytest.mark.parametrize(("steps", "replays"), [(200, 5), (1_000, 1)])
def test_real_choices_owe_nothing_to_drifting_payoffs_that_they_never_saw(real_logs, steps, replays):
    choices = pd.read_csv(real_logs / "people-reversal/responses.csv").iloc[:20, 1 : steps + 1].fillna(0).to_numpy(int)
    values = []
    for seed in range(replays):
        rng = np.random.default_rng(seed)
        walks = 50 + lfilter([2.8], [1, -0.9836], rng.normal(size=(20, 200 + steps, 3)), axis=1)[:, 200:]
        payoffs = (np.take_along_axis(walks, choices[..., None], 2)[..., 0] + rng.normal(0, 4, choices.shape)).round()
        measured = measure(choices.ravel(), payoffs.ravel(), subject=np.arange(choices.size) // steps)
        values.append(measured.plasticity.value)
        assert measured.plasticity.low == 0
        assert measured.empowerment.low > 0.2
    assert np.mean(values) < 0.005


def test_plasticity_splits_into_the_cues_part_and_the_outcomes():
    (echo, o), (obeyed, cue) = noisy_copy(8_000, 1), noisy_copy(8_000, 0, seed=1)
    measured = measure(2 * obeyed + echo, o, cue=cue)
    for name, truth in {"plasticity": 2 * COPY, "cue_plasticity": COPY, "outcome_plasticity": COPY}.items():
        assert_near(measured.estimates[name], truth, 0.04)
    assert_near(measured.empowerment, 0, 0.002)


def test_an_outcome_acts_when_its_own_cue_comes_back():
    rng = np.random.default_rng(0)
    cue, o, block = rng.integers(5, size=8_000), rng.integers(2, size=8_000), np.arange(8_000) // 400
    last = pd.Series(o).groupby([block, cue]).shift().fillna(0).to_numpy(int)
    measured = measure(last ^ (rng.random(8_000) < 0.1), o, cue=cue, session=block)
    assert measured.estimates["cue_plasticity"].value < 0.02
    assert measured.estimates["outcome_plasticity"].value == pytest.approx(COPY, abs=0.04)


def test_actions_that_set_the_next_cue_have_empowerment():
    cue, a = noisy_copy(6_000, 1)
    assert_near(measure(a, np.random.default_rng(1).integers(2, size=6_000), cue=cue).empowerment, COPY, 0.04)


def test_forced_trials_are_history_but_not_choices():
    (a, o), rng = noisy_copy(10_000, 1), np.random.default_rng(1)
    forced = rng.random(10_000) < 0.4
    measured = measure(np.where(forced, rng.integers(2, size=10_000), a), o, forced=forced)
    assert_near(measured.plasticity, COPY, 0.03)


def test_two_players_who_move_at_once_are_measured_alike():
    a, o = noisy_copy(4_000, 1)
    first, second = (orexis.measure({"x": a, "y": o}, *names, simultaneous=True) for names in ("xy", "yx"))
    assert (first.plasticity, first.empowerment) == (second.empowerment, second.plasticity)
    assert "influence of y on x" in str(first)
    assert orexis.measure({"x": o, "y": o}, "x", "y", simultaneous=True).empowerment.value < 0.002


def test_windows_follow_a_change():
    a, o = noisy_copy(6_000, 1)
    a[3_000:] = np.random.default_rng(1).integers(2, size=3_000)
    early, late = orexis.measure({"a": a, "o": o}, "a", "o", window=3_000).windows
    assert (early.first, early.last, late.first, late.last) == (1, 3_000, 3_001, 6_000)
    assert_near(early.plasticity, COPY, 0.04)
    assert_near(late.plasticity, 0, 0.003)

    dealt = np.arange(6_000).reshape(2, 100, 30).transpose(1, 0, 2).ravel()
    table = {"a": a[dealt], "o": o[dealt], "s": np.arange(6_000) // 60}
    early, late = orexis.measure(table, "a", "o", session="s", window=30, within_sessions=True).windows
    assert (late.first, late.last, late.steps) == (31, 60, 3_000)
    assert late.plasticity.high < 0.02 < 0.45 < early.plasticity.low


def test_the_control_is_at_zero_unless_all_subjects_saw_the_same():
    table = copiers([0.1] * 8, 500)
    measured = orexis.measure(table, "a", "o", subject="subject")
    assert_near(measured.control.plasticity, 0, 0.003)
    assert "control is above" not in str(measured)
    seen = np.tile(table["o"][:500], 8)
    shared = {"o": seen, "a": np.roll(seen, 1) ^ (np.random.default_rng(1).random(4_000) < 0.1)}
    assert "control is above" in str(orexis.measure(table | shared, "a", "o", subject="subject"))


def test_the_test_against_zero_holds_on_autocorrelated_streams():
    p_values = []
    for rng in map(np.random.default_rng, range(40)):
        a, o = rng.random((2, 600)) < expit(lfilter([0.5], [1, -0.97], rng.normal(size=(2, 600))))
        measured = measure(a, o)
        p_values += measured.p_values.values()
        assert (measured.p_values["plasticity"] < 0.05) == (measured.plasticity.low > 0)
    assert np.mean(np.array(p_values) < 0.05) <= 0.05
    assert measure(*noisy_copy(300, 1)).p_values["plasticity"] < 1e-4


@pytest.mark.parametrize(("observations", "actions"), [((1, 3), (2, 5)), ((2, 5), (1, 3)), ((3, 4), (3, 8))])
def test_many_lives_give_the_interval_form(observations, actions):
    settings = {"world.steps": 8, "agent.epsilon": 0.2}
    log, intervals = orexis.record("bandit", lifetimes=4_000, settings=settings), (observations, actions)
    for found, exact in (
        (orexis.plasticity(log, *intervals), orexis.plasticity("bandit", *intervals, settings=settings)),
        (orexis.empowerment(log, *intervals[::-1]), orexis.empowerment("bandit", *intervals[::-1], settings=settings)),
    ):
        assert_near(found, exact.value, 0.03)
        assert (found.steps, found.method) == (exact.steps, "log")


def test_long_lives_stay_near_the_particles_value_where_counting_gives_seven_times_it():
    log = orexis.record("bandit", lifetimes=2_000, settings={"world.steps": 50})
    assert_near(orexis.plasticity(log, (1, 50), (1, 50)), 1.039, 0.15)


def test_lives_stay_in_step_when_their_first_trial_is_absent():
    a, o = np.random.default_rng(0).integers(2, size=(2, 1_000, 4))
    a[:, 2] = o[:, 1]
    table = pd.DataFrame({"a": a.ravel(), "o": o.ravel(), "life": np.arange(4_000) // 4, "t": np.arange(4_000) % 4 + 1})
    roles = {"action": "a", "observation": "o", "session": "life", "order": "t"}
    log = orexis.read_log(table.drop(index=range(0, 4_000, 8)), **roles)
    assert_near(orexis.plasticity(log, (2, 2), (3, 3)), 1, 0.02)
    assert_near(orexis.plasticity(log, (1, 1), (2, 2)), 0, 0.01)
    with pytest.raises(InputError, match="No life in the log has step 2"):
        orexis.plasticity(orexis.read_log(table, **roles, where="t > 2"), (1, 1), (2, 2))


def test_an_interval_needs_enough_lives():
    with pytest.raises(InputError, match="the last that 20 of its lives reach"):
        orexis.plasticity(orexis.record("bandit", lifetimes=3), (1, 3), (1, 3))
