"""Noise that rows with nearly the same inputs have in common."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from kriglet.gp.inputs.interface import InputTransform
from kriglet.gp.likelihoods.interface import Latent
from kriglet.model.member import Member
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

    def given(self, member: Member) -> Self:
        """For the rows that a member now learns from."""
        matrix, targets = exact_rows(member)
        return replace(self, matrix=matrix, targets=targets)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.inputs(self.matrix))


def exact_rows(member: Member) -> tuple[Floats, Floats]:
    """The inputs and the targets of its unique rows that are not EP sites."""
    unique, is_exact = member.unique, member.unique.site_variances == 0
    return member.data.matrix[unique.rows[is_exact]], unique.targets[is_exact]
