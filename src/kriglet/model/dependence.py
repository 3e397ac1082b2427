"""How the errors at different rows go together."""

from typing import NamedTuple

import numpy as np

from kriglet.distributions.predictive import Predictive
from kriglet.encoding.axes import Axes
from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.regime import Routing
from kriglet.runtime.arrays import Floats, blocks
from kriglet.runtime.rows import label_rows

_ENTRIES_AT_ONCE = 2_000_000


class Dependence(NamedTuple):
    """All that the joint distribution of some rows is made of.

    Attributes
    ----------
    observation, function : the marginal distributions of new responses, and of their expectation.
    correlation : that of the function, between the rows.
    horizons, common_noise : rows at the same horizon have this share of their noise in common.
    """

    observation: Predictive
    function: Predictive
    correlation: Floats
    horizons: Floats
    common_noise: Floats


def function_correlation(routing: Routing, axes: Axes, training: Floats, rows: Rows) -> Floats:
    """The stack's own, but between series the intrinsic coregionalisation model.

    There the correlation is ρ · c, with ρ from the backtest, and c what the two rows would have if
    they lay as far along the same series.
    """
    stack, shares = routing.main_stack, routing.series_correlation
    correlation = stack.correlation(rows.distinct)
    if shares.any():
        aligned = axes.aligned(training, rows.matrix)
        _, first, labels = np.unique(label_rows(aligned), return_index=True, return_inverse=True)
        series = axes.series_of(rows.distinct)
        correlation *= series[:, None] == series
        common = stack.correlation(aligned[first])[np.ix_(labels, labels)]
        with_common_factor(correlation, shares, common)
    return correlation


def with_common_factor(correlation: Floats, shares: Floats, common: Floats | float) -> None:
    """In place: each row owes a share s of its variance to a factor with the correlation C.

    So `Rᵢⱼ ← √((1 − sᵢ)(1 − sⱼ)) Rᵢⱼ + √(sᵢ sⱼ) Cᵢⱼ`, where C is `common`.
    """
    if not shares.any():
        return
    shares = np.minimum(shares, 1)
    kept, loadings = np.sqrt(1 - shares), np.sqrt(shares)
    common = np.broadcast_to(common, correlation.shape)
    for rows in blocks(len(shares), _ENTRIES_AT_ONCE // len(shares)):
        correlation[rows] *= np.outer(kept[rows], kept)
        correlation[rows] += np.outer(loadings[rows], loadings) * common[rows]
    np.fill_diagonal(correlation, 1.0)
