"""Singh, Lewis and Barto 2009 report that an agent scored only on food does best when it also minds thirst."""

from typing import TYPE_CHECKING, Any

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Should an agent that is scored only on food care about water?"
METHOD = (
    "Meals in 80,000 steps of Hungry-Thirsty. The weights are for being hungry and thirsty, hungry only, thirsty only, "
    "and neither. The paper's are published, but not its fitness at this length of life. The first two rows have the "
    "world's own α and ε, and the searches tune theirs."
)


def run(size: float, **options: Any) -> orexis.Study:
    lifetimes = 12 * max(round(200 * size), 2)
    found = orexis.search("hungry-thirsty", budget=round(15_000 * size), lifetimes=lifetimes, explain=False, **options)
    lives = {
        "fitness itself": orexis.evaluate("hungry-thirsty", "fitness", lifetimes=lifetimes, **options),
        "the paper's": orexis.evaluate("hungry-thirsty", "paper", lifetimes=lifetimes, **options),
        "baseline": found.baseline.confirmed,
        "best": found.best.confirmed,
    }
    claims = {
        "The paper's reward eats more than fitness itself": (
            lives["the paper's"].fitness.low > lives["fitness itself"].fitness.high
        ),
        "The best reward eats more than the best of fitness alone": found.difference.low > 0,
        "When hungry, it is worse to be thirsty too": found.best.reward[0] < found.best.reward[1],
    }

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        for name, each in lives.items():
            orexis.draw_estimates(axes, list(each.curve), list(each.curve.values()), "-", label=name.capitalize())
        axes.set(xlabel="Step", ylabel="Meals so far")
        axes.legend()

    rows: list[dict[str, Any]] = [
        {"reward": name, "weights": ", ".join(f"{x:g}" for x in each.reward), "meals": each.fitness}
        for name, each in lives.items()
    ]
    return orexis.Study(QUESTION, METHOD, rows, orexis.Study.judged(claims), draw)
