"""Check the arguments of lm.nn, with errors that name the argument at fault."""

import numpy as np
from numpy.typing import ArrayLike

from kriglet.runtime.arrays import Floats, Ints


def grid(ks: ArrayLike, lams: ArrayLike) -> tuple[Floats, Floats]:
    """Values of K and of λ, both as floats since infinity is one of them."""
    return _neighbor_counts(ks, "ks"), _penalties(lams, "lams")


def single_pair(k: float, lam: float) -> tuple[Floats, Floats]:
    """One K and one λ, as a grid of one cell."""
    for name, value in [("k", k), ("lam", lam)]:
        if np.ndim(value):
            raise ValueError(f"{name} must be a single number; got {value!r}")
    return _neighbor_counts(k, "k"), _penalties(lam, "lam")


def inputs(values: ArrayLike, name: str, *, like: Floats | None = None) -> Floats:
    """A matrix of finite numbers with the columns of `like`. A vector is one column."""
    x = _finite(values, name)
    if x.ndim == 1:
        x = x[:, None]
    if x.ndim != 2 or not x.shape[1]:
        raise ValueError(f"{name} must have rows and columns; got shape {x.shape}")
    if like is not None and x.shape[1] != like.shape[1]:
        raise ValueError(f"{name} has {x.shape[1]} columns, but x_train has {like.shape[1]}")
    return x


def responses(values: ArrayLike, name: str, *, like: Floats) -> Floats:
    """A vector of finite numbers, one for each row of `like`."""
    y = _finite(values, name)
    if y.shape[1:] not in [(), (1,)]:
        raise ValueError(f"{name} must be a single column; got shape {y.shape}")
    if len(y) != len(like):
        raise ValueError(f"{name} has {len(y)} values for {len(like)} rows of inputs")
    return y.ravel()


def held_out_rows(values: ArrayLike, name: str, n_rows: int) -> Ints:
    """Positions of some but not all of the rows, from positions or a mask."""
    rows = np.atleast_1d(values)
    if rows.dtype == bool and rows.shape == (n_rows,):
        rows = np.flatnonzero(rows)
    if not rows.size:
        raise ValueError(f"{name} holds out no rows")
    if rows.ndim > 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows:
        raise ValueError(
            f"{name} must be row positions from 0 to {n_rows - 1}, or a mask of {n_rows} booleans"
        )
    if np.count_nonzero(np.bincount(rows)) == n_rows:
        raise ValueError(f"{name} holds out every row, which leaves no row to fit on")
    return rows


def _neighbor_counts(values: ArrayLike, name: str) -> Floats:
    ks = _settings(values, name)
    if (wrong := ks[~((ks >= 1) & (ks == np.floor(ks)))]).size:
        raise ValueError(f"{name} must be a whole number from 1 up, or infinity; got {wrong[0]:g}")
    return ks


def _penalties(values: ArrayLike, name: str) -> Floats:
    lams = _settings(values, name)
    if (wrong := lams[~(lams >= 0)]).size:
        raise ValueError(f"{name} must be zero, positive or infinity; got {wrong[0]:g}")
    return lams


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        return np.atleast_1d(np.asarray(values, dtype=float))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers only: {error}") from error


def _settings(values: ArrayLike, name: str) -> Floats:
    settings = _numbers(values, name)
    if settings.ndim > 1 or not settings.size:
        raise ValueError(f"{name} must be a list of one or more numbers")
    return settings


def _finite(values: ArrayLike, name: str) -> Floats:
    array = _numbers(values, name)
    if not len(array):
        raise ValueError(f"{name} has no rows")
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(array))[0, 0]
        raise ValueError(f"{name} contains NaN or infinity, first in row {row}")
    return array
