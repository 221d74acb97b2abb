"""Finds the structs that hold trials among MATLAB variables, however they are nested.

`steps` holds the keys of the action and observation fields. It is empty if they aren't known.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from orexis.logs.source import folded, keys

Struct = dict[str, Any]

_KEY = "field"  # tells apart structs that are the fields of another, as in data.rat1 and data.rat2
_MOST_IN_A_TRIAL = 8  # a vector this short may be one trial's, such as a position
_LONGEST_WORD = 32


def candidates(variables: Struct, steps: set[str], wanted: set[str]) -> dict[str, list[Struct]]:
    """The structs of each variable that has the most wanted fields. The plain variables go by the empty name."""
    plain = {name: value for name, value in variables.items() if not holds_structs(value)}
    holders = {name: value for name, value in variables.items() if name not in plain} | {"": plain}
    found = {name: list(_leaves(value, steps, {})) for name, value in holders.items()}

    def merit(name: str) -> tuple[int, int, bool, bool]:
        fields = keys(field for struct in found[name] for field in struct)
        has_vectors = any(trials_in(struct, set()) for struct in found[name])
        return len(fields & steps), len(fields & wanted), has_vectors, bool(name) and not fields & wanted

    merits = {name: merit(name) for name in found}
    best = max(merits.values())
    around = {name: value for name, value in plain.items() if is_single(value)}
    return {name: [around | each for each in found[name]] for name in found if merits[name] == best and any(best[:3])}


def trials_in(struct: Struct, steps: set[str]) -> int:
    """The length of the struct's actions and observations or, failing those, of most of its vectors."""
    if named := [value for name, value in struct.items() if folded(name) in steps]:
        return max(map(length, [value for value in named if not isinstance(value, str)] or named))
    lengths = Counter(length(value) for value in struct.values() if not is_single(value))
    return max(lengths, key=lambda each: (each > _MOST_IN_A_TRIAL, lengths[each], each), default=0)


def length(value: Any) -> int:
    if isinstance(value, np.ndarray | np.generic):
        return max(value.shape, default=1) if value.size else 0
    return 0 if value is None else len(value)


def is_single(value: Any) -> bool:
    """Long text with few different characters, such as 'lrrl...', is a vector."""
    if isinstance(value, str):
        return len(value) <= _LONGEST_WORD or len(set(value)) > _MOST_IN_A_TRIAL
    return length(value) < 2


def has_one_each(value: Any, sessions: int) -> bool:
    return (isinstance(value, list) or getattr(value, "ndim", 0) == 1) and len(value) == sessions


def holds_structs(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(holds_structs, value)))


def _leaves(value: Any, steps: set[str], around: Struct) -> Iterator[Struct]:
    """Each struct of trials, along with the fields of the structs `around` it."""
    if isinstance(value, list):
        items = [each for each in value if holds_structs(each)]
        flat = [_flattened(each) for each in items if isinstance(each, dict)]
        if len(flat) == len(items) and all(_is_one_trial(each, steps) for each in flat):
            names = dict.fromkeys(name for each in flat for name in each)
            yield around | {name: [each.get(name) for each in flat] for name in names}
        else:
            yield from (leaf for each in items for leaf in _leaves(each, steps, around))
        return

    own = {name: each for name, each in _flattened(value).items() if not holds_structs(each)}
    if sessions := _cells_of_sessions(own, steps):
        for i in range(sessions):
            yield around | {name: each[i] if has_one_each(each, sessions) else each for name, each in own.items()}
    elif inner := _inner_leaves(value, own, steps):
        outer = around | {name: each for name, each in value.items() if not holds_structs(each)}
        for name, leaves in inner.items():
            yield from (outer | ({_KEY: name} if len(inner) > 1 else {}) | leaf for leaf in leaves)
    else:
        yield around | own


def _inner_leaves(struct: Struct, own: Struct, steps: set[str]) -> dict[str, list[Struct]]:
    """By field, the structs of trials within a struct that has no trials of its own."""
    if steps & keys(own):
        return {}
    inner = {name: list(_leaves(each, steps, {})) for name, each in struct.items() if holds_structs(each)}
    if steps:
        return {name: leaves for name, leaves in inner.items() if any(steps & keys(leaf) for leaf in leaves)} or (
            _inner_leaves(struct, own, set())
        )
    sizes = {name: sum(trials_in(leaf, steps) for leaf in leaves) for name, leaves in inner.items()}
    direct = trials_in({name: each for name, each in struct.items() if name not in inner}, steps)
    if direct > _MOST_IN_A_TRIAL or max(sizes.values(), default=0) <= direct:
        return {}
    largest = inner[max(sizes, key=sizes.__getitem__)]
    return {name: leaves for name, leaves in inner.items() if leaves and set(leaves[0]) == set(largest[0])}


def _cells_of_sessions(struct: Struct, steps: set[str]) -> int:
    """How many sessions there are, if each field is a cell array with a vector for each. Otherwise 0."""
    fields = [each for name, each in struct.items() if (folded(name) in steps if steps else not is_single(each))]
    celled = [each for each in fields if isinstance(each, list) and any(map(_is_long, each))]
    return len(celled[0]) if celled and 2 * len(celled) > len(fields) else 0


def _is_one_trial(struct: Struct, steps: set[str]) -> bool:
    named = [value for name, value in struct.items() if folded(name) in steps]
    values = named or list(struct.values())
    if any(holds_structs(value) or _is_long(value) for value in values):
        return False
    is_short_session = len({length(value) for value in named}) == 1 and not all(map(is_single, named))
    return not is_short_session and any(map(is_single, values))


def _is_long(value: Any) -> bool:
    return not is_single(value) and length(value) > _MOST_IN_A_TRIAL


def _flattened(struct: Struct) -> Struct:
    """The fields of a single struct within become `outer.inner`."""
    flat: Struct = {}
    for name, value in struct.items():
        flat |= {f"{name}.{k}": v for k, v in _flattened(value).items()} if isinstance(value, dict) else {name: value}
    return flat
