"""An algorithm of Stable-Baselines3 as a learner."""

from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from gymnasium import spaces

from orexis.core.errors import InputError, unknown
from orexis.worlds.environments.source import Env

ALGORITHMS = ("a2c", "ddpg", "dqn", "ppo", "sac", "td3")


class StableBaselines:
    """`algorithm` is a name or a class, and `options` go to its constructor. The policy suits the observations unless
    `policy` is among them. It trains on the CPU unless `device` is."""

    def __init__(self, algorithm: str | type = "ppo", **options: Any) -> None:
        if not isinstance(algorithm, type) and (algorithm := str(algorithm).casefold()) not in ALGORITHMS:
            raise unknown("algorithm", algorithm, ALGORITHMS)
        if "seed" in options:
            raise InputError("Each life has a seed of its own, so give the seed to search or evaluate.")
        if find_spec("stable_baselines3") is None:
            raise InputError("This learner needs Stable-Baselines3: pip install 'orexis[sb3]'.")
        self.algorithm, self.options = algorithm, options

    @property
    def kind(self) -> str:
        return self.algorithm if isinstance(self.algorithm, str) else self.algorithm.__name__.casefold()

    def changed(self, section: str, changes: Mapping[str, object]) -> "StableBaselines":
        return StableBaselines(self.algorithm, **{**self.options, **changes})

    def __call__(self, env: Env, seed: int, steps: int) -> Any:
        library = import_module("stable_baselines3")
        make = getattr(library, self.algorithm.upper()) if isinstance(self.algorithm, str) else self.algorithm
        policy = "MultiInputPolicy" if isinstance(env.observation_space, spaces.Dict) else "MlpPolicy"
        if library.common.preprocessing.is_image_space(env.observation_space):
            policy = "CnnPolicy"
        return make(env=env, seed=seed, **{"policy": policy, "device": "cpu", **self.options}).learn(steps)
