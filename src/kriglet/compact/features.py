"""The network's inputs: a piecewise linear encoding of each column."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kriglet.encoding.blanks import BlankFiller
from kriglet.gp.inputs.features import Cycle, Occasions
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.caching import Cached


@dataclass(frozen=True)
class Columns(Cached):
    """Encoded rows as ordered numbers: the inputs, whether each is unknown, then the calendar.

    An input is unknown if it is a blank number or an unseen level.

    Attributes
    ----------
    directions : +1 or −1 for an input in which the mean may only rise or fall; otherwise 0.
    ranks : for each category, the place of each level in an order, and last an unseen one's.
    """

    filler: BlankFiller
    directions: Floats
    ranks: dict[int, Floats]
    cycles: tuple[Cycle, ...] = ()
    occasions: tuple[Occasions, ...] = ()

    def __call__(self, matrix: Floats) -> Floats:
        is_unknown = np.isnan(matrix)
        values = self._filled(matrix, is_unknown) if is_unknown.any() else matrix.copy()
        if self.ranks:
            positions, unseen_codes, starts, ranks = self._table
            codes = matrix[:, positions].astype(np.intp)
            is_unknown[:, positions] = codes == unseen_codes
            values[:, positions] = ranks[starts + codes]
        phases = [cycle(values[:, cycle.column])[:, None] % 1 for cycle in self.cycles]
        days = [each(values[:, each.column])[:, None] for each in self.occasions]
        return np.concatenate([values, is_unknown, *phases, *days], axis=1)

    @property
    def width(self) -> int:
        return 2 * len(self.directions) + len(self.cycles) + len(self.occasions)

    def _filled(self, matrix: Floats, is_blank: np.ndarray) -> Floats:
        """A blank that followed a constrained input would let that input act unconstrained."""
        free = np.where(self.directions, np.nan, matrix)
        return np.where(is_blank, self.filler.fill(free), matrix)

    @cached_property
    def _table(self) -> tuple[Ints, Ints, Ints, Floats]:
        """All categories' ranks end to end, so that one look-up serves."""
        sizes = np.array([len(each) for each in self.ranks.values()])
        ranks = np.concatenate(list(self.ranks.values()))
        return np.array(list(self.ranks)), sizes - 1, np.cumsum(sizes) - sizes, ranks


@dataclass(frozen=True)
class Bins:
    """A feature for each bin of each column: `(x − start) / width`, held between 0 and 1.

    Each rises with its column, and stays level beyond the outermost bins.
    """

    sources: Ints
    starts: Floats
    widths: Floats

    def __call__(self, columns: Floats) -> Floats:
        shares = (columns.take(self.sources, axis=1) - self.starts) / self.widths
        return np.minimum(np.maximum(shares, 0), 1)
