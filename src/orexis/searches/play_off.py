"""Sets a search's winner against its baseline, which lies in the same space but which a small budget can miss."""

import numpy as np

from orexis.core.progress import Meter
from orexis.searches.judge import PLAY_OFF_LIFETIMES, Judge
from orexis.searches.objectives import Lives, advantage
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine

_FIRST_ROUND = 16  # lifetimes
_FEWEST_TO_LOSE = 256  # in fewer, a winner whose fitness comes in rare lumps may not have shown any
_MOST = 4_096


def is_beaten(winner: Candidates, baseline: Candidates, engine: Engine, objective: str, most: int) -> bool:
    """Whether the baseline is surely better. The two live twice as many lifetimes, up to `most`, until one leads."""
    judge, family = Judge(engine, objective, Meter(None, "", 1), PLAY_OFF_LIFETIMES), engine.task.family
    fitness, born_in = np.zeros((2, 0)), np.zeros(0, np.int64)
    is_behind = False
    while len(born_in) + len(lifetimes := judge.fresh(max(len(born_in), _FIRST_ROUND))) <= min(most, _MOST):
        fitness = np.hstack([fitness, [judge.live(each, lifetimes).fitness for each in (winner, baseline)]])
        born_in = np.append(born_in, engine.worlds(lifetimes))
        lead = advantage(objective, *(Lives(each, born_in, family.probabilities) for each in fitness))
        is_behind = lead.high < 0
        if lead.low > 0 or (is_behind and len(born_in) >= _FEWEST_TO_LOSE):
            break
    return is_behind
