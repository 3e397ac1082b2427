"""Heavy tails in a series' noise, so that a shock which passed is not taken for a season.

This is a one-step Huber estimate. A row whose leave-one-out residual lies z robust sds out has the
variance of that residual multiplied by z / c, if z > c. So it still moves the level as a row at c
would. A run of such rows shields its middle, so those around a series' worst one are also held out
together.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from kriglet.default.calendar import longest_cycle
from kriglet.default.task import Task
from kriglet.default.tuned import Tuned, Tuner
from kriglet.model.member import KernelMember
from kriglet.runtime.arrays import Bools, Floats, Ints, rows_by_label

# c (`forecasts`).
_USUAL_SDS = 2.5
# Trimming a normal series would only shrink its variance, so one row must lie this many sds out.
_EVIDENCE = 4.0
# A robust sd is at least this share of the model's own, since rounding can make most errors nil.
_LEAST_SCALE = 0.2
_FEWEST_ROWS = 12
# A run lasts for at most this share of its series, and stays out by this share of its peak.
_LONGEST_RUN, _OF_THE_PEAK = 1 / 6, 1 / 3
_FEWEST_CYCLES = 2.5
# A variance, on a latent scale of sd 1, under which nothing is learned from a row.
_HIDDEN = 1e6


def with_shocks_discounted(task: Task, tuned: Tuned, tune: Tuner) -> Tuned:
    """The candidate, tuned again under the variances that its residuals call for."""
    is_measured_series = task.axes.is_time_series and tuned.targets.likelihood.has_noise
    if task.options.keeps_every_row or not is_measured_series:
        return tuned
    shocks, ratios, scales = _reweighted(task, tuned.member)
    if not shocks.any():
        return tuned
    shocks = np.maximum(shocks, _runs(task, tuned.member, ratios, scales))
    targets = replace(tuned.targets, unique=replace(tuned.member.unique, shocks=shocks))
    task = task.with_plan(starts_near_optimum=True, holds_ep_sites=True)
    return tune(task, tuned.spec, targets, tuned)


def _reweighted(task: Task, member: KernelMember) -> tuple[Floats, Floats, Floats]:
    """Each unique row's further variance, its z / c, and its robust sd over the model's own."""
    unique, rows = member.unique, member.unique.rows
    mean, variance, noise = member.leave_out(np.arange(len(task.data))).take(rows)
    variance = variance + unique.variances(noise / task.data.precision[rows])
    z = abs(unique.targets - mean) / np.sqrt(variance + 1e-300)

    is_exact, series = unique.site_variances == 0, task.series[rows]
    by_series = pd.Series(np.where(is_exact, z, np.nan)).groupby(series)
    scales = np.clip(by_series.transform("median").to_numpy() / ndtri(0.75), _LEAST_SCALE, 1)
    is_judged = is_exact & (by_series.transform("count").to_numpy() >= _FEWEST_ROWS)
    ratios = np.where(is_judged, z / scales / _USUAL_SDS, 0.0)
    ratios *= pd.Series(ratios).groupby(series).transform("max").to_numpy() > _EVIDENCE / _USUAL_SDS
    ratios[_are_ongoing(ratios > 1, series, task.data.matrix[rows, task.axes.time])] = 0
    return variance * np.maximum(ratios - 1, 0), ratios, scales


def _runs(task: Task, member: KernelMember, ratios: Floats, scales: Floats) -> Floats:
    """The further variances of the run, if any, that each series' worst row begins or ends.

    It needs the same evidence as one row, since a random walk too may swing far and come back.
    Its L rows err as one, so a row with the residual e gets the variance L e².
    """
    unique, shocks = member.unique, np.zeros(len(ratios))
    times, windows = task.data.matrix[unique.rows, task.axes.time], []
    # Among fewer turns of a cycle, a run cannot be told from a season.
    least_span = _FEWEST_CYCLES * longest_cycle(task)
    for own in rows_by_label(task.series[unique.rows]):
        own = own[~np.isnan(times[own])]
        if len(own) and ratios[own].max() > 1 and (span := np.ptp(times[own])) >= least_span:
            worst, own = own[ratios[own].argmax()], own[np.argsort(times[own])]
            window = own[abs(times[own] - times[worst]) <= _LONGEST_RUN * span]
            windows.append((window, int(np.argmax(window == worst))))
            shocks[window] = _HIDDEN
    if not windows:
        return shocks
    without = member.given(member.data, replace(unique, shocks=shocks))
    mean, variance, noise = without.leave_out(np.arange(len(task.data))).take(unique.rows)
    residuals, shocks = unique.targets - mean, np.zeros(len(ratios))
    is_far = abs(residuals) > _EVIDENCE * scales * np.sqrt(variance + noise)
    for window, worst in windows:
        run = window[_run_at(residuals[window], worst)]
        if len(run) > 1 and is_far[run].any():
            shocks[run] = len(run) * residuals[run] ** 2
    return shocks


def _run_at(residuals: Floats, worst: int) -> slice:
    """Those that stay far out on one side, if the series is as expected before and after them."""
    # The row beside a run is mispredicted as much as its first one.
    first = max(worst - 1, 0)
    peak = first + int(abs(residuals[first : worst + 2]).argmax())
    shares = residuals / (residuals[peak] or 1.0)
    usual = np.flatnonzero(shares < _OF_THE_PEAK)
    after = usual.searchsorted(peak)
    if not 0 < after < len(usual) or shares[usual[after - 1 : after + 1]].min() < -_OF_THE_PEAK:
        return slice(0)
    return slice(usual[after - 1] + 1, usual[after])


def _are_ongoing(is_far: Bools, series: Ints, times: Floats) -> Bools:
    """The rows of a run of several that lasts to its series' end, which may be a new level."""
    last_usual = pd.Series(np.where(is_far, -np.inf, times)).groupby(series).transform("max")
    is_after = times > last_usual.to_numpy()
    return is_after & (np.bincount(series, is_after)[series] > 1)
