"""One player's empowerment is another's plasticity, so the gap between the two rates suggests who leads."""

from collections.abc import Callable
from math import log2
from textwrap import fill
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Does the asymmetry between the two measures reveal who leads?"
METHOD = (
    "Three players, A, B and C, each show heads or tails at once, for 2,000 rounds a life. One that copies another is "
    "wrong 10% of the time, or 35% for a weak copy, and the rest toss coins. The learner is a Q-learner paid for "
    "matching an A who repeats itself 80% of the time. Rates are from logs of the moves alone, in bits a step: A's "
    "empowerment is its influence on B, and its plasticity is B's on it. 'Given C' is what A adds to C in predicting "
    "B. A player seems to lead if its rate is 0.05 above the other's, and a link is absent if it is under 0.02. The "
    "answer depends on the lags being at least a round, and on C being logged."
)
SIDES = "heads", "tails"
OTHER = {"heads": "tails", "tails": "heads"}
RATES = "A to B", "B to A", "A to B, given C"
LEAD, NONE = 0.05, 0.02


class Moves(NamedTuple):
    """Each player's last two, the latest first."""

    A: tuple[str, ...] = SIDES
    B: tuple[str, ...] = SIDES
    C: tuple[str, ...] = SIDES


def rules(state: Moves, moves: tuple[str, ...]) -> list[tuple[float, Moves, tuple[float, ...]]]:
    after = Moves(*((move, former[0]) for move, former in zip(moves, state, strict=True)))
    return [(1, after, (0, moves[0] == moves[1], 0))]


def copying(player: str, lag: int = 1, error: float = 0.1) -> Callable[[Moves], dict[str, float]]:
    def policy(seen: Moves) -> dict[str, float]:
        side = getattr(seen, player)[lag - 1]
        return {side: 1 - error, OTHER[side]: error}

    return policy


def entropy(*errors: float) -> float:
    """Of a move, given one that it follows through copies with these errors."""
    wrong = 0.0
    for error in errors:
        wrong += error * (1 - 2 * wrong)
    return -wrong * log2(wrong) - (1 - wrong) * log2(1 - wrong)


def leads(row: dict[str, orexis.Estimate], leader: str = "A", follower: str = "B") -> bool | None:
    return row[f"{leader} to {follower}"].exceeds(row[f"{follower} to {leader}"], by=LEAD)


def run(size: float, seed: int, **options: Any) -> orexis.Study:
    loop, relayed = entropy(0.1, 0.35), 1 - entropy(0.1, 0.1)
    # Those who don't toss coins, and the true rates from A to B and back. The learner's has no closed form.
    cases: dict[str, tuple[dict[str, Any], float | str, float]] = {
        "no link": ({}, 0, 0),
        "B copies A": ({"B": copying("A")}, 1 - entropy(0.1), 0),
        "A copies B": ({"A": copying("B")}, 0, 1 - entropy(0.1)),
        "B copies A, who weakly copies B": (
            {"A": copying("B", error=0.35), "B": copying("A")},
            loop - entropy(0.1),
            loop - entropy(0.35),
        ),
        "B learns to match A": ({"A": copying("A", error=0.2), "B": orexis.QLearning(gamma=0, sees=("A",))}, "", 0),
        "B copies C, who copies A": ({"B": copying("C"), "C": copying("A")}, relayed, 0),
        "both copy C at once": ({"A": copying("C"), "B": copying("C")}, 0, 0),
        "both copy C, but B later": ({"A": copying("C"), "B": copying("C", lag=2)}, relayed, 0),
    }
    game = orexis.make_game(rules, dict.fromkeys("ABC", SIDES), Moves(), name="coins")
    rows: list[dict[str, Any]] = []
    for name, (players, forward, back) in cases.items():
        everyone = dict.fromkeys("ABC", lambda seen: SIDES) | players
        lives = orexis.play(game, everyone, steps=2_000, lifetimes=max(round(40 * size), 3), seed=seed, **options)
        logs = lives.log("A", "B"), lives.log("B", "A", given="C")
        pair, trio = (orexis.measure(log, simultaneous=True, control=False, **options) for log in logs)
        rates = pair.empowerment, pair.plasticity, trio.estimates["outcome_plasticity"]
        true = {"true A to B": forward, "true B to A": back}
        rows.append({"players": name, **dict(zip(RATES, rates, strict=True)), **true})

    unlinked, copier, copied, mutual, learner, relay, at_once, later = rows
    pairs = [leads(copier), leads(mutual), leads(learner), leads(copied, "B", "A")]
    links = [x[way].exceeds(NONE) for x in (unlinked, at_once) for way in RATES[:2]]
    remains = [x["A to B, given C"].exceeds(NONE) for x in (relay, later)]
    claims = {
        "In a pair, the asymmetry names the leader": orexis.Study.agreed(pairs),
        "A link shows where there is none, or where both follow a third at once": orexis.Study.agreed(links),
        "In a trio, it names the leader through a go-between": leads(relay),
        "A hidden cause with unequal lags gives a false leader": leads(later),
        "These two links remain once the third player is given": orexis.Study.agreed(remains),
    }

    def draw(figure: "Figure") -> None:
        axes, places = figure.subplots(), np.arange(len(rows))
        labels = "A to B: A's empowerment", "B to A: A's plasticity", "A to B, given C"
        for shift, rate, label, style in zip((-0.25, 0, 0.25), RATES, labels, "os^", strict=True):
            orexis.draw_estimates(axes, list(places + shift), [row[rate] for row in rows], style, label=label)
        for shift, rate in zip((-0.25, 0), RATES, strict=False):
            true = [np.nan if x == "" else x for x in (row[f"true {rate}"] for row in rows)]
            axes.plot(places + shift, true, "k_", markersize=14, label="Closed form" if shift else None)
        axes.set_xticks(places, [fill(name, 10) for name in cases], fontsize=9)
        axes.vlines(places[1:] - 0.5, 0, 1, "0.88", transform=axes.get_xaxis_transform())
        axes.set_ylabel("Rate (bits a step)")
        figure.legend(loc="outside upper center", ncols=2)

    return orexis.Study(QUESTION, METHOD, rows, orexis.Study.answered(claims), draw)
