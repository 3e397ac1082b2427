"""Heavy tails in a series' noise, so that a shock which passed is not taken for a season.

This is Student-t noise by iteratively reweighted least squares. A row whose leave-one-out residual
lies z robust sds out has the variance of that residual multiplied by z² / c², if z > c. A run of
such rows shields its middle at first, and is uncovered from its ends.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from kriglet.default.task import Task
from kriglet.default.tuned import Tuned, Tuner
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.model.member import KernelMember
from kriglet.runtime.arrays import Bools, Floats, Ints

# c, and the number of reweightings (`forecasts`).
_USUAL_SDS, _ITERATIONS = 2.5, 3
# Trimming a normal series would only shrink its variance, so one row must lie this many sds out.
_EVIDENCE = 4.0
# A robust sd is at least this share of the model's own, since rounding can make most errors nil.
_LEAST_SCALE = 0.2
_FEWEST_ROWS = 12


def with_shocks_discounted(task: Task, tuned: Tuned, tune: Tuner) -> Tuned:
    """The candidate, tuned again under the variances that its residuals call for."""
    options, axes = task.options, task.axes
    keeps_all = options.outliers == "keep" or options.is_noise_free or options.is_plain
    if keeps_all or axes.time is None or axes.coordinates or not tuned.targets.likelihood.has_noise:
        return tuned
    member = tuned.member
    for _ in range(_ITERATIONS):
        member = member.given(member.data, _reweighted(task, member))
        if not member.unique.shocks.any():
            return tuned
    task = task.with_plan(starts_near_optimum=True, holds_ep_sites=True)
    return tune(task, tuned.spec, replace(tuned.targets, unique=member.unique), tuned)


def _reweighted(task: Task, member: KernelMember) -> UniqueRows:
    unique, rows = member.unique, member.unique.rows
    mean, variance, noise = member.leave_out(np.arange(len(task.data))).take(rows)
    variance = variance + unique.variances(noise / task.data.precision[rows]) - unique.shocks
    z = abs(unique.targets - mean) / np.sqrt(variance + 1e-300)

    is_exact, series = unique.site_variances == 0, task.series[rows]
    by_series = pd.Series(np.where(is_exact, z, np.nan)).groupby(series)
    scales = np.clip(by_series.transform("median").to_numpy() / ndtri(0.75), _LEAST_SCALE, 1)
    is_judged = is_exact & (by_series.transform("count").to_numpy() >= _FEWEST_ROWS)
    ratios = np.where(is_judged, z / scales / _USUAL_SDS, 0.0)
    ratios *= pd.Series(ratios).groupby(series).transform("max").to_numpy() > _EVIDENCE / _USUAL_SDS
    ratios[_are_ongoing(ratios > 1, series, task.data.matrix[rows, task.axes.time])] = 0
    return replace(unique, shocks=variance * np.maximum(ratios**2 - 1, 0))


def _are_ongoing(is_far: Bools, series: Ints, times: Floats) -> Bools:
    """The rows of a run of several that lasts to its series' end, which may be a new level."""
    last_usual = pd.Series(np.where(is_far, -np.inf, times)).groupby(series).transform("max")
    is_after = times > last_usual.to_numpy()
    return is_after & (np.bincount(series, is_after)[series] > 1)
