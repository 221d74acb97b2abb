import gc
import pickle
import shutil
import warnings

import gymnasium
import h5py
import minari
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv

import orexis
from orexis import InputError
from orexis.logs.formats.episodes import holds_episodes, read_episodes, read_minari_dataset

ACTIONS = 12  # too many to be labels, were they mere numbers
START = ACTIONS


class Echo(gymnasium.Env):
    """Shows the action just taken, and pays half of it. It keeps the true transitions of each episode."""

    action_space, observation_space = spaces.Discrete(ACTIONS), spaces.Discrete(ACTIONS + 1)

    def __init__(self):
        self.episodes = []

    def shown(self, symbol):
        return symbol

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.episodes.append([])
        return self.shown(START), {}

    def step(self, action):
        self.episodes[-1].append(int(action))
        return self.shown(int(action)), action / 2, bool(action == 0), len(self.episodes[-1]) == 5, {}


class NestedEcho(Echo):
    observation_space = spaces.Dict(
        place=spaces.Box(0, 99, (2,), np.int64),
        cards=spaces.Tuple([spaces.Discrete(ACTIONS + 1), spaces.MultiDiscrete([2, 3])]),
    )

    def __init__(self, reuses_arrays=True):
        super().__init__()
        self.place = np.zeros(2, np.int64) if reuses_arrays else None

    def shown(self, symbol):
        place = np.zeros(2, np.int64) if self.place is None else self.place
        place[:] = symbol, 2 * symbol
        return {"place": place, "cards": (symbol, np.array([symbol % 2, symbol % 3]))}


class Screen(Echo):
    observation_space = spaces.Dict(pixels=spaces.Box(0, 255, (32, 32, 3), np.uint8), key=spaces.Discrete(ACTIONS + 1))

    def shown(self, symbol):
        return {
            "pixels": np.random.default_rng(symbol).integers(9 * symbol + 1, size=(32, 32, 3), dtype=np.uint8),
            "key": symbol,
        }


def play(env, episodes=14):
    actions = iter(np.random.default_rng(0).integers(ACTIONS, size=1000))
    for _ in range(episodes):
        env.reset(seed=0)
        while not any(env.step(next(actions))[2:4]):
            pass
    return env


def by_session(log, values):
    """Without the resets."""
    steps = np.ones(log.rows, bool) if log.resets is None else ~log.resets
    return [values[steps & (log.session.codes == code)].tolist() for code in range(len(log.session.labels))]


def members(stream):
    return np.array([-1 if label is None else int(label.lstrip("#")) for label in stream.symbols.values()])


def assert_echoes(log, episodes):
    assert not log.action.numbers
    assert not log.observation.numbers
    assert by_session(log, members(log.action)) == episodes
    assert by_session(log, members(log.observation)) == episodes
    assert members(log.observation)[log.resets].tolist() == [START] * len(episodes)


def assert_nested_echoes(log, episodes):
    assert by_session(log, members(log.action)) == episodes
    symbols = np.where(log.resets, START, members(log.action))
    labels = [label.replace("#", "") for label in log.observation.symbols.values()]
    assert labels == [f"{symbol} / {symbol % 2} / {symbol % 3}" for symbol in symbols]
    assert np.array_equal(list(log.observation.numbers.values()), [symbols, 2 * symbols])


@pytest.fixture
def collected(tmp_path, monkeypatch):
    """Plays an environment under Minari's own collector. Gives the data set, and its folder."""
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))

    def collect(env):
        with warnings.catch_warnings(action="ignore"):  # of the author's name and the like
            collector = play(minari.DataCollector(env))
            dataset = collector.create_dataset("echo-v0")
            collector.close()
            del collector
            gc.collect()  # Minari leaves a temporary folder to it
        return dataset, tmp_path / "echo-v0"

    return collect


def test_minari_actions_meet_the_observations_that_followed(collected):
    _, folder = collected(env := Echo())
    alone = shutil.copy(folder / "data/main_data.hdf5", folder.parent / "alone.h5")
    for path in (folder, folder / "data", folder / "data/main_data.hdf5", alone):
        assert_echoes(log := orexis.read_log(path), env.episodes)
        assert (len(log), log.dropped) == (sum(map(len, env.episodes)), {})
    paid = orexis.read_log(folder, observation="rewards")
    assert by_session(paid, 2 * paid.observation.numbers["rewards"]) == env.episodes


def test_minari_nested_spaces_are_flattened_and_keep_their_kinds(collected):
    _, folder = collected(env := NestedEcho(reuses_arrays=False))
    assert_nested_echoes(orexis.read_log(folder), env.episodes)
    assert_echoes(orexis.read_log(folder, observation="observations.cards.0"), env.episodes)
    assert len(orexis.read_log(folder, observation="observations.place").observation.numbers) == 2


def test_minari_images_are_refused_but_leave_the_rest_usable(collected):
    _, folder = collected(env := Screen())
    with pytest.raises(InputError, match=r"hold images.*observations\.key, rewards"):
        orexis.read_log(folder)
    assert_echoes(orexis.read_log(folder, observation="observations.key"), env.episodes)


def test_a_minari_object_keeps_its_filter(collected):
    dataset, _ = collected(env := NestedEcho(reuses_arrays=False))
    source = read_minari_dataset(dataset.filter_episodes(lambda episode: episode.id in (3, 11)))
    assert set(source.symbols(source.names.index("episode")).labels) == {"3", "11"}
    expected = [START, *env.episodes[3], START, *env.episodes[11]]
    assert source.numbers(source.names.index("observations.place[0]")).tolist() == expected
    assert len(orexis.read_log(dataset)) == dataset.total_steps


def test_a_damaged_minari_episode_is_named(collected):
    _, folder = collected(Echo())
    with h5py.File(folder / "data/main_data.hdf5", "a") as file:
        file["episode_2/observations"].resize((1,))
    with pytest.raises(InputError, match="episode 2's observations have 1 rows"):
        read_episodes(folder)


def write_flat(path, episodes, leave_out=(), shown=np.array):
    arrays = {
        "observations": shown([symbol for each in episodes for symbol in [START, *each[:-1]]]),
        "actions": (actions := np.concatenate(episodes)),
        "next_observations": shown(actions),
        "rewards": actions / 2,
        "terminals": actions == 0,
        "timeouts": [float(t == 4) for each in episodes for t in range(len(each))],
    }
    with h5py.File(path, "w") as file:
        file.update({name: values for name, values in arrays.items() if name not in leave_out})
    return path


@pytest.mark.parametrize("leave_out", [[], ["timeouts"]])
def test_flat_files_with_next_observations_give_every_step(tmp_path, leave_out):
    episodes = play(Echo()).episodes
    assert_echoes(orexis.read_log(write_flat(tmp_path / "flat.hdf5", episodes, leave_out)), episodes)


def test_flat_files_never_pair_across_an_ending(tmp_path):
    episodes = play(Echo()).episodes
    path = write_flat(tmp_path / "flat.hdf5", episodes, ["next_observations"])
    assert_echoes(log := orexis.read_log(path), [each[:-1] for each in episodes if len(each) > 1])
    assert log.dropped == {"no observation": len(episodes)}
    assert len(orexis.read_log(path, observation="rewards")) == sum(map(len, episodes))


def test_flat_vectors_are_numbers(tmp_path):
    episodes = play(Echo()).episodes
    log = orexis.read_log(write_flat(tmp_path / "flat.h5", episodes, shown=lambda x: np.outer(x, np.float32([1, -1]))))
    assert list(log.observation.numbers) == ["observations[0]", "observations[1]"]
    assert by_session(log, -log.observation.numbers["observations[1]"]) == episodes


@pytest.mark.parametrize(
    ("leave_out", "message"), [(["timeouts", "next_observations"], "time limit"), (["terminals"], "no 'terminals'")]
)
def test_flat_files_must_say_where_episodes_end(tmp_path, leave_out, message):
    with pytest.raises(InputError, match=message):
        orexis.read_log(write_flat(tmp_path / "flat.hdf5", [[1, 2, 0]], leave_out))


def test_other_files_hold_no_episodes(tmp_path):
    assert not holds_episodes(write_flat(tmp_path / "flat.hdf5", [[1, 0]], ["actions"]))
    assert not holds_episodes(tmp_path)


def test_a_recorder_keeps_the_true_transitions():
    recorder = play(orexis.Recorder(env := Echo()))
    assert_echoes(recorder.log, env.episodes)
    recorder.reset()
    assert_echoes(recorder.log, env.episodes[:-1])
    assert recorder.step(3) == (3, 1.5, False, False, {})
    assert_echoes(pickle.loads(pickle.dumps(recorder)).log, env.episodes)


def test_a_recorder_copies_nested_observations():
    assert_nested_echoes(play(orexis.Recorder(env := NestedEcho())).log, env.episodes)


def test_a_recorder_copies_actions_before_the_environment_changes_them():
    class Clipping(gymnasium.ActionWrapper):
        action_space = spaces.Box(-99, 99, (2,))

        def action(self, action):
            action[:] = 1
            return 1

    recorder = orexis.Recorder(Clipping(Echo()))
    for i in range(10):
        recorder.reset()
        recorder.step(np.float32([i, -i]))
    assert by_session(recorder.log, recorder.log.action.numbers["actions[1]"]) == [[-i] for i in range(10)]


@pytest.mark.parametrize(("observe", "kind", "labels"), [("reward", Screen, 1), ("both", Echo, ACTIONS)])
def test_a_recorder_can_observe_the_reward(observe, kind, labels):
    log = play(orexis.Recorder(env := kind(), observe=observe), 40).log
    assert by_session(log, 2 * log.observation.numbers["rewards"]) == env.episodes
    assert len(log.observation.symbols.labels) == labels


def test_a_recorder_skips_the_step_on_which_an_environment_resets_itself():
    recorder = orexis.Recorder(gymnasium.wrappers.Autoreset(Echo()))
    recorder.reset()
    for action in (4, 0, 7, 5):
        recorder.step(action)
    assert_echoes(recorder.log, [[4, 0], [5]])


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("vector", "kind", "check"),
    [
        (SyncVectorEnv, Echo, assert_echoes),
        (SyncVectorEnv, NestedEcho, assert_nested_echoes),
        (AsyncVectorEnv, Echo, assert_echoes),
    ],
)
@pytest.mark.filterwarnings("ignore:.*fork")
def test_vector_environments_give_only_real_transitions(vector, kind, check, mode):
    # In the same step, Gymnasium itself would overwrite a final observation whose array is reused.
    make = (lambda: kind(mode is not AutoresetMode.SAME_STEP)) if kind is NestedEcho else kind
    recorder, rng = orexis.Recorder(vector([make] * 3, copy=False, autoreset_mode=mode)), np.random.default_rng(0)
    recorder.reset()
    for t in range(60):
        _, _, terminated, truncated, _ = recorder.step(rng.integers(ACTIONS, size=3))
        chosen = (terminated | truncated) & (mode is AutoresetMode.DISABLED or t % 2 == 0) | (rng.random(3) < 0.05)
        if chosen.any():
            recorder.reset(options={"reset_mask": chosen})
    true = [each for episodes in recorder.unwrapped.get_attr("episodes") for each in episodes if each]
    recorder.close()
    recorded = by_session(recorder.log, members(recorder.log.action))
    assert sorted(recorded) == sorted(true)
    check(recorder.log, recorded)


def test_a_natively_vectorised_environment_obeys_its_physics():
    recorder = orexis.Recorder(gymnasium.make_vec("CartPole-v1", 4))
    recorder.reset(seed=0)
    for actions in np.random.default_rng(0).integers(2, size=(100, 4)):
        recorder.step(actions)
    log = recorder.log
    speeds_up = np.diff(log.observation.numbers["observations[1]"]) > 0
    assert len(log.session.labels) > 10
    assert np.array_equal(speeds_up[~log.resets[1:]], members(log.action)[~log.resets] == 1)


def test_misuse_of_a_recorder_is_named():
    for env, options, message in [
        (Screen(), {}, "hold images.*observe='reward'"),
        (Echo(), {"observe": "rewards"}, "Did you mean 'reward'"),
        ("CartPole-v1", {}, "not str"),
    ]:
        with pytest.raises(InputError, match=message):
            orexis.Recorder(env, **options)
    recorder = orexis.Recorder(Echo())
    with pytest.raises(InputError, match="No step"):
        _ = recorder.log
    for ready in (recorder, play(orexis.Recorder(Echo()), 1)):
        with pytest.raises(InputError, match=r"Call reset\(\)"):
            ready.step(1)
