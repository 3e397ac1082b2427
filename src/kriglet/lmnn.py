"""Ridge regression plus the mean residual of the K nearest training rows (lm.nn).

These functions take numbers exactly as given. For data frames, standardising and error bars, use
`kriglet.RidgeNeighbors` and `kriglet.RidgeNeighborsCV`.
"""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kriglet.linear import checks
from kriglet.linear.grid import RidgeNeighborGrid, best_pair
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.parallel import distribute

__all__ = ["CrossValidation", "lm_nn", "lm_nn_cross_val", "lm_nn_test_err", "lm_nn_val"]


@dataclass(frozen=True)
class CrossValidation:
    """What `lm_nn_cross_val` found.

    Attributes
    ----------
    k : int or inf
        The K of the best pair: the first minimum of `rmse`, reading row by row.
    lam : float
        The λ of the best pair.
    rmse : ndarray of shape (len(ks), len(lams))
        The root of the squared errors, pooled over all rows.
    """

    k: float
    lam: float
    rmse: Floats


def lm_nn(
    x_train: ArrayLike, y_train: ArrayLike, x_test: ArrayLike, k: float, lam: float
) -> Floats:
    """Predict by ridge regression, plus the mean residual of the `k` nearest training rows.

    Parameters
    ----------
    x_train : array-like of shape (n, p), or (n,) for one input
    y_train : array-like of shape (n,)
    x_test : array-like of shape (m, p), or (m,) for one input
    k : int or inf
        The number of neighbours, in Euclidean distance; of equally distant rows the one with the
        lowest index wins. From n up it means all rows, which leaves ridge regression.
    lam : float
        The penalty λ on the squared slopes. Zero is least squares; infinity leaves plain nearest
        neighbours.

    Returns
    -------
    ndarray of shape (m,)
    """
    x, y = _training_rows(x_train, y_train)
    queries = checks.inputs(x_test, "x_test", like=x)
    return RidgeNeighborGrid.fit(x, y, *checks.single_pair(k, lam)).predict(queries)[0, :, 0]


def lm_nn_val(
    x_train: ArrayLike, y_train: ArrayLike, val_index: ArrayLike, ks: ArrayLike, lams: ArrayLike
) -> Floats:
    """Mean squared error on the rows `val_index`, fitted on the other rows.

    Parameters
    ----------
    x_train, y_train : array-like
        As in `lm_nn`.
    val_index : array-like of int or bool
        The rows to hold out: positions from 0, or a mask with one value a row.
    ks, lams : array-like
        The values of K and λ to try.

    Returns
    -------
    ndarray of shape (len(ks), len(lams))
    """
    x, y = _training_rows(x_train, y_train)
    held_out = checks.held_out_rows(val_index, "val_index", len(x))
    kept = np.delete(np.arange(len(x)), held_out)
    grid = RidgeNeighborGrid.fit(x[kept], y[kept], *checks.grid(ks, lams))
    return grid.squared_error(x[held_out], y[held_out])


def lm_nn_cross_val(
    x_train: ArrayLike,
    y_train: ArrayLike,
    s: int,
    ks: ArrayLike,
    lams: ArrayLike,
    *,
    verbose: bool = True,
) -> CrossValidation:
    """Choose K and λ by `s`-fold cross validation, and print the table of RMSE.

    Parameters
    ----------
    x_train, y_train : array-like
        As in `lm_nn`.
    s : int
        The number of folds, from 2 to n. They are consecutive blocks of rows, as equal as
        possible, the larger ones first; shuffle sorted data beforehand.
    ks, lams : array-like
        The values of K and λ to try.
    verbose : bool
        Whether to print the table.

    Returns
    -------
    CrossValidation
    """
    x, y = _training_rows(x_train, y_train)
    ks, lams = checks.grid(ks, lams)
    folds = _consecutive_folds(len(x), s)
    errors = distribute(_fold_error, (x, y, ks, lams), folds, "Cross validating lm.nn")
    rmse = np.sqrt(np.average(errors, axis=0, weights=[len(fold) for fold in folds]))
    if verbose:
        _print_table("Cross-validation RMSE", rmse, ks, lams)
    return CrossValidation(*best_pair(rmse, ks, lams), rmse)


def lm_nn_test_err(
    x_train: ArrayLike,
    y_train: ArrayLike,
    x_test: ArrayLike,
    y_test: ArrayLike,
    ks: ArrayLike,
    lams: ArrayLike,
    *,
    verbose: bool = True,
) -> Floats:
    """RMSE on the test rows for every K and λ; prints that table too.

    Parameters
    ----------
    x_train, y_train, x_test : array-like
        As in `lm_nn`.
    y_test : array-like of shape (m,)
    ks, lams : array-like
        The values of K and λ to try.
    verbose : bool
        Whether to print the table.

    Returns
    -------
    ndarray of shape (len(ks), len(lams))
    """
    x, y = _training_rows(x_train, y_train)
    queries = checks.inputs(x_test, "x_test", like=x)
    answers = checks.responses(y_test, "y_test", like=queries)
    ks, lams = checks.grid(ks, lams)
    rmse = np.sqrt(RidgeNeighborGrid.fit(x, y, ks, lams).squared_error(queries, answers))
    if verbose:
        _print_table("Test RMSE", rmse, ks, lams)
    return rmse


def _training_rows(x_train: ArrayLike, y_train: ArrayLike) -> tuple[Floats, Floats]:
    x = checks.inputs(x_train, "x_train")
    return x, checks.responses(y_train, "y_train", like=x)


def _consecutive_folds(n_rows: int, s: int) -> list[Ints]:
    if not (isinstance(s, Integral) and 2 <= s <= n_rows):
        reason = ", which leaves no row to fit on" if s == 1 else ""
        raise ValueError(
            f"s must be a whole number of folds from 2 to the {n_rows} rows; got {s!r}{reason}"
        )
    return np.array_split(np.arange(n_rows), s)


def _fold_error(problem: tuple[Floats, Floats, Floats, Floats], fold: Ints) -> Floats:
    x, y, ks, lams = problem
    return lm_nn_val(x, y, fold, ks, lams)


def _print_table(title: str, rmse: Floats, ks: Floats, lams: Floats) -> None:
    table = pd.DataFrame(rmse, [f"K={k:g}" for k in ks], [f"lam={lam:g}" for lam in lams])
    print(title, table.to_string(float_format="{:#.5g}".format), sep="\n")
