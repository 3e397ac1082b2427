"""What a campaign's models predict, over the two factors that move it most."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from kriglet.app.planning.output import setting
from kriglet.app.planning.plan import Plan
from kriglet.app.report.campaign_plots import FAILED, add_legend, mark_failures
from kriglet.design import Category, Factor, Quantity, Slice, encoded
from kriglet.explain.plots.canvas import BLUE, GREY, ORANGE, label, panels
from kriglet.runtime.arrays import Floats

_LONGEST_TITLE = 40


@dataclass(frozen=True)
class Surface:
    figure: Figure
    caption: str


def surface(plan: Plan, name: str) -> Surface:
    analysis = plan.campaign.analysis

    def median(settings: Floats) -> Floats:
        return analysis.surrogates[name].median(analysis.scaled(settings))

    title = f"predicted {name}"
    return _draw(plan, median, title, analysis.results[name], {"cmap": "viridis"})


def error_surface(plan: Plan, name: str) -> Surface:
    analysis = plan.campaign.analysis

    def half_width(settings: Floats) -> Floats:
        X, levels = analysis.scaled(settings), np.array([0.025, 0.975])
        lower, upper = analysis.surrogates[name].quantiles(X, levels, with_noise=False).T
        return (upper - lower) / 2

    return _draw(plan, half_width, f"margin of error in {name}", None, {"cmap": "Blues", "vmin": 0})


def risk_surface(plan: Plan) -> Surface:
    def risk(settings: Floats) -> Floats:
        return 1 - plan.campaign.analysis.probability_of_success(settings)

    return _draw(plan, risk, "chance of failure", None, {"cmap": "Purples", "vmin": 0, "vmax": 1})


def _draw(
    plan: Plan, quantity: Quantity, title: str, results: Floats | None, colors: dict[str, Any]
) -> Surface:
    """A slice of the quantity, with the runs and the batch. A line shows any `results` too."""
    problem, analysis = plan.campaign.problem, plan.campaign.analysis
    center, batch = _center(plan), encoded(analysis.factors, plan.batch)
    cut = Slice.steepest(problem, quantity, center)
    factors = [problem.space.factors[place] for place in cut.grids]
    grids = list(cut.grids.values())

    def positions(settings: Floats) -> list[Floats]:
        return list(map(_positions, factors, grids, settings.T[list(cut.grids)]))

    figure, (axes,) = panels()
    along = list(map(_positions, factors, grids, grids))
    failures = positions(analysis.settings[analysis.is_failed])
    if len(factors) == 1:
        style = "s" if isinstance(factors[0], Category) else "-"
        axes.plot(*along, cut.values, style, color=BLUE, label="predicted")
        if results is not None:
            axes.plot(*positions(analysis.settings), results, "o", color=GREY, ms=4, label="result")
        if analysis.is_failed.any():
            mark_failures(axes, failures[0])
        axes.plot(*positions(batch), quantity(batch), "D", color=ORANGE, ms=4, label="next")
        axes.set_ylabel(label(title, _LONGEST_TITLE))
    else:
        _draw_map(axes, along, cut.values, title, colors)
        runs = positions(analysis.settings[~analysis.is_pending & ~analysis.is_failed])
        axes.plot(*runs, "o", color="white", mec="black", ms=3.5, mew=0.6, label="run")
        if analysis.is_failed.any():
            axes.plot(*failures, label="failed", **FAILED)
        axes.plot(*positions(batch), "D", color=ORANGE, mec="white", ms=5, mew=0.6, label="next")
    for axis, factor, grid in zip((axes.xaxis, axes.yaxis), factors, grids, strict=False):
        _mark(axes, axis, factor, grid)
    add_legend(axes)
    return Surface(figure, _caption(title, analysis.factors, cut, center))


def _center(plan: Plan) -> Floats:
    """The best setting; without one, the most central of the runs and the suggestions."""
    campaign, analysis = plan.campaign, plan.campaign.analysis
    if campaign.problem.objectives and len(campaign.best):
        return encoded(analysis.factors, campaign.best)[0]
    settings = np.r_[analysis.settings[analysis.is_allowed], encoded(analysis.factors, plan.batch)]
    X = analysis.scaled(settings)
    return settings[np.linalg.norm(X - X.mean(axis=0), axis=1).argmin()]


def _caption(title: str, factors: list[Factor], cut: Slice, center: Floats) -> str:
    held = [
        f"{factor.name} making up the total"
        if place in cut.balancing
        else f"{factor.name} = {setting(factor.decode(center[[place]])[0])}"
        for place, factor in enumerate(factors)
        if place not in cut.grids
    ]
    subject = title[0].upper() + title[1:]
    if not held:
        return f"{subject}."
    return f"{subject}, with {', '.join(held)}. Runs are marked whatever their other settings."


def _positions(factor: Factor, grid: Floats, values: Floats) -> Floats:
    """Where values lie on a factor's axis; NaN for a level that is not shown."""
    if not isinstance(factor, Category):
        return values
    is_level = values[:, None] == grid
    return np.where(is_level.any(axis=1), is_level.argmax(axis=1), np.nan)


def _draw_map(
    axes: Axes, along: list[Floats], values: Floats, title: str, colors: dict[str, Any]
) -> None:
    axes.grid(False)
    mesh = axes.pcolormesh(*along, values, shading="nearest", rasterized=True, **colors)
    axes.figure.colorbar(mesh, ax=axes, label=label(title, _LONGEST_TITLE))


def _mark(axes: Axes, axis: Axis, factor: Factor, grid: Floats) -> None:
    axis.set_label_text(label(factor.name))
    if isinstance(factor, Category):
        names = [label(level, 14) for level in factor.decode(grid)]
        slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if axis is axes.xaxis else {}
        axis.set_ticks(range(len(grid)), names, fontsize=8 if len(grid) < 15 else 6, **slant)
    elif factor.is_log:
        (axes.set_xscale if axis is axes.xaxis else axes.set_yscale)("log")
    elif len(grid) <= 8:
        axis.set_ticks(grid, [f"{value:g}" for value in grid])
