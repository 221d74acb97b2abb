"""How often the tests between subjects reject a true null, on skewed values that stand in for subjects' rates.

No log is measured, so this takes seconds. `comparison_levels.py` does the same from end to end.
"""

import argparse

import numpy as np

from orexis.measures.measurements.statistics import significance
from orexis.measures.measurements.statistics.regression import Regression

NONCENTRALITY = 8  # of a chi-square with one degree of freedom, whose skewness is then 1.0


def skewed(rng, *shape):
    """With a mean of 0 and a variance of 1."""
    return (rng.noncentral_chisquare(1, NONCENTRALITY, shape) - 1 - NONCENTRALITY) / np.sqrt(2 + 4 * NONCENTRALITY)


def two_groups(sizes, spreads):
    return lambda rng: significance.welch_test(*(sd * skewed(rng, n) for n, sd in zip(sizes, spreads, strict=True)))[1]


def many_groups(sizes, spreads):
    return lambda rng: significance.any_group_differs(
        [sd * skewed(rng, n) for n, sd in zip(sizes, spreads, strict=True)]
    )


def paired(subjects, spreads):
    return lambda rng: significance.paired_test((skewed(rng, subjects, 2) * spreads) @ [1, -1])[1]


def many_conditions(subjects, spreads):
    return lambda rng: significance.any_condition_differs(skewed(rng, subjects, len(spreads)) * spreads)


def regression_p(rng, columns, tested, spreads, subject=None):
    """The p-value of the last `tested` columns. A subject's rows share a level of its own."""
    matrix = np.column_stack([np.ones(len(spreads)), *columns])
    values = skewed(rng, len(matrix))
    if subject is not None:
        values += skewed(rng, subject.max() + 1)[subject]
    fit = Regression(matrix, np.arange(len(matrix)) if subject is None else subject).fit(spreads * values)
    contrasts = np.eye(matrix.shape[1])[-tested:]
    return fit.test(contrasts[0])[1] if tested == 1 else fit.joint_test(contrasts, np.zeros(len(matrix)))


def slope(subjects):
    """Ages are skewed too, and the oldest vary most."""

    def p_value(rng):
        age = rng.gamma(3, size=subjects)
        return regression_p(rng, [age], 1, np.sqrt(age))

    return p_value


def curve(subjects):
    def p_value(rng):
        age = rng.uniform(1, 3, subjects)
        return regression_p(rng, [age, age**2, age**3], 3, age)

    return p_value


def adjusted_groups(sizes, spreads):
    group = np.repeat(range(len(sizes)), sizes)
    dummies = [group == i for i in range(1, len(sizes))]
    return lambda rng: regression_p(rng, [rng.normal(size=len(group)), *dummies], len(dummies), np.take(spreads, group))


def interaction(sizes, spreads, conditions):
    subject = np.repeat(range(sum(sizes)), conditions)
    group, condition = np.repeat([0, 1], sizes)[subject], np.tile(range(conditions), sum(sizes))
    dummies = [condition == i for i in range(1, conditions)]
    columns, spreads = [group, *dummies, *(group * each for each in dummies)], np.take(spreads, group) * (1 + condition)
    return lambda rng: regression_p(rng, columns, conditions - 1, spreads, subject)


def slope_across_conditions(subjects, conditions):
    subject = np.repeat(range(subjects), conditions)
    return lambda rng: regression_p(rng, [rng.normal(size=subjects)[subject]], 1, np.ones(len(subject)), subject)


DESIGNS = {
    "groups of 10 and 40": two_groups((10, 40), (1, 1)),
    "groups of 10 and 40, the small one twice as spread": two_groups((10, 40), (2, 1)),
    "groups of 10 and 40, the large one twice as spread": two_groups((10, 40), (1, 2)),
    "groups of 6 and 6": two_groups((6, 6), (1, 1)),
    "groups of 4 and 8, the small one twice as spread": two_groups((4, 8), (2, 1)),
    "groups of 10, 20 and 40, the smallest twice as spread": many_groups((10, 20, 40), (2, 1, 1)),
    "five groups of 8": many_groups([8] * 5, [1] * 5),
    "12 subjects in two conditions, one twice as spread": paired(12, (2, 1)),
    "12 subjects in four conditions, one three times as spread": many_conditions(12, (3, 1, 1, 1)),
    "30 subjects in three conditions": many_conditions(30, (1, 1, 1)),
    "a slope, 12 subjects": slope(12),
    "a slope, 50 subjects": slope(50),
    "a cubic's joint test, 50 subjects": curve(50),
    "age + group, 10 and 40, the small one twice as spread": adjusted_groups((10, 40), (2, 1)),
    "age + group, 4 and 8, the small one twice as spread": adjusted_groups((4, 8), (2, 1)),
    "age + group, 10, 20 and 40, the smallest twice as spread": adjusted_groups((10, 20, 40), (2, 1, 1)),
    "group × two conditions, 10 and 40, the small one twice as spread": interaction((10, 40), (2, 1), 2),
    "group × three conditions, 10 and 40, the small one twice as spread": interaction((10, 40), (2, 1), 3),
    "a slope, 12 subjects in four conditions": slope_across_conditions(12, 4),
}


def rejected(design, runs):
    """The share of runs with p under 0.05."""
    rng = np.random.default_rng(0)
    return np.mean([DESIGNS[design](rng) < 0.05 for _ in range(runs)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5_000)
    runs = parser.parse_args().runs
    for design in DESIGNS:
        print(f"{rejected(design, runs):5.1%}  {design}", flush=True)
