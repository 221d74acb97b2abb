"""Simulates examples/trials.csv, and draws the README's picture from the results of its two commands."""

import csv
from pathlib import Path

from matplotlib.figure import Figure

import orexis

ROOT = Path(__file__).parents[1]
# Softmax learners, whose bandit swaps its arms now and then.
TASK = {"world.steps": 200, "world.arms": [0.2, 0.8], "world.swap": 0.02, "agent.kind": "softmax"}
LEARNING_RATES = {"quick": 0.7, "slow": 0.05}

with (ROOT / "examples/trials.csv").open("w", newline="") as file:
    table = csv.writer(file, lineterminator="\n")
    table.writerow(["subject", "group", "trial", "choice", "reward"])
    for seed, (group, alpha) in enumerate(LEARNING_RATES.items()):
        log = orexis.record("bandit", lifetimes=10, seed=seed, settings=TASK | {"agent.alpha": alpha}).to_columns()
        for life, step, action, paid in zip(log["subject"], log["step"], log["action"], log["fitness"], strict=True):
            table.writerow([10 * seed + int(life) + 1, group, step, action, int(paid)])

figure = Figure(figsize=(9, 3.3), layout="constrained")
left, right = figure.subplots(1, 2)

found = orexis.search("boxes", explain=False)
lives = {
    "The reward that Orexis found": found.best.confirmed,
    "The best reward for meals alone": found.baseline.confirmed,
    "1 for each meal, untuned": orexis.evaluate("boxes", "fitness"),
}
for (name, life), colour in zip(lives.items(), ["#0072B2", "#D55E00", "#868e96"], strict=True):
    orexis.draw_estimates(left, list(life.curve), life.curve.values(), "-", color=colour, label=name)
left.set(title="What should it want?", xlabel="Step of a life in Boxes", ylabel="Meals so far")
left.xaxis.set(ticks=range(0, 20_001, 5_000), major_formatter="{x:,.0f}")

measured = orexis.measure(ROOT / "examples/trials.csv", "choice", "reward", subject="subject", group="group")
for group, colour in zip(measured.groups, ["#009E73", "#CC79A7"], strict=True):
    subjects = [each for each in measured.subjects if each.group == group.name]
    x, y = [each.plasticity.value for each in subjects], [each.empowerment.value for each in subjects]
    right.scatter(x, y, color=colour, alpha=0.5, linewidths=0, label=f"{group.name.capitalize()} learners")
    orexis.draw_estimates(right, [group.plasticity], [group.empowerment], "D", color=colour)
right.set(title="What is it like?", xlabel="Plasticity (bits a trial)", ylabel="Empowerment (bits a trial)")
right.set(xlim=(0, None), ylim=(0, None))

for axes, place in ((left, "upper left"), (right, "upper right")):
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc=place, frameon=axes is right)
figure.savefig(ROOT / "docs/picture.png", dpi=110, pil_kwargs={"optimize": True})
