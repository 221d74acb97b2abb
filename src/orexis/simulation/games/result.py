"""What `play` returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, some
from orexis.core.estimate import Estimate, mean_of
from orexis.core.result import Result, Summary, counted
from orexis.logs.log import Log
from orexis.logs.stream import Stream
from orexis.logs.symbols import Symbols
from orexis.simulation.games.kernel import Lived
from orexis.simulation.games.match import Match
from orexis.simulation.games.policies import Player
from orexis.simulation.recording import MOST_RECORDED_STEPS, label_of


@dataclass(frozen=True, eq=False, repr=False)
class Play(Result):
    """`earned` has each player's fitness so far, by lifetime and step of its curve."""

    match: Match
    earned: Mapping[str, NDArray[np.float64]]

    @property
    def lifetimes(self) -> int:
        return len(next(iter(self.earned.values())))

    @property
    def fitness(self) -> dict[str, Estimate]:
        return {name: self._mean(name, each[:, -1], self.match.life.steps) for name, each in self.earned.items()}

    @cached_property
    def curves(self) -> dict[str, dict[int, Estimate]]:
        """By player, the fitness earned by each of some steps. These include the last before any change."""
        return {
            name: {step: self._mean(name, so_far, step) for step, so_far in zip(self._steps, each.T, strict=True)}
            for name, each in self.earned.items()
        }

    def rate(self, player: str, after: int = 0, until: int | None = None) -> Estimate:
        """Fitness a step, `after` one step of the curve and `until` a later one. By default, over the whole life."""
        steps, earned = [0, *self._steps], self.earned[self.match.game.player(player).name]
        until = steps[-1] if until is None else until
        if after not in steps or until not in steps or after >= until:
            raise InputError(f"A rate runs from one of these steps to a later one: {some([*map(str, steps)])}.")
        gained = earned[:, steps.index(until) - 1] - (earned[:, steps.index(after) - 1] if after else 0)
        return self._mean(player, gained / (until - after), 1)

    def states(self) -> list[list[Any]]:
        """By lifetime and step, the state arrived in."""
        states, arrived = self.match.game.states, self.match.tables.outcomes["value"][self._traced.trace["outcome"]]
        return [[states[each] for each in life] for life in arrived.tolist()]

    def log(self, player: str, *others: str, given: str | Sequence[str] = ()) -> Log:
        """What `player` did and then saw. A lifetime is a subject, and an episode a session.

        With `others`, their actions stand for what it saw. Those are made at the same time as its own, so measure
        that log with `simultaneous=True`. The previous actions of the players who are `given` become the log's cue.
        """
        game, own = self.match.game, self.match.game.player(player)
        trace, cued = self._traced.trace.ravel(), given if isinstance(given, list | tuple) else [given]
        outcomes, rows = self.match.tables.outcomes[trace["outcome"]], self.match.rows(trace["outcome"])
        opens = np.diff(self._traced.trace["episode"].astype(np.int64), prepend=-1).ravel() > 0

        def actions(name: str) -> Symbols:
            each = game.player(name)
            return Symbols(game.action_in(rows, each), each.actions)

        def previous(name: str) -> Symbols:
            now = actions(name)
            return Symbols(np.where(opens, len(now.labels), np.roll(now.codes, 1)), (*now.labels, "(none yet)"))

        def stream(names: Sequence[Any], column: Callable[[str], Symbols]) -> Stream:
            columns = [*map(column, names)]
            return Stream.of(" and ".join(names), dict(zip(names, columns, strict=True)))

        extras = {"reward": self._traced.rewards[:, :, own.place].flatten()} if player in self.match.learners else {}
        return Log.of(
            subject=_numbered(np.repeat(np.arange(self.lifetimes), self.match.life.steps)),
            session=_numbered(trace["episode"].astype(np.int64)),
            action=stream([player], actions),
            observation=stream(others, actions) if others else _seen(own, outcomes["value"]),
            cue=stream(cued, previous) if cued else None,
            extras=extras | {"fitness": game.payoffs[outcomes["payoff"], own.place]},
        )

    def to_dict(self) -> dict[str, Any]:
        match, players = self.match, []
        for name, fitness in self.fitness.items():
            seat = match.learners.get(name)
            players.append(
                {
                    "name": name,
                    "agent": seat and seat.task.agent.model_dump(mode="json"),
                    "reward_names": seat and seat.task.space.names,
                    "reward": seat and list(seat.reward),
                    "fitness": fitness.to_dict(),
                    "curve": [{"step": step, "fitness": each.to_dict()} for step, each in self.curves[name].items()],
                }
            )
        run = {"lifetimes": self.lifetimes, "steps": self.lifetimes * match.life.steps, "seed": match.seed}
        return {"game": match.game.name, **run, "players": players}

    def summary(self) -> Summary:
        match = self.match
        kinds = {name: seat.task.agent.kind for name, seat in match.learners.items()}
        rows = [[name, kinds.get(name, "a fixed policy"), str(fitness)] for name, fitness in self.fitness.items()]
        lives = f"Over {counted(self.lifetimes, 'lifetime')} of {counted(match.life.steps, 'step')}; seed {match.seed}."
        return Summary(f"Fitness in {match.game.name}", [["Player", "Agent", "Fitness [95% interval]"], *rows], [lives])

    @property
    def _steps(self) -> list[int]:
        return list(self.match.stages.ends.tolist())

    @cached_property
    def _traced(self) -> Lived:
        """The same lives again, since their randomness depends on the seed alone."""
        if (steps := self.lifetimes * self.match.life.steps) > MOST_RECORDED_STEPS:
            raise InputError(f"At most {MOST_RECORDED_STEPS:,} steps can be recorded, not {steps:,}.")
        return self.match.live(self.lifetimes, True)

    def _mean(self, player: str, sample: NDArray[np.float64], steps: int) -> Estimate:
        """Within what so many steps could earn."""
        payoffs = self.match.game.payoffs[:, self.match.game.players[player].place]
        return mean_of(sample).clipped(steps * payoffs.min(), steps * payoffs.max())


def _numbered(codes: NDArray[np.int64]) -> Symbols:
    return Symbols(codes, tuple(map(str, range(codes.max() + 1))))


def _seen(player: Player, states: NDArray[np.uint32]) -> Stream:
    labels: dict[str, int] = {}
    numbers = np.array([labels.setdefault(label_of(each), len(labels)) for each in player.percepts])
    return Stream("observation", Symbols(numbers[player.observation[states]], tuple(labels)))
