"""Notices sessions that share a schedule but fall out of step, because rows are missing and no trial number says so."""

import numpy as np

from orexis.core.numbering import Indices
from orexis.measures.estimator.series import Floats
from orexis.measures.estimator.standard_scores import Rows

_STRETCH = 10  # steps that are compared at once
_MOST_SESSIONS, _MOST_STRETCHES = 300, 12
_MOST_MISSING = 0.15  # a session that is shorter than another by a larger share probably stopped early
_CONVINCING = 2.0  # standard errors


def are_out_of_step(columns: Rows, session: Indices, step: Indices) -> bool:
    """`columns` holds the streams as amounts, by row.

    Sessions that lack rows end alike though their lengths differ, and agree less and less as they go. Those that merely
    stop early do neither. The first sign is the more specific, and the second the more sensitive.
    """
    lengths = np.bincount(session)
    firsts = lengths.cumsum() - lengths
    is_whole = (lengths > 3 * _STRETCH) & (step[firsts + lengths - 1] + 1 == lengths)
    firsts, lengths = (each[is_whole][:_MOST_SESSIONS] for each in (firsts, lengths))
    if len(np.unique(lengths)) < 2 or not len(columns):
        return False
    end_alike = _z(_leads_of_endings(columns, firsts, lengths))
    return end_alike > _CONVINCING or (end_alike > 0 and _agreement_fades(columns, firsts, lengths))


def _leads_of_endings(columns: Rows, firsts: Indices, lengths: Indices) -> list[float]:
    """By session, how much better its ending agrees with longer sessions' endings than with their steps there."""
    endings, leads = _stretches(columns, firsts + lengths - _STRETCH), []
    for ending, length in zip(endings, lengths, strict=True):
        if (longer := (lengths > length) & (lengths <= length / (1 - _MOST_MISSING))).any():
            same_steps = _stretches(columns, firsts[longer] + length - _STRETCH)
            leads.append(float(np.mean((endings[longer] @ ending) ** 2 - (same_steps @ ending) ** 2)))
    return leads


def _agreement_fades(columns: Rows, firsts: Indices, lengths: Indices) -> bool:
    """Whether the later half of the sessions is less than half as well in step as their start."""

    def lead_of_being_in_step(start: int) -> Floats:
        rows = firsts[lengths > start + _STRETCH] + start
        own, shifted = _stretches(columns, rows), _stretches(columns, rows + 1)
        leads = (own @ own.T) ** 2 - (own @ shifted.T) ** 2
        return np.asarray((leads.sum(axis=1) - leads.diagonal()) / max(len(rows) - 1, 1))

    usual = int(np.median(lengths))
    later = np.linspace(usual // 2, usual - _STRETCH - 1, _MOST_STRETCHES).astype(int).tolist()
    at_first, late = lead_of_being_in_step(0), np.mean([lead_of_being_in_step(each).mean() for each in later])
    return _z(at_first) > _CONVINCING and bool(late < at_first.mean() / 2)


def _stretches(columns: Rows, starts: Indices) -> Rows:
    """Centred and scaled, so that a product of two is a correlation. Those are squared, as versions may be opposed."""
    steps = columns.T[starts[:, np.newaxis] + np.arange(_STRETCH)]
    flat = (steps - steps.mean(axis=1, keepdims=True)).reshape(len(starts), -1)
    return np.asarray(flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-9))


def _z(values: Floats | list[float]) -> float:
    return float(np.mean(values) / (np.std(values, ddof=1) + 1e-9) * np.sqrt(len(values))) if len(values) > 2 else 0.0
