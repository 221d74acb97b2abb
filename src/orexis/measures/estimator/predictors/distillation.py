"""Lets the regression with a source teach the one without it (Vapnik and Izmailov 2015).

A forecast from both streams is far less noisy than the target. So a regression on that forecast can afford every
feature of the target's own past, where one on the target must leave out all the weak ones.
"""

import numpy as np

from orexis.measures.estimator.series import Floats

_FOLDS = 7  # each a stretch of steps, since what the past misses of the forecast lasts for a while
_PENALTIES = np.array([1e-4, 1e-3, 1e-2, 0.1, 1.0])  # for each step


def distilled(features: Floats, forecast: Floats) -> Floats:
    """What a ridge regression on the standardised `features` makes of the `forecast`, at steps that it never saw."""
    centred, folds = forecast - forecast.mean(), np.array_split(np.arange(len(forecast)), _FOLDS)
    pieces = [features[:, each] for each in folds]
    grams = np.array([each @ each.T for each in pieces])
    overlaps = np.array([piece @ centred[fold] for piece, fold in zip(pieces, folds, strict=True)])
    sizes, axes = np.linalg.eigh(grams.sum(axis=0) - grams)
    held_out = []
    for piece, size, axis, overlap in zip(pieces, sizes, axes, overlaps.sum(axis=0) - overlaps, strict=True):
        weights = (overlap @ axis) / (size + len(forecast) * _PENALTIES[:, np.newaxis])
        held_out.append(weights @ axis.T @ piece)
    by_penalty = np.hstack(held_out)
    return np.asarray(by_penalty[((by_penalty - centred) ** 2).sum(axis=1).argmin()] + forecast.mean())
