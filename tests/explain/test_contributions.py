"""`explain` and `similar`."""

from itertools import product
from math import comb

import numpy as np
import pandas as pd
import pytest
from samples import houses

from kriglet import GaussianProcess, kernels

pytestmark = pytest.mark.filterwarnings("ignore::kriglet.ExtremeWarning")


def by_brute_force(model, X, row, exposure):
    """The baseline and Shapley values of `predict`, over every subset and every training row."""
    width = X.shape[1]
    worth = {
        known: model.predict(X.assign(**row[list(map(bool, known))]), exposure=exposure).mean()
        for known in product((0, 1), repeat=width)
    }
    values = [
        sum(
            (worth[*known[:at], 1, *known[at + 1 :]] - worth[known]) / comb(width - 1, sum(known))
            for known in worth
            if not known[at]
        )
        for at in range(width)
    ]
    return [worth[(0,) * width], *np.divide(values, width)]


def test_contributions_are_shapley_values_and_sum_to_the_prediction(case):
    model, X, exposure = case
    new = X.iloc[:4].assign(size=X["size"].iloc[:4] * 1.2)
    own = None if exposure is None else exposure[:4]
    parts = model.explain(new, exposure=own)
    np.testing.assert_allclose(parts.sum(axis=1), model.predict(new, exposure=own), rtol=1e-10)
    for at in range(4):
        years = None if own is None else own[at]
        expected = by_brute_force(model, X, new.iloc[at], years)
        spread = model.predict(X, exposure=years).std()
        np.testing.assert_allclose(parts.iloc[at], expected, atol=0.2 * spread)


def test_linear_model_of_many_inputs_gives_each_its_slope_times_its_distance_from_the_mean():
    rng = np.random.default_rng(0)
    X, slopes = rng.normal(size=(600, 20)), np.r_[3, -2, 1, 1, np.zeros(16)]
    model = GaussianProcess(kernels.Linear(), noise=0.01, tuning="fixed").fit(X, X @ slopes)
    parts = model.explain(X[:3]).to_numpy()
    np.testing.assert_allclose(parts[:, 1:], (X[:3] - X.mean(axis=0)) * slopes, atol=0.2)
    np.testing.assert_allclose(parts[:, 0], np.mean(X @ slopes), atol=0.15)


def test_a_wide_table_is_explained_as_well_from_a_sample_of_the_steps():
    rng = np.random.default_rng(0)
    X, slopes = rng.normal(size=(400, 120)), np.r_[np.full(116, 0.3), 3, -2, 1, 4]
    X[:, -1] = rng.random(400) < 0.2
    model = GaussianProcess(kernels.Linear(), noise=0.01, tuning="fixed").fit(X, X @ slopes)
    parts = model.explain(X[:6])
    np.testing.assert_allclose(parts.sum(axis=1), model.predict(X[:6]))
    errors = parts.to_numpy()[:, 1:] - (X[:6] - X.mean(axis=0)) * slopes
    assert np.sqrt(np.mean(errors**2)) < 0.03 * np.std(X @ slopes)
    pd.testing.assert_series_equal(model.explain(X[2:3]).iloc[0], parts.iloc[2], check_names=False)


def test_row_is_explained_alike_in_any_company_and_keeps_its_index(case_of):
    model, X, _ = case_of("skewed")
    new = X.iloc[[5, 10, 2]].assign(town=["x", "unseen", None], size=[1, 2, np.nan])
    parts = model.explain(new)
    assert (list(parts), list(parts.index)) == (["baseline", *X], [5, 10, 2])
    np.testing.assert_allclose(parts.sum(axis=1), model.predict(new))
    pd.testing.assert_frame_equal(model.explain(new.iloc[[1]]), parts.iloc[[1]])


def test_every_column_has_its_own_place():
    X = pd.DataFrame({"empty": np.nan, "baseline": np.linspace(0, 1, 12)})
    with pytest.warns(UserWarning, match="left out"):
        model = GaussianProcess().fit(X, np.sin(3 * X.baseline))
    parts = model.explain(X)
    assert list(parts) == ["baseline", "empty", "baseline (input)"]
    assert not parts["empty"].any()
    np.testing.assert_allclose(parts.baseline, model.predict(X).mean())


def test_similar_rows_match_in_what_matters_whatever_the_units():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(150), "idle": 1e6 * rng.random(150)})
    y = 5 * X.x + rng.normal(0, 0.05, 150)
    new = pd.DataFrame({"x": [0.2, 0.7], "idle": [0.0, 1e6]})
    near, responses = GaussianProcess().fit(X, y).similar(new, k=4, return_responses=True)
    for row, x in zip(near, new.x, strict=True):
        assert set(row) <= set(abs(X.x - x).nsmallest(7).index)
    np.testing.assert_array_equal(responses, y.to_numpy()[near])


def test_similar_houses_are_in_the_same_town():
    table, new = houses(150), houses(20, seed=1).query("town == 'Zürich'")
    near = GaussianProcess().fit(table.drop(columns="price"), table.price).similar(new, k=2)
    assert (table.town.to_numpy()[near] == "Zürich").all()
    assert abs(table.area.to_numpy()[near[:, 0]] - new.area).median() < 5


def test_training_row_is_most_like_itself_unless_it_is_a_lone_extreme(case):
    near, wild = case.model.similar(case.X), case.model.summary().wild_rows
    assert near.shape == (len(case.X), 5)
    assert np.flatnonzero(near[:, 0] != np.arange(len(near))).tolist() == wild
    assert not np.isin(near, wild).any()


@pytest.mark.parametrize(("k", "message"), [(0, "at least 1"), (101, "only 100 rows")])
def test_impossible_number_of_similar_rows_is_refused(case_of, k, message):
    model, X, _ = case_of("real")
    with pytest.raises(ValueError, match=message):
        model.similar(X, k)
