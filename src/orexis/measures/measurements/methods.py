"""A methods paragraph for a paper, which says what was done to this log and nothing else."""

from collections.abc import Iterator, Sequence

from orexis.core import VERSION
from orexis.core.result import counted
from orexis.logs.log import dropped_in_words
from orexis.measures.estimator.influence import (
    CAPPED,
    FORWARD_ONLY,
    INVERTED,
    NETWORKS,
    OUT_OF_STEP,
    OVERRULED,
    PREFERRED,
    REVERSED,
    SCHEDULED,
    SHUFFLED,
)
from orexis.measures.estimator.series import BINS, MOST_LEVELS
from orexis.measures.estimator.subject_rates import FEWEST_TO_SHARE, LONGEST_SHORT_LOG
from orexis.measures.measurements.result import Design, Measurement
from orexis.measures.measurements.statistics.comparisons import NO_RATE_FOUND, UNEQUAL_LENGTHS, WEAK_RATES, Comparison
from orexis.measures.measurements.statistics.reliability import BETWEEN_SESSIONS, LONGEST_BLOCK, SPLIT_HALF

_CHECKS = {
    NETWORKS: "The regressions were also offered the cross-fitted forecasts of a small neural network.",
    REVERSED: (
        "Influence was also read in reverse, as what one stream's future tells of the other's next step (Sims 1972), "
        "and had to be found both ways to count as significant."
    ),
    FORWARD_ONLY: "That was done for empowerment alone, since the observations were numbers.",
    PREFERRED: (
        "Where the two surely differed and the reverse reading had fewer symbols to predict, it was reported if it was "
        "the higher. If it was the lower and the other stream had many labels, their mean was."
    ),
    OVERRULED: "Where the reverse reading was under a quarter of the forward one, it was the one reported.",
    INVERTED: (
        "Where the forward reading of empowerment was impossibly high, the reverse reading was reported, from an "
        "inverse model of each action given the observations that followed it."
    ),
    CAPPED: "Where a rate passed the entropy of its source given both streams' past, that entropy was reported.",
    SHUFFLED: "Steady traits were allowed for by measuring again with the source shuffled within each session, "
    "and within each phase if it had a cycle.",
    SCHEDULED: (
        "A shared schedule helped to predict the actions, so the rates were also read given what others did on the "
        "same trial, and had to be found that way too. What the source of the most similar other subject or session "
        "gained in their place was taken off, as a yoked control."
    ),
    OUT_OF_STEP: "Missing rows had put the sessions out of step with that schedule, so those lower limits were 0.",
}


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
    if design.simultaneous:
        yield "The two moves of a step were taken to be simultaneous, so neither could depend on the other."
    if design.cue:
        yield (
            f"The cue ({design.cue.name}) counted as an observation made just before the action. The cue's part of "
            "plasticity is what cues add to earlier actions, and the outcomes' part is what outcomes add to both."
        )
    if sessions > len(result.subjects):
        yield "No history crossed a session's border."
    if result.dropped:
        yield f"Reading the log dropped {dropped_in_words(design.dropped)}."
    if design.missed:
        yield "Missing steps kept their place in time."
    if result.conditions:
        yield (
            f"Each of the {len(result.conditions)} conditions was measured on its own steps, with a session's other "
            "steps as history, and a subject's overall rate was the mean of its conditions' rates, weighted by steps."
        )
    if design.forced:
        yield f"Forced steps ({design.forced:,}) were kept as history but not scored."


def _estimator(result: Measurement) -> Iterator[str]:
    design = result.design
    if design.estimator.is_classical:
        yield f"Each subject's rates came from {design.estimator}."
        return
    yield (
        "No history length was fixed. Context trees and other counts by context, and logistic regressions on lags, "
        "fading traces, learned values and hidden-state beliefs, were weighted by their Bayesian evidence and scored "
        "by leave-one-out cross-validation."
    )
    if sum(each.steps <= LONGEST_SHORT_LOG for each in result.subjects) >= FEWEST_TO_SHARE:
        yield (
            f"Subjects with up to {LONGEST_SHORT_LOG:,} steps were fitted together, in a hierarchical model whose "
            "weights could vary between them. Each was scored under its own weights, with Akaike's correction."
        )
    if numbers := [name for role in (design.cue, design.action, design.observation) if role for name in role.numbers]:
        listed = ", ".join(numbers[:3]) + (f" and {len(numbers) - 3} more" if len(numbers) > 3 else "")
        yield (
            f"Numbers ({listed}) entered the predictors as values and as ranks, and any that wandered slowly as its "
            "changes too. Each was predicted in turn, given "
            f"those before it, by regressions scored on up to {MOST_LEVELS} levels of equal frequency and by the "
            f"other predictors on {BINS}."
        )
    yield from (sentence for check, sentence in _CHECKS.items() if check in result.checks)


def _statistics(result: Measurement) -> Iterator[str]:
    if not result.design.estimator.is_classical:
        yield (
            "A subject's 95% interval and test came from batch means. The interval spanned every reading of a rate, "
            "and was widened for what the predictors might have failed to learn."
        )
    if len(result.subjects) > 1:
        yield f"Means{' and tests' if result.comparisons else ''} took the subject as the unit."
    if result.shares_a_schedule:
        yield (
            "Subjects or sessions shared a schedule, so the means' variances were also clustered by block of trials "
            "(Cameron, Gelbach and Miller 2011)."
        )
    if result.too_short:
        yield f"They left out {counted(result.too_short, 'subject')} with too few steps."
    yield from _tests(result)
    yield from _reliability(result)
    if result.windows:
        yield f"Each window of {result.windows[0].last - result.windows[0].first + 1:,} steps was fitted afresh."
    if result.control:
        yield (
            "As a control, actions were paired with observations from elsewhere in the log, which gave a plasticity "
            f"of {result.control.plasticity} and an empowerment of {result.control.empowerment}."
        )


def _tests(result: Measurement) -> Iterator[str]:
    tests = [each for each in result.comparisons if each.measure == "plasticity"]
    kinds = {each.kind for each in tests}
    between = sum(each.kind == "difference" and not each.paired for each in tests)
    within = sum(each.kind == "difference" and each.paired for each in tests)

    def corrected(pairs: int) -> str:
        return f", with Holm's correction over each measure's {pairs} pairs" if pairs > 1 else ""

    if tests:
        yield "The tests used each subject's raw estimate, which may be negative."
    if "groups" in kinds:
        yield (
            "Any difference among groups was tested by the larger p-value of Welch's analysis of variance and of "
            "Alexander and Govern's test corrected for skewness."
        )
    if between:
        yield f"Groups were compared by Welch's t-test{corrected(between)}."
    if "conditions" in kinds:
        yield (
            "Any difference among conditions was tested by repeated-measures analysis of variance, with the "
            "Greenhouse–Geisser correction."
        )
    if within:
        yield f"Conditions were compared by a paired t-test{corrected(within)}."
    if between or within:
        yield "No sample's variance was taken as less than its subjects' mean sampling variance."
    if any(each.paired and each.left_out for each in tests):
        yield "Subjects who lacked a condition were left out of the tests that needed it."
    yield from _regressions(result.design, tests)
    if any(each.estimate for each in tests):
        yield (
            "Each t-test and its interval had a first-order Cornish–Fisher correction for skewness, applied only on "
            "the side where it made them more cautious."
        )

    widened = {reason for each in result.comparisons for reason in each.widened_for}
    if UNEQUAL_LENGTHS in widened:
        yield "Where logs differed more than twofold in length, tests were widened for the shorter ones' bias."
    if WEAK_RATES in widened:
        yield "Some intervals that included 0 were widened to allow for rates too weak to detect."
    if NO_RATE_FOUND in widened:
        yield "No difference was counted as significant in a rate that was nowhere significantly above 0."


def _regressions(design: Design, tests: Sequence[Comparison]) -> Iterator[str]:
    kinds = {each.kind for each in tests}
    by_subject, clustered = "HC3 standard errors", "CR3 standard errors clustered by subject"
    if "interaction" in kinds:
        yield f"The group × condition interaction was tested by least squares, with {clustered}."
    if slopes := [each.of[0] for each in tests if each.kind == "slope"]:
        yield f"A slope along {' and another along '.join(slopes)} came from least squares, with {by_subject}."
    if "coefficient" in kinds:
        rows = "each subject in each condition" if design.formula_is_by_condition else "each subject"
        errors = clustered if design.formula_is_by_condition else by_subject
        yield (
            f"Each rate was regressed by least squares with the formula {design.formula}, on one value for {rows}, "
            f"with {errors}. Its p-values were not corrected for their number."
        )
    fitted = [each for each in tests if each.kind in ("interaction", "slope", "coefficient", "term")]
    if any(each.left_out for each in fitted if not each.paired):
        yield "Subjects with a missing value were left out of the regressions that needed it."
    if any(each.estimate for each in fitted):
        yield "Least-squares estimates had Bell and McCaffrey's degrees of freedom."
    if not all(each.estimate for each in fitted):
        yield "Several coefficients at once were tested by Pustejovsky and Tipton's approximate Hotelling test."


def _reliability(result: Measurement) -> Iterator[str]:
    kinds = {each.kind for each in result.reliability}
    if SPLIT_HALF in kinds:
        yield (
            f"Split-half reliability was the correlation between alternate blocks of up to {LONGEST_BLOCK} steps, "
            "with Fisher's interval and the Spearman–Brown correction."
        )
    if BETWEEN_SESSIONS in kinds:
        yield "Between-session reliability was the one-way intraclass correlation of single sessions, ICC(1,1)."
    if kinds:
        centred = ", less each condition's mean" if result.conditions else ""
        yield f"Reliability came from each step's gain under the predictors that were fitted to the whole log{centred}."
