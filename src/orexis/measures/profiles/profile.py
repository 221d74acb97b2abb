"""`profile`: what an agent whose rules are known is like."""

from collections.abc import Iterable, Mapping

from orexis.agents.rewards.space import Reward
from orexis.core.errors import InputError
from orexis.core.progress import Progress
from orexis.measures.profiles.curve import Curve, curve_of
from orexis.measures.profiles.interaction import source_of
from orexis.measures.profiles.measures import AgentInWorld, Request, Steps, checked_kind
from orexis.measures.profiles.results import Profile
from orexis.measures.profiles.simulation import Simulation
from orexis.measures.profiles.solving import Solver


def profile(
    world: AgentInWorld,
    reward: Reward | None = None,
    *,
    observations: Steps | None = None,
    actions: Steps | None = None,
    kind: str = "behavioural",
    window: int | None = None,
    stages: Iterable[Steps] | None = None,
    method: str = "auto",
    precision: float | None = None,
    particles: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    settings: Mapping[str, object] | None = None,
    progress: Progress | None = None,
) -> Profile | Curve:
    """Plasticity and empowerment over the two intervals or, without them, over each `window` of steps in a life.

    `stages` are intervals of a life, in order. The curve then has a point for each: the mean over its windows.

    `world` is any source that `plasticity` takes. `method` is exact, particles, or auto for exact wherever that is
    quick. Sampling goes on until the interval's half-width is `precision` times the value: by default 0.025 for
    intervals and 0.1 for a curve. `particles` fixes their number.
    """
    solver = Solver(method, precision, particles, seed, workers, progress)
    source = source_of(world, reward, settings)
    kind = checked_kind(kind, source)
    if observations is None and actions is None:
        if not isinstance(source, Simulation):
            raise InputError("A curve needs a built-in agent and world. Give the observations and the actions instead.")
        return curve_of(source, kind, window, solver, stages=stages)
    if observations is None or actions is None:
        raise InputError("Give both the observations and the actions, or neither for the curve over the life.")
    if window is not None:
        raise InputError("A window is for the curve over the life. Leave it out, or leave out the intervals.")
    if stages is not None:
        raise InputError("Stages are for the curve over the life. Leave them out, or leave out the intervals.")
    request = Request(source, observations, actions, solver)
    return Profile(source.to_dict() | {"seed": solver.seed}, kind, request.plasticity(kind), *request.empowerment())
