"""Covariance functions, and their hyperparameters."""

from kriglet.gp.kernels.base import Kernel, Product, Sum
from kriglet.gp.kernels.pairs import Pairs
from kriglet.gp.kernels.periodic import Periodic
from kriglet.gp.kernels.stationary import Exponential, Matern, SquaredExponential, Stationary
from kriglet.gp.kernels.trends import Constant, Linear

__all__ = [
    "Constant",
    "Exponential",
    "Kernel",
    "Linear",
    "Matern",
    "Pairs",
    "Periodic",
    "Product",
    "SquaredExponential",
    "Stationary",
    "Sum",
]
