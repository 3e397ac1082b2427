import numpy as np
import plain_lmnn
import pytest

from kriglet.linear.neighbors import NeighborSearch


def lattice(rng, rows, columns):
    return rng.integers(0, 3, (rows, columns)).astype(float)


def tenths(rng, rows, columns):
    """Distances that tie on paper, and differ in the last bit."""
    return 1000 + rng.integers(0, 4, (rows, columns)) / 10


def one_hot(rng, rows, columns):
    return np.eye(columns + 1)[rng.integers(0, columns + 1, rows), :-1]


def smooth(rng, rows, columns):
    return rng.normal(size=(rows, columns))


def adjacent_floats(rng, rows, columns):
    return 1 + np.finfo(float).eps * rng.integers(0, 3, (rows, columns))


def all_sizes(rng, rows, columns):
    return 2.0 ** rng.integers(-400, 400, (rows, columns))


@pytest.mark.parametrize("k", [1, 7, 300])
@pytest.mark.parametrize("columns", [1, 3, 9, 40])
@pytest.mark.parametrize("draw", [lattice, tenths, one_hot, smooth, adjacent_floats, all_sizes])
def test_the_lowest_index_wins_a_tie(draw, columns, k):
    rng = np.random.default_rng(0)
    x, queries = draw(rng, 300, columns), draw(rng, 80, columns)
    found = NeighborSearch(x).nearest(queries, k)
    np.testing.assert_array_equal(found, plain_lmnn.nearest(x, queries, k))


def test_a_tie_among_many_distinct_rows():
    found = NeighborSearch(np.eye(200)).nearest(np.zeros((1, 200)), 3)
    assert found.tolist() == [[0, 1, 2]]


def test_a_deep_tree():
    rng = np.random.default_rng(0)
    x, queries = np.round(rng.normal(size=(140_000, 4)), 1), np.round(rng.normal(size=(10, 4)), 1)
    found = NeighborSearch(x).nearest(queries, 20)
    np.testing.assert_array_equal(found, plain_lmnn.nearest(x, queries, 20))


def test_very_many_copies():
    x = (np.arange(200_000) % 2).astype(float)[:, None]
    found = NeighborSearch(x).nearest(np.tile([[0.0], [0.5], [1.0]], (20_000, 1)), 3)
    np.testing.assert_array_equal(found, np.tile([[0, 2, 4], [0, 1, 2], [1, 3, 5]], (20_000, 1)))
