"""Plots of a fitted Gaussian process. Each returns a Matplotlib figure, and opens no window.

The response goes by the name that it had in `fit`, unless `response` gives another. Of a model with
several responses, `response` names the one to plot.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from sklearn.utils.validation import check_is_fitted

from kriglet.explain.plots import chances, drawing, fan, maps
from kriglet.explain.plots.interaction import curves, strongest
from kriglet.explain.variogram import variogram_of

__all__ = [
    "calibration",
    "effects",
    "forecast",
    "interaction",
    "map",
    "predicted_vs_actual",
    "residuals",
    "variogram",
]

_MOST_EFFECTS = 9


def predicted_vs_actual(model: Any, response: str | None = None) -> Figure:
    """Each training row's held-out prediction against its response, with lone extremes marked.

    For a binary response, the chances that were given to the rows of either outcome.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    response : str, optional
        What to call the response on the axes.
    """
    response, model = _one(model, response)
    summary = model.summary()
    draw = chances.separation if summary.response == "binary" else drawing.predicted_vs_actual
    return draw(summary.residuals, response)


def residuals(model: Any, response: str | None = None) -> Figure:
    """Each training row's held-out error against its prediction, with lone extremes marked.

    For a binary response, the mean error of rows with like chances.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    response : str, optional
        What to call the response on the axes.
    """
    response, model = _one(model, response)
    summary = model.summary()
    draw = chances.residuals if summary.response == "binary" else drawing.residuals
    return draw(summary.residuals, response)


def calibration(model: Any, response: str | None = None) -> Figure:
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
        return chances.calibration({"held-out rows": summary.residuals})
    return drawing.calibration({"held-out rows": summary.residuals["pit"].to_numpy()})


def effects(model: Any, inputs: Sequence[str] | None = None, response: str | None = None) -> Figure:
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
        inputs = list(model.summary().inputs["input"].head(_MOST_EFFECTS))
    names = [inputs] if isinstance(inputs, str) else inputs
    by_input = {name: model.effect(name) for name in names}
    return drawing.effects(by_input, response, model.model_.kind)


def interaction(
    model: Any, inputs: tuple[str, str] | None = None, response: str | None = None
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
    return curves(effect, first, second, response, model.model_.kind)


def forecast(
    model: Any, periods: int | pd.DataFrame, series: Any = None, response: str | None = None
) -> Figure:
    """A fan chart: the latest data, and the forecast with its 50%, 80% and 95% intervals.

    With an exposure, both are for the mean one. For a binary response the bands are of its chance.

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
    """
    return fan.fan_chart(_each(model, response), periods, series)


def map(model: Any, size: int = 100, response: str | None = None) -> Figure:
    """Maps of the prediction and of its sd over `model.grid(size)`, with the data's places marked.

    With an exposure, both are for the mean one. For a binary response the sd is of its chance.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model that has coordinates.
    size : int
        The number of places along the longer side.
    response : str, optional
        What to call the response on the axes. Unless it names one of several, all are drawn.
    """
    return maps.maps(_each(model, response), size)


def variogram(model: Any, response: str | None = None) -> Figure:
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
    return maps.variogram(variogram_of(model.model_), response)


def _each(model: Any, response: str | None) -> dict[str, Any]:
    """The model of each response to draw, by its label."""
    check_is_fitted(model)
    several = model.responses_
    if response is not None and response in several:
        return {response: several[response]}
    return several or {response or model.response_name_ or "response": model}


def _one(model: Any, response: str | None) -> tuple[str, Any]:
    if len(models := _each(model, response)) > 1:
        raise ValueError(f"the model has several responses; give response= one of {list(models)}")
    return next(iter(models.items()))
