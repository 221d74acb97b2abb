"""Outside learners: how a life is scored, and a search that is thrifty, survives failures and resumes."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import gymnasium
import knob
import numpy as np
import pytest
from knob import PEAK, hill, knob_task, noted_hill, weight_in
from typer.testing import CliRunner

import orexis
from orexis import InputError
from orexis.app.cli.main import app
from orexis.simulation.outside import watched_workers
from orexis.simulation.outside.life import Outcome, seed_of

TESTS = Path(__file__).parent
SMALL = {"budget": 24, "lifetimes": 3}


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def started(code):
    paths = os.pathsep.join([str(TESTS), *sys.path])
    code = f"import orexis; from knob import *; from functools import partial; from pathlib import Path; {code}"
    return subprocess.Popen([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": paths})


def test_a_policy_is_scored_on_fitness_that_its_learner_is_never_paid():
    def learner(env, seed):
        env.reset()
        assert env.step(1)[1:] == (0.25, False, False, {"prize": 5})
        return lambda observation: observation == 0  # action 1, and then 0

    found = orexis.evaluate(knob_task(learner, fitness="prize"), [1, 0.25], lifetimes=2, workers=1)
    assert (found.fitness, found.steps, found.failures) == (orexis.Estimate(5, 5, 5), 2, [])


def test_without_test_episodes_the_training_is_scored_and_can_be_recorded():
    def learner(env, seed, steps):
        for _ in range(steps // 2):
            env.reset()
            env.step(env.action_space.sample())
            env.step(1)

    task = knob_task(learner, fitness="prize", steps=600, test_episodes=0)
    found, log = orexis.evaluate(task, lifetimes=2, workers=1), orexis.record(task, lifetimes=2, workers=1)
    assert (len(log), log.subject.labels, found.steps) == (1200, ("0", "1"), 1200)
    assert [np.nansum(log.extras["fitness"][rows]) for rows in log.subjects()] == list(found.fitness_by_lifetime)
    assert np.array_equal(log.extras["reward"][~log.resets], 5 * log.action.symbols.values()[~log.resets].astype(int))
    # The observation copies the action, which is a fair coin on every other step.
    assert 0.35 < orexis.measure(log).empowerment.value < 0.55


def test_each_kind_of_fault_costs_its_own_life_alone():
    seeds = [seed_of(0, i, is_fresh=True) for i in range(2 * len(knob.FAULTS))]
    task = knob_task(partial(knob.faulty, seeds[::2]))
    found = orexis.evaluate(task, lifetimes=len(seeds), workers=2, timeout=1)
    assert list(found.fitness_by_lifetime) == seeds[1::2]
    assert [each["seed"] for each in found.failures] == seeds[::2]
    assert all(words in each["error"] for words, each in zip(knob.FAULTS, found.failures, strict=True))
    assert "9 of 18 lives failed" in repr(found)


def test_a_hang_is_stopped_by_default_once_a_neighbour_has_finished(monkeypatch):
    monkeypatch.setattr(watched_workers, "_LEAST_SECONDS", 0.5)
    task = knob_task(partial(knob.faulty, [None] * 8 + [seed_of(0, 0, is_fresh=True)]))
    assert "stopped after" in orexis.evaluate(task, lifetimes=3, workers=2).failures[0]["error"]


@pytest.fixture(scope="module")
def found():
    return orexis.search(knob_task(hill), workers=1, **SMALL)


def test_a_search_finds_the_peak_mostly_on_short_lives():
    result = orexis.search(knob_task(hill), budget=60, lifetimes=5, workers=1)
    assert result.best.reward == pytest.approx((1, PEAK), abs=0.08)
    assert result.baseline.fitness.low < -(PEAK**2) < result.baseline.fitness.high
    assert result.difference.value == pytest.approx(PEAK**2 - (result.best.reward[1] - PEAK) ** 2)
    assert 55 < result.lifetimes <= 60 < 2 * sum(job.share < 1 for job in result.tried)
    assert not {job.seed for job in result.tried} & set(result.best.by_seed)


def test_lives_too_short_to_tell_rewards_apart_are_given_up():
    task = knob_task(lambda env, seed, steps=100: hill(env, seed) if steps == 100 else -9)
    result = orexis.search(task, budget=100, lifetimes=2, workers=1)
    assert result.best.reward[1] == pytest.approx(PEAK, abs=0.15)
    assert {job.share for job in list(result.tried)[30:]} == {1}


class Flaky:
    """It has `submit` alone, and loses every fifth job."""

    def __init__(self, pool):
        self.pool, self.calls = pool, 0

    def submit(self, *call):
        self.calls += 1
        if self.calls % 5:
            return self.pool.submit(*call)
        (lost := Future()).set_exception(ConnectionError("a worker left"))
        return lost


def test_the_result_is_the_same_on_any_executor_and_in_any_order(found):
    task = knob_task(lambda env, seed, steps=100: time.sleep(seed % 7 / 100) or hill(env, seed, steps))
    with ThreadPoolExecutor(3) as pool:
        again = orexis.search(task, executor=Flaky(pool), workers=3, **SMALL)
    assert again.to_dict()["tried"] == found.to_dict()["tried"]
    assert (again.best.reward, again.best.fitness) == (found.best.reward, found.best.fitness)


def test_a_reward_that_fails_often_never_wins():
    def learner(env, seed):
        weight = weight_in(env)
        return weight if weight < 0.5 or seed % 3 == 0 else float("nan")

    result = orexis.search(knob_task(learner), budget=60, lifetimes=12, workers=1)
    assert result.failures
    assert result.best.reward not in {job.weights for job, each in result.tried.items() if each.error}
    assert result.best.reward[1] > 0.3


def test_chance_failures_leave_the_winner_sound():
    task = knob_task(lambda env, seed, steps=100: hill(env, seed, steps) if seed % 5 else 1 / 0)
    result = orexis.search(task, budget=60, lifetimes=5, workers=1)
    assert len(result.failures) > 5
    assert result.best.reward[1] == pytest.approx(PEAK, abs=0.12)


def test_if_all_fail_the_first_error_is_shown_soon_and_nothing_is_stored(tmp_path):
    path = tmp_path / "missing/calls"
    task = knob_task(partial(noted_hill, path, 0))
    with pytest.raises(InputError, match=r"first 10 lives failed.*FileNotFoundError at line \d+ of knob"):
        orexis.search(task, folder=tmp_path, workers=1, **SMALL)
    path.parent.mkdir()
    assert not orexis.search(task, folder=tmp_path, workers=1, **SMALL).failures


def test_a_killed_search_resumes_without_living_a_finished_life_again(found, tmp_path):
    path, folder = tmp_path / "calls", tmp_path / "out"
    call = f"orexis.search(knob_task(partial(noted_hill, {str(path)!r}, 0.03)), folder={str(folder)!r}, workers=1,"
    for count in (9, 26):  # on the ladder, and then in the confirmation
        with started(f"{call} **{SMALL})") as search:
            wait_until(lambda count=count: len(lines_of(path)) >= count)
            search.kill()
    task = knob_task(partial(noted_hill, str(path), 0.03))
    resumed, calls = orexis.search(task, folder=folder, workers=1, **SMALL), lines_of(path)
    assert len(set(calls)) == 30 >= len(calls) - 2  # each kill may cut one life short
    assert resumed.to_dict()["tried"] == found.to_dict()["tried"]
    assert resumed.best.fitness == found.best.fitness
    assert orexis.search(task, folder=folder, **SMALL).to_dict() == resumed.to_dict()
    assert lines_of(path) == calls

    with pytest.raises(InputError, match="different search: its seed was 0, not 1"):
        orexis.search(task, folder=folder, seed=1, **SMALL)
    with pytest.raises(InputError, match="different search: its learner changed"):
        orexis.search(knob_task(hill), folder=folder, **SMALL)


def test_a_time_budget_keeps_workers_busy_and_counts_time_already_spent(tmp_path):
    task, began = knob_task(partial(noted_hill, tmp_path / "calls", 0.2)), time.monotonic()
    result = orexis.search(task, minutes=0.1, folder=tmp_path, workers=2)
    assert 4.5 < time.monotonic() - began < 9
    assert len(result.lives) > 0.5 * 6 * 2 / 0.2
    calls = lines_of(tmp_path / "calls")
    assert orexis.search(task, minutes=0.1, folder=tmp_path).to_dict() == result.to_dict()
    assert lines_of(tmp_path / "calls") == calls


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_no_process_outlives_a_search(ending, tmp_path):
    path = tmp_path / "ids"
    code = "signal.signal(signal.SIGINT, signal.default_int_handler); "
    with started(f"{code}orexis.search(knob_task(partial(hang_with_a_child, Path({str(path)!r}))), workers=1)") as run:
        wait_until(path.exists)
        processes = path.read_text().split()
        assert all(map(is_running, processes))
        began = time.monotonic()
        run.send_signal(getattr(signal, ending))
    wait_until(lambda: not any(map(is_running, processes)))
    assert time.monotonic() - began < 10


def test_a_file_holds_an_outside_task_for_the_command_line(tmp_path):
    (tmp_path / "neighbour.py").write_text("def bonus(seed): return seed % 2")
    (tmp_path / "mine.py").write_text(
        "import gymnasium, knob, neighbour, orexis\n"
        "class Mine(knob.Knob): pass\n"
        "gymnasium.register('Mine-v0', f'{__name__}:Mine')\n"
        "def train(env, seed):\n"
        "    print('training')\n"
        "    return knob.weight_in(env) + neighbour.bonus(seed)\n"
        "task = orexis.gym_task('Mine-v0', {'<b>turn': lambda t: 1}, learner=train)\n"
    )
    options = ["--budget", "8", "--lifetimes", "2", "--workers", "1", "--json", "-o", str(tmp_path / "out")]
    found = json.loads(CliRunner().invoke(app, ["search", str(tmp_path / "mine.py"), *options]).stdout)
    assert found["best"]["fitness"]["value"] == found["best"]["reward"][1] > found["baseline"]["fitness"]["value"] == 0
    assert (found["lifetimes"], found["baseline"]["reward"], found["best"]["agent"]["name"]) == (8, [1, 0], "train")
    assert "&lt;b&gt;turn" in (tmp_path / "out/report.html").read_text()
    assert (tmp_path / "out/search.sqlite").exists()


def test_speed_teaches_the_tile_coder_mountain_car_sooner():
    settings = {"world.steps": 5_000, "world.test_episodes": 3}
    rewards = "native", [1, -0.6, 0.4, 1, 1.5, 24, 12]
    native, shaped = (
        orexis.evaluate("gym:MountainCar-v0", x, lifetimes=8, settings=settings, workers=1) for x in rewards
    )
    assert native.fitness.high < shaped.fitness.low


def test_the_tile_coder_bootstraps_through_truncation_only():
    class Exit(knob.Knob):
        """Action 0 ends the episode with 2. Action 1 pays 1, which is worth more only if more can follow."""

        def step(self, action):
            return 0, 2.0 - action, action == 0, action == 1, {}

    assert orexis.TileCoder(epsilon=0.5)(Exit(), 0, 2_000)(0) == 1
    assert orexis.TileCoder(epsilon=0.5, gamma=0.3)(Exit(), 0, 2_000)(0) == 0


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1", "Blackjack-v1"])
def test_the_tile_coder_beats_chance_in_other_spaces(name):
    env = gymnasium.make(name)

    def returns(policy, episodes=1_000 if name == "Blackjack-v1" else 10):
        for seed in range(episodes):
            seen, total, ended = env.reset(seed=seed)[0], 0, False
            while not ended:
                seen, reward, *flags, _ = env.step(policy(seen))
                total, ended = total + reward, any(flags)
            yield total

    env.action_space.seed(0)
    learned, chance = (
        list(returns(x)) for x in (orexis.TileCoder()(env, 0, 20_000), lambda _: env.action_space.sample())
    )
    assert np.mean(learned) - np.mean(chance) > 3 * np.sqrt((np.var(learned) + np.var(chance)) / len(chance))


def test_stable_baselines_learns_whichever_reward_it_is_given():
    pytest.importorskip("stable_baselines3", reason="the sb3 extra isn't installed")
    learner = orexis.StableBaselines("ppo", n_steps=32, batch_size=32, learning_rate=0.01)
    ranges = {"native": (0, 0)}
    task = orexis.gym_task(knob.Knob, ["prize"], fitness="prize", learner=learner, steps=128, ranges=ranges)
    result = orexis.search(task, budget=8, lifetimes=2, workers=1)
    assert (result.best.fitness.value, result.best.steps) == (10, 256)
    assert {each.fitness for job, each in result.tried.items() if job.weights[1] < 0} == {0}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: knob_task(lambda env: 0), r"learner\(env, seed\)"),
        (lambda: knob_task(lambda env, seed: 0, steps=5), "needs a parameter"),
        (lambda: knob_task("ppq"), "Did you mean 'ppo'"),
        (lambda: orexis.gym_task(knob.Knob, ranges={"each stop": (0, 1)}), "Did you mean 'each step'"),
        (lambda: orexis.gym_task(knob.Knob, ranges={"each step": (1, 0)}), "in that order"),
        (lambda: orexis.search(knob_task(hill), minutes=float("nan")), "minutes must be"),
        (lambda: orexis.search(knob_task(hill), settings={"agent.alpha": 1}), "your own function"),
        (lambda: orexis.search("bandit", minutes=1), "minutes is for outside learners"),
        (lambda: orexis.search(knob_task(hill), method="cma"), "method"),
        (lambda: orexis.evaluate(knob_task(hill), [1]), "needs 2 weights"),
        (lambda: orexis.evaluate(knob_task(partial(noted_hill, (x for x in ()), 0))), "can't be sent"),
        (lambda: orexis.profile("gym:MountainCar-v0"), "measure takes what is recorded"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("name", ["tiles", "ppo"])
def test_an_example_holds_a_task(name):
    if name == "ppo" and find_spec("stable_baselines3") is None:
        pytest.skip("the sb3 extra isn't installed")
    wrap = orexis.reward_wrapper(TESTS.parent / f"examples/mountain_car/{name}.py", [1, 1, 0, 0])
    env = wrap(gymnasium.make("MountainCar-v0"))
    env.reset(seed=0)
    (_, speed), reward, *_ = env.step(0)
    assert reward == pytest.approx(abs(speed) - 1)


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    with pytest.raises(InputError, match=r"pip install 'orexis\[sb3\]'"):
        orexis.StableBaselines()


@pytest.mark.parametrize(("default", "steps"), [(1e5, 100_000), (np.int64(500), 500), (None, 10_000)])
def test_a_life_is_as_long_as_the_learners_own_default(default, steps):
    assert knob_task(lambda env, seed, steps=default: 0).steps == steps


def test_raising_the_timeout_as_advised_finishes_a_stored_search(tmp_path):
    task = knob_task(lambda env, seed, steps=100: time.sleep(0.4 * (steps == 100)) or hill(env, seed, steps))
    given = {"budget": 2, "lifetimes": 2, "workers": 1, "folder": tmp_path}
    with pytest.raises(InputError, match="raise the timeout"):
        orexis.search(task, timeout=0.2, **given)
    assert orexis.search(task, timeout=30, **given).best.lifetimes == 2


def test_a_winner_is_not_praised_for_its_survivors(found):
    lives = dict(found.best.lives) | {next(iter(found.best.lives)): Outcome(None, "It diverged.")}
    assert "more fitness" in found.verdict
    assert "1 of the best reward's 3 fresh" in replace(found, best=replace(found.best, lives=lives)).verdict


def test_a_learner_that_ignores_its_environment_is_pointed_out(found):
    assert "never stepped" not in repr(found)
    assert "never stepped" in repr(replace(found, lives={job: x._replace(steps=0) for job, x in found.lives.items()}))
