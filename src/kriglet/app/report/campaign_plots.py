"""A campaign's results so far, with the suggestions beside them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from kriglet.app.planning.plan import Plan
from kriglet.design import Objective
from kriglet.explain.plots.canvas import BLUE, GREY, ORANGE, label, panels
from kriglet.runtime.arrays import Floats, Ints

FAILED: dict[str, Any] = {"marker": "X", "ls": "", "color": "black", "mec": "white", "mew": 0.5}


def progress(plan: Plan, objective: Objective) -> Figure:
    """Each result in the sheet's order, the best until then, and the suggestions' intervals."""
    figure, (axes,) = panels()
    analysis = plan.campaign.analysis
    y = analysis.results[objective.name]
    order = np.arange(1, len(y) + 1)
    counts = analysis.is_allowed & analysis.meets_limits(analysis.results) & ~np.isnan(y)
    axes.plot(order[counts], y[counts], "o", color=GREY, markersize=4, label="result")
    if np.any(~counts & ~np.isnan(y)):
        axes.plot(order[~counts], y[~counts], "x", color=GREY, markersize=4, label="ruled out")
    utilities = objective.utility(y[counts])
    records = np.flatnonzero(counts)[utilities == np.maximum.accumulate(utilities)]
    if len(records):
        steps = np.r_[order[records], len(y)], y[[*records, records[-1]]]
        axes.step(*steps, where="post", color=BLUE, label="best so far")
    if analysis.is_failed.any():
        mark_failures(axes, order[analysis.is_failed])
    if not objective.sign:
        axes.axhline(objective.aim, color=BLUE, linestyle=":", label="aim")
    if objective.name in analysis.surrogates:
        middle, low, high = _predicted(plan, objective.name)
        places = len(y) + 1 + np.arange(len(middle))
        axes.vlines(places, low, high, color=ORANGE, linewidth=1, alpha=0.6)
        axes.plot(places, middle, "D", color=ORANGE, markersize=4, label="next")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="run", ylabel=label(objective.name))
    add_legend(axes)
    return figure


def front(plan: Plan, across: Objective, up: Objective) -> Figure:
    """Two objectives against each other, with the runs on the front picked out."""
    figure, (axes,) = panels()
    campaign, names = plan.campaign, (across.name, up.name)
    x, y = (campaign.analysis.results[name] for name in names)
    axes.plot(x, y, "o", color=GREY, markersize=4, alpha=0.6, label="result")
    best = campaign.best.sort_values(across.name)
    is_a_line = len(campaign.problem.objectives) == 2 and across.sign and up.sign
    style = "o-" if is_a_line else "o"
    axes.plot(best[across.name], best[up.name], style, color=BLUE, markersize=5, label="front")
    if set(names) <= set(campaign.analysis.surrogates):
        x, y = (_predicted(plan, name)[0] for name in names)
        axes.plot(x, y, "D", color=ORANGE, markersize=4, label="next, as predicted")
    rules = {across.name: axes.axvline, up.name: axes.axhline}
    ends = [
        (rules[limit.name], end)
        for limit in campaign.problem.limits
        for end in (limit.low, limit.high)
        if limit.name in rules and np.isfinite(end)
    ]
    for count, (rule, end) in enumerate(ends):
        rule(end, color=GREY, linestyle=":", label=None if count else "limit")
    axes.set(xlabel=label(across.name), ylabel=label(up.name))
    add_legend(axes)
    return figure


def mark_failures(axes: Axes, places: Floats | Ints) -> None:
    """Along the foot of a plot, since they have no result."""
    foot = axes.get_xaxis_transform()
    axes.plot(places, np.full(len(places), 0.03), transform=foot, label="failed", **FAILED)


def add_legend(axes: Axes) -> None:
    """Above the plot, where it hides no run."""
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 5}
    axes.legend(frameon=False, fontsize=8, columnspacing=0.8, handletextpad=0.3, **place)


def _predicted(plan: Plan, name: str) -> Floats:
    """The batch's medians, and the two ends of their intervals."""
    return plan.batch[plan.campaign.batch_columns.estimates[name]].to_numpy().T
