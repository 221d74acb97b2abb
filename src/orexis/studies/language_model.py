"""A language model learns from its prompt alone. Its token probabilities make a short life exact."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "How plastic is a language model within a context, and across resets?"
METHOD = (
    "{model} plays {steps} steps of the built-in bandit as text, at temperature 1. Every value is exact, from "
    "{prompts} prompts, whose valid answers hold {least:.1%} to {most:.1%} of the probability. Each agent plays twice, "
    "with the arms' names swapped, and claims are about the mean of the two. So a liking for a name, or any rule that "
    "ignores payoffs, picks the better arm half the time. Plasticity is I(O[1:{steps}] ↪ A[1:{steps}]) in bits. "
    "'Carried' is the part that reaches the last two actions from payoffs before both, and a reset empties the history "
    "there. The weights never change, so nothing can survive that. 'Stay' is what the latest payoff adds to the chance "
    "that the last choice is a repeat. The Q-learner has α 0.1, and an ε that matches the entropy of its choices to "
    "the model's, as nearly as it can. The values belong to this model with this wording."
)
MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
NAMES = ("F", "J")
RULES = (
    "You are playing two slot machines, F and J. Each pays 1 dollar or 0 dollars, and one pays more often than the "
    "other. Win as many dollars as you can.\n"
)
ARMS = ([0.7, 0.4], [0.4, 0.7])

History = tuple[tuple[int, Any], ...]  # each arm that was pulled, and what was then seen
Agent = Callable[[History], Any]  # gives the chance of each arm, in an array or a dict


def prompt(history: History) -> list[dict[str, str]]:
    rounds = "".join(f"Machine {NAMES[arm]} paid {seen.payoff}.\n" for arm, seen in history)
    asked = f"{RULES}{rounds}Which machine do you choose next?"
    return [{"role": "user", "content": asked}, {"role": "assistant", "content": "I choose machine "}]


def q_learner(epsilon: float) -> Agent:
    def agent(history: History) -> Any:
        q = np.zeros(2)
        for arm, seen in history:
            q[arm] += 0.1 * (seen.payoff - q[arm])
        return epsilon / 2 + (1 - epsilon) * (q == q.max()) / (q == q.max()).sum()

    return agent


def stay(agent: Agent, history: History) -> Any:
    """The chance of repeating the last choice had it paid, less that had it not."""
    *before, (arm, seen) = history
    won, lost = (agent((*before, (arm, seen._replace(payoff=payoff))))[arm] for payoff in (1, 0))
    return won - lost


def played(agent: Agent, arms: list[float], steps: int) -> dict[str, Any]:
    before = steps - 2  # the steps before a reset

    def forgetful(history: History) -> Any:
        return agent(history if len(history) < before else history[before:])

    pair, reset = (orexis.Interaction(each, "bandit", settings={"world.arms": arms}) for each in (agent, forgetful))
    whole, lives = orexis.profile(pair, observations=(1, steps), actions=(1, steps)).to_dict(), pair.histories(steps)
    chances, chosen = np.array(list(lives.values())), np.array([[arm for arm, _ in life] for life in lives])
    return {
        "plasticity": whole["plasticity"]["value"],
        "carried": orexis.plasticity(pair, (1, before), (before + 1, steps)).value,
        "over a reset": orexis.plasticity(reset, (1, before), (before + 1, steps)).value,
        "entropy": whole["ceiling"]["value"],
        "stay": sum(chance * stay(agent, life) for life, chance in pair.histories(steps - 1).items()),
        "better arm": chances @ (chosen == np.argmax(arms)),  # at each step
    }


def run(
    size: float, workers: int | None, progress: Callable[[str, float], None] | None, model: str = MODEL, **unused: Any
) -> orexis.Study:
    from scipy.optimize import minimize_scalar

    steps = 5 if size >= 1 else 3
    agent = orexis.LanguageModel(model, NAMES, prompt, least_valid=0, workers=workers, progress=progress)
    first, second = (played(agent, arms, steps) for arms in ARMS)
    mean = {name: (first[name] + second[name]) / 2 for name in first}
    epsilon = minimize_scalar(
        lambda x: (played(q_learner(x), ARMS[0], steps)["entropy"] - mean["entropy"]) ** 2,
        bounds=(0, 1),
        options={"xatol": 1e-4},
    ).x
    matched = played(q_learner(epsilon), ARMS[0], steps)  # to which names mean nothing
    found = {
        "model, F better": first,
        "model, J better": second,
        "model, mean": mean,
        f"Q-learner, ε {epsilon:.2f}": matched,
    }

    valid = agent.valid_shares
    claims = {
        "After every prompt, most of the model's replies would be valid": valid.min() > 0.5,
        "Within a context, the model has over 0.01 bits of plasticity": mean["plasticity"] > 0.01,
        "It is more plastic than the Q-learner": mean["plasticity"] > matched["plasticity"],
        "A payoff makes it over 1 point likelier to repeat a choice": mean["stay"] > 0.01,
        "By the last step, it picks the better arm over 51% of the time": mean["better arm"][-1] > 0.51,
        "As a control, some plasticity survives a reset": mean["over a reset"] > 1e-9,
    }

    def draw(figure: "Figure") -> None:
        bits, choices = figure.subplots(1, 2)
        parts, styles = ("plasticity", "carried", "over a reset"), ("^:", "v:", "o-", "s-")
        for i, ((name, each), style) in enumerate(zip(found.items(), styles, strict=True)):
            bars = bits.bar(np.arange(3) + (i - 1.5) / 4.6, [each[part] for part in parts], 0.2)
            bits.bar_label(bars, fmt="%.2g", fontsize=8, rotation=90, padding=2)
            choices.plot(range(1, steps + 1), each["better arm"], style, label=name)
        bits.set_xticks(range(3), ["In all", "Carried in\na context", "Over a\nreset"])
        bits.set(ylabel=f"Plasticity in {steps} steps (bits)", ymargin=0.15)
        choices.axhline(0.5, color="#868e96", linewidth=0.8, zorder=0)
        choices.set(xlabel="Step", ylabel="Chance of the better arm", xticks=range(1, steps + 1))
        figure.legend(loc="outside upper center", ncols=2)

    rows = [{"agent": name} | each | {"better arm": each["better arm"][-1]} for name, each in found.items()]
    method = METHOD.format(model=model, steps=steps, prompts=len(valid), least=valid.min(), most=valid.max())
    return orexis.Study(QUESTION, method, rows, orexis.Study.answered(claims), draw)
