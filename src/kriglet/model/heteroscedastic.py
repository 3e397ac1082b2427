"""Error bars that follow how well the training rows nearby were predicted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kriglet.gp.inputs.interface import InputTransform
from kriglet.gp.solvers.metric import Metric
from kriglet.gp.solvers.search import Search
from kriglet.model.holdout import Holdout
from kriglet.model.member import Belief
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.caching import Cached

NEAR, FAR = 5, 30


@dataclass(frozen=True)
class NearbyErrors(Cached):
    """Training rows in a metric, each with the size of its held-out residual."""

    inputs: InputTransform
    metric: Metric
    matrix: Floats
    sizes: Floats

    def around(self, matrix: Floats) -> Ints:
        return self._search.nearest(self.metric(self.inputs(matrix)), FAR)

    def around_held_out(self, rows: Ints, holdout: Holdout) -> Ints:
        """The nearest rows that some training rows may see; −1 where there are too few."""
        return self._search.outside_group(rows, holdout.labels, FAR)

    def features(self, near: Ints, belief: Belief) -> Floats:
        """What the size of a row's error may depend on, given the rows around it."""
        typical = self.sizes.mean() + 1e-12
        sizes = np.where(near >= 0, self.sizes[near], typical) + 0.02 * typical
        return np.column_stack(
            [
                0.5 * np.log(belief.variance + belief.noise),
                belief.mean,
                belief.mean**2,
                np.log(sizes[:, :NEAR].mean(axis=1)),
                np.log(sizes.mean(axis=1)),
            ]
        )

    @cached_property
    def _search(self) -> Search:
        return Search(self.metric(self.inputs(self.matrix)), is_busy=True)


@dataclass(frozen=True)
class HeteroscedasticScale:
    """A factor `exp(slopes · (features − center))` on each row's scale.

    Features are held between `low` and `high`, so beyond the data the model's own sd governs.
    """

    nearby: NearbyErrors
    slopes: Floats
    center: Floats
    low: Floats
    high: Floats
    includes_function: bool = True

    def factors(self, near: Ints, belief: Belief, steps: Floats | None = None) -> Floats:
        """The nearest rows' errors have less say for a row that lies some `steps` beyond them."""
        features = np.clip(self.nearby.features(near, belief), self.low, self.high) - self.center
        if steps is not None:
            features[:, -2:] /= 1 + steps[:, None]
        return np.exp(features @ self.slopes)[:, None]
