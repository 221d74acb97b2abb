"""Spaces of rewards from a user's features, and the names of rewards in them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from orexis.agents.rewards.features import EachStep, Fitness
from orexis.agents.rewards.space import RewardSpace
from orexis.agents.rewards.trackers import Novelty
from orexis.core.errors import InputError
from orexis.tasks.specs.features import AnyFeature, features_of
from orexis.tasks.specs.keys import under
from orexis.worlds.world import Family

# Each is a feature, or is described as in a spec.
Features = Sequence[AnyFeature | str | Mapping[str, object]]


def space_of(family: Family, features: Features | None) -> RewardSpace:
    usual = Fitness(), EachStep(), Novelty()
    return RewardSpace.over(family, usual if features is None else features_of(features, family, usual))


def with_features(former: RewardSpace, family: Family, features: object) -> RewardSpace:
    """It keeps those of the former rewards that the new features can still pay."""
    if features is None:
        return former
    bare = RewardSpace(tuple(features_of(features, family, former.features)), [])
    named = {name: moved for name, weights in former.named.items() if (moved := _moved(weights, former, bare))}
    rows = [row for weights in former.fitness_only if "fitness" in named and (row := _moved(weights, former, bare))]
    space = RewardSpace.over(family, bare.features, rows)
    return replace(space, named={**space.named, **named})


def with_names(space: RewardSpace, rewards: object) -> RewardSpace:
    if not isinstance(rewards, Mapping):
        raise InputError(f"Named rewards map each name to its weights, unlike {rewards!r}.")
    named = dict(space.named)
    for name, weights in rewards.items():
        with under(str(name)):
            named[str(name).strip().casefold()] = space.weights(weights).tolist()
    return replace(space, named=named)


def _moved(weights: Sequence[float], old: RewardSpace, new: RewardSpace) -> list[float] | None:
    """The same reward in the new space, unless it weighs a feature that has gone."""
    moved = [np.zeros(len(feature.names)) for feature in new.features]
    ends = np.cumsum([len(feature.names) for feature in old.features])
    for feature, part in zip(old.features, np.split(np.array(weights, np.float64), ends[:-1]), strict=True):
        places = [i for i, each in enumerate(new.features) if _is_same(each, feature)]
        if places:
            moved[places[0]] += part
        elif part.any():
            return None
    return list(np.concatenate(moved).tolist())


def _is_same(first: object, second: object) -> bool:
    """A user's own features may hold arrays, which can't be compared, so they are the same only as one object."""
    is_comparable = type(first) is type(second) and type(first).__module__.startswith("orexis.")
    return first is second or (is_comparable and (first == second or vars(first) == vars(second)))
