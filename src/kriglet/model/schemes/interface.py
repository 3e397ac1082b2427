"""What every validation scheme offers, and the table of predictions that it makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from kriglet.encoding.encoder import TableEncoder
from kriglet.gp.solvers.search import Search
from kriglet.model.member import Belief, Member
from kriglet.runtime.arrays import Bools, Floats, Ints
from kriglet.runtime.caching import Cached
from kriglet.runtime.threads import map_threads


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
    has_sill : whether the variance far from the data levels off at the data's own scatter. That of
        a forecast does not, and so may prove too large as well as too small.
    crosses_gaps : whether its rows lie across a gap along an axis, which a few of a member's
        hyperparameters govern. Otherwise they are new in every way.
    """

    crosses_gaps: ClassVar[bool] = False
    has_sill: ClassVar[bool] = False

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


@dataclass(frozen=True)
class Split:
    """The `test` rows are predicted from the `train` ones. Their errors go by `clusters`."""

    train: Bools
    test: Ints
    clusters: Ints
    distances: Floats


class SplitScheme(Scheme):
    """A scheme that conditions each member afresh on each of a few splits, without tuning it."""

    crosses_gaps = True

    def make_splits(self) -> list[Split]:
        raise NotImplementedError

    @cached_property
    def splits(self) -> list[Split]:
        return [each for each in self.make_splits() if len(each.test) and each.train.sum() > 1]

    @cached_property
    def entries(self) -> HeldOutRows:
        rows, distances, clusters = (
            np.concatenate([getattr(split, name) for split in self.splits])
            for name in ("test", "distances", "clusters")
        )
        splits = np.repeat(np.arange(len(self.splits)), [len(each.test) for each in self.splits])
        return HeldOutRows(rows, distances, clusters * len(self.splits) + splits, splits)

    def neighbors(self, search: Search, entries: Ints, count: int) -> Ints:
        found = np.full((len(entries), count), -1)
        rows, numbers = self.entries.rows[entries], self.entries.splits[entries]
        for number in np.unique(numbers):
            train = self.splits[number].train
            all_unseen_as_one = np.where(train, 1 + np.arange(len(train)), 0)
            near = search.outside_group(rows[numbers == number], all_unseen_as_one, count)
            found[numbers == number, : near.shape[1]] = near
        return found

    def _held_out(self, member: Member) -> Belief:
        def predicted(split: Split) -> Belief:
            refit = member.given(member.data, member.unique.among(split.train))
            return refit.moments(member.data.matrix[split.test])

        return Belief(*np.hstack(map_threads(predicted, self.splits)))
