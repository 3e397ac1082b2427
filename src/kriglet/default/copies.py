"""Noise that copies of a row have in common (`rules`: medium)."""

import numpy as np
from scipy.spatial import KDTree

from kriglet.model.copies import SharedNoise, exact_rows
from kriglet.model.model import Model
from kriglet.runtime.arrays import spread_sample

# The share is shrunk by n / (n + this), for n inputs that are repeated.
_PRIOR_REPEATS = 10
# Noise is shared within half the distance that only this share of distinct rows come within.
_NEAREST_SHARE = 0.01


def shared_noise(model: Model) -> SharedNoise | None:
    """Where rows have exact copies: the share of the noise that repeats fail to show."""
    member = model.stack.heaviest
    unique = member.unique
    sizes = np.bincount(unique.of_row[unique.of_row >= 0])
    repeated = np.flatnonzero(sizes > 1)
    if not model.likelihood.has_noise or len(sizes) < 2 or np.all(unique.counts == sizes):
        return None
    # Where a bound or a limit has split some repeats, those within it agree for that reason alone.
    replicates, is_site = model.data.replicates[unique.rows], unique.site_variances != 0
    if np.isin(replicates[is_site], replicates[~is_site]).any():
        return None
    scatter = unique.scatter * sizes / unique.counts
    noise = model.held_out_belief(unique.rows[repeated]).noise + 1e-300
    # Two repeats of a whole number may agree by luck, and others then differ all the more.
    shown = np.mean(scatter[repeated] / (sizes[repeated] - 1) / noise)
    share = (1 - shown) * len(repeated) / (len(repeated) + _PRIOR_REPEATS)
    matrix, targets = exact_rows(member)
    points = member.inputs(matrix)
    gaps = KDTree(points).query(points[spread_sample(len(points), 500)], 2)[0][:, 1]
    gaps = gaps[np.isfinite(gaps) & (gaps > 0)]
    if share < 2 / np.sqrt(len(repeated) + _PRIOR_REPEATS) or not len(gaps):  # two standard errors
        return None
    reach = float(np.quantile(gaps, _NEAREST_SHARE)) / 2
    return SharedNoise(member.inputs, matrix, targets, float(share), reach)
