"""A task from a TOML spec."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from orexis.agents.tabular.kinds import as_kind
from orexis.agents.tabular.q_learning import QLearning
from orexis.tasks.building import make_task
from orexis.tasks.spaces import with_features, with_names
from orexis.tasks.specs.document import Document
from orexis.tasks.specs.keys import under
from orexis.tasks.specs.layouts import layouts_of
from orexis.tasks.specs.schema import Spec
from orexis.tasks.specs.worlds import worlds_of
from orexis.tasks.task import Task
from orexis.worlds.world import World


def read_spec(path: Path, settings: Mapping[str, object]) -> Task:
    document = Document(path, settings)
    with document.blamed():
        spec = Spec.of(document.values)
        name, life = spec.name or path.stem, spec.world
        with under("agent"):
            changes = dict(spec.agent)
            agent = as_kind(QLearning(), changes.pop("kind", "q-learning")).changed("agent", changes)
        seen, unseen = layouts_of(spec, name, document.line_of_text)
        worlds, doubts = worlds_of(spec, seen)

        def others() -> list[World]:
            with document.blamed():
                return worlds_of(spec, unseen).worlds

        with under("world"):
            task = make_task(
                worlds,
                weights=[each.weight for each in seen],
                steps=life.steps,
                episodes=life.episodes,
                episode_steps=life.episode_steps,
                test_episodes=life.test_episodes,
                agent=agent,
                unseen=others,
                name=name,
            )
        task = replace(task, family=replace(task.family, unseen_weights=tuple(each.weight for each in unseen)))
        with under("agent", "sees"):
            agent.view(worlds[0].percepts[:1])
        with under("reward", "features"):
            space = with_features(task.space, task.family, spec.reward.features)
        with under("reward", "named"):
            space = with_names(space, spec.reward.named)
    return replace(task, space=space, options=life.model_dump(mode="json", exclude={"map"}), doubts=tuple(doubts))
