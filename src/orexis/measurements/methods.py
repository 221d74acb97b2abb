"""A methods paragraph for a paper, which says what was done to this log and nothing else."""

from collections.abc import Iterator

from orexis.core import VERSION
from orexis.core.result import counted
from orexis.information.series import BINS, MOST_LEVELS
from orexis.information.subject_rates import FEWEST_TO_SHARE, LONGEST_SHORT_LOG
from orexis.measurements.result import Measurement


def methods_of(result: Measurement) -> str:
    return " ".join([*_data(result), *_estimator(result), *_statistics(result)])


def _data(result: Measurement) -> Iterator[str]:
    design, sessions = result.design, sum(each.sessions for each in result.subjects)
    yield (
        "Plasticity and empowerment (Abel et al. 2025) were estimated as rates of directed information, in bits a "
        f"step, with Orexis {VERSION}, from {counted(result.steps, 'step')} in {counted(sessions, 'session')} of "
        f"{counted(len(result.subjects), 'subject')}."
    )
    latest = "before it" if design.simultaneous else "up to and including its own step"
    yield (
        f"Plasticity is how much better each action ({design.action.name}) is predicted with the earlier observations "
        f"({design.observation.name}) than from earlier actions alone, and empowerment how much better each "
        f"observation is predicted with the actions {latest} than from earlier observations alone."
    )
    if design.cue:
        yield (
            f"The cue ({design.cue.name}) counted as an observation made just before the action. The cue's part of "
            "plasticity is what cues add to earlier actions, and the outcomes' part is what outcomes add to both."
        )
    yield "No history crossed a session's border."
    if result.dropped or design.missed:
        yield f"Missing steps kept their place in time; {counted(result.dropped, 'row')} were dropped."
    if design.forced:
        yield f"Forced steps ({design.forced:,}) were kept as history but not scored."


def _estimator(result: Measurement) -> Iterator[str]:
    design = result.design
    if design.estimator.is_classical:
        yield f"Each subject's rates came from {design.estimator}."
        return
    yield (
        "No history length was fixed. Context trees, and logistic regressions on lags, fading traces, learned values "
        "and hidden-state beliefs, were weighted by their Bayesian evidence and scored on held-out steps."
    )
    if sum(each.steps <= LONGEST_SHORT_LOG for each in result.subjects) >= FEWEST_TO_SHARE:
        yield (
            f"Subjects with up to {LONGEST_SHORT_LOG:,} steps were fitted together, in a hierarchical model whose "
            "weights could vary between them."
        )
    if numbers := [name for role in (design.cue, design.action, design.observation) if role for name in role.numbers]:
        listed = ", ".join(numbers[:3]) + (f" and {len(numbers) - 3} more" if len(numbers) > 3 else "")
        yield (
            f"Numbers ({listed}) entered the predictors as values and as ranks, and any that wandered slowly as its "
            "changes too. Each was predicted in turn, given "
            f"those before it, by normal regressions scored on up to {MOST_LEVELS} levels of equal frequency and by "
            f"the other predictors on {BINS}; whole numbers were also tried as unordered labels."
        )


def _statistics(result: Measurement) -> Iterator[str]:
    if not result.design.estimator.is_classical:
        yield (
            "A subject's 95% interval and test came from the means of long batches of steps, and were widened for the "
            "predictors' bias."
        )
    if len(result.subjects) > 1:
        yield "Means and comparisons took the subject as the unit."
    kinds = {each.kind for each in result.comparisons}
    if kinds - {"slope"}:
        yield "Groups were compared by Welch's tests, with Holm's correction over each measure's pairs."
    if "slope" in kinds:
        yield "Slopes were fitted by least squares, with HC3 standard errors."
    if kinds:
        yield "Where logs differed more than twofold in length, tests were widened for the shorter ones' bias."
    if result.windows:
        yield f"Each window of {result.windows[0].last - result.windows[0].first + 1:,} steps was fitted afresh."
    if result.control:
        yield (
            "As a control, actions were paired with observations from elsewhere in the log, which gave a plasticity "
            f"of {result.control.plasticity} and an empowerment of {result.control.empowerment}."
        )
