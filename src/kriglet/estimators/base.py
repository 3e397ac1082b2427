"""What every kriglet estimator offers, given its predictive distribution for encoded rows."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kriglet.distributions.predictive import Predictive
from kriglet.encoding.encoder import Settled, TableEncoder
from kriglet.encoding.frames import as_frame, is_plain_array
from kriglet.encoding.novelty import NoveltyDetector, OutlineDetector
from kriglet.estimators.validation import check_numbers, check_response
from kriglet.runtime import cluster
from kriglet.runtime.arrays import Floats, blocks
from kriglet.runtime.parallel import distribute

Result = TypeVar("Result")

_BLOCK_ROWS = 10_000


class TableRegressor(RegressorMixin, BaseEstimator):
    """A regressor that takes a table as it is, and predicts a distribution for each row.

    A subclass calls `_forget_fit` and `_learn_table` in `fit`, and implements `_distribution`. Its
    `options`, such as `include_noise`, are accepted by every predicting method; arrays hold one
    value a row.
    """

    __metadata_request__predict = {"return_std": True}  # noqa: RUF012

    categorical: Any
    novelty_: NoveltyDetector | OutlineDetector

    def predict(self, X: Any, return_std: bool = False, **options: Any) -> Any:
        """The mean of each row's predictive distribution, and its sd if `return_std`.

        A Dask data frame gives lazy Dask series with the same partitions.
        """
        if cluster.is_dask_frame(X):
            names = ["prediction", "sd"] if return_std else ["prediction"]
            return self._lazily(X, partial(self.predict, return_std=return_std, **options), names)
        if not return_std:
            return np.concatenate(self._map_blocks(X, _whole, options, "_mean"))
        return _pair(self._map_blocks(X, _mean_and_sd, options))

    def predict_interval(
        self, X: Any, level: float = 0.95, **options: Any
    ) -> tuple[Floats, Floats]:
        """The lower and upper ends of each row's central interval, which holds `level`.

        A Dask data frame gives lazy Dask series with the same partitions.
        """
        if cluster.is_dask_frame(X):
            method = partial(self.predict_interval, level=level, **options)
            return self._lazily(X, method, ["lower", "upper"])
        return _pair(self._map_blocks(X, partial(_interval, level), options))

    def predict_distribution(self, X: Any, **options: Any) -> Predictive:
        """Each row's whole distribution: `.mean`, `.sd`, `.quantile(q)`, `.cdf(value)`."""
        return Predictive.concatenate(self._map_blocks(X, _whole, options))

    def log_density(self, X: Any, y: Any, **options: Any) -> Floats:
        """The log predictive density of each row's response, in the units of `y`."""
        y = check_response(y, len(as_frame(X)[0]))
        parts = self._map_blocks(X, partial(read_at, "log_density", [y]), options)
        return np.concatenate(parts)

    def unfamiliar(self, X: Any, return_reason: bool = False) -> Any:
        """Whether each row is unlike the training rows, judged on all inputs together.

        About one ordinary row in a hundred is marked too. An unseen category is always marked, as
        is a blank in a column that had none. With `return_reason`, a second array names the input
        most to blame, as in `"'area' is far outside the training range"`; it is `""` for the rest.
        """
        self._check_fitted()
        reasons = np.concatenate([self._reasons(block) for _, block in _table_blocks(X)])
        return (reasons != "", reasons) if return_reason else reasons != ""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the variance of `y` that the predictions explain, R²."""
        return super().score(X, check_response(y, len(as_frame(X)[0])), sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        """A fit that was refused half way has an encoder, but not what is learned last."""
        return hasattr(self, "errors_")

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():  # scikit-learn's own check is slow to pass
            check_is_fitted(self)

    def _distribution(self, matrix: Floats, **options: Any) -> Predictive:
        raise NotImplementedError

    def _mean(self, matrix: Floats, **options: Any) -> Floats:
        return self._distribution(matrix, **options).mean

    def _forget_fit(self) -> None:
        for learned in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, learned)

    def _learn_table(self, X: Any, y: Any) -> tuple[Floats, Floats]:
        """Learn the table's columns; return it encoded, with the checked response."""
        y = check_response(y, len(as_frame(X)[0]))
        matrix = self._learn_inputs(X, y)
        if not Settled.of(X):  # a command has said all this, in its own terms
            for message in self.encoder_.warnings(matrix, y):
                warnings.warn(message, stacklevel=4 if hasattr(self.fit, "__wrapped__") else 3)
        return matrix, y

    def _learn_inputs(self, X: Any, y: Floats | None = None) -> Floats:
        frame, by_name = as_frame(X)
        # A kernel of the user's is written for the columns that they gave.
        as_given = getattr(self, "kernel", None) is not None
        categorical, kept = self._named_inputs()
        self.encoder_ = TableEncoder.learn(X, categorical, y, as_given, kept)
        self.n_features_in_ = frame.shape[1]
        if by_name:
            self.feature_names_in_ = np.array(frame.columns, dtype=object)
        matrix = self.encoder_.encode(X)
        self.novelty_ = NoveltyDetector.learn(self.encoder_, matrix)
        return matrix

    def _reasons(self, X: Any) -> np.ndarray:
        return self.novelty_.reasons(self._as_tested(self._encode(X)), self.encoder_.columns)

    def _as_tested(self, matrix: Floats) -> Floats:
        """Rows as `unfamiliar` should see them, less any departure that the model was tested on."""
        return matrix

    def _named_inputs(self) -> tuple[Any, list[Any]]:
        """The columns that the arguments name as categories, and any others that they name."""
        return self.categorical, []

    def _forget_rows(self) -> None:
        """Drop the sample kept for `unfamiliar`, in a model that predicts without its rows."""
        if isinstance(self.novelty_, NoveltyDetector):
            self.novelty_ = self.novelty_.without_rows()

    def _encode(self, X: Any) -> Floats:
        self._check_fitted()
        return self.encoder_.encode(X, type(self).__name__)

    def _encode_with_options(self, X: Any) -> tuple[Floats, dict[str, Any]]:
        """With any further options of `_distribution` and `_mean` that the matrix does not show."""
        return self._encode(X), {}

    def _lazily(self, X: Any, method: partial, names: list[str]) -> Any:
        check_is_fitted(self)
        for name, value in method.keywords.items():
            if np.ndim(value):
                raise ValueError(f"{name} must be a single value when X is a Dask data frame")
        return cluster.lazy_columns(X, method, names)

    def _map_blocks(
        self,
        X: Any,
        read: Callable[[slice, Any], Result],
        options: dict[str, Any],
        method: str = "_distribution",
    ) -> list[Result]:
        """Read what `method` gives for each block in turn, so that memory does not grow with rows.

        `read` may go to another process, so it must pickle, as a lambda does not.
        """
        self._check_fitted()
        per_row = {
            name: check_numbers(name, value, len(as_frame(X)[0]))
            for name, value in options.items()
            if value is not None and np.ndim(value)
        }
        jobs = [
            (rows, block, options | {name: value[rows] for name, value in per_row.items()})
            for rows, block in _table_blocks(X)
        ]
        return distribute(_read_block, (self, method, read), jobs, "Predicting")


def read_at(method: str, values: list[Floats], rows: slice, block: Predictive) -> Floats:
    """Call a method of a block's distribution on the block's part of each of `values`."""
    return getattr(block, method)(*(each[rows] for each in values))


def _mean_and_sd(rows: slice, block: Predictive) -> tuple[Floats, Floats]:
    return block.mean, block.sd


def _interval(level: float, rows: slice, block: Predictive) -> tuple[Floats, Floats]:
    return block.interval(level)


def _whole(rows: slice, block: Result) -> Result:
    return block


def _table_blocks(X: Any) -> list[tuple[slice, Any]]:
    if is_plain_array(X):
        return [(rows, X[rows]) for rows in blocks(len(X), _BLOCK_ROWS)]
    frame, by_name = as_frame(X)
    # One array of floats would round long codes.
    table = (
        frame.iloc if by_name else frame.to_numpy(object if frame.dtypes.nunique() > 1 else None)
    )
    return [(rows, table[rows]) for rows in blocks(len(frame), _BLOCK_ROWS)]


def _read_block(
    shared: tuple[TableRegressor, str, Callable[[slice, Any], Result]],
    job: tuple[slice, Any, dict[str, Any]],
) -> Result:
    (model, method, read), (rows, block, options) = shared, job
    matrix, further = model._encode_with_options(block)
    return read(rows, getattr(model, method)(matrix, **options, **further))


def _pair(parts: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    first, second = zip(*parts, strict=True)
    return np.concatenate(first), np.concatenate(second)
