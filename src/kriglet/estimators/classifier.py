"""The Gaussian process of a binary response, under scikit-learn's contract for classifiers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from kriglet.encoding.frames import as_dense
from kriglet.encoding.two_labels import label_text
from kriglet.estimators import arguments
from kriglet.estimators.display import NotebookDisplay
from kriglet.estimators.gaussian_process import GaussianProcess
from kriglet.estimators.responses import name_of
from kriglet.explain.summary import Summary
from kriglet.gp.kernels import Kernel
from kriglet.runtime.arrays import Floats


class GaussianProcessClassifier(NotebookDisplay, ClassifierMixin, BaseEstimator):
    """Gaussian process classification of any two labels, with nothing to tune.

    It is `GaussianProcess(response="binary")`, and its arguments are that one's. For more than two
    labels, wrap it in scikit-learn's `OneVsRestClassifier`. A longer `exposure` raises the chance
    of `classes_[1]`, so with one, code the event as 1 or True.

    Attributes
    ----------
    classes_ : ndarray
        The two labels, in sorted order.
    regressor_ : GaussianProcess
        The model of the chance of `classes_[1]`. It gives that chance's interval, with
        `predict_interval(X, include_noise=False)`, and `explain`, `effect`, `compact` and the rest.
    """

    __metadata_request__fit = dict.fromkeys(("groups",), True)

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        mean: str = "constant",
        tuning: str = "likelihood",
        n_starts: int | None = None,
        n_draws: int = arguments.DRAWS,
        cv: Any = None,
        solver: str = "auto",
        n_neighbors: int | None = None,
        exposure: str | int | None = None,
        categorical: Any = None,
        not_missing: Any = None,
        time: Any = "auto",
        series: Any = "auto",
        holidays: str | None = None,
        coordinates: Any = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.kernel = kernel
        self.mean = mean
        self.tuning = tuning
        self.n_starts = n_starts
        self.n_draws = n_draws
        self.cv = cv
        self.solver = solver
        self.n_neighbors = n_neighbors
        self.exposure = exposure
        self.categorical = categorical
        self.not_missing = not_missing
        self.time = time
        self.series = series
        self.holidays = holidays
        self.coordinates = coordinates
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Learn from a table and one label a row. The rest is as in `GaussianProcess.fit`."""
        classes, codes = _two_classes(y)
        labels = pd.Categorical.from_codes(codes, pd.Index(map(label_text, classes)), ordered=True)
        regressor = GaussianProcess(response="binary", **self.get_params(deep=False))
        y = pd.Series(labels, name=name_of(y))
        self.regressor_ = regressor.fit(X, y, groups=groups, sample_weight=sample_weight)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Each row's chance of each label, in the order of `classes_`."""
        self._check_fitted()
        chance = np.asarray(self.regressor_.predict(X))
        return np.column_stack([1 - chance, chance])

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """Each row's likelier label."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def summary(self) -> Summary:
        """What was chosen, and the AUC and reliability of the held-out rows' chances."""
        self._check_fitted()
        return self.regressor_.summary()

    @property
    def n_features_in_(self) -> int:
        return self.regressor_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.regressor_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.classifier_tags.multi_class = False
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def _card(self) -> str:
        return self.regressor_._card()

    def _check_fitted(self) -> None:
        check_is_fitted(self)


def _two_classes(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The labels in sorted order, and each row's as 0 or 1."""
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    y = column_or_1d(as_dense(y), warn=True)
    if len(blank := np.flatnonzero(pd.isna(y))):
        raise ValueError(f"y contains NaN or a blank: the first is at position {blank[0]}")
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. y has {len(classes)} labels, so use "
            "OneVsRestClassifier(GaussianProcessClassifier()), from sklearn.multiclass."
        )
    if len(classes) < 2:
        raise ValueError(f"a classifier needs two classes, but y has {len(classes)} class")
    return classes, codes
