import numpy as np
import plain_lmnn
import pytest
from sklearn.linear_model import Ridge

from kriglet.linear.ridge import RidgePath


def slopes(x, y, lam):
    return RidgePath.fit(x, y).coefficients(np.array([lam]))[:, 0]


@pytest.mark.parametrize("shape", [(40, 5), (6, 15), (10_000, 3)])
@pytest.mark.parametrize("lam", [0.1, 100.0])
def test_agrees_with_scikit_learn(shape, lam):
    rng = np.random.default_rng(0)
    x, y = rng.normal(5, 2, shape), rng.normal(size=shape[0])
    predicted = RidgePath.fit(x, y).predict(x + 1, np.array([lam]))[:, 0]
    np.testing.assert_allclose(predicted, Ridge(lam).fit(x, y).predict(x + 1), atol=1e-10)


@pytest.mark.parametrize("rows", [3, 30])
def test_no_penalty_gives_the_smallest_solution(rows):
    rng = np.random.default_rng(0)
    a, b, y = rng.normal(size=(3, rows))
    x = np.column_stack([a, b, 2 * a - b, np.full(rows, 0.1), a])
    np.testing.assert_allclose(slopes(x, y, 0), plain_lmnn.slopes(x, y, 0), atol=1e-10)


def test_a_shifted_copy_of_a_column_is_collinear_despite_rounding():
    a, y = np.random.default_rng(0).normal(size=(2, 50))
    half = np.polyfit(a, y, 1)[0] / 2
    np.testing.assert_allclose(slopes(np.column_stack([a, a + 1e6]), y, 0), [half, half])


def test_columns_of_very_different_sizes_all_count():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(200, 40)), rng.normal(size=200)
    units = 10.0 ** rng.integers(-9, 18, 40)
    np.testing.assert_allclose(slopes(x * units, y, 0) * units, slopes(x, y, 0), rtol=1e-7)


def test_constant_inputs_leave_the_mean():
    path = RidgePath.fit(np.full((7, 2), 0.1), np.arange(7.0))
    np.testing.assert_allclose(path.predict(np.ones((1, 2)), np.array([0, 1, np.inf])), 3)
