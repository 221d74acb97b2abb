"""Experiments on people and animals."""

from itertools import product

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit
from scipy.stats import gamma, norm

from designs.design import Design, bernoulli, binary_entropy, experiment, known, midpoints
from designs.machines import Machines, coin

BITS = (0, 1)


def prisoners_dilemma(last_moves, reciprocity, inertia):
    """A person plays against generous tit-for-tat, and leans to both players' last moves. 1 is to cooperate.

    The two moves are independent given the last round, so the usual rates equal those of simultaneous play.
    """
    own, other = last_moves
    p_cooperate = expit(reciprocity * (2 * other - 1) + inertia * (2 * own - 1))
    for (move, p_move), (reply, p_reply) in product(coin(p_cooperate), coin(0.95 if own else 0.25)):
        yield p_move * p_reply, move, reply, (move, reply)


def baited_foraging(state, leave_after_reward, leave_after_nothing):
    """Each port is baited at its own rate, and a bait waits until it is taken. The animal stays or leaves.

    The baits are hidden, and the filters sum over them, so both rates are exact up to the sampling of sessions.
    """
    port, waiting = state  # where the animal goes next, and whether a bait waits at each port
    for (left, p_left), (right, p_right) in product(coin(1 if waiting[0] else 0.4), coin(1 if waiting[1] else 0.12)):
        reward, remaining = (right, (left, 0)) if port else (left, (0, right))
        for leaves, p_leaves in coin(leave_after_reward if reward else leave_after_nothing):
            yield p_left * p_right * p_leaves, port, reward, (port ^ leaves, remaining)


RULES, RUN_TO_SWITCH = range(3), 6


def card_sorting(state, perseveration, lapse):
    """Wisconsin card sorting: after six right in a row, another rule is drawn. The action is the dimension used.

    A person keeps a hypothesis until an error, and sometimes beyond. The filters sum over it, the rule and the run.
    """
    rule, run, hypothesis = state
    for sort in RULES:
        p_sort, right = (1 - lapse) * (sort == hypothesis) + lapse / 3, int(sort == rule)
        next_run = run + 1 if right else 0
        if next_run == RUN_TO_SWITCH:
            for shift in (1, 2):
                yield p_sort / 2, sort, right, ((rule + shift) % 3, 0, sort)
        elif right:
            yield p_sort, sort, right, (rule, next_run, sort)
        else:
            for guess in RULES:
                p_guess = perseveration * (guess == hypothesis) + (1 - perseveration) / 2 * (guess != sort)
                yield p_sort * p_guess, sort, right, (rule, 0, guess)


def yoked_control(state, encouragement, giving_up):
    """A rat's shock ends early when its unlogged partner escapes, which the partner does in bouts.

    The rat's own presses do nothing, so empowerment is 0. Yet they follow the shocks, and so help a predictor that
    hasn't learned the bouts. Relief makes the rat active, and a full shock may make it passive.
    """
    partner_copes, active = state
    presses, reliefs = coin(0.85 if active else 0.1), coin(0.9 if partner_copes else 0.2)
    for (press, p_press), (relief, p_relief) in product(presses, reliefs):
        p_active = max(active, encouragement) if relief else active * (1 - giving_up)
        for (copes, p_copes), (next_active, p_next) in product(coin(0.95 if partner_copes else 0.08), coin(p_active)):
            yield p_press * p_relief * p_copes * p_next, press, relief, (copes, next_active)


def fear_conditioning(seed, subjects=40, trials=120):
    """People rate from 0 to 100 how much they expect a shock after one of two pictures. The pictures swap roles midway.

    Everyone gets one order of pictures and shocks, drawn beforehand, so ratings move neither and empowerment is 0.
    """
    rng = np.random.default_rng(seed)
    pictures = np.concatenate([rng.permutation([0, 0, 1, 1]) for _ in range(trials // 4)])
    shocks = bernoulli(rng, 0.6 * (pictures == (np.arange(trials) < trials // 2)))
    learning_rate, noise = rng.uniform(0.1, 0.5, subjects), rng.uniform(4, 12, (subjects, 1))
    expected, ratings = np.full((subjects, 2), 0.5), np.zeros((subjects, trials))
    for t, (picture, shock) in enumerate(zip(pictures, shocks, strict=True)):
        ratings[:, t] = 100 * expected[:, picture]
        expected[:, picture] += learning_rate * (shock - expected[:, picture])
    ratings = rng.normal(ratings, noise).clip(0, 100).round()
    return experiment(ratings, np.tile(shocks, (subjects, 1)), cue=np.tile(pictures, (subjects, 1)))


def sham_neurofeedback(seed, subjects=20, scans=240):
    """A brain signal rises in blocks of effort, which all share. Each person's display replays a donor's signal.

    Nobody reacts to the display. Given the schedule the two streams are independent, so both rates are 0.
    """
    rng = np.random.default_rng(seed)
    effort = np.repeat(np.arange(scans // 10) % 2, rng.integers(10, 21, scans // 10))[:scans]
    response = lfilter(2 * gamma.pdf(np.arange(0, 24, 2), 6), 1, effort)  # haemodynamic, at 2 seconds a scan

    def signals():
        noise = lfilter([1], [1, -0.4], rng.normal(0, 0.4, (subjects, scans)))
        return rng.uniform(0.3, 1.2, (subjects, 1)) * response + noise

    return experiment(signals().round(3), (5 + 3 * signals()).clip(0, 12).round())


def quiz_with_wagers(seed, subjects=50, sections=8, items=12):
    """All take one quiz, whose sections each grow harder. People wager 1 to 3 points, and are told if they were right.

    A wager reflects only the item and the person's ability, so with the list of items given, plasticity is 0.
    """
    rng = np.random.default_rng(seed)
    difficulty = rng.normal(rng.normal(0, 0.8, (sections, 1)) + np.linspace(-1.5, 1.5, items), 0.5).ravel()
    mastery = rng.normal(rng.normal(0.5, 0.7, (subjects, 1)) - difficulty, 1)
    wagers = 1 + np.digitize(rng.normal(mastery, 0.8), [-0.5, 1])
    return experiment(wagers, bernoulli(rng, 0.25 + 0.75 * expit(1.5 * mastery)))


REACHES, ADAPTATION = 200, (0.1, 0.5)


def reach(noise, adaptation):
    """Hand and cursor angles in degrees, for standard normal `noise` of 3 × sessions × trials. It is linear in that."""
    planning, execution, drift = noise
    rotation = lfilter([2.0], [1, -0.95], drift)
    hand, aim = np.zeros(rotation.shape), 0.0
    for t in range(REACHES):
        aim = aim + 0.7 * planning[:, t]
        hand[:, t] = aim + 2.5 * execution[:, t]
        aim = 0.97 * aim - adaptation * (hand[:, t] + rotation[:, t])
    return hand, hand + rotation


def visuomotor_adaptation(seed, subjects=20):
    """People reach with a cursor whose rotation drifts, differently for each, and correct a share of each error."""
    rng = np.random.default_rng(seed)
    return experiment(*reach(rng.normal(size=(3, subjects, REACHES)), rng.uniform(*ADAPTATION, subjects)))


def visuomotor_truth():
    """All is Gaussian, so a rate is the log ratio of two forecasts' spreads, which Cholesky factors give exactly."""

    def log_spreads(impulse_responses):
        return np.log2(np.linalg.cholesky(impulse_responses.T @ impulse_responses).diagonal())

    impulses = np.eye(3 * REACHES).reshape(-1, 3, REACHES).swapaxes(0, 1)
    plasticity, empowerment = [], []
    for adaptation in midpoints(*ADAPTATION, 40):
        hand, cursor = reach(impulses, adaptation)
        given_both = log_spreads(np.stack([hand, cursor], axis=-1).reshape(len(hand), -1))
        plasticity.append((log_spreads(hand) - given_both[0::2])[1:].mean())
        empowerment.append((log_spreads(cursor) - given_both[1::2]).mean())
    return {"plasticity": float(np.mean(plasticity)), "empowerment": float(np.mean(empowerment))}


def run_staircases(rng, subjects, trials=160):
    """Each trial's tilt, whether the answer was right, and the chance of that, in a two-down one-up staircase."""
    threshold = rng.uniform(1, 3, subjects)
    tilts, p_right, right = np.zeros((3, subjects, trials))
    level, run = np.full(subjects, 12), np.zeros(subjects, int)
    for t in range(trials):
        tilts[:, t] = 0.5 * 2 ** (level / 3)
        p_right[:, t] = 0.02 + 0.96 * norm.cdf(tilts[:, t] / threshold)
        right[:, t] = bernoulli(rng, p_right[:, t])
        run = np.where(right[:, t], run + 1, 0)
        level, run = np.clip(level + (run == 0) - (run == 2), 0, 12), run % 2
    return tilts, right.astype(int), p_right


def staircase(seed, subjects=25):
    """Unbiased observers say which way a grating leans, while a staircase sets by how much."""
    rng = np.random.default_rng(seed)
    tilts, right, _ = run_staircases(rng, subjects)
    sides = rng.choice([-1, 1], tilts.shape)
    return experiment(np.where(right, sides, -sides), right, cue=(sides * tilts).round(2))


def staircase_truth():
    """Sides are fair coins, so answers alone are too, and plasticity is 1 − H(answer | cue), all of it from the cue.

    Given the cue, feedback reveals the answer, so empowerment is H(answer | cue). The next cue's size follows from the
    feedback, and adds nothing.
    """
    _, _, p_right = run_staircases(np.random.default_rng(0), subjects=20_000)
    given_cue = float(binary_entropy(p_right).mean())
    return {
        "plasticity": 1 - given_cue,
        "empowerment": given_cue,
        "cue_plasticity": 1 - given_cue,
        "outcome_plasticity": 0.0,
    }


PAIRS = list(product(BITS, BITS))
DILEMMA = Machines(
    prisoners_dilemma, PAIRS, [(1, 1)], [(0.3, 1.5), (0.2, 1.2)], subjects=36, trials=100, simultaneous=True
)
FORAGING = Machines(
    baited_foraging,
    states=list(product(BITS, PAIRS)),
    starts=[(port, (0, 0)) for port in BITS],
    ranges=[(0.03, 0.2), (0.3, 0.6)],
    subjects=10,
    trials=500,
)
SORTING = Machines(
    card_sorting,
    states=list(product(RULES, range(RUN_TO_SWITCH), RULES)),
    starts=list(product(RULES, [0], RULES)),
    ranges=[(0.1, 0.5), (0.02, 0.15)],
    subjects=32,
    trials=128,
    actions=3,
)
YOKED = Machines(yoked_control, PAIRS, [(0, 1)], [(0.3, 0.8), (0.2, 0.6)], subjects=24, trials=150)

DESIGNS = {
    "prisoners-dilemma": DILEMMA.design("prisoners-dilemma"),
    "baited-foraging": FORAGING.design("baited-foraging"),
    "card-sorting": SORTING.design("card-sorting"),
    "yoked-control": YOKED.design("yoked-control", empowerment=0.0),
    "shared-fear-conditioning": Design(fear_conditioning, known(empowerment=0.0)),
    "shared-sham-neurofeedback": Design(sham_neurofeedback, known(plasticity=0.0, empowerment=0.0)),
    "shared-quiz-wagers": Design(quiz_with_wagers, known(plasticity=0.0)),
    "visuomotor-adaptation": Design(visuomotor_adaptation, visuomotor_truth),
    "staircase": Design(staircase, staircase_truth),
}
