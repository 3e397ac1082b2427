"""What the estimator and the explanations ask of a fitted model."""

from typing import Protocol

import numpy as np

from kriglet.distributions.predictive import Predictive
from kriglet.gp.likelihoods.observations import Observations, Rows
from kriglet.model.holdout import Holdout
from kriglet.model.model import Model
from kriglet.model.outliers import Outliers
from kriglet.runtime.arrays import Floats, Ints


class Predictor(Protocol):
    """With `include_noise` a method describes new responses, and without it their expectation."""

    @property
    def data(self) -> Observations: ...

    @property
    def holdout(self) -> Holdout: ...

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

    def held_out(self, rows: Ints, holdout: Holdout) -> Predictive:
        """Some training rows, each without those that the holdout hides from it."""

    def typical(self, matrix: Floats) -> Floats:
        """A typical response for a unit of exposure, which is quick to compute."""

    def covariance(self, rows: Rows, include_noise: bool) -> Floats: ...

    def draw(self, rows: Rows, include_noise: bool, count: int, rng: np.random.Generator) -> Floats:
        """Joint draws, with a row for each row and a column for each draw."""
