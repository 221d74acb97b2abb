"""The options that commands share."""

import re
import tomllib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from orexis.core.errors import InputError

_WORD = r"[A-Za-z][\w-]*"

World = Annotated[
    str,
    Argument(help="bandit, boxes, boxes-constant, foraging, hungry-thirsty, gym:ID, a .toml spec, or a .py file."),
]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result, with any number of workers.")]
NoSeed = Annotated[int, Option(metavar="N", help="No effect: this command draws no random numbers.")]
RewardText = Annotated[
    str, Option(metavar="NAME|W1,W2,...", help="Weights, fitness, or a name that the world gives, such as paper.")
]
Workers = Annotated[int | None, Option(metavar="N", help="Threads to use.", show_default="all cores")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask scheduler's cluster.")]
Device = Annotated[str, Option(metavar="NAME", help="cpu, or cuda for an NVIDIA GPU.")]
Timeout = Annotated[
    float | None,
    Option(metavar="SECONDS", help="Stop an outside learner's life after this.", show_default="20 times the slowest"),
]
Json = Annotated[bool, Option("--json", help="Print the result alone, as JSON.")]
Output = Annotated[
    Path | None, Option("-o", "--output", metavar="DIR", help="Write a report, figures and result.json here.")
]
Set = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Fix a setting, such as agent.alpha=0.5, world.steps=30000 or reward.features=[table,novelty].",
    ),
]


def parsed(assignments: list[str] | None) -> dict[str, object]:
    settings = {}
    for assignment in assignments or ():
        key, _, value = assignment.partition("=")
        try:
            settings[key.strip()] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            if re.fullmatch(rf"{_WORD}|\d+x\d+", value):  # the shell has eaten the quotes
                settings[key.strip()] = value
                continue
            if re.fullmatch(rf"\[ *{_WORD}( *, *{_WORD})* *\]", value):
                settings[key.strip()] = re.findall(_WORD, value)
                continue
            raise InputError(
                f'--set takes KEY=VALUE with a TOML value, such as 0.5, true, "text" or [0.3,0.8], not {assignment!r}.'
            ) from None
    return settings
