"""Times every way of reading and measuring a log, and prints one table.

`--scale` multiplies the rows, and words choose paths by name. A command is timed from start to finish, with all its
memory. A call from Python is timed once Orexis is loaded, with the memory that it and its table add.
Every measure includes its control.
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
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from sample_logs import FORMATS, ROLES, STEPS, echoes, learners, robot

import orexis

DATA = Path(__file__).parents[2] / "shared/data"
PLACES = "--order trial --action choice --observation reward"
PUBLISHED = {
    "mice.csv": (189_199, f"--subject mouse --session session {PLACES}"),
    "people-cued.csv": (140_124, f"--subject person --session block --cue stimulus {PLACES}"),
}


# A process inherits its parent's peak memory, so each command has a small parent of its own.
WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, time.perf_counter() - started, used.ru_maxrss)
"""


class Cost(NamedTuple):
    cpu_seconds: float
    seconds: float
    kilobytes: float


class Case(NamedTuple):
    """`prepare` takes a number of rows and an empty folder, and gives the call to time."""

    name: str
    rows: int
    prepare: Callable[[int, Path], Callable[[], object]]
    scales: bool = True


def reading(saved_as, rows, folder, call=orexis.read_log, **changes):
    paths, roles = FORMATS[saved_as](learners(rows // 1_000, 1_000), folder)
    return partial(call, paths, **roles | changes) if call is orexis.read_log else partial(call, paths)


def with_timeouts(rows, folder):
    table = learners(rows // 1_000, 1_000)
    points = np.where(table["trial"] % 50, table["points"].astype(str), "timeout")
    paths, roles = FORMATS["CSV"](table | {"reward": points}, folder)
    return partial(orexis.read_log, paths, **roles, missing="reward=timeout")


def from_frame(kind, rows, folder):
    table = learners(rows // 1_000, 1_000)
    worded = {"id": np.char.add("rat", table["id"].astype(str)), "choice": np.array(["left", "right"])[table["choice"]]}
    return partial(orexis.read_log, kind(table | worded), **ROLES)


def measuring(name, rows, make, roles=ROLES, **options):
    return Case(f"`measure`: {name}", rows, lambda n, _: partial(orexis.measure, make(n), **roles | options))


def run_command(*arguments, **environment):
    command = [sys.executable, "-c", WATCHER, sys.executable, "-m", "orexis", *map(str, arguments)]
    return Cost(*map(float, subprocess.check_output(command, env=os.environ | environment).split()))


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
        rows = {"Excel": 20_000, "NWB, a file a session": 100_000, "CSV, ordered by times": 200_000}.get(name, 500_000)
        yield Case(f"`read_log`: {name}", rows, partial(reading, name))
    yield Case("`read_log`: CSV, numbers", 500_000, partial(reading, "CSV", observation="points"))
    filters = {"missing": ["choice=9", "points=-99"], "where": "trial > 10 and points < 3", "group": "group"}
    yield Case("`read_log`: CSV, filtered", 500_000, partial(reading, "CSV", observation="points", **filters))
    yield Case("`read_log`: CSV, numbers with a word for a miss", 200_000, with_timeouts)
    for name, kind in {"arrays": dict, "pandas": pd.DataFrame, "Polars": pl.DataFrame}.items():
        yield Case(f"`read_log`: {name}, with text", 500_000, partial(from_frame, kind))
    for name in ("CSV", "Parquet"):
        yield Case(f"`inspect`: {name}", 500_000, partial(reading, name, call=orexis.inspect))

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
    for rows, motors, sensors in [(20_000, 1, 3), (20_000, 6, 17), (2_000, 10, 90)]:
        make = partial(robot, motors=motors, sensors=sensors)
        yield measuring(f"{motors + sensors} numbers a step", rows, make, STEPS)
    yield measuring("6 cues", 20_000, partial(learners, 1, cues=6), cue="cue")
    yield measuring("6 cues, subjects of 500 steps", 20_000, lambda n: learners(n // 500, 500, cues=6), cue="cue")
    yield measuring("groups and a slope", 20_000, lambda n: learners(n // 200, 200), group="group", covariate="age")
    yield measuring("windows of 200 steps", 20_000, partial(learners, 1), window=200)
    for name in ("plugin", "ctw"):
        yield measuring(f"`{name}`, subjects of 20 steps", 200_000, lambda n: learners(n // 20, 20), estimator=name)


def prepare(name, rows, folder):
    case = next(each for each in cases() if each.name == name)
    (folder / "data").mkdir()
    (folder / "call").write_bytes(pickle.dumps(case.prepare(rows, folder / "data")))


def cost(folder):
    before, call = resource.getrusage(resource.RUSAGE_SELF), pickle.loads((folder / "call").read_bytes())
    started = time.process_time(), time.perf_counter()
    if isinstance(result := call(), Cost):
        return result
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before.ru_maxrss
    return Cost(time.process_time() - started[0], time.perf_counter() - started[1], added)


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("fork")) as process:
        return process.submit(function, *arguments).result()


def load_kernels():
    table = apart(learners, 4, 100, 3)
    for observation, estimator in [("points", "mixture"), ("reward", "plugin"), ("reward", "ctw")]:
        orexis.measure(table, **ROLES | {"observation": observation}, estimator=estimator)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("words", nargs="*", default=[""])
    asked = parser.parse_args()
    load_kernels()
    print("| Path | Rows | CPU seconds | CPU µs a row | Seconds | Peak MB |\n|---|---|---|---|---|---|")
    for case in (each for each in cases() if any(word in each.name for word in asked.words)):
        rows = round(case.rows * asked.scale) if case.scales else case.rows
        with tempfile.TemporaryDirectory() as folder:
            apart(prepare, case.name, rows, Path(folder))
            cpu, seconds, peak = apart(cost, Path(folder))
        cells = f"{rows:,}", f"{cpu:.2f}", f"{1e6 * cpu / rows:,.1f}", f"{seconds:.2f}", f"{peak / 1024:,.0f}"
        print("|", " | ".join([case.name, *cells]), "|", flush=True)
