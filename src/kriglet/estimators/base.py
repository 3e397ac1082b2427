"""What every kriglet estimator offers, given its predictive distribution for a block of rows."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kriglet.distributions.predictive import Predictive
from kriglet.encoding.codes import refuse_codes
from kriglet.encoding.encoder import Settled, TableEncoder
from kriglet.encoding.frames import as_frame
from kriglet.estimators.blocks import in_blocks, table_blocks
from kriglet.estimators.display import NotebookDisplay, model_card
from kriglet.estimators.labels import as_numbers, labels_in
from kriglet.runtime import cluster
from kriglet.runtime.arrays import Floats


class TableRegressor(NotebookDisplay, RegressorMixin, BaseEstimator):
    """A regressor that takes a table as it is, and predicts a distribution for each row.

    A subclass's `options`, such as `include_noise`, are accepted by every predicting method; arrays
    hold one value a row.
    """

    __metadata_request__predict = {"return_std": True}  # noqa: RUF012

    not_missing: Any

    def predict(self, X: Any, return_std: bool = False, **options: Any) -> Any:
        """The mean of each row's predictive distribution, and its sd if `return_std`.

        A Dask data frame gives lazy Dask series with the same partitions.
        """
        if return_std:
            both = partial(self._read, attrgetter("mean", "sd"))
            return self._answer(both, X, options, ["prediction", "sd"])
        return self._answer(self._mean, X, options, ["prediction"])

    def predict_interval(
        self, X: Any, level: float = 0.95, **options: Any
    ) -> tuple[Floats, Floats]:
        """The lower and upper ends of each row's central interval, which holds `level`.

        A Dask data frame gives lazy Dask series with the same partitions.
        """
        ends = partial(self._read, methodcaller("interval", level))
        return self._answer(ends, X, options, ["lower", "upper"])

    def unfamiliar(self, X: Any, return_reason: bool = False) -> Any:
        """Whether each row is unlike the training rows, judged on all inputs together.

        About one ordinary row in a hundred is marked too. An unseen category is always marked, as
        is a blank in a column that had none. With `return_reason`, a second array names the input
        most to blame, as in `"'area' is far outside the training range"`; it is `""` for the rest.
        """
        self._check_fitted()
        reasons = np.concatenate([self._reasons(block) for _, block in table_blocks(X)])
        return (reasons != "", reasons) if return_reason else reasons != ""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        raise NotImplementedError

    def _read(self, read: Callable[[Predictive], Any], X: Any, **options: Any) -> Any:
        """An array, or a tuple of them, read from the distribution of a block of rows."""
        raise NotImplementedError

    def _mean(self, X: Any, **options: Any) -> Floats:
        return self._read(attrgetter("mean"), X, **options)

    def _reasons(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def _several_names(self) -> list[str]:
        """Those of the responses, if there are several."""
        return []

    def _choices(self) -> dict[str, list[str]]:
        """Sentences on what the fit chose, under a title for each response."""
        return {}

    def _card(self) -> str:
        return model_card(self, self._choices())

    def _answer(self, ask: Callable, X: Any, options: dict[str, Any], names: list[str]) -> Any:
        self._check_fitted()
        if not cluster.is_dask_frame(X):
            return in_blocks(ask, X, options)
        for name, value in options.items():
            if np.ndim(value):
                raise ValueError(f"{name} must be a single value when X is a Dask data frame")
        whole = partial(in_blocks, ask, options=options)
        return cluster.lazy_columns(X, whole, names, self._several_names())

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():  # scikit-learn's own check is slow to pass
            check_is_fitted(self)

    def _forget_fit(self) -> None:
        for learned in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, learned)

    def _learn_labels(self, y: Any) -> Any:
        """The responses, with 0 and 1 in place of any two labels, which are remembered."""
        self.labels_ = labels_in(y)
        return self._as_numbers(y)

    def _as_numbers(self, y: Any) -> Any:
        return as_numbers(y, self.labels_)

    def _refuse_codes(
        self, X: Any, name: Any, y: Floats, limits: Floats, learned: Any = ()
    ) -> None:
        """Stop at a likely code for missing in a response. A value at a limit is none."""
        if not Settled.of(X):
            measured = y[(limits[:, 0] < y) & (y < limits[:, 1])]
            owner = "y" if name is None else f"the response {name!r}"
            refuse_codes(owner, measured, self.not_missing, learned=learned)

    def _learn_columns(
        self, X: Any, responses: Sequence[Floats], categorical: Any, **options: Any
    ) -> tuple[TableEncoder, Floats]:
        """The table's encoder, and the table encoded."""
        frame, by_name = as_frame(X)
        encoder = TableEncoder.learn(X, categorical, responses, **options)
        self.n_features_in_ = frame.shape[1]
        if by_name:
            self.feature_names_in_ = np.array(frame.columns, dtype=object)
        matrix = encoder.encode(X)
        if not Settled.of(X):  # a command has said all this, in its own terms
            encoder.refuse_codes(matrix, self.not_missing)
            for message in encoder.warnings():
                warnings.warn(message, stacklevel=4)
        return encoder, matrix
