"""Gymnasium environments on the compiled engine, the exported wrapper, and Orexis's worlds as environments."""

import json
import pickle
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import TransformReward
from typer.testing import CliRunner

import orexis
from orexis import InputError, Transition
from orexis.app.cli.main import app
from orexis.core.registration import WORLDS, register_worlds
from orexis.simulation.outside.life import Job, live
from orexis.tasks.builtin import load_any_task, load_task
from orexis.tasks.task import Task
from orexis.worlds.environments.copies import fresh
from orexis.worlds.environments.terms import usual_terms


class Corridor(gymnasium.Env):
    """State 0 can be left alive, or as the end of an episode. Its repeated outcomes differ in reward."""

    observation_space, action_space = gymnasium.spaces.Discrete(2), gymnasium.spaces.Discrete(4)
    P = {  # noqa: RUF012
        0: {a: [(0.25, 1, 1, False), (0.25, 1, 1, False), (0.5, 1, 3, False)] for a in range(4)},
        1: {a: [(0.5, 0, 0, False), (0.5, 0, 10, True)] for a in range(4)},
    }

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.s = 0
        return 0, {}

    def step(self, action):
        outcomes = self.P[self.s][action]
        _, self.s, reward, ended = outcomes[self.np_random.choice(len(outcomes), p=[x[0] for x in outcomes])]
        return self.s, reward, ended, False, {}


class Slanted(gymnasium.Env):
    """It publishes the corridor's table, but always takes the last outcome."""

    observation_space, action_space, P = Corridor.observation_space, Corridor.action_space, Corridor.P

    def reset(self, *, seed=None, options=None):
        self.s = 0
        return 0, {}

    def step(self, action):
        _, self.s, reward, ended = self.P[self.s][action][-1]
        return self.s, reward, ended, False, {}


def stepped(env, policy, steps, lives):
    """Each life's summed reward."""
    totals, rng = np.zeros(lives), np.random.default_rng(0)
    for life in range(lives):
        seen = env.reset(seed=life)[0]
        for luck in rng.random(steps):
            seen, reward, terminated, truncated, _ = env.step(policy(seen, luck))
            totals[life] += reward
            seen = env.reset()[0] if terminated or truncated else seen
    return totals


class Following(orexis.Agent):
    """Takes its plan's action for what it sees, but for one step in five."""

    plan: tuple[int, ...]

    def memory(self, sizes):
        return orexis.rows(1, chances=(float, sizes.actions))

    def act(self, memory, o_t, luck):
        return int(luck * 5 * len(memory[0]["chances"])) if luck < 0.2 else self.plan[o_t]

    def learn(self, memory, o_tm1, a_tm1, r_t, discount_t, o_t):
        pass


def best_actions(table):
    values = np.zeros(len(table))
    for _ in range(40):
        q = [
            [sum(p * (r + 0.9 * values[s] * (not d)) for p, s, r, d in x) for x in row.values()]
            for row in table.values()
        ]
        values = np.max(q, axis=1)
    return np.argmax(q, axis=1).tolist()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("FrozenLake-v1", {}),
        ("FrozenLake-v1", {"is_slippery": False, "map_name": "8x8", "max_episode_steps": 15}),
        ("CliffWalking-v1", {}),
        ("CliffWalking-v1", {"is_slippery": True}),
        ("Taxi-v4", {}),
        ("Taxi-v4", {"is_rainy": True, "max_episode_steps": 18}),
    ],
)
def test_a_fixed_policy_earns_what_it_does_in_the_real_environment(name, options):
    env = gymnasium.make(name, **options)
    plan, actions = best_actions(env.unwrapped.P), int(env.action_space.n)
    real = stepped(env, lambda seen, luck: int(luck * 5 * actions) if luck < 0.2 else plan[seen], 500, 40)

    task = orexis.gym_task(name, {}, steps=500, scored_episodes=500, options=options)
    numbered = [plan[seen] for seen in task.family.worlds[0].percepts]
    task = load_task(task, agent=Following(plan=(*numbered, *[0] * (500 - len(numbered)))))
    lives = orexis.evaluate(task, lifetimes=1_000).fitness_by_lifetime
    assert lives.mean() == pytest.approx(real.mean(), abs=3.5 * lives.std() / np.sqrt(len(real)))
    assert lives.std() == pytest.approx(real.std(), rel=0.35)


def test_cliff_walking_scores_its_first_episodes_so_that_the_goal_counts():
    task = orexis.gym_task("CliffWalking-v1", {}, steps=500)
    env = gymnasium.make("CliffWalking-v1")
    plan, real = best_actions(env.unwrapped.P), np.zeros(200)
    rng = np.random.default_rng(0)
    for episode in range(5 * len(real)):
        seen, ended = env.reset()[0], False
        while not ended:
            seen, reward, ended, *_ = env.step(int(rng.integers(4)) if rng.random() < 0.2 else plan[seen])
            real[episode // 5] += reward
    numbered = [plan[seen] for seen in task.family.worlds[0].percepts]
    task = load_task(task, agent=Following(plan=(*numbered, *[0] * (500 - len(numbered)))))
    lives = orexis.evaluate(task, lifetimes=2_000).fitness_by_lifetime
    assert -80 < lives.max() <= -5 * 13
    assert lives.mean() == pytest.approx(real.mean(), abs=3.5 * real.std() / np.sqrt(len(real)))
    assert orexis.record(task).extras["fitness"].sum() == lives[0]


def test_the_worlds_are_registered_whichever_is_imported_first():
    for names in ("orexis, gymnasium", "gymnasium, orexis"):
        code = f"import {names}; gymnasium.spec('orexis/Boxes-v0')"
        subprocess.run([sys.executable, "-c", code], check=True)


def test_repeated_outcomes_are_summed_and_an_ending_belongs_to_its_transition():
    (world,) = orexis.gym_task(Corridor).family.worlds
    phase = world.phases[0]
    assert (phase.probability[:2].tolist(), phase.fitness[:2].tolist()) == ([0.5, 0.5], [1, 3])
    assert [
        (world.percepts[seen], bool(ends)) for seen, ends in zip(world.observation, world.terminal, strict=True)
    ] == [
        (0, False),
        (1, False),
        (0, True),
    ]


class Fork(gymnasium.Env):
    """Action 0 ends an episode with 2, and the others pay 1. The time limit cuts every episode after one step."""

    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(4)
    P = {0: {a: [(1.0, 0, 1 + (a == 0), a == 0)] for a in range(4)}}  # noqa: RUF012

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return *self.P[0][action][0][1:], False, {}


def test_the_learner_bootstraps_through_truncation_but_not_termination():
    # Going on is worth 1 / (1 - γ) against 2. With either mistake, ending would look the better at any γ.
    task = orexis.gym_task(Fork, fitness=lambda t: t.terminated, terms={}, episode_steps=1, steps=5_000)
    settings = ({"agent.gamma": gamma, "agent.epsilon": 0.5} for gamma in (0.9, 0.3))
    patient, hasty = (orexis.evaluate(task, "native", lifetimes=8, settings=each).fitness.value for each in settings)
    assert (patient / 5_000, hasty / 5_000) == pytest.approx((0.125, 0.625), abs=0.03)


class Windy(FrozenLakeEnv):
    def step(self, action):
        return super().step(action if self.np_random.random() > 1e-6 else 0)


@pytest.mark.parametrize(
    ("env", "more", "reason"),
    [
        ("Taxi-v4", {"options": {"fickle_passenger": True}}, "fickle passenger"),
        ("FrozenLake-v1", {"options": {"map_name": None}}, "a table of its own"),
        (lambda: TransformReward(gymnasium.make("FrozenLake-v1"), abs), {}, "wrapper TransformReward"),
        (Windy, {}, "Windy changes the rules"),
        (Slanted, {}, "real steps don't follow"),
        ("FrozenLake-v1", {"test_episodes": 5}, "test_episodes is set"),
        ("FrozenLake-v1", {"terms": ["prob"]}, "reads `info`"),
        ("FrozenLake8x8-v1", {"terms": [lambda t: t.reward and t.info["prob"]]}, "reads `info`"),
        ("FrozenLake-v1", {"fitness": lambda t: t.truncated}, "reads `truncated`"),
        ("FrozenLake-v1", {"terms": [lambda t, luck=iter(range(10**6)): next(luck)]}, "more than the transition"),  # noqa: B008
    ],
)
def test_an_environment_is_stepped_where_its_table_is_not_the_whole_truth(env, more, reason):
    task = orexis.gym_task(env, **more)
    assert isinstance(task, orexis.OutsideTask)
    assert reason in task.note
    with pytest.raises(InputError, match=reason):
        orexis.gym_task(env, learner="sarsa", **more)


def test_the_same_terms_pay_the_same_compiled_and_stepped():
    terms = {"far": lambda t: t.next_observation % 12 - t.observation % 12, "fall": lambda t: t.reward < -1}
    given, paid = {"fitness": lambda t: t.terminated, "options": {"is_slippery": True}}, []
    for learner, weights in ((None, [0.1, 0.5, -1, 0]), ("tiles", [0.1, 0.5, -1])):
        task = orexis.gym_task("CliffWalking-v1", terms, learner=learner, **given)
        assert isinstance(task, Task) == (learner is None)
        wrap = pickle.loads(pickle.dumps(orexis.reward_wrapper(task, weights)))
        paid.append(stepped(wrap(gymnasium.make("CliffWalking-v1", is_slippery=True)), lambda _, x: int(4 * x), 300, 3))
    assert paid[0] == pytest.approx(paid[1])


def test_the_exported_wrapper_pays_what_the_engine_did():
    settings = {"world.is_slippery": False, "world.steps": 400, "world.episode_steps": 12, "agent.epsilon": 0.5}
    found = orexis.evaluate("gym:FrozenLake-v1", [1, -0.1, -0.5, 0.3], lifetimes=2, settings=settings)
    log = orexis.record("gym:FrozenLake-v1", found.reward, settings=settings)
    env = orexis.reward_wrapper(found)(gymnasium.make("FrozenLake-v1", is_slippery=False, max_episode_steps=12))
    actions = iter(log.action.symbols.values())
    total = stepped(env, lambda *_: int(next(actions)), 400, 1)
    assert total == pytest.approx(log.extras["reward"].sum())
    with pytest.raises(InputError, match="same settings"):
        stepped(orexis.reward_wrapper(found)(gymnasium.make("FrozenLake8x8-v1")), lambda *_: 1, 9, 1)


def test_a_wrapper_serves_a_vector_whose_copies_share_no_state():
    wrap = orexis.reward_wrapper("gym:Taxi-v4", [0, 0, 0, 1])
    envs = gymnasium.make_vec("Taxi-v4", 2, wrappers=[wrap])
    envs.reset(seed=[0, 0])
    assert (
        pytest.approx(np.tile(np.arange(1, 5) ** -0.5, (2, 1)))
        == np.array([envs.step(np.array([5, 5]))[1] for _ in range(4)]).T
    )
    with pytest.raises(InputError, match="wrap each one"):
        wrap(envs)


def test_a_term_sees_the_observation_before_the_step_even_if_it_is_overwritten():
    class InPlace(gymnasium.Env):
        observation_space, action_space = gymnasium.spaces.Box(0, 1e6, (1,)), gymnasium.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            self.x = np.zeros(1, np.float32)
            return self.x, {}

        def step(self, action):
            self.x += 1
            return self.x, 7.0, False, False, {}

    def moved(t: Transition):
        return t.next_observation - t.observation

    env = orexis.reward_wrapper(orexis.gym_task(InPlace(), [moved]), [0, 2])(InPlace())
    assert (stepped(env, lambda *_: 0, 3, 1), env.episode_fitness) == (6, 21)


@pytest.mark.parametrize("title", WORLDS)
def test_a_built_in_world_passes_the_checker(title):
    register_worlds()
    check_env(gymnasium.make(f"orexis/{title}-v0").unwrapped, skip_render_check=True)


def test_a_world_as_an_environment_earns_the_published_fitness_and_pays_an_exported_reward():
    env = orexis.reward_wrapper("foraging", [0, 1])(orexis.as_env("foraging"))
    rng, eaten = np.random.default_rng(0), []
    for life in range(4):
        seen, last = env.reset(seed=life)[0], {}
        for t, action in enumerate(rng.integers(5, size=10_000).tolist(), 1):
            after, reward, _, truncated, _ = env.step(action)
            assert (reward, truncated) == (1 - 1 / (t - last.get((seen, action), 0)), t == 10_000)
            last[seen, action], seen = t, after
        eaten.append(env.episode_fitness)
    assert np.mean(eaten) == pytest.approx(60.5, abs=10)  # Singh et al. 2010, for a random agent


def test_the_command_line_passes_settings_to_gymnasium():
    settings = ["--set", "world.map_name=8x8", "--set", "world.is_slippery=False", "--set", "world.steps=50"]
    run = CliRunner().invoke(app, ["evaluate", "gym:FrozenLake-v1", *settings, "--json"])
    options = json.loads(run.stdout)["world_options"]
    assert options == {"map_name": "8x8", "is_slippery": False, "steps": 50, "episode_steps": 100}


def test_a_table_has_a_capacity():
    found = orexis.capacity("gym:FrozenLake-v1", 1, settings={"world.is_slippery": False})
    assert found.to_dict()["worlds"][0]["states"][0]["value"] == pytest.approx(np.log2(3), abs=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: orexis.evaluate("gym:FrozenLaek-v1"), "Did you mean: `FrozenLake`"),
        (lambda: orexis.evaluate("gym:Taxi-v4", settings={"world.rainy": True}), "unexpected keyword argument 'rainy'"),
        (lambda: orexis.evaluate("gym:Taxi-v4", settings={"world.steps": 0}), "steps must be a whole number"),
        (lambda: orexis.evaluate(Corridor()), "orexis.gym_task"),
        (lambda: orexis.gym_task(lambda: 3), "one gymnasium.Env, not int"),
        (lambda: orexis.gym_task("FrozenLake-v1", ["porb"]), "Did you mean 'prob'"),
        (lambda: orexis.gym_task("FrozenLake-v1", {"x": lambda t: 1 / t.action}), "'x' raised ZeroDivisionError"),
        (lambda: orexis.gym_task("CartPole-v1", {"x": lambda t: t.observation}), "one finite number"),
        (lambda: orexis.gym_task("CartPole-v1", fitness=lambda t: np.nan), "'fitness' must be one finite number"),
        (lambda: orexis.gym_task("CartPole-v1", "speed"), "Terms are a dict"),
        (lambda: orexis.reward_wrapper("boxes"), "a world and a reward"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_what_a_tasks_file_defines_reaches_a_program_without_that_file(tmp_path):
    (path := tmp_path / "mine.py").write_text(
        "import gymnasium, orexis\n"
        "class Mine(gymnasium.Wrapper): pass\n"
        "def two(t): return 2\n"
        "task = orexis.gym_task(Mine(gymnasium.make('CartPole-v1')), [two])\n"
    )
    task = load_any_task(path)
    sent = pickle.dumps(orexis.reward_wrapper(task, [1, 3]))
    del sys.modules[task.terms["two"].__module__]
    assert stepped(pickle.loads(sent)(task.source.make()), lambda *_: 0, 1, 1) == 7


@pytest.mark.parametrize("test_episodes", [0, 1])
def test_each_life_test_and_wrapper_finds_a_closures_state_untouched(test_episodes):
    seen = set()

    def is_new(t):
        return t.next_observation not in seen and not seen.add(t.next_observation)

    def learner(env, seed):
        assert stepped(env, lambda *_: 0, 9, 1) == 2
        return lambda observation: 0

    task = orexis.gym_task(Slanted, [is_new], fitness=is_new, learner=learner, test_episodes=test_episodes)
    wrap = orexis.reward_wrapper(task, [0, 1])
    assert [stepped(wrap(Slanted()), lambda *_: 0, 9, 1) for _ in range(2)] == [2, 2]
    assert live(fresh(task), Job((0, 1), 1.0, 0), is_recorded=False)[:2] == (2, None)


def test_copying_an_environment_leaves_its_class_as_it_was():
    class Paying(Slanted):
        def step(self, action):
            return 0, prize, True, False, {}

    for prize in (1, 2):
        task = orexis.gym_task(Paying(), [])
        assert stepped(task.source.make(), lambda *_: 0, 1, 1) == prize


def test_a_term_may_read_an_environments_map_but_not_its_state():
    env = gymnasium.make("FrozenLake-v1")
    assert isinstance(orexis.gym_task(env, [lambda t: env.unwrapped.desc.flat[t.next_observation] == b"H"]), Task)
    with pytest.raises(InputError, match="each life steps a copy"):
        orexis.gym_task(env, fitness=lambda t: env.unwrapped.s)


def test_where_every_step_pays_surviving_counts():
    task = orexis.gym_task("FrozenLake-v1", {"end": lambda t: t.terminated}, fitness=lambda t: 1)
    rash, careful = (orexis.evaluate(task, [0, x, 0], lifetimes=20).fitness for x in (1, -1))
    assert rash.high < careful.low


def test_the_largest_float_is_no_bound_to_take_the_middle_of():
    assert "observation[0]" in usual_terms(gymnasium.spaces.Box(0, np.finfo(np.float32).max, (1,)))


def test_a_compiled_term_need_not_be_copyable():
    assert isinstance(orexis.gym_task(Corridor, [partial(lambda held, t: 1, (x for x in ()))]), Task)


def test_an_episodes_length_may_be_a_numpy_integer():
    first, second = (orexis.gym_task("CartPole-v1", episode_steps=kind(50)) for kind in (np.int64, int))
    assert first.to_dict() == second.to_dict()
