"""`make_task`: worlds, a life, a learner and reward features, as one task."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from orexis.agents.tabular.agent import Agent
from orexis.agents.tabular.kinds import as_kind
from orexis.agents.tabular.q_learning import QLearning
from orexis.core.errors import InputError, whole_number
from orexis.tasks.spaces import Features, space_of, with_names
from orexis.tasks.specs.keys import under
from orexis.tasks.task import Task
from orexis.worlds.mistakes import shown
from orexis.worlds.world import MOST_STEPS, Family, Life, World

USUAL_STEPS = 10_000

Worlds = World | Iterable[World]


def make_task(
    worlds: Worlds,
    *,
    weights: Sequence[float] | None = None,
    steps: int | None = None,
    episodes: int | None = None,
    episode_steps: int | None = None,
    test_episodes: int = 0,
    agent: Agent | str = "q-learning",
    features: Features | None = None,
    rewards: Mapping[str, Sequence[float]] | None = None,
    unseen: Worlds | Callable[[], Worlds] = (),
    name: str | None = None,
) -> Task:
    """A task that `evaluate`, `search` and the other commands take in place of a world's name.

    An agent is born into one of `worlds`, in proportion to `weights`. It lives for `steps`, by default 10,000, or for
    `episodes` of `episode_steps`. Its reward weighs `features`: by default fitness, each step and novelty. `rewards`
    gives names to lists of weights. `unseen` worlds, or a function that builds them, test a search's winner.
    """
    seen = _listed(worlds)
    life = Life(_steps(seen, steps, episodes, episode_steps), episode_steps, test_episodes)

    @cache
    def others() -> tuple[World, ...]:
        found = _listed(unseen() if callable(unseen) else unseen)
        if found and Family(found, life).actions != seen[0].actions:
            raise InputError("Unseen worlds must have the same actions as the others.")
        return found

    if weights is not None and not isinstance(weights, Iterable):
        raise InputError(f"The weights are a list with one for each world, not {shown(weights)}.")
    family = Family(seen, life, None if weights is None else tuple(weights), others)
    if not callable(unseen):
        others()
    name = name or (seen[0].name if len(seen) == 1 else "your worlds")
    with under("features"):
        space = space_of(family, features)
    with under("rewards"):
        space = with_names(space, rewards or {})
    return Task(name, family, as_kind(QLearning(), agent), space)


def _listed(worlds: Worlds) -> tuple[World, ...]:
    listed = tuple(worlds) if isinstance(worlds, Iterable) and not isinstance(worlds, str) else (worlds,)
    for each in listed:
        if not isinstance(each, World):
            raise InputError(f"A task's worlds come from orexis.make_world, unlike {shown(each)}.")
    return listed


def _steps(worlds: Sequence[World], steps: int | None, episodes: int | None, episode_steps: int | None) -> int:
    if episodes is None:
        is_whole = isinstance(steps, float) and steps.is_integer()  # such as 1e6
        return USUAL_STEPS if steps is None else int(steps) if is_whole else steps
    if steps is not None:
        raise InputError("Give a life's length as steps or as episodes, not both.")
    if any(world.terminal.any() for world in worlds):
        raise InputError("Episodes can end early here, so give the life's length as steps, in place of episodes.")
    if episode_steps is None:
        raise InputError("A life of some number of episodes needs episode_steps too.")
    return whole_number("episodes", episodes, 1, MOST_STEPS) * whole_number(
        "episode_steps", episode_steps, 1, MOST_STEPS
    )
