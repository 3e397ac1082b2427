"""The two ways to grow a forest, both by scikit-learn, which predicting does without."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from kriglet.model.forest import Forest
from kriglet.runtime.arrays import Floats

# The most that scikit-learn's boosting takes.
_BINS = 255
_BOOSTED_DEPTH, _RANDOMIZED_DEPTH = 8, 20


class Sample(NamedTuple):
    X: Floats
    targets: Floats
    weights: Floats


@dataclass(frozen=True)
class Bagging:
    """A forest is grown without each of `folds` in turn, on at most `rows` of the other rows.

    A level of a category is scored by its mean target, as if it had `prior_rows` more at zero.
    """

    name: ClassVar[str]

    folds: int
    rows: int
    prior_rows: float

    def forest(self, seen: Sample, unseen: Sample, trees: int | None, seed: int) -> Forest:
        """So many trees. With None, as many as are of use."""
        raise NotImplementedError


@dataclass(frozen=True)
class Boosting(Bagging):
    """Gradient boosting, which stops early on the unseen rows."""

    name = "boosted trees"

    leaves: int
    rate: float

    def forest(self, seen: Sample, unseen: Sample, trees: int | None, seed: int) -> Forest:
        from sklearn.ensemble import HistGradientBoostingRegressor

        booster = HistGradientBoostingRegressor(
            learning_rate=self.rate,
            max_iter=trees or round(50 / self.rate),
            max_leaf_nodes=self.leaves,
            max_depth=_BOOSTED_DEPTH,
            min_samples_leaf=4,
            l2_regularization=5.0,
            max_features=0.5,
            early_stopping=trees is None,
            random_state=seed,
        )
        validation = dict(zip(("X_val", "y_val", "sample_weight_val"), unseen, strict=True))
        binned = np.apply_along_axis(_coarsened, 0, seen.X)
        booster.fit(binned, seen.targets, seen.weights, **({} if trees else validation))
        return Forest.of_booster(booster)


@dataclass(frozen=True)
class ExtraTrees(Bagging):
    """Extremely randomised trees, which have nothing to tune."""

    name = "randomised trees"

    trees: int

    def forest(self, seen: Sample, unseen: Sample, trees: int | None, seed: int) -> Forest:
        from sklearn.tree import ExtraTreeRegressor

        # It works in single precision, and takes a column of tiny values for a constant.
        sizes = abs(seen.X).max(axis=0) + 1e-300
        X, rng = np.asfortranarray(seen.X / sizes, np.float32), np.random.RandomState(seed)
        # Its own ensemble spends longer on checks than a small tree takes to grow.
        tree = ExtraTreeRegressor(max_features=0.5, max_depth=_RANDOMIZED_DEPTH, random_state=rng)
        grown = [
            tree.fit(X, seen.targets, seen.weights, check_input=False).tree_
            for _ in range(trees or self.trees)
        ]
        forest = Forest.averaging(grown)
        return replace(forest, thresholds=forest.thresholds * sizes[forest.columns])


def _coarsened(values: Floats) -> Floats:
    """Rounded to one value a bin, since the library is very slow to bin rows that have weights."""
    kept = np.unique(values)
    if len(kept) > _BINS:
        kept = np.unique(np.sort(values)[np.linspace(0, len(values) - 1, _BINS).astype(np.intp)])
    return kept[np.searchsorted((kept[1:] + kept[:-1]) / 2, values)]
