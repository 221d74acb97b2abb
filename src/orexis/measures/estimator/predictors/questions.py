"""A target as a series of yes-or-no questions, or as one amount."""

from typing import NamedTuple

import numpy as np

from orexis.logs.symbols import GAP
from orexis.measures.estimator.series import BINS, Codes, Floats, Series

MOST_QUESTIONS = 16


class Question(NamedTuple):
    """`sides` has +1 for each class that answers yes, −1 for no, and 0 if the question doesn't arise.

    Without them, the question is "how much?".
    """

    sides: Floats | None

    def signed(self, target: Series) -> Floats:
        """The answer at each step, with 0 where there is none."""
        if self.sides is None:
            assert target.scores is not None
            return target.scores
        return np.append(self.sides, 0)[classes_of(target)]

    def answers(self, target: Series) -> Floats:
        """1 for yes and 0 for no, or the amount. NaN where there is none."""
        signed = self.signed(target)
        if self.sides is None:
            return np.where(target.symbols == GAP, np.nan, signed)
        return np.where(signed == 0, np.nan, signed > 0)


def classes_of(target: Series) -> Codes:
    """What the questions tell apart. Symbols too rare to be asked about are one class."""
    return target.bins if _is_halved(target) else np.minimum(target.symbols, MOST_QUESTIONS)  # type: ignore[return-value]


def questions_about(target: Series) -> list[Question]:
    """Is it the commonest symbol, and if not, the next? Of a number: is it in the upper half, and then of that half?"""
    if not _is_halved(target):
        classes = np.arange(min(target.alphabet, MOST_QUESTIONS + 1))
        return [Question(1.0 * (classes == each) - (classes > each)) for each in classes[:-1]]
    bins, widths = np.arange(BINS), BINS >> np.arange(BINS.bit_length() - 1)
    return [
        Question((bins // width == part) * np.where(bins % width < width // 2, -1.0, 1.0))
        for width in widths
        for part in range(BINS // width)
    ]


def _is_halved(target: Series) -> bool:
    return target.bins is not None and not BINS < target.alphabet <= MOST_QUESTIONS
