"""How well the training rows near a point were predicted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kriglet.gp.solvers.metric import Metric
from kriglet.gp.solvers.neighbors import metric_of
from kriglet.gp.solvers.search import Search
from kriglet.members.member import Belief, InputMap, Member
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.caching import Cached

_NEAR, _FAR = 5, 30


@dataclass(frozen=True)
class Locality(Cached):
    """Training rows in a member's own metric, each with the size of its held-out residual."""

    inputs: InputMap
    metric: Metric
    matrix: Floats
    sizes: Floats

    @classmethod
    def of(cls, member: Member, sizes: Floats) -> "Locality":
        return cls(member.inputs, metric_of(member.process(), _FAR), member.data.matrix, sizes)

    @cached_property
    def search(self) -> Search:
        return Search(self.metric(self.inputs(self.matrix)))

    def features(self, matrix: Floats, belief: Belief) -> Floats:
        """What the calibration may use to set the scale at new rows."""
        return self._features(self.search.nearest(self.metric(self.inputs(matrix)), _FAR), belief)

    def held_out_features(self, rows: Ints, groups: Ints, belief: Belief) -> Floats:
        """The same for training rows, which see no residual of their own group."""
        return self._features(self.search.outside_group(rows, groups, _FAR), belief)

    def _features(self, near: Ints, belief: Belief) -> Floats:
        typical = self.sizes.mean() + 1e-12
        sizes = np.where(near >= 0, self.sizes[near], typical) + 0.02 * typical
        return np.column_stack(
            [
                0.5 * np.log(belief.variance + belief.noise),
                belief.mean,
                belief.mean**2,
                np.log(sizes[:, :_NEAR].mean(axis=1)),
                np.log(sizes.mean(axis=1)),
            ]
        )
