"""What least squares and both lm.nn estimators have in common."""

import pickle

import numpy as np
import pandas as pd
import pytest
from measures import weights_are_relative
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kriglet import LeastSquares, RidgeNeighbors, RidgeNeighborsCV, load, save

each_kind = pytest.mark.parametrize("kind", [LeastSquares, RidgeNeighbors, RidgeNeighborsCV])


@parametrize_with_checks(
    [LeastSquares(), RidgeNeighbors(), RidgeNeighborsCV()],
    expected_failed_checks=weights_are_relative,
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@each_kind
def test_in_a_pipeline_under_cross_validation(kind):
    x = np.random.default_rng(0).normal(size=(60, 3))
    assert cross_val_score(make_pipeline(StandardScaler(), kind()), x, x.sum(axis=1)).min() > 0.99


def test_a_grid_search_finds_the_degree():
    x = np.random.default_rng(0).normal(size=(60, 1))
    search = GridSearchCV(LeastSquares(), {"degree": [1, 2]}).fit(x, x[:, 0] ** 2)
    assert search.best_params_ == {"degree": 2}


@each_kind
def test_a_table_with_categories_dates_and_blanks(kind):
    rng = np.random.default_rng(0)
    days, codes, size = rng.integers(0, 100, 200), rng.integers(0, 3, 200), rng.normal(size=200)
    table = pd.DataFrame(
        {
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D"),
            "code": codes,
            "colour": rng.choice(["red", "blue"], 200),
            "size": np.where(size > 1, np.nan, size),
        }
    )
    y = days / 50 + 3 * (codes == 1) + (table["colour"] == "red") + 2 * (size > 1)
    model = kind(categorical=["code"]).fit(table[:150], y[:150])
    assert model.score(table.iloc[150:, ::-1], y[150:]) > 0.98
    assert np.isfinite(model.predict(table.assign(colour="green", day=pd.NaT), True)).all()


@each_kind
@pytest.mark.parametrize("y", [[0.0, 0.0], [5.0, 5.0], [1.0, 2.0], [3.0] * 9])
def test_tiny_or_constant_responses_have_a_density(kind, y):
    x = np.arange(len(y))[:, None]
    model = kind().fit(x, y)
    assert np.isfinite(model.log_density(x, y)).all()
    assert np.isfinite(model.predict(x, return_std=True)).all()


@each_kind
def test_intervals_widen_away_from_the_data(kind):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(50, 1))
    model = kind().fit(x, 3 * x[:, 0] + rng.normal(size=50))
    near, far = model.predict([[0], [30]], return_std=True)[1]
    assert far > 2 * near


@pytest.mark.parametrize(
    "model",
    [LeastSquares(2), RidgeNeighbors(np.inf), RidgeNeighbors(5000), RidgeNeighborsCV([1, np.inf])],
)
def test_a_model_without_neighbours_holds_no_row(model, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 3))
    y = x.sum(axis=1) + rng.normal(size=3000)
    save(model.fit(x, y), tmp_path / "model")
    for content in (tmp_path / "model").read_bytes(), pickle.dumps(model):
        assert len(content) < y.nbytes / 2
        assert sum(cell.tobytes() in content for cell in np.c_[x, y].flat) == 6  # the ranges
    loaded = load(tmp_path / "model")
    assert np.array_equal(loaded.predict(2 * x), model.predict(2 * x))
    assert np.array_equal(loaded.unfamiliar(2 * x), model.unfamiliar(2 * x))


@each_kind
def test_routed_groups_reach_the_fit_unasked(kind):
    rng = np.random.default_rng(0)
    x, y, groups = rng.normal(size=(60, 2)), rng.normal(size=60), np.arange(60) // 6
    options = {"cv": GroupKFold(2), "return_estimator": True, "return_indices": True}
    with config_context(enable_metadata_routing=True):
        found = cross_validate(kind(), x, y, params={"groups": groups}, **options)
    rows = found["indices"]["train"][0]
    assert found["estimator"][0].errors_ == kind().fit(x[rows], y[rows], groups[rows]).errors_
