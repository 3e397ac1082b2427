"""Validation by a few splits into training and test rows, across a gap in time or space."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kriglet.gp.solvers.search import Search
from kriglet.model.member import Belief, Member
from kriglet.model.schemes.interface import HeldOutRows, Scheme
from kriglet.runtime.arrays import Bools, Floats, Ints, count_labels
from kriglet.runtime.threads import map_threads

# About so many of a series' or a map's hyperparameters bear on what lies beyond its data.
_LONG_RANGE_HYPERPARAMETERS = 8
# A panel's prior holds each further series to few. One of n rows counts for (this / n)², since its
# backtest has much of what tuned it (`forecasts`: m1_yearly, earlier origins).
_OF_A_SERIES, _SHORT_ROWS = (3.0, 16.0), 70


@dataclass(frozen=True)
class Split:
    """The `test` rows are predicted from the `train` ones. Their errors go by `clusters`."""

    train: Bools
    test: Ints
    clusters: Ints
    distances: Floats


class SplitScheme(Scheme):
    """A scheme that conditions each member afresh on each of a few splits, without tuning it."""

    # An error across a gap sums many small ones, at a scale that is unsure, so its tails are
    # moderate whatever they are between.
    dofs = (8.0,)
    # Near rows screen off further ones, but not across a gap (`forecasts_and_maps`).
    wanted_neighbors = 127

    def make_splits(self) -> list[Split]:
        raise NotImplementedError

    @cached_property
    def splits(self) -> list[Split]:
        return [each for each in self.make_splits() if len(each.test) and each.train.sum() > 1]

    @cached_property
    def entries(self) -> HeldOutRows:
        rows = np.concatenate([each.test for each in self.splits])
        distances = np.concatenate([each.distances for each in self.splits])
        clusters = np.concatenate([each.clusters for each in self.splits])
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

    def optimism_terms(self, tuned: int, errors: float, series: Ints) -> tuple[float, float]:
        """Across a gap, only the hyperparameters of the long range count."""
        count = count_labels(series)
        each = np.clip((_SHORT_ROWS * count / len(series)) ** 2, *_OF_A_SERIES)
        return _LONG_RANGE_HYPERPARAMETERS + each * (count - 1), errors

    def _held_out(self, member: Member) -> Belief:
        def predicted(split: Split) -> Belief:
            refit = member.given(member.data, member.unique.among(split.train))
            return refit.moments(member.data.matrix[split.test])

        return Belief(*np.hstack(map_threads(predicted, self.splits)))
