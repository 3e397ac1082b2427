"""A baseline's errors get the response's own likelihood, as the Gaussian process's do."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from kriglet.app.compare.folds import cross_validation
from kriglet.app.compare.recalibration import Predictions, Sample, families
from kriglet.app.compare.scores import effective_sample_size, judge_rows, weighted_mean
from kriglet.app.tables.labeled import LabeledTable
from kriglet.distributions.predictive import Predictive
from kriglet.distributions.stated import WithMean
from kriglet.distributions.support import Support
from kriglet.runtime.arrays import spread_sample

# From a table to learn from and one to predict, to the baseline's own distributions.
Baseline = Callable[[LabeledTable, LabeledTable], Any]

_FOLDS = 3
# A few coefficients fitted to so many rows lose under 0.001 in the mean log density.
_ENOUGH_ROWS = 5000


def with_best_likelihood(
    own: Predictive, baseline: Baseline, train: LabeledTable, test: LabeledTable, support: Support
) -> Predictive:
    """The baseline's `own` distributions for `test`, or those of a likelihood that does better.

    Likelihoods are fitted to its predictions of held-out training rows, and chosen by Akaike's
    criterion.
    """
    try:
        seen, judged = _held_out(baseline, train, support)
    except ValueError:  # too few rows, groups or times to hold any out
        return own
    given = Predictions.of(judged["predicted"].to_numpy(), seen, train)
    sample = Sample(given, seen.outcomes.actual, seen.side)
    size = effective_sample_size(given.weight)
    best, least = None, size * weighted_mean(judged["nll"], judged)
    for family in families(sample, support, train.exposure is not None):
        fitted = family.fitted(sample)
        rows = judge_rows(fitted(given), seen, support)
        criterion = size * weighted_mean(rows["nll"], rows) + len(fitted.coefficients)
        if criterion < least:
            best, least = fitted, criterion
    if best is None:
        return own
    distribution = best(Predictions.of(own.mean, test, train))
    # The RMSE judges the baseline's own mean. For a Yes or No, that is the whole distribution.
    return distribution if support.is_binary else WithMean(distribution, own.mean)


def _held_out(
    baseline: Baseline, train: LabeledTable, support: Support
) -> tuple[LabeledTable, pd.DataFrame]:
    """Some training rows, and the baseline's held-out predictions of them, judged."""
    rows, judged = [], []
    for kept, held in cross_validation(train, _FOLDS).folds:
        rows.append(held[spread_sample(len(held), _ENOUGH_ROWS)])
        predicted = baseline(train.take(kept), scored := train.take(rows[-1]))
        judged.append(judge_rows(predicted, scored, support))
        if sum(map(len, rows)) >= _ENOUGH_ROWS:
            break
    return train.take(np.concatenate(rows)), pd.concat(judged)
