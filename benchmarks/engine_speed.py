"""Times the engine beside a plain Numba loop and batched JAX, on the same job: Q-learning in Boxes. Needs Linux."""

import multiprocessing
import os
import statistics
import time

import jax_boxes
import numba
import plain_boxes
from timing import process_seconds

import orexis
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine
from orexis.tasks.builtin import load_task

REPEATS = 5
LIFETIMES, STEPS, ALPHA, EPSILON = 2_048, 20_000, 0.3, 0.01


def contestants(reward):
    """Each gives the fitness of some lifetimes. Building tables and compiling are outside the timing for all."""
    task = load_task("boxes")
    weights, engine = task.space.weights(reward), Engine(task, workers=1)
    return {
        "Orexis": lambda: engine.live(Candidates.one(weights, task.agent), range(2 * LIFETIMES)).ravel(),
        "plain Numba loop": lambda: plain_boxes.fitness(weights, LIFETIMES, ALPHA, EPSILON),
        "JAX, 1,024 lives, rbg keys": jax_boxes.build(
            weights, ALPHA, EPSILON, batch=1_024, own_generator=False, unroll=1
        ),
        "JAX, 256 lives, own generator, unrolled": jax_boxes.build(
            weights, ALPHA, EPSILON, batch=256, own_generator=True, unroll=4
        ),
    }


def simulation_seconds(workers):
    return orexis.evaluate("boxes", "paper", lifetimes=4 * LIFETIMES, workers=workers).seconds


def rate_of(run):
    """Million steps a CPU second."""
    started = time.process_time()
    return len(run()) * STEPS / (time.process_time() - started) / 1e6


def unconfined_jax(reward):
    """JAX as it comes, with a thread for each core. It sizes its pool once, so this needs a process of its own."""
    weights = load_task("boxes").space.weights(reward)
    run = jax_boxes.build(weights, ALPHA, EPSILON, batch=1_024, own_generator=False, unroll=1)
    return run().mean(), statistics.median(rate_of(run) for _ in range(3))


@numba.njit
def _squared(x, times):
    for _ in range(times):
        x *= x
    return x


def million_cycles_a_second():
    """From a chain of multiplications, which take three cycles each on x86-64."""
    _squared(3, 1)
    started = time.process_time()
    _squared(3, 10**8)
    return 300 / (time.process_time() - started)


def compare(reward, unconfined):
    """Takes turns, so that a busy spell on the machine falls on all alike. CPU time makes it a rate per core."""
    runs = contestants(reward)
    fitness = {name: run() for name, run in runs.items()}  # compiles
    rates = {name: [] for name in runs}
    for _ in range(REPEATS):
        for name, run in runs.items():
            rates[name].append(rate_of(run))
    medians = {name: statistics.median(each) for name, each in rates.items()}
    fitness["JAX, 1,024 lives, default threads"], medians["JAX, 1,024 lives, default threads"] = unconfined
    ours, clock = medians["Orexis"], million_cycles_a_second()
    print(f"\n{'Reward: ' + reward:42}{'M steps/CPU s':>14}{'Cycles a step':>15}{'Orexis is':>11}{'Fitness':>9}")
    for name, rate in medians.items():
        print(f"{name:42}{rate:14.1f}{clock / rate:15.0f}{ours / rate:10.2f}x{fitness[name].mean():9.1f}")


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as other:
        unconfined = {reward: other.apply(unconfined_jax, [reward]) for reward in ("paper", "fitness-based", "simple")}
    # JAX's idle threads spin. Confined to one core, it gets through more steps a CPU second.
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    for each in unconfined.items():
        compare(*each)
    os.sched_setaffinity(0, cores)
    one, two = (statistics.median(simulation_seconds(workers) for _ in range(REPEATS)) for workers in (1, 2))
    print(f"\nTwo threads are {one / two:.2f} times as fast as one.")
    for command in (["--help"], ["evaluate", "boxes", "--lifetimes", "1"]):
        seconds = statistics.median(process_seconds(*command) for _ in range(REPEATS))
        print(f"orexis {' '.join(command)}: {seconds:.2f} s as a whole process")
