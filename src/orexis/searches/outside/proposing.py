"""New candidates from a model of the results so far: Optuna's tree-structured Parzen estimator."""

import warnings
from collections.abc import Sequence

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, FloatDistribution

from orexis.tasks.outside_task import Weights

_FEWEST_MODELLED, _MOST_MODELLED = 10, 300


def propose(ranges: Sequence[tuple[float, float]], ranked: Sequence[Weights], seed: int) -> Weights:
    """`ranked` has the candidates tried so far, best first. The model reads only that order, so lives of different
    lengths needn't be on one scale. It keeps no state, so a resumed search proposes what it would have."""
    spans = {str(i): FloatDistribution(*span) for i, span in enumerate(ranges)}
    named: dict[str, BaseDistribution] = dict(spans)
    # A random half each time. A model of them all soon settles around whichever was lucky first.
    count = min(max(len(ranked) // 2, _FEWEST_MODELLED), len(ranked), _MOST_MODELLED)
    modelled = [ranked[i] for i in sorted(np.random.default_rng(seed).choice(len(ranked), count, replace=False))]

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            study = optuna.create_study(sampler=optuna.samplers.TPESampler(multivariate=True, seed=seed))
            # The sampler weighs later trials more, so the best go last.
            for place, weights in reversed(list(enumerate(modelled))):
                params = {i: min(max(x, spans[i].low), spans[i].high) for i, x in zip(spans, weights, strict=True)}
                study.add_trial(optuna.trial.create_trial(params=params, distributions=named, value=place))
            found = study.ask(named).params
    finally:
        optuna.logging.set_verbosity(verbosity)
    # Four figures, so that the reward that a user copies from a report is the one that was confirmed.
    return tuple(float(f"{found[i]:.4g}") if span.low < span.high else span.low for i, span in spans.items())
