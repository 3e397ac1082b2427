"""Regression on tables, with error bars that can be trusted and nothing to tune."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kriglet import kernels, lmnn, plots
    from kriglet.compact.summary import CompactSummary
    from kriglet.design import suggest
    from kriglet.estimators.classifier import GaussianProcessClassifier
    from kriglet.estimators.compact import CompactModel
    from kriglet.estimators.gaussian_process import GaussianProcess
    from kriglet.estimators.least_squares import LeastSquares
    from kriglet.estimators.ridge_neighbors import RidgeNeighbors, RidgeNeighborsCV
    from kriglet.evaluation import evaluate
    from kriglet.evaluation.backtesting import backtest
    from kriglet.explain.concerns import Concern, ExtremeWarning
    from kriglet.explain.summary import Summary
    from kriglet.gp.kernels.params import LogNormal, Param
    from kriglet.runtime.errors import ArgumentError
    from kriglet.storage import load, save

__version__ = "0.3.0"

__all__ = [
    "ArgumentError",
    "CompactModel",
    "CompactSummary",
    "Concern",
    "ExtremeWarning",
    "GaussianProcess",
    "GaussianProcessClassifier",
    "LeastSquares",
    "LogNormal",
    "Param",
    "RidgeNeighbors",
    "RidgeNeighborsCV",
    "Summary",
    "backtest",
    "evaluate",
    "kernels",
    "lmnn",
    "load",
    "plots",
    "save",
    "suggest",
]

# Names load on first use, so that `kriglet --help` does not wait for the numerical stack.
_HOMES = {
    "ArgumentError": "runtime.errors",
    "CompactModel": "estimators.compact",
    "CompactSummary": "compact.summary",
    "Concern": "explain.concerns",
    "ExtremeWarning": "explain.concerns",
    "GaussianProcess": "estimators.gaussian_process",
    "GaussianProcessClassifier": "estimators.classifier",
    "LeastSquares": "estimators.least_squares",
    "LogNormal": "gp.kernels.params",
    "Param": "gp.kernels.params",
    "RidgeNeighbors": "estimators.ridge_neighbors",
    "RidgeNeighborsCV": "estimators.ridge_neighbors",
    "Summary": "explain.summary",
    "backtest": "evaluation.backtesting",
    "evaluate": "evaluation",
    "load": "storage",
    "save": "storage",
    "suggest": "design",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"kriglet.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"kriglet.{name}")
    raise AttributeError(f"module 'kriglet' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
