"""The noisy maze at 5 steps, on one core, beside dit's `channel_capacity` on the same channels."""

import time

import numpy as np
from dit.algorithms.channelcapacity import channel_capacity as dit_capacity
from threadpoolctl import threadpool_limits

import orexis
from orexis.worlds.builtin.mazes import MAZE

STEPS, NOISE = 5, 0.2
TIGHT = {"rtol": 1e-9, "atol": 1e-9}


def channels():
    """For each cell, a row for every sequence of actions. Built here, so that they check Orexis's own."""
    cells, grid = MAZE.cells(), MAZE.grid()
    moves = ["up", "down", "left", "right", "stay"]
    exact = np.array([np.eye(len(cells))[[cells.index(grid[c].get(move, c)) for c in cells]] for move in moves])
    noisy = (1 - NOISE) * exact + NOISE * exact.mean(axis=0)
    for cell, ends in zip(cells, np.eye(len(cells))[:, None], strict=True):
        for _ in range(STEPS):
            ends = np.vstack(ends @ noisy)
        yield cell, ends[:, ends.any(axis=0)]


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def whole_map():
    return orexis.capacity("maze", STEPS, settings={"world.noise": NOISE}, workers=1).worlds[0].cells


if __name__ == "__main__":
    given = dict(channels())
    whole_map()  # compiles
    with threadpool_limits(1):
        contestants = {
            "orexis.capacity": timed(whole_map),
            "orexis.channel_capacity": timed(lambda: {c: orexis.channel_capacity(x).value for c, x in given.items()}),
            "dit, as it comes": timed(lambda: {c: dit_capacity(x)[0] for c, x in given.items()}),
            "dit, run for longer": timed(lambda: {c: dit_capacity(x, **TIGHT)[0] for c, x in given.items()}),
        }
    theirs, their_seconds = contestants["dit, run for longer"][0], contestants["dit, as it comes"][1]
    for name, (found, seconds) in contestants.items():
        gaps = [found[cell] - theirs[cell] for cell in given]
        print(f"{name:24}{seconds:7.2f} s{their_seconds / seconds:7.1f} times dit; above its longer run by", end=" ")
        print(f"{min(gaps):.1e} to {max(gaps):.1e} bits")
