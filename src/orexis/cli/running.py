"""What every command does around its one call: progress, errors, printing and the report."""

import sys
from collections.abc import Callable
from pathlib import Path

import typer

import orexis
from orexis.cli.progress import shown_progress
from orexis.core.errors import InputError
from orexis.core.progress import Progress
from orexis.core.result import Result
from orexis.reports.folder import check_writable


def run(command: Callable[[Progress], Result], as_json: bool, output: Path | None) -> None:
    try:
        if output is not None:
            check_writable(output)
        with shown_progress() as progress:
            result = command(progress)
        # Printed first, so that a report that can't be written loses nothing.
        print(result.to_json() if as_json else result, flush=True)
        if output is not None:
            page = orexis.write_report(result, output)
            print(f"Report: {page.resolve()}", file=sys.stderr if as_json else sys.stdout)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(2) from None
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        raise typer.Exit(130) from None
