import numpy as np
import plain_boxes
import pytest
from small_tasks import corridor

from orexis import InputError
from orexis.simulation.compiled.engine import Engine
from orexis.tasks.builtin import load_task
from orexis.tasks.catalogue import BUILT_IN
from orexis.worlds.builtin.boxes import FOUR_ROOMS
from orexis.worlds.tabulate import tabulate
from orexis.worlds.world import Family, Life


def test_the_drawn_walls_are_those_of_the_hand_written_loop():
    for (row, column), moves in FOUR_ROOMS.items():
        expected = [divmod(cell, 6) for cell in plain_boxes.MOVES[6 * row + column]]
        assert [moves[move] for move in ("up", "down", "right", "left")] == expected


def test_five_of_the_boxes_weights_can_never_fire():
    # Two boxes are never half-open at once, and eating leaves a box open and the other not half-open.
    assert np.flatnonzero(~Engine(load_task("boxes")).can_fire).tolist() == [3, 6, 7, 9, 10]


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name != "foraging"])  # which pays a step later
def test_fitness_only_rewards_depend_on_fitness_alone(name):
    task = load_task(name)
    tables = Engine(task).tables
    fitness = tables.events["fitness"]
    assert (tables.features @ task.space.weights("fitness") == fitness).all()
    for direction in task.space.fitness_only:
        assert len(set(zip(fitness, tables.features @ direction, strict=True))) == len(set(fitness))


@pytest.mark.parametrize("outcomes", [[(0.5, 0, 0)], [(1.5, 0, 0), (-0.5, 0, 0)], [], [(float("nan"), 0, 0)]])
def test_outcomes_must_be_a_distribution(outcomes):
    with pytest.raises(InputError, match=r"'jump'.*sum to 1"):
        tabulate("w", ["jump"], {0: 1.0}, {1: lambda state, action: outcomes})


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: tabulate("w", ["a"], {0: 0.5}, {1: lambda s, a: [(1, 0, 0)]}), "start probabilities"),
        (lambda: tabulate("w", ["a"], {0: 1}, {2: lambda s, a: [(1, 0, 0)]}), "begin at step 1"),
        (lambda: tabulate("w", ["a"], {0: 1}, {1: lambda s, a: [(1, 0, np.inf)]}), "finite"),
        (lambda: corridor(length=0), "terminal"),
        (lambda: Life(10, test_episodes=1), "episode_steps"),
        (lambda: Family((corridor(),), Life(10), (1, 2)), "weights"),
        (lambda: Family((corridor(), corridor()), Life(10)), "name of its own"),
    ],
)
def test_an_unsound_world_is_refused(build, cause):
    with pytest.raises(InputError, match=cause):
        build()
