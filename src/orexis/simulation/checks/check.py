"""`check`: builds a task, describes it, and says what may be wrong."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from orexis.core.result import Result, Summary, counted
from orexis.simulation.checks.ceiling import Ceiling, ceiling
from orexis.simulation.checks.doubts import doubts_about
from orexis.simulation.compiled.checking import check_rules
from orexis.simulation.compiled.learner_states import StateLayout
from orexis.tasks.building import make_task
from orexis.tasks.builtin import load_task
from orexis.tasks.task import Task, TaskLike
from orexis.worlds.world import World

_MOST_LISTED = 12


@dataclass(frozen=True, eq=False, repr=False)
class Check(Result):
    """`can_be_paid` is by weight. `ceiling` is None for a task that is too large to work it out."""

    task: Task
    can_be_paid: tuple[bool, ...]
    ceiling: Ceiling | None
    warnings: tuple[str, ...]

    @property
    def most_fitness(self) -> float | None:
        """The mean fitness of an agent that knows the rules, sees the whole state and makes no mistake."""
        return None if self.ceiling is None else self.ceiling.value

    def to_dict(self) -> dict[str, Any]:
        task, life = self.task, self.task.family.life
        chances = task.family.probabilities.tolist()
        return task.to_dict() | {
            "actions": list(task.family.actions),
            "worlds": [self._sizes(x) | {"chance": p} for x, p in zip(task.family.worlds, chances, strict=True)],
            "unseen": [world.name for world in task.family.unseen()],
            "life": {"steps": life.steps, "episode_steps": life.episode_steps, "test_episodes": life.test_episodes},
            "agent": task.agent.model_dump(mode="json"),
            "can_be_paid": list(self.can_be_paid),
            "named_rewards": {name: list(weights) for name, weights in task.space.named.items()},
            "most_fitness": self.most_fitness,
            "most_fitness_is_exact": self.ceiling is not None and self.ceiling.is_exact,
            "warnings": list(self.warnings),
        }

    def summary(self) -> Summary:
        task, family, life = self.task, self.task.family, self.task.family.life
        rows = [["World", "Chance", "States", "Terminal", "Observations"]]
        for world, chance in list(zip(family.worlds, family.probabilities, strict=True))[:_MOST_LISTED]:
            name, *sizes = self._sizes(world).values()
            rows.append([name, f"{chance:.3g}", *(f"{each:,}" for each in sizes)])
        if len(family.worlds) > _MOST_LISTED:
            rows.append([f"and {len(family.worlds) - _MOST_LISTED:,} more", *[""] * 4])
        episodes = f", in episodes of at most {life.episode_steps:,}" if life.episode_steps else ""
        tests = f", each followed by {counted(life.test_episodes, 'test episode')}" if life.test_episodes else ""
        tests += f", and its first {counted(life.scored_episodes, 'episode')} count" if life.scored_episodes else ""
        weights = zip(task.space.names, self.can_be_paid, strict=True)
        notes = [
            *([f"Warning: {each}" for each in self.warnings] or ["No problems found."]),
            f"Actions: {', '.join(family.actions)}. Agent: {task.agent.kind}. Unseen worlds: {len(family.unseen())}.",
            f"A life has {counted(life.steps, 'step')}{episodes}{tests}.",
            self._about_the_ceiling(),
            "The reward's weights, in order, are for:",
            *(f"{i:3}. {name}{'' if paid else ' (never paid)'}" for i, (name, paid) in enumerate(weights, 1)),
            f"Named rewards: {', '.join(task.space.named) or 'none'}.",
        ]
        return Summary(f"Check of {task.name}", rows, notes)

    def _sizes(self, world: World) -> dict[str, Any]:
        states, ends, seen = len(world.start), int(world.terminal.sum()), int(self.task.seen[world].max()) + 1
        return {"name": world.name, "states": states, "terminal": ends, "observations": seen}

    def _about_the_ceiling(self) -> str:
        if self.task.family.life.scored_episodes:
            return "The most that it could earn isn't worked out where only some episodes count."
        if self.ceiling is None:
            return "It is too large to work out the most that it could earn."
        value = self.ceiling.value + 0.0
        figure = f"{value:,.0f}" if abs(value) >= 1e3 else f"{value:.4g}"
        about = "" if self.ceiling.is_exact else "about "
        return f"An agent that knew the rules and saw everything could earn {about}{figure} on average."


def check(world: TaskLike | World, *, settings: Mapping[str, object] | None = None) -> Check:
    """Builds the task, its unseen worlds too. What can't run raises `InputError`; what is doubtful is a warning."""
    task = load_task(make_task(world) if isinstance(world, World) else world, settings)
    family, space = task.family, task.space
    StateLayout.of(task)  # refuses an agent or a feature that sees a part that isn't there
    check_rules(task)
    vectors = space.values([task.steps(each, phase) for each in family.worlds for phase in each.phases]).vectors
    by_kind: dict[str, list[str]] = {}
    for each in (*family.worlds, *family.unseen()):
        for kind, doubt in doubts_about(each, family.life):
            by_kind.setdefault(kind, []).append(doubt)
    warnings = [*task.doubts]
    for first, *others in by_kind.values():
        warnings.append(first + (f" Likewise in {counted(len(others), 'other case')}." if others else ""))
    if "barren" not in by_kind and not len(space.fitness_only):
        warnings.append("No weights make a reward of fitness alone, so a search has no baseline. Add that feature.")
    return Check(task, tuple((vectors.any(axis=0) | space.is_tracked).tolist()), ceiling(family), tuple(warnings))
