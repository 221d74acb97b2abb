"""The built-in agents, by the name that `agent.kind` takes."""

from orexis.agents.tabular.actor_critic import ActorCritic
from orexis.agents.tabular.agent import Agent
from orexis.agents.tabular.fixed import Constant, OpenLoop, Random, WinStayLoseShift
from orexis.agents.tabular.planner import Planner, SoftmaxPlanner
from orexis.agents.tabular.q_learning import QLearning, Sarsa, SoftmaxQLearning
from orexis.core.errors import unknown

_LEARNERS = QLearning, SoftmaxQLearning, Sarsa, ActorCritic, Planner, SoftmaxPlanner
KINDS: dict[str, type[Agent]] = {
    each.model_fields["kind"].default: each for each in (*_LEARNERS, WinStayLoseShift, Random, Constant, OpenLoop)
}


def as_kind(agent: Agent, kind: object) -> Agent:
    """An agent of another kind. It keeps the settings that the two inherit from one class, such as a learning rate."""
    if isinstance(kind, Agent):
        return kind
    name = str(kind).casefold()
    if name == agent.kind.casefold():
        return agent
    if name not in KINDS:
        raise unknown("kind of agent", str(kind), KINDS)
    shared: type[Agent] = next(base for base in KINDS[name].__mro__ if isinstance(agent, base))
    kept = {each: getattr(agent, each) for each in shared.model_fields}
    return KINDS[name]().changed("agent", kept | {"kind": name})
