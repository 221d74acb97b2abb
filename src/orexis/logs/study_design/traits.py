"""What is true of a subject as a whole: its group, and covariates such as age."""

from collections.abc import Callable, Sequence

import numpy as np

from orexis.core.errors import InputError, some
from orexis.logs.columns import Columns
from orexis.logs.symbols import GAP, Codes, Symbols, joined
from orexis.logs.timeline import Mask
from orexis.logs.values import Numbers, read_numbers


def group_of(columns: Columns, names: Sequence[str], subject: Symbols, ignored: Mask | None) -> Symbols:
    group = joined([columns.categories(name) for name in names])
    codes = _by_subject(group.codes, group.codes != GAP, GAP, subject, ignored, names, group.labels.__getitem__)
    return Symbols(codes, group.labels)


def covariate_of(columns: Columns, name: str, subject: Symbols, ignored: Mask | None) -> Numbers:
    numbers, words = read_numbers(columns, name, ignored=ignored)
    if strays := sorted(words) or (["inf"] if np.isinf(numbers).any() else []):
        raise InputError(
            f"The covariate {name!r} must hold numbers or blanks, but it holds {some(strays)}. "
            "To compare categories, give it as --group."
        )
    return _by_subject(numbers, ~np.isnan(numbers), np.nan, subject, ignored, [name], float)


def _by_subject(
    values: Codes,
    known: Mask,
    gap: float,
    subject: Symbols,
    ignored: Mask | None,
    names: Sequence[str],
    shown: Callable[[int], object],
) -> Codes:
    """The one value that each subject's rows hold. Blanks among them say nothing."""
    known = known & (subject.codes != GAP) & (True if ignored is None else ~ignored)
    who, values = subject.codes[known], values[known]
    trait = np.full(len(subject.labels), gap, values.dtype)
    trait[who] = values
    if (differs := trait[who] != values).any():
        row, name = differs.argmax(), " / ".join(names)
        raise InputError(
            f"Subject {subject.labels[who[row]]!r} has more than one {name!r}: {shown(values[row])} and "
            f"{shown(trait[who[row]])}. For what varies within a subject, give {name!r} as --condition."
        )
    return trait
