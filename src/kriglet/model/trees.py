"""The member that is a bag of forests, for steps and for rows unlike any that tuning saw."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.model.ensembles import Bagging, Sample
from kriglet.model.forest import Forest
from kriglet.model.member import Belief, Member
from kriglet.runtime.arrays import Floats, Ints, spread_sample, sum_by
from kriglet.runtime.rows import shuffled_folds
from kriglet.runtime.threads import map_threads

# A level with so many rows says next to nothing of any one's own target.
_COMMON_LEVEL = 30


@dataclass(frozen=True)
class Bag:
    """A forest that has not seen one fold, and the score that it gives each level of each code."""

    forest: Forest
    scores: tuple[Floats, ...]

    def __call__(self, X: Floats, codes: Ints) -> Floats:
        X = X.copy()
        for column, scores in zip(codes, self.scores, strict=True):
            X[:, column] = scores.take(X[:, column].astype(np.intp), mode="clip")
        return self.forest(X)


@dataclass(frozen=True, eq=False)
class TreeMember(Member):
    """Trees cannot say how sure they are, and leave that to the other members.

    Attributes
    ----------
    precisions : the weight of each unique row's target.
    codes : the positions of the categories among the inputs.
    folds : the bag that has not seen each row.
    """

    data: Observations
    unique: UniqueRows
    precisions: Floats
    inputs: Callable[[Floats], Floats]
    codes: Ints
    bagging: Bagging
    folds: Ints
    bags: tuple[Bag, ...] = ()

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.bagging.name

    def mean(self, matrix: Floats) -> Floats:
        X = self.inputs(matrix)
        return np.mean(map_threads(lambda bag: bag(X, self.codes), self.bags), axis=0)

    def moments(self, matrix: Floats) -> Belief:
        return Belief(self.mean(matrix), *np.zeros((2, len(matrix))))

    def leave_out(self, labels: Ints) -> Belief:
        """The out-of-bag predictions, from new bags if the labels cut across the folds."""
        _, first, group = np.unique(labels, return_index=True, return_inverse=True)
        member = self
        if np.any(self.folds != self.folds[first][group]):
            member = replace(self, folds=folds_of(labels, self.bagging.folds))
            bags = [member.bag(fold, self._size) for fold in range(member.folds.max() + 1)]
            member = replace(member, bags=tuple(bags))
        return Belief(member.out_of_bag(), *np.zeros((2, len(self.data))))

    def out_of_bag(self) -> Floats:
        """Each row's prediction by the bag that has not seen it; NaN until that is grown."""
        means = np.full(len(self.data), np.nan)
        for fold, bag in enumerate(self.bags):
            rows = self.folds == fold
            means[rows] = bag(self.inputs(self.data.matrix[rows]), self.codes)
        return means

    def given(self, data: Observations, unique: UniqueRows) -> Self:
        """Trees cannot forget, so fewer rows get one new bag. They cannot learn more either."""
        if len(data) > len(self.data):
            folds = np.pad(self.folds, (0, len(data) - len(self.data)))
            # A later bag must still discount a vague EP site, whose target lies far out.
            precisions = 1 / unique.variances(1 / data.precision[unique.rows])
            precisions /= precisions.mean()
            return replace(self, data=data, unique=unique, precisions=precisions, folds=folds)
        precisions = self.precisions[self.unique.of_row[unique.rows]]
        fewer = replace(self, unique=unique, precisions=precisions)
        return replace(fewer, bags=(fewer.bag(0, self._size),))

    def bag(self, fold: int, trees: int | None) -> Bag:
        """So many trees, grown without one fold. With None, `bagging` says how many."""
        folds = self.folds[self.unique.rows]
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        train = train[spread_sample(len(train), self.bagging.rows)]
        test = test[spread_sample(len(test), self.bagging.rows)]
        used, scores = np.r_[train, test], []
        X = self.inputs(self.data.matrix[self.unique.rows[used]])
        for column in self.codes:
            levels = self.data.matrix[self.unique.rows, column].astype(np.intp)
            by_row, by_level = self._target_encoded(levels, folds, fold)
            X[:, column] = by_row[used]
            scores.append(by_level)
        seen, unseen = (
            Sample(own, self.unique.targets[rows], self.precisions[rows])
            for own, rows in zip(np.split(X, [len(train)]), (train, test), strict=True)
        )
        return Bag(self.bagging.forest(seen, unseen, trees, fold), tuple(scores))

    @property
    def _size(self) -> int:
        return len(self.bags[-1].forest.roots)

    def _target_encoded(self, levels: Ints, folds: Ints, hidden: int) -> tuple[Floats, Floats]:
        """Target encoding without the `hidden` fold: a score for each row, and for each level.

        A score is `Σ w y / (Σ w + prior_rows)`. A rare level's rows cannot see their own fold.
        """
        shape = self.bagging.folds, levels.max() + 2  # the last level stands for any unseen one
        cells = folds * shape[1] + levels

        def in_other_folds(values: Floats) -> Floats:
            sums = sum_by(cells, values, np.prod(shape)).reshape(shape)
            sums[hidden] = 0
            return sums.sum(axis=0) - sums

        totals = in_other_folds(self.precisions * self.unique.targets)
        scores = totals / (in_other_folds(self.precisions) + self.bagging.prior_rows)
        is_common = np.bincount(levels)[levels] >= _COMMON_LEVEL
        return scores[np.where(is_common, hidden, folds), levels], scores[hidden]


def folds_of(labels: Ints, count: int) -> Ints:
    units = np.unique(labels, return_inverse=True)[1]
    return shuffled_folds(units, count, np.random.default_rng(0))
