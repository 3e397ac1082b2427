"""Covariance functions. Add and multiply them, or subclass `Stationary` or `Kernel`."""

from kriglet.gp.kernels import (
    Constant,
    Exponential,
    Kernel,
    Linear,
    Matern,
    Pairs,
    Periodic,
    Product,
    SquaredExponential,
    Stationary,
    Sum,
)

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
