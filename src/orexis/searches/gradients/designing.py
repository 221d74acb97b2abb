"""Which designer suits which learner."""

from dataclasses import replace

from orexis.agents.tabular.actor_critic import ActorCritic
from orexis.agents.tabular.kinds import as_kind
from orexis.agents.tabular.planner import Planner, SoftmaxPlanner
from orexis.core.errors import InputError
from orexis.searches.gradients.lirpg import Lirpg
from orexis.searches.gradients.pgrd import Pgrd
from orexis.tasks.task import Task

_DESIGNERS: dict[type, type[Pgrd | Lirpg]] = {SoftmaxPlanner: Pgrd, ActorCritic: Lirpg}


def differentiable(task: Task) -> Task:
    """A greedy choice has no gradient, so a planner chooses by softmax instead."""
    if type(task.agent) is Planner:
        if lost := sorted(task.held.difference(SoftmaxPlanner.model_fields)):
            raise InputError(f"A gradient needs a planner that chooses by softmax, which has no agent.{lost[0]}.")
        return replace(task, agent=as_kind(task.agent, "softmax-planner"))
    if type(task.agent) not in _DESIGNERS:
        raise InputError(
            f"A gradient needs a planner or an actor-critic, not {task.agent.kind}. "
            "Set agent.kind to actor-critic or softmax-planner, or use another method."
        )
    return task


def with_designer(task: Task) -> Task:
    """The same task, with a designer beside its learner. The designer's `rate` is 0."""
    learner = differentiable(task).agent
    return replace(task, agent=_DESIGNERS[type(learner)](**dict(learner), weights=len(task.space.names)))
