"""The verdict in words, for the terminal and the report alike."""

import numpy as np
from scipy import stats

from kriglet.app.compare.comparison import Comparison
from kriglet.app.compare.scores import Score, effective_sample_size, weighted_mean
from kriglet.app.models.catalog import SAVABLE, TITLES, capitalized
from kriglet.app.phrases import joined, number
from kriglet.distributions.scores import LEVEL
from kriglet.explain.reliability import area_under_curve, by_band

_CHANCE_BINS = 5


def verdict(comparison: Comparison) -> list[str]:
    """Which model is best, whether that is clear, how far to trust it, and what drives it."""
    sentences = ranking(comparison) + trust(comparison) + beyond(comparison)
    names = [repr(name) for name in leading_inputs(comparison)]
    if names and len(comparison.gp.encoder_.columns) > 1:
        subject = "input that matters most is" if len(names) == 1 else "inputs that matter most are"
        sentences.append(f"The {subject} {joined(names)}.")
    return sentences


def ranking(comparison: Comparison) -> list[str]:
    """Which model is best, and whether that is clear."""
    best, *others = comparison.scores
    sentences = [_lead(comparison)]
    tied = [TITLES[score.model] for score in others if not score.rmse_gap.is_clear]
    if tied:
        sentences.append(
            f"On these rows it cannot be told apart from {joined(tied, 'or')}: "
            "the difference is within what chance would give."
        )
    elif others:
        sentences.append(f"It is clearly ahead of the next, {TITLES[others[0].model]}.")
    return sentences + _dominant_rows(best)


def trust(comparison: Comparison, by_name: bool = False) -> list[str]:
    """A sentence on whether intervals or chances came true, if any model gives them."""
    if not (trusted := with_intervals(comparison)):
        return []
    judge = _trust_in_chances if comparison.support.is_binary else _trust_in_intervals
    return [judge(trusted, trusted is comparison.scores[0] and not by_name)]


def beyond(comparison: Comparison) -> list[str]:
    """What the Gaussian process says of rows that lie further out than the folds' did."""
    summary, validation = comparison.summary, comparison.validation
    is_shuffled = validation.testing is validation.training and validation.training.times is None
    if summary is None or not is_shuffled:
        return []
    errors = [f"{number(rmse)} {where}" for where, rmse in summary.beyond]
    return [f"Beyond the data, the Gaussian process's RMSE is {joined(errors)}."] if errors else []


def with_intervals(comparison: Comparison) -> Score | None:
    """The most accurate model that gives intervals or chances and can be saved."""
    return next((score for score in comparison.scores if score.model in SAVABLE), None)


def leading_inputs(comparison: Comparison) -> list[str]:
    """The few inputs that matter most, if any does."""
    if comparison.summary is None or nothing_learned(comparison):
        return []
    top = comparison.summary.inputs.head(3)
    return list(top["input"][top["importance"] > 0.1 * top["importance"].max()])


def nothing_learned(comparison: Comparison) -> bool:
    baseline = comparison.score_of("mean")
    return len(comparison.scores) > 1 and baseline is not None and not baseline.rmse_gap.is_clear


def naive_baseline(comparison: Comparison) -> Score | None:
    """The seasonal naive forecast, if it was beaten, and is a harder test than the mean."""
    naive, mean = comparison.score_of("seasonal-naive"), comparison.score_of("mean")
    if naive is None or naive is comparison.scores[0] or (mean and mean.rmse < naive.rmse):
        return None
    return naive


def _lead(comparison: Comparison) -> str:
    best, baseline = comparison.scores[0], comparison.score_of("mean")
    roles = comparison.validation.training.reading.roles
    target = repr(roles.target)
    if labels := roles.labels.get(roles.target):
        target = f"the chance that {target} is {labels[1]!r}"
    elif comparison.support.is_binary:
        target = f"the chance of {target}"
    guess = "overall rate" if roles.exposure or comparison.support.is_binary else "mean"
    title = TITLES[best.model]
    error = f"a root mean squared error (RMSE) of {number(best.rmse)}"
    if nothing_learned(comparison):
        return (
            f"No model predicts {target} clearly better than its {guess} does. "
            f"The best is {title}, with {error}."
        )
    lead = capitalized(title)
    against = f", against {number(baseline.rmse)} for guessing the {guess}" if baseline else ""
    if naive := naive_baseline(comparison):
        against = f", against {number(naive.rmse)} for {TITLES[naive.model]}"
    if len(comparison.scores) == 1:
        return f"{lead} predicts {target} with {error}."
    return f"{lead} predicts {target} best, with {error}{against}."


def _dominant_rows(score: Score) -> list[str]:
    """A sentence for when a very few rows make most of the error, and so decide the ranking."""
    squares = score.rows["weight"] * score.rows["error"] ** 2
    worst = squares.nlargest(min(len(squares) // 30, 3))
    worst = worst[worst > 0.1 * squares.sum()]
    if not worst.sum() > 0.6 * squares.sum():
        return []
    noun = "lines" if len(worst) > 1 else "line"
    lines = f"{noun} {joined([str(line) for line in sorted(worst.index)])}"
    others = score.rows.drop(worst.index)
    rest = number(np.sqrt(weighted_mean(others["error"] ** 2, others)))
    return [f"Most of its error comes from {lines}; on the other rows the RMSE is {rest}."]


def _trust_in_chances(score: Score, is_best: bool) -> str:
    """Hosmer and Lemeshow's test, and the two ends of the table that it is made from."""
    bins = by_band(score.rows, _CHANCE_BINS)
    chi_squared = (((bins["actual"] - bins["predicted"]) / bins["se"]) ** 2).sum()
    is_in_line = stats.chi2.sf(chi_squared, len(bins)) > 0.05
    whose = "Its chances" if is_best else f"The chances from {TITLES[score.model]}"
    (low, after_low), (high, after_high) = bins[["predicted", "actual"]].to_numpy()[[0, -1]]
    return (
        f"{whose} {'are in line with' if is_in_line else 'depart from'} what happened: "
        f"the least likely rows were given {low:.1%} and {after_low:.1%} of them came true; "
        f"the likeliest were given {high:.1%} and {after_high:.1%} did. "
        f"The area under the ROC curve (AUC) is {area_under_curve(score.rows):.3f}, "
        "where guessing gives 0.5 and a perfect ranking 1."
    )


def _trust_in_intervals(score: Score, is_best: bool) -> str:
    """A binomial test of the intervals' coverage, and their typical width."""
    coverage = weighted_mean(score.rows["covered"], score.rows)
    lower, predicted, upper = (score.rows[name] for name in ("lower", "predicted", "upper"))
    width = float(np.median(upper - lower))
    is_symmetric = np.median(abs(upper + lower - 2 * predicted)) <= 0.1 * width
    size = f"±{number(width / 2)}" if is_symmetric else f"{number(width)} wide"
    is_inside = score.rows["actual"].between(lower, upper)
    inside, ends = weighted_mean(is_inside, score.rows), ""
    if (is_inside & ~score.rows["covered"]).any():
        ends = f" ({inside:.1%} with all those at an end)"
    trials = round(effective_sample_size(score.rows["weight"]))
    is_in_line = stats.binomtest(round(coverage * trials), trials, LEVEL).pvalue > 0.05
    if is_in_line or abs(coverage - LEVEL) < 0.015:
        judgement = "which is in line with 95%"
    elif coverage < LEVEL <= inside:
        judgement = "so they are wide enough, but the chance of their ends is misjudged"
    elif coverage < LEVEL:
        judgement = "so they are too narrow"
    else:
        judgement = "so they are wider than they need be"
    whose = "Its 95% intervals" if is_best else f"The 95% intervals of {TITLES[score.model]}"
    return (
        f"{whose}, typically {size}, held {coverage:.1%} of the "
        f"{len(score.rows):,} held-out responses{ends}, {judgement}."
    )
