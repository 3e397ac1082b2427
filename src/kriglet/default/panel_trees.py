"""Boosted trees for a panel whose inputs vary within its series, as prices and promotions do."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from kriglet.default.attributes import attributes_of
from kriglet.default.candidates import Context
from kriglet.default.kernels import inputs_of
from kriglet.default.tuned import Tuned
from kriglet.gp.inputs.features import Cycle
from kriglet.gp.inputs.for_trees import SeriesInputs
from kriglet.model.ensembles import Boosting
from kriglet.model.member import Member
from kriglet.model.panel import PanelMember
from kriglet.model.panel_trees import PanelTrees, on_one_scale
from kriglet.model.trees import TreeMember, folds_of
from kriglet.runtime.arrays import sum_by

_FEWEST_GROUPS = 300
# `forecasts`: juice.
_BOOSTING, _TREES = Boosting(folds=4, rows=60_000, leaves=15, rate=0.15, prior_rows=10.0), 70
# Of a cycle that has come round fewer times, a phase is as good as a date.
_FEWEST_CYCLES = 4


def panel_trees_for(context: Context, tuned: list[Tuned]) -> list[Member]:
    """Their use shows in forecasts and not in single rows, so each scheme's stack is the judge."""
    task, panel = context.task, context.base.member
    if not context.is_panel or task.options.is_plain or task.options.is_noise_free:
        return []
    warped, matrix = context.standard, task.data.matrix
    varying = np.array(inputs_of(warped, task, [*task.axes.columns, *attributes_of(task)]), np.intp)
    if not len(varying) or task.scheme.groups < _FEWEST_GROUPS:
        return []

    assert isinstance(panel, PanelMember)
    panel, X = panel.centered(), panel.batch.X
    cycles = warped.placed(Cycle, matrix.shape[1])
    dates = [task.axes.time, *(at for at in cycles if np.ptp(X[:, at]) < _FEWEST_CYCLES)]
    count = len(panel.levels)
    sizes = np.bincount(panel.codes, minlength=count)[:, None]
    sums = np.column_stack([sum_by(panel.codes, X[:, at], count) for at in varying])
    usual = np.where(sizes, sums / np.maximum(sizes, 1), X[:, varying].mean(axis=0))
    kept = np.setdiff1d(np.arange(X.shape[1]), np.array(dates))

    precisions = panel.loadings[panel.codes] ** 2 / (
        panel.scales[panel.codes] ** 2 + panel.unique.known + panel.unique.site_variances
    )
    precisions *= task.data.precision[panel.unique.rows]
    trees = TreeMember(
        task.data,
        on_one_scale(panel),
        precisions / precisions.mean(),
        SeriesInputs(warped, panel.series, kept, varying, usual),
        np.empty(0, np.intp),
        _BOOSTING,
        folds_of(task.scheme.labels, _BOOSTING.folds),
    )
    with threadpool_limits(1, "openmp"):
        bags = tuple(trees.bag(fold, _TREES) for fold in range(_BOOSTING.folds))
    return [PanelTrees(panel, replace(trees, bags=bags))]
