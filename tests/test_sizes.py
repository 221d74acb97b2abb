"""Large and lopsided inputs, which must cost no more than they need or be refused at once."""

import json
import math
import tracemalloc
from typing import NamedTuple

import numpy as np
import pytest

import orexis
from orexis.measures.profiles import simulation
from orexis.searches import confirming


class At(NamedTuple):
    cell: tuple[int, int]


def spec(tmp_path, text):
    (path := tmp_path / "spec.toml").write_text(text, encoding="utf-8")
    return path


def test_one_state_that_leads_anywhere_does_not_widen_the_others():
    size = 2_000

    def rules(state, action):
        if state == 0:  # each action leads to its own half of the states
            return [(2 / size, reached, 0) for reached in range(action == "b", size, 2)]
        return [(1, state if action == "a" else state - 1, 0)]

    world = orexis.make_world(rules, ["a", "b"], 0)
    orexis.capacity("..\n..", 1, feedback=True)  # compiles
    tracemalloc.start()
    found = orexis.capacity(world, 3, feedback=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.lowest, found.highest) == pytest.approx((3, 3))  # the next state always reveals the action
    assert peak < 8 * size**2 / 4


def test_a_large_maze_has_the_same_json_without_indents():
    found = orexis.capacity("\n".join(["." * 101] * 100), 2)
    assert json.loads(text := found.to_json()) == found.to_dict()
    assert "\n" not in text
    assert (found.lowest, found.highest) == pytest.approx((math.log2(6), math.log2(13)))


@pytest.mark.parametrize(
    ("drawing", "message"),
    [
        pytest.param("\n".join(["." * 1_001] * 1_000), "not 1,001,000", id="too many cells"),
        pytest.param(" #" * 10_000 + "\n#" * 10_000, "at most 1,000,000", id="too many once it is padded"),
        pytest.param("+--+\n", "not 0", id="a wall alone"),
    ],
)
def test_a_maze_of_the_wrong_size_is_refused(drawing, message):
    with pytest.raises(orexis.InputError, match=message):
        orexis.capacity(drawing, 1)


def test_cells_too_far_apart_make_no_map():
    world = orexis.make_world(lambda state, action: [(1, state, 0)], ["wait"], [At((0, 0)), At((10**6, 10**6))])
    assert orexis.capacity(world, 1).to_dict()["worlds"][0]["map"] == []


def test_probabilities_in_single_precision_are_not_taken_for_random_draws():
    chances = np.float32([0.1, 0.2, 0.7])
    world = orexis.make_world(lambda state, action: [(p, i, 1) for i, p in enumerate(chances)], ["go"], 0)
    assert orexis.check(world).warnings == ()


def test_rules_that_change_are_found_in_the_last_of_many_states():
    asked = []

    def rules(state, action):
        asked.append(state)
        return [(1, (state + 1) % 500, 1 + (state == 499 and len(asked) > 1_000))]

    (warning,) = orexis.check(orexis.make_world(rules, ["a", "b"], 0)).warnings
    assert "in state 499, the rules gave" in warning


def test_the_distance_to_a_place_is_that_to_its_nearest_cell(tmp_path):
    text = 'world.map = ["T....", ".....", "...TT"]\nobjects.tree = "T"\nrules = [{fitness = "distance(cell, tree)"}]'
    (world,) = orexis.load_task(spec(tmp_path, text)).family.worlds
    cells = [world.states[each].cell for each in world.phases[0].next_state]
    nearest = [[0, 1, 2, 2, 2], [1, 2, 2, 1, 1], [2, 2, 1, 0, 0]]
    assert world.phases[0].fitness.tolist() == [nearest[row][column] for row, column in cells]


def test_too_few_spots_are_found_without_trying_every_deal(tmp_path):
    objects = 'objects = { a = { among = "?", count = 20 }, b = { among = "?", count = 21 } }'
    with pytest.raises(orexis.InputError, match="too few marked spots"):
        orexis.load_task(spec(tmp_path, f'world.map = "{"?" * 40}"\n{objects}'))


@pytest.mark.parametrize(("dimensions", "worlds"), [(1_000, 1), (1, list(range(1, 1_001)))])
def test_a_field_that_would_not_fit_in_memory_is_refused(dimensions, worlds):
    parameters = {f"w{i}": (-1, 1) for i in range(dimensions)}
    with pytest.raises(orexis.InputError, match="at most 200,000 candidates"):
        orexis.Searcher(parameters, 10**8, method="race", worlds=worlds, candidates=10**7)


def test_a_learner_too_large_to_profile_is_left_out_and_the_result_says_so(monkeypatch):
    monkeypatch.setattr(confirming, "_MOST_PROFILED", 8)
    found = orexis.search("bandit", budget=10, lifetimes=6, settings={"world.steps": 20})
    assert found.best.profile is None
    assert found.explanation.ablation is not None
    assert "orexis profile" in repr(found)


def test_the_trials_that_are_left_over_go_to_the_winner():
    searcher = orexis.Searcher({"bonus": (-1, 1)}, 10)
    for trial in searcher:
        searcher.tell(trial, -abs(trial.params["bonus"] - 0.3))
    assert trial.params == searcher.best


@pytest.mark.parametrize("episode_steps", [None, 5])
def test_restarts_are_counted_before_they_are_built(episode_steps, monkeypatch):
    def rules(state, action):
        return [(0.5, state, 0), (0.5, state + 1, 1)]

    world = orexis.make_world(rules, ["go"], [0, 1, 2], is_terminal=lambda state: state == 3)
    task = orexis.make_task(world, episode_steps=episode_steps)
    # Of seven outcomes, two end an episode, and on its last step all do. Each of those leads to three starts.
    count = 5 + 2 * 3 + 7 * 3 * bool(episode_steps)
    monkeypatch.setattr(simulation, "MOST_OUTCOMES", count)
    assert len(simulation.Simulation(task, np.zeros(3)).dynamics[0].tables.outcomes) == count
    monkeypatch.setattr(simulation, "MOST_OUTCOMES", count - 1)
    with pytest.raises(orexis.InputError, match="With its restarts"):
        orexis.profile(task)
