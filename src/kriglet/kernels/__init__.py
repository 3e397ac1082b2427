"""Covariance functions. Add and multiply them, or subclass `Stationary` or `Kernel`."""

from kriglet.kernels.base import Kernel, Product, Sum
from kriglet.kernels.pairs import Pairs
from kriglet.kernels.periodic import Periodic
from kriglet.kernels.stationary import Exponential, Matern, SquaredExponential, Stationary
from kriglet.kernels.trends import Constant, Linear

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
