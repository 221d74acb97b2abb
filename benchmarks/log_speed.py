"""Times every way of reading and measuring a log, and prints one table.

    python benchmarks/log_speed.py [--scale 10] [WORD ...]

`--scale` multiplies the rows, and words choose paths by name. Each path runs in a process of its own, for its peak
memory. Calls from Python are timed once their code is loaded, and commands from start to finish.
"""

import argparse
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sample_logs import FORMATS, ROLES, STEPS, echoes, learners, pl, robot

import orexis

DATA = Path(__file__).parents[2] / "shared/data"
PLACES = "--order trial --action choice --observation reward"
PUBLISHED = {
    "mice.csv": (189_199, f"--subject mouse --session session {PLACES}"),
    "people-cued.csv": (140_124, f"--subject person --session block --cue stimulus {PLACES}"),
}


class Case(NamedTuple):
    """`prepare` takes a number of rows and an empty folder, and gives the call to time."""

    name: str
    rows: int
    prepare: Callable[[int, Path], Callable[[], object]]
    scales: bool = True


def reading(saved_as, rows, folder, call=orexis.read_log, **changes):
    paths, roles = FORMATS[saved_as](learners(rows // 1_000, 1_000), folder)
    return partial(call, paths, **roles | changes) if call is orexis.read_log else partial(call, paths)


def from_frame(kind, rows, folder):
    table = learners(rows // 1_000, 1_000)
    worded = {"id": np.char.add("rat", table["id"].astype(str)), "choice": np.array(["left", "right"])[table["choice"]]}
    return partial(orexis.read_log, kind(table | worded), **ROLES)


def measuring(name, rows, make, roles=ROLES, **options):
    return Case(f"`measure`: {name}", rows, lambda n, _: partial(orexis.measure, make(n), **roles | options))


def run_command(*arguments, **environment):
    command = [sys.executable, "-m", "orexis", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


def small_command(name, rows, folder, *more, is_cold=False):
    (path,), _ = FORMATS["CSV"](learners(1, rows), folder)
    options = [*PLACES.split(), "--session", "session"] if name == "measure" else []
    environment = {"NUMBA_CACHE_DIR": str(folder / "cache")} if is_cold else {}
    return partial(run_command, name, path, *options, *(each.format(folder) for each in more), **environment)


def cases():
    yield Case("`orexis measure`, first run", 1_000, partial(small_command, "measure", is_cold=True), False)
    yield Case("`orexis measure`", 1_000, partial(small_command, "measure"), False)
    yield Case("`orexis measure -o`", 1_000, lambda *given: small_command("measure", *given, "-o", "{}/out"), False)
    yield Case("`orexis inspect`", 1_000, partial(small_command, "inspect"), False)
    for name, (rows, roles) in PUBLISHED.items() if DATA.exists() else ():
        call = partial(run_command, "measure", DATA / name, *roles.split())
        yield Case(f"`orexis measure {name}`", rows, lambda *_, call=call: call, False)

    for name in FORMATS:
        rows = {"Excel": 20_000, "NWB, a file a session": 200_000}.get(name, 1_000_000)
        yield Case(f"`read_log`: {name}", rows, partial(reading, name))
    yield Case("`read_log`: CSV, numbers", 1_000_000, partial(reading, "CSV", observation="points"))
    filters = {"missing": ["choice=9", "points=-99"], "where": "trial > 10 and points < 3", "group": "group"}
    yield Case("`read_log`: CSV, filtered", 1_000_000, partial(reading, "CSV", observation="points", **filters))
    for name, kind in {"arrays": dict, "pandas": pd.DataFrame, "Polars": pl.DataFrame}.items():
        yield Case(f"`read_log`: {name}, with text", 1_000_000, partial(from_frame, kind))
    for name in ("CSV", "Parquet"):
        yield Case(f"`inspect`: {name}", 1_000_000, partial(reading, name, call=orexis.inspect))

    yield measuring("a short log", 1_000, partial(learners, 1))
    yield measuring("a long log", 300_000, partial(learners, 1))
    for steps in (10_000, 500, 20):
        yield measuring(f"subjects of {steps:,} steps", 200_000, lambda n, steps=steps: learners(n // steps, steps))
    for arms in (4, 16):
        yield measuring(f"{arms} arms", 20_000, partial(learners, 1, arms=arms))
    yield measuring("8 arms, subjects of 200 steps", 20_000, lambda n: learners(n // 200, 200, 8))
    for symbols in (10, 100, 1_000):
        make = partial(echoes, symbols=symbols)
        yield measuring(f"{symbols:,} labels each way", 20_000, make, STEPS, categorical=[*STEPS.values()])
    yield measuring("1,000 whole numbers each way", 20_000, partial(echoes, symbols=1_000), STEPS)
    yield measuring("a numeric payoff", 20_000, partial(learners, 1), observation="points")
    yield measuring("4 numbers a step", 20_000, partial(robot, motors=1, sensors=3), STEPS)
    yield measuring("23 numbers a step", 20_000, partial(robot, motors=6, sensors=17), STEPS)
    yield measuring("6 cues", 20_000, partial(learners, 1, cues=6), cue="cue")
    yield measuring("6 cues, subjects of 500 steps", 20_000, lambda n: learners(n // 500, 500, cues=6), cue="cue")
    yield measuring("groups and a slope", 20_000, lambda n: learners(n // 200, 200), group="group", covariate="age")
    yield measuring("windows of 200 steps", 20_000, partial(learners, 1), window=200)
    for name in ("plugin", "ctw"):
        yield measuring(f"`{name}`, subjects of 20 steps", 200_000, lambda n: learners(n // 20, 20), estimator=name)


def cost(call):
    """CPU seconds, wall seconds and peak megabytes, in this process or in those that it starts."""

    def used():
        return [resource.getrusage(whose) for whose in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]

    before, started = used(), time.perf_counter()
    call()
    seconds, after = time.perf_counter() - started, used()
    spent = [y.ru_utime + y.ru_stime - x.ru_utime - x.ru_stime for x, y in zip(before, after, strict=True)]
    return sum(spent), seconds, after[int(np.argmax(spent))].ru_maxrss / 1024
