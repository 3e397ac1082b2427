"""What every kriglet estimator adds to predicting: scikit-learn's contract, and its columns."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kriglet.encoding.codes import refuse_codes
from kriglet.encoding.encoder import Settled, TableEncoder
from kriglet.encoding.frames import as_frame
from kriglet.estimators.display import NotebookDisplay, model_card
from kriglet.estimators.labels import as_numbers, labels_in
from kriglet.estimators.predicting import TablePredictor
from kriglet.runtime.arrays import Floats


class TableRegressor(TablePredictor, NotebookDisplay, RegressorMixin, BaseEstimator):
    """A regressor that takes a table as it is, and predicts a distribution for each row."""

    __metadata_request__predict = {"return_std": True}  # noqa: RUF012

    not_missing: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        raise NotImplementedError

    def _choices(self) -> dict[str, list[str]]:
        """Sentences on what the fit chose, under a title for each response."""
        return {}

    def _card(self) -> str:
        return model_card(self, self._choices())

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
        self, X: Any, responses: dict[Any, Floats], categorical: Any, **options: Any
    ) -> tuple[TableEncoder, Floats]:
        """The table's encoder, and the table encoded."""
        frame, by_name = as_frame(X)
        encoder = TableEncoder.learn(X, categorical, list(responses.values()), **options)
        self.n_features_in_ = frame.shape[1]
        if by_name:
            self.feature_names_in_ = np.array(frame.columns, dtype=object)
        matrix = encoder.encode(X)
        if not Settled.of(X):  # a command has said all this, in its own terms
            encoder.refuse_codes(matrix, self.not_missing)
            for message in *encoder.warnings(), *_leaks(encoder, matrix, responses):
                warnings.warn(message, stacklevel=4)
        return encoder, matrix


def _leaks(encoder: TableEncoder, matrix: Floats, responses: dict[Any, Floats]) -> list[str]:
    """A warning for each response that was left among the inputs."""
    return [
        f"X holds the response, {name!r}, so the results flatter. Drop that column from X."
        for name, cells in zip(encoder.in_use, matrix.T, strict=True)
        if name in responses and np.array_equal(cells, responses[name], equal_nan=True)
    ]
