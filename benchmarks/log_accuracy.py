"""How close `measure` comes to known rates beside its peers, and how often its intervals cover them."""

from collections import defaultdict

import numpy as np
from known_rates import PAIRS
from peers import PEERS
from wider_rates import CASES, Case

import orexis

SETS = {
    "Binary pairs": [
        Case(lambda steps, seed, x=x: tuple(map(np.array, x.play(steps, seed).values())), lambda x=x: x[2:])
        for x in PAIRS.values()
    ],
    "The wider set": list(CASES.values()),
}
SEEDS = range(1_000, 1_030)


def trials(cases, steps):
    """Each estimator's errors; and for each of Orexis's intervals, its cover, its half-width and any false alarm."""
    errors, intervals = defaultdict(list), []
    for case in cases:
        for seed in SEEDS:
            a, o = case.play(steps, seed)
            measured = orexis.measure({"a": a, "o": o}, "a", "o", control=False)
            both = zip(measured.estimates.values(), case.rates(), [(a, o, 1), (o, a, 0)], strict=True)
            for rate, truth, direction in both:
                errors["Orexis"].append(rate.value - truth)
                alarm = rate.low > 0 if truth == 0 else np.nan
                intervals.append((rate.low <= truth <= rate.high, (rate.high - rate.low) / 2, alarm))
                for name, peer in PEERS.items():
                    errors[name].append(peer(*direction) - truth)
    return {name: np.sqrt(np.mean(np.square(each))) for name, each in errors.items()}, np.nanmean(intervals, axis=0)


if __name__ == "__main__":
    for title, cases in SETS.items():
        print(f"{title}: root-mean-square error. Each peer has its best history, chosen with hindsight.")
        for steps in (200, 1_000, 10_000):
            errors, (covers, width, alarms) = trials(cases, steps)
            best = defaultdict(list)
            for name, error in errors.items():
                best[name.split(",")[0]].append(error)
            print(f"{steps:7,}", *(f"{name} {min(each):.4f}" for name, each in best.items()), sep="; ")
            print(f"{'':7}  covers {covers:.1%}; half-width {width:.4f}; zeros excluded {alarms:.1%}", flush=True)
