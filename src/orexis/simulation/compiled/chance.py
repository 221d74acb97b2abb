"""What a sample of lives can't rule out when they all earn the same."""

import numpy as np

from orexis.agents.tabular.agent import Agent
from orexis.agents.tabular.fixed import Constant
from orexis.core.estimate import Estimate, unseen_share
from orexis.worlds.world import Family, World

_ROUNDING = 1e-12  # of a value


def allowing_for_luck(fitness: Estimate, lifetimes: int, stake: float) -> Estimate:
    """Student's interval then has no width, though a few lives in so many could still earn `stake` more or less."""
    if fitness.high - fitness.low > _ROUNDING * abs(fitness.value):
        return fitness
    reach = stake * unseen_share(lifetimes)
    return fitness.reaching(reach, reach)


def stake_of(family: Family, agent: Agent) -> float:
    """The widest gap between two steps' fitness, or 0 if nothing is left to chance."""
    if family.weights is None and _is_settled(agent) and all(map(_is_certain, family.worlds)):
        return 0.0
    paid = [phase.fitness for world in family.worlds for phase in world.phases]
    return float(max(each.max() for each in paid) - min(each.min() for each in paid))


def _is_settled(agent: Agent) -> bool:
    draws = (getattr(agent, name, 0) for name in ("epsilon", "random_ties", "initial_spread"))
    return isinstance(agent, Constant) or (agent.exploration == "epsilon" and not any(draws))


def _is_certain(world: World) -> bool:
    return np.count_nonzero(world.start) == 1 and all(len(x.fitness) == len(x.offsets) - 1 for x in world.phases)
