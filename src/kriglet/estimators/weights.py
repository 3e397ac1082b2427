"""Weights for rows: a row of weight w is as precise as the mean of w rows.

Only their ratios matter, so a model works in units of its training rows' mean weight.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from kriglet.estimators.validation import check_numbers, refuse_rows
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.errors import Argument, ArgumentError, RowError

WEIGHT = Argument("sample_weight")
_LIGHTEST = 1e-12


def training_weights(sample_weight: Any, rows: int) -> Floats:
    """As given to `fit`, where a weight of zero drops its row."""
    weights = check_numbers(WEIGHT.name, sample_weight, rows)
    refuse_rows(weights < 0, weights, WEIGHT, " must not be negative")
    if not weights.any():
        raise ArgumentError(WEIGHT, " is zero in every row, which leaves nothing to learn from")
    return weights


def weights_of_new_rows(sample_weight: Any, rows: int, unit: float | None) -> Floats | None:
    """As given to `predict`, for a model whose training rows' mean weight was `unit`."""
    if sample_weight is None:
        return None
    if unit is None:
        raise ArgumentError(WEIGHT, " has no effect on a model that was fitted without it")
    weights = check_numbers(WEIGHT.name, sample_weight, rows)
    refuse_rows(weights <= 0, weights, WEIGHT, " must be positive in a row to predict")
    return in_units(weights, unit)


def in_units(weights: Floats, unit: float) -> Floats:
    """Rounded to single precision, so that scaling them all changes not even the last digit."""
    return np.clip(weights / unit, _LIGHTEST, 1 / _LIGHTEST).astype(np.float32).astype(float)


@contextmanager
def among(kept: Ints) -> Iterator[None]:
    """A faulty one of the `kept` rows goes by its position among all that were given."""
    try:
        yield
    except RowError as error:
        rule, rows, value = error.args
        raise RowError(rule, kept.take(rows, mode="clip"), value) from None
