"""What every kriglet estimator offers, given its predictive distribution for encoded rows."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kriglet.distributions.predictive import Predictive
from kriglet.encoding.encoder import TableEncoder, as_frame
from kriglet.estimators.validation import check_numbers, check_response
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats, blocks

Result = TypeVar("Result")

_BLOCK_ROWS = 10_000


class TableRegressor(RegressorMixin, BaseEstimator):
    """A regressor that takes a table as it is, and predicts a distribution for each row.

    A subclass calls `_learn_table` in `fit`, and implements `_distribution`. Its `options`, such
    as `include_noise`, are accepted by every predicting method; arrays hold one value a row.
    """

    __metadata_request__predict = {"return_std": True}  # noqa: RUF012

    categorical: Any

    def predict(self, X: Any, return_std: bool = False, **options: Any) -> Any:
        """The mean of each row's predictive distribution, and its sd if `return_std`."""
        if not return_std:
            return np.concatenate(self._map_blocks(X, lambda rows, each: each.mean, options))
        return _pair(self._map_blocks(X, lambda rows, each: (each.mean, each.sd), options))

    def predict_interval(
        self, X: Any, level: float = 0.95, **options: Any
    ) -> tuple[Floats, Floats]:
        """The lower and upper ends of each row's central interval, which holds `level`."""
        return _pair(self._map_blocks(X, lambda rows, each: each.interval(level), options))

    def predict_distribution(self, X: Any, **options: Any) -> Predictive:
        """Each row's whole distribution: `.mean`, `.sd`, `.quantile(q)`, `.cdf(value)`."""
        return Predictive.concatenate(self._map_blocks(X, lambda rows, each: each, options))

    def log_density(self, X: Any, y: Any, **options: Any) -> Floats:
        """The log predictive density of each row's response, in the units of `y`."""
        y = check_response(y, len(as_frame(X)[0]))
        parts = self._map_blocks(X, lambda rows, each: each.log_density(y[rows]), options)
        return np.concatenate(parts)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _distribution(self, matrix: Floats, **options: Any) -> Predictive:
        raise NotImplementedError

    def _learn_table(self, X: Any, y: Any) -> tuple[Floats, Floats]:
        """Learn the table's columns; return it encoded, with the checked response."""
        self.encoder_ = TableEncoder.learn(X, self.categorical)
        self.n_features_in_ = len(self.encoder_.names)
        vars(self).pop("feature_names_in_", None)
        if self.encoder_.by_name:
            self.feature_names_in_ = np.array(self.encoder_.names, dtype=object)
        matrix = self.encoder_.encode(X)
        return matrix, check_response(y, len(matrix))

    def _encode(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.encoder_.encode(X, type(self).__name__)

    def _encoded_blocks(self, X: Any) -> Iterator[tuple[slice, Floats]]:
        frame, by_name = as_frame(X)
        if not by_name:
            frame = frame.set_axis(range(frame.shape[1]), axis=1)
        pieces = blocks(len(frame), _BLOCK_ROWS)
        with progress.task("Predicting", len(pieces)) as advance:
            for rows in pieces:
                yield rows, self._encode(frame.iloc[rows])
                advance()

    def _map_blocks(
        self, X: Any, read: Callable[[slice, Predictive], Result], options: dict[str, Any]
    ) -> list[Result]:
        """Read each block's distribution in turn, so that memory does not grow with the rows."""
        check_is_fitted(self)
        per_row = {
            name: check_numbers(name, value, len(as_frame(X)[0]))
            for name, value in options.items()
            if np.ndim(value)
        }
        results = []
        for rows, matrix in self._encoded_blocks(X):
            chosen = options | {name: value[rows] for name, value in per_row.items()}
            results.append(read(rows, self._distribution(matrix, **chosen)))
        return results


def _pair(parts: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    first, second = zip(*parts, strict=True)
    return np.concatenate(first), np.concatenate(second)
