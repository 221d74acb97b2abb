"""The commands. Each is one call to the Python function of the same name."""

import atexit
import gc
import io
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import orexis
from orexis.app.cli.checking import check
from orexis.app.cli.inspecting import inspect
from orexis.app.cli.measuring import measure
from orexis.app.cli.options import (
    Cluster,
    Device,
    Json,
    NoSeed,
    Output,
    RewardText,
    Seed,
    Set,
    Timeout,
    Workers,
    World,
    parsed,
)
from orexis.app.cli.running import run
from orexis.app.cli.searching import search

app = typer.Typer(
    help="What is a learning agent like, and what should it want?",
    epilog=(
        "\b\nTo begin:\n"
        "  orexis search boxes -o out       the best reward in a built-in world\n"
        "  orexis search gym:FrozenLake-v1  the same in a Gymnasium environment\n"
        "  orexis check my-world.toml       a world of your own, before a search\n"
        "  orexis inspect my-trials.csv     the command that measures your log"
    ),
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(asked: bool) -> None:
    if asked:
        print(f"orexis {orexis.__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    pass


app.command()(search)


@app.command()
def evaluate(
    world: World,
    reward: RewardText = "fitness",
    lifetimes: Annotated[
        int | None, Option(metavar="N", help="Lifetimes to average over.", show_default="1000; an outside learner 20")
    ] = None,
    timeout: Timeout = None,
    settings: Set = None,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    device: Device = "cpu",
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Give the fitness that a learner earns under one reward."""
    run(
        lambda progress: orexis.evaluate(
            world,
            reward,
            lifetimes=lifetimes,
            cluster=cluster,
            device=device,
            timeout=timeout,
            settings=parsed(settings),
            seed=seed,
            workers=workers,
            progress=progress,
        ),
        as_json,
        output,
    )


app.command()(check)
app.command()(inspect)
app.command()(measure)


@app.command()
def profile(
    world: World,
    reward: RewardText = "fitness",
    observations: Annotated[str | None, Option(metavar="A:B", help="Steps from 1, with both ends included.")] = None,
    actions: Annotated[str | None, Option(metavar="C:D", help="Likewise. Give both intervals, or neither.")] = None,
    kind: Annotated[
        str, Option(metavar="NAME", help="Of plasticity: behavioural, cognitive or reward.")
    ] = "behavioural",
    window: Annotated[
        int | None, Option(metavar="N", help="Steps in each of a curve's windows.", show_default="10")
    ] = None,
    stage: Annotated[
        list[str] | None, Option(metavar="A:B", help="A point of the curve: the mean over these steps. Repeatable.")
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="exact, particles, or auto: exact where that is quick.")
    ] = "auto",
    precision: Annotated[
        float | None,
        Option(metavar="SHARE", help="The interval's half-width over the value.", show_default="0.025; a curve 0.1"),
    ] = None,
    particles: Annotated[int | None, Option(metavar="N", help="Fix their number.", show_default="as needed")] = None,
    settings: Set = None,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Give a simulated agent's plasticity and empowerment.

    With two intervals, it gives the two values. Without, it gives their curve over the life.
    """
    run(
        lambda progress: orexis.profile(
            world,
            reward,
            observations=observations,
            actions=actions,
            kind=kind,
            window=window,
            stages=stage or None,
            method=method,
            precision=precision,
            particles=particles,
            settings=parsed(settings),
            seed=seed,
            workers=workers,
            progress=progress,
        ),
        as_json,
        output,
    )


@app.command()
def capacity(
    world: Annotated[
        str, Argument(help="An ASCII maze's file, maze, klyubin-box, trapdoor, ising, bandit, boxes or boxes-constant.")
    ],
    steps: Annotated[int, Option(metavar="N", help="How many actions ahead.")],
    feedback: Annotated[bool, Option("--feedback", help="Let each action depend on what was seen.")] = False,
    settings: Set = None,
    seed: NoSeed = 0,
    workers: Workers = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Map the potential empowerment of every state of a world."""
    run(
        lambda progress: orexis.capacity(
            world, steps, feedback=feedback, settings=parsed(settings), workers=workers, progress=progress
        ),
        as_json,
        output,
    )


@app.command()
def study(
    name: Annotated[str | None, Argument(help="Leave it out to list the studies.")] = None,
    size: Annotated[float, Option(metavar="TIMES", help="Scale the lifetimes that it spends.")] = 1,
    model: Annotated[
        str | None, Option(metavar="NAME", help="For language-model: a Hugging Face model, or a folder with one.")
    ] = None,
    spec: Annotated[Path | None, Option(metavar="FILE", help="For organisms: a TOML file that lists logs.")] = None,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Run a built-in study, or list them."""
    run(
        lambda progress: (
            orexis.study(model=model, spec=spec)
            if name is None
            else orexis.study(name, size=size, seed=seed, workers=workers, progress=progress, model=model, spec=spec)
        ),
        as_json,
        output,
    )


def main() -> None:
    # Numba and SciPy leave many long-lived objects, and scanning them takes a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label that the terminal can't show mustn't lose the result
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="orexis")
