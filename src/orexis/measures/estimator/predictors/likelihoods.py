"""How answers may scatter about a network's output."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from orexis.measures.estimator.series import Floats

_TAILS = 4.0  # degrees of freedom of an amount's noise
_NIL = 1e-7  # a variance far below the width of a level
_LEAST_SHARE = 1e-2  # of the mean squared error, that a variance may be


class Likelihood(Protocol):
    @property
    def is_nil(self) -> bool: ...

    def log_likelihood(self, output: Floats, answers: Floats) -> Floats: ...

    def slope_and_weight(self, output: Floats, answers: Floats) -> tuple[Floats, Floats]: ...

    def refitted(self, output: Floats, answers: Floats) -> "Likelihood": ...


class Student(NamedTuple):
    """For amounts. Its heavy tails keep a few wild steps from bending the rule."""

    variance: float = 1.0

    @property
    def is_nil(self) -> bool:
        return self.variance <= _NIL

    def log_likelihood(self, output: Floats, answers: Floats) -> Floats:
        misfit = np.log1p((answers - output) ** 2 / (_TAILS * self.variance))
        return np.asarray(-((_TAILS + 1) * misfit + np.log(self.variance)) / 2)

    def slope_and_weight(self, output: Floats, answers: Floats) -> tuple[Floats, Floats]:
        weight = (_TAILS + 1) / (_TAILS * self.variance + (answers - output) ** 2)
        return weight * (answers - output), weight

    def refitted(self, output: Floats, answers: Floats) -> "Student":
        slope, _ = self.slope_and_weight(output, answers)
        # The floor keeps a rule that rests most of the time from passing off all its movements as wild.
        least = max(_LEAST_SHARE * float(np.mean((answers - output) ** 2)), _NIL)
        return Student(max(self.variance * float(np.mean(slope * (answers - output))), least))


class Lapsing(NamedTuple):
    """For yes or no: a logistic curve, but a `yes` or a `no` regardless of it on those shares of the steps."""

    yes: float = 0.025
    no: float = 0.025

    @property
    def is_nil(self) -> bool:
        return False

    def log_likelihood(self, output: Floats, answers: Floats) -> Floats:
        return np.asarray(np.log(self._chance(output, answers)))

    def slope_and_weight(self, output: Floats, answers: Floats) -> tuple[Floats, Floats]:
        curve, chance = expit(output), self._chance(output, answers)
        steepness = (1 - self.yes - self.no) * curve * (1 - curve)
        return (2 * answers - 1) * steepness / chance, steepness**2 / (chance * (1 - chance))

    def refitted(self, output: Floats, answers: Floats) -> "Lapsing":
        inverse = 1 / self._chance(output, answers) / len(answers)
        return Lapsing(*np.clip([self.yes * (inverse @ answers), self.no * (inverse @ (1 - answers))], 1e-5, 0.49))

    def log_odds(self, output: Floats) -> Floats:
        """Of a yes, with the lapses."""
        return np.asarray(np.log(self._chance(output, np.ones(1)) / self._chance(output, np.zeros(1))))

    def _chance(self, output: Floats, answers: Floats) -> Floats:
        lapse = self.no + (self.yes - self.no) * answers
        return np.asarray(lapse + (1 - self.yes - self.no) * expit((2 * answers - 1) * output))
