"""`play`: how much fitness each player of a game earns, when all of them live and learn together."""

from collections.abc import Mapping

from orexis.agents.rewards.space import Reward
from orexis.agents.tabular.agent import Agent
from orexis.core.errors import InputError, some, whole_number
from orexis.core.progress import Meter, Progress
from orexis.core.threads import worker_count
from orexis.simulation.evaluation import MOST_LIFETIMES, curve_steps
from orexis.simulation.games.game import Game, by_player
from orexis.simulation.games.match import Match
from orexis.simulation.games.policies import Policies
from orexis.simulation.games.result import Play
from orexis.simulation.games.seats import Seat
from orexis.simulation.games.tables import pack
from orexis.tasks.building import USUAL_STEPS
from orexis.tasks.spaces import Features
from orexis.tasks.specs.keys import under
from orexis.worlds.mistakes import shown
from orexis.worlds.world import Life

_MOST_NUMBERS = 2 * 10**8  # in the curves of all lifetimes


def play(
    game: Game,
    players: Mapping[str, Agent | str | Policies],
    *,
    steps: int = USUAL_STEPS,
    episode_steps: int | None = None,
    rewards: Mapping[str, Reward] | None = None,
    features: Mapping[str, Features] | None = None,
    lifetimes: int = 100,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Play:
    """Each of the `players` is an agent, a kind of agent, or a fixed policy: a function of what it sees.

    A policy that changes is a dict from first steps to functions. An agent's reward is its own fitness, unless
    `rewards` gives it weights for its `features`, which are those of `make_task`.
    """
    if not isinstance(game, Game):
        raise InputError(f"A game comes from orexis.make_game, unlike {shown(game)}.")
    life, workers = Life(steps, episode_steps), worker_count(workers)
    lifetimes, seed = whole_number("lifetimes", lifetimes, 1, MOST_LIFETIMES), whole_number("seed", seed, 0, 2**64 - 1)
    given = by_player("players", players, game.players)
    if absent := [name for name in game.players if name not in given]:
        raise InputError(f"Every player needs an agent or a policy, and there is none for {some(absent)}.")
    rewards, features = by_player("rewards", rewards, game.players), by_player("features", features, game.players)

    learners, schedules = {}, {}
    for name, player in game.players.items():
        if isinstance(given[name], Agent | str):
            with under(name):
                learners[name] = Seat.of(game, player, given[name], features.get(name), rewards.get(name, "fitness"))
        elif isinstance(given[name], type):
            raise InputError(f"For {name!r}, give an agent such as orexis.QLearning(), and not its class.")
        elif name in rewards or name in features:
            raise InputError(f"{name!r} follows a fixed policy, so it has no use for a reward or features.")
        else:
            schedules[player] = player.schedule(given[name])

    tables, stages = pack(game, schedules, curve_steps(life.steps, lifetimes * len(game.players)))
    if lifetimes > (most := _MOST_NUMBERS // (len(stages.ends) * len(game.players))):
        raise InputError(f"With these players and changes, at most {most:,} lifetimes can be lived, not {lifetimes:,}.")
    match = Match(game, learners, tables, stages, life, seed, workers)
    earned = match.live(lifetimes, False, Meter(progress, "Playing", lifetimes).advance).fitness
    return Play(match, {name: earned[:, :, player.place] for name, player in game.players.items()})
