"""The features that a level offers to the regressions."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from orexis.measures.estimator.predictors.future_features import PastAndFuture
from orexis.measures.estimator.predictors.questions import Question
from orexis.measures.estimator.series import Codes, Floats
from orexis.measures.estimator.standard_scores import Rows
from orexis.measures.estimator.tape import Tape


def features(tape: Tape, question: Question, asked: Codes, level: int, errors: Floats) -> Iterator[Rows]:
    """Those that `level` adds, at `tape.scored[asked]`, in blocks. `errors` are the ones made at the level below."""
    tapes = [(tape, 0)] + ([(tape.by_cue, tape.cue_level)] if tape.by_cue and level >= tape.cue_level else [])
    yield from (each.features[:, tape.timeline.scored[asked]] for each in tape.covariates if each.level == level)
    for each, first_level in tapes:
        summaries = PastAndFuture(each, question, asked)
        if level == first_level:
            yield from summaries.own()
        if level == 0 and each is tape:
            yield from summaries.cycles()
        for channel in each.channels:
            if channel.level == level and channel.is_future:
                yield from summaries.ahead(channel, errors)
            elif channel.level == level:
                yield from summaries.latest(channel) if each.is_wide else summaries.of(channel, errors)


def stacked(blocks: Iterable[Rows], steps: int) -> Rows:
    """Takes each block as it is made, so that they are never all held twice."""
    return np.fromiter(chain.from_iterable(map(np.atleast_2d, blocks)), np.dtype((np.float32, (steps,))))
