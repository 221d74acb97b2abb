"""The one error that bad input raises, and the wording of its common cases."""

import difflib
from collections.abc import Iterable
from numbers import Integral

_MOST_LISTED = 20


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the cause."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that isn't among the known ones, with the nearest as a suggestion."""
    names = list(known)
    by_folded = {each.casefold(): each for each in names}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    suggestion = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(each[:40] for each in names[:_MOST_LISTED])
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return InputError(f"Unknown {kind} {name!r}.{suggestion} Choose from: {listed}{more}.")


def whole_number(name: str, value: object, least: int, most: int) -> int:
    """`value` as an int, if it is a whole number in range."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)
