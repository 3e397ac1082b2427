"""What the estimator and the explanations ask of a fitted model."""

from collections.abc import Iterator
from typing import Protocol, Self

import numpy as np

from kriglet.distributions.predictive import Predictive
from kriglet.encoding.axes import Axes
from kriglet.gp.likelihoods.observations import Observations, Rows
from kriglet.model.dependence import Dependence
from kriglet.model.model import Model, Updater
from kriglet.model.outliers import Outliers
from kriglet.runtime.arrays import Floats, Ints


class Predictor(Protocol):
    """With `include_noise` a method describes new responses, and without it their expectation."""

    @property
    def data(self) -> Observations: ...

    @property
    def axes(self) -> Axes: ...

    @property
    def groups(self) -> Ints:
        """A label for each training row, shared by those that are held out together."""

    @property
    def kind(self) -> str:
        """The value of `response=` that names its likelihood."""

    @property
    def outliers(self) -> Outliers: ...

    @property
    def parts(self) -> tuple[Model, ...]:
        """Its models of one latent function each. The last gives the response its size."""

    def distribution(self, rows: Rows, include_noise: bool) -> Predictive: ...

    def mean(self, rows: Rows, include_noise: bool) -> Floats:
        """The distribution's mean, at less cost where it needs no variance."""

    def dependence(self, rows: Rows) -> Dependence: ...

    def held_out(self, entries: Ints) -> Predictive:
        """Some entries of its first regime's scheme."""

    def by_member(self) -> list[tuple[float, Self]]:
        """Each Gaussian process of its stack as a model by itself, after its plausibility."""

    def typical(self, matrix: Floats) -> Floats:
        """A typical response for a unit of exposure, which is quick to compute."""

    def held_out_variances(self, entries: Ints) -> tuple[float, float]:
        """The mean variance of the function, and of a response, at some held-out entries."""

    def joined(self, of_parts: list[Floats], mean: Floats) -> Floats:
        """Rows of expected responses, from those of its parts. The last row is for its `mean`."""

    def supports(self, new: Observations) -> bool:
        """Whether new responses are possible under the kind and the scale that were chosen."""

    def extended(self, data: Observations, groups: Ints, update: Updater) -> "Predictor":
        """With each part updated by its share of `data`: the model's own rows, then new ones."""

    def describe(self) -> Iterator[str]:
        """Sentences on how it takes the response."""


def held_out_rmse(model: Predictor, rows: Ints, predicted: Floats, optimism: float) -> float:
    """Over the rows that are neither censored nor dropped. All but outliers shaped the tuning."""
    data, is_outlier = model.data, np.isin(rows, model.outliers.rows)
    errors = np.where(is_outlier, 1.0, optimism) * (data.y[rows] - predicted)
    is_counted = (data.side[rows] == 0) & (~is_outlier | bool(model.outliers.chance))
    errors, weights = errors[is_counted], data.weight[rows][is_counted]
    return float(np.sqrt(weights @ errors**2 / (weights.sum() or 1.0)))
