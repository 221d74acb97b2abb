"""Worlds of any size for `path_speed.py`."""

from typing import NamedTuple

import numpy as np

import orexis

STEPS = {"north": (-1, 0), "south": (1, 0), "west": (0, -1), "east": (0, 1)}


class Spot(NamedTuple):
    aisle: int
    shelf: int


def warehouse(side):
    """A slippery floor that wraps around, with a parcel on one spot in seven."""

    def drive(spot, action):
        down, right = STEPS[action]
        reached = Spot((spot.aisle + down) % side, (spot.shelf + right) % side)
        return [(0.8, reached, (3 * reached.aisle + reached.shelf) % 7 == 1), (0.2, spot, 0)]

    return orexis.make_world(drive, list(STEPS), Spot(0, 0), name="warehouse", most_states=side**2)


def maze(side):
    """A quarter of it is wall."""
    return "\n".join(map("".join, np.random.default_rng(side).choice(["#", "."], (side, side), p=[0.25, 0.75])))


def orchard(side):
    """A spec in which up to three apples are picked and carried to a barn."""
    rows = ["".join("T" if (row + 2 * column) % 5 == 3 else "." for column in range(side)) for row in range(side)]
    rows[0] = f"SB{rows[0][2:]}"
    return f"""
        objects = {{ tree = "T", barn = "B" }}
        variables = {{ apples = 0, tired = false }}
        world = {{ map = {rows}, slip = 0.1, actions = ["up", "down", "left", "right", "pick"] }}
        rules = [
            {{ action = "pick", at = "tree", when = "not tired", set = {{ apples = "min(apples + 1, 3)" }} }},
            {{ action = "pick", chance = 0.3, set = {{ tired = true }} }},
            {{ at = "barn", fitness = "apples", set = {{ apples = 0, tired = false }} }},
        ]"""


def random_channel(inputs, outputs):
    return np.random.default_rng(0).dirichlet(np.full(outputs, 0.3), inputs)
