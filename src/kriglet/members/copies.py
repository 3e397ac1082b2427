"""New rows whose inputs are exactly those of a training row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kriglet.members.member import Member
from kriglet.observations.dataset import hash_rows
from kriglet.runtime.arrays import Floats

# Repeated inputs that a table needs before their habit is half believed.
_SCEPTICISM = 10


@dataclass(frozen=True)
class Copies:
    """Where repeated inputs have brought repeated responses, a new repeat may be a copy too.

    It may also be a fresh measurement, so the `chance` of a copy is never put above a half.
    """

    chance: float
    hashes: pd.Index
    targets: Floats

    @classmethod
    def of(cls, member: Member) -> "Copies":
        sites, data = member.sites, member.data
        repeated = np.bincount(sites.of_row[sites.of_row >= 0]) > 1
        chance = 0.5 * np.sum(repeated & (sites.counts == 1)) / (repeated.sum() + _SCEPTICISM)
        exact = np.flatnonzero((data.side[sites.rows] == 0) & (chance > 0))
        hashes = pd.Index(hash_rows(data.matrix[sites.rows[exact]]))
        first = ~hashes.duplicated()
        return cls(float(chance), hashes[first], sites.targets[exact[first]])

    def shift(self, matrix: Floats, mean: Floats) -> Floats:
        """How far each row's latent mean moves towards the response that it may be a copy of."""
        if not len(self.targets):
            return np.zeros(len(matrix))
        found = self.hashes.get_indexer(pd.Index(hash_rows(matrix)))
        return np.where(found >= 0, self.chance * (self.targets[found] - mean), 0.0)
