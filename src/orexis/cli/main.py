"""The commands. Each is one call to the Python function of the same name."""

import atexit
import gc
import io
import sys
import tomllib
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import orexis
from orexis.cli.running import run
from orexis.core.errors import InputError

app = typer.Typer(
    help="What is a learning agent like, and what should it want?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

World = Annotated[str, Argument(help="bandit, boxes or boxes-constant.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result, with any number of workers.")]
Workers = Annotated[int | None, Option(metavar="N", help="Threads to use.", show_default="all cores")]
Json = Annotated[bool, Option("--json", help="Print the result alone, as JSON.")]
Output = Annotated[
    Path | None, Option("-o", "--output", metavar="DIR", help="Write a report, figures and result.json here.")
]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Fix a setting, such as agent.alpha=0.5 or world.steps=30000."),
]


def _version(asked: bool) -> None:
    if asked:
        print(f"orexis {orexis.__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    pass


@app.command()
def search(
    world: World,
    method: Annotated[str, Option(metavar="NAME", help="race: successive halving over random rewards.")] = "race",
    candidates: Annotated[
        int | None, Option(metavar="N", help="Rewards to try.", show_default="20000, or as the budget allows")
    ] = None,
    budget: Annotated[int | None, Option(metavar="LIFETIMES", help="The most to spend on choosing.")] = None,
    lifetimes: Annotated[int, Option(metavar="N", help="Fresh lifetimes to confirm the winner on.")] = 5_000,
    settings: Set = None,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Find the reward that earns a learner the most fitness."""
    run(
        lambda progress: orexis.search(
            world,
            method=method,
            candidates=candidates,
            budget=budget,
            lifetimes=lifetimes,
            settings=_parsed(settings),
            seed=seed,
            workers=workers,
            progress=progress,
        ),
        as_json,
        output,
    )


@app.command()
def evaluate(
    world: World,
    reward: Annotated[
        str, Option(metavar="NAME|W1,W2,...", help="Weights, or fitness. boxes adds simple, fitness-based and paper.")
    ] = "fitness",
    lifetimes: Annotated[int, Option(metavar="N", help="Lifetimes to average over.")] = 1_000,
    settings: Set = None,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Give the fitness that a learner earns under one reward."""
    run(
        lambda progress: orexis.evaluate(
            world,
            reward,
            lifetimes=lifetimes,
            settings=_parsed(settings),
            seed=seed,
            workers=workers,
            progress=progress,
        ),
        as_json,
        output,
    )


@app.command()
def measure(
    files: Annotated[list[Path], Argument(help="CSV, TSV or Parquet, with one row a step.")],
    action: Annotated[list[str], Option(metavar="COL", help="What the subject did.")],
    observation: Annotated[list[str], Option(metavar="COL", help="What it saw after that.")],
    subject: Annotated[list[str] | None, Option(metavar="COL", help="Who. Each is measured alone.")] = None,
    session: Annotated[list[str] | None, Option(metavar="COL", help="No history crosses a session's border.")] = None,
    order: Annotated[
        str | None, Option(metavar="COL", help="Trial numbers or times.", show_default="row order")
    ] = None,
    missing: Annotated[
        list[str] | None, Option(metavar="[COL=]CODE", help="A code for a missed step. Bare, it is an action's.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="No effect: this estimator draws no random numbers.")] = 0,
    workers: Workers = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Give each subject's plasticity and empowerment, from a log.

    Repeat a role's option to combine several columns. `filename` serves as a column.
    """
    run(
        lambda progress: orexis.measure(
            files,
            action=action,
            observation=observation,
            subject=subject,
            session=session,
            order=order,
            missing=missing,
            workers=workers,
            progress=progress,
        ),
        as_json,
        output,
    )


def _parsed(assignments: list[str] | None) -> dict[str, object]:
    settings = {}
    for assignment in assignments or ():
        key, _, value = assignment.partition("=")
        try:
            settings[key.strip()] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            raise InputError(
                f'--set takes KEY=VALUE with a TOML value, such as 0.5, true, "text" or [0.3,0.8], not {assignment!r}.'
            ) from None
    return settings


def main() -> None:
    # Numba and SciPy leave many long-lived objects, and scanning them takes a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label that the terminal can't show mustn't lose the result
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="orexis")
