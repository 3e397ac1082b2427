"""Whatever form a table or a response comes in, it means what it says, or is refused."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from kriglet import (
    GaussianProcess,
    GaussianProcessClassifier,
    LeastSquares,
    RidgeNeighbors,
    RidgeNeighborsCV,
    evaluate,
    load,
    save,
)


def quick(**options):
    return GaussianProcess(tuning="fixed", noise=0.3, **options)


REGRESSORS = [quick(), LeastSquares(), RidgeNeighbors(), RidgeNeighborsCV()]
every_regressor = pytest.mark.parametrize("model", REGRESSORS, ids=lambda m: type(m).__name__)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(30, 2)), columns=["a", "b"])
    return X, (1 + 2 * X.a + rng.normal(0, 0.1, 30)).round(3).rename("lead")


@every_regressor
def test_a_code_for_missing_stops_a_fit_until_it_is_called_real(model, table, tmp_path):
    X, y = table
    coded = X.assign(b=X.b.mask(X.index < 2, -9999))
    with pytest.raises(ValueError, match=r"column 'b' holds -9999.*not_missing=\[-9999\]"):
        clone(model).fit(coded, y)
    with pytest.raises(ValueError, match=r"response 'lead' holds -99\.99"):
        clone(model).set_params(not_missing=[-9999]).fit(coded, y.mask(y.index == 5, -99.99))
    save(clone(model).set_params(not_missing=[-9999]).fit(coded, y), tmp_path / "model")
    assert load(tmp_path / "model").not_missing == [-9999]


def test_the_classifier_and_update_stop_at_a_code_too(table):
    X, y = table
    coded = X.assign(b=X.b.mask(X.index == 0, -9999))
    with pytest.raises(ValueError, match="'b' holds -9999"):
        GaussianProcessClassifier().fit(coded, y > 2)
    model = quick().fit(X, y)
    for rows, response in (coded[:1], [2.0]), (X[:1], [-9999]):
        with pytest.raises(ValueError, match="holds -9999"):
            model.update(rows, response)
    assert model.n_samples_fit_ == 30


def test_a_limit_of_censoring_is_no_code(table):
    X, y = table
    assert quick(censoring=(None, 999)).fit(X, y.mask(y.index < 3, 999)).n_samples_fit_ == 30


def test_bounds_in_text_are_censored(table):
    X, y = table
    typed = y.astype(object).mask(y < 1.4, "<1.4").mask(y > 2.7, ">2.7")
    typed[y.idxmin()] = "ND"
    want = quick(censoring=(1.4, 2.7)).fit(X, y.clip(1.4, 2.7))
    for cells in (typed, typed.astype(str), typed.tolist()):
        np.testing.assert_allclose(quick().fit(X, cells).predict(X), want.predict(X))
    got = quick().fit(X, typed)
    np.testing.assert_allclose(got.log_density(X, typed), want.log_density(X, y.clip(1.4, 2.7)))
    pd.testing.assert_frame_equal(evaluate(got, X, typed), evaluate(want, X, y.clip(1.4, 2.7)))
    with pytest.warns(UserWarning, match="count as their limits"):
        LeastSquares().fit(X, typed)


def test_each_of_several_responses_has_its_own_bounds(table):
    X, y = table
    both = pd.DataFrame({"plain": y, "typed": y.astype(object).mask(y < 1.5, "<1.5")})
    model = quick().fit(X[:20], both[:20]).update(X[20:], both[20:])
    sides = {name: own.model_.data.side.tolist() for name, own in model.responses_.items()}
    assert sides == {"plain": [0] * 30, "typed": np.where(y < 1.5, -1, 0).tolist()}


def test_not_detected_needs_one_limit(table):
    X, y = table
    typed = ["ND", "<1", "<0.5", *y[3:]]
    with pytest.raises(ValueError, match=r"index 0 that was not detected.*`censoring`"):
        quick().fit(X, typed)
    assert quick(censoring=(0.2, None)).fit(X, typed).model_.data.y[:3].tolist() == [0.2, 1, 0.5]


@pytest.mark.parametrize("dtype", ["timedelta64[s]", "timedelta64[ns]", "duration[ms][pyarrow]"])
def test_durations_are_refused_until_they_have_a_unit(table, dtype):
    X, y = table
    spans = pd.Series(pd.to_timedelta(np.arange(1, 31), unit="D")).astype(dtype)
    for fit in (
        lambda: LeastSquares().fit(X, spans),
        lambda: quick().fit(X, pd.DataFrame({"y": y, "wait": spans})),
        lambda: quick().fit(X, y, exposure=spans),
        lambda: quick(exposure="years").fit(X.assign(years=spans), y),
    ):
        with pytest.raises(ValueError, match="not durations; divide by the unit"):
            fit()


@every_regressor
def test_a_masked_value_is_a_blank(model, table):
    X, y = (each.to_numpy() for each in table)
    hidden = np.ma.masked_greater(X, 0.9)
    want = clone(model).fit(hidden.filled(np.nan), y).predict(hidden.filled(np.nan))
    np.testing.assert_array_equal(clone(model).fit(hidden, y).predict(hidden), want)
    with pytest.raises(ValueError, match="y contains NaN"):
        clone(model).fit(X, np.ma.masked_greater(y, 2.5))


@every_regressor
def test_a_sparse_matrix_is_its_dense_one(model, table):
    X, y = table[0].mul(4).astype(int), table[1]
    got, want = (
        make_pipeline(OneHotEncoder(sparse_output=each), clone(model)).fit(X, y).predict(X)
        for each in (True, False)
    )
    np.testing.assert_allclose(got, want)
    with pytest.raises(ValueError, match="sparse matrix of 1,000,000 by 10,000,000 needs"):
        clone(model).fit(sparse.coo_array((10**6, 10**7)), y)


def test_arrow_columns_are_their_plain_ones(table):
    X, y = table
    days = pd.date_range("2024-03-20", periods=30)
    X = X.assign(
        day=days[np.argsort(X.b)],
        at=days.tz_localize("Europe/Paris")[np.argsort(y)],
        wait=pd.to_timedelta((X.a**2 * 100).round(), unit="s"),
        kind=pd.Categorical(["u", "v", "w"] * 10),
    )
    arrow = pa.Table.from_pandas(X.assign(day=X.day.dt.date)).to_pandas(types_mapper=pd.ArrowDtype)
    got, want = LeastSquares().fit(arrow, y), LeastSquares().fit(X, y)
    assert got.encoder_.columns == want.encoder_.columns
    np.testing.assert_array_equal(got.predict(arrow), want.predict(X))
