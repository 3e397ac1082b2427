import numpy as np
import pytest
from sklearn.model_selection import KFold

from kriglet import RidgeNeighbors, RidgeNeighborsCV
from kriglet.lmnn import lm_nn, lm_nn_cross_val


def wavy(rows, seed=0, noise=0.2):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (rows, 2))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] + noise * rng.normal(size=rows)


@pytest.mark.parametrize(("k", "lam"), [(1, 0), (8, 1.0), (np.inf, 3.0), (5, np.inf)])
def test_equals_lm_nn_ties_included(k, lam):
    x, y = wavy(60)
    x = np.round(x) * [1, 30]
    predicted = RidgeNeighbors(k, lam).fit(x, y).predict(x + 0.5)
    np.testing.assert_allclose(predicted, lm_nn(x, y, x + 0.5, k, lam))


def test_consecutive_folds_reproduce_lm_nn_cross_val():
    x, y = wavy(53)
    model = RidgeNeighborsCV(standardize=False, cv=KFold(5)).fit(x, y)
    expected = lm_nn_cross_val(x, y, 5, model.ks, model.lams)
    np.testing.assert_allclose(model.cv_rmse_, expected.rmse)
    assert (model.k_, model.lam_) == (expected.k, expected.lam)
    np.testing.assert_allclose(model.predict(x), lm_nn(x, y, x, expected.k, expected.lam))


def test_the_default_minds_neither_units_nor_sorted_rows():
    (x, y), (new, truth) = wavy(400), wavy(500, seed=1, noise=0)
    order, units = np.argsort(x[:, 0]), np.array([1e-6, 1e6])
    predicted = RidgeNeighborsCV().fit(x[order] * units, y[order]).predict(new * units)
    np.testing.assert_allclose(predicted, RidgeNeighborsCV().fit(x[order], y[order]).predict(new))
    assert np.std(predicted - truth) < 0.2


def test_coefficients_are_in_the_users_units():
    x, y = wavy(50)
    model = RidgeNeighbors(np.inf, 5.0, standardize=True).fit(x * [100, 0.1] + 7, y)
    np.testing.assert_allclose(model.predict(x), model.intercept_ + x @ model.coef_)


@pytest.mark.parametrize(("rows", "copies"), [(500, 1), (500, 3), (50_000, 1)])
def test_intervals_cover_new_rows(rows, copies):
    (x, y), (new, answers) = wavy(rows), wavy(4000, seed=1)
    model = RidgeNeighborsCV().fit(np.tile(x, (copies, 1)), np.tile(y, copies))
    lower, upper = model.predict_interval(new)
    assert 0.93 < np.mean((lower < answers) & (answers < upper)) < 0.975


def test_a_large_table_searches_without_its_widest_category():
    rng = np.random.default_rng(0)
    x, y = wavy(22_000)
    shop, sign = rng.integers(0, 40, 22_000), rng.choice([-1, 1], 22_000)
    table, y = np.column_stack([x, shop, sign]), sign * y + shop % 3
    model = RidgeNeighbors(16, categorical=[2, 3]).fit(table[1000:], y[1000:])
    assert model.design_.sources[model.grid_.searched].tolist() == [0, 1, 3, 3]
    assert np.std(model.predict(table[:1000]) - y[:1000]) < 0.25


def test_wild_errors_give_heavy_tails():
    x, y = wavy(1000)
    wild = y + np.random.default_rng(1).standard_t(3, 1000)
    assert RidgeNeighborsCV().fit(x, wild).errors_.dof <= 4
    assert RidgeNeighborsCV().fit(x, y).errors_.dof >= 20


def test_groups_are_held_out_together():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 8)
    x = rng.normal(size=(40, 2))[groups] + 1e-3 * rng.normal(size=(320, 2))
    y = rng.normal(size=40)[groups]
    assert RidgeNeighborsCV().fit(x, y).cv_rmse_.min() < 0.3 * y.std()
    assert RidgeNeighborsCV().fit(x, y, groups=groups).cv_rmse_.min() > 0.8 * y.std()


@pytest.mark.parametrize(
    ("model", "groups", "message"),
    [
        (RidgeNeighbors(k=0), None, "k must be"),
        (RidgeNeighbors(lam=-1), None, "lam must be"),
        (RidgeNeighborsCV(lams=[1, -1]), None, "lams must be"),
        (RidgeNeighborsCV(cv=1), None, "cv must be"),
        (RidgeNeighborsCV(), ["a"] * 10, "groups must hold at least two"),
    ],
)
def test_bad_settings_are_named(model, groups, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*wavy(10), groups=groups)
