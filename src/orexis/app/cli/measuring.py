"""The `measure` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

import orexis
from orexis.app.cli.options import Cluster, Json, NoSeed, Output, Workers
from orexis.app.cli.running import run
from orexis.core.errors import InputError
from orexis.core.progress import Progress
from orexis.core.result import Result

_OF_RATES = (
    "cluster",
    "simultaneous",
    "window",
    "within_sessions",
    "control",
    "estimator",
    "history",
    "source_history",
)
_OF_NO_CALL = ("files", "observations", "actions", "seed", "workers", "as_json", "output")


def _option(metavar: str, text: str, **others: Any) -> Any:
    return Option(metavar=metavar, help=text, **others)


Columns = list[str] | None


def measure(
    context: Context,
    files: Annotated[list[Path], Argument(help="Text, Excel, Parquet, JSON Lines, MATLAB, NWB, Minari or D4RL.")],
    action: Annotated[Columns, _option("COL", "What the subject did.")] = None,
    observation: Annotated[Columns, _option("COL", "What it saw after that.")] = None,
    cue: Annotated[Columns, _option("COL", "What it saw just before acting.")] = None,
    subject: Annotated[Columns, _option("COL", "Who.")] = None,
    session: Annotated[Columns, _option("COL", "No history crosses a session's border.")] = None,
    session_start: Annotated[str | None, _option("FLAG", "True on a session's first row.")] = None,
    order: Annotated[str | None, _option("COL", "Trial numbers or times.", show_default="row order")] = None,
    missing: Annotated[Columns, _option("[COL=]CODE", "A code for a missed step. Bare, it is an action's.")] = None,
    categorical: Annotated[Columns, _option("COL", "Its numbers are only labels.")] = None,
    forced: Annotated[str | None, _option("FLAG", "True where the action was imposed: history, not scored.")] = None,
    where: Annotated[
        list[str] | None, _option("EXPR", "Keep these rows, such as \"trial > 10 and drug = 'none'\".")
    ] = None,
    join: Annotated[list[Path] | None, _option("FILE", "Add its columns, matched on those in both.")] = None,
    pattern: Annotated[str | None, _option("TEXT", "Make columns of file names, such as '{rat}_day{day}'.")] = None,
    group: Annotated[Columns, _option("COL", "Compare these groups of subjects.")] = None,
    covariate: Annotated[Columns, _option("COL", "Fit a slope along this number, such as age.")] = None,
    condition: Annotated[Columns, _option("COL", "Compare these conditions within each subject.")] = None,
    formula: Annotated[
        str | None, _option("TEXT", "Regress each rate on this, such as 'age * condition + iq'.")
    ] = None,
    simultaneous: Annotated[
        bool, Option("--simultaneous", help="Action and observation are two players' moves, made at once.")
    ] = False,
    window: Annotated[int | None, _option("N", "Also measure each run of so many steps.")] = None,
    within_sessions: Annotated[
        bool, Option("--within-sessions", help="Count windows from each session's start.")
    ] = False,
    control: Annotated[bool, Option(help="Also measure mismatched actions and observations.")] = True,
    observations: Annotated[
        str | None, _option("A:B", "With --actions: bits over these steps of every session.")
    ] = None,
    actions: Annotated[str | None, _option("C:D", "Steps count from 1, and both ends are included.")] = None,
    estimator: Annotated[
        str, _option("NAME", "mixture; or, to compare with the literature, plugin or ctw.")
    ] = "mixture",
    history: Annotated[int | None, _option("N", "Steps of history.", show_default="plugin 1, ctw 3")] = None,
    source_history: Annotated[int | None, _option("N", "Those of plugin's source.", show_default="1")] = None,
    seed: NoSeed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Give each subject's plasticity and empowerment, from a log.

    `orexis inspect` proposes the options. Repeat a COL option to combine columns. `filename` serves as a column, and a
    FLAG is a column or an expression.
    """
    given = {name: value for name, value in context.params.items() if value not in (None, ())}
    roles = {name: value for name, value in given.items() if name not in _OF_RATES + _OF_NO_CALL}

    def call(progress: Progress) -> Result:
        if observations is None and actions is None:
            options = {name: given[name] for name in _OF_RATES if name in given}
            return orexis.measure(files, **roles, **options, workers=workers, progress=progress)
        compares = group or covariate or condition or formula
        if simultaneous or window or within_sessions or compares or estimator != "mixture":
            raise InputError(
                "Intervals give one pair of values, so they take no windows, groups, conditions, formula or other "
                "estimator."
            )
        if cluster:
            raise InputError("Intervals are measured on this machine. Leave out --cluster.")
        log = orexis.read_log(files, **roles)
        return orexis.profile(log, observations=observations, actions=actions, workers=workers, progress=progress)

    run(call, as_json, output)
