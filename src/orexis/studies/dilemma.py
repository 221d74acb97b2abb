"""Plasticity and empowerment share one budget, m (Abel et al. 2025). These pairs spend it in each extreme way."""

from math import dist
from typing import TYPE_CHECKING, Any

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Can an agent be fully plastic, fully empowered, or both at once?"
METHOD = (
    "Binary agents and worlds, given as functions of the history. Values are exact, in bits, for O[2:2] and A[1:3], "
    "where m is 1. The last column is plasticity for O[1:3] and A[1:3], where m is 3."
)
COIN = [0.5, 0.5]


def copier(history: tuple[tuple[int, int], ...]) -> dict[int, float] | list[float]:
    return {history[-1][1]: 1} if history else COIN


def late_copier(history: tuple[tuple[int, int], ...]) -> dict[int, float] | list[float]:
    return copier(history) if len(history) >= 2 else COIN


PAIRS = {
    "constant agent, coin world": orexis.Interaction(lambda history: [1, 0], lambda history, action: COIN),
    "copier, coin world": orexis.Interaction(copier, lambda history, action: COIN),
    "coin agent, echo world": orexis.Interaction(lambda history: COIN, lambda history, action: {action: 1}),
    "late copier, noisy echo": orexis.Interaction(late_copier, lambda history, action: {action: 0.9, 1 - action: 0.1}),
    "win-stay lose-shift, bandit": orexis.Interaction("win-stay-lose-shift", "bandit"),
    "Q-learner, bandit": orexis.Interaction("q-learning", "bandit"),
}


def run(size: float, **options: Any) -> orexis.Study:
    found = {name: orexis.plasticity(pair, (2, 2), (1, 3), **options) for name, pair in PAIRS.items()}
    points = {
        name: (found[name].value, orexis.empowerment(pair, (1, 3), (2, 2), **options).value)
        for name, pair in PAIRS.items()
    }
    wide = {name: orexis.plasticity(pair, (1, 3), (1, 3), **options) for name, pair in PAIRS.items()}
    m, most_plastic = max(each.bound for each in found.values()), max(wide.values(), key=float)

    corners = sum(any(dist(corner, point) < 1e-9 for point in points.values()) for corner in ((0, 0), (m, 0), (0, m)))
    most = max(map(sum, points.values()))
    verdict = (
        f"These pairs reach {corners} of the triangle's 3 corners. The largest sum is {most:.3f}, "
        f"{'so none has both in full' if most <= m + 1e-9 else 'which breaks the bound'}: m is {m:g}. With equal "
        f"intervals, the most plastic has {most_plastic.value:g} of {most_plastic.bound:g} bits, since no "
        "observation comes before the first action."
    )

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        axes.fill([0, m, 0], [0, 0, m], facecolor="#f1f3f5", edgecolor="#868e96")
        for (name, point), marker in zip(points.items(), "osD^vP", strict=True):
            axes.plot(*point, marker, markersize=9, label=name)
        axes.set(xlabel="Plasticity (bits)", ylabel="Empowerment (bits)", aspect=1)
        axes.legend(loc="upper left", bbox_to_anchor=(0.6, 1))

    rows: list[dict[str, str | float]] = [
        {"pair": name, "plasticity": x, "empowerment": y, "plasticity, equal intervals": wide[name].value}
        for name, (x, y) in points.items()
    ]
    return orexis.Study(QUESTION, METHOD, rows, verdict, draw)
