"""What to type to use a reward again: the command that scores it, and the Python that trains on it."""

import shlex
from collections.abc import Mapping

from orexis.simulation.evaluation import Evaluation
from orexis.simulation.outside.results import OutsideEvaluation
from orexis.tasks.commands import assignments, settings_for
from orexis.tasks.gym_tables import TableWorld


def ways_to_reuse(scored: Evaluation | OutsideEvaluation) -> dict[str, str]:
    """Code, by the sentence that introduces it."""
    weights: object = list(scored.reward)
    text = ",".join(str(weight).removesuffix(".0") for weight in scored.reward)
    if isinstance(scored, OutsideEvaluation):
        origin, lifetimes, is_gym = scored.task.origin, len(scored.lives), True
        if scored.task.pays_fitness:
            weights = text = "fitness"
    else:
        origin, lifetimes = settings_for(scored.task, scored.agent), scored.lifetimes
        is_gym = isinstance(scored.task.family.worlds[0], TableWorld)

    ways, arguments = {}, f"task, {weights!r}"
    if origin and (given := assignments(origin[1])) is not None:
        lines = [f"orexis evaluate {shlex.quote(origin[0])} --lifetimes {lifetimes} --seed {scored.seed}"]
        lines += [f"--reward {text}", *(shlex.join(["--set", each]) for each in given)]
        ways["This command gives the same fitness again:"] = " \\\n  ".join(lines)
        arguments = _arguments(*origin, weights)
    if is_gym:
        ways["In Python, this makes an environment pay the reward:"] = f"env = orexis.reward_wrapper({arguments})(env)"
    return ways


def _arguments(world: str, settings: Mapping[str, object], weights: object) -> str:
    return ", ".join(map(repr, (world, weights, dict(settings)) if settings else (world, weights)))
