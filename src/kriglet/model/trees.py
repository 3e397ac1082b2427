"""The member that is a bag of boosted trees, for steps and for what many rows can afford."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from kriglet.gp.inputs.interface import InputTransform
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.model.forest import DEPTH, Forest
from kriglet.model.holdout import Holdout
from kriglet.model.member import Belief
from kriglet.runtime.arrays import Floats, Ints, spread_sample, sum_by
from kriglet.runtime.caching import Cached
from kriglet.runtime.rows import shuffled_folds
from kriglet.runtime.threads import map_threads

_BINS = 255
# A level with so many sites says next to nothing of any one's own target.
_COMMON_LEVEL = 30


@dataclass(frozen=True)
class Boosting:
    """How trees are grown: without each of `folds` in turn, on at most `rows` of the other sites.

    A level of a category is scored by its mean target, as if it had `prior_rows` more at zero.
    """

    folds: int
    rows: int
    leaves: int
    rate: float
    prior_rows: float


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


@dataclass(frozen=True)
class TreeMember(Cached):
    """Trees cannot say how sure they are, and leave that to the other members.

    Attributes
    ----------
    precisions : the weight of each site's target.
    codes : the positions of the categories among the inputs.
    folds : the bag that has not seen each row.
    """

    name: ClassVar[str] = "boosted trees"
    has_variance: ClassVar[bool] = False

    data: Observations
    unique: UniqueRows
    precisions: Floats
    inputs: InputTransform
    codes: Ints
    boosting: Boosting
    folds: Ints
    bags: tuple[Bag, ...] = ()

    def grown(self, count: int | None = None) -> Self:
        """With its first `count` bags, or all."""
        wanted = range(len(self.bags), count or self.folds.max() + 1)
        return replace(self, bags=(*self.bags, *(self._bag(fold) for fold in wanted)))

    def mean(self, matrix: Floats) -> Floats:
        X = self.inputs(matrix)
        return np.mean(map_threads(lambda bag: bag(X, self.codes), self.bags), axis=0)

    def moments(self, matrix: Floats) -> Belief:
        return Belief(self.mean(matrix), *np.zeros((2, len(matrix))))

    def held_out(self, holdout: Holdout) -> Belief:
        if holdout not in self._held_out:
            member, first = self, np.unique(holdout.labels, return_index=True, return_inverse=True)
            if np.any(self.folds != self.folds[first[1]][first[2]]):  # a bag has seen too much
                folds = folds_of(holdout, self.boosting.folds)
                member = replace(self, folds=folds, bags=()).grown()
            self._held_out[holdout] = Belief(member.out_of_bag(), *np.zeros((2, len(self.data))))
        return self._held_out[holdout]

    def out_of_bag(self) -> Floats:
        """Each row's prediction by the bag that has not seen it; NaN until that is grown."""
        means = np.full(len(self.data), np.nan)
        for fold, bag in enumerate(self.bags):
            rows = self.folds == fold
            means[rows] = bag(self.inputs(self.data.matrix[rows]), self.codes)
        return means

    def given(self, data: Observations, unique: UniqueRows) -> Self:
        """Trees cannot forget, so fewer sites get one new bag. They cannot learn more either."""
        if len(data) > len(self.data):
            folds = np.pad(self.folds, (0, len(data) - len(self.data)))
            precisions = np.ones(len(unique.rows))
            return replace(self, data=data, unique=unique, precisions=precisions, folds=folds)
        precisions = self.precisions[self.unique.of_row[unique.rows]]
        return replace(self, unique=unique, precisions=precisions, bags=()).grown(1)

    def add_covariance(self, matrix: Floats, weight: float, out: Floats) -> None:
        pass

    def release(self) -> None:
        pass

    @cached_property
    def _held_out(self) -> dict[Holdout, Belief]:
        return {}

    def _bag(self, fold: int) -> Bag:
        folds, targets, settings = self.folds[self.unique.rows], self.unique.targets, self.boosting
        seen, unseen = (
            rows[spread_sample(len(rows), settings.rows)]
            for rows in (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        )
        used, scores = np.r_[seen, unseen], []
        X = self.inputs(self.data.matrix[self.unique.rows[used]])
        for column in self.codes:
            levels = self.data.matrix[self.unique.rows, column].astype(np.intp)
            by_site, by_level = self._scored(levels, folds, fold)
            X[:, column] = by_site[used]
            scores.append(by_level)
        booster = HistGradientBoostingRegressor(
            learning_rate=settings.rate,
            max_iter=round(50 / settings.rate),
            max_leaf_nodes=settings.leaves,
            max_depth=DEPTH,
            min_samples_leaf=4,
            l2_regularization=5.0,
            max_features=0.5,
            early_stopping=True,
            random_state=fold,
        ).fit(
            np.apply_along_axis(_coarsened, 0, X[: len(seen)]),
            targets[seen],
            self.precisions[seen],
            X_val=X[len(seen) :],
            y_val=targets[unseen],
            sample_weight_val=self.precisions[unseen],
        )
        return Bag(Forest.of(booster), tuple(scores))

    def _scored(self, levels: Ints, folds: Ints, hidden: int) -> tuple[Floats, Floats]:
        """A score for each site and for each level. A rare level's sites cannot see their fold."""
        shape = self.boosting.folds, levels.max() + 2  # the last level stands for any unseen one
        cells, addends = folds * shape[1] + levels, (self.unique.targets, 1.0)
        sums = np.reshape(
            [sum_by(cells, self.precisions * each, np.prod(shape)) for each in addends], (2, *shape)
        )
        sums[:, hidden] = 0
        whole = sums.sum(axis=1, keepdims=True)
        scores = (whole - sums)[0] / ((whole - sums)[1] + self.boosting.prior_rows)
        is_common = np.bincount(levels)[levels] >= _COMMON_LEVEL
        return scores[np.where(is_common, hidden, folds), levels], scores[hidden]


def _coarsened(values: Floats) -> Floats:
    """Rounded to one value a bin, since the library is very slow to bin rows that have weights."""
    kept = np.unique(values)
    if len(kept) > _BINS:
        kept = np.unique(np.sort(values)[np.linspace(0, len(values) - 1, _BINS).astype(np.intp)])
    return kept[np.searchsorted((kept[1:] + kept[:-1]) / 2, values)]


def folds_of(holdout: Holdout, count: int) -> Ints:
    units = np.unique(holdout.labels, return_inverse=True)[1]
    return shuffled_folds(units, count, np.random.default_rng(0))
