"""Boosted regression trees as plain arrays. scikit-learn grows them, and is not needed again."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.compiling import compiled

DEPTH = 8
_ROWS_AT_ONCE = 64


@dataclass(frozen=True)
class Forest:
    """`level`, plus the value of the leaf that a row reaches in each tree.

    Attributes
    ----------
    roots : each tree's first node. No leaf lies more than `DEPTH` below it.
    columns, thresholds, children : a row goes from a node to its second child if it is above the
        threshold in the column, and otherwise to its first. A leaf is its own children.
    """

    level: float
    roots: Ints
    columns: Ints
    thresholds: Floats
    children: Ints
    values: Floats

    @classmethod
    def of(cls, booster: Any) -> Self:
        """From a `HistGradientBoostingRegressor` on numbers, up to its best tree if validated."""
        scores = booster.validation_score_
        count = max(int(np.argmax(scores)), 1) if len(scores) else booster.n_iter_
        trees = [tree.nodes for (tree,) in booster._predictors[:count]]
        nodes, sizes = np.concatenate(trees), [len(tree) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.c_[nodes["left"], nodes["right"]] + np.repeat(roots, sizes)[:, None]
        children = np.where(nodes["is_leaf"][:, None], np.arange(len(nodes))[:, None], children)
        columns = nodes["feature_idx"].astype(np.intp)
        thresholds, values = nodes["num_threshold"].copy(), nodes["value"].copy()
        level = float(booster._baseline_prediction.item())
        return cls(level, roots, columns, thresholds, children, values)

    def __call__(self, X: Floats) -> Floats:
        out = np.full(len(X), self.level)
        nodes = self.columns, self.thresholds, self.children.ravel(), self.values
        _add_leaves(np.ascontiguousarray(X), self.roots, *nodes, out)
        return out

    def fits(self, width: int) -> bool:
        """Whether every walk stays within the arrays, which the compiled loop takes on trust."""
        nodes = np.r_[self.roots, self.children.ravel()]
        has_columns = np.isin(self.columns, np.arange(width)).all()
        return bool(has_columns and np.all((nodes >= 0) & (nodes < len(self.values))))


@compiled()
def _add_leaves(
    X: Floats,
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
            for _ in range(DEPTH):
                for row in range(len(block)):
                    node = at[row]
                    is_above = block[row, np.uintp(columns[node])] > thresholds[node]
                    at[row] = children[node + node + np.uintp(is_above)]
            for row in range(len(block)):
                out[first + row] += values[at[row]]
