"""What must not change a rate from a log, and what no rate may pass."""

import numpy as np
import pandas as pd
import pytest
from designs import DEVELOPMENT
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import entropy

import orexis

SEEDS = st.integers(0, 10**6)
ROLES = {"action": "a", "observation": "o", "subject": "id", "order": "t"}
few_examples = settings(max_examples=12)


def learners(seed, payoffs, subjects=6, trials=80):
    """Each tends to stay after a high payoff. `payoffs(rng, shape)` draws them, and one arm pays more."""
    rng = np.random.default_rng(seed)
    drawn, a = payoffs(rng, (2, subjects, trials)), np.zeros((subjects, trials), int)
    o, eagerness = np.zeros(a.shape), rng.uniform(0.5, 3, subjects) / drawn.std()
    for t in range(trials):
        switches = rng.random(subjects) > expit(eagerness * (o[:, t - 1] - drawn.mean()))
        a[:, t] = a[:, t - 1] ^ switches
        o[:, t] = np.where(a[:, t], drawn[..., t].max(axis=0), drawn[0, :, t])
    who, when = np.indices(a.shape)
    return pd.DataFrame({"id": who.ravel(), "t": when.ravel(), "a": a.ravel(), "o": o.ravel()})


def whole_numbers(count):
    return lambda rng, shape: rng.integers(count, size=shape)


def amounts(rng, shape):
    return rng.normal(size=shape)


def numbers_of(found, names=None):
    """Every estimate and p-value: of the mean, the control and each subject, in the order of `names`."""
    subjects = {each.subject: each for each in found.subjects}
    entries = [found, found.control, *(subjects[str(name)] for name in (subjects if names is None else names))]
    return [[x.value, x.low, x.high, each.p_values[name]] for each in entries for name, x in each.estimates.items()]


def assert_same(first, second, names=None):
    np.testing.assert_allclose(numbers_of(first), numbers_of(second, names), atol=1e-4)


@few_examples
@given(
    SEEDS,
    st.sampled_from([whole_numbers(2), whole_numbers(12), whole_numbers(100), amounts]),
    st.sampled_from([1 / 13, -1, 1e-6, -250.5]),
    st.sampled_from([0, 0.3, -40]),
    st.booleans(),
)
def test_units_and_origins_do_not_matter(seed, payoffs, unit, origin, is_total):
    table = learners(seed, payoffs)
    table["o"] = table.groupby("id").o.cumsum() if is_total else table.o
    assert_same(orexis.measure(table, **ROLES), orexis.measure(table.assign(o=(table.o + origin) * unit), **ROLES))


@few_examples
@given(SEEDS, st.integers(2, 8), st.booleans())
def test_any_one_to_one_recoding_of_a_few_values_gives_the_same(seed, count, as_words):
    table, rng = learners(seed, whole_numbers(count)), np.random.default_rng(seed)
    codes = rng.permutation([f"word {i}" for i in range(count)]) if as_words else rng.normal(size=count)
    recoded = table.assign(o=codes[table.o.astype(int)], a=np.array(["right", "left"])[table.a])
    assert_same(orexis.measure(table, **ROLES), orexis.measure(recoded, **ROLES))


@few_examples
@given(SEEDS, st.sampled_from([whole_numbers(2), whole_numbers(12), amounts]))
def test_the_names_and_order_of_subjects_do_not_matter(seed, payoffs):
    table, names = learners(seed, payoffs), np.random.default_rng(seed).permutation(6) + 10
    renamed = table.assign(id=names[table.id]).sample(frac=1, random_state=seed)
    assert_same(orexis.measure(table, **ROLES), orexis.measure(renamed, **ROLES), names)


@few_examples
@given(SEEDS, st.permutations(range(6)))
def test_the_order_of_files_does_not_matter(tmp_path_factory, seed, order):
    folder = tmp_path_factory.mktemp("files")
    for i, rows in learners(seed, whole_numbers(2)).groupby("id"):
        rows.assign(id=i // 2, t=rows.t + 100 * (i % 2)).to_csv(folder / f"{i}.csv", index=False)
    first, second = (orexis.measure([folder / f"{i}.csv" for i in each], **ROLES) for each in (range(6), order))
    assert first.to_dict() == second.to_dict()


def test_many_subjects_fall_into_the_same_pools_under_any_names(monkeypatch):
    monkeypatch.setattr("orexis.measures.estimator.subject_rates._POOL", 700)
    table, names = learners(0, whole_numbers(2), subjects=24), np.random.default_rng(0).permutation(24)
    assert_same(orexis.measure(table, **ROLES), orexis.measure(table.assign(id=names[table.id]), **ROLES), names)


def interaction(seed, actions, observations, steps, sharpness):
    """An agent and a world that each answer the last step by a random table. `sharpness` 0 makes the agent certain."""
    rng = np.random.default_rng(seed)
    policy = rng.dirichlet(np.full(actions, sharpness or 1), (actions, observations))
    policy = policy if sharpness else np.eye(actions)[policy.argmax(axis=-1)]
    world = rng.dirichlet(np.full(observations, 0.2), (observations, actions))
    a, o = np.zeros((2, steps), int)
    for t in range(steps):
        a[t] = rng.choice(actions, p=policy[a[t - 1], o[t - 1]])
        o[t] = rng.choice(observations, p=world[o[t - 1], a[t]])
    return {"a": a, "o": o}, entropy(policy[a[:-1], o[:-1]], base=2, axis=1).mean()


ALPHABETS = st.integers(2, 4)


@given(
    SEEDS,
    ALPHABETS,
    ALPHABETS,
    st.sampled_from([3, 10, 300]),
    st.integers(1, 5),
    st.sampled_from([0.01, 0.3]),
    st.booleans(),
)
def test_the_sum_never_passes_the_bound(seed, actions, observations, session, subjects, sharpness, is_forced):
    table, _ = interaction(seed, actions, observations, 300, sharpness)
    steps = np.arange(300)
    table |= {"id": steps * subjects // 300, "session": steps // session, "forced": is_forced & (steps % 3 == 1)}
    found = orexis.measure(table, "a", "o", subject="id", session="session", forced="forced", control=False)
    for each in (found, *found.subjects):
        assert each.plasticity.value + each.empowerment.value <= found.bound + 1e-9


@settings(max_examples=25)
@given(SEEDS, ALPHABETS, ALPHABETS, st.sampled_from([0, 0.1, 1]))
def test_empowerment_never_passes_the_entropy_of_the_actions_given_the_past(seed, actions, observations, sharpness):
    table, ceiling = interaction(seed, actions, observations, 1_500, sharpness)
    found = orexis.measure(table, "a", "o", control=False).empowerment
    assert found.low <= ceiling
    assert found.value <= ceiling + (0.05 if sharpness else 0.01)


def test_ratings_in_any_coding_give_the_same_rates():
    table, roles = DEVELOPMENT["shared-provocation"].make(0)
    table = {name: values[: 30 * 30] for name, values in table.items()}
    recoded = table | {name: (3 * table[name]) % 8 for name in ("action", "outcome")}
    first, second = (orexis.measure(each, **roles, control=False) for each in (table, recoded))
    assert first.plasticity.value > 0.1
    assert second.plasticity.value == pytest.approx(first.plasticity.value, abs=1e-6)
