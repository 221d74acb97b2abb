"""Simulated experiments whose true rates are known, for testing `orexis.measure`.

A true rate is in bits a step. It takes each subject's parameters as given, and is the mean over the population from
which subjects are drawn, so it is the same for every seed.
"""

from designs import (
    animals_and_timing,
    bandits,
    bodies_and_diaries,
    choice_tasks,
    closed_forms,
    control,
    effort_and_dosing,
    environments,
    exploration,
    faults_and_triggers,
    groups_and_gambles,
    held_out_agents,
    held_out_experiments,
    held_out_schedules,
    hidden_states,
    laboratory,
    markets_and_wells,
    masks_and_fog,
    mixtures_and_relays,
    motors_and_sensors,
    prediction,
    schedules,
    shields_and_advice,
    structured,
)
from designs.design import Design

__all__ = ["DEVELOPMENT", "HELD_OUT", "Design"]

_DEVELOPED_ON = (
    control,
    prediction,
    schedules,
    closed_forms,
    bandits,
    laboratory,
    environments,
    structured,
    faults_and_triggers,
    choice_tasks,
    motors_and_sensors,
    animals_and_timing,
    exploration,
    bodies_and_diaries,
    markets_and_wells,
    masks_and_fog,
    groups_and_gambles,
    mixtures_and_relays,
    hidden_states,
    effort_and_dosing,
    shields_and_advice,
)
DEVELOPMENT: dict[str, Design] = {name: design for each in _DEVELOPED_ON for name, design in each.DESIGNS.items()}
HELD_OUT: dict[str, Design] = held_out_experiments.DESIGNS | held_out_schedules.DESIGNS | held_out_agents.DESIGNS
