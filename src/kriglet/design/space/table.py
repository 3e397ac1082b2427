"""A space whose settings are all listed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from kriglet.design.space.factors import Factor, scaled
from kriglet.design.space.interface import Criterion
from kriglet.runtime.arrays import Floats, blocks
from kriglet.runtime.rows import label_rows

_BLOCK_ROWS, _BLOCKS_RESCORED = 4096, 4


@dataclass(frozen=True)
class Table:
    factors: Sequence[Factor]
    settings: Floats

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """A systematic sample in the order of a k-d tree's leaves, which has no clumps."""
        order = KDTree(scaled(self.factors, self.settings), leafsize=1).indices
        places = np.linspace(0, len(order) - 1, min(count, len(order)))
        return self.settings[order[places.round().astype(int)]]

    def search(self, rng: np.random.Generator, starts: Floats) -> "_LazySearch":
        # Shuffled, so that ties do not go to the top of the table.
        return _LazySearch(rng.permutation(self.settings))

    def holding(self, places: Sequence[int], setting: Floats) -> "Table":
        is_alike = np.all(self.settings[:, places] == setting[places], axis=1)
        return replace(self, settings=self.settings[is_alike])

    def with_room_for(self, places: Sequence[int], count: int) -> "Table":
        groups = label_rows(self.settings[:, places])
        sizes = np.bincount(groups)[groups]
        return replace(self, settings=self.settings[sizes >= min(count, sizes.max(initial=0))])


class _LazySearch:
    """Lazy greedy search: an old score bounds the new one, so only the best need scoring again."""

    def __init__(self, settings: Floats) -> None:
        self._settings = settings
        self._bounds = np.full(len(settings), np.inf)

    def best(self, criterion: Criterion) -> Floats | None:
        order = np.argsort(-self._bounds, kind="stable")
        best, highest = None, -np.inf
        for done, block in enumerate(blocks(len(order), _BLOCK_ROWS)):
            rows = order[block]
            bound = self._bounds[rows[0]]
            is_enough = done >= _BLOCKS_RESCORED and best is not None and bound < np.inf
            if is_enough or bound <= highest:
                break
            scores = criterion(self._settings[rows])
            self._bounds[rows] = scores
            if scores.max() > highest:
                best, highest = self._settings[rows[scores.argmax()]], scores.max()
        return best
