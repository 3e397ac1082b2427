"""lm.nn written straight from its definition, to check the fast code against."""

import numpy as np


def nearest(x, queries, k):
    squared = sum((queries[:, [column]] - x[:, column]) ** 2 for column in range(x.shape[1]))
    return np.argsort(squared, axis=1, kind="stable")[:, :k]


def slopes(x, y, lam):
    if np.isinf(lam):
        return np.zeros(x.shape[1])
    rows = np.vstack([x - x.mean(axis=0), np.sqrt(lam) * np.eye(x.shape[1])])
    return np.linalg.pinv(rows, rcond=1e-11)[:, : len(y)] @ (y - y.mean())


def predict(x, y, queries, k, lam):
    b = slopes(x, y, lam)
    b0 = y.mean() - x.mean(axis=0) @ b
    residuals = y - b0 - x @ b
    return b0 + queries @ b + residuals[nearest(x, queries, int(min(k, len(x))))].mean(axis=1)
