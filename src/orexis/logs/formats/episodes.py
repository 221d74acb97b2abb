"""Reads the data sets of offline reinforcement learning: Minari's, and HDF5 files laid out as D4RL's."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.formats.transitions import Part, Transitions, is_image, leaves, long_table
from orexis.logs.source import ColumnSource

_MAIN_FILE, _METADATA = "main_data.hdf5", "metadata.json"
_EPISODE = re.compile("episode_([0-9]+)")
_SPACES = {"actions": "action_space", "observations": "observation_space"}


def holds_episodes(path: Path) -> bool:
    if path.is_dir():
        return (_data_folder(path) / _MAIN_FILE).is_file() or "minari_version" in _metadata(_data_folder(path))
    if path.suffix.lower() not in {".h5", ".hdf5"}:
        return False
    with _opened(path) as file:
        return _is_flat(file) or any(_EPISODE.fullmatch(name) for name in file)


def read_episodes(path: Path) -> ColumnSource:
    """Every column is read, since the format gives them roles."""
    if path.is_dir() and not (path := _data_folder(path) / _MAIN_FILE).is_file():
        raise InputError("it isn't stored as HDF5. In Python, pass `minari.load_dataset(...)` in place of the path.")
    with _opened(path) as file:
        if _is_flat(file):
            return _flat(file)
        numbers = sorted(int(match[1]) for match in map(_EPISODE.fullmatch, file) if match)
        metadata = _metadata(path.parent) if path.name == _MAIN_FILE else {}
        # Minari once kept the spaces in the file itself.
        spaces = {role: metadata.get(key, file.attrs.get(key)) for role, key in _SPACES.items()}
        return _by_episode(((number, file[f"episode_{number}"]) for number in numbers), spaces)


def is_minari_dataset(table: Any) -> bool:
    return hasattr(type(table), "iterate_episodes")


def read_minari_dataset(dataset: Any) -> ColumnSource:
    """A `MinariDataset` in any storage format, with only the episodes that its filters kept."""
    from minari.serialization import serialize_space

    spaces = {role: serialize_space(getattr(dataset, key)) for role, key in _SPACES.items()}
    return _by_episode(((episode.id, vars(episode)) for episode in dataset.iterate_episodes()), spaces)


def _data_folder(folder: Path) -> Path:
    return folder / "data" if (folder / "data").is_dir() else folder


def _metadata(folder: Path) -> Any:
    try:
        return json.loads((folder / _METADATA).read_bytes()) if (folder / _METADATA).is_file() else {}
    except json.JSONDecodeError as error:
        raise InputError(f"its {_METADATA} is damaged: {error}.") from None


def _opened(path: Path) -> Any:
    import h5py

    return h5py.File(path, "r")


def _is_flat(file: Any) -> bool:
    return "observations" in file and "actions" in file


def _by_episode(episodes: Iterable[tuple[int, Mapping[str, Any]]], spaces: Mapping[str, Any]) -> Transitions:
    numbers, rewards = [], []
    pieces: dict[str, dict[str, list[Any]]] = {role: defaultdict(list) for role in _SPACES}
    for number, episode in episodes:
        _require(episode, [*_SPACES, "rewards"], f"episode {number}")
        numbers.append(number)
        rewards.append(np.asarray(episode["rewards"]))
        for role, by_path in pieces.items():
            rows = len(rewards[-1]) + (role == "observations")
            for path, values in _loaded(episode[role], rows, f"episode {number}'s {role}").items():
                by_path[path].append(values)
    if not numbers:
        raise InputError("the data set has no episodes.")

    def parts(role: str) -> list[Part]:
        kinds = dict(leaves(_kinds(json.loads(spaces[role])))) if spaces[role] else {}
        return [_part(path, _joined(each, len(numbers), role), kinds.get(path)) for path, each in pieces[role].items()]

    steps = np.array([len(each) for each in rewards])
    all_rewards = _joined(rewards, len(numbers), "rewards")
    return Transitions(long_table(numbers, steps, parts("actions"), parts("observations"), all_rewards))


def _flat(file: Any) -> Transitions:
    """Row `t` holds an action and the observation before it. What followed is in the next row, or kept apart."""
    _require(file, ["rewards", "terminals"], "it")
    if "timeouts" not in file and "next_observations" not in file:
        raise InputError(
            "nothing says where a time limit ended an episode. "
            "Add 'next_observations' or 'timeouts', which is all false if there was no limit."
        )
    if not (rows := len(file["rewards"])):
        raise InputError("the data set has no episodes.")
    names = ["actions", "observations", "next_observations", "terminals", "timeouts"]
    arrays = {name: _loaded(file[name], rows, f"the {name}") for name in names if name in file}
    before, after = arrays["observations"], arrays.get("next_observations")
    ends = np.arange(rows) == rows - 1
    for flags in ("terminals", "timeouts"):
        ends |= arrays[flags][""].reshape(rows) != 0 if flags in arrays else False
    if after is not None:
        if [np.shape(each) for each in after.values()] != [np.shape(each) for each in before.values()]:
            raise InputError("the observations and next_observations differ in shape.")
        for old, new in zip(before.values(), after.values(), strict=True):
            if old is not None:
                ends[:-1] |= _differ(new[:-1], old[1:])  # a jump is an ending that no flag marks

    lasts = np.flatnonzero(ends)
    observations = [
        _part(path, None if values is None else np.insert(values, lasts + 1, following[lasts], axis=0))
        for (path, values), following in zip(before.items(), (after or before).values(), strict=True)
    ]
    actions = [_part(path, values) for path, values in arrays["actions"].items()]
    unseen = np.insert(np.zeros(rows, np.bool_), lasts + 1, after is None)
    steps = np.diff(lasts, prepend=-1)
    return Transitions(long_table(range(len(steps)), steps, actions, observations, file["rewards"][()], unseen))


def _differ(first: NDArray[Any], second: NDArray[Any]) -> Any:
    """By row. The same floats may have been saved at two precisions."""
    same = np.isclose(first, second, rtol=1e-6, atol=0, equal_nan=True) if first.dtype.kind == "f" else first == second
    return ~same.all(axis=tuple(range(1, first.ndim)))


def _require(group: Mapping[str, Any], names: Sequence[str], owner: str) -> None:
    if absent := [name for name in names if name not in group]:
        raise InputError(f"{owner} has no {absent[0]!r}.")


def _loaded(nested: Any, rows: int, name: str) -> dict[str, Any]:
    """The arrays by path, with None for images, which stay on disk."""
    arrays = {}
    for path, stored in leaves(nested):
        stored = np.array(stored) if isinstance(stored, list) else stored
        if (length := stored.shape[0] if stored.shape else 1) != rows:
            raise InputError(f"{name}{path} have {length:,} rows, where the rewards call for {rows:,}.")
        is_compressed = (stored.dtype.metadata or {}).get("vlen") == np.uint8
        arrays[path] = None if is_compressed or is_image(stored.shape[1:], stored.dtype) else stored[()]
    return arrays


def _joined(pieces: Sequence[Any], episodes: int, name: str) -> Any:
    if any(piece is None for piece in pieces):
        return None
    if len(pieces) != episodes or len({piece.shape[1:] for piece in pieces}) > 1:
        raise InputError(f"the {name} change shape between episodes.")
    return np.concatenate(pieces)


def _kinds(space: Mapping[str, Any]) -> Any:
    """The names of the simple spaces within one that Minari wrote, nested as their values are."""
    if space["type"] == "Dict":
        return {key: _kinds(each) for key, each in space["subspaces"].items()}
    return tuple(map(_kinds, space["subspaces"])) if space["type"] == "Tuple" else space["type"]


def _part(path: str, values: NDArray[Any] | None, kind: str | None = None) -> Part:
    """Where no space says what they are, only floats are amounts."""
    return Part(path, values, kind != "Box" if kind else values is not None and values.dtype.kind != "f")
