"""Plots of a fitted Gaussian process. Each returns a Matplotlib figure, and opens no window."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from kriglet.explain.plots import drawing

__all__ = ["calibration", "effects", "predicted_vs_actual", "residuals"]

_MOST_EFFECTS = 9


def predicted_vs_actual(model: Any, response: str = "response") -> Figure:
    """Each training row's held-out prediction against its response.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    response : str
        What to call the response on the axes.
    """
    return drawing.predicted_vs_actual(model.summary().residuals, response)


def residuals(model: Any, response: str = "response") -> Figure:
    """Each training row's held-out error against its prediction.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    response : str
        What to call the response on the axes.
    """
    return drawing.residuals(model.summary().residuals, response)


def calibration(model: Any) -> Figure:
    """How often the held-out intervals of each level hold the response.

    Parameters
    ----------
    model : GaussianProcess
        A fitted model.
    """
    return drawing.calibration({"held-out rows": model.summary().residuals["pit"].to_numpy()})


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
    return drawing.effects({name: model.effect(name) for name in names}, response)
