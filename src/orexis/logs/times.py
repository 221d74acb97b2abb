"""Dates and times in text, as microseconds."""

import re
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs import labels
from orexis.logs.symbols import Symbols

_DATE = re.compile(
    r"(\d{1,4})[/.-](\d\d?)[/.-](\d{1,4})(?:,? (\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AaPp][Mm])?)?", re.ASCII
)
# Where the year, the month and the day stand.
_READINGS = {"day first": (2, 1, 0), "month first": (2, 0, 1), "year first": (0, 1, 2)}


def as_times(written: Symbols, name: str) -> NDArray[np.float64]:
    """01/02/24 could be any of three days, so it counts only if just one reading fits the whole column."""
    if all(map(labels.is_number, written.labels)):  # once their spelling was tidied
        return written.lookup(map(float, written.labels), np.nan)
    times = [iso_time(label) for label in written.labels]
    words = [label for label, time in zip(written.labels, times, strict=True) if time is None]
    if strays := [label for label in words if not _DATE.fullmatch(label) and not labels.is_number(label)]:
        raise labels.not_an_order(name, strays[0])
    if any(map(labels.is_number, written.labels)):
        time = next(label for label in written.labels if not labels.is_number(label))
        raise InputError(f"The order column {name!r} holds {time!r}, so it mixes numbers with times.")
    fitting = {}
    for reading, places in _READINGS.items():
        with suppress(ValueError):
            fitting[reading] = tuple(_microseconds(label, places) for label in words)
    if len(set(fitting.values())) != 1:
        doubt = f"could have the {' or the '.join(fitting)}" if fitting else "fits no one way of reading its dates"
        raise InputError(
            f"The order column {name!r} holds {words[0]!r}, and {doubt}. Write times such as 2024-01-31 14:05:00."
        )
    others = iter(fitting.popitem()[1])
    return written.lookup([next(others) if time is None else time for time in times], np.nan)


def iso_time(text: str) -> float | None:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1e6)


def _microseconds(label: str, places: tuple[int, int, int]) -> float:
    *date, hour, minute, second, half = _DATE.findall(label)[0]
    year, month, day = (date[place] for place in places)
    if len(year) not in (2, 4) or max(len(month), len(day)) > 2:
        raise ValueError(label)
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900  # as POSIX has it
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour or 0)
    time = datetime(century + int(year), int(month), int(day), hours, int(minute or 0), tzinfo=UTC)
    return (time.timestamp() + float(second or 0)) * 1e6
