"""How often `measure` is right on simulated experiments whose true rates are known.

A row fails if a true 0 is significant in over 8% of runs, if another known rate is covered in under 90%, or if a rate
that must be found is significant in under 90%. The exit status is 1 if any row fails.
"""

import argparse
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from designs import DEVELOPMENT, HELD_OUT

import orexis

DESIGNS = DEVELOPMENT | HELD_OUT
MOST_FALSE_POSITIVES, LEAST_COVERAGE, LEAST_POWER = 0.08, 0.9, 0.9
HEADER = ("design", "measure", "truth", "estimate", "low", "high", "p<0.05", "covered", "s/run", "")
ROW = "{:26} {:18} {:>7} {:>8} {:>7} {:>7} {:>7} {:>7} {:>6}  {}"


def run(name, seed):
    """Each measure's value, limits and p-value; and the seconds that measuring took."""
    table, roles = DESIGNS[name].make(seed)
    started = time.perf_counter()
    found = orexis.measure(table, **roles, workers=1, control=False)
    seconds = time.perf_counter() - started
    return {
        measure: (x.value, x.low, x.high, found.p_values[measure]) for measure, x in found.estimates.items()
    }, seconds


def judge(truth, runs):
    """A row's cells, and whether it fails. A truth of None is a rate that must be found."""
    value, low, high, p = np.transpose(runs)
    significant = np.mean(p < 0.05)
    cells = [f"{value.mean():.4f}", f"{low.mean():.4f}", f"{high.mean():.4f}", f"{significant:.1%}"]
    if truth is None:
        return ["> 0", *cells, "-"], significant < LEAST_POWER
    covered = np.mean((low <= truth) & (truth <= high))
    fails = significant > MOST_FALSE_POSITIVES if truth == 0 else covered < LEAST_COVERAGE
    return [f"{truth:.4f}", *cells, f"{covered:.1%}"], fails


def report(pool, name, seeds):
    """Prints a design's rows, and gives the number that fail."""
    design, failures = DESIGNS[name], 0
    truths = design.truth() | dict.fromkeys(design.must_find)
    runs, seconds = zip(*pool.map(partial(run, name), seeds), strict=True)
    typical_seconds = f"{np.median(seconds):.2f}"  # a median, since each process's first run loads compiled code
    for measure, truth in truths.items():
        cells, fails = judge(truth, [each[measure] for each in runs])
        verdict = "" if not fails else "fails, as is known" if design.is_known_to_fail else "FAILS"
        print(ROW.format(name, measure, *cells, typical_seconds, verdict).rstrip(), flush=True)
        failures += fails and not design.is_known_to_fail
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="NAME_SUBSTRING", help="run the designs whose names hold any")
    parser.add_argument("--held-out", action="store_true", help="run the designs that the estimator was not tuned on")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--processes", type=int, default=2)
    args = parser.parse_args()
    if args.runs < 1 or args.processes < 1 or args.first_seed < 0:
        parser.error("--runs and --processes must be at least 1, and --first-seed at least 0")
    designs = HELD_OUT if args.held_out else DEVELOPMENT
    for part in args.parts:
        if not any(part in name for name in designs):
            parser.error(f"no design's name holds {part!r}. They are: {', '.join(designs)}")
    names = [name for name in designs if not args.parts or any(part in name for part in args.parts)]
    seeds = range(args.first_seed, args.first_seed + args.runs)
    print(ROW.format(*HEADER).rstrip(), flush=True)
    with ProcessPoolExecutor(args.processes, multiprocessing.get_context("spawn")) as pool:
        failures = sum(report(pool, name, seeds) for name in names)
    print(f"Rows that fail: {failures}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
