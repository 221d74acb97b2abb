"""Where a `Recorder` keeps the steps of episodes that may run side by side."""

from array import array
from collections.abc import Sequence
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from orexis.core.errors import InputError, unknown
from orexis.logs.columns import Columns
from orexis.logs.formats.transitions import MEMBER, Part, image_refusal, is_image, leaves, long_table
from orexis.logs.log import Log
from orexis.logs.stream import Stream
from orexis.logs.symbols import Symbols
from orexis.logs.values import read_values

_OBSERVED = {"observation": ["observations"], "reward": ["rewards"], "both": ["observations", "rewards"]}

# An array for each simple space within a nested one, with a row for each environment.
Batch = list[NDArray[Any]]


class Journal:
    def __init__(self, action_space: spaces.Space[Any], observation_space: spaces.Space[Any], observe: str) -> None:
        if observe not in _OBSERVED:
            raise unknown("value of observe", str(observe), _OBSERVED)
        self._observed = _OBSERVED[observe]
        self.actions = _Values(action_space, "actions")
        self.observations = _Values(spaces.Dict() if observe == "reward" else observation_space, "observations")
        self._episodes = 0
        self._episode_of_action, self._episode_of_observation, self._rewards = array("q"), array("q"), bytearray()

    def begin(self, count: int, observations: Batch) -> range:
        """Numbers the new episodes."""
        new = range(self._episodes, self._episodes + count)
        self._episodes += count
        self._episode_of_observation.extend(new)
        self.observations.add(observations)
        return new

    def add(self, episodes: Sequence[int], actions: Batch, observations: Batch, rewards: Any) -> None:
        self._rewards += np.asarray(rewards, np.float64).reshape(len(episodes)).tobytes()
        self._episode_of_action.extend(episodes)
        self._episode_of_observation.extend(episodes)
        self.actions.add(actions)
        self.observations.add(observations)

    def log(self) -> Log:
        if not self._rewards:
            raise InputError("No step has been recorded yet.")
        done, seen = (
            np.argsort(each, kind="stable") for each in (self._episode_of_action, self._episode_of_observation)
        )
        steps = np.bincount(self._episode_of_action, minlength=self._episodes)
        rewards = np.frombuffer(self._rewards)[done]
        table = long_table(range(len(steps)), steps, self.actions.parts(done), self.observations.parts(seen), rewards)
        columns = Columns(table)
        return Log.of(
            subject=Symbols.constant("all", columns.rows),
            session=columns.identities("episode"),
            action=_stream(columns, ["actions"]),
            observation=_stream(columns, self._observed),
            resets=np.asarray(table["reset"]),
        )


def _stream(columns: Columns, names: Sequence[str]) -> Stream:
    read = {part: read_values(columns, part) for name in names for part in columns.parts(name)}
    for part, each in read.items():
        if isinstance(each, Symbols):
            read[part] = each.relabelled(lambda label: label.replace(MEMBER, ""))
    return Stream.of(" / ".join(names), read)


class _Track:
    """The values of one simple space, as bytes end to end. `keys` lead to them within a nested value."""

    def __init__(self, space: Any, keys: tuple[str | int, ...]) -> None:
        self.keys, self.shape, self.dtype, self.stored = keys, space.shape, space.dtype, bytearray()
        self.is_category = not isinstance(space, spaces.Box)


class _Values:
    def __init__(self, space: spaces.Space[Any], name: str) -> None:
        self._name = name
        self._tracks: dict[str, _Track] = dict(leaves(self._nested_tracks(space, ())))

    def copied(self, value: Any, environments: int = 1) -> Batch:
        """A copy, since an environment or an agent may write its next value into the same array."""
        batch = []
        for path, track in self._tracks.items():
            try:
                given = reduce(getitem, track.keys, value)
                batch.append(np.array(np.asarray(given), track.dtype).reshape(environments, *track.shape))
            except (LookupError, TypeError, ValueError) as error:
                raise InputError(f"The {self._name}{path} don't fit their space: {error}") from None
        return batch

    def add(self, batch: Batch) -> None:
        for track, values in zip(self._tracks.values(), batch, strict=True):
            track.stored += values.tobytes()

    def parts(self, order: NDArray[np.int64]) -> list[Part]:
        return [
            Part(path, np.frombuffer(track.stored, track.dtype).reshape(-1, *track.shape)[order], track.is_category)
            for path, track in self._tracks.items()
        ]

    def _nested_tracks(self, space: spaces.Space[Any], keys: tuple[str | int, ...]) -> Any:
        if isinstance(space, spaces.Dict):
            return {key: self._nested_tracks(each, (*keys, key)) for key, each in space.items()}
        if isinstance(space, spaces.Tuple):
            return tuple(self._nested_tracks(each, (*keys, i)) for i, each in enumerate(space))
        remedy = "Put the Recorder outside a wrapper that turns them into a few features"
        remedy += ", or pass observe='reward'." if self._name == "observations" else "."
        if not isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
            raise InputError(f"The {self._name} hold a {type(space).__name__} space, which can't be recorded. {remedy}")
        if is_image((track := _Track(space, keys)).shape, track.dtype):
            raise InputError(f"{image_refusal(self._name)} {remedy}")
        return track
