from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, gammaln, logsumexp

from orexis.measures.estimator.predictors import backing_off, context_tree, logistic, memories
from orexis.measures.estimator.predictors.contexts import Contexts
from orexis.measures.estimator.predictors.features import features, stacked
from orexis.measures.estimator.predictors.logistic import Answers, Terms
from orexis.measures.estimator.predictors.questions import questions_about
from orexis.measures.estimator.series import Series
from orexis.measures.estimator.tape import Channel, Tape, Timeline

SEEDS = st.integers(0, 10**6)


def brute_evidence(targets, contexts, counted):
    """The tree's evidence by its recursive definition, from the `counted` steps only."""
    base = np.bincount(targets) / len(targets)

    def node(rows, depth, concentration):
        counts = np.bincount(targets[rows][counted[rows]], minlength=len(base))
        leaf = gammaln(concentration) - gammaln(counts.sum() + concentration)
        leaf += (gammaln(counts + concentration * base) - gammaln(concentration * base) - counts * np.log(base)).sum()
        leaf *= depth > 0
        while depth < len(contexts) and len(set(contexts[depth][rows])) == 1:
            depth += 1
        if depth == len(contexts) or len(rows) < context_tree._FEWEST_TO_SPLIT:
            return leaf
        symbols = contexts[depth][rows]
        split = sum(node(rows[symbols == symbol], depth + 1, concentration) for symbol in set(symbols))
        return np.logaddexp(leaf, split) - np.log(2)

    each = [node(np.arange(len(targets)), 0, value) for value in context_tree._CONCENTRATIONS]
    return logsumexp(each) - np.log(len(each))


@pytest.mark.parametrize("seed", range(3))
def test_the_tree_matches_its_definition_and_true_leave_one_out(seed, monkeypatch):
    hold_out = context_tree._hold_out
    monkeypatch.setattr(context_tree, "_hold_out", lambda *given: hold_out(*given[:-2], False, given[-1]))  # none kept
    rng = np.random.default_rng(seed)
    source = rng.integers(-1, 2, 70)
    target = np.where(rng.random(70) < 0.6, source + 1, rng.integers(3, size=70))
    scored, contexts = np.arange(2, 70), [(1, 0), (0, 1), (1, 2)]
    fit = context_tree.fit_trees(np.array([target, source], np.int32), contexts, scored, np.array([0, 68]))
    symbols = [(source if of_source else target)[scored - lag] for of_source, lag in contexts]

    def evidence(without):
        return brute_evidence(target[scored], symbols, scored != without)

    assert fit.evidence[0] == pytest.approx(evidence(None))
    assert fit.gains == pytest.approx([fit.evidence[0] - evidence(step) for step in scored])


def tape_of(target, channels, levels):
    step = np.arange(len(target))
    timeline = Timeline(step == 0, step, step / len(step), step[1:], np.array([0, len(step) - 1]), np.zeros_like(step))
    return Tape(timeline, Series(target.astype(np.int32)), channels, levels)


def test_backing_off_matches_counting_each_step_by_hand(monkeypatch):
    monkeypatch.setattr(backing_off, "_CONCENTRATIONS", np.array([2.0]))
    monkeypatch.setattr(backing_off, "share_kept", lambda *_: 0)
    rng, states = np.random.default_rng(0), np.zeros(600, int)
    actions = rng.integers(2, size=600)
    for t in range(1, 600):
        states[t] = (3 * states[t - 1] + 1 + (actions[t] ^ (rng.random() < 0.15))) % 11
    _, (_, fit) = backing_off.fit_chains(tape_of(states, [Channel(Series(actions.astype(np.int32)), 0, 1)], 2))

    before, action, after = states[:-1], actions[1:], states[1:]
    for t in range(0, 599, 7):
        chance = frequency = np.mean(after == after[t])
        others = np.arange(599) != t
        for context in (before == before[t], (before == before[t]) & (action == action[t])):
            chance = (np.sum(after[others & context] == after[t]) + 2 * chance) / (np.sum(others & context) + 2)
        assert fit.gains[t] == pytest.approx(np.log(chance / frequency))


def test_no_feature_of_the_future_holds_its_own_steps_error():
    rng = np.random.default_rng(0)
    sticky = Series(np.repeat(rng.integers(5, size=40), 5).astype(np.int32))
    tape = tape_of(rng.integers(2, size=200), [Channel(sticky, -1, 1, is_future=True)], 2)
    question, asked = questions_about(tape.target)[0], np.arange(199)
    answers = question.answers(tape.target)[tape.scored]

    def features_of_step_100(answers_there):
        """The forecast there stays at a half, so only the error changes."""
        tape.target.symbols[tape.scored[100]] = answers_there
        errors = np.where(asked == 100, question.answers(tape.target)[tape.scored], answers) - 0.5
        return stacked(features(tape, question, asked, 1, errors), 199)[:, 100]

    # The overall mean of the answers, which a few features are centred on, moves by 1 / 199.
    assert features_of_step_100(0) == pytest.approx(features_of_step_100(1), abs=0.02)


def fitted(features, answers, borders=None, varying=0, precision=4.0):
    borders = np.array([0, len(answers)] if borders is None else borders)
    deviations = np.zeros((len(borders) - 1, varying))
    features = features.astype(np.float32)
    terms = Terms(features, np.zeros(len(features)), features[:varying], deviations, np.full(varying, precision), 0)
    return logistic.newton(terms, Answers(answers, borders)), Answers(answers, borders)


def regression(steps):
    rng = np.random.default_rng(0)
    features = np.vstack([np.ones(steps), rng.normal(size=(3, steps))])
    return features, 1.0 * (rng.random(steps) < expit(features[1]))


def test_the_regression_holds_steps_out_as_a_refit_would():
    features, answers = regression(80)
    refits = [fitted(np.delete(features, i, 1), np.delete(answers, i))[0].terms.weights for i in range(80)]
    exact = np.log(expit((2 * answers - 1) * (np.array(refits) * features.T).sum(axis=1)))
    assert logistic.held_out(*fitted(features, answers)).gains == pytest.approx(exact, rel=0.03)


def test_eliminating_the_units_gives_what_one_large_regression_would():
    (features, answers), borders = regression(300), [0, 50, 50, 120, 300]
    unit = np.repeat(np.arange(4), np.diff(borders))
    # Halving a feature gives its weight four times the prior precision.
    own = [(unit == u) * feature / 2 for u in range(4) for feature in features[:2]]
    large = fitted(np.vstack([features, *own]), answers)
    model, given = fitted(features, answers, borders, varying=2, precision=4 * logistic.PRIOR_PRECISION)
    assert model.evidence.sum() == pytest.approx(large[0].evidence.sum(), abs=0.1)
    held_out = logistic.held_out(model, replace(given, units_are_subjects=False))
    assert held_out.gains == pytest.approx(logistic.held_out(*large).gains, rel=0.05, abs=0.02)


def test_the_belief_in_a_hidden_state_is_the_forward_algorithms():
    signs, out = np.random.default_rng(0).choice([-1.0, 1.0], 30), np.empty((10, 30), np.float32)
    memories.fill_traces(signs, np.zeros(30, bool), np.arange(30, dtype=np.int32), np.zeros(10), out)
    belief, flip = np.array([0.5, 0.5]), np.array([[0.99, 0.01], [0.01, 0.99]])
    for sign, found in zip(signs, out[len(memories.DECAYS)], strict=True):
        belief = belief @ flip * [0.5 + 0.2 * sign, 0.5 - 0.2 * sign]
        belief /= belief.sum()
        assert 0.4 * found == pytest.approx(belief[0] - belief[1], abs=1e-6)


def features_at(target, source, cue, delay, row):
    """Every feature and context for predicting `row`, of two sessions. The callers hold overall frequencies equal."""
    step = np.arange(60) % 40
    timeline = Timeline(step == 0, step, step / 60, np.array([row]), np.array([0, 1]), np.zeros(60, int))
    tape = Tape(timeline, Series(target), [Channel(Series(cue), 0, 1, True), Channel(Series(source), delay, 2)], 3)
    question, contexts = questions_about(tape.target)[0], Contexts(tape, False)
    found = [stacked(features(tape, question, np.array([0]), level, np.zeros(1)), 1)[:, 0] for level in range(3)]
    found += [[contexts.streams[stream, tape.scored[0] - lag] for stream, lag in x.contexts] for x in contexts.orders()]
    return np.concatenate(found).tolist()


@given(SEEDS, st.sampled_from([0, 1]), st.integers(41, 58))
def test_no_feature_reads_across_a_border_or_ahead(seed, delay, row):
    rng = np.random.default_rng(seed)
    target, source, cue = (rng.permutation(np.arange(60, dtype=np.int32) % 7 // 4) for _ in range(3))
    before = features_at(target, source, cue, delay, row)
    for hidden in (target[:40], source[:40], cue[:40], target[row + 1 :], source[row + 1 - delay :], cue[row + 1 :]):
        rng.shuffle(hidden)
    assert features_at(target, source, cue, delay, row) == before
