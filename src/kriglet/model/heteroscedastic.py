"""A heteroscedastic scale: error bars that follow how well the rows nearby were predicted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kriglet.gp.inputs.interface import InputTransform
from kriglet.gp.solvers.metric import Metric
from kriglet.gp.solvers.search import Search
from kriglet.model.member import Belief
from kriglet.model.schemes.interface import Scheme
from kriglet.runtime.arrays import Floats, Ints, mapped_rows
from kriglet.runtime.caching import Cached

# The sizes of the two neighbourhoods whose errors are features.
NEAR, FAR = 5, 30


def error_sizes(errors: Floats, belief: Belief, weights: Floats) -> Floats:
    """As they would be at the mean weight: `|e| √((v + σ²) / (v + σ² / w))`."""
    usual, own = belief.variance + belief.noise, belief.variance + belief.noise / weights
    return abs(errors) * np.sqrt((usual + 1e-300) / (own + 1e-300))


@dataclass(frozen=True)
class NearbyErrors(Cached):
    """Training rows in a metric, each with the size of its held-out residual."""

    inputs: InputTransform
    metric: Metric
    matrix: Floats
    sizes: Floats

    def around(self, matrix: Floats) -> Ints:
        return self._search.nearest(self.metric(self.inputs(matrix)), FAR)

    def around_held_out(self, scheme: Scheme, entries: Ints) -> Ints:
        return scheme.neighbors(self._search, entries, min(FAR, len(self.matrix)))

    def features(self, near: Ints, belief: Belief) -> Floats:
        """The log sd, the mean, its square, and the log size of the nearest 5 and 30 errors."""
        typical = self._typical_size
        sizes = np.where(near >= 0, self.sizes[near], typical) + 0.02 * typical
        log_sd = 0.5 * np.log(belief.variance + belief.noise)
        log_sizes = np.log([sizes[:, :NEAR].mean(axis=1), sizes.mean(axis=1)])
        return np.column_stack([log_sd, belief.mean, belief.mean**2, *log_sizes])

    @cached_property
    def _typical_size(self) -> float:
        return float(self.sizes.mean()) + 1e-12

    @cached_property
    def _search(self) -> Search:
        points = mapped_rows(lambda rows: self.metric(self.inputs(rows)), self.matrix)
        return Search(points, is_busy=True)


@dataclass(frozen=True)
class HeteroscedasticScale:
    """A factor `exp(slopes · (features − center))` on each row's scale.

    Features are held between `low` and `high`, so beyond the data the model's own sd governs.

    Attributes
    ----------
    includes_function : whether the function's scale gets it too, as in old files it did not.
    """

    nearby: NearbyErrors
    slopes: Floats
    center: Floats
    low: Floats
    high: Floats
    includes_function: bool = True

    def factors(self, near: Ints, belief: Belief, distances: Floats) -> Floats:
        """The nearest rows' errors have less say for a row that lies some distance beyond them."""
        features = self.nearby.features(near, belief).clip(self.low, self.high) - self.center
        features[:, -2:] /= 1 + distances[:, None]  # the two log sizes
        return np.exp(features @ self.slopes)[:, None]
