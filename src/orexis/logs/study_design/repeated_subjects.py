"""Notices a subject made of several columns, one of which is really a condition, so that each person counts again."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from orexis.core.errors import InputError
from orexis.logs.source import folded
from orexis.logs.study_design.variables import Variable
from orexis.logs.symbols import GAP, Symbols, joined
from orexis.logs.vocabulary import role_of

# Columns within which subjects are often numbered afresh, and given their groups by number.
_PLACE = re.compile(
    r"(?<![a-z])(site|lab|cent(er|re)|clinic|hospital|school|class|country|city|cohort|study|experiment|exp|sample"
    r"|dataset|batch|litter|cage|family)s?(id)?(?![a-z])"
)
_MOST_BY_CHANCE = 0.01


def check_subjects(parts: Mapping[str, Symbols], traits: Mapping[str, Variable]) -> list[str]:
    """Refuses subject columns under which the same people evidently recur, and gives a note where they only may.

    `parts` are the subject's columns, and `traits` the columns to be tested. Both are by row.
    """
    subject = joined(list(parts.values()))
    example = np.zeros(len(subject.labels), np.intp)
    example[subject.codes[subject.codes != GAP]] = np.flatnonzero(subject.codes != GAP)
    parts = {name: part[example] for name, part in parts.items()}
    tested = [folded(name) for name in traits]
    # A trait that is one of the subject's own columns says nothing of who recurs.
    evidence = [each[example] for name, each in traits.items() if folded(name) not in map(folded, parts)]

    notes = []
    for name in sorted(parts, key=lambda name: len(parts[name].labels)):
        others = [each for each in parts if each != name]
        person = joined([parts[each] for each in others])
        if len(person.labels) == len(subject.labels) or not _may_be_people(others, person, name, parts[name]):
            continue
        who, is_evident = " / ".join(others), _traits_recur(person, evidence)
        if is_evident and not _PLACE.search(folded(name)):
            raise InputError(
                f"Each {who!r} has the same traits under every {name!r}, so these look like {len(person.labels):,} "
                f"subjects, whom the tests would count as {len(subject.labels):,}. Take {name!r} out of --subject, "
                f"and give it as --condition. If they really are different subjects, give them one column of ids."
            )
        if is_evident or (folded(name) in tested and not evidence):
            notes.append(
                f"The same {who!r} under another {name!r} counts as another subject. If it is the same one, take "
                f"{name!r} out of --subject, and give it as --condition."
            )
    return notes


def _may_be_people(names: Sequence[str], person: Symbols, last_name: str, last: Symbols) -> bool:
    """Whether the columns `names` could tell people apart without the last one, which a site or a group couldn't."""
    if all(_PLACE.search(folded(name)) or role_of(name) == "group" for name in names):
        return False
    is_named_so = "subject" in map(role_of, names) and role_of(last_name) in ("group", "session")
    return is_named_so or len(person.labels) > len(last.labels)


def _traits_recur(person: Symbols, traits: Sequence[Variable]) -> bool:
    """Whether the traits agree wherever `person` is the same, more often than chance would have it."""
    chance = 1.0
    for trait in traits:
        values = np.where(trait.codes == GAP, np.nan, trait.codes) if isinstance(trait, Symbols) else trait
        known = ~np.isnan(values)
        by_person = dict(zip(person.codes[known].tolist(), values[known].tolist(), strict=True))
        if any(by_person[code] != value for code, value in zip(person.codes[known], values[known], strict=True)):
            return False
        agreement = sum((count / len(by_person)) ** 2 for count in Counter(by_person.values()).values())
        chance *= agreement ** (np.count_nonzero(known) - len(by_person))
    return chance < _MOST_BY_CHANCE
