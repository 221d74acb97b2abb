"""How often `measure`'s group, paired and regression tests reject a true null, from the log to the p-value.

Subjects play win-stay lose-shift in a bandit that pays half the time, so their plasticity has a closed form. It is
drawn from one distribution whatever their group, age or condition, which differ in size, length and strategy.
"""

import argparse
import math
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import entr, expit

import orexis

WARM_UP = 20  # trials that aren't logged, so that a log starts from the stationary distribution
MOST_REJECTED = 0.07


class Play(NamedTuple):
    """The log odds of repeating a choice are `stickiness`, plus a weight after a win and less it after a loss."""

    trials: int = 100
    stickiness: float = 0.5
    sign: int = 1  # of the weight, which is negative for win-shift

    def chances_of_repeating(self, plasticity):
        """After a loss and after a win."""

        def entropy(p):
            return (entr(p) + entr(1 - p)) / math.log(2)

        def chances(weight):
            return expit(self.stickiness + self.sign * weight * np.array([-1, 1]))

        return chances(brentq(lambda w: entropy(chances(w).mean()) - entropy(chances(w)).mean() - plasticity, 0, 20))


class Design(NamedTuple):
    """`plays` has, for each group, the way that it plays in each condition."""

    sizes: tuple[int, ...]
    plays: list[list[Play]]
    formula: str | None = None
    is_interleaved: bool = False  # whether conditions change trial by trial, and not by session
    mean_plasticity: float = 0.08


USUAL, STICKY, WIN_SHIFT = Play(), Play(stickiness=2), Play(sign=-1)
SHORT, LONG = Play(60), Play(300)
DESIGNS = {
    "sticky minority": Design((10, 40), [[STICKY], [Play(stickiness=0)]], "group + age"),
    "win-shift minority": Design((10, 40), [[WIN_SHIFT], [USUAL]], "group + age"),
    "short minority": Design((10, 40), [[SHORT], [LONG]], "group * center(age)"),
    "long minority": Design((10, 40), [[LONG], [SHORT]], "bs(age, df=3)"),
    "twelve subjects": Design((4, 8), [[WIN_SHIFT], [USUAL]], "group + age"),
    "three strategies": Design((10, 15, 25), [[STICKY], [WIN_SHIFT], [USUAL]], "group + age"),
    "conditions of unequal length": Design((20,), [[SHORT, LONG]], "condition * center(age)"),
    "conditions of opposite strategy": Design((20,), [[USUAL, WIN_SHIFT]], "condition + age"),
    "three conditions, twelve subjects": Design((12,), [[USUAL, STICKY, WIN_SHIFT]], "condition + age"),
    "conditions trial by trial": Design((20,), [[SHORT, Play(180)]], "condition + age", is_interleaved=True),
    "a minority that shifts in one condition": Design((10, 30), [[USUAL, WIN_SHIFT], [USUAL] * 2], "group * condition"),
}


def session(rng, repeating):
    """Choices and rewards. `repeating` has each trial's chances of repeating a choice, after a loss and after a win."""
    repeating = np.concatenate([repeating[:WARM_UP], repeating])
    reward = rng.integers(2, size=len(repeating))
    switches = rng.random(len(reward)) >= repeating[np.arange(len(reward)), np.roll(reward, 1)]
    return ((rng.integers(2) + switches.cumsum()) % 2)[WARM_UP:], reward[WARM_UP:]


def table_of(design, seed):
    rng, columns = np.random.default_rng(seed), defaultdict(list)
    for subject, group in enumerate(np.repeat(range(len(design.sizes)), design.sizes)):
        plays, plasticity = design.plays[group], design.mean_plasticity * rng.uniform(0.5, 1.5)
        age = 20 + 10 * group + rng.uniform(0, 30)  # so that a group's bias would show as a slope too
        repeating = np.array([play.chances_of_repeating(plasticity) for play in plays])
        sessions = [np.full(play.trials, i) for i, play in enumerate(plays)]
        sessions = [rng.permutation(np.concatenate(sessions))] if design.is_interleaved else sessions
        for number, i in enumerate(rng.permutation(len(sessions))):
            choice, reward = session(rng, repeating[sessions[i]])
            row = {"subject": subject, "group": group, "age": age, "session": number, "condition": sessions[i]}
            for name, values in (row | {"choice": choice, "reward": reward}).items():
                columns[name].append(np.broadcast_to(values, len(choice)))
    return {name: np.concatenate(parts) for name, parts in columns.items()}


def p_values(name, seed):
    """Of each test of plasticity. Holm's correction is for all the pairs at once, so they count as one test."""
    design = DESIGNS[name]
    found = orexis.measure(
        table_of(design, seed),
        "choice",
        "reward",
        subject="subject",
        session="session",
        group="group" if len(design.sizes) > 1 else None,
        condition="condition" if len(design.plays[0]) > 1 else None,
        covariate="age",
        formula=design.formula,
        control=False,
        workers=1,
    )
    least = {}
    for test in found.comparisons:
        if test.measure == "plasticity" and test.of != ("Intercept",):
            pairs = f"any pair of {'conditions' if test.paired else 'groups'}"
            label = pairs if test.kind == "difference" else test.label
            least[label] = min(least.get(label, 1), test.p_value)
    return least


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", metavar="DESIGN", help=f"all by default: {', '.join(DESIGNS)}")
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--processes", type=int, default=None, help="all cores by default")
    options = parser.parse_args()
    if unknown := set(options.designs) - set(DESIGNS):
        parser.error(f"unknown designs: {', '.join(unknown)}")
    with ProcessPoolExecutor(options.processes) as pool:
        for name in options.designs or DESIGNS:
            runs = list(pool.map(partial(p_values, name), range(options.runs)))
            print(f"{name}, with the formula {DESIGNS[name].formula}")
            for label in dict.fromkeys(label for run in runs for label in run):
                made = [run[label] for run in runs if label in run]
                rejected = sum(p_value < 0.05 for p_value in made)
                warning = "  (too many)" if rejected > MOST_REJECTED * len(made) else ""
                print(f"  {rejected:4} of {len(made)}, {rejected / len(made):5.1%}  {label}{warning}", flush=True)
