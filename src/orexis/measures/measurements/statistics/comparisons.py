"""One test of one measure, with the subject as the unit."""

from dataclasses import dataclass, field, replace
from typing import Any

from orexis.core.estimate import Estimate
from orexis.measures.measurements.statistics.regression import Fit
from orexis.measures.measurements.statistics.samples import SubjectValues
from orexis.measures.measurements.statistics.significance import LEVEL, Values

# Why a test was widened.
UNEQUAL_LENGTHS = "unequal lengths"
WEAK_RATES = "weak rates"
NO_RATE_FOUND = "no rate found"


@dataclass(frozen=True)
class Comparison:
    """`estimate` is in bits a step, and for a slope or a coefficient by unit of its column.

    | `kind`                 | `of`                                                  |
    | `difference`           | two groups or conditions, the first less the second   |
    | `groups`, `conditions` | all that are tested for any difference                |
    | `interaction`          | the groups, and then the conditions                   |
    | `slope`                | the covariate                                         |
    | `coefficient`, `term`  | its name in the formula                               |
    """

    measure: str
    kind: str
    of: tuple[str, ...]
    subjects: int
    estimate: Estimate | None
    p_value: float
    paired: bool = False  # whether it compares conditions within subjects
    left_out: int = 0  # subjects in the mean who lack a condition or a value that this test needs
    widened_for: tuple[str, ...] = ()
    _blur: tuple[float, float] = field(default=(0.0, 0.0), repr=False, compare=False)  # kept for `no_surer_than`

    @property
    def label(self) -> str:
        match self.kind:
            case "groups" | "conditions":
                return f"any difference among {len(self.of)} {self.kind}"
            case "difference":
                return " − ".join(self.of) + (" (paired)" if self.paired else "")
            case "interaction" if self.estimate:
                return "group × condition ({2} − {3} in {0}, less that in {1})".format(*self.of)
            case "interaction":
                return "group × condition"
            case "slope":
                return f"slope along {self.of[0]}"
            case "term":
                return f"joint test of {self.of[0]}"
            case _:
                return f"coefficient {self.of[0]}"

    def allowing_for(self, bias: float | bool) -> "Comparison":
        """Records that its p-value and interval allow for `bias`, unless that is 0."""
        return replace(self, widened_for=(*self.widened_for, UNEQUAL_LENGTHS)) if bias else self

    def blurred(self, below: float, above: float) -> "Comparison":
        """Rates too weak to find all read about 0. Their agreement is no sign that they are closer than that."""
        if self.estimate is None or not self.estimate.low <= 0 <= self.estimate.high:
            return replace(self, _blur=(below, above))
        if (wider := self.estimate.reaching(below, above)) == self.estimate:
            return self
        return replace(self, estimate=wider, widened_for=(*self.widened_for, WEAK_RATES))

    def no_surer_than(self, p_of_any_rate: float) -> "Comparison":
        """Rates that are all 0 can't differ, so no difference is surer than the finding that some rate is above 0."""
        if self.p_value >= LEVEL or p_of_any_rate < LEVEL:
            return self
        estimate = self.estimate
        if estimate:  # as far to the other side of 0 as it reaches on its own
            reach = max(-estimate.low, estimate.high)
            estimate = Estimate(estimate.value, -reach, reach)
        widened_for = (*self.widened_for, NO_RATE_FOUND)
        return replace(self, estimate=estimate, p_value=p_of_any_rate, widened_for=widened_for).blurred(*self._blur)

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "kind": self.kind,
            "of": list(self.of),
            "subjects": self.subjects,
            "estimate": self.estimate and self.estimate.to_dict(),
            "p_value": self.p_value,
            "paired": self.paired,
            "left_out": self.left_out,
            "widened_for": list(self.widened_for),
        }


def of_contrasts(
    measure: str, kind: str, of: tuple[str, ...], fit: Fit, contrasts: Values, sample: SubjectValues
) -> Comparison | None:
    """Tests that the rows of `contrasts` are all 0, if there are subjects enough. A single one has an estimate too."""
    subjects, biases = fit.regression.subjects, sample.biases
    if len(contrasts) > 1:
        if (joint := fit.joint_test(contrasts, biases)) is None:
            return None
        return Comparison(measure, kind, of, subjects, None, joint).allowing_for(bool(biases.any()))
    weights = fit.regression.row_weights(contrasts[0])
    bias = float(weights @ biases)
    found = Comparison(measure, kind, of, subjects, *fit.test(contrasts[0], bias)).allowing_for(bias)
    return found.blurred(float((-weights).clip(0) @ sample.unfound), float(weights.clip(0) @ sample.unfound))
