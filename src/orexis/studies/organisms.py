"""Real creatures' logs, beside agents whose rules are known. One estimator measures them all."""

from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import Any

import orexis

QUESTION = "Where do real creatures sit between plasticity and empowerment?"
METHOD = (
    "Rates in bits a step, as means over subjects, from the default estimator for logs. Each reference agent is "
    "recorded for 1,000 steps a life and measured in the same way. The two rates sum to at most a log's bound. The "
    "control is plasticity with the actions moved to another subject, and should be near 0. A claim needs a gap of "
    "0.005 between intervals. Short logs read low, and a cue counts towards plasticity."
)
CAUTION = "The tasks differ, and a rate belongs to a creature in its task, so this ranks no species."
HOW = (
    "These are the reference agents alone. To add logs, pass --spec FILE: a TOML file with a [[logs]] table for each, "
    'such as label = "mice", files = "mice.csv", action = "choice", observation = "reward" and subject = "mouse".'
)
# Each with its task in words, and its settings.
REFERENCES: dict[str, tuple[str, dict[str, Any]]] = {
    "coin flips": ("arms 0.5 and 0.5", {"agent.kind": "random", "world.arms": [0.5, 0.5]}),
    "win-stay lose-shift": (
        "arms 0.3 and 0.7",
        {"agent.kind": "win-stay-lose-shift", "agent.lapse": 0.1, "world.arms": [0.3, 0.7]},
    ),
    "softmax Q-learner": (
        "arms 0.2 and 0.8 that swap",
        {"agent.kind": "softmax", "agent.alpha": 0.5, "agent.beta": 5, "world.arms": [0.2, 0.8], "world.swap": 0.03},
    ),
    "coin flips, uneven arms": ("arms 0.1 and 0.9", {"agent.kind": "random", "world.arms": [0.1, 0.9]}),
}
MARGIN = 0.005


def run(
    size: float,
    seed: int,
    workers: int | None,
    progress: Callable[[str, float], None] | None,
    spec: str | Path | None = None,
) -> orexis.Study:
    listed = [] if spec is None else orexis.read_logs(spec)
    lives: dict[str, Any] = {"lifetimes": max(round(30 * size), 4), "seed": seed, "workers": workers}
    references = [
        orexis.ListedLog(name, orexis.record("bandit", settings=settings, **lives), task=task, credit="simulated")
        for name, (task, settings) in REFERENCES.items()
    ]
    rows: list[dict[str, Any]] = []
    for each in listed + references:
        found = orexis.measure(each.log, simultaneous=each.simultaneous, workers=workers, progress=progress)
        rates = {"plasticity": found.plasticity, "empowerment": found.empowerment, "bound": found.bound}
        control = {"control": found.control and found.control.plasticity}
        sizes = {"subjects": len(found.subjects), "steps": found.steps}
        rows.append({"log": each.label} | rates | control | sizes | {"task": each.task})
    real, known = rows[: len(listed)], rows[len(listed) :]

    claims = {f"For {row['log']}": row["plasticity"].exceeds(row["empowerment"], MARGIN) for row in real or known}
    coin = {"As a control, coin flips show plasticity": known[0]["plasticity"].exceeds(0, MARGIN)}
    verdict = f"Is plasticity above empowerment? {orexis.Study.answered(claims | coin)} {CAUTION if real else HOW}"

    def draw(figure: Any) -> None:
        figure.set_figheight(max(4.4, 0.27 * len(rows)))
        axes = figure.subplots()
        for i, (row, marker) in enumerate(zip(rows, cycle("osD^vP*"))):
            style = {} if i < len(real) else {"color": "#495057", "markerfacecolor": "white"}
            orexis.draw_estimates(axes, [row["plasticity"]], [row["empowerment"]], marker, markersize=7, **style)
        axes.axline((0, 0), slope=1, color="#ced4da", linewidth=0.8, zorder=0)
        axes.set(xlabel="Plasticity (bits a step)", ylabel="Empowerment (bits a step)")
        axes.set_title("Each in its own task. Hollow marks are simulated.", loc="left")
        labels = [f"{row['log'][:30]} ({row['bound']:.2g})" for row in rows]
        figure.legend(axes.containers, labels, loc="outside right upper", title="Log (its bound, in bits)", fontsize=10)

    credits = "".join(f" Data for {each.label}: {each.credit.rstrip('.')}." for each in listed if each.credit)
    return orexis.Study(QUESTION, METHOD + credits, rows, verdict, draw)
