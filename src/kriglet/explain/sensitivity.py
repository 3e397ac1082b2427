"""Sobol's shares of the variance of predictions, when the inputs vary independently."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from kriglet.encoding.encoder import TableEncoder
from kriglet.model.predictor import Predictor
from kriglet.runtime import progress
from kriglet.runtime.arrays import Bools, Floats, spread_sample
from kriglet.runtime.threads import serial_blas

# As many points as keep all the inputs within so many predictions, as a power of two.
_PREDICTIONS = 60_000
_LOG_POINTS = 8, 13
_PAIR_POINTS = 256
_PAIRED_INPUTS = 6
_SORTED_ROWS = 20_000
_LEAST_P_OF_EVEN = 0.001


def sensitivity_table(model: Predictor, encoder: TableEncoder) -> pd.DataFrame:
    shares = encoder.by_column(np.array(sobol_indices(model, encoder.is_category)))
    return shares.set_axis(["first_order", "total"]).T.rename_axis("input")


def interaction_table(model: Predictor, encoder: TableEncoder) -> pd.DataFrame:
    names, shares = encoder.in_use, pair_shares(model, encoder.is_category)
    pairs = [(names[one], names[other], share) for (one, other), share in shares.items()]
    table = pd.DataFrame(pairs, columns=["first", "second", "share"])
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


@serial_blas()
def sobol_indices(model: Predictor, is_category: Bools) -> tuple[Floats, Floats]:
    """Each input's first-order and total share."""
    width = len(is_category)
    count = 2 ** int(np.clip(np.log2(_PREDICTIONS / (width + 2)), *_LOG_POINTS))
    first, second = _two_samples(model, is_category, count)
    at_first, at_second = model.typical(first), model.typical(second)
    moves = np.empty((width, count))
    with progress.task("Varying each input", width) as advance:
        for position in range(width):
            moves[position] = _swapped(model, first, second, [position]) - at_first
            advance()
    both = np.r_[at_first, at_second]
    # Saltelli et al. (2010), table 2: (b) and (f).
    alone = np.mean((at_second - both.mean()) * moves, axis=1) / _variance(both)
    total = np.minimum(np.mean(moves**2, axis=1) / 2 / _variance(both), 1)
    return np.clip(alone, 0, total), total


@serial_blas()
def pair_shares(model: Predictor, is_category: Bools) -> dict[tuple[int, int], float]:
    """The share that needs both inputs of a pair, among the inputs that matter most.

    The one that matters more comes first in its pair.
    """
    first, second = _two_samples(model, is_category, _PAIR_POINTS)
    usual = model.typical(first)
    singly = np.array([_swapped(model, first, second, [at]) for at in range(len(is_category))])
    leading = np.argsort(-np.mean((singly - usual) ** 2, axis=1), kind="stable")[:_PAIRED_INPUTS]
    shares = {}
    for one, other in combinations(leading.tolist(), 2):
        # Liu and Owen's (2006) contrast, which is zero wherever the two effects merely add.
        contrast = (
            _swapped(model, first, second, [one, other]) - singly[one] - singly[other] + usual
        )
        shares[one, other] = min(float(np.mean(contrast**2)) / 4 / _variance(usual), 1.0)
    return shares


def _swapped(model: Predictor, first: Floats, second: Floats, positions: Sequence[int]) -> Floats:
    mixed = first.copy()
    mixed[:, positions] = second[:, positions]
    return model.typical(mixed)


def _variance(predicted: Floats) -> float:
    """Infinite for predictions that differ only by rounding, so that no input has a share."""
    return float(predicted.var()) if predicted.std() > 1e-12 * abs(predicted).max() else np.inf


def _two_samples(model: Predictor, is_category: Bools, count: int) -> list[Floats]:
    matrix = model.data.matrix[spread_sample(len(model.data), _SORTED_ROWS)]
    levels = stats.qmc.Sobol(2 * len(is_category), seed=0).random(count)
    pairs = levels.T.reshape(len(is_category), 2, count)
    columns = [_quantiles(*each) for each in zip(matrix.T, is_category, pairs, strict=True)]
    return list(np.stack(columns, axis=2))


def _quantiles(values: Floats, is_category: bool, levels: Floats) -> Floats:
    """Of an input's training values, blanks included, or of their range if they fill it evenly.

    A design of random runs is meant to be even, and its chance clumps would sway the shares.
    """
    ordered = np.sort(values)
    if not is_category and np.all(np.diff(ordered) > 0):
        even = stats.uniform(ordered[0], np.ptp(ordered))
        if stats.kstest(ordered, even.cdf).pvalue > _LEAST_P_OF_EVEN:
            return even.ppf(levels)
    return ordered[(levels * len(ordered)).astype(int)]
