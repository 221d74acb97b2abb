"""Worlds from a user's functions and files, the checker, and the command that a report gives."""

import itertools
import json
import shlex
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_tasks import EXAMPLES
from typer.testing import CliRunner

import orexis
from orexis import InputError
from orexis.app.cli.main import app
from orexis.app.reports.fitness_pages import reward_section
from orexis.tasks.catalogue import BUILT_IN

COIN = """
import orexis

def task(heads=0.5, steps=50):
    print("building")
    flip = lambda state, action: [(heads, 1, action == "heads"), (1 - heads, 0, action == "tails")]
    return orexis.make_task(orexis.make_world(flip, ["heads", "tails"], 0), steps=steps, features=["fitness"])
"""


@dataclass(frozen=True)
class Lamp:
    cell: int = 0
    lit: bool = False


def lamp(state, action):
    return [(1, Lamp(1 - state.cell, action == "on"), state.lit)]


def chain(state, action):
    return [(1, min(state + 1, 3), state == 2)]


@pytest.fixture
def coin(tmp_path):
    (tmp_path / "my coin.py").write_text(COIN)
    return tmp_path / "my coin.py"


@pytest.mark.parametrize(
    ("start", "chances"),
    [(0, [1]), ([0, 1, 1], [1 / 3, 2 / 3]), (range(2), [0.5, 0.5]), ({0: 0.2, 1: 0.8}, [0.2, 0.8]), ((0, 1), [1])],
)
def test_a_start_is_a_state_a_list_or_a_dict(start, chances):
    assert orexis.make_world(lambda state, action: [(1, state, 0)], ["a"], start).start.tolist() == chances


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        (lambda state, action: [("there", 1.0, 0)], "doesn't begin with a probability"),
        (lambda state, action: [(1.0, 0, "there")], "doesn't end with a finite number"),
        (lambda state, action: [(1.0, "there")], "three parts"),
        (lambda state, action: [(1.0, "there", 0, False)], "is_terminal"),
        (lambda state, action: (1.0, "there", 0), "single outcome in a list"),
        (lambda state, action: {"there": 1.0}, "not a list of outcomes"),
        (lambda state, action: None, "gave None"),
        (lambda state, action: [(1.0, ["there"], 0)], "isn't hashable"),
        (lambda state, action: [(0.5, "here", 0), (0.4, "there", 0)], "sum to 0.9"),
        (lambda state, action: ((1 / n, "here", 0) for n in (1, 0)), r"ZeroDivisionError at line \d+ of test_specs_py"),
        (lambda state, action: ((0.5, "here", 0) for _ in itertools.count()), "never end"),
    ],
)
def test_a_mistake_in_the_rules_names_the_state_and_the_action(rules, cause):
    with pytest.raises(InputError, match=rf"'jump' in state 'here'.*{cause}"):
        orexis.make_world(rules, ["jump"], "here")


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: orexis.make_world(lambda s, a: [(1, s + 1, 0)], ["a"], 0, most_states=50), "'a' in state 49"),
        (lambda: orexis.make_world(lambda s, a: [(1, s + s, 0)], ["a"], "x"), "'a' in state 'xxx.*keeps growing"),
        (lambda: orexis.make_world(chain, ["a"], 0, observe=lambda state: [state]), "state 0, the observation"),
        (lambda: orexis.make_world(chain, ["a"], 0, is_terminal=lambda state: state.done), "is_terminal raised Attr"),
        (lambda: orexis.make_world(chain, 2, 0), "list of 1 to"),
        (lambda: orexis.make_world(chain, ["a"], [[0, 0]]), "start state .* hashable"),
        (lambda: orexis.make_task(chain), "come from orexis.make_world"),
        (lambda: orexis.make_task(orexis.make_world(chain, ["a"], 0), features=[orexis.Novelty]), "features.1"),
        (
            lambda: orexis.make_task(orexis.make_world(chain, ["a"], 0), unseen=orexis.make_world(chain, ["b"], 0)),
            "same",
        ),
        (lambda: orexis.evaluate(orexis.make_world(chain, ["a"], 0)), "make_task"),
        (lambda: orexis.load_task("boxes", {"reward.feature": []}), "Did you mean 'reward.features'"),
    ],
)
def test_a_mistake_in_building_is_named(build, cause):
    with pytest.raises(InputError, match=cause):
        build()


@pytest.mark.parametrize(
    ("code", "cause"),
    [("x = 1", "no `task`"), ("task = 1", "make_task"), ("\n1 / 0", "ZeroDivisionError at line 2"), ("def", "line 1")],
)
def test_a_faulty_file_is_named(tmp_path, code, cause):
    (tmp_path / "mine.py").write_text(code)
    run = CliRunner().invoke(app, ["check", str(tmp_path / "mine.py")])
    assert (run.exit_code, "mine.py" in run.stderr, cause in run.stderr) == (2, True, True)


def test_a_dataclass_has_named_parts():
    world = orexis.make_world(lamp, ["off", "on"], Lamp())
    task = orexis.make_task(world, steps=3, features=[{"kind": "table", "parts": "lit"}])
    assert task.space.names == ["lit", "not lit"]
    assert orexis.load_task(task, {"agent.sees": ["cell"]}).sizes.observations == 2
    assert orexis.capacity(world, 1).to_dict()["worlds"][0]["states"][0]["state"] == {"cell": 0, "lit": False}


def test_a_final_state_needs_no_parts():
    def rules(state, action):
        return [(1, "done", 1)] if state.lit else lamp(state, action)

    world = orexis.make_world(rules, ["off", "on"], Lamp(), is_terminal=lambda state: state == "done")
    features = [{"kind": "table", "parts": "lit"}, {"kind": "condition", "when": "cell == 1"}]
    found = orexis.check(orexis.make_task(world, features=features, agent=orexis.QLearning(sees=("lit",))))
    assert (found.can_be_paid, found.task.sizes.observations) == ((True,) * 4, 3)


def test_probabilities_may_have_single_precision():
    chances = np.float32([0.1, 0.2, 0.7])
    world = orexis.make_world(lambda state, action: zip(chances, range(3), [0] * 3, strict=True), ["a"], 0)
    assert world.phases[0].probability[:3].sum() == pytest.approx(1, abs=1e-15)


def test_a_path_is_taken_wherever_a_world_is(coin):
    steps = {"observations": (1, 2), "actions": (2, 3)}
    value = orexis.plasticity(coin, **steps).value
    assert value > 0
    assert orexis.plasticity(orexis.Interaction(None, coin), **steps).value == value
    assert orexis.profile(coin, **steps).plasticity.value == value
    assert orexis.plasticity(orexis.Interaction(lambda history: [0.5, 0.5], coin), **steps).value == pytest.approx(0)
    assert orexis.capacity(coin, 1).value == pytest.approx(0, abs=1e-6)
    assert len(orexis.record(coin, lifetimes=2)) == 100


def test_named_rewards_outlive_a_change_of_features():
    space = orexis.load_task("hungry-thirsty", features=["novelty", "table", "shaping"]).space
    assert space.weights("paper").tolist() == [0, -0.05, -0.01, 1, 0.5, 0, 0, 0, 0]
    assert orexis.load_task("foraging", features=["own", "surprise"]).space.fitness_only == [[1, 0, 0]]
    assert list(orexis.load_task("hungry-thirsty", features=["fitness"]).space.named) == ["fitness"]


def test_an_agent_given_whole_is_still_tuned():
    task = orexis.load_task("bandit", {"agent.epsilon": 0.2}, agent=orexis.Sarsa(alpha=0.7))
    assert (task.agent.kind, task.agent.alpha, list(task.tunable)) == ("sarsa", 0.7, ["alpha"])


def test_the_reports_command_repeats_the_result(coin):
    features = ["table", {"kind": "condition", "action": "arm 1", "name": 'it\'s "one"'}]
    for world, reward, changes in [
        (coin, "fitness", {"world.heads": np.float64(0.8), "agent.alpha": 0.4}),
        (EXAMPLES / "booth2023.toml", "paper", {"definitions.thirst": 0.3, "world.episodes": 9, "agent.gamma": 0.9}),
        (orexis.load_task("bandit", {"world.arms": (0.2, 0.9)}), [-0.1, 1, 0.3], {"reward.features": features}),
    ]:
        result = orexis.evaluate(world, reward, lifetimes=20, seed=3, settings=changes)
        (line,) = reward_section("", result).code.values()
        command = shlex.split(line.replace("\\\n", ""))
        assert (
            json.loads(CliRunner().invoke(app, [*command[1:], "--json"]).stdout)["fitness"] == result.fitness.to_dict()
        )


def test_no_command_is_given_for_what_was_built_in_python():
    bandit = orexis.load_task("bandit")
    for task in (
        orexis.make_task(bandit.family.worlds, steps=5, features=["fitness"], name="bandit"),
        orexis.load_task("bandit", features=[orexis.Fitness()]),
        orexis.load_task("bandit", agent=orexis.QLearning()),  # which sees all, as no setting can say
        replace(bandit, family=orexis.load_task("bandit", {"world.steps": 5}).family),
    ):
        assert not reward_section("", orexis.evaluate(task, lifetimes=2)).code


WORLD_FILES = sorted({*EXAMPLES.glob("*.toml"), *EXAMPLES.glob("*.py")} - {EXAMPLES / "organisms.toml"})


@pytest.mark.parametrize("world", [*BUILT_IN, *WORLD_FILES], ids=lambda each: str(each)[-14:])
def test_every_built_in_world_and_example_passes_the_check(world):
    found = orexis.check(world)
    assert found.warnings == ()
    assert json.loads(found.to_json())["most_fitness"] > 0
    assert "No problems found." in repr(found)


@pytest.mark.parametrize("name", ["boxes", "boxes-constant", "hungry-thirsty"])
def test_unseen_layouts_earn_fitness_away_from_the_corners(name):
    for world in (unseen := orexis.load_task(name).family.unseen()):
        phase = world.phases[-1]
        cells = {world.states[each].cell for each in phase.next_state[phase.fitness > 0]}
        assert cells
        assert cells.isdisjoint(itertools.product((0, 5), repeat=2))
    assert len(unseen) == 5


def drawn(count=itertools.count()):  # noqa: B008
    return next(count) % 3


@pytest.mark.parametrize(
    ("rules", "options", "life", "warning"),
    [
        (chain, {}, {}, "never earn fitness again from 1 state, such as 3"),
        (chain, {}, {"episode_steps": 2}, "no fitness can be reached"),
        (chain, {"is_terminal": lambda state: state == 4}, {"episode_steps": 9}, "no terminal state"),
        ({1: chain, 10: chain}, {}, {"steps": 9, "episode_steps": 9}, "from step 10 never apply"),
        (lambda state, action: [(1, 0, 1 + drawn())], {}, {}, "for 'a' in state 0, the rules gave"),
        (lambda state, action: [(1, 0, 1)], {"observe": lambda state: drawn()}, {}, "observe gave two answers"),
        (lambda state, action: [(1, 0.0, 1)], {}, {}, "(probability, next state, fitness)"),
    ],
)
def test_the_check_warns(rules, options, life, warning):
    (found,) = orexis.check(orexis.make_task(orexis.make_world(rules, ["a"], 0, **options), **life)).warnings
    assert warning in found


def test_the_check_finds_what_a_spec_never_uses():
    found = orexis.check(EXAMPLES / "key-and-door.toml", settings={"rules.1.when": False})
    assert found.warnings[:3] == ("rules.1 never fires.", "rules.3 never fires.", "rules.4 never fires.")
    assert "objects.goal can't be reached" in found.warnings[3]
    assert found.can_be_paid == (False, True, True, False)


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([9, 700]), st.sampled_from([None, 4, 7]), st.integers(0, 2), st.booleans())
def test_the_most_fitness_is_that_of_plain_backward_induction(seed, steps, limit, tests, can_end):
    rng, tests, change = np.random.default_rng(seed), tests if limit else 0, steps // 3
    chances, paid = rng.dirichlet([0.3] * 3, (2, 3, 2)), rng.normal(size=(2, 3, 2, 3))

    def outcomes(phase, state, action):
        return zip(chances[phase, state, int(action)], range(3), paid[phase, state, int(action)], strict=True)

    @cache
    def episode(phase, state, left):
        if left == 0 or (can_end and state == 2):
            return 0
        return max(sum(p * (f + episode(phase, s, left - 1)) for p, s, f in outcomes(phase, state, a)) for a in "01")

    worth = dict.fromkeys(itertools.product(range(3), range(limit or 1)), 0.0)
    for t in range(steps, 0, -1):
        phase, earns = int(t >= change), not tests
        afresh = worth[0, 0] + (tests and tests * episode(phase, 0, limit))
        onward = {
            (s, age): afresh if age + 1 == limit or (can_end and s == 2) else worth[s, age + bool(limit)]
            for s, age in worth
        }
        worth = {
            (state, age): max(
                sum(p * (earns * f + onward[s, age]) for p, s, f in outcomes(phase, state, a)) for a in "01"
            )
            for state, age in worth
        }
    rules = {1: lambda *given: outcomes(0, *given), change: lambda *given: outcomes(1, *given)}
    world = orexis.make_world(rules, ["0", "1"], 0, is_terminal=lambda state: can_end and state == 2)
    task = orexis.make_task(world, steps=steps, episode_steps=limit, test_episodes=tests)
    assert orexis.check(task).most_fitness == pytest.approx(worth[0, 0], rel=1e-6)


def test_the_most_fitness_is_left_out_while_it_is_still_on_its_way(monkeypatch):
    monkeypatch.setattr("orexis.simulation.checks.ceiling._MOST_WORK", 3_000_000)
    road = orexis.make_world(lambda place, action: [(1, min(place + 1, 900), place == 900)], ["on"], 0)
    assert orexis.check(road).most_fitness is None
