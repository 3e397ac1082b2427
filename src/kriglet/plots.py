"""Plots of a fitted Gaussian process. Each returns a Matplotlib figure, and opens no window."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from kriglet.explain.plots import chances, drawing
from kriglet.explain.plots.interaction import curves, strongest

__all__ = ["calibration", "effects", "interaction", "predicted_vs_actual", "residuals"]

_MOST_EFFECTS = 9


def predicted_vs_actual(model: Any, response: str = "response") -> Figure:
    """Each training row's held-out prediction against its response, with lone extremes marked.

    For a binary response, the chances that were given to the rows of either outcome.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    response : str
        What to call the response on the axes.
    """
    summary = model.summary()
    draw = chances.separation if summary.response == "binary" else drawing.predicted_vs_actual
    return draw(summary.residuals, response)


def residuals(model: Any, response: str = "response") -> Figure:
    """Each training row's held-out error against its prediction, with lone extremes marked.

    For a binary response, the mean error of rows with like chances.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    response : str
        What to call the response on the axes.
    """
    summary = model.summary()
    draw = chances.residuals if summary.response == "binary" else drawing.residuals
    return draw(summary.residuals, response)


def calibration(model: Any) -> Figure:
    """How often the held-out intervals of each level hold the response.

    For a binary response, how often rows with like chances came out yes.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    """
    summary = model.summary()
    if summary.response == "binary":
        return chances.calibration({"held-out rows": summary.residuals})
    return drawing.calibration({"held-out rows": summary.residuals["pit"].to_numpy()})


def effects(model: Any, inputs: Sequence[str] | None = None, response: str = "response") -> Figure:
    """What each input does to the response, with a band for how well that is known.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    inputs : list of str, optional
        The columns to show; by default the nine that matter most.
    response : str
        What to call the response on the axes.
    """
    if inputs is None:
        inputs = list(model.summary().inputs["input"].head(_MOST_EFFECTS))
    names = [inputs] if isinstance(inputs, str) else inputs
    by_input = {name: model.effect(name) for name in names}
    return drawing.effects(by_input, response, model.model_.kind)


def interaction(
    model: Any, inputs: tuple[str, str] | None = None, response: str = "response"
) -> Figure:
    """What one input does at a few values of another. Curves are parallel if their effects add.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    inputs : pair of str, optional
        The input along the axis, and the one that sets the curves; by default the two that
        interact most.
    response : str
        What to call the response on the axes.
    """
    pair = inputs or strongest(model)
    if pair is None:
        raise ValueError("an interaction needs two inputs, and the model has one")
    first, second = pair[:2]
    effect = model.effect(first, by=second)
    return curves(effect, first, second, response, model.model_.kind)
