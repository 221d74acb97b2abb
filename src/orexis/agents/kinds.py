"""The built-in agents, by the name that `agent.kind` takes."""

from orexis.agents.agent import Agent
from orexis.agents.fixed import Constant, OpenLoop, Random, WinStayLoseShift
from orexis.agents.q_learning import QLearning, SoftmaxQLearning
from orexis.core.errors import unknown

KINDS: dict[str, type[Agent]] = {
    each.model_fields["kind"].default: each
    for each in (QLearning, SoftmaxQLearning, WinStayLoseShift, Random, Constant, OpenLoop)
}


def as_kind(agent: Agent, kind: object) -> Agent:
    """An agent of another kind. It keeps the settings that the two inherit from one class, such as a learning rate."""
    name = str(kind).casefold()
    if name == agent.kind:
        return agent
    if name not in KINDS:
        raise unknown("kind of agent", str(kind), KINDS)
    shared: type[Agent] = next(base for base in KINDS[name].__mro__ if isinstance(agent, base))
    return KINDS[name].model_validate({each: getattr(agent, each) for each in shared.model_fields} | {"kind": name})
