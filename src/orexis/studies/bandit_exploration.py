"""Abel et al. 2025 report that a Q-learner's plasticity falls to 0 as it explores more."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Does exploring more make a learner less plastic?"
METHOD = (
    "A Q-learner in the built-in bandit. Plasticity is I(O[1:3] ↪ A[2:5]) and empowerment is I(A[1:3] → O[2:5]), in "
    "bits. Both are exact. The paper's own settings could not be found, so the values are ours."
)


def run(size: float, **options: Any) -> orexis.Study:
    epsilons = [step / 10 for step in range(11)]
    pairs = [orexis.Interaction("q-learning", "bandit", settings={"agent.epsilon": each}) for each in epsilons]
    plasticity = [orexis.plasticity(each, observations=(1, 3), actions=(2, 5), **options).value for each in pairs]
    empowerment = [orexis.empowerment(each, actions=(1, 3), observations=(2, 5), **options).value for each in pairs]

    always_falls = all(later < earlier for earlier, later in pairwise(plasticity))
    agrees = always_falls and plasticity[-1] == 0
    verdict = (
        f"{'Yes, as' if agrees else 'Not as'} the paper reports. From ε 0 to ε 1, plasticity goes from "
        f"{plasticity[0]:.3f} to {plasticity[-1]:.3f} bits, {'falling at every step' if always_falls else 'unevenly'}. "
        f"Empowerment goes from {empowerment[0]:.3f} to {empowerment[-1]:.3f}."
    )

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        axes.plot(epsilons, plasticity, "o-", label="Plasticity")
        axes.plot(epsilons, empowerment, "s-", label="Empowerment")
        axes.set(xlabel="ε, the chance of a random action", ylabel="Bits")
        axes.legend()

    rows = [
        {"epsilon": epsilon, "plasticity": plastic, "empowerment": powerful}
        for epsilon, plastic, powerful in zip(epsilons, plasticity, empowerment, strict=True)
    ]
    return orexis.Study(QUESTION, METHOD, rows, verdict, draw)
