import json
import random
from typing import NamedTuple

import numpy as np
import pytest

import orexis

SIDES = ["heads", "tails"]
LUCK = random.Random(0)
BOTH = dict.fromkeys(["matcher", "hider"], SIDES)


def pennies(state, actions):
    won = 1 if actions[0] == actions[1] else -1
    return [(1, actions, (won, -won))]


PENNIES = orexis.make_game(pennies, BOTH, ("heads", "heads"), name="pennies")


def biased(chance):
    return lambda seen: {"heads": chance, "tails": 1 - chance}


def agree(first, second):
    """Within about four standard errors."""
    second = second if isinstance(second, orexis.Estimate) else orexis.Estimate(second, second, second)
    return abs(first.value - second.value) <= np.hypot(first.high - first.low, second.high - second.low)


class Track(NamedTuple):
    place: int = 0
    wind: bool = False


def track(prize):
    """A walker between two others. The three have 3, 2 and 4 actions, so a mix-up of places shows."""

    def rules(state, actions):
        gust, step, toll = actions
        place = max(state.place + (1 if step == "on" else -1) - (gust == "gale"), 0)
        yield 0.8, Track(place, gust != "calm"), (gust == "gale", prize * (place == 3) - int(toll) / 10, int(toll))
        yield 0.2, state, [0, 0, 0]

    return rules


TRACK = orexis.make_game(
    {1: track(1), 151: track(3)},
    {"weather": ["calm", "breeze", "gale"], "walker": ["back", "on"], "keeper": list("0123")},
    {Track(): 0.7, Track(1): 0.3},
    observe={"weather": lambda state: state.wind, "walker": lambda state: state.place},
    is_terminal=lambda state: state.place == 3,
)
OTHERS = {
    "weather": lambda wind: ["calm", "gale"] if wind else {"calm": 0.7, "breeze": 0.3},
    "keeper": {1: lambda state: str(state.place + 1), 78: lambda state: "0"},
}


def test_mixed_strategies_earn_their_closed_form():
    found = orexis.play(PENNIES, {"matcher": biased(0.9), "hider": biased(0.3)}, steps=1_000, lifetimes=400)
    each = (2 * 0.9 - 1) * (2 * 0.3 - 1)
    assert agree(found.fitness["matcher"], 1_000 * each)
    assert found.earned["matcher"][:, -1].var() == pytest.approx(1_000 * (1 - each**2), rel=0.25)
    assert (found.earned["matcher"] == -found.earned["hider"]).all()


@pytest.mark.parametrize("learner", ["matcher", "hider"])
def test_a_learner_exploits_a_constant_player_but_for_its_exploration(learner):
    players = dict.fromkeys(BOTH, lambda seen: "tails") | {learner: orexis.QLearning(gamma=0, epsilon=0.2)}
    assert agree(orexis.play(PENNIES, players, steps=2_000).rate(learner, after=1_000), 0.8)


def test_two_learners_come_to_defect_and_one_seed_gives_one_result():
    pay = {"cc": (3, 3), "cd": (0, 5), "dc": (5, 0), "dd": (1, 1)}
    game = orexis.make_game(lambda state, moves: [(1, 0, pay["".join(moves)])], dict.fromkeys("ab", ("c", "d")), 0)
    players = {
        "a": orexis.QLearning(gamma=0, alpha=0.01, epsilon=0.6),
        "b": orexis.Planner(gamma=0, epsilon=0.4),
    }
    found, again, other = (
        orexis.play(game, players, steps=20_000, lifetimes=lifetimes, workers=workers, seed=seed)
        for lifetimes, workers, seed in [(60, 3, 0), (40, 1, 0), (40, 1, 1)]
    )
    chances = np.outer([0.3, 0.7], [0.2, 0.8]).ravel()
    for name, expected in zip("ab", chances @ np.array([*pay.values()]), strict=True):
        assert agree(found.rate(name, after=10_000), expected)
        assert (found.earned[name][:40] == again.earned[name]).all()
        assert (other.earned[name] != again.earned[name]).any()


def test_a_learner_earns_in_play_what_it_does_in_its_own_world():
    agent, reward = "q-learning", [0.3, -0.2, 2]
    task = orexis.make_task(TRACK.world("walker", OTHERS), steps=300, episode_steps=7, agent=agent)
    alone = orexis.evaluate(task, reward, lifetimes=2_000)
    options = {"steps": 300, "episode_steps": 7, "lifetimes": 2_000}
    found = orexis.play(TRACK, OTHERS | {"walker": agent}, rewards={"walker": reward}, **options)
    assert all(agree(found.curves["walker"][step], alone.curve[step]) for step in (3, 75, 150, 300))
    assert not agree(found.fitness["walker"], orexis.evaluate(task, [1, 0, 0], lifetimes=2_000).fitness)


def test_a_game_of_one_is_a_world():
    def arms(state, actions):
        chance = {"left": 0.4, "right": 0.7}[actions[0]]
        return [(chance, 0, (1,)), (1 - chance, 0, (0,))]

    task = orexis.load_task("bandit", {"world.steps": 50})
    game = orexis.make_game(arms, {"one": ["left", "right"]}, 0)
    found = orexis.play(game, {"one": task.agent.model_copy(update={"sees": None})}, steps=50, lifetimes=20_000)
    alone = orexis.evaluate(task, lifetimes=20_000)
    assert agree(found.fitness["one"], alone.fitness)
    assert found.earned["one"][:, -1].std() == pytest.approx(alone.fitness_by_lifetime.std(), rel=0.04)


def test_a_players_world_has_the_exact_mixture_of_the_others_choices():
    world = TRACK.world("walker", OTHERS)
    assert [phase.first_step for phase in world.phases] == [1, 78, 151]
    for step, toll, prize in [(77, -0.3, 1), (78, 0, 1), (151, 0, 3)]:
        phase = world.phase_at(step)
        own = phase.row == 2 * world.states.index(Track(2, True)) + 1
        found = zip(phase.next_state[own], phase.fitness[own], phase.probability[own], strict=True)
        expected = {(Track(2, True), 0): 0.2, (Track(3, False), prize + toll): 0.4}
        expected[Track(2, True), toll] = expected.get((Track(2, True), toll), 0) + 0.4
        assert {(world.states[s], f): p for s, f, p in found} == pytest.approx(expected)
    assert world.percepts == (0, 1, 2, 3)
    assert not orexis.check(orexis.make_task(world)).to_dict()["warnings"]


def test_a_players_world_keeps_only_what_can_be_reached_unless_told():
    assert len(PENNIES.world("matcher", {"hider": lambda seen: "heads"}).states) == 2
    world = PENNIES.world("matcher", {"hider": lambda seen: seen[0]}, start=PENNIES.states)
    assert orexis.capacity(world, 2).worlds[0].states == dict.fromkeys(PENNIES.states, 2.0)
    ends = TRACK.world("walker", OTHERS, start=TRACK.states)
    assert {ends.states[i] for i in np.flatnonzero(ends.start)} == {x for x in TRACK.states if x.place < 3}


def test_a_change_of_policy_comes_at_its_step_and_leaves_the_others_luck():
    hider = {1: lambda seen: "heads", 138: lambda seen: "tails", 9_999: biased(0.5)}
    found = orexis.play(PENNIES, {"matcher": lambda seen: "heads", "hider": hider}, steps=1_000, lifetimes=1)
    assert (found.rate("matcher", until=137).value, found.rate("matcher", after=137).value) == (1, -1)
    assert found.states()[0][136:138] == [("heads", "heads"), ("heads", "tails")]
    first, second = (
        orexis.play(PENNIES, {"matcher": other, "hider": biased(0.5)}, steps=50).log("hider").to_columns()["action"]
        for other in (biased(0.2), "q-learning")
    )
    assert (first == second).all()


def test_logs_are_of_the_lives_that_were_scored():
    options = {"steps": 200, "episode_steps": 5, "lifetimes": 3, "rewards": {"walker": [2, -1, 0]}}
    found = orexis.play(TRACK, OTHERS | {"walker": "q-learning"}, **options)
    walker, keeper = found.log("walker").to_columns(), found.log("keeper", "weather", "walker").to_columns()
    assert walker["fitness"].reshape(3, -1).sum(axis=1) == pytest.approx(found.earned["walker"][:, -1])
    assert walker["reward"] == pytest.approx(2 * walker["fitness"] - 1)
    assert list(walker["observation"]) == [str(state.place) for life in found.states() for state in life]
    assert [each.split(" / ")[1] for each in keeper["observation"]] == list(walker["action"])
    paid = keeper["fitness"] > 0
    assert (keeper["action"][paid].astype(int) == keeper["fitness"][paid]).all()
    assert paid.any()
    cue = found.log("keeper", given="walker").to_columns()["cue"]
    assert list(cue) == list(np.where(walker["step"] == 1, "(none yet)", np.roll(walker["action"], 1)))
    is_last = (walker["observation"] == "3") | (walker["step"] == 5)
    assert (is_last.reshape(3, -1)[:, :-1] == (walker["step"] == 1).reshape(3, -1)[:, 1:]).all()


def test_one_players_empowerment_is_the_others_plasticity():
    def copies(last):
        return {side: 0.9 if side == last[0] else 0.1 for side in SIDES}

    found = orexis.play(PENNIES, {"matcher": biased(0.5), "hider": copies}, steps=2_000, lifetimes=3)
    one, other = (
        orexis.measure(found.log(*pair), simultaneous=True, control=False)
        for pair in (("matcher", "hider"), ("hider", "matcher"))
    )
    assert one.empowerment.value == pytest.approx(other.plasticity.value, abs=1e-3)
    assert agree(one.empowerment, 0.531004)  # a binary symmetric channel
    assert max(one.plasticity.value, other.empowerment.value) < 0.005


@pytest.mark.parametrize("lifetimes", [1, 5])
def test_a_result_is_reported(lifetimes, tmp_path):
    found = orexis.play(PENNIES, {"matcher": "q-learning", "hider": biased(0.5)}, steps=7, lifetimes=lifetimes)
    assert "<img" in orexis.write_report(found, tmp_path).read_text(encoding="utf-8")
    matcher, hider = json.loads((tmp_path / "result.json").read_text(encoding="utf-8"))["players"]
    assert (matcher["agent"]["kind"], matcher["reward"], hider["agent"]) == ("q-learning", [1], None)
    assert matcher["fitness"]["value"] == -hider["curve"][-1]["fitness"]["value"]


def giving(outcomes):
    return lambda: orexis.make_game(lambda state, actions: outcomes, BOTH, 0)


def playing(hider, **options):
    return lambda: orexis.play(PENNIES, {"matcher": biased(0.5), "hider": hider}, **{"steps": 10} | options)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (giving([(1, 0, 1)]), "'matcher: heads, hider: heads' in state 0, an outcome must end with a tuple"),
        (giving([(1, 0, (1, 2, 3))]), "for each player"),
        (giving([(1, 0, (1, np.nan))]), "finite"),
        (giving([(1, 0, {0: 1, 1: 2})]), "for each player"),
        (giving([(0.5, 0, (1, 2))]), "sum to 1"),
        (giving([(1, 0)]), "three parts"),
        (giving((1, (0, 0, 0), (1, 2))), "single outcome in a list"),
        (giving(None), "gave None"),
        (lambda: orexis.make_game("rules", BOTH, 0), "are a function"),
        (lambda: orexis.make_game(pennies, ["a", "b"], 0), "dict from each one's name"),
        (lambda: orexis.make_game(pennies, {"a": SIDES, "b": "ht"}, 0), "players.b: The actions"),
        (lambda: orexis.make_game(pennies, dict.fromkeys(map(str, range(40)), SIDES), 0), "most is 1,000"),
        (lambda: orexis.make_game(pennies, BOTH, 0, observe={"hidr": str}), "Did you mean 'hider'"),
        (lambda: orexis.make_game(pennies, BOTH, 0, observe=str), "dict by player"),
        (lambda: orexis.make_game(pennies, BOTH, 0, observe={"hider": 3}), "observe.hider"),
        (lambda: orexis.make_game(pennies, BOTH, 0, observe={"hider": lambda state: []}), "hashable"),
        (lambda: orexis.play("bandit", {}), "make_game"),
        (lambda: orexis.play(PENNIES, {"matcher": "random"}), "none for hider"),
        (playing("heads"), "hider: Unknown kind of agent"),
        (playing(orexis.QLearning), "not its class"),
        (playing({5: biased(0.5)}), "begins at step 1"),
        (playing({"heads": 1.0}), "function of what it sees"),
        (playing(lambda seen: "edge"), "names 'edge'"),
        (playing(lambda seen: 0), "policy gave 0"),
        (playing(lambda seen: []), "policy gave"),
        (playing(biased(1.5)), "sum to 1"),
        (playing(biased(np.nan)), "sum to 1"),
        (playing(lambda seen: LUCK.choices(SIDES, [9, 1])[0]), "can't draw random numbers"),
        (playing(lambda seen: seen[5]), "IndexError at line"),
        (playing(biased(0.5), rewards={"hider": [1, 0, 0]}), "no use for a reward"),
        (playing("q-learning", rewards={"hider": [1]}), "needs 3 weights"),
        (playing(biased(0.5), steps=0), "number of steps"),
        (lambda: playing(biased(0.5))().rate("hider", after=10), "to a later one"),
        (lambda: playing(biased(0.5))().log("nobody"), "Unknown player"),
        (lambda: PENNIES.world("matcher", {}), "each other player"),
        (lambda: PENNIES.world("matcher", {"hider": "q-learning"}), "fixed policy"),
        (lambda: PENNIES.world("matcher", {"hider": biased(1)}, start=7), "never reaches"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(orexis.InputError, match=words):
        call()


@pytest.mark.parametrize("command", [orexis.search, orexis.check, lambda game: orexis.capacity(game, 1)])
def test_a_command_for_one_agent_says_how_to_get_a_players_world(command):
    game = orexis.make_game(lambda state, actions: [(1, state, (0, 0))], {"Ann": ["wait"], "Bob": ["wait"]}, 0)
    with pytest.raises(orexis.InputError, match=r"game\.world"):
        command(game)
