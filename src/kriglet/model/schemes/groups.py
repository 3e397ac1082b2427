"""Leave-one-out and leave-group-out cross validation, which members compute without refitting."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kriglet.encoding.encoder import TableEncoder
from kriglet.gp.solvers.search import Search
from kriglet.model.member import Belief, Member
from kriglet.model.schemes.interface import HeldOutRows, Scheme
from kriglet.runtime.arrays import Floats, Ints, count_labels
from kriglet.runtime.rows import cell_hashes, label_rows

# A new group counts as so many steps away, where the errors of known groups have little say.
_DISTANCE = 9.0


@dataclass(frozen=True, eq=False)
class LeaveGroupOut(Scheme):
    """Each row is predicted without the rows that share its label.

    Leave-one-out is the case in which only replicates share one.
    """

    labels: Ints

    @cached_property
    def groups(self) -> int:
        return count_labels(self.labels)

    def take(self, rows: Ints) -> "LeaveGroupOut":
        return LeaveGroupOut(self.labels[rows])

    @cached_property
    def entries(self) -> HeldOutRows:
        rows = np.arange(len(self.labels))
        return HeldOutRows(rows, np.zeros(len(rows)), self.labels, self.labels)

    def distance(self, matrix: Floats) -> Floats:
        return np.zeros(len(matrix))

    def neighbors(self, search: Search, entries: Ints, count: int) -> Ints:
        return search.outside_group(entries, self.labels, count)

    def given(self, matrix: Floats, groups: Ints) -> Self:
        return type(self)(groups)

    def _held_out(self, member: Member) -> Belief:
        return member.leave_out(self.labels)


@dataclass(frozen=True, eq=False)
class NewGroups(Scheme):
    """Rows that differ only in `column` are a group, and each group is held out whole.

    Inputs past those of the `matrix`, as auxiliary responses are, may differ too.
    """

    # Discrete inputs form groups by chance, and those are no harder (`responses`: car_claims).
    least_error_ratio = 1.1

    matrix: Floats
    column: int

    @property
    def varying_column(self) -> int:
        return self.column

    @cached_property
    def entries(self) -> HeldOutRows:
        entries = self._by_group.entries
        return entries._replace(distances=entries.distances + _DISTANCE)

    def distance(self, matrix: Floats) -> Floats:
        known, keys = self._known, self._keys(matrix)
        return _DISTANCE * (known[known[:-1].searchsorted(keys)] != keys)

    def neighbors(self, search: Search, entries: Ints, count: int) -> Ints:
        return self._by_group.neighbors(search, entries, count)

    def given(self, matrix: Floats, groups: Ints) -> Self:
        return replace(self, matrix=self._own(matrix))

    def describe(self, encoder: TableEncoder, reach: float) -> str:
        return f"on a new group of rows that differ only in {encoder.in_use[self.column]!r}"

    def describe_weights(self, names: list[str], weights: str) -> str:
        return (
            f"Rows that differ only in {names[self.column]!r} are one of {len(self._known):,} "
            f"groups. For a new group: {weights}."
        )

    def _held_out(self, member: Member) -> Belief:
        return member.leave_out(self._by_group.labels)

    def _own(self, matrix: Floats) -> Floats:
        width = self.matrix.shape[1]
        return matrix if matrix.shape[1] == width else matrix[:, :width]

    def _keys(self, matrix: Floats) -> np.ndarray:
        cells = cell_hashes(self._own(matrix))
        return cells.sum(axis=1) - cells[:, self.column]

    @cached_property
    def _known(self) -> np.ndarray:
        return np.unique(self._keys(self.matrix))

    @cached_property
    def _by_group(self) -> LeaveGroupOut:
        return LeaveGroupOut(label_rows(np.delete(self.matrix, self.column, axis=1)))
