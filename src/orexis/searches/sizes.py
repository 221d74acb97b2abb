"""How much a search spends by default. It follows the size of the space and the cost of a life, never a clock."""

from orexis.searches.strategies.race import LIFETIMES_PER_CANDIDATE

# In steps of Q-learning, of which one core takes about 150 million a second.
_CHOOSING, _CONFIRMING = 1.2e9, 4e8
_PER_DIMENSION = (25, 5_500)
_CONFIRMATION = (20, 5_000)
_SPARE = 4_000  # so that a small field's finalists are still told apart
_PER_CANDIDATE_WITH_REFINING = 10
_EXPLAINING = 0.25  # of the lifetimes that choosing and confirming take


def default_budget(dimensions: int, effort: float, method: str, candidates: int | None) -> int:
    least, most = (dimensions * each for each in _PER_DIMENSION)
    usual = _rounded(min(max(_CHOOSING / effort, least), most))
    if candidates is None:
        return usual
    racing = int(LIFETIMES_PER_CANDIDATE * candidates) + min(_SPARE, usual)
    return racing if method in ("race", "grid") else max(racing, min(_PER_CANDIDATE_WITH_REFINING * candidates, usual))


def default_confirmation(effort: float, worlds: int) -> int:
    least, most = _CONFIRMATION
    return max(_rounded(min(max(_CONFIRMING / effort, least), most)), 2 * worlds)


def explanation_allowance(budget: int, confirmation: int) -> int:
    """The winner and the baseline each had both."""
    return int(_EXPLAINING * 2 * (budget + confirmation))


def _rounded(count: float) -> int:
    return int(float(f"{count:.2g}"))
