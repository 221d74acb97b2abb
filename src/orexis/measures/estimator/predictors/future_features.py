"""Summaries of what a channel goes on to hold, for reading an influence in reverse."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from orexis.logs.symbols import GAP
from orexis.measures.estimator.predictors import memories
from orexis.measures.estimator.predictors.history_features import INTERACTING_LAGS, Past, delayed
from orexis.measures.estimator.predictors.memories import DECAYS
from orexis.measures.estimator.series import Codes, Floats
from orexis.measures.estimator.standard_scores import Rows
from orexis.measures.estimator.tape import Channel

_LEADS = 6


class PastAndFuture(Past):
    def ahead(self, channel: Channel, errors: Floats) -> Iterator[Rows]:
        """From what a channel goes on to hold: alone, and weighed by what the past leads one to expect."""
        at, was, symbols = self._at, self._was, channel.series.symbols
        streams = self._streams(channel.series)
        if self._tape.is_wide:
            yield from (self._leads(stream, INTERACTING_LAGS) for stream in streams)
            return
        yield self._running(symbols)
        expected = (self._answers[at] - errors).astype(np.float32)
        weights = [expected - expected.mean(), was[at].astype(np.float32)]
        if channel.series.alphabet > 2:
            yield self._running(self._with_previous(symbols))
            if channel.series.may_be_names:
                yield self._returns(symbols)
            # Each lead has effects of its own, since those of a later step have already learned from this one's error.
            for coming, learned_from in product((symbols, np.roll(symbols, -1)), (errors, errors * was[at])):
                effects = self._effects(coming, learned_from)[at]
                yield from (effects, effects * weights)
        for stream in streams:
            leads, traces = self._leads(stream, min(self._reach, _LEADS)), self._coming_traces(stream)
            near = np.vstack([leads[:INTERACTING_LAGS], traces[1:3]])
            yield from (leads, traces, *(near * weight for weight in (*weights, stream[at - 1].astype(np.float32))))
            # How the target has fared with the channel says what its next value means.
            yield leads[0] * self._traces(was * delayed(stream, 1 - channel.delay, 0))[: len(DECAYS)]

    def _leads(self, stream: Floats, count: int) -> Rows:
        return np.array([stream[lead:].take(self._at) for lead in range(count)], np.float32)

    def _coming_traces(self, stream: Floats) -> Rows:
        out = self._room(len(DECAYS) - 1)
        memories.fill_coming_traces(stream, self._tape.opens, self._slot, np.zeros(len(out)), out)
        return out

    def _returns(self, symbols: Codes) -> Rows:
        """Whether each coming symbol is the last one again, and fading sums of that."""
        coming = symbols[self._at + np.c_[: self._reach]]
        is_again = np.where(coming == symbols[self._at - 1], 1, -1).astype(np.float32) * (coming != GAP)
        fading = np.power.outer(DECAYS[:3], np.arange(self._reach)).astype(np.float32)
        return np.vstack([is_again[:INTERACTING_LAGS], fading @ is_again])
