"""A search that reorders its points, against brute force."""

import numpy as np
from scipy.spatial.distance import cdist

from kriglet.gp.solvers import search


def test_it_finds_the_nearest_rows_outside_small_and_large_groups(monkeypatch):
    for name in ("_CACHED_BYTES", "_EPSILON", "_BUSY_EPSILON"):
        monkeypatch.setattr(search, name, 0)
    rng = np.random.default_rng(0)
    points, rows = rng.normal(size=(1500, 3)), np.arange(0, 1500, 7)
    groups = np.minimum(rng.integers(400, size=1500), 300)
    gaps, found = cdist(points[rows], points), search.Search(points.copy(), is_busy=True)
    np.testing.assert_array_equal(found.nearest(points[rows], 5), gaps.argsort()[:, :5])
    gaps[groups[rows, None] == groups] = np.inf
    np.testing.assert_array_equal(found.outside_group(rows, groups, 5), gaps.argsort()[:, :5])
