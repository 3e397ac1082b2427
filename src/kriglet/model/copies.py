"""Noise that rows with nearly the same inputs have in common."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from kriglet.gp.inputs.interface import InputTransform
from kriglet.gp.likelihoods.interface import Latent
from kriglet.runtime.arrays import Floats
from kriglet.runtime.caching import Cached


@dataclass(frozen=True)
class SharedNoise(Cached):
    """A covariance of the noise: `share · (1 − (d / reach)²)²` of its variance, at a distance d.

    The reach is so short that a new row shares noise with one training row at most. Kriging then
    has a closed form, and the function beneath stays smooth.
    """

    inputs: InputTransform
    matrix: Floats
    targets: Floats
    share: float
    reach: float

    def __call__(self, matrix: Floats, latent: Latent) -> Latent:
        distance, nearest = self._tree.query(self.inputs(matrix), distance_upper_bound=self.reach)
        correlation = self.share * (1 - np.minimum(distance / self.reach, 1) ** 2) ** 2
        targets = self.targets.take(nearest, mode="clip")
        shift = correlation[:, None] * (targets[:, None] - latent.means)
        # The row may be a fresh measurement after all, and its interval must serve that too.
        return latent._replace(means=latent.means + shift, total=latent.total + shift**2)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.inputs(self.matrix))
