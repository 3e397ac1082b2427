"""The census study's plots. Each training set has one colour throughout."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from kriglet.app.studies.census.models import OPTIMIZED, SYMBOLS, in_study_notation
from kriglet.app.studies.census.run import Study
from kriglet.explain.plots import canvas

_COLOURS = {"train1": canvas.BLUE, "train2": canvas.ORANGE}
_INCHES_A_ROW = 0.24


def error_and_time(study: Study) -> Figure:
    """A line for each model, with its test error at the left and its time at the right."""
    keys = list(study.rows["train1"])
    figure, (errors, times) = _two_lists(keys)
    for name, rows in study.rows.items():
        places, colour = range(len(keys)), _COLOURS[name]
        errors.scatter([study.test_mse(name, key) for key in keys], places, c=colour)
        times.scatter([rows[key].seconds for key in keys], places, c=colour, label=name)
    errors.set_xlabel("test MSE")
    times.set(xlabel="seconds to fit and predict", xscale="log")
    times.legend(frameon=False)
    return figure


def starts(study: Study, keys: list[str]) -> Figure:
    """Where in ρ each start of the optimiser began and ended."""
    figure, panels = _two_lists(keys)
    for axes, (name, rows) in zip(panels, study.rows.items(), strict=True):
        for place, key in enumerate(keys):
            tuning = rows[key].model.tuning_
            for number, start in enumerate(tuning.starts):
                height = place + 0.7 * (number / len(tuning.starts) - 0.5)
                began, ended = (
                    in_study_notation(tuning.names, values)["rho"]
                    for values in (start.initial, start.final)
                )
                axes.plot([began, ended], [height, height], color=canvas.GREY, linewidth=0.4)
                axes.plot(ended, height, ".", color=_COLOURS[name], zorder=3)
        axes.set(title=name, xlabel="ρ", xscale="log")
    return figure


def posteriors(study: Study, kernel: str) -> Figure:
    """Both training sets' posterior draws, with what the optimisers chose."""
    figure, panels = canvas.panels(2)
    gamma = "gamma1" if kernel == "combined" else "gamma"
    for axes, vertical in zip(panels, ["sigma", gamma], strict=True):
        for name, rows in study.rows.items():
            posterior = rows[f"{kernel}_posterior"]
            weights, draws = posterior.model.tuning_.weights, posterior.draws
            sizes = 6 * len(weights) * weights
            axes.scatter(
                draws["rho"],
                draws[vertical],
                sizes,
                _COLOURS[name],
                alpha=0.3,
                lw=0,
                rasterized=True,
            )
            for tuning, marker in zip(OPTIMIZED, "*D", strict=True):
                chosen = rows[f"{kernel}_{tuning}"].hyperparameters
                axes.plot(
                    chosen["rho"],
                    chosen[vertical],
                    marker,
                    color=_COLOURS[name],
                    markeredgecolor="black",
                    markersize=12 if marker == "*" else 7,
                    label=f"{name}, {tuning}",
                )
        axes.set(xlabel="ρ", ylabel=SYMBOLS[vertical], xscale="log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    panels[1].set_yscale("log")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False
    )
    return figure


def disagreement(study: Study, keys: list[str]) -> Figure:
    """Each test region's prediction from one training set against that from the other."""
    figure, panels = canvas.panels(len(keys))
    for axes, key in zip(panels, keys, strict=True):
        first, second = (rows[key].predictions for rows in study.rows.values())
        axes.scatter(first, second, 6, canvas.GREY, alpha=0.4, lw=0, rasterized=True)
        axes.axline((first.mean(), first.mean()), slope=1, color="black", linewidth=0.8)
        axes.set(title=key, xlabel="log price from train1", ylabel="log price from train2")
    return figure


def _two_lists(keys: list[str]) -> tuple[Figure, list[Axes]]:
    """Two panels that share a line for each key, the first at the top."""
    figure, panels = canvas.panels(2)
    figure.set_figheight(1.8 + _INCHES_A_ROW * len(keys))
    for axes in panels:
        axes.set(yticks=range(len(keys)), yticklabels=keys, ylim=(len(keys) - 0.5, -0.5))
    panels[1].tick_params(labelleft=False)
    return figure, panels
