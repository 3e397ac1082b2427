"""The background of Shapley values: a balanced sample of a few training rows."""

import numpy as np
import pandas as pd

from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Bools, Floats, Ints, spread_sample, sum_by

_CANDIDATES = 4000
_BINS = 32
_PASSES = 3
# The mean prediction is shown as the baseline, so it is matched more closely than the rest.
_WEIGHT_OF_PREDICTION = 5.0


def representative_rows(model: Predictor, is_category: Bools, count: int) -> Floats:
    """Rows that agree with the whole table in the mean prediction, and in each input's part in it.

    So many rows drawn at random would miss each of those by `1 / √count` of its sd.
    """
    pool = model.data.matrix[spread_sample(len(model.data), _CANDIDATES)]
    if len(pool) <= count:
        return pool
    predicted = model.typical(pool)
    predicted = (predicted - predicted.mean()) / (predicted.std() or 1.0)
    parts = np.column_stack([predicted, *_additive_parts(predicted, pool, is_category)])
    # Matching means alone would favour middling rows.
    spreads = abs(parts) - abs(parts).mean(axis=0)
    parts[:, 0] *= _WEIGHT_OF_PREDICTION
    return pool[_balanced(np.hstack([parts, spreads]), count)]


def _additive_parts(predicted: Floats, matrix: Floats, is_category: Bools) -> Floats:
    """An additive model of the predictions by backfitting: a step function of each input."""
    steps = np.ceil(pd.DataFrame(matrix).rank(pct=True).to_numpy() * _BINS)
    bins = [
        pd.factorize(each, use_na_sentinel=False)[0]
        for each in np.where(is_category, matrix, steps).T
    ]
    parts, residuals = np.zeros(matrix.T.shape), predicted.copy()
    for at in np.tile(np.arange(len(bins)), _PASSES):
        change = (sum_by(bins[at], residuals) / np.bincount(bins[at]))[bins[at]]
        parts[at] += change
        residuals -= change
    return parts


def _balanced(features: Floats, count: int) -> Ints:
    """Rows whose centred features nearly cancel, found by exchanging one at a time."""
    chosen, squares = spread_sample(len(features), count), np.sum(features**2, axis=1)
    for place in np.tile(np.arange(count), _PASSES):
        others = np.delete(chosen, place)
        # ‖f + s‖² less its constant ‖s‖², where s is the sum of the others.
        misfit = squares + 2 * features @ features[others].sum(axis=0)
        misfit[others] = np.inf
        chosen[place] = misfit.argmin()
    return chosen
