"""Simulated experiments whose true rates are known, for testing `orexis.measure`.

A true rate is in bits a step. It takes each subject's parameters as given, and is the mean over the population from
which subjects are drawn, so it is the same for every seed.
"""

from designs import bandits, closed_forms, control, environments, laboratory, prediction, schedules
from designs.design import Design

__all__ = ["DEVELOPMENT", "HELD_OUT", "Design"]

DEVELOPMENT: dict[str, Design] = (
    control.DESIGNS | prediction.DESIGNS | schedules.DESIGNS | closed_forms.DESIGNS | bandits.DESIGNS
)
HELD_OUT: dict[str, Design] = laboratory.DESIGNS | environments.DESIGNS
