"""`gym_task`: a Gymnasium environment, reward terms and a learner, as one task."""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from numbers import Real

from orexis.agents.outside.learner import KINDS, Learner, learner_of, own_steps, takes_steps
from orexis.agents.outside.tiles import TileCoder
from orexis.agents.rewards.features import Fitness, FixedFeature
from orexis.agents.rewards.space import LARGEST_WEIGHT
from orexis.agents.rewards.trackers import Novelty, Tracker
from orexis.agents.tabular.agent import Agent
from orexis.agents.tabular.kinds import KINDS as COMPILED_KINDS
from orexis.core.errors import InputError, unknown, whole_number
from orexis.core.settings import by_section
from orexis.tasks.building import USUAL_STEPS, make_task
from orexis.tasks.gym_tables import NotTabledError, TermFeature, check_time_limit, table_world
from orexis.tasks.outside_task import OutsideTask
from orexis.tasks.spaces import with_names
from orexis.tasks.task import Task
from orexis.worlds.environments.copies import fresh
from orexis.worlds.environments.source import EnvironmentSource, EnvLike, check_reads_no_environment, time_limit
from orexis.worlds.environments.terms import (
    NATIVE,
    GivenTerms,
    Term,
    Transition,
    check_entries,
    native,
    term_of,
    terms_of,
    usual_terms,
    value_of,
)
from orexis.worlds.world import MOST_STEPS, World

USUAL_TEST_EPISODES = 10
_LIFE = ("steps", "episode_steps", "scored_episodes", "test_episodes")
# On a command line these arrive as text, and an environment would take "False" for true.
_PYTHONS = {"True": True, "False": False, "None": None}
_SAMPLED_STEPS = 2_000
_STEPS_TO_A_SCORED_EPISODE = 100
_TRIES_OF_EACH_ACTION = 20  # in each state, in a usual life in a table


def gym_task(
    env: EnvLike,
    terms: GivenTerms | None = None,
    *,
    fitness: Term | str | None = None,
    learner: Learner | Agent | str | None = None,
    steps: int | None = None,
    episode_steps: int | None = None,
    scored_episodes: int | None = None,
    test_episodes: int | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    options: Mapping[str, object] | None = None,
) -> Task | OutsideTask:
    """A task in `env`: an id, an instance, or a function that makes one. `options` go to `gymnasium.make` or to that.

    A reward weighs the environment's own, and then `terms`. Each term, and `fitness`, is a function of a `Transition`
    or a key of `info`. Fitness is by default the environment's own reward.

    `learner(env, seed)` gives a trained policy or a fitness, and is told `steps` if it has a parameter of that name.
    With no learner, an environment with a transition table runs on the compiled engine, and others on a `TileCoder`.
    """
    steps, episode_steps = (
        None if length is None else whole_number(name, length, 1, MOST_STEPS)
        for name, length in (("steps", steps), ("episode_steps", episode_steps))
    )
    source = EnvironmentSource.of(env, options or {}, episode_steps)
    described = json.loads(json.dumps(dict(options or {}), default=str), parse_constant=str)
    with closing(source.make()) as made:
        named = {NATIVE: native} | (usual_terms(made.observation_space) if terms is None else terms_of(terms))
        has_table, limit = hasattr(made.unwrapped, "P"), time_limit(made)
    scored = native if fitness is None else term_of("fitness", fitness)
    first = source.sample(1)[0]
    for name, term in (*named.items(), ("fitness", scored)):
        check_reads_no_environment(name, term, first)
    if isinstance(learner, str) and (learner := learner.casefold()) not in (known := [*COMPILED_KINDS, *KINDS]):
        raise unknown("kind of agent", learner, known)
    agent = learner if isinstance(learner, Agent) or (isinstance(learner, str) and learner not in KINDS) else None

    note = ""
    if agent is not None or (learner is None and has_table):
        try:
            if not has_table:
                raise NotTabledError("it has no transition table P")
            if test_episodes:  # the engine's tests are of another kind: some follow each episode of training
                raise NotTabledError("test_episodes is set")
            sample = source.sample(_SAMPLED_STEPS)
            check_time_limit(limit, sample)
            world = table_world(source, fresh(named), fresh(scored), sample)
        except NotTabledError as reason:
            note = f"{source.name} can't run on the compiled engine, because {reason}."
            if agent is not None:
                raise InputError(f"{note} Leave the agent out, or choose from: {', '.join(KINDS)}.") from None
        else:
            if ranges:
                raise InputError("The compiled engine searches each weight from −1 to 1. Scale the terms themselves.")
            features: list[FixedFeature | Tracker] = [TermFeature(*each) for each in named.items()]
            features += [Novelty()] * (terms is None) + [Fitness()] * (fitness is not None)
            usual = max(USUAL_STEPS, _rounded(_TRIES_OF_EACH_ACTION * len(world.start) * len(world.actions)))
            life = {"steps": int(steps or usual), "episode_steps": limit}
            task = make_task(world, **life, agent=agent or "q-learning", features=features)  # type: ignore[arg-type]
            space = with_names(task.space, {"native": [1] + [0] * (len(features) - 1)})
            # Where every step costs, or every step pays, a sum over the whole life wouldn't care when episodes end.
            if scored_episodes is None and _has_one_sign(world):
                scored_episodes = max(task.family.life.steps // _STEPS_TO_A_SCORED_EPISODE, 1)
            family = replace(task.family, life=replace(task.family.life, scored_episodes=scored_episodes))
            life |= {"scored_episodes": scored_episodes} if scored_episodes else {}
            return replace(task, family=family, space=space, options=described | life)

    assert not isinstance(learner, Agent)
    if scored_episodes is not None:
        raise InputError(f"scored_episodes is for the compiled engine, but {source.name} is stepped. {note}".strip())
    learner = learner_of("tiles" if learner is None else learner, {})
    if isinstance(learner, TileCoder):
        with closing(source.make()) as made:
            learner.check(made)
    steps = _steps(learner, steps)
    # An environment's steps may be costly, so the sample is a small part of one life.
    sample = source.sample(min(max((steps or 1_000) // 5, 20), _SAMPLED_STEPS))
    check_entries([*named.values(), scored], sample)
    tried, tried_fitness = fresh(named), fresh(scored)  # they may keep state, which a life must find untouched
    for each in sample:
        value_of("fitness", tried_fitness, each)
    tests = whole_number("test_episodes", USUAL_TEST_EPISODES if test_episodes is None else test_episodes, 0, 10**6)
    spans = _ranges(tried, ranges or {}, sample)
    described["episode_steps"] = limit
    return OutsideTask(source.name, source, named, spans, scored, learner, steps, tests, described, note)


def load_gym(name: str, settings: Mapping[str, object], agent: object) -> Task | OutsideTask:
    """The task for `gym:ID`. `world.` settings go to `gymnasium.make`, but for those of the life."""
    given = by_section(settings, "agent", "world")["world"]
    options = {key: _PYTHONS.get(value, value) if isinstance(value, str) else value for key, value in given.items()}
    life = {key: options.pop(key) for key in _LIFE if key in options}
    return gym_task(name, learner=agent, options=options, **life)  # type: ignore[arg-type]


def changed_outside(task: OutsideTask, changes: Mapping[str, object], settings: Mapping[str, object]) -> OutsideTask:
    """With the learner's `changes`. No other setting applies to a task that is already built."""
    for key in settings:
        raise InputError(f"{key} can't be set for {task.name}, which is stepped. Name terms in orexis.gym_task.")
    learner = learner_of(task.learner, changes)
    return replace(task, learner=learner, steps=task.steps or _steps(learner, None))


def _has_one_sign(world: World) -> bool:
    phase = world.phases[0]
    earned = phase.fitness[~world.terminal[phase.row // len(world.actions)]]
    return bool(world.terminal.any() and (earned.max() < 0 or earned.min() > 0))


def _steps(learner: Learner, steps: int | None) -> int | None:
    if takes_steps(learner):
        return int(steps or own_steps(learner) or USUAL_STEPS)
    if steps is not None:
        raise InputError("To be told a life's length, the learner needs a parameter for it: learner(env, seed, steps).")
    return None


def _ranges(
    terms: Mapping[str, Term], given: Mapping[str, tuple[float, float]], sample: Sequence[Transition]
) -> tuple[tuple[float, float], ...]:
    """By default, the most that a term pays in the sample can about match the most that the environment does."""
    largest = {name: max(abs(value_of(name, term, each)) for each in sample) or 1.0 for name, term in terms.items()}
    reach = {name: min(_rounded(largest[NATIVE] / size), LARGEST_WEIGHT) for name, size in largest.items()}
    found = {name: (-most, most) for name, most in reach.items()}
    found[NATIVE] = (0.0, 1.0)
    if not isinstance(given, Mapping):
        raise InputError(f"Ranges are a dict from a term's name to (low, high), not {given!r}.")
    for name, span in given.items():
        if name not in found and name != "native":
            raise unknown("term", str(name), ["native", *list(found)[1:]])
        is_pair = isinstance(span, list | tuple) and len(span) == 2 and all(isinstance(x, Real) for x in span)
        if not is_pair or not -LARGEST_WEIGHT <= span[0] <= span[1] <= LARGEST_WEIGHT:
            raise InputError(f"The range of {name!r} needs (low, high), finite and in that order, not {span!r}.")
        found[name if name in found else NATIVE] = float(span[0]), float(span[1])
    return tuple(found.values())


def _rounded(number: float) -> float:
    return float(f"{number:.1g}")
