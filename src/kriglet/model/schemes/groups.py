"""Leave-one-out and leave-group-out cross validation, which members compute without refitting."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from kriglet.gp.solvers.search import Search
from kriglet.model.member import Belief, Member
from kriglet.model.schemes.interface import HeldOutRows, Scheme
from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class LeaveGroupOut(Scheme):
    """Each row is predicted without the rows that share its label.

    Leave-one-out is the case in which only replicates share one.
    """

    labels: Ints

    @property
    def groups(self) -> int:
        return len(np.unique(self.labels))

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
