"""Games, gambles, mazes and ratings, with opponents, forced trials and short subjects."""

from functools import cache
from itertools import product

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, softmax
from scipy.stats import norm

from designs.design import Design, bernoulli, binary_entropy, entropy, experiment, known, midpoints
from designs.machines import Machines, cached_truth, coin

BITS, HANDS, TALLIES = (0, 1), range(3), range(-2, 3)


def matching_pennies(state, stay_after_win, stay_after_loss):
    """A monkey wins juice by picking the computer's target, and leans to win-stay lose-shift.

    The computer keeps a tally, from −2 to 2, of how often the monkey has followed that rule, and bets against it.
    The last choice, its reward and the tally are the whole state, so exact filters give both rates.
    """
    last, won, tally = state
    by_rule = last if won else 1 - last
    for stays, p_stays in coin(stay_after_win if won else stay_after_loss):
        choice = last if stays else 1 - last
        follows = 1 if choice == by_rule else -1
        for reward, p_reward in coin(0.5 - 0.15 * tally * follows):
            yield p_stays * p_reward, choice, reward, (choice, reward, max(-2, min(2, tally + follows)))


def one_monkey(seed):
    """Matching pennies over three days. The parameters never vary, so each simulated subject is one day's session."""
    table, roles = PENNIES.make(seed)
    table["day"] = table.pop("subject")
    return table, {role: column for role, column in roles.items() if role != "subject"} | {"session": "day"}


def rock_paper_scissors(last_moves, insight, inertia):
    """People play a bot that mostly steps from rock to paper to scissors. Each hand beats the one numbered below it.

    A person counters the bot's likely move, repeats their own, or guesses. The bot never looks, so empowerment is 0,
    though a person's moves echo the bot's. The last round is the whole state, so an exact filter gives plasticity.
    """
    own, bot = last_moves
    for move, reply in product(HANDS, HANDS):
        p_otherwise = inertia * (move == own) + (1 - inertia) / 3
        p_move = insight * (move == (bot + 2) % 3) + (1 - insight) * p_otherwise
        yield p_move * (0.8 if reply == (bot + 1) % 3 else 0.1), move, reply, (move, reply)


STAKES, MULTIPLIERS = (1, 2, 5, 10), {0: 0.62, 1: 0.18, 2: 0.13, 5: 0.06, 20: 0.01}
PAYOUTS = sorted({stake * multiplier for stake in STAKES for multiplier in MULTIPLIERS})


def slot_machine(favourite, restlessness, whim):
    """A gambler has a favourite stake, changes it now and then, and sometimes bets another on a whim.

    Wins change nothing, so plasticity is 0, though payouts are multiples of the stake and so predict later stakes.
    The favourite is the only hidden state, so an exact filter gives empowerment.
    """
    for bet, following in product(range(len(STAKES)), repeat=2):
        p_bet = (1 - whim) * (bet == favourite) + whim / len(STAKES)
        p_following = (1 - restlessness) * (following == favourite) + restlessness / len(STAKES)
        for multiplier, p_multiplier in MULTIPLIERS.items():
            yield p_bet * p_following * p_multiplier, bet, PAYOUTS.index(STAKES[bet] * multiplier), following


def casino_records(seed):
    """The slot machine's log, with stakes and payouts in credits."""
    table, roles = SLOTS.make(seed)
    return table | {"action": np.take(STAKES, table["action"]), "outcome": np.take(PAYOUTS, table["outcome"])}, roles


ALTERNATION, DELIVERY = (0.6, 0.9), 0.9


def t_maze(seed, rats=12, days=10, pairs=20):
    """Delayed alternation: a rat is forced into a random arm and fed, then chooses, and is mostly fed if it alternates.

    It remembers the arm and ignores the food, so plasticity is 0. Only free runs are scored. Their rewards are
    independent of each other, so empowerment is the information between alternating and being fed.
    """
    rng, shape = np.random.default_rng(seed), (rats, days, pairs)
    sample = rng.integers(2, size=shape)
    alternates = rng.random(shape) < rng.uniform(*ALTERNATION, (rats, 1, 1))
    arms = np.stack([sample, sample ^ alternates], axis=-1)
    fed = np.stack([np.ones(shape, int), bernoulli(rng, DELIVERY * alternates)], axis=-1)
    table, roles = experiment(arms.reshape(rats, days, -1), fed.reshape(rats, days, -1))
    return table | {"forced": table["trial"] % 2}, roles | {"forced": "forced"}


def t_maze_truth():
    p_alternate = midpoints(*ALTERNATION)
    information = binary_entropy(DELIVERY * p_alternate) - p_alternate * binary_entropy(DELIVERY)
    return {"plasticity": 0.0, "empowerment": float(information.mean())}


FORCED_ORDERS = np.array([order for order in product(BITS, repeat=4) if 0 < sum(order) < 4])
ARM_MEAN, ARM_SPREAD, POINTS_SPREAD, BONUS, TEMPERATURE = 50, 12, 8, (0, 6), (3, 9)


def play_horizon_games(rng, bonus, temperature):
    """The five arms and payoffs of one game for each element of the parameters' arrays."""
    forced = FORCED_ORDERS[rng.integers(len(FORCED_ORDERS), size=bonus.shape)]
    means = rng.normal(ARM_MEAN, ARM_SPREAD, (*bonus.shape, 2))
    seen = rng.normal(np.take_along_axis(means, forced, -1), POINTS_SPREAD).round()
    lead = np.average(seen, -1, forced) - np.average(seen, -1, 1 - forced)
    choice = bernoulli(rng, expit((lead + bonus * (2 - forced.sum(-1))) / temperature))[..., None]
    won = rng.normal(np.take_along_axis(means, choice, -1), POINTS_SPREAD).round()
    return np.concatenate([forced, choice], -1), np.concatenate([seen, won], -1)


def horizon_task(seed, subjects=12, games=80):
    """The short games of Wilson's horizon task: four forced pulls of two new arms, then one free choice.

    People favour the arm with the higher mean so far, and the one they have seen less. Each game is a session, and
    only its free choice is scored. Payoffs are Gaussian, so plasticity is an integral over the difference of the
    means, and empowerment compares exact forecasts of the last payoff with and without the arms.
    """
    rng = np.random.default_rng(seed)
    bonus, temperature = (rng.uniform(*limits, (subjects, 1)).repeat(games, 1) for limits in (BONUS, TEMPERATURE))
    table, roles = experiment(*play_horizon_games(rng, bonus, temperature))
    return table | {"forced": table["trial"] < 5}, roles | {"forced": "forced"}


def horizon_plasticity():
    bonus, temperature = midpoints(*BONUS, 20)[:, None, None], midpoints(*TEMPERATURE, 20)[:, None]
    scores, information = norm.ppf(midpoints(0, 1)), []
    for pulls in FORCED_ORDERS.sum(1):
        lead = scores * np.sqrt(2 * ARM_SPREAD**2 + POINTS_SPREAD**2 * (1 / pulls + 1 / (4 - pulls)))
        p_choice = expit((lead + bonus * (2 - pulls)) / temperature)
        information.append(binary_entropy(p_choice.mean(-1)) - binary_entropy(p_choice).mean(-1))
    return float(np.mean(information))


def horizon_empowerment(rng, games=20_000):
    """The mean log ratio of the two forecasts. The one without the arms sums over the forced orders and the choice."""
    bonus, temperature = rng.uniform(*BONUS, games), rng.uniform(*TEMPERATURE, games)
    arms, points = play_horizon_games(rng, bonus, temperature)
    points, noise = points - ARM_MEAN, POINTS_SPREAD**2 + 1 / 12  # rounding adds a twelfth to the variance
    pulled = np.stack([1 - FORCED_ORDERS, FORCED_ORDERS])  # arm × order × pull
    pulls, totals = pulled.sum(-1, keepdims=True), pulled @ points[:, :4].T  # arm × order × game
    variance = 1 / (1 / ARM_SPREAD**2 + pulls / noise)
    mean = variance * totals / noise
    p_order = softmax((mean**2 / variance + np.log(variance)).sum(0) / 2, axis=0)
    lead = totals[1] / pulls[1] - totals[0] / pulls[0]
    p_second = expit((lead + bonus * (2 - pulls[1])) / temperature)
    density = norm.pdf(points[:, 4], mean, np.sqrt(variance + noise))
    without_arms = (p_order * ((1 - p_second) * density[0] + p_second * density[1])).sum(0)
    order = (arms[:, None, :4] == FORCED_ORDERS).all(-1).argmax(1)
    return np.log2(density[arms[:, 4], order, np.arange(games)] / without_arms).mean()


@cache
def horizon_truth():
    rng = np.random.default_rng(0)
    empowerment = np.mean([horizon_empowerment(rng) for _ in range(50)])
    return {"plasticity": horizon_plasticity(), "empowerment": float(empowerment)}


DIGITS, SLIPS = 9, (0.04, 0.25)


def key_chances(slip):
    """The chance of each right key × pressed key. Most slips land on a neighbour, and the rest on any other key."""
    distance = abs(np.subtract.outer(range(DIGITS), range(DIGITS)))
    neighbours = (distance == 1) / (distance == 1).sum(1, keepdims=True)
    return (1 - slip) * (distance == 0) + slip * (0.7 * neighbours + 0.3 * (distance > 0) / (DIGITS - 1))


def symbol_digit(seed, subjects=20, trials=240):
    """People press the digit that their own key pairs with one of nine symbols, and are told if they were right.

    Trials are independent, and 4% are missed at random. So plasticity is the information between symbol and digit,
    all of it from the cue. Given the symbol, the digit settles the feedback, so empowerment is the feedback's entropy.
    """
    rng = np.random.default_rng(seed)
    right = rng.integers(DIGITS, size=(subjects, trials))
    chances = np.array([key_chances(rng.uniform(*SLIPS))[each] for each in right])
    pressed = rng.multinomial(1, chances).argmax(-1)
    symbols = np.array([rng.permutation(list("ABCDEFGHI"))[each] for each in right])
    missed = rng.random(right.shape) < 0.04
    table, roles = experiment(np.where(missed, -1, pressed + 1), 1 * ((pressed == right) & ~missed), cue=symbols)
    return table, roles | {"missing": -1, "categorical": "action"}


def symbol_digit_truth():
    slips = midpoints(*SLIPS)
    chances = np.array([key_chances(slip) for slip in slips])
    information = float((entropy(chances.mean(1)) - entropy(chances).mean(1)).mean())
    return {
        "plasticity": information,
        "empowerment": float(binary_entropy(slips).mean()),
        "cue_plasticity": information,
        "outcome_plasticity": 0.0,
    }


DEMAND_MEAN, DEMAND_SPREAD, CHASING, ORDER_SPREAD = 500, 100, (0.1, 0.5), (20, 50)


def newsvendor(seed, subjects=120, rounds=30):
    """People order stock, see that round's demand, and move their next order a share of the way towards it.

    Demands are independent draws, so empowerment is 0. Given the earlier orders, the next is a share of one Gaussian
    demand plus Gaussian noise, so plasticity is that of a Gaussian channel. Rounding to whole units hardly changes it.
    """
    rng = np.random.default_rng(seed)
    chasing, spread = rng.uniform(*CHASING, subjects), rng.uniform(*ORDER_SPREAD, subjects)
    demand = rng.normal(DEMAND_MEAN, DEMAND_SPREAD, (subjects, rounds)).round()
    orders, planned = np.zeros(demand.shape), DEMAND_MEAN
    for t in range(rounds):
        orders[:, t] = rng.normal(planned, spread).round()
        planned = orders[:, t] + chasing * (demand[:, t] - orders[:, t])
    return experiment(orders, demand)


def newsvendor_truth():
    signal_to_noise = (DEMAND_SPREAD * midpoints(*CHASING)[:, None] / midpoints(*ORDER_SPREAD)) ** 2
    return {"plasticity": float(np.log2(1 + signal_to_noise).mean() / 2), "empowerment": 0.0}


def wheel_running(seed, mice=12, days=14):
    """Each hour's wheel turns and cage temperature, for mice that are housed apart and run at night.

    Both follow the clock, and both creep up over the fortnight, as the mice get fitter and the weather warms. Their
    fluctuations are independent, so given the hour and each mouse's parameters, both rates are 0.
    """
    rng, hours = np.random.default_rng(seed), np.arange(24 * days)

    def fluctuations(persistence, spread):
        return lfilter([spread], [1, -persistence], rng.normal(size=(mice, len(hours))))

    def daily_cycle(peak):
        return np.cos(2 * np.pi * (hours - rng.normal(peak, 1, (mice, 1))) / 24)

    drive = 3 * daily_cycle(1) + fluctuations(0.5, 0.8)
    speed = rng.uniform(300, 900, (mice, 1)) * (1.5 - np.exp(-hours / 100))
    turns = rng.poisson(rng.gamma(4, speed * np.maximum(drive, 0) / 8))
    temperature = rng.normal(22, 0.5, (mice, 1)) + 0.8 * daily_cycle(15) + hours / 300 + fluctuations(0.9, 0.12)
    return experiment(turns, temperature.round(1))


def face_ratings(seed, subjects=40, sets=4, faces=30):
    """People rate faces from 1 to 8, and then see a scripted "group rating", which is the face's norm plus noise.

    Four sets of faces differ in appeal, and come in one of four orders from a Latin square. Each face is seen once and
    nobody's scale is swayed. So given the lists, ratings and group ratings are independent, and both rates are 0.
    """
    rng = np.random.default_rng(seed)
    norms = rng.normal(rng.permutation(np.linspace(3, 6, sets))[:, None], 1, (sets, faces))
    shown = np.array([np.roll(norms, subject, axis=0).ravel() for subject in range(subjects)])
    generosity = rng.normal(0, 0.6, (subjects, 1)) + lfilter([0.15], [1, -0.9], rng.normal(size=shown.shape))
    own, group = rng.normal(shown + generosity, 0.9), rng.normal(shown, 1)
    return experiment(own.round().clip(1, 8), group.round().clip(1, 8))


PENNIES = Machines(
    matching_pennies,
    states=list(product(BITS, BITS, TALLIES)),
    starts=list(product(BITS, BITS, [0])),
    ranges=[(0.75, 0.75), (0.35, 0.35)],
    subjects=3,
    trials=1600,
    truth_sessions=512,
)
ROUNDS = list(product(HANDS, HANDS))
AGAINST_BOT = Machines(
    rock_paper_scissors,
    states=ROUNDS,
    starts=ROUNDS,
    ranges=[(0.2, 0.7), (0, 0.4)],
    subjects=45,
    trials=100,
    actions=3,
    outcomes=3,
    simultaneous=True,
)
SLOTS = Machines(
    slot_machine,
    states=list(range(len(STAKES))),
    starts=list(range(len(STAKES))),
    ranges=[(0.02, 0.1), (0.05, 0.3)],
    subjects=16,
    trials=300,
    actions=len(STAKES),
    outcomes=len(PAYOUTS),
    truth_sessions=4096,
)

DESIGNS = {
    "matching-pennies": Design(one_monkey, lambda: cached_truth("matching-pennies", PENNIES)),
    "rock-paper-scissors": AGAINST_BOT.design("rock-paper-scissors", empowerment=0.0),
    "slot-machine": Design(casino_records, lambda: cached_truth("slot-machine", SLOTS) | {"plasticity": 0.0}),
    "t-maze": Design(t_maze, t_maze_truth),
    "horizon-task": Design(horizon_task, horizon_truth),
    "symbol-digit": Design(symbol_digit, symbol_digit_truth),
    "newsvendor": Design(newsvendor, newsvendor_truth),
    "wheel-running": Design(wheel_running, known(plasticity=0.0, empowerment=0.0)),
    "shared-face-ratings": Design(face_ratings, known(plasticity=0.0, empowerment=0.0)),
}
