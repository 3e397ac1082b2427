"""Boosted trees, for a table whose held-out rows show a use for them."""

from itertools import combinations

import numpy as np
from scipy.stats import iqr
from threadpoolctl import threadpool_limits

from kriglet.default.stacking import loss_weights
from kriglet.default.trials import CandidateFit
from kriglet.gp.inputs.for_trees import TreeInputs
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.model.member import Belief
from kriglet.model.stack import Stack
from kriglet.model.trees import Boosting, TreeMember, folds_of
from kriglet.runtime.arrays import Floats, Ints, spread_sample
from kriglet.runtime.threads import thread_count

_FEWEST_UNITS = 300
_FOLDS, _MOST_ROWS, _RATE, _PRIOR_ROWS = 5, 60_000, 0.15, 10.0
# Trees put steps in the curve, so they must clearly foresee the processes' errors: by this many
# standard errors on all folds, and by that many on the first for the rest to be grown.
_EVIDENCE, _PROMISE = 1.5, 0.5
# To repay their time, their best weight beside those must be so much, on a small and a large table.
_LEAST_SHARES, _TABLE_ROWS = (0.1, 0.2), (3000, 8000)
# Threads cost a smaller table more than they give it.
_THREADED_ROWS = 10_000
# Two inputs are one quantity twice, as a start and an end are, if their difference has under this
# share of either's spread. No cut along either shows that difference.
_NARROW, _MOST_PAIRS, _MOST_PAIRED_INPUTS = 0.5, 10, 60


def trees_for(first: CandidateFit, processes: Stack) -> TreeMember | None:
    task, unique, warped = first.task, first.fit.targets.unique, first.fit.spec.inputs
    if task.options.is_noise_free or task.holdout.units < _FEWEST_UNITS:
        return None
    assert isinstance(warped, WarpedInputs)
    belief = Belief(*(each[:, 0] for each in processes.held_out(task.holdout, unique.rows)))
    usual = np.mean(belief.variance + belief.noise)
    precisions = 1 / (
        usual / task.data.exposure[unique.rows] + unique.known + unique.site_variances + 1e-100
    )
    loss_weight = precisions * loss_weights(first.fit.targets, belief.mean)
    leaves = int(np.clip(np.sqrt(len(unique.rows)) / 3, 6, 31))
    trees = TreeMember(
        task.data,
        unique,
        precisions / precisions.mean(),
        TreeInputs(warped, _pairs(task.data.matrix, warped.varying)),
        np.flatnonzero(task.encoder.is_category),
        Boosting(_FOLDS, _MOST_ROWS, leaves, _RATE, _PRIOR_ROWS),
        folds_of(task.holdout, _FOLDS),
    )
    least_share = np.interp(len(unique.rows), _TABLE_ROWS, _LEAST_SHARES)
    with threadpool_limits(thread_count() if len(task.data) > _THREADED_ROWS else 1, "openmp"):
        for count, needed in ((1, _PROMISE), (None, _EVIDENCE)):
            trees = trees.grown(count)
            moves = trees.out_of_bag()[unique.rows] - belief.mean
            gains = np.nan_to_num(loss_weight * (unique.targets - belief.mean) * moves)
            least = least_share * np.nansum(loss_weight * moves**2)
            if gains.sum() <= max(needed * np.linalg.norm(gains), least):
                return None
    return trees


def _pairs(matrix: Floats, numbers: Ints) -> Ints:
    sample = matrix[spread_sample(len(matrix), 1000)]
    sample = np.where(np.isnan(sample), np.nanmedian(matrix, axis=0), sample)
    pairs = np.array([*combinations(numbers[:_MOST_PAIRED_INPUTS], 2)], np.intp).reshape(-1, 2)
    if not len(pairs):
        return pairs
    spreads = iqr(sample[:, pairs[:, 0]] - sample[:, pairs[:, 1]], axis=0)
    shares = spreads / (iqr(sample, axis=0)[pairs].min(axis=1) + 1e-100)
    order = np.argsort(shares, kind="stable")
    return pairs[order[(spreads[order] > 0) & (shares[order] < _NARROW)][:_MOST_PAIRS]]
