"""Plots of a fitted Gaussian process. Each returns a Matplotlib figure, and opens no window.

The response goes by the name that it had in `fit`, unless `response` gives another. Of a model with
several responses, `response` names the one to plot.

Given `ax`, a plot draws on those axes and returns their figure. A plot of several panels takes a
list of axes, and by default draws as many panels as there are axes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.utils.validation import check_is_fitted

from kriglet.encoding.frames import as_frame
from kriglet.encoding.grid import Region
from kriglet.encoding.two_labels import outcome_name
from kriglet.estimators.compact import CompactModel
from kriglet.estimators.gaussian_process import GaussianProcess
from kriglet.explain.plots import bands, chances, fan, held_out, maps
from kriglet.explain.plots.backtests import backtest_chart
from kriglet.explain.plots.components import components_chart
from kriglet.explain.plots.effects import effects_chart
from kriglet.explain.plots.interaction import curves, strongest
from kriglet.explain.plots.waterfall import waterfall
from kriglet.explain.reliability import suits_bands
from kriglet.explain.variogram import variogram_of

__all__ = [
    "backtest",
    "calibration",
    "components",
    "effects",
    "explanation",
    "forecast",
    "interaction",
    "map",
    "predicted_vs_actual",
    "residuals",
    "variogram",
]

_MOST_EFFECTS = 9


def predicted_vs_actual(model: Any, response: str | None = None, *, ax: Any = None) -> Figure:
    """Each training row's held-out prediction against its response, with lone extremes marked.

    For counts and claims, the mean response against the mean prediction in bands of rows. For a
    binary response, the chances that were given to the rows of either outcome.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    response : str, optional
        What to call the response on the axes.
    """
    response, model = _one(model, response)
    summary = model.summary()
    if summary.response == "binary":
        return chances.separation(summary.residuals, response, ax)
    if suits_bands(summary.residuals, summary.response):
        return bands.actual_vs_expected(summary.residuals, response, summary.response, ax)
    return held_out.predicted_vs_actual(summary.residuals, response, ax)


def residuals(model: Any, response: str | None = None, *, ax: Any = None) -> Figure:
    """Each training row's held-out error against its prediction, with lone extremes marked.

    For counts, claims and a binary response, the mean error of rows with like predictions.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    response : str, optional
        What to call the response on the axes.
    """
    response, model = _one(model, response)
    summary = model.summary()
    if suits_bands(summary.residuals, summary.response):
        return bands.residuals(summary.residuals, response, summary.response, ax)
    return held_out.residuals(summary.residuals, response, ax)


def calibration(model: Any, response: str | None = None, *, ax: Any = None) -> Figure:
    """How often the held-out intervals of each level hold the response.

    For a binary response, how often rows with like chances came out yes.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    response : str, optional
        Which response, if the model has several.
    """
    _, model = _one(model, response)
    summary = model.summary()
    if summary.response == "binary":
        return chances.calibration({"held-out rows": summary.residuals}, ax)
    return held_out.calibration({"held-out rows": summary.residuals}, ax)


def effects(
    model: Any, inputs: Sequence[str] | None = None, response: str | None = None, *, ax: Any = None
) -> Figure:
    """What each input does to the response, with a band for how well that is known.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    inputs : list of str, optional
        The columns to show; by default the nine that matter most.
    response : str, optional
        What to call the response on the axes.
    """
    response, model = _one(model, response)
    if inputs is None:
        inputs = list(
            model.summary().inputs["input"].head(_MOST_EFFECTS if ax is None else np.size(ax))
        )
    names = [inputs] if isinstance(inputs, str) else inputs
    by_input = {name: model.effect(name) for name in names}
    return effects_chart(by_input, response, model.response_kind_, ax=ax)


def interaction(
    model: Any,
    inputs: tuple[str, str] | None = None,
    response: str | None = None,
    *,
    ax: Any = None,
) -> Figure:
    """What one input does at a few values of another. Curves are parallel if their effects add.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    inputs : pair of str, optional
        The input along the axis, and the one that sets the curves; by default the two that
        interact most.
    response : str, optional
        What to call the response on the axes.
    """
    response, model = _one(model, response)
    pair = inputs or strongest(model)
    if pair is None:
        raise ValueError("an interaction needs two inputs, and the model has one")
    first, second = pair[:2]
    effect = model.effect(first, by=second)
    return curves(effect, first, second, response, model.response_kind_, ax)


def explanation(
    model: Any, row: Any, response: str | None = None, *, exposure: Any = None, ax: Any = None
) -> Figure:
    """One row's prediction as `model.explain` gives it: a baseline, and a step for each input.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    row : a table of one row, a dict, or a row of a table such as `X.iloc[0]`
        The case to explain.
    response : str, optional
        What to call the response on the axes.
    exposure : number, optional
        As in `predict`.
    """
    response, model = _one(model, response)
    if isinstance(row, pd.Series):
        row = row.to_frame().T.infer_objects()
    elif isinstance(row, np.ndarray):
        row = np.atleast_2d(row)
    if len(frame := as_frame(row)[0]) != 1:
        raise ValueError(f"an explanation is of one row, and this table has {len(frame):,}")
    parts, cells = model.explain(row, exposure).iloc[0], frame.astype(object).iloc[0]
    steps = parts.iloc[1:].set_axis(list(model.encoder_.names))[model.encoder_.in_use]
    return waterfall(parts.iloc[0], steps, cells, response, model.response_kind_, ax)


def forecast(
    model: Any,
    periods: int | pd.DataFrame,
    series: Any = None,
    response: str | None = None,
    *,
    exposure: Any = None,
    ax: Any = None,
) -> Figure:
    """A fan chart: the latest data, and the forecast with its 50%, 80% and 95% intervals.

    For a binary response the bands are of its chance.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model that has a time.
    periods : int or DataFrame
        How far to forecast; or a table from `model.future`, with the inputs that you know set.
    series : list of labels, optional
        Those of a panel to show; by default the nine largest. Where several columns name a
        series, each is a tuple.
    response : str, optional
        What to call the response on the axes. Unless it names one of several, all are drawn.
    exposure : float or array, optional
        That of each row to forecast. By default it is the table's column, or its series' mean.
    """
    return fan.fan_chart(_each(model, response), periods, series, exposure, ax)


def components(
    model: Any,
    periods: int | pd.DataFrame = 1,
    series: Any = None,
    response: str | None = None,
    *,
    exposure: Any = None,
    ax: Any = None,
) -> Figure:
    """One series' trend among its data, and under it each of the other `model.components`.

    The forecast is shaded. A season with many cycles is shown over its last three.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model that has a time.
    periods : int or DataFrame
        As in `forecast`.
    series : label, optional
        That of a panel to show; by default the largest. A tuple, where several columns name it.
    response : str, optional
        What to call the response on the axes.
    exposure : float or array, optional
        As in `forecast`.
    """
    response, model = _one(model, response)
    return components_chart(model, periods, series, response, exposure, ax)


def backtest(forecasts: pd.DataFrame, response: str = "response", *, ax: Any = None) -> Figure:
    """A backtest's forecasts against what happened, summed over series; and its errors by step.

    `forecasts` is the table from `kriglet.backtest`, or some of its rows, such as one series'.
    """
    names = list(getattr(forecasts, "columns", ()))
    if "origin" not in names[1:] or not len(forecasts):
        raise ValueError("forecasts must be rows of the table that kriglet.backtest returns")
    return backtest_chart(forecasts, names[names.index("origin") - 1], response, ax)


def map(
    model: Any,
    size: Any = 100,
    response: str | None = None,
    *,
    within: Any = None,
    above: float | None = None,
    crs: Any = None,
    depth: float | None = None,
    ax: Any = None,
) -> Figure:
    """Maps of the prediction and of its sd over `model.grid(size)`, with the data's places marked.

    Ground that lies far from every sample is grey. With an exposure, the maps are for the mean one.
    For a binary response the sd is of its chance.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model that has coordinates.
    size : int or data frame
        The number of places along the longer side, or a grid of your own with its covariates.
    response : str, optional
        What to call the response on the axes. Unless it names one of several, all are drawn.
    within, crs, depth : optional
        As in `GaussianProcess.grid`. The polygons are outlined and named.
    above : float, optional
        Adds a map of the chance that a sample would be over this limit.
    """
    models = _each(model, response)
    if above is not None and not np.isfinite(above):
        raise ValueError(f"above must be a finite number, not {above!r}")
    domain = next(iter(models.values())).domain_
    grid = Region(domain).grid(size, within, crs, depth)
    return maps.maps(models, grid, above, ax)


def variogram(model: Any, response: str | None = None, *, ax: Any = None) -> Figure:
    """Half the mean squared difference of two rows by their distance: the data's and the model's.

    The model's is what its kernels and noise expect of the same pairs of rows, so it counts any
    trend and other inputs, as the data's does. Both are in the response's squared units, or on the
    model's latent scale if it has transformed the response. The axis says which.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model that has coordinates.
    response : str, optional
        What to call the response on the axes.
    """
    response, model = _one(model, response)
    return maps.variogram(variogram_of(model.model_), response, ax)


def _each(model: Any, response: str | None) -> dict[str, Any]:
    """The model of each response to draw, by its label."""
    if isinstance(model, CompactModel):
        raise TypeError("a compact model only predicts; draw the model that it was made from")
    check_is_fitted(model)
    model = getattr(model, "regressor_", model)
    if not isinstance(model, GaussianProcess):
        raise TypeError(f"the plots are of a Gaussian process, not of {type(model).__name__}")
    several = model.responses_
    if response is not None and response in several:
        return {_name(several[response]): several[response]}
    return {_name(own): own for own in several.values()} or {response or _name(model): model}


def _name(model: Any) -> str:
    return outcome_name(model.response_name_, model.labels_.get(model.response_name_))


def _one(model: Any, response: str | None) -> tuple[str, Any]:
    if len(models := _each(model, response)) > 1:
        names = list(model.responses_)
        raise ValueError(f"the model has several responses; give response= one of {names}")
    return next(iter(models.items()))
