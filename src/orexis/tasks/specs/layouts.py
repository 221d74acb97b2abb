"""A spec's layouts: each of its maps, with its objects dealt in every way."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from orexis.core.errors import InputError
from orexis.tasks.specs.keys import Key, KeyedError, under
from orexis.tasks.specs.maps import NOT_MARKS, Map, read_map
from orexis.tasks.specs.schema import Layout, Object, Spec
from orexis.worlds.grid import Cell, Grid

MOST_LAYOUTS = 1_000
MOST_STATES = 200_000  # over all layouts

Places = dict[str, frozenset[Cell]]


class Placed(NamedTuple):
    name: str
    weight: float
    grid: Grid
    places: Places


def layouts_of(spec: Spec, name: str, line_of: Callable[[str], int]) -> tuple[list[Placed], list[Placed]]:
    """Those that a life is born into, and the unseen ones. `line_of` finds a drawing in the file."""
    if spec.world.map is not None and spec.layouts:
        raise KeyedError(("world", "map"), "Give either this one map or [[layouts]], not both.")
    if spec.world.map is None and not (spec.layouts or spec.rules):
        raise InputError("There is no map and no rule. Begin with [world] and a map.")
    objects = _objects(spec)
    marks = "".join(each.mark + each.among for each in objects.values())
    only = Layout(map="." if spec.world.map is None else spec.world.map)
    seen: dict[Key, Layout] = {("layouts", i): each for i, each in enumerate(spec.layouts)} or {("world",): only}
    unseen: dict[Key, Layout] = {("unseen", i): each for i, each in enumerate(spec.unseen)}
    maps = {}
    for key, layout in (seen | unseen).items():
        with under(*key, "map"):
            maps[key] = read_map(layout.map, marks, line_of(layout.map), MOST_STATES)
    for each, thing in spec.objects.items():
        if not any(drawn.marked(thing.mark + thing.among) for drawn in maps.values()):
            raise KeyedError(("objects", each), f"No map has the mark {thing.mark + thing.among!r}.")
    return _placed(seen, maps, objects, name), _placed(unseen, maps, objects, name)


def _objects(spec: Spec) -> dict[str, Object]:
    for name, each in spec.objects.items():
        with under("objects", name):
            if bool(each.mark) == bool(each.among) or (each.mark and each.count > 1):
                raise InputError('Give a mark, such as "K", or the spots to deal it to, such as { among = "?" }.')
            if set(each.mark + each.among) & set(NOT_MARKS):
                raise InputError(f"A mark can't be any of {NOT_MARKS!r}, which draw walls and floor.")
    is_taken = "start" in spec.objects or any("S" in each.mark + each.among for each in spec.objects.values())
    return spec.objects if is_taken else {"start": Object(mark="S"), **spec.objects}


def _placed(
    layouts: Mapping[Key, Layout], maps: Mapping[Key, Map], objects: Mapping[str, Object], name: str
) -> list[Placed]:
    found: list[Placed] = []
    dealt = [(each, thing) for each, thing in objects.items() if thing.among]
    for key, layout in layouts.items():
        drawn = maps[key]
        fixed = {each: frozenset(drawn.marked(thing.mark)) for each, thing in objects.items()}
        # Found here, since finding it by trying every deal could take hours.
        needs = [(set(drawn.marked(thing.among)), thing.count) for _, thing in dealt]
        is_short = any(len(spots) < sum(count for own, count in needs if own <= spots) for spots, _ in needs)
        deals = [] if is_short else list(islice(_deals(drawn, dealt, frozenset()), MOST_LAYOUTS + 1))
        with under(*key, "map"):
            if not deals:
                raise InputError(f"There are too few marked spots to deal {' and '.join(dict(dealt))} to.")
            if len(found) + len(deals) > MOST_LAYOUTS:
                raise InputError(f"There can be at most {MOST_LAYOUTS:,} layouts, counting each way to deal objects.")
            if math.fsum(len(each.grid) for each in found) + len(deals) * len(drawn.grid) > MOST_STATES:
                raise InputError(f"There can be at most {MOST_STATES:,} cells, over all layouts.")
        title = layout.name or ("" if len(key) == 1 else f"{str(key[0]).removesuffix('s')} {int(key[1]) + 1}")
        if layout.name and any(other.name == title for place, other in layouts.items() if place != key):
            raise KeyedError((*key, "name"), f"Two layouts are named {title!r}.")
        for deal in deals:
            spots = ", ".join(f"{each} {' '.join(map(str, sorted(cells)))}" for each, cells in deal.items())
            called = ": ".join(filter(None, [title, spots])) or name
            found.append(Placed(called, layout.weight / len(deals), drawn.grid, fixed | deal))
    return found


def _deals(drawn: Map, dealt: Sequence[tuple[str, Object]], taken: frozenset[Cell]) -> Iterator[Places]:
    """No two dealt objects share a spot."""
    if not dealt:
        yield {}
        return
    name, thing = dealt[0]
    for cells in combinations([cell for cell in drawn.marked(thing.among) if cell not in taken], thing.count):
        for others in _deals(drawn, dealt[1:], taken.union(cells)):
            yield {name: frozenset(cells), **others}
