"""A task whose learner steps a Gymnasium environment, outside the compiled engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from orexis.agents.outside.learner import Learner, described
from orexis.core.errors import some
from orexis.worlds.environments.source import EnvironmentSource
from orexis.worlds.environments.terms import Term
from orexis.worlds.environments.wrapper import RewardWrapper

Weights = tuple[float, ...]


@dataclass(frozen=True, eq=False, repr=False)
class OutsideTask:
    """The first term is the environment's own reward. A search draws each weight from its entry of `ranges`.

    `steps` is the length of a whole life, or None if the learner isn't told one. `note` says why an environment with a
    table is stepped all the same.
    """

    name: str
    source: EnvironmentSource
    terms: Mapping[str, Term]
    ranges: tuple[tuple[float, float], ...]
    fitness: Term
    learner: Learner
    steps: int | None
    test_episodes: int
    options: Mapping[str, object] = field(default_factory=dict)
    note: str = ""
    origin: tuple[str, Mapping[str, object]] | None = None  # the WORLD and the settings that a command loaded it from
    pays_fitness: bool = False  # its last term was added for the reward named fitness

    def __repr__(self) -> str:
        return f"<OutsideTask {self.name!r}: {described(self.learner)['kind']}, weights for {some(list(self.terms))}>"

    @property
    def native(self) -> Weights:
        return (1.0, *[0.0] * (len(self.terms) - 1))

    def wrapper(self, weights: Weights) -> RewardWrapper:
        return RewardWrapper(self.terms, weights, self.fitness)

    def to_dict(self) -> dict[str, object]:
        life = {"steps": self.steps, "test_episodes": self.test_episodes}
        return {"world": self.name, "world_options": {**self.options, **life}, "reward_names": list(self.terms)}
