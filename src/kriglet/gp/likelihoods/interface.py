"""What every kind of response has in common."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from kriglet.distributions import student
from kriglet.distributions.predictive import Bounds, Predictive
from kriglet.distributions.transforms import Curve
from kriglet.gp.likelihoods.observations import Observations, Rows
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.runtime.arrays import Bools, Floats


class Latent(NamedTuple):
    """A belief on the latent scale: a mixture of Student-t's, by row and component.

    Attributes
    ----------
    function, total : the squared scales without and with the noise.
    known : the variance of a typical row's known measurement error.
    smoothed_variance : if set, the expected response is what it would be under this `total`.
    is_unrounded : whether the scales of a rounded response already have Sheppard's correction.
    """

    means: Floats
    function: Floats
    total: Floats
    weights: Floats = np.ones(1)
    dof: float = np.inf
    known: float = 0.0
    smoothed_variance: Floats | None = None
    is_unrounded: bool = False

    @classmethod
    def mixed(cls, parts: Sequence["Latent"]) -> "Latent":
        """An equal mixture of beliefs that differ only in their means and scales."""
        if len(parts) == 1:
            return parts[0]
        names = "means", "function", "total", "smoothed_variance"
        joined: dict[str, Any] = {
            name: np.stack([getattr(part, name) for part in parts], axis=2).reshape(len(own), -1)
            for name in names
            if (own := getattr(parts[0], name)) is not None
        }
        weights = np.repeat(parts[0].weights, len(parts)) / len(parts)
        return parts[0]._replace(**joined, weights=weights)

    def weighted(self, row_weights: Floats | None) -> "Latent":
        """With each row's noise variance divided by its weight, and its expected response kept."""
        if row_weights is None:
            return self
        smoothed = self.total if self.smoothed_variance is None else self.smoothed_variance
        total = self.function + (self.total - self.function) / row_weights[:, None]
        return self._replace(total=total, smoothed_variance=smoothed)

    @property
    def function_variance(self) -> Floats:
        """Within the components, on average."""
        return self.function @ self.weights * student.variance(self.dof)


class Likelihood(Protocol):
    """One kind of response. Methods that take no exposure work on a rate for a unit of it."""

    # Whether the latent scale has Gaussian noise of its own, to be tuned and calibrated.
    has_noise: ClassVar[bool]

    @property
    def kind(self) -> str:
        """The value of `response=` that names it."""

    @property
    def transform(self) -> Curve:
        """From a response to about its place on the latent scale."""

    @property
    def link(self) -> Curve:
        """From an expected response to the latent scale."""

    def with_link(self, link: Curve) -> Self: ...

    def linked_value(self, response: Predictive) -> Floats:
        """What the link acts on, given the response in a unit of exposure: as a rule, its mean."""

    @property
    def bounds(self) -> Bounds: ...

    @property
    def is_whole(self) -> bool: ...

    def sides(self, data: Observations) -> Floats:
        """−1 or +1 where a response only shows that the latent value lies below or above it."""

    def unique(self, data: Observations, left_out: Bools, copies_count: bool) -> UniqueRows:
        """The targets for a solver, with a first guess at any EP sites."""

    def ep_update(
        self, data: Observations, unique: UniqueRows, mean: Floats, variance: Floats
    ) -> tuple[Self, UniqueRows]:
        """One EP iteration, given the `mean` and `variance` of the cavity at each EP site."""

    def typical(self, latent: Floats) -> Floats:
        """The response that goes with a latent value."""

    def observation(self, latent: Latent, rows: Rows) -> Predictive:
        """The distribution of a new response."""

    def function(self, latent: Latent, rows: Rows) -> Predictive:
        """The distribution of the expected response."""

    def mean_at(self, values: Floats, exposure: Floats, bounds: Bounds) -> Floats:
        """The expected response whose link is `values`. Outliers may have widened its `bounds`."""

    def location_and_scale(self, latent: Latent, rows: Rows) -> tuple[Floats, Floats]:
        """A new response's location, before the link, and each component's squared latent scale."""

    def located(self, latent: Latent, rows: Rows) -> Predictive:
        """A new response, from a belief of one component that has such a location and scale."""

    def standardized(self, rates: Floats) -> Self:
        """With a latent scale on which these responses have about mean 0 and sd 1."""

    def describe(self, data: Observations) -> Iterator[str]:
        """Sentences for the summary."""
