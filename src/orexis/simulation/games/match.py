"""A game with someone in every place, ready to be lived on threads."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from orexis.core.threads import spread
from orexis.simulation.compiled import lifetime_seeds
from orexis.simulation.compiled.checking import explained
from orexis.simulation.compiled.learner_states import step_effort
from orexis.simulation.games.game import Game
from orexis.simulation.games.kernel import STEP, Lived, build_kernel
from orexis.simulation.games.seats import Seat
from orexis.simulation.games.tables import Stages, Tables
from orexis.worlds.world import Life

_STEPS_PER_CALL = 1_000_000  # of Q-learning


@dataclass(frozen=True, eq=False)
class Match:
    game: Game
    learners: Mapping[str, Seat]
    tables: Tables
    stages: Stages
    life: Life
    seed: int
    workers: int

    def live(self, lifetimes: int, traced: bool, on_lived: Callable[[int], None] = lambda count: None) -> Lived:
        seats, players, steps = self.learners.values(), len(self.game.players), self.life.steps
        whole = Lived(
            np.zeros((lifetimes, len(self.stages.ends), players)),
            np.zeros((lifetimes, steps * traced), STEP),
            np.zeros((lifetimes, steps * traced, players)),
        )
        compiled, stop = build_kernel(tuple(each.layout.type for each in seats)), np.zeros(1, np.bool_)
        keys = lifetime_seeds.keys(self.seed, range(lifetimes))

        def live(part: slice) -> int:
            learners, out = tuple(each.seated() for each in seats), Lived(*(each[part] for each in whole))
            scratch = np.zeros(players, np.uint64), np.zeros(players), np.zeros(players)
            episode_steps = self.life.episode_steps or steps
            with ExitStack() as stack:
                for each in seats:
                    stack.enter_context(explained(each.task))
                compiled(self.tables, self.stages, episode_steps, keys[part], learners, scratch, out, stop)
            return len(keys[part])

        live(slice(0))  # loads or compiles the kernel, outside any worker thread
        effort = steps * (1 + sum(step_effort(each.task) for each in seats))
        size = max(int(_STEPS_PER_CALL / effort), 1)
        parts = (slice(first, first + size) for first in range(0, lifetimes, size))
        spread(live, parts, self.workers, on_lived, abandon=lambda: stop.fill(True))
        return whole

    def rows(self, outcomes: NDArray[np.uint32]) -> NDArray[np.int64]:
        """The row of its phase's table that each outcome belongs to."""
        rows = np.repeat(np.arange(len(self.tables.offsets) - 1), np.diff(self.tables.offsets.astype(np.int64)))
        return np.asarray(rows[outcomes] % (len(self.game.joint.start) * len(self.game.joint.actions)))
