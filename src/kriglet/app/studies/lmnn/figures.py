"""The lm.nn study's plots."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kriglet.app.studies.lmnn.run import KS, LAMS, Outcome, label, pair_label
from kriglet.explain.plots import canvas
from kriglet.runtime.arrays import Floats


def error_curves(outcome: Outcome) -> Figure:
    """Both tables as a line for each λ, with the chosen pair ringed."""
    figure, panels = canvas.panels(2)
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(LAMS)))
    tables = {"cross-validation RMSE": outcome.cv_rmse, "test RMSE": outcome.test_rmse}
    for axes, (measure, rmse) in zip(panels, tables.items(), strict=True):
        for column, colour in zip(rmse.T, colours, strict=True):
            axes.plot(column, marker=".", color=colour)
        axes.scatter(outcome.chosen[0], rmse[outcome.chosen], 140, "none", ec=canvas.ORANGE, lw=2)
        axes.set_xticks(range(len(KS)), map(label, KS))
        axes.set(xlabel="K", ylabel=measure)
    labels = [label(lam) for lam in LAMS]
    figure.legend(panels[0].lines, labels, title="λ", loc="outside right center", frameon=False)
    return figure


def fitted_curves(outcome: Outcome) -> Figure:
    """For a case with one input: the chosen fit, beside least squares and one neighbour."""
    figure, (axes,) = canvas.panels()
    x = outcome.case.x_train[:, 0]
    grid = np.linspace(x.min(), x.max(), 400)
    curves = [((0, -1), canvas.GREY, 0.7), ((-1, 0), canvas.BLUE, 1.2)]
    for cell, colour, width in [*curves, (outcome.chosen, canvas.ORANGE, 2)]:
        axes.plot(grid, outcome.predict(grid, cell), c=colour, lw=width, label=pair_label(cell))
    axes.scatter(x, outcome.case.y_train, 10, "black", zorder=3)
    axes.set(xlabel="x", ylabel="y")
    axes.legend(frameon=False, fontsize="small")
    return figure


def distance_shares(inputs: list[str], shares: Floats) -> Figure:
    """Each input's share of the mean squared distance between rows, before standardising."""
    figure, (axes,) = canvas.panels()
    order = np.argsort(shares)
    bars = axes.barh(range(len(inputs)), shares[order], color=canvas.BLUE)
    axes.bar_label(bars, fmt="{:.2%}", padding=3, fontsize="small")
    axes.set_yticks(range(len(inputs)), [canvas.label(inputs[place], 20) for place in order])
    axes.axvline(1 / len(inputs), color=canvas.ORANGE, label="after standardising")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="share of squared distance", xlim=(0, 1.2), xticks=np.linspace(0, 1, 5))
    axes.legend(frameon=False, loc="lower right")
    return figure
