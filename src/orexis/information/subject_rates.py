"""Each subject's rates: which series predict which, and which subjects are fitted together."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from orexis.core.numbering import Indices, ragged
from orexis.core.workers import Workers
from orexis.information.gains import CheckIn, Levels, Term, Work, gains_within_sessions, run_jobs
from orexis.information.rate import UNKNOWN, Rate, allowing_for_the_unseen, joined_rate, rates_of
from orexis.information.roles import Role, columns_in, role_of
from orexis.information.series import Codes
from orexis.information.tape import Channel, Timeline
from orexis.logs.log import Log

MEASURES = ("plasticity", "empowerment")
CUE_PARTS = ("cue_plasticity", "outcome_plasticity")
LONGEST_SHORT_LOG = 5_000  # steps; a subject with more is fitted alone
FEWEST_TO_SHARE = 4
_SCHEDULE = 15  # steps a session; in shorter ones, what happens at each step is the behaviour itself
_POOL = 50_000  # rows fitted together
_LONGEST_PART = 300_000  # rows of one subject, which bounds memory
_MOST_CELLS = 24 * _LONGEST_PART  # rows times columns, of a part or a pool
_COLUMNS_TO_SHARE = 4  # for each block; with more, threads take a column each and not a block each

# A block's number of rows, and its rates, each with its name, subject and steps.
Finished = tuple[int, list[tuple[str, int, Rate, int]]]


class Block(NamedTuple):
    """Rows that are fitted together: `first[i]:end[i]` for each of its subjects."""

    first: Indices
    end: Indices


def subject_rates(
    log: Log, simultaneous: bool, workers: Workers, advance: Callable[[float], None], measures: Sequence[str] = MEASURES
) -> dict[str, list[Rate]]:
    """By the name of a measure or of one of its parts. `advance` is told the share of the work just finished."""
    spans, columns = log.spans(), columns_in(log)
    blocks, threads = list(_blocks(spans, _MOST_CELLS // columns)), 1
    if workers.executor is None and columns > _COLUMNS_TO_SHARE * len(blocks):
        threads, workers = workers.count, Workers(1)
    found: dict[str, list[list[tuple[Rate, int]]]] = defaultdict(lambda: [[] for _ in spans])

    def prepare(job: tuple[Block, str]) -> Work[Finished]:
        block, measure = job
        _, rows = ragged(block.first, block.end - block.first)
        starts_scored = log.cue is not None or (measure == "empowerment" and not simultaneous)
        timeline, subjects = _timeline(log, rows, spans, starts_scored)
        terms, parts = _terms(log, rows, measure, simultaneous) if len(subjects) else ([], {})
        return partial(_rates, timeline, subjects, terms, parts, threads)

    def collect(finished: Finished) -> None:
        for name, subject, rate, steps in finished[1]:
            found[name][subject].append((rate, steps))
        advance(finished[0] / len(measures) / spans[-1, 1])

    run_jobs(prepare, product(blocks, measures), workers, collect)
    names = [*measures, *(CUE_PARTS if log.cue is not None else ())]
    return {name: [joined_rate(*zip(*x, strict=True)) if x else UNKNOWN for x in found[name]] for name in names}


def _rates(
    timeline: Timeline, subjects: Codes, terms: list[Term], parts: Mapping[str, Levels], threads: int, check_in: CheckIn
) -> Finished:
    gains = gains_within_sessions(timeline, terms, list(parts.values()), check_in, threads) if parts else []
    gains = [allowing_for_the_unseen(each, timeline) for each in gains]
    return len(timeline.opens), [
        (name, *each)
        for name, gain in zip(parts, gains, strict=True)
        for each in zip(subjects.tolist(), rates_of(gain, timeline), timeline.sizes.tolist(), strict=True)
    ]


def _terms(log: Log, rows: Codes, measure: str, simultaneous: bool) -> tuple[list[Term], Mapping[str, Levels]]:
    """What a measure predicts, and the levels between which it and its parts lie."""
    cues, actions, observations = (role_of(log, each, rows) for each in (log.cue, log.action, log.observation))

    def channels(role: Role, delay: int, level: int) -> list[Channel]:
        return [Channel(each, delay, level, role is cues and not delay) for each in role.parts + role.views]

    if measure == "empowerment":
        outcome = Term(observations, channels(cues, 0, 0) + channels(actions, int(simultaneous), 1))
        return [outcome, Term(cues, channels(observations, 1, 0) + channels(actions, 1, 1))], {measure: (0, 1)}
    if log.cue is None:
        return [Term(actions, channels(observations, 1, 1))], {measure: (0, 1)}
    parts = dict(zip((measure, *CUE_PARTS), [(0, 2), (0, 1), (1, 2)], strict=True))
    return [Term(actions, channels(cues, 0, 1) + channels(observations, 1, 2))], parts


def _timeline(log: Log, rows: Codes, spans: Codes, starts_scored: bool) -> tuple[Timeline, Codes]:
    """With the subjects that are its units. A chosen step is scored if the one before it is known."""
    subject, step = log.subject.codes[rows], log.step[rows].astype(np.int64)
    opens = log.opens(rows)
    is_scored = log.follows(rows) | (opens & starts_scored & (step == 0))
    for unchosen in (log.forced, log.resets):
        if unchosen is not None:
            is_scored &= ~unchosen[rows]
    scored = np.flatnonzero(is_scored)
    subjects, firsts = np.unique(subject[scored], return_index=True)
    first, end = spans[subject].T
    borders, may_share = np.append(firsts, len(scored)), len(subjects) > 1 and len(rows) >= _SCHEDULE * opens.sum()
    return Timeline(opens, step, (rows - first) / (end - first), scored, borders, bool(may_share)), subjects


def _blocks(spans: Indices, most_rows: int) -> Iterator[Block]:
    first, end = spans.T
    short = np.flatnonzero(end - first <= LONGEST_SHORT_LOG)
    short = short if len(short) >= FEWEST_TO_SHARE else short[:0]
    for subject in np.setdiff1d(np.arange(len(spans)), short):
        parts = -(-(end - first)[subject] // min(_LONGEST_PART, most_rows))
        borders = np.linspace(first[subject], end[subject], parts + 1).round().astype(np.int64)
        yield from (Block(borders[i : i + 1], borders[i + 1 : i + 2]) for i in range(parts))
    # Dealt in turn, so that groups whose labels sort together aren't pooled apart.
    pools = -(-(end - first)[short].sum() // min(_POOL, most_rows))
    yield from (Block(first[each], end[each]) for each in (short[i::pools] for i in range(pools)))
