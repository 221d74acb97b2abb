import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, gammaln, logsumexp

from orexis.information import context_tree, logistic
from orexis.information.context_tree import Context
from orexis.information.history_features import own_features, source_features
from orexis.information.tape import Tape

SEEDS = st.integers(0, 10**6)


def brute_evidence(targets, contexts, counted):
    """The tree's evidence by its recursive definition, from the `counted` steps only."""
    base = np.bincount(targets) / len(targets)

    def node(rows, depth, concentration):
        counts = np.bincount(targets[rows][counted[rows]], minlength=len(base))
        leaf = gammaln(concentration) - gammaln(counts.sum() + concentration)
        leaf += (gammaln(counts + concentration * base) - gammaln(concentration * base) - counts * np.log(base)).sum()
        leaf *= depth > 0
        if depth == len(contexts) or len(rows) < context_tree._FEWEST_TO_SPLIT:
            return leaf
        symbols = contexts[depth][rows]
        split = sum(node(rows[symbols == symbol], depth + 1, concentration) for symbol in set(symbols))
        return np.logaddexp(leaf, split) - np.log(2)

    each = [node(np.arange(len(targets)), 0, value) for value in context_tree._CONCENTRATIONS]
    return logsumexp(each) - np.log(len(each))


@pytest.mark.parametrize("seed", range(3))
def test_the_tree_matches_its_definition_and_true_leave_one_out(seed):
    rng = np.random.default_rng(seed)
    source = rng.integers(-1, 2, 70)
    target = np.where(rng.random(70) < 0.6, source + 1, rng.integers(3, size=70))
    scored, contexts = np.arange(2, 70), [Context(True, 0), Context(False, 1), Context(True, 2)]
    fit = context_tree.fit_tree(Tape(target, source, np.arange(70), scored, 0, 2), contexts)
    symbols = [(source if of_source else target)[scored - lag] for of_source, lag in contexts]

    def evidence(without):
        return brute_evidence(target[scored], symbols, scored != without)

    assert fit.evidence == pytest.approx(evidence(None))
    assert fit.gains == pytest.approx([fit.evidence - evidence(step) for step in scored])


def test_the_regression_holds_steps_out_as_a_refit_would():
    rng = np.random.default_rng(0)
    features = np.vstack([np.ones(80), rng.normal(size=(3, 80))])
    answers = 1.0 * (rng.random(80) < expit(features[1]))
    refits = [logistic._newton(np.delete(features, i, 1), np.delete(answers, i), np.zeros(4), 0) for i in range(80)]
    exact = np.log(expit([(2 * answers[i] - 1) * fit.weights @ features[:, i] for i, fit in enumerate(refits)]))
    model = logistic._newton(features, answers, np.zeros(4), 0)
    assert logistic._held_out(model, answers) == pytest.approx(exact, rel=0.03)


def features_at(target, source, delay, row, session):
    """Every feature and lag for predicting `row`. The overall frequencies are held equal by the callers."""
    step = np.arange(len(session)) - np.searchsorted(session, session)
    tape = Tape.of(target, source, session, step, delay)
    at = tape.scored[[row - len(session)]]
    lags = [stream[at[0] - tape.reach : at[0]] for stream in (tape.target, tape.source)]
    return np.concatenate([own_features(tape, 0, at)[:, 0], source_features(tape, 0, at, np.zeros(1))[:, 0], *lags])


@given(SEEDS, st.sampled_from([0, 1]), st.integers(41, 58))
def test_no_feature_reads_across_a_border_or_ahead(seed, delay, row):
    rng = np.random.default_rng(seed)
    target, source = (rng.permutation(np.arange(60) % 7 // 4) for _ in range(2))
    session = np.arange(60) // 40
    before = features_at(target, source, delay, row, session)
    for hidden in (target[1:40], source[:40], target[row:], source[row + 1 - delay :]):
        rng.shuffle(hidden)
    assert features_at(target, source, delay, row, session).tolist() == before.tolist()
