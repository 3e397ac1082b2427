"""Ridge regression plus neighbours' residuals (lm.nn), with K and λ given or cross validated."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state

from kriglet.distributions.errors import ErrorDistribution
from kriglet.distributions.predictive import Predictive
from kriglet.encoding.design import Design
from kriglet.estimators.linear import LinearRegressor
from kriglet.linear import checks
from kriglet.linear.grid import RidgeNeighborGrid, best_pair, first_minimum
from kriglet.linear.held_out import Fold, GridErrors, random_folds
from kriglet.runtime.arrays import Bools, Floats, Ints
from kriglet.runtime.threads import serial_blas

# With more columns a tree prunes little, and comparing all pairs is quick for few rows only.
_MAX_TREE_COLUMNS, _FEW_ROWS = 20, 20_000


class _RidgeNeighborsBase(LinearRegressor):
    """Cross validate a grid of K and λ, then fit its best cell on all rows."""

    __metadata_request__fit = {"groups": True}  # noqa: RUF012

    standardize: bool
    cv: Any
    random_state: Any

    def _grid(self) -> tuple[Floats, Floats]:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit to the table `X` and the response `y`; rows of one group are held out together.

        A row counts by its `sample_weight` in the ridge part, among neighbours and in the held-out
        error. Only the ratios matter, and a weight of zero drops the row.
        """
        ks, lams = self._grid()
        matrix, y, groups, weights, is_kept = self._learn_table(X, y, groups, sample_weight)
        if len(y) < 2:
            raise ValueError("X has 1 sample, but error bars need a second row to hold out")
        with serial_blas():
            self.design_ = Design.learn(self.encoder_, matrix)
            self.design_.warn_of_pooling(self.encoder_)
            x = self.design_(matrix)
            self.scale_ = self._scales(x)
            x /= self.scale_
            folds = self._folds(x, y, groups, is_kept)
            fit = partial(RidgeNeighborGrid.fit, searched=self._searched_columns(len(y)))
            held_out = GridErrors.measure(partial(fit, ks=ks, lams=lams), x, y, folds, weights)
            self.cv_rmse_ = held_out.rmse
            self.k_, self.lam_ = best_pair(self.cv_rmse_, ks, lams)
            self.grid_ = fit(x, y, *checks.single_pair(self.k_, self.lam_), weights=weights)
            if not self.grid_.holds_rows:
                self._forget_rows()

        errors = held_out.standardized(*first_minimum(self.cv_rmse_))
        self.errors_ = ErrorDistribution.of_held_out(errors)
        path = self.grid_.path
        slopes = path.coefficients(self.grid_.lams)[:, 0]
        self.coef_, self.intercept_ = slopes / self.scale_, float(path.level - path.center @ slopes)
        return self

    def _distribution(self, matrix: Floats, weight: Floats | float) -> Predictive:
        x = self.design_(matrix) / self.scale_
        leverage = self.grid_.path.leverage(x, self.grid_.lams)
        return self.errors_.around(self.grid_.predict(x)[0, :, 0], leverage[:, 0], weight)

    def _scales(self, x: Floats) -> Floats:
        """What each column is divided by. Indicators stay 0 or 1, or rare ones would dominate."""
        scales = np.ones(x.shape[1])
        if self.standardize:
            numbers = x[:, : len(self.design_.filler.numeric)]
            varying = np.flatnonzero(np.ptp(numbers, axis=0))
            scales[varying] = numbers.std(axis=0, ddof=1)[varying]
        return scales

    def _searched_columns(self, n_rows: int) -> Ints:
        """All columns; but a large table leaves its widest categories to the ridge part alone."""
        sources = self.design_.sources
        searched = np.arange(len(sources))
        for source, _ in sorted(self.design_.levels, key=lambda pair: -len(pair[1])):
            others = searched[sources[searched] != source]
            if n_rows > _FEW_ROWS and len(searched) > _MAX_TREE_COLUMNS and len(others):
                searched = others
        return searched

    def _folds(self, x: Floats, y: Floats, groups: Ints | None, is_kept: Bools) -> list[Fold]:
        if not isinstance(self.cv, Integral):
            # A splitter may number the rows as they were given, so dropped ones keep a place.
            place = np.cumsum(is_kept) - 1
            splits = check_cv(self.cv).split(
                x[place], y[place], None if groups is None else groups[place]
            )
            folds = [tuple(place[rows][is_kept[rows]] for rows in split) for split in splits]
            return [(kept, held) for kept, held in folds if len(kept) and len(held)]
        if int(self.cv) < 2:
            raise ValueError(f"cv must be 2 or more folds, to leave rows to fit on; got {self.cv}")
        return random_folds(x, y, groups, int(self.cv), check_random_state(self.random_state))


class RidgeNeighbors(_RidgeNeighborsBase):
    """Ridge regression, plus the mean residual of the `k` nearest training rows.

    On a table of numbers the predictions are those of `kriglet.lmnn.lm_nn`. Error bars come from
    held-out residuals.

    Parameters
    ----------
    k : int or inf, default 8
        The number of neighbours. Infinity leaves ridge regression.
    lam : float, default 1.0
        The penalty on the squared slopes. Infinity leaves nearest neighbours.
    standardize : bool, default False
        Whether to divide each numeric input by its sd first.
    cv, categorical, not_missing, random_state
        As in `RidgeNeighborsCV`. Here the folds only size the error bars.

    Attributes
    ----------
    coef_, intercept_, cv_rmse_, errors_, weight_
        As in `RidgeNeighborsCV`.
    """

    def __init__(
        self,
        k: float = 8,
        lam: float = 1.0,
        *,
        standardize: bool = False,
        cv: Any = 5,
        categorical: Sequence[str | int] | None = None,
        not_missing: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.k = k
        self.lam = lam
        self.standardize = standardize
        self.cv = cv
        self.categorical = categorical
        self.not_missing = not_missing
        self.random_state = random_state

    def _grid(self) -> tuple[Floats, Floats]:
        return checks.single_pair(self.k, self.lam)


class RidgeNeighborsCV(_RidgeNeighborsBase):
    """`RidgeNeighbors` with K and λ chosen by cross validation.

    One factorisation and one neighbour search a fold serve the whole grid. On a large table about
    20,000 held-out rows are scored; every row is used in the final fit.

    Parameters
    ----------
    ks, lams : sequence of float
        The values of K and λ to try; infinity is allowed in both.
    standardize : bool, default True
        Whether to divide each numeric input by its sd first, so that units do not matter.
    cv : int or splitter, default 5
        A number of shuffled folds, which keep groups and copies of a row together; or a
        scikit-learn splitter. `KFold(s)` gives the folds of `kriglet.lmnn.lm_nn_cross_val`.
    categorical : list of str or int, optional
        Columns of numbers that are codes for categories.
    not_missing : list, optional
        Values that look like a code for missing, such as -9999 or `"9999-12-31"`, but are real.
    random_state : int, default 0
        Seeds the shuffle.

    Attributes
    ----------
    k_, lam_ : float
        The chosen pair.
    cv_rmse_ : ndarray of shape (len(ks), len(lams))
    coef_ : ndarray
        The ridge slopes in the user's units: numeric inputs, then indicators.
    intercept_ : float
    errors_ : ErrorDistribution
        The `.scale` and `.dof` of the Student-t fitted to the held-out residuals.
    weight_ : float or None
        The training rows' mean weight, which a row to predict has unless given a `sample_weight`.
    """

    def __init__(
        self,
        ks: Sequence[float] = (1, 2, 4, 8, 16, 32, 64, np.inf),
        lams: Sequence[float] = (0, 0.1, 1, 10, 100, 1000, np.inf),
        *,
        standardize: bool = True,
        cv: Any = 5,
        categorical: Sequence[str | int] | None = None,
        not_missing: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.ks = ks
        self.lams = lams
        self.standardize = standardize
        self.cv = cv
        self.categorical = categorical
        self.not_missing = not_missing
        self.random_state = random_state

    def _grid(self) -> tuple[Floats, Floats]:
        return checks.grid(self.ks, self.lams)
