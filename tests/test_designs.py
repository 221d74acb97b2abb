"""Designs on which the gap between two predictors is not the rate, each with its known answer."""

import numpy as np
import pandas as pd
import pytest
from comparison_levels import DESIGNS, table_of
from designs import DEVELOPMENT, schedules
from sample_logs import learners
from scipy.stats import entropy, norm
from test_measure import COPY, assert_near, measure, noisy_copy

import orexis
from orexis.measures.estimator.predictors.lack_of_fit import misfit_of_amounts, near_replicates
from orexis.measures.estimator.schedule import variance_between_blocks
from orexis.measures.measurements.methods import methods_of


def measured(table, roles):
    return orexis.measure(table, **roles, control=False)


@pytest.mark.parametrize(
    ("name", "rate", "within"),
    [
        ("cartpole-rule", "empowerment", 0.02),
        ("cartpole-flips", "empowerment", 0.04),
        ("cartpole-network", "empowerment", 0.1),
        ("pendulum-rule", "empowerment", 0.01),
        ("pendulum-network", "empowerment", 0.1),
        ("mountaincar-rule", "empowerment", 0.04),
        ("frozenlake-epsilon", "empowerment", 0.04),
        ("helicopter", "empowerment", 0.02),
        ("helicopter-20000", "empowerment", 0.02),
        ("tracking-oddballs", "empowerment", 0.02),
        ("periodic-5", "plasticity", 0.003),
        ("periodic-5", "empowerment", 0.02),
        ("shared-blocks", "plasticity", 0.01),
        ("shared-blocks-8-subjects", "plasticity", 0.01),
        ("shared-blocks-mirrored", "plasticity", 0.01),
        ("shared-blocks-one-animal", "plasticity", 0.01),
        ("shared-walk-replayed", "plasticity", 0.03),
        ("points-over-13", "empowerment", 0.03),
        ("opposite-strategies", "plasticity", 0.17),
        ("psychophysics", "empowerment", 0.05),
        ("3-back", "empowerment", 0.04),
        ("alternating-runs", "plasticity", 0.04),
        ("counterbalanced-tasks", "plasticity", 0.05),
        ("alternating-pattern", "plasticity", 0.03),
        ("titration", "plasticity", 0.12),
        ("colour-wheel", "plasticity", 0.06),
        ("slow-actuator", "empowerment", 0.05),
        ("firm-lake", "plasticity", 0.005),
        ("500-states", "empowerment", 0.08),
        ("newsvendor", "plasticity", 0.04),
        ("newsvendor", "empowerment", 0.005),
        ("adaptive-metronome", "empowerment", 0.025),
        ("sealed-bids", "plasticity", 0.1),
        ("shared-provocation", "plasticity", 0.05),
        ("drinking-diary", "empowerment", 0.015),
        ("shared-latin-square", "plasticity", 0.005),
        ("pendulum-relay", "empowerment", 0.3),
        ("shared-swim-gains", "empowerment", 0.2),
        ("signalled-gamble", "empowerment", 0.06),
    ],
)
def test_a_known_rate_is_covered(name, rate, within):
    design = DEVELOPMENT[name]
    assert_near(measured(*design.make(0)).estimates[rate], design.truth()[rate], within)


# From particle filters that know the learners' parameters, which take too long for a test.
@pytest.mark.parametrize(
    ("name", "truth", "within"),
    [
        ("iowa-identical", 1.063, 0.06),
        ("two-step-identical", 0.102, 0.02),
        ("matching-pennies", 0.170, 0.03),
        ("slot-machine", 0.331, 0.07),
        ("frozenlake-foggy", 0.070, 0.07),
        ("cliff-rewards-only", 0.049, 0.03),
    ],
)
def test_a_learners_empowerment_is_covered(name, truth, within):
    assert_near(measured(*DEVELOPMENT[name].make(0)).empowerment, truth, within)


@pytest.mark.parametrize("same_outcomes", [False, True])
def test_real_learners_on_a_shared_schedule_are_found_in_full(same_outcomes):
    found = measured(*schedules.reversal_learners(0, same_outcomes))
    assert found.plasticity.low > 0.06
    assert found.shares_a_schedule
    assert "clustered by block" in methods_of(found)
    assert "given what others did" not in methods_of(found)


def test_a_large_gain_counts_though_the_evidence_has_not_yet_paid_for_it():
    design = DEVELOPMENT["cliff-slippery"]
    assert 0.03 < measured(*design.make(0)).empowerment.low < 0.19


def test_a_noisy_motor_passes_on_only_part_of_the_ceiling():
    found = measured(*DEVELOPMENT["cartpole-faulty-relay"].make(0))
    assert_near(found.empowerment, 0.278, 0.04)
    assert found.empowerment.low > 0.15
    assert "inverse model" in methods_of(found)


def test_the_regression_without_the_source_learns_a_long_weak_memory_from_the_one_with_it():
    """The truth is from an exact filter. Without being taught, the mean is 0.11."""
    values = [measured(*DEVELOPMENT["sugar-factory"].make(seed)).plasticity.value for seed in range(8)]
    assert np.mean(values) == pytest.approx(0.074, abs=0.027)


def test_doubt_about_outcomes_that_repeat_the_cues_takes_nothing_from_the_cues():
    design = DEVELOPMENT["ultimatum-norms"]
    found = measured(*design.make(0)).plasticity
    assert 0.35 < found.low < design.truth()["plasticity"] < found.high


def test_the_upper_limit_holds_a_fixed_rule_that_was_only_partly_learned():
    """The readings settle every torque, so plasticity is all that earlier torques leave open: nearly 2 bits or more."""
    found = measured(*DEVELOPMENT["pendulum-lost-readings"].make(0))
    assert found.plasticity.high > 1.8
    assert found.empowerment.low == 0


def test_five_torques_are_told_from_their_tiny_effects():
    assert 1 < measured(*DEVELOPMENT["pendulum-boltzmann"].make(0)).empowerment.low < 1.796


@pytest.mark.parametrize("name", ["shared-film-clips", "shared-clips-8-orders", "shared-clips-yes-or-no"])
def test_a_counterbalanced_schedule_that_drives_both_streams_is_no_influence(name):
    found = measured(*DEVELOPMENT[name].make(0))
    assert_near(found.plasticity, 0, 0.035)
    assert_near(found.empowerment, 0, 0.035)
    assert "yoked control" in methods_of(found)


def test_a_real_influence_is_found_beside_a_counterbalanced_schedule():
    found = measured(*DEVELOPMENT["shared-clips-with-feedback"].make(0))
    assert found.p_values["plasticity"] < 0.05
    assert found.plasticity.value > 0.1


def test_many_short_learners_do_not_foretell_their_own_steps_through_the_others():
    table, roles = schedules.reversal_learners(0, same_outcomes=False, subjects=800, trials=20)
    assert "given what others did" not in methods_of(measured(table, roles))


def test_short_subjects_keep_the_empowerment_that_their_steps_have_as_sessions():
    table = learners(1_500, 20)
    apart, together = (
        orexis.measure(table, "choice", "reward", **{x: "id"}, control=False) for x in ("subject", "session")
    )
    assert apart.empowerment.value == pytest.approx(together.empowerment.value, abs=0.012)


def test_long_subjects_who_are_fitted_alone_still_share_their_schedule():
    found = measured(*schedules.shared_blocks(0, subjects=6, trials=5_500))
    assert_near(found.plasticity, 0, 0.01)
    assert "given what others did" in methods_of(found)
    assert "follow a schedule" in str(found)


def test_a_cue_sequence_that_all_subjects_share_keeps_its_influence():
    rng = np.random.default_rng(0)
    cue, (who, _) = np.tile(rng.integers(2, size=200), 30), np.indices((30, 200))
    table = {"a": cue ^ (rng.random(6_000) < 0.1), "o": rng.integers(2, size=6_000), "cue": cue, "id": who.ravel()}
    assert_near(orexis.measure(table, "a", "o", cue="cue", subject="id", control=False).plasticity, COPY, 0.04)


def test_a_minority_reads_as_it_should_without_being_named():
    values = []
    for seed in range(12):
        table = table_of(DESIGNS["sticky minority"], seed)
        found = orexis.measure(table, "choice", "reward", subject="subject", control=False)
        values += [each.raw["plasticity"] for each in found.subjects[:10]]
    assert np.mean(values) == pytest.approx(DESIGNS["sticky minority"].mean_plasticity, abs=0.009)


def test_a_forced_step_may_act_on_a_later_one():
    rng = np.random.default_rng(0)
    a, o = rng.integers(2, size=(2, 2_000))
    a[1::2], o[1::2] = o[::2], a[::2] ^ (rng.random(1_000) < 0.1)
    found = orexis.measure({"a": a, "o": o, "f": np.arange(2_000) % 2 == 0}, "a", "o", forced="f", control=False)
    assert_near(found.empowerment, 1 - entropy([0.1, 0.9], base=2), 0.06)


@pytest.mark.parametrize("seed", [3, 5, 8, 18])
def test_a_list_that_all_subjects_see_is_not_taken_for_a_cycle(seed):
    rng = np.random.default_rng(seed)
    o = np.tile(rng.integers(2, size=200), 20)
    found = measure(np.roll(o, 1) ^ (rng.random(4_000) < 0.1), o, subject=np.arange(4_000) // 200)
    assert found.plasticity.value == pytest.approx(COPY, abs=0.06)


def test_a_smooth_wave_in_both_streams_is_not_influence():
    t = np.arange(4_000) % 400
    a, o = np.sin(t / 9) + np.random.default_rng(0).normal(0, 0.3, 4_000), np.sin(t / 9) + np.sin(t / 3.7) / 2
    assert_near(measure(a, o, subject=np.arange(4_000) // 400).plasticity, 0, 0.005)


def test_a_controller_with_an_integral_has_no_empowerment():
    rng, (a, o) = np.random.default_rng(0), np.zeros((2, 4_000))
    for t in range(1, 4_000):
        a[t] = o[t - 1] + 0.1 * o[:t].sum() < 0
        o[t] = 0.9 * o[t - 1] + a[t] - 0.5 + rng.normal(0, 0.3)
    assert_near(measure(a, o).empowerment, 0, 0.03)


def test_a_number_acts_at_a_long_lag():
    o, noise = np.random.default_rng(0).normal(size=(2, 4_000))
    assert_near(measure(np.roll(o, 40) + noise, o).plasticity, 0.5, 0.05)


def test_a_step_may_hold_more_combinations_than_an_integer():
    o = np.random.default_rng(0).normal(size=(600, 12))
    assert measure(np.roll(o[:, 3] > 0, 1), o).plasticity.value > 0.9


def test_subjects_with_nothing_to_score_leave_the_others_measured():
    a, o = noisy_copy(60, 1)
    found = measure(a, o, subject=np.maximum(np.arange(60) - 19, 0))
    assert (found.too_short, found.subjects[0].is_in_mean) == (40, True)


def test_near_replicates_tell_misfit_from_noise():
    rng = np.random.default_rng(0)
    inputs, noise = rng.uniform(size=(1, 4_000)), rng.normal(size=4_000)
    pairs, misfit = near_replicates(inputs), rng.normal(size=100)[(100 * inputs[0]).astype(int)]
    assert misfit_of_amounts(noise, pairs) < 0.05
    assert misfit_of_amounts(noise + misfit, pairs) == pytest.approx(np.log(1 + misfit.var()) / 2, abs=0.08)


def test_blocks_add_what_a_two_way_sandwich_adds():
    rng = np.random.default_rng(0)
    subject, trial = (each.ravel() for each in np.indices((20, 120)))
    block = (trial // 10).astype(np.int8)
    gains = rng.normal(size=12)[block] + rng.normal(size=20)[subject] + rng.normal(size=len(block))
    errors = pd.Series(gains - gains.mean()) / len(gains)
    errors -= errors.groupby(subject).transform("mean")
    by_block, by_cell = ((errors.groupby(by).sum() ** 2).sum() for by in (block, [subject, block]))
    assert variance_between_blocks(gains, subject, block) == pytest.approx(((by_block - by_cell) * 12 / 11, 11))


def switching_channel_bits(failing, noise, when_failed):
    """I(x; y) by quadrature, for a normal x and y = x + noise, which is replaced by `when_failed(x, y)` at times."""
    x, y = np.linspace(-5, 5, 401)[:, None], np.linspace(-8, 8, 1601)
    given = (1 - failing) * norm.pdf(y, x, noise) + failing * when_failed(x, y)
    weights = norm.pdf(x[:, 0]) / norm.pdf(x[:, 0]).sum()
    return entropy(weights @ given, base=2) - weights @ entropy(given, base=2, axis=1)


@pytest.mark.parametrize(
    ("failing", "slope", "spread"),
    [(0.3, 0, 0.2), (0.5, -1, 0.2), (0.3, 0, 1.0)],
    ids=["a motor that does nothing", "a motor of random sign", "a guess"],
)
@pytest.mark.parametrize("steps", [1_500, 6_000])
def test_an_amount_with_two_modes_is_read_in_full(failing, slope, spread, steps):
    rng = np.random.default_rng(0)
    a = rng.normal(size=steps)
    o = np.where(rng.random(steps) < failing, rng.normal(slope * a, spread), rng.normal(a, 0.2))
    found = measure(a, o)
    assert_near(
        found.empowerment, switching_channel_bits(failing, 0.2, lambda x, y: norm.pdf(y, slope * x, spread)), 0.1
    )
    assert_near(found.plasticity, 0, 0.01)


def shared_items(seed, missed, stops_early=False):
    """Twenty people meet two lists of items, which drive both their choice and its outcome. Both rates are 0."""
    rng = np.random.default_rng(seed)
    person, day, trial = np.indices((20, 2, 120))
    item = rng.integers(2, size=(2, 120))[(person + day) % 2, trial]
    choice, outcome = (item ^ (rng.random(item.shape) < noise) for noise in (0.2, 0.15))
    is_logged = (rng.random(item.shape) >= missed) & (trial < 120 - stops_early * rng.integers(20, size=(20, 2, 1)))
    columns = {"person": person, "day": day, "trial": trial, "choice": choice, "outcome": outcome}
    return {name: values[is_logged] for name, values in columns.items()}


ITEM_ROLES = {"action": "choice", "observation": "outcome", "subject": "person", "session": "day"}


@pytest.mark.parametrize("seed", range(3))
def test_missing_rows_that_put_a_shared_list_out_of_step_give_no_finding_and_are_named(seed):
    found = measured(shared_items(seed, missed=0.04), ITEM_ROLES)
    assert found.empowerment.low == 0
    assert "Give a column of trial numbers" in str(found)
    assert "out of step" in methods_of(found)


@pytest.mark.parametrize(("missed", "order"), [(0.04, "trial"), (0, None)])
def test_numbered_trials_and_early_stops_keep_a_shared_list_in_step(missed, order):
    found = measured(shared_items(0, missed, stops_early=True), ITEM_ROLES | {"order": order})
    assert_near(found.empowerment, 0, 0.03)
    assert "out of step" not in str(found)
