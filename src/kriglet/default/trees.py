"""Randomised and boosted trees, for a table whose held-out rows show a use for them."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Self

import numpy as np
from scipy.stats import iqr
from threadpoolctl import threadpool_limits

from kriglet.default.candidates import Context
from kriglet.default.held_out import EncompassingTest, HeldOutErrors
from kriglet.default.optimism import optimism_of_tuning
from kriglet.default.stacking import stacking_weights
from kriglet.default.tuned import Tuned
from kriglet.gp.inputs.for_trees import TreeInputs
from kriglet.model.ensembles import Bagging, Boosting, ExtraTrees
from kriglet.model.member import Member
from kriglet.model.stack import Stack
from kriglet.model.trees import TreeMember, folds_of
from kriglet.runtime.arrays import Floats, Ints, spread_sample
from kriglet.runtime.threads import map_threads, thread_count

# Along one input, a time or a place, a rough process can follow a step too.
_FEWEST_GROUPS, _FEWEST_ALONG_AXES = 100, 300
# Randomised trees have a leaf for each row. On more rows than this, tuning is sure enough that they
# add little (`rules`: hundreds).
_MOST_TO_RANDOMIZE = 1500
_MOST_ROWS, _PRIOR_ROWS = 60_000, 10.0
_EXTRA_TREES = ExtraTrees(folds=10, rows=_MOST_ROWS, prior_rows=_PRIOR_ROWS, trees=10)
_BOOSTED_FOLDS, _RATE = 5, 0.15
# Trees put steps in the curve, so they must clearly foresee the processes' errors: by this many
# standard errors on all folds, and by that many on the first ones for the rest to be grown.
_EVIDENCE, _PROMISE = 1.5, 0.5
# To repay their time, their best weight beside those must be so much, on a small and a large
# table (`rules`: largest).
_LEAST_SHARES, _TABLE_ROWS = (0.1, 0.2), (3000, 8000)
# Threads cost the boosting of a smaller table more than they give it.
_THREADED_ROWS = 10_000
# Two inputs are one quantity twice, as a start and an end are, if their difference has under this
# share of either's spread. No cut along either shows that difference (`rules`: large).
_NARROW, _MOST_PAIRS, _MOST_PAIRED_INPUTS = 0.5, 10, 60


@dataclass(frozen=True)
class _BlendErrors:
    """The held-out errors of the tuned candidates' blend, corrected for their optimism."""

    errors: Floats
    precisions: Floats

    @classmethod
    def of(cls, context: Context, tuned: list[Tuned]) -> Self:
        task, targets = context.task, context.base.targets
        members = tuple(each.member for each in tuned)
        stack = Stack(members, stacking_weights(task, task.scheme, tuned))
        held_out = HeldOutErrors.of_belief(task, targets, task.scheme, stack.held_out(task.scheme))
        return cls(optimism_of_tuning(tuned, held_out) * held_out.errors[0], held_out.precisions)

    def gain_from(self, trees: TreeMember, standard_errors: float) -> bool:
        """Judged on the rows that the bags so far have not seen."""
        own = trees.unique.targets - trees.out_of_bag()[trees.unique.rows]
        test = EncompassingTest.of(self.errors, self.errors - own, self.precisions)
        least_share = np.interp(len(own), _TABLE_ROWS, _LEAST_SHARES)
        return bool(test.t > standard_errors and test.weight > least_share)


def trees_for(context: Context, tuned: list[Tuned]) -> list[Member]:
    task, rows = context.task, len(context.base.targets.unique.rows)
    if task.options.is_plain or task.options.is_noise_free:
        return []
    if context.is_panel and not task.axes.coordinates:  # which has trees of its own
        return []
    has_several_inputs = context.has_inputs and task.data.matrix.shape[1] > 1
    if task.scheme.groups < (_FEWEST_GROUPS if has_several_inputs else _FEWEST_ALONG_AXES):
        return []
    blend = _BlendErrors.of(context, tuned)
    inputs = TreeInputs(context.standard, _pairs(task.data.matrix, context.standard.varying))
    may_randomize = has_several_inputs and rows <= _MOST_TO_RANDOMIZE
    methods = (_randomized, _boosted) if may_randomize else (_boosted,)
    promising = (grown(context, inputs, blend) for grown in methods)
    return [trees for trees in promising if trees and blend.gain_from(trees, _EVIDENCE)]


def _randomized(context: Context, inputs: TreeInputs, blend: _BlendErrors) -> TreeMember | None:
    trees, folds = _ungrown(context, inputs, blend, _EXTRA_TREES), range(_EXTRA_TREES.folds)
    grown, half = partial(trees.bag, trees=None), len(folds) // 2
    first = tuple(map_threads(grown, folds[:half]))
    if not blend.gain_from(replace(trees, bags=first), _PROMISE):
        return None
    return replace(trees, bags=(*first, *map_threads(grown, folds[half:])))


def _boosted(context: Context, inputs: TreeInputs, blend: _BlendErrors) -> TreeMember | None:
    leaves = int(np.clip(len(blend.errors) ** 0.5 / 3, 6, 31))
    boosting = Boosting(_BOOSTED_FOLDS, _MOST_ROWS, _PRIOR_ROWS, leaves, _RATE)
    trees = _ungrown(context, inputs, blend, boosting)
    with threadpool_limits(thread_count() if len(trees.data) > _THREADED_ROWS else 1, "openmp"):
        probe = trees.bag(0, None)
        if not blend.gain_from(replace(trees, bags=(probe,)), _PROMISE):
            return None
        # No bag's size may come from the fold that scores it.
        sizes = [len(trees.bag(1, None).forest.roots)]
        sizes += [len(probe.forest.roots)] * (_BOOSTED_FOLDS - 1)
        return replace(trees, bags=tuple(map(trees.bag, range(_BOOSTED_FOLDS), sizes)))


def _ungrown(
    context: Context, inputs: TreeInputs, blend: _BlendErrors, bagging: Bagging
) -> TreeMember:
    task = context.task
    return TreeMember(
        task.data,
        context.base.targets.unique,
        blend.precisions / blend.precisions.mean(),
        inputs,
        np.flatnonzero(task.encoder.is_category),
        bagging,
        folds_of(task.scheme.labels, bagging.folds),
    )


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
