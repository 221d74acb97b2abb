"""Populations of learners in bandit tasks, whose true rates come from particle filters and are cached on disk."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import qmc

from designs import filters, models
from designs.design import Design, experiment

CACHE = Path(tempfile.gettempdir()) / "orexis-true-rates"


@dataclass(frozen=True)
class Population:
    """Subjects whose parameters are uniform within `ranges`. The truth is a mean over `truth_sessions` sessions."""

    model: filters.Model
    ranges: list[tuple[float, float]]
    subjects: int
    trials: int
    sessions: int = 1
    logged: Callable = np.asarray  # turns the model's outcomes into the log's column, or a dict of columns
    truth_sessions: int = 1024
    particles: int = 256

    def parameters(self, quantiles):
        low, high = np.transpose(self.ranges)
        return low + (high - low) * quantiles

    def make(self, seed):
        rng, simulate = np.random.default_rng(seed), filters.simulator(self.model)
        filters.seed_numba(rng.integers(2**32))
        subjects = self.parameters(rng.random((self.subjects, len(self.ranges))))
        streams = [[simulate(each, self.trials)[:3] for _ in range(self.sessions)] for each in subjects]
        cues, actions, outcomes = np.moveaxis(streams, 2, 0)
        return experiment(actions, self.logged(outcomes), cues if self.model.cues > 1 else None)

    def sampled_rates(self):
        """Each measure's rate in many sessions. Sobol points spread their parameters evenly over the population."""
        filters.seed_numba(0)
        subjects = self.parameters(qmc.Sobol(len(self.ranges), seed=0).random(self.truth_sessions))
        rates = [filters.session_rates(self.model, each, self.trials, self.particles) for each in subjects]
        return {measure: np.array([each[measure] for each in rates]) for measure in rates[0]}


def cached_truth(name, population):
    """The cache is keyed by the code that a truth depends on, so an edit can't leave a stale value."""
    code = b"".join(Path(path).read_bytes() for path in (__file__, filters.__file__, models.__file__))
    path = CACHE / f"{name}-{hashlib.sha256(code).hexdigest()[:16]}.json"
    if not path.exists():
        truth = {measure: rates.mean() for measure, rates in population.sampled_rates().items()}
        CACHE.mkdir(exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}")
        unfinished.write_text(json.dumps(truth))
        unfinished.replace(path)
    return json.loads(path.read_text())


def design(name, population):
    return Design(population.make, lambda: cached_truth(name, population))


def identical(*parameters):
    """Ranges for subjects who are all alike. Their intervals are narrow, so a small bias shows."""
    return [(value, value) for value in parameters]


def state_and_reward(outcomes):
    return {"state": outcomes // 2, "reward": outcomes % 2}


IOWA = {"model": models.IOWA, "subjects": 40, "trials": 100, "logged": models.IOWA_PAYOFFS.take}
TWO_STEP = {"model": models.TWO_STEP, "subjects": 30, "trials": 200, "logged": state_and_reward}
POPULATIONS = {
    "iowa-identical": Population(ranges=identical(0.25, 1.5, 0.5, 1.5), particles=1024, **IOWA),
    "iowa-varied": Population(ranges=[(0.05, 0.5), (0.5, 3), (0, 1), (0.5, 2.5)], **IOWA),
    "two-step-identical": Population(ranges=identical(0.5, 5, 0.4, 0.5), **TWO_STEP),
    "two-step-varied": Population(ranges=[(0.2, 0.8), (1, 8), (0, 0.8), (0, 1)], **TWO_STEP),
    "restless-bandit": Population(
        models.RESTLESS, [(0.3, 0.9), (0.05, 0.2), (0, 1)], subjects=30, trials=150, particles=512
    ),
    "probabilistic-selection": Population(models.SELECTION, [(0.1, 0.5), (2, 8), (0.05, 0.4)], subjects=30, trials=240),
    "sticky-short-sessions": Population(
        models.TWO_ARMS, [(0.2, 0.7), (2, 6), (0.5, 1.5)], subjects=30, trials=10, sessions=20, truth_sessions=16384
    ),
}
DESIGNS = {name: design(name, population) for name, population in POPULATIONS.items()}
