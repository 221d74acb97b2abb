"""The `search` command."""

from typing import Annotated, Any

from typer import Option

import orexis
from orexis.app.cli.options import Cluster, Device, Json, Output, Seed, Set, Timeout, Workers, World, parsed
from orexis.app.cli.running import run


def search(
    world: World,
    method: Annotated[
        str, Option(metavar="NAME", help="auto (explore, then refine), race, cma, grid or gradient.")
    ] = "auto",
    objective: Annotated[str, Option(metavar="NAME", help="mean over the family's worlds, or worst of them.")] = "mean",
    candidates: Annotated[
        int | None, Option(metavar="N", help="Rewards to start from.", show_default="as the budget allows")
    ] = None,
    budget: Annotated[
        int | None, Option(metavar="LIFETIMES", help="The most to spend on choosing.", show_default="to suit the world")
    ] = None,
    minutes: Annotated[float | None, Option(metavar="M", help="The time for an outside learner's search.")] = None,
    timeout: Timeout = None,
    lifetimes: Annotated[
        int | None, Option(metavar="N", help="Fresh lifetimes to confirm the winner on.", show_default="up to 5000")
    ] = None,
    hold_out: Annotated[int, Option(metavar="N", help="Worlds to keep from the search, and test the winner in.")] = 0,
    explain: Annotated[bool, Option(help="Explain and profile the winner.")] = True,
    settings: Set = None,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    device: Device = "cpu",
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Find the reward that earns a learner the most fitness.

    With -o, results are kept as they come, and the same command resumes from them.
    """
    run(
        lambda progress: orexis.search(
            world,
            method=method,
            objective=objective,
            candidates=candidates,
            budget=budget,
            minutes=minutes,
            timeout=timeout,
            lifetimes=lifetimes,
            hold_out=hold_out,
            explain=explain,
            settings=parsed(settings),
            seed=seed,
            workers=workers,
            cluster=cluster,
            device=device,
            folder=output,
            progress=progress,
        ),
        as_json,
        output,
        _with_next_steps,
    )


def _with_next_steps(found: Any) -> str:
    from orexis.app.reports.reuse import ways_to_reuse

    ways = ways_to_reuse(getattr(found.best, "confirmed", found.best))
    return "\n\n".join([str(found), *(f"{words}\n{code}" for words, code in ways.items())])
