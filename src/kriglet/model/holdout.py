"""Which training rows may not see which, when a model is judged."""

from dataclasses import dataclass

import numpy as np

from kriglet.runtime.arrays import Ints


@dataclass(frozen=True, eq=False)
class Holdout:
    """Each row is predicted without the rows that share its label."""

    labels: Ints

    @property
    def units(self) -> int:
        """How many sets of rows are held out in turn."""
        return len(np.unique(self.labels))

    def take(self, rows: Ints) -> "Holdout":
        return Holdout(self.labels[rows])
