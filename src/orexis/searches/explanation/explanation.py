"""Why the winner wins, and where it doesn't."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from orexis.searches.explanation.ablation import Ablation, ablate
from orexis.searches.explanation.divergence import Divergence, diverge
from orexis.searches.explanation.simplest import Simplest, simplify
from orexis.searches.explanation.unseen import Unseen, try_unseen
from orexis.searches.judge import Judge
from orexis.searches.objectives import Lives
from orexis.simulation.compiled.candidates import Candidates
from orexis.worlds.world import Family

Part = TypeVar("Part")


@dataclass(frozen=True)
class Explanation:
    """A part is None if it couldn't be found, and `missing` then says why."""

    ablation: Ablation | None
    simplest: Simplest | None
    unseen: Unseen | None
    divergence: Divergence | None
    missing: Mapping[str, str] = field(default_factory=dict)

    @property
    def parts(self) -> dict[str, Ablation | Simplest | Unseen | Divergence | None]:
        return {name: getattr(self, name) for name in ("ablation", "simplest", "unseen", "divergence")}

    @property
    def verdicts(self) -> dict[str, str]:
        return {name: part.verdict if part else self.missing[name] for name, part in self.parts.items()}

    def to_dict(self) -> dict[str, Any]:
        return {name: part and part.to_dict() for name, part in self.parts.items()} | {"verdicts": self.verdicts}


def explanation_of(
    judge: Judge, winner: Candidates, baseline: Candidates, lead: Lives, held_out: Family | None, allowance: int
) -> Explanation:
    """Spends about `allowance` lifetimes. `lead` is the winner's fitness less the baseline's, as confirmed."""
    missing = {"unseen": "No world was kept from the search, so this says nothing of other layouts."}
    if len(judge.engine.task.family.worlds) > 1:
        missing["unseen"] += " Keep some with --hold-out."

    def attempt(name: str, doing: str, find: Callable[[], Part]) -> Part | None:
        try:
            return find()
        except Exception as error:  # whatever it is, it mustn't cost the user the search
            missing[name] = f"{doing} failed. {type(error).__name__}: {error}"
            return None

    ablation = attempt("ablation", "Removing each weight", lambda: ablate(judge, winner, 0.2 * allowance))
    return Explanation(
        ablation,
        attempt("simplest", "Simplifying", lambda: simplify(judge, winner, baseline, ablation, 0.6 * allowance)),
        attempt(
            "unseen", "Trying unseen worlds", lambda: try_unseen(judge, winner, baseline, held_out, 0.1 * allowance)
        ),
        attempt("divergence", "Setting reward against fitness", lambda: diverge(judge, winner, lead, 0.1 * allowance)),
        missing,
    )
