"""Whether a model does worse than its predictive distributions stated.

Three one-number tests ask whether it is biased, whether its CRPS is higher than it expected, and
whether its intervals hold too few rows. A fault must be both beyond chance and large enough to
matter: with enough rows, every model is slightly wrong beyond chance.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from kriglet.distributions.scores import LEVEL
from kriglet.evaluation.means import Means
from kriglet.explain.numerals import shown
from kriglet.runtime.arrays import Floats

# The chance of any false alarm, which Bonferroni's rule shares among the tests and the labels.
FALSE_ALARMS = 0.01
# What matters: a bias or an excess of this share of the stated CRPS, or coverage below this. The
# `watching` benchmark counts the alarms that they give.
_TOLERANCE, _LEAST_COVERAGE = 0.1, 0.925
_MANY_UNFAMILIAR = 0.1


@np.errstate(divide="ignore", invalid="ignore")
def verdicts(rows: pd.DataFrame, means: Means, scores: pd.DataFrame) -> pd.DataFrame:
    """For each label's `scores`, whether the model is `worse` there, and the `verdict` in words."""
    level = FALSE_ALARMS / (3 * len(scores))
    margin = _TOLERANCE * scores["stated_crps"]
    excess_crps = scores["crps"] - scores["stated_crps"]
    is_narrow = scores["coverage"] < _LEAST_COVERAGE
    faults = scores.assign(
        is_biased=(_bias_p_value(rows, means) < level) & (scores["bias"].abs() > margin),
        is_less_accurate=(_crps_p_value(rows, means) < level) & (excess_crps > margin),
        is_too_sure=(_coverage_p_value(rows, means) < level) & is_narrow,
        actual=means.of(rows["actual"]) if rows["actual"].min() >= 0 else np.nan,
    )
    found = [list(_phrases(label)) for label in faults.to_dict("records")]
    sentences = [
        f"Worse than it stated: {'; '.join(each)}."
        if each
        else "No sign that it is worse than it stated."
        for each in found
    ]
    # Far from its data a model states wide errors, and may be right about them and of little use.
    for at, share in enumerate(scores["unfamiliar"]):
        if share > _MANY_UNFAMILIAR:
            sentences[at] += f" Take care: {share:.0%} of the rows are unlike its training rows."
    return pd.DataFrame({"worse": list(map(bool, found)), "verdict": sentences})


def _bias_p_value(rows: pd.DataFrame, means: Means) -> Floats:
    """A two-sided z-test."""
    errors = rows["expected"] - rows["actual"]
    z = means.of(errors) / np.sqrt(means.variance(errors, rows["expected_sd"]))
    return 2 * special.ndtr(-abs(z))


def _crps_p_value(rows: pd.DataFrame, means: Means) -> Floats:
    """A one-sided z-test. A mean of few scores is skewed, so it must pass a gamma test too."""
    seen, stated = means.of(rows["crps"]), means.of(rows["stated_crps"])
    sds = rows["stated_crps_sd"]
    z = (seen - stated) / np.sqrt(means.variance(rows["crps"] - rows["stated_crps"], sds))
    scale = means.stated_variance(sds) / stated
    return np.maximum(special.ndtr(-z), special.gammaincc(stated / scale, seen / scale))


def _coverage_p_value(rows: pd.DataFrame, means: Means) -> Floats:
    """The binomial tail of the misses, among as many independent rows as these are worth."""
    missed, chance = 1.0 - rows["covered"], 1 - LEVEL
    # Misses scatter more as they grow common, which is no sign of dependence.
    share = np.clip(means.of(missed), chance, LEVEL)
    sd = np.sqrt(share * (1 - share))
    effective_rows = sd**2 / means.variance(missed, sd[means.labels])
    misses = effective_rows * means.of(missed)
    return special.betainc(misses, effective_rows - misses + 1, chance)


def _phrases(label: dict) -> Iterator[str]:
    if label["is_biased"]:
        size = abs(label["bias"])
        share = f" ({size / label['actual']:.0%} of the outcome)" if label["actual"] > 0 else ""
        way = "high" if label["bias"] > 0 else "low"
        yield f"its predictions are too {way}, by {shown(float(f'{size:.3g}'))} on average{share}"
    if label["is_less_accurate"]:
        ratio = label["crps"] / label["stated_crps"]
        size = f"{ratio - 1:.0%} larger than" if ratio < 2 else f"{ratio:,.1f} times as large as"
        yield f"its errors are {size} it expected"
    if label["is_too_sure"]:
        yield f"its {LEVEL:.0%} intervals held {label['coverage']:.0%} of the rows"
