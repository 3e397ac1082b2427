"""What every validation scheme offers, and the table of predictions that it makes."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple, Self
from weakref import WeakKeyDictionary

from kriglet.encoding.encoder import TableEncoder
from kriglet.gp.solvers.search import Search
from kriglet.model.member import Belief, Member
from kriglet.runtime.arrays import Floats, Ints, count_labels
from kriglet.runtime.caching import Cached


class HeldOutRows(NamedTuple):
    """An entry for each time that a scheme holds a row out.

    Attributes
    ----------
    distances : how far the row then lies from the rows that remain; 0 among them.
    clusters : a label shared by entries whose errors are not independent.
    splits : a label shared by entries that are predicted from the same rows.
    """

    rows: Ints
    distances: Floats
    clusters: Ints
    splits: Ints


class OutOfSample(NamedTuple):
    """Each member's belief about the entries: all that a weight or a stated error may read."""

    entries: HeldOutRows
    beliefs: list[Belief]


class Scheme(Cached):
    """A subclass says which rows it holds out, and how far any new row lies from the data.

    Attributes
    ----------
    dofs : the degrees of freedom that its errors may have, as Student's t.
    has_sill : whether the variance far from the data levels off at the data's own scatter. That of
        a forecast does not, and so may prove too large as well as too small.
    wanted_neighbors : for a member that predicts from neighbours, if its usual number is too few.
    least_error_ratio : unless its RMSE is so many times that among the data, its rows are
        predicted as those are.
    """

    dofs: ClassVar[tuple[float, ...]] = 3.0, 4.0, 6.0, 10.0
    has_sill: ClassVar[bool] = False
    wanted_neighbors: ClassVar[int | None] = None
    least_error_ratio: ClassVar[float] = 0.0

    @property
    def extrapolates_trend(self) -> bool:
        """Whether what widens its errors is a trend's error, which has none of the noise's skew."""
        return False

    @property
    def varying_column(self) -> int | None:
        """If it holds out groups that it found itself, the column in which their rows differ."""
        return None

    @cached_property
    def entries(self) -> HeldOutRows:
        raise NotImplementedError

    def distance(self, matrix: Floats) -> Floats:
        """From the training rows, in the scheme's own steps; 0 among them."""
        raise NotImplementedError

    def neighbors(self, search: Search, entries: Ints, count: int) -> Ints:
        """For some entries, the nearest training rows that they may see; −1 if there are few."""
        raise NotImplementedError

    def optimism_terms(self, tuned: int, errors: float, series: Ints) -> tuple[float, float]:
        """How many hyperparameters flatter its errors, and how many independent errors set them.

        A member has `tuned` hyperparameters, the entries are worth so many independent `errors`,
        and `series` labels the training rows. By default all bear on a cluster, which counts once.
        """
        return tuned, count_labels(self.entries.clusters)

    def describe(self, encoder: TableEncoder, reach: float) -> str:
        """Where errors were measured, up to some distance, to follow a figure."""
        raise NotImplementedError

    def describe_weights(self, names: list[str], weights: str) -> str:
        raise NotImplementedError

    def given(self, matrix: Floats, groups: Ints) -> Self:
        """For a table that has gained rows, with the labels of those that go together."""
        raise NotImplementedError

    def as_tested(self, matrix: Floats, reach: float) -> Floats:
        """The rows, less any departure from the data that held-out rows had too, within reach."""
        return matrix

    def predict(self, members: Sequence[Member]) -> OutOfSample:
        return OutOfSample(self.entries, [self.belief(member) for member in members])

    def belief(self, member: Member) -> Belief:
        if member not in self._beliefs:
            self._beliefs[member] = self._held_out(member)
        return self._beliefs[member]

    def _held_out(self, member: Member) -> Belief:
        raise NotImplementedError

    @cached_property
    def _beliefs(self) -> WeakKeyDictionary[Member, Belief]:
        return WeakKeyDictionary()
