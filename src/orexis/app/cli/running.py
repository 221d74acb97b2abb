"""What every command does around its one call: progress, errors, printing and the report."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NoReturn, TypeVar

import typer

import orexis
from orexis.app.cli.progress import shown_progress
from orexis.core.errors import InputError
from orexis.core.folders import claimed
from orexis.core.progress import Progress
from orexis.core.result import Result

Found = TypeVar("Found", bound=Result)

_OUT_OF_MEMORY = "Orexis ran out of memory. Try fewer --workers, or a smaller world, log or number of lifetimes."
# How a library that is being loaded, and a thread that is being started, say that there is none left.
_NO_MEMORY = ("failed to map segment", "Cannot allocate memory", "can't start new thread", "bad_alloc")


def run(
    command: Callable[[Progress], Found], as_json: bool, output: Path | None, show: Callable[[Found], str] = str
) -> None:
    with _explained(), nullcontext() if output is None else claimed(output):
        with shown_progress() as progress:
            result = command(progress)
        try:
            _print(result.to_json() if as_json else show(result))
        finally:  # the screen and the report are two copies, and a failure of one mustn't cost the other
            page = output and _report(result, output, as_json)
        if page and as_json:
            print(f"Report: {page.resolve()}", file=sys.stderr)
        elif page:
            _print(f"Report: {page.resolve()}")


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        if not isinstance(error, BrokenPipeError):  # as when `head` has read enough
            raise InputError(f"Can't write to standard output: {error.strerror}.") from None


def _report(result: Result, output: Path, is_printed_whole: bool) -> Path:
    try:
        return orexis.write_report(result, output)
    except InputError as error:
        if is_printed_whole:
            raise
        raise InputError(f"{error} {_rescued(result)}") from None


def _rescued(result: Result) -> str:
    """The summary leaves numbers out, which a long run mustn't lose. Says where they are."""
    try:
        return f"The report is in {orexis.write_report(result, tempfile.mkdtemp(prefix='orexis-'))} instead."
    except (InputError, OSError):
        _print(result.to_json())
        return "The whole result is printed above, as JSON."


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        _stop("Stopped.", 130)
    except InputError as error:
        _stop(f"Error: {error}", 2)
    except Exception as error:
        if not _is_out_of_memory(error):
            raise
        _stop(f"Error: {_OUT_OF_MEMORY}", 2)


def _is_out_of_memory(error: BaseException | None) -> bool:
    if error is None:
        return False
    is_said = isinstance(error, MemoryError) or any(words in str(error) for words in _NO_MEMORY)
    return is_said or _is_out_of_memory(error.__cause__ or error.__context__)


def _stop(message: str, status: int) -> NoReturn:
    print(message, file=sys.stderr)
    raise typer.Exit(status) from None
