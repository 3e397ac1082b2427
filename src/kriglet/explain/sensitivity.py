"""Sobol indices: shares of the variance of predictions, when the inputs vary independently."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from kriglet.encoding.encoder import TableEncoder
from kriglet.gp.likelihoods.observations import Rows
from kriglet.joint.copula import Copula
from kriglet.joint.sampler import Sampler
from kriglet.model.predictor import Predictor
from kriglet.runtime import progress
from kriglet.runtime.arrays import Bools, Floats, blocks, spread_sample
from kriglet.runtime.threads import serial_blas

# As many points as keep all the inputs within so many predictions, as a power of two.
_PREDICTIONS = 60_000
_LOG_POINTS = 8, 13
# Draws are joint over all their points, so those are few, and serve a few inputs at a time.
_DRAWN_POINTS, _INPUTS_AT_ONCE = 64, 10
_DRAWS, _MEMBERS_DRAWN = 400, 20
_PAIR_POINTS = 256
_PAIRED_INPUTS = 6
_SORTED_ROWS = 20_000
_LEAST_P_OF_EVEN = 0.001


def sensitivity_table(model: Predictor, encoder: TableEncoder) -> pd.DataFrame:
    indices = sobol_indices(model, encoder.is_category)
    draws = indices[:, :, None] + posterior_deviations(model, encoder.is_category)
    draws[0] = np.minimum(draws[0], draws[1])
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=2)
    # Draws are rougher than their mean, whose index may therefore lie beyond nearly all of theirs.
    lower, upper = np.clip(lower, 0, indices), np.clip(upper, indices, 1)
    columns = {
        "first_order": indices[0],
        "total": indices[1],
        "first_order_lower": lower[0],
        "first_order_upper": upper[0],
        "total_lower": lower[1],
        "total_upper": upper[1],
    }
    table = encoder.by_column(np.array(list(columns.values())))
    return table.set_axis(list(columns)).T.rename_axis("input")


def interaction_table(model: Predictor, encoder: TableEncoder) -> pd.DataFrame:
    names, shares = encoder.in_use, pair_shares(model, encoder.is_category)
    pairs = [(names[one], names[other], share) for (one, other), share in shares.items()]
    table = pd.DataFrame(pairs, columns=["first", "second", "share"])
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


@serial_blas()
def sobol_indices(model: Predictor, is_category: Bools) -> Floats:
    """A row of first-order indices, and a row of total ones, of the model's typical response."""
    width = len(is_category)
    count = 2 ** int(np.clip(np.log2(_PREDICTIONS / (width + 2)), *_LOG_POINTS))
    first, second = _two_samples(model, is_category, count)
    values = [model.typical(first), model.typical(second)]
    with progress.task("Varying each input", width) as advance:
        for position in range(width):
            values.append(_swapped(model, first, second, [position]))
            advance()
    first_order, total = _pick_freeze(np.array(values)[:, :, None])[:, :, 0]
    total = np.minimum(total, 1)
    return np.array([np.clip(first_order, 0, total), total])


@serial_blas()
def posterior_deviations(model: Predictor, is_category: Bools) -> Floats:
    """How far the indices of posterior draws lie from the model's own: by kind, input and draw.

    Both are estimated on the same few points, so most of the error of sampling those cancels.
    """
    first, second = _two_samples(model, is_category, _DRAWN_POINTS)
    groups, deviations = blocks(len(is_category), _INPUTS_AT_ONCE), []
    members, rng = _members_to_draw(model), np.random.default_rng(0)
    with progress.task("Drawing functions", len(groups)) as advance:
        for group in groups:
            swaps = np.eye(len(is_category), dtype=bool)[group]
            points = np.vstack([first, second, *(np.where(each, second, first) for each in swaps)])
            values = [model.typical(points)[:, None]]
            for count, member in members:
                copula = Copula.of(member, Rows.typical(points), include_noise=False)
                values.append(Sampler(count, rng).draws(copula))
            indices = _pick_freeze(np.hstack(values).reshape(len(swaps) + 2, _DRAWN_POINTS, -1))
            deviations.append(indices[:, :, 1:] - indices[:, :, :1])
            advance()
    return np.concatenate(deviations, axis=1)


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
        shares[one, other] = min(float(np.mean(contrast**2) / 4 / _variance(usual)), 1.0)
    return shares


def _members_to_draw(model: Predictor) -> list[tuple[int, Predictor]]:
    """The stack's members, each after its number of draws, by systematic resampling.

    They disagree on which inputs interact. A draw about their blend would take that as settled.
    """
    weights, members = zip(*model.by_member(), strict=True)
    marks = (np.arange(_MEMBERS_DRAWN) + 0.5) / _MEMBERS_DRAWN
    chosen = np.searchsorted(np.cumsum(weights) / sum(weights), marks)
    counts = np.bincount(chosen) * (_DRAWS // _MEMBERS_DRAWN)
    return [(counts[each], members[each]) for each in np.flatnonzero(counts)]


def _pick_freeze(values: Floats) -> Floats:
    """First-order and total indices by input and function (Saltelli et al. 2010, table 2).

    The `values` are by sample, point and function. The samples are A, B, and for each input Aᵢ,
    which is A with that input from B. With V the variance,

        first-order = mean(f(B) (f(Aᵢ) − f(A))) / V,    total = mean((f(Aᵢ) − f(A))²) / 2V.
    """
    both = np.concatenate(values[:2])
    at_second, changes = values[1] - both.mean(axis=0), values[2:] - values[0]
    first_order = np.mean(at_second * changes, axis=1)
    total = np.mean(changes**2, axis=1) / 2
    return np.array([first_order, total]) / _variance(both)


def _swapped(model: Predictor, first: Floats, second: Floats, positions: Sequence[int]) -> Floats:
    mixed = first.copy()
    mixed[:, positions] = second[:, positions]
    return model.typical(mixed)


def _variance(values: Floats) -> Floats:
    """Of each column. Where values differ only by rounding it is infinite, to leave no shares."""
    varies = values.std(axis=0) > 1e-12 * abs(values).max(axis=0)
    return np.where(varies, values.var(axis=0), np.inf)


def _two_samples(model: Predictor, is_category: Bools, count: int) -> list[Floats]:
    matrix = model.data.matrix[spread_sample(len(model.data), _SORTED_ROWS)]
    levels = stats.qmc.Sobol(2 * len(is_category), seed=0).random(count)
    pairs = levels.T.reshape(len(is_category), 2, count)
    columns = [_quantiles(*each) for each in zip(matrix.T, is_category, pairs, strict=True)]
    return list(np.stack(columns, axis=2))


def _quantiles(values: Floats, is_category: bool, levels: Floats) -> Floats:
    """Of an input's training values, blanks included, or of their range if they fill it evenly.

    A design of random runs is meant to be even, and its chance clumps would bias the shares.
    """
    ordered = np.sort(values)
    if not is_category and np.all(np.diff(ordered) > 0):
        even = stats.uniform(ordered[0], np.ptp(ordered))
        if stats.kstest(ordered, even.cdf).pvalue > _LEAST_P_OF_EVEN:
            return even.ppf(levels)
    return ordered[(levels * len(ordered)).astype(int)]
