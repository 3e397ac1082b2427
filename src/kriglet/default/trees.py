"""Boosted trees, for a table whose held-out rows show a use for them."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.stats import iqr
from threadpoolctl import threadpool_limits

from kriglet.default.candidates import Context
from kriglet.default.stacking import EncompassingTest, HeldOutErrors, stacking_weights
from kriglet.default.tuned import Tuned
from kriglet.gp.inputs.for_trees import TreeInputs
from kriglet.model.stack import Stack
from kriglet.model.trees import Boosting, TreeMember, folds_of
from kriglet.runtime.arrays import Floats, Ints, spread_sample
from kriglet.runtime.threads import thread_count

_FEWEST_GROUPS = 300
_FOLDS, _MOST_ROWS, _RATE, _PRIOR_ROWS = 5, 60_000, 0.15, 10.0
# Trees put steps in the curve, so they must clearly foresee the processes' errors: by this many
# standard errors on all folds, and by that many on the first for the rest to be grown.
_EVIDENCE, _PROMISE = 1.5, 0.5
# To repay their time, their best weight beside those must be so much, on a small and a large
# table (`rules`: largest).
_LEAST_SHARES, _TABLE_ROWS = (0.1, 0.2), (3000, 8000)
# Threads cost a smaller table more than they give it.
_THREADED_ROWS = 10_000
# Two inputs are one quantity twice, as a start and an end are, if their difference has under this
# share of either's spread. No cut along either shows that difference (`rules`: large).
_NARROW, _MOST_PAIRS, _MOST_PAIRED_INPUTS = 0.5, 10, 60


def trees_for(context: Context, tuned: list[Tuned]) -> TreeMember | None:
    task, targets, scheme = context.task, context.base.targets, context.task.scheme
    if task.options.is_plain or task.options.is_noise_free or scheme.groups < _FEWEST_GROUPS:
        return None
    if context.is_panel and not task.axes.coordinates:  # which has trees of its own
        return None
    members, unique = tuple(each.member for each in tuned), targets.unique
    stack = Stack(members, stacking_weights(task, scheme, tuned))
    belief = stack.held_out(scheme)
    processes = HeldOutErrors.of_belief(task, targets, scheme, belief)
    leaves = int(np.clip(len(unique.rows) ** 0.5 / 3, 6, 31))
    trees = TreeMember(
        task.data,
        unique,
        processes.precisions / processes.precisions.mean(),
        TreeInputs(context.standard, _pairs(task.data.matrix, context.standard.varying)),
        np.flatnonzero(task.encoder.is_category),
        Boosting(_FOLDS, _MOST_ROWS, leaves, _RATE, _PRIOR_ROWS),
        folds_of(scheme.labels, _FOLDS),
    )

    def is_of_use(trees: TreeMember, standard_errors: float) -> bool:
        differences = (trees.out_of_bag() - belief.mean[:, 0])[unique.rows]
        test = EncompassingTest.of(processes.errors[0], differences, processes.precisions)
        least_share = np.interp(len(unique.rows), _TABLE_ROWS, _LEAST_SHARES)
        return bool(test.t > standard_errors and test.weight > least_share)

    with threadpool_limits(thread_count() if len(task.data) > _THREADED_ROWS else 1, "openmp"):
        probe = trees.bag(0, None)
        if not is_of_use(replace(trees, bags=(probe,)), _PROMISE):
            return None
        # No bag's size may come from the fold that scores it.
        sizes = [len(trees.bag(1, None).forest.roots)] + [len(probe.forest.roots)] * (_FOLDS - 1)
        trees = replace(trees, bags=tuple(map(trees.bag, range(_FOLDS), sizes)))
    return trees if is_of_use(trees, _EVIDENCE) else None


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
