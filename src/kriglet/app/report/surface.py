"""A response as predicted over the two factors that move it most, through the best setting."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from kriglet.app.planning.output import setting
from kriglet.app.planning.plan import Plan
from kriglet.app.report.campaign_plots import add_legend
from kriglet.design import Category, Factor, Section, encoded
from kriglet.explain.plots.canvas import BLUE, GREY, ORANGE, label, panels
from kriglet.runtime.arrays import Floats


@dataclass(frozen=True)
class Surface:
    """`held` says where the other factors are."""

    figure: Figure
    held: str


def surface(plan: Plan, name: str) -> Surface:
    campaign, evidence = plan.campaign, plan.campaign.evidence
    center = encoded(evidence.factors, campaign.best if len(campaign.best) else plan.batch)[0]
    section = Section.steepest(campaign.brief, evidence, name, center)
    factors = [campaign.brief.space.factors[place] for place in section.grids]
    grids = list(section.grids.values())

    def positions(settings: Floats) -> list[Floats]:
        return list(map(_positions, factors, grids, settings.T[list(section.grids)]))

    figure, (axes,) = panels()
    results, batch = evidence.results[name], encoded(evidence.factors, plan.batch)
    runs = positions(evidence.settings[~np.isnan(results)])
    along = list(map(_positions, factors, grids, grids))
    if len(factors) == 1:
        style = "s" if isinstance(factors[0], Category) else "-"
        heights = evidence.posteriors[name].median(evidence.view(batch))
        axes.plot(*along, section.values, style, color=BLUE, label="predicted")
        axes.plot(*runs, results[~np.isnan(results)], "o", color=GREY, ms=4, label="result")
        axes.plot(*positions(batch), heights, "D", color=ORANGE, ms=4, label="next")
        axes.set_ylabel(label(name))
    else:
        _draw_map(axes, along, section.values, name)
        axes.plot(*runs, "o", color="white", mec="black", ms=3.5, mew=0.6, label="run")
        axes.plot(*positions(batch), "D", color=ORANGE, mec="white", ms=5, mew=0.6, label="next")
    for axis, factor, grid in zip((axes.xaxis, axes.yaxis), factors, grids, strict=False):
        _mark(axes, axis, factor, grid)
    add_legend(axes)
    held = [
        f"{factor.name} making up the total"
        if place in section.balancing
        else f"{factor.name} = {setting(factor.decode(center[[place]])[0])}"
        for place, factor in enumerate(evidence.factors)
        if place not in section.grids
    ]
    return Surface(figure, ", ".join(held))


def _positions(factor: Factor, grid: Floats, values: Floats) -> Floats:
    """Where values lie on a factor's axis; NaN for a level that is not shown."""
    if not isinstance(factor, Category):
        return values
    is_level = values[:, None] == grid
    return np.where(is_level.any(axis=1), is_level.argmax(axis=1), np.nan)


def _draw_map(axes: Axes, along: list[Floats], values: Floats, name: str) -> None:
    axes.grid(False)
    mesh = axes.pcolormesh(*along, values, shading="nearest", cmap="viridis", rasterized=True)
    axes.figure.colorbar(mesh, ax=axes, label=f"predicted {label(name)}")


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
