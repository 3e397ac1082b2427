"""Regression trees as plain arrays. scikit-learn grows them, and is not needed again."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Self

import numpy as np

from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.compiling import compiled

_ROWS_AT_ONCE = 64


@dataclass(frozen=True)
class Forest:
    """`level`, plus the value of the leaf that a row reaches in each tree.

    Attributes
    ----------
    roots : each tree's first node. No leaf lies more than `depth` below it.
    columns, thresholds, children : a row goes from a node to its second child if it is above the
        threshold in the column, and otherwise to its first. A leaf is its own children.
    """

    level: float
    depth: int
    roots: Ints
    columns: Ints
    thresholds: Floats
    children: Ints
    values: Floats

    @classmethod
    def of_booster(cls, booster: Any) -> Self:
        """From a `HistGradientBoostingRegressor` on numbers, up to its best tree if validated."""
        scores = booster.validation_score_
        count = max(int(np.argmax(scores)), 1) if len(scores) else booster.n_iter_
        trees = [tree.nodes for (tree,) in booster._predictors[:count]]
        fields = "feature_idx", "num_threshold", "left", "right", "value"
        depth = max(int(tree["depth"].max()) for tree in trees)
        level = float(booster._baseline_prediction.item())
        return cls._joined(level, depth, [[tree[field] for field in fields] for tree in trees])

    @classmethod
    def averaging(cls, trees: Sequence[Any]) -> Self:
        """From the `tree_` of each of some of scikit-learn's regression trees."""
        splits = attrgetter("feature", "threshold", "children_left", "children_right")
        nodes = [(*splits(tree), tree.value.ravel() / len(trees)) for tree in trees]
        return cls._joined(0.0, max(tree.max_depth for tree in trees), nodes)

    @classmethod
    def _joined(cls, level: float, depth: int, trees: Sequence[Sequence[Any]]) -> Self:
        """Each tree has its columns, thresholds, two children and values. A leaf has no child."""
        columns, thresholds, left, right, values = map(np.concatenate, zip(*trees, strict=True))
        sizes = [len(tree[0]) for tree in trees]
        roots, is_leaf = np.cumsum([0, *sizes[:-1]]), left <= 0
        children = np.c_[left, right] + np.repeat(roots, sizes)[:, None]
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
        columns = np.where(is_leaf, 0, columns).astype(np.intp)
        return cls(level, depth, roots, columns, thresholds, children, values)

    def __call__(self, X: Floats) -> Floats:
        out = np.full(len(X), self.level)
        nodes = self.columns, self.thresholds, self.children.ravel(), self.values
        _add_leaves(np.ascontiguousarray(X), self.depth, self.roots, *nodes, out)
        return out

    def fits(self, width: int) -> bool:
        """Whether every walk stays within the arrays, which the compiled loop takes on trust."""
        nodes = np.r_[self.roots, self.children.ravel()]
        has_columns = np.isin(self.columns, np.arange(width)).all()
        return bool(has_columns and np.all((nodes >= 0) & (nodes < len(self.values))))


@compiled()
def _add_leaves(
    X: Floats,
    depth: int,
    roots: Ints,
    columns: Ints,
    thresholds: Floats,
    children: Ints,
    values: Floats,
    out: Floats,
) -> None:
    # Many rows go down a tree abreast and without branches, so that their steps overlap.
    at = np.empty(_ROWS_AT_ONCE, dtype=np.uintp)
    for first in range(0, len(X), _ROWS_AT_ONCE):
        block = X[first : first + _ROWS_AT_ONCE]
        for root in roots:
            at[:] = root
            for _ in range(depth):
                for row in range(len(block)):
                    node = at[row]
                    is_above = block[row, np.uintp(columns[node])] > thresholds[node]
                    at[row] = children[node + node + np.uintp(is_above)]
            for row in range(len(block)):
                out[first + row] += values[at[row]]
