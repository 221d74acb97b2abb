"""How close `measure` comes to known rates, and how often its intervals cover them."""

import numpy as np
from known_rates import PAIRS

import orexis

SEEDS = range(1_000, 1_040)


def errors(steps):
    """By pair, seed and measure: the error, whether the interval covers, its half-width, and a false alarm."""
    for pair in PAIRS.values():
        for seed in SEEDS:
            measured = orexis.measure(pair.play(steps, seed), "action", "observation")
            for rate, truth in ((measured.plasticity, pair.plasticity), (measured.empowerment, pair.empowerment)):
                alarm = rate.low > 0 if truth == 0 else np.nan
                yield rate.value - truth, rate.low <= truth <= rate.high, (rate.high - rate.low) / 2, alarm


if __name__ == "__main__":
    print(f"{'Steps':>7}{'RMS error':>11}{'Coverage':>10}{'Half-width':>12}{'Zeros excluded':>16}")
    for steps in (200, 1_000, 10_000):
        error, covers, width, alarm = np.array(list(errors(steps))).T
        rms = np.sqrt(np.mean(error**2))
        print(f"{steps:7,}{rms:11.4f}{covers.mean():10.1%}{width.mean():12.4f}{np.nanmean(alarm):16.1%}")
