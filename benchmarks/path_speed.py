"""Times every path that simulates, small and large, warm and cold, and prints one Markdown table.

Each path runs in a process of its own, so that its peak memory is its own. Times are CPU seconds, summed over threads.
Give words to run only the paths whose names have one of them, as in `path_speed.py maze search`.
"""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from path_worlds import maze, orchard, random_channel, warehouse

import orexis

EXAMPLES = Path(__file__).parents[1] / "examples"
SHORT = {"world.steps": 2_000}


def python_rules(side):
    size = f"{side**2:,} states"
    world = warehouse(side)
    yield f"`make_world`, {size}"
    task = orexis.make_task(world)
    yield f"`make_task`, {size}"
    orexis.evaluate(task, lifetimes=100)
    yield f"`evaluate`, 100 lives, {size}"
    orexis.check(task)
    yield f"`check`, {size}"


def spec_file(side):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "orchard.toml").write_text(orchard(side))
        task = orexis.load_task(path)
    size = f"{len(task.family.worlds[0].states):,} states"
    yield f"Reading a spec, {size}"
    orexis.check(task)
    yield f"`check` of a spec, {size}"


def maze_capacity(side):
    found = orexis.capacity(maze(side), 5)
    size = f"{len(found.worlds[0].values):,} cells"
    yield f"`capacity`, 5 steps, a maze of {size}"
    repr(found), found.to_json()
    yield f"Its table and JSON, {size}"


def noisy_capacity(side):
    drawing, noise = maze(side), {"world.noise": 0.15}
    size = f"a noisy maze of {drawing.count('.'):,} cells"
    orexis.capacity(drawing, 4, settings=noise)
    yield f"`capacity`, 4 steps, {size}"
    orexis.capacity(drawing, 10, feedback=True, settings=noise)
    yield f"`capacity`, 10 steps with feedback, {size}"


def hidden_capacity(steps):
    orexis.capacity("ising", steps, feedback=True)
    yield f"`capacity`, {steps} steps with feedback, hidden state"
    orexis.capacity("klyubin-box", steps)
    yield f"`capacity`, {steps} steps, `klyubin-box`"


def matrix_capacity(shape):
    orexis.channel_capacity(random_channel(*shape))
    yield f"`channel_capacity`, {shape[0]:,} inputs and {shape[1]:,} outputs"


def search_methods(budget):
    for method in ("auto", "race", "cma", "grid"):
        orexis.search("hungry-thirsty", method=method, budget=budget, lifetimes=200, explain=False, settings=SHORT)
        yield f"`search`, {method}, {budget:,} lives of 2,000 steps"


def search_overhead(dimensions):
    """The simulator is a line of Python, so nearly all the time is the method's."""
    for method in ("auto", "race", "cma"):
        searcher = orexis.Searcher({f"w{i}": (-1, 1) for i in range(dimensions)}, 10_000, method=method)
        for trial in searcher:
            searcher.tell(trial, trial.seed % 100 / 1e3 - sum((x - 0.2) ** 2 for x in trial.params.values()))
        yield f"`Searcher`, {method}, 10,000 trials in {dimensions} dimensions"


def search_explained(side):
    task, size = orexis.make_task(warehouse(side), steps=2_000), f"{side**2:,} states"
    yield None
    orexis.search(task, budget=500, lifetimes=100, explain=False)
    yield f"`search`, 500 lives, {size}"
    orexis.search(task, budget=500, lifetimes=100)
    yield f"`search`, 500 lives, explained and profiled, {size}"


def search_gradient(budget):
    settings = {"world.steps": 500}
    orexis.search("foraging", method="gradient", budget=budget, lifetimes=20, explain=False, settings=settings)
    yield f"`search`, gradient, {budget:,} planners' lives of 500 steps"


def exact_profile(steps):
    arms = {"world.arms": [0.2, 0.5, 0.6]}
    orexis.profile("bandit", observations=(1, steps), actions=(1, steps), method="exact", settings=arms)
    yield f"`profile`, exact, {steps} steps of three arms"


def particle_profile(steps):
    arms = {"world.arms": [0.2, 0.5, 0.6]}
    orexis.profile("bandit", observations=(1, steps), actions=(1, steps), method="particles", settings=arms)
    yield f"`profile`, particles, {steps} steps of three arms"


def curve(steps):
    for world, length in (("hungry-thirsty", steps), ("foraging", steps // 8)):
        orexis.profile(world, "paper", settings={"world.steps": length})
        yield f"`profile`, the curve over {length:,} steps of `{world}`"


# The first size of each only warms it up.
CALLS = {
    python_rules: (2, 3, 100, 1_000),
    spec_file: (4, 6, 150),
    maze_capacity: (3, 12, 1_150),
    noisy_capacity: (3, 40),
    hidden_capacity: (2, 8),
    matrix_capacity: ((2, 2), (1_500, 1_500), (100_000, 50)),
    search_methods: (50, 10_000),
    search_overhead: (1, 8, 60),
    search_explained: (2, 3, 100),
    search_gradient: (120, 400),
    exact_profile: (2, 8),
    particle_profile: (2, 100),
    curve: (16, 80_000),
}
WARM = [
    "--help",
    "check boxes",
    f"check {EXAMPLES}/key-and-door.toml",
    "evaluate boxes --lifetimes 100",
    f"evaluate {EXAMPLES}/river.py --lifetimes 100",
    "search bandit --budget 500",
    "search boxes --budget 500 --lifetimes 100 --no-explain",
    "search boxes --budget 500 --lifetimes 100",
    "profile bandit --observations 1:5 --actions 1:5",
    "profile bandit",
    "capacity maze --steps 5",
    "capacity maze --steps 5 --feedback --set world.noise=0.2",
]
COLD = [
    "capacity maze --steps 5",
    "profile bandit",
    "search bandit --budget 500",
    "profile foraging --set world.steps=100",
    "search foraging --method gradient --budget 120 --lifetimes 20 --set world.steps=100",
]


def show(name, seconds, kilobytes):
    print(f"| {name} | {seconds:.2f} | {kilobytes / 1024:,.0f} |", flush=True)


def time_calls(path, size):
    started = time.process_time()
    for name in path(size):
        if name:
            show(name, time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        started = time.process_time()


def run_command(command, **variables):
    """What it used, and whether it said that it was compiling."""
    words = [sys.executable, "-m", "orexis", *command.split()]
    with subprocess.Popen(
        words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=os.environ | variables
    ) as child:
        said = child.stderr.read().decode()
        _, status, used = os.wait4(child.pid, 0)
    assert status == 0, said
    return used, "Compiling" in said


def time_command(command, is_cold):
    with tempfile.TemporaryDirectory() as empty:
        used, has_compiled = run_command(command, **{"NUMBA_CACHE_DIR": empty} if is_cold else {})
    if has_compiled and not is_cold:
        used, has_compiled = run_command(command)
    assert has_compiled == is_cold
    name = f"`orexis {command.replace(str(EXAMPLES), 'examples')}`{', first run' * is_cold}"
    show(name, used.ru_utime + used.ru_stime, used.ru_maxrss)


def main(words):
    def is_wanted(name):
        return not words or any(word in name for word in words)

    print("| Path | CPU seconds | Peak MB |\n|---|---|---|", flush=True)
    for kind, commands in {"warm": WARM, "cold": COLD}.items():
        for command in commands:
            if is_wanted(f"{kind} {command}"):
                time_command(command, kind == "cold")
    for path, (first, *sizes) in CALLS.items():
        if is_wanted(path.__name__):
            list(path(first))
            for size in sizes:
                child = multiprocessing.get_context("fork").Process(target=time_calls, args=(path, size))
                child.start()
                child.join()
                assert child.exitcode == 0


if __name__ == "__main__":
    main(sys.argv[1:])
