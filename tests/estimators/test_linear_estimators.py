"""What least squares and both lm.nn estimators have in common."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kriglet import LeastSquares, RidgeNeighbors, RidgeNeighborsCV

each_kind = pytest.mark.parametrize("kind", [LeastSquares, RidgeNeighbors, RidgeNeighborsCV])


@parametrize_with_checks([LeastSquares(), RidgeNeighbors(), RidgeNeighborsCV()])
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
