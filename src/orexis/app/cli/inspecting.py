"""The `inspect` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import orexis
from orexis.app.cli.options import Json, Output
from orexis.app.cli.running import run


def inspect(
    files: Annotated[list[Path], Argument(help="The log, and any table of its subjects.")],
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Show what a log holds, and propose the command that measures it."""
    run(lambda _: orexis.inspect(files), as_json, output)
