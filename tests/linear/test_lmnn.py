import numpy as np
import plain_lmnn
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor

from kriglet.lmnn import lm_nn, lm_nn_cross_val, lm_nn_test_err, lm_nn_val

KS = [4, 1, 2, 9, np.inf]
LAMS = [0, 0.5, 100, np.inf]

X = np.random.default_rng(0).normal(size=(23, 3))
Y = np.sin(X).sum(axis=1)


@st.composite
def tied_problems(draw):
    """Small whole numbers, so that ties, copies and collinear columns are common."""
    rows, columns = draw(st.integers(1, 14)), draw(st.sampled_from([1, 2, 3, 25]))
    x = draw(arrays(float, (rows + 3, columns), elements=st.integers(-2, 2)))
    y = draw(arrays(float, rows + 3, elements=st.integers(-50, 50)))
    return x[3:], y[3:], x[:3], y[:3]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(tied_problems())
def test_the_fast_grid_equals_the_plain_definition(problem):
    x, y, queries, answers = problem
    table = lm_nn_test_err(x, y, queries, answers, KS, LAMS, verbose=False)
    for row, column in np.ndindex(table.shape):
        plain = plain_lmnn.predict(x, y, queries, KS[row], LAMS[column])
        np.testing.assert_allclose(lm_nn(x, y, queries, KS[row], LAMS[column]), plain, atol=1e-8)
        rmse = np.sqrt(np.mean((plain - answers) ** 2))
        assert table[row, column] == pytest.approx(rmse, abs=1e-8)


def test_an_infinite_penalty_leaves_nearest_neighbours():
    expected = KNeighborsRegressor(3).fit(X, Y).predict(X + 0.1)
    np.testing.assert_allclose(lm_nn(X, Y, X + 0.1, 3, np.inf), expected)


@pytest.mark.parametrize("s", [2, 5, 23])
def test_cross_validation_pools_consecutive_folds(s):
    errors = [
        [[plain_lmnn.predict(X[fit], Y[fit], X[out], k, lam) - Y[out] for lam in LAMS] for k in KS]
        for fit, out in KFold(s).split(X)
    ]
    expected = np.sqrt(np.mean(np.concatenate(errors, axis=2) ** 2, axis=2))
    found = lm_nn_cross_val(X, Y, s, KS, LAMS)
    np.testing.assert_allclose(found.rmse, expected)
    assert expected[KS.index(found.k), LAMS.index(found.lam)] == expected.min()


def test_the_first_of_equal_cells_is_best():
    found = lm_nn_cross_val(X, np.ones(23), 3, KS, LAMS)
    assert (found.k, found.lam) == (KS[0], LAMS[0])


def test_the_tables_are_printed(capsys):
    cross_validated = lm_nn_cross_val(X, Y, 5, KS, LAMS).rmse
    tested = lm_nn_test_err(X, Y, X + 0.1, Y, KS, LAMS)
    printed = capsys.readouterr().out
    assert all(f"{cell:#.5g}" in printed for cell in np.append(cross_validated, tested))


def test_held_out_rows_may_be_a_mask():
    mask = np.arange(23) % 4 == 0
    by_position = lm_nn_val(X, Y, np.flatnonzero(mask), KS, LAMS)
    np.testing.assert_array_equal(lm_nn_val(X, Y, mask, KS, LAMS), by_position)


def test_a_vector_is_one_input():
    as_column = lm_nn(X[:, :1], Y, [[0.0], [1.0]], 2, 1)
    np.testing.assert_array_equal(lm_nn(X[:, 0], Y, [0, 1], 2, 1), as_column)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (lm_nn, (X, Y[1:], X, 1, 0), "y_train has 22 values for 23 rows"),
        (lm_nn, (X, np.append(Y[1:], np.nan), X, 1, 0), "y_train contains NaN .* row 22"),
        (lm_nn, (X, Y, X + np.inf, 1, 0), "x_test contains NaN or infinity"),
        (lm_nn, (X[:0], Y[:0], X, 1, 0), "x_train has no rows"),
        (lm_nn, ([["a"]], [1], X, 1, 0), "x_train must hold numbers"),
        (lm_nn, (X, Y, X[:, :2], 1, 0), "x_test has 2 columns"),
        (lm_nn, (X, Y, X, 0, 0), "k must be"),
        (lm_nn, (X, Y, X, 1.5, 0), "k must be"),
        (lm_nn, (X, Y, X, [1, 2], 0), "k must be a single number"),
        (lm_nn, (X, Y, X, 1, -1), "lam must be"),
        (lm_nn, (X, Y, X, 1, np.nan), "lam must be"),
        (lm_nn_val, (X, Y, [23], KS, LAMS), "val_index must be row positions"),
        (lm_nn_val, (X, Y, [], KS, LAMS), "val_index holds out no rows"),
        (lm_nn_val, (X, Y, range(23), KS, LAMS), "val_index .* no row to fit on"),
        (lm_nn_cross_val, (X, Y, 1, KS, LAMS), "s must be .* no row to fit on"),
        (lm_nn_cross_val, (X, Y, 24, KS, LAMS), "s must be .* 23 rows"),
        (lm_nn_cross_val, (X, Y, 2, [], LAMS), "ks must be"),
        (lm_nn_test_err, (X, Y, X, Y[1:], KS, LAMS), "y_test has 22 values"),
    ],
)
def test_bad_input_is_named(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
