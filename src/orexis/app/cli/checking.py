"""The `check` command."""

import orexis
from orexis.app.cli.options import Json, Output, Set, World, parsed
from orexis.app.cli.running import run


def check(world: World, settings: Set = None, as_json: Json = False, output: Output = None) -> None:
    """Build a world, describe it, and say what may be wrong with it."""
    run(lambda _: orexis.check(world, settings=parsed(settings)), as_json, output)
