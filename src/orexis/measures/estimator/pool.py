"""The rows of a log that are fitted together, and the predictors of each of their streams."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from orexis.core.numbering import Indices
from orexis.logs.log import Log
from orexis.logs.stream import Stream
from orexis.logs.timeline import Mask
from orexis.measures.estimator.gains import InformationTerm
from orexis.measures.estimator.roles import Role, alphabet_of, role_of
from orexis.measures.estimator.schedule import Schedule, Shared
from orexis.measures.estimator.series import Codes, Floats
from orexis.measures.estimator.standard_scores import Rows
from orexis.measures.estimator.tape import SHORTEST_SCHEDULE, Channel, Covariate, Timeline


class Side(NamedTuple):
    """The actions, the observations or the cues: what there is to predict, and on which rows."""

    role: Role
    timeline: Timeline
    expected: Rows  # from the others on a shared schedule
    yoked: Role  # the steps of the most similar of those others, in place of each unit's own
    # By row, the most nats that a step can hold if it is not scored.
    imposed: Floats  # where it was forced, a reset or left out
    unscored: Floats  # wherever that is so, even if only for want of a history


@dataclass(frozen=True)
class Pool:
    """Its timelines' units are the `subjects`."""

    rows: Indices
    subjects: Indices
    actions: Side
    observations: Side
    cues: Side | None
    simultaneous: bool
    blocks: Codes | None  # by row, of a schedule that is shared
    is_out_of_step: bool  # with that

    @classmethod
    def of(cls, log: Log, rows: Indices, among: Mask | None, simultaneous: bool, schedule: Schedule | None) -> "Pool":
        """A chosen step is scored if the one before it is known, or if it starts a session and has a source."""
        subject, step, opens = log.subject.codes[rows], log.step[rows].astype(np.int64), log.opens(rows)
        follows, is_first = log.follows(rows), np.diff(subject, prepend=-1) != 0
        unit, session = is_first.cumsum() - 1, opens.cumsum() - 1
        first, end = log.spans()[subject].T
        is_reset, is_forced = (
            np.zeros(len(rows), np.bool_) if x is None else x[rows] for x in (log.resets, log.forced)
        )
        is_chosen = ~is_reset & ~is_forced & (True if among is None else among[rows])
        in_scored_session = (np.bincount(session, is_chosen) > 0)[session]
        may_share = bool(unit[-1] > 0 and len(rows) >= SHORTEST_SCHEDULE * opens.sum())

        def side(stream: Stream, starts_scored: bool, shared: Shared | None) -> Side:
            is_scored = is_chosen & (follows | (opens & starts_scored & (step == 0)))
            scored = np.flatnonzero(is_scored)
            borders = np.searchsorted(unit[scored], np.arange(unit[-1] + 2))
            timeline = Timeline(opens, step, (rows - first) / (end - first), scored, borders, unit, may_share)
            most = _most_nats(stream[rows], [is_reset, ~is_reset & ~is_scored]) * in_scored_session
            others = np.zeros((0, len(rows)), np.float32) if shared is None else shared.expected[:, rows]
            role = role_of(log, stream, rows)
            yoked = role if shared is None else role_of(log, stream, shared.yoked[rows])
            return Side(role, timeline, others, yoked, most * ~is_chosen, most * ~is_scored)

        has_cue = log.cue is not None
        return cls(
            rows,
            subject[is_first].astype(np.int64),
            side(log.action, has_cue, schedule and schedule.actions),
            side(log.observation, has_cue or not simultaneous, schedule and schedule.observations),
            None if log.cue is None else side(log.cue, True, None),
            simultaneous,
            None if schedule is None else schedule.block[rows],
            schedule is not None and schedule.is_out_of_step,
        )

    @property
    def past_level(self) -> int:
        """That of the actions' predictor which reads the whole past. With a cue, the one below it reads only cues."""
        return 1 if self.cues is None else 2

    @property
    def schedule_level(self) -> int:
        """That which reads a shared schedule too, if there is one."""
        return self.past_level + bool(len(self.actions.expected))

    def with_yoked_actions(self) -> "Pool":
        return replace(self, actions=self.actions._replace(role=self.actions.yoked))

    def with_yoked_observations(self) -> "Pool":
        return replace(self, observations=self.observations._replace(role=self.observations.yoked))

    def action_term(self, with_checks: bool, moves_cues: bool = False) -> InformationTerm:
        """Each action: from earlier actions, then cues, and then observations.

        The levels for the checks add a shared schedule, and then what is observed after the action. That includes
        later cues only if the action `moves_cues`.
        """
        seen, top = self.observations.role, self.past_level
        channels = [*self._cue_channels(1), *_channels(seen, 1, top)]
        if not with_checks:
            return InformationTerm(self.actions.role, channels, is_chosen=True)
        channels += _future(seen, -int(self.simultaneous), self.schedule_level + 1)
        channels += _future(self.cues.role, -1, self.schedule_level + 1) if self.cues and moves_cues else []
        return InformationTerm(self.actions.role, channels, [Covariate(top + 1, self.actions.expected)], is_chosen=True)

    def outcome_term(self, with_checks: bool) -> InformationTerm:
        """Each observation: from earlier observations and cues, and then actions. A check adds the actions after it."""
        done = self.actions.role
        channels = [*self._cue_channels(0), *_channels(done, int(self.simultaneous), 1)]
        channels += _future(done, -1, 2) if with_checks else []
        return InformationTerm(self.observations.role, channels, is_chosen=self.simultaneous)

    def cue_term(self) -> InformationTerm:
        """Each cue: from earlier cues and observations, and then earlier actions."""
        channels = [*_channels(self.observations.role, 1, 0), *_channels(self.actions.role, 1, 1)]
        return InformationTerm(self.cues.role if self.cues else Role([], []), channels)

    def _cue_channels(self, level: int) -> list[Channel]:
        return [each._replace(is_cue=True) for each in _channels(self.cues.role, 0, level)] if self.cues else []


def _most_nats(stream: Stream, kinds: Sequence[Mask]) -> Floats:
    """By row, as a bound on its entropy. A label holds less if it recurs in its kind of row, as a fixed start does."""
    is_known = ~stream.gaps
    most = math.log(alphabet_of(stream) or 1) * is_known
    for kind in () if stream.numbers else kinds:
        labels = stream.symbols.codes[rows := np.flatnonzero(kind & is_known)]
        counts = np.bincount(labels)[labels]
        most[rows] = np.where(counts > 1, np.log(len(rows) / (counts - 0.5)), most[rows])
    return np.asarray(most)


def _channels(role: Role, delay: int, level: int) -> Sequence[Channel]:
    return [Channel(each, delay, level) for each in role.parts + role.views]


def _future(role: Role, delay: int, level: int) -> Sequence[Channel]:
    return [Channel(each, delay, level, is_future=True) for each in role.parts]
