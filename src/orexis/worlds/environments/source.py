"""Where a task's environments come from: an id, a factory or an instance."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, redirect_stdout, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, cast

import gymnasium
from gymnasium.envs.registration import load_env_creator
from gymnasium.wrappers import Autoreset, TimeLimit

from orexis.core.errors import InputError
from orexis.core.fingerprint import fingerprint, is_users
from orexis.core.registration import register_worlds
from orexis.worlds.environments.copies import fresh, pickled
from orexis.worlds.environments.terms import Term, Transition
from orexis.worlds.mistakes import raised, shown

PREFIX = "gym:"
_PROBING_STEPS = 20

Env = gymnasium.Env[Any, Any]
EnvLike = str | Env | Callable[..., Env]


@dataclass(frozen=True, eq=False)
class EnvironmentSource:
    """`identity` changes when the environments would."""

    name: str
    build: Callable[[], Env]
    identity: str
    episode_steps: int | None = None

    @classmethod
    def of(cls, given: EnvLike, options: Mapping[str, object], episode_steps: int | None) -> Self:
        """`options` go to `gymnasium.make` or to the factory. For an id, `episode_steps` replaces its time limit."""
        if isinstance(given, gymnasium.Env):
            if options:
                raise InputError(f"The environment is already made, so {next(iter(options))} can't be set.")
            pickled(given, "The environment")
            build = partial(fresh, fresh(given))
            return cls(_name(given), build, _identity(build), episode_steps)
        if isinstance(given, str):
            name = given[len(PREFIX) :] if is_gym_id(given) else given
            options = {**options, "max_episode_steps": episode_steps} if episode_steps else options
            register_worlds()
            with closing(_made(partial(gymnasium.make, name, **options))) as env:  # type: ignore[arg-type]
                spec = env.spec
            assert spec is not None
            # Another process hasn't run the user's call of `register`, so it is sent what that call gave.
            creator: Any = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
            spec = replace(spec, entry_point=creator if is_users(creator) else spec.entry_point)
            identity = [spec.id, spec.kwargs, spec.max_episode_steps, creator]
            return cls(PREFIX + name, partial(gymnasium.make, spec), fingerprint(identity))
        if not callable(given):
            raise InputError(f"An environment is an id, a gymnasium.Env or a function that makes one: {shown(given)}.")
        with closing(_made(build := partial(given, **options))) as env:
            return cls(_name(env), build, fingerprint(build), episode_steps)

    def make(self) -> Env:
        env = _made(self.build)
        return TimeLimit(env, self.episode_steps) if self.episode_steps else env

    def sample(self, steps: int) -> list[Transition]:
        """Some steps of a policy that acts at random."""
        found = []
        with closing(self.make()) as env, redirect_stdout(sys.stderr):
            try:
                env.action_space.seed(0)
                before = deepcopy(env.reset(seed=0)[0])
                for _ in range(steps):
                    action = env.action_space.sample()
                    after, reward, terminated, truncated, info = env.step(action)
                    flags, after = (bool(terminated), bool(truncated)), deepcopy(after)
                    found.append(Transition(before, action, float(reward), after, *flags, dict(info)))
                    before = deepcopy(env.reset()[0]) if any(flags) else after
            except Exception as error:
                raise InputError(raised(f"Stepping {self.name}", error)) from error
        return found


def is_gym_id(world: object) -> bool:
    return isinstance(world, str) and world[: len(PREFIX)].casefold() == PREFIX


def layers(env: Env) -> Iterator[Env]:
    """Its wrappers from the outside in, and then the environment itself."""
    yield env
    if isinstance(env, gymnasium.Wrapper):
        yield from layers(env.env)


def time_limit(env: Env) -> int | None:
    return min((each._max_episode_steps for each in layers(env) if isinstance(each, TimeLimit)), default=None)


def check_is_plain(env: object) -> None:
    if not isinstance(env, gymnasium.Env):
        raise InputError(
            f"This needs one gymnasium.Env, not {type(env).__name__}. In a vector of environments, wrap each one."
        )
    if any(isinstance(each, Autoreset) for each in layers(env)):
        raise InputError("An environment in Autoreset hides where its episodes begin. Put Autoreset outermost.")


def check_reads_no_environment(name: str, term: Term, step: Transition) -> None:
    """Lives step copies of the environment, so one that a function holds would never move."""
    held: list[object] = []
    fresh(term, lambda part: held.append(part) if isinstance(part, gymnasium.Env) else None)
    values = []
    with suppress(Exception), redirect_stdout(sys.stderr):
        for env in held[:1]:
            moving, reading = fresh(cast(tuple[Env, Term], (env, term)))
            moving.reset(seed=0)
            moving.action_space.seed(0)
            for _ in range(_PROBING_STEPS):
                values.append(float(fresh(reading)(step)))
                if any(moving.step(moving.action_space.sample())[2:4]):
                    moving.reset()
    if len(set(values)) > 1:
        raise InputError(
            f"The function for {name!r} reads the state of an environment that it holds, but each life steps a copy. "
            "Read the transition, or have the environment put that value in info."
        )


def _made(build: Callable[[], Env]) -> Env:
    try:
        with redirect_stdout(sys.stderr):
            env = build()
    except Exception as error:
        if isinstance(error, gymnasium.error.Error):
            raise InputError(f"Gymnasium can't make the environment. {error}") from error
        raise InputError(raised("Making the environment", error)) from error
    check_is_plain(env)
    return env


def _identity(build: Callable[[], Env]) -> str:
    """Of a copy that is reset, so that it doesn't matter where the user's own steps have left the environment."""
    with closing(_made(build)) as env, redirect_stdout(sys.stderr):
        with suppress(Exception):  # a sample of steps will say what is wrong
            env.reset(seed=0)
        *around, inner = layers(env)
        public = {name: each for name, each in vars(inner).items() if not name.startswith("_")}
        return fingerprint(inner, public, [(each, vars(each).get("_saved_kwargs")) for each in around])


def _name(env: Env) -> str:
    return env.unwrapped.spec.id if env.unwrapped.spec else type(env.unwrapped).__name__
