"""Abel et al. 2025 report that a Q-learner's empowerment rises with its optimism. The intervals matter."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Does optimism make a learner more empowered?"
METHOD = (
    "A greedy Q-learner (ε 0) in the built-in bandit, whose values all start at the initial value. Empowerment is "
    "exact, in bits, for two readings of the paper's intervals. Its own settings could not be found."
)
INTERVALS = {"I(A[2:5] → O[1:3])": ((2, 5), (1, 3)), "I(A[1:3] → O[2:5])": ((1, 3), (2, 5))}


def run(size: float, **options: Any) -> orexis.Study:
    initial = [step / 10 for step in range(-10, 11)]
    pairs = [
        orexis.Interaction("q-learning", "bandit", settings={"agent.epsilon": 0, "agent.initial_value": each})
        for each in initial
    ]
    curves = {
        name: [orexis.empowerment(each, actions, observations, **options).value for each in pairs]
        for name, (actions, observations) in INTERVALS.items()
    }

    def judge(name: str, values: list[float]) -> str:
        ends = f"{name} goes from {values[0]:.3f} at −1 to {values[-1]:.3f} at +1"
        if values[-1] <= values[0]:
            return f"{ends}, which contradicts the paper."
        is_steady = all(later > earlier - 1e-9 for earlier, later in pairwise(values))
        return f"{ends}, which agrees with the paper{'' if is_steady else ', though it does not rise all the way'}."

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        for (name, values), marker in zip(curves.items(), "os", strict=True):
            axes.plot(initial, values, marker=marker, linestyle=":", label=name)
        axes.set(xlabel="Initial value", ylabel="Empowerment (bits)")
        figure.legend(loc="outside upper center", ncols=2)

    rows = [{"initial value": x} | {name: each[i] for name, each in curves.items()} for i, x in enumerate(initial)]
    return orexis.Study(QUESTION, METHOD, rows, " ".join(judge(*each) for each in curves.items()), draw)
