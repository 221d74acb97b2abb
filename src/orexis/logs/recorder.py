"""`Recorder`: a Gymnasium wrapper that keeps what an agent does and sees as a `Log`."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.wrappers import Autoreset

from orexis.core.arrays import Flags
from orexis.core.errors import InputError
from orexis.logs.journal import Batch, Journal
from orexis.logs.log import Log


class Recorder(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Wraps an environment, or a vector of them, and changes nothing that passes through. An episode is a session.

    `observe` says what the log counts as the agent's observation: "observation", "reward" or "both".
    """

    def __new__(cls, env: object = None, observe: str = "observation") -> Any:
        return VectorRecorder(env, observe) if isinstance(env, VectorEnv) else super().__new__(cls)

    def __init__(self, env: gymnasium.Env[Any, Any] | VectorEnv, observe: str = "observation") -> None:
        if not isinstance(env, gymnasium.Env):
            raise InputError(
                f"A Recorder wraps a Gymnasium Env or VectorEnv, not {type(env).__name__}. "
                "For another library's vector of environments, wrap each one inside it."
            )
        RecordConstructorArgs.__init__(self, observe=observe)
        super().__init__(env)
        self._journal = Journal(env.action_space, env.observation_space, observe)
        self._resets_itself, self._ended = _resets_itself(env), False
        self._episode: int | None = None

    @property
    def log(self) -> Log:
        """Every step so far, with those of an unfinished episode."""
        return self._journal.log()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._begin(observation)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if self._episode is None or (self._ended and not self._resets_itself):
            raise _needs_reset()
        did = self._journal.actions.copied(action)  # first, since an environment may clip it in place
        observation, reward, terminated, truncated, _ = outcome = self.env.step(action)
        if self._ended:
            self._begin(observation)
        else:
            self._journal.add([self._episode], did, self._journal.observations.copied(observation), reward)
            self._ended = terminated or truncated
        return outcome

    def _begin(self, observation: Any) -> None:
        (self._episode,) = self._journal.begin(1, self._journal.observations.copied(observation))
        self._ended = False


class VectorRecorder(VectorWrapper):
    """What `Recorder` gives for a vector environment. Its copies all count as one agent's."""

    def __init__(self, env: VectorEnv, observe: str) -> None:
        super().__init__(env)
        # The attribute comes first, since some versions of Gymnasium share one metadata dict between environments.
        if (mode := getattr(env.unwrapped, "autoreset_mode", env.metadata.get("autoreset_mode"))) is None:
            raise InputError("Set the environment's metadata['autoreset_mode'], which says where its episodes begin.")
        self._mode = AutoresetMode(mode)
        self._journal = Journal(env.single_action_space, env.single_observation_space, observe)
        self._episodes, self._ended = np.full(env.num_envs, -1), np.zeros(env.num_envs, np.bool_)

    @property
    def log(self) -> Log:
        """Every step so far, with those of unfinished episodes."""
        return self._journal.log()

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        chosen = (options or {}).get("reset_mask", np.ones_like(self._ended))  # first, since the environment pops it
        observations, infos = self.env.reset(seed=seed, options=options)
        self._begin(chosen, self._journal.observations.copied(observations, self.num_envs))
        return observations, infos

    def step(self, actions: Any) -> Any:
        if (self._episodes < 0).any() or (self._mode is AutoresetMode.DISABLED and self._ended.any()):
            raise _needs_reset()
        journal = self._journal
        did = journal.actions.copied(actions, self.num_envs)
        observations, rewards, terminated, truncated, infos = outcome = self.env.step(actions)
        shown = saw = journal.observations.copied(observations, self.num_envs)
        ending = np.logical_or(np.asarray(terminated), np.asarray(truncated))
        # A copy that ended on the last step ignores its action, and shows the start of its next episode.
        real, starting = ~self._ended, self._ended
        if self._mode is AutoresetMode.SAME_STEP:
            saw, starting = [each.copy() for each in shown], ending
            for i in np.flatnonzero(ending):
                final = infos[i]["final_obs"] if isinstance(infos, list) else infos["final_obs"][i]
                for batch, value in zip(saw, journal.observations.copied(final), strict=True):
                    batch[i] = value[0]
        did, saw = [each[real] for each in did], [each[real] for each in saw]
        journal.add(self._episodes[real].tolist(), did, saw, np.asarray(rewards)[real])
        self._ended = ending
        self._begin(starting, shown)
        return outcome

    def _begin(self, chosen: Flags, shown: Batch) -> None:
        if count := np.count_nonzero(chosen):
            self._episodes[chosen] = self._journal.begin(int(count), [each[chosen] for each in shown])
            self._ended = self._ended & ~chosen


def _resets_itself(env: gymnasium.Env[Any, Any]) -> bool:
    return isinstance(env, Autoreset) or (isinstance(env, gymnasium.Wrapper) and _resets_itself(env.env))


def _needs_reset() -> InputError:
    return InputError("Call reset() on the Recorder before the first step, and after an episode ends.")
