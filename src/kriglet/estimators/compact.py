"""A model that holds no training row. Nothing here may import scikit-learn or Numba."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kriglet.compact.student import AnyStudent
from kriglet.compact.summary import CompactSummary
from kriglet.distributions.predictive import Predictive
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.novelty import OutlineDetector
from kriglet.estimators.by_response import ByResponse
from kriglet.estimators.new_rows import new_rows
from kriglet.estimators.predicting import OutputsPredictor
from kriglet.gp.likelihoods.observations import Rows
from kriglet.runtime.arrays import Floats

_OWNER = "the compact model"
_OF_THE_FULL_MODEL = {
    "it holds no training row": ("similar", "update", "fit", "compact", "future", "grid"),
    "it predicts each row by itself": ("sample_y", "predict_total"),
    "it only predicts": ("explain", "effect", "components", "sensitivity", "interactions"),
}


@dataclass(frozen=True, eq=False)
class CompactOutput:
    """One response's student. `exposure` and `weight` are its units, as in `Output`."""

    encoder: TableEncoder
    model: AnyStudent
    exposure: float | None
    weight: float | None
    summary: CompactSummary

    def distribution(self, X: Any, include_noise: bool = True, **given: Any) -> Predictive:
        return self.model.distribution(self._rows(X, include_noise, **given), include_noise)

    def mean(self, X: Any, include_noise: bool = True, **given: Any) -> Floats:
        return self.model.mean(self._rows(X, include_noise, **given), include_noise)

    def _rows(self, X: Any, include_noise: bool, **given: Any) -> Rows:
        return new_rows(self, X, self.encoder.encode(X, _OWNER), include_noise, **given)


@dataclass(frozen=True, eq=False, repr=False)
class CompactModel(OutputsPredictor[ByResponse[CompactOutput]]):
    """What `GaussianProcess.compact` returns: a small network that predicts as that model does.

    It has `predict`, `predict_interval`, `predict_distribution` and `unfamiliar`, for the same
    tables and with the same `include_noise`, `noise_sd`, `exposure` and `sample_weight`. `save`,
    `load` and `evaluate` take it. What needs the training rows, or rows' covariances, it refuses.

    Its attributes are those of the same name in `GaussianProcess`.
    """

    outputs_: ByResponse[CompactOutput]
    novelty_: OutlineDetector
    n_features_in_: int
    labels_: dict[Any, tuple[str, str]]
    exposure_name_: str | None
    censoring: tuple[float | None, float | None] | None

    def predict(
        self, X: Any, return_std: bool = False, return_cov: bool = False, **options: Any
    ) -> Any:
        """The expected response of each row, and its sd if `return_std`."""
        if return_cov:
            raise ValueError(_lack("return_cov", "it predicts each row by itself"))
        return super().predict(X, return_std, **options)

    def summary(self) -> CompactSummary:
        """What it lost against the full model, on rows that it was not fitted to."""
        return self.outputs_.each(lambda output: output.summary)

    @property
    def encoder_(self) -> TableEncoder:
        return self.outputs_.first.encoder

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self.encoder_.by_name:
            raise AttributeError("feature_names_in_")
        return np.array(self.encoder_.names[: self.n_features_in_], dtype=object)

    @property
    def n_samples_fit_(self) -> int:
        return max(output.summary.rows for output in self.outputs_.by_name.values())

    @property
    def responses_(self) -> dict[str, Self]:
        by_name = self.outputs_.by_name
        return {
            n: replace(self, outputs_=ByResponse({n: by_name[n]})) for n in self._several_names()
        }

    def __getattr__(self, name: str) -> Any:
        for reason, names in _OF_THE_FULL_MODEL.items():
            if name in names:
                raise AttributeError(_lack(name, reason))
        raise AttributeError(f"'CompactModel' object has no attribute {name!r}")

    def __repr__(self) -> str:
        return f"CompactModel(inputs={len(self.encoder_.columns)}, rows={self.n_samples_fit_})"

    def _repr_html_(self) -> str:
        return "".join(own.summary._repr_html_() for own in self.outputs_.by_name.values())

    def _reasons(self, X: Any) -> np.ndarray:
        return self.novelty_.reasons(self.encoder_.encode(X, _OWNER), self.encoder_.columns)


def _lack(name: str, reason: str) -> str:
    return f"a compact model has no {name}, since {reason}; ask the model that it was made from"
