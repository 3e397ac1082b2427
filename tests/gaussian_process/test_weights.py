"""Weights for rows, in every estimator; and an exposure that is a column of the table."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import cross_val_predict

from kriglet import (
    ExtremeWarning,
    GaussianProcess,
    LeastSquares,
    RidgeNeighbors,
    RidgeNeighborsCV,
    kernels,
    load,
    save,
)

RNG = np.random.default_rng(0)
X, NEW = (pd.DataFrame(RNG.uniform(size=(n, 2)), columns=["a", "b"]) for n in (150, 1500))
TRUTH, NEW_TRUTH = (np.sin(4 * each.a.to_numpy()) + each.b.to_numpy() for each in (X, NEW))
WEIGHTS, NEW_WEIGHTS = (RNG.choice([1.0, 100.0], len(each)) for each in (X, NEW))
Y = TRUTH + RNG.normal(size=len(X)) / np.sqrt(WEIGHTS)
NEW_Y = NEW_TRUTH + RNG.normal(size=len(NEW)) / np.sqrt(NEW_WEIGHTS)
RESPONSES = {
    "real": Y,
    "amount": np.exp(Y),
    "with zeros": np.exp(Y) * (RNG.uniform(size=len(X)) < X.a),
    "count": RNG.poisson(np.exp(TRUTH)),
    "binary": RNG.uniform(size=len(X)) < X.a,
}
CASES = [(GaussianProcess(), kind) for kind in RESPONSES] + [
    (each, "real")
    for each in (GaussianProcess(kernels.Matern()), LeastSquares(2), RidgeNeighborsCV())
]


def answers(model):
    return np.array([model.predict(NEW[:20]), *model.predict_interval(NEW[:20])])


@pytest.mark.filterwarnings("ignore::kriglet.ExtremeWarning")
@pytest.mark.parametrize(("model", "kind"), CASES)
def test_only_ratios_matter_and_zero_drops_a_row(model, kind, tmp_path):
    y, weights = np.array(RESPONSES[kind], float), np.where(np.arange(len(X)) % 3, WEIGHTS, 0)
    kept = weights > 0
    expected = answers(model.fit(X[kept], y[kept], sample_weight=weights[kept]))
    model.fit(
        X.where(X.assign(a=kept, b=kept), 1e6), np.where(kept, y, -7.5), sample_weight=weights / 7
    )
    save(model, tmp_path / "model")
    np.testing.assert_allclose(answers(load(tmp_path / "model")), expected, atol=1e-9)
    assert not np.allclose(answers(model.fit(X[kept], y[kept])), expected, atol=1e-3)


def test_a_weight_is_the_precision_of_a_mean_of_so_many_rows():
    kernel = kernels.Matern(length_scale=0.5, amplitude=1.0)
    model = GaussianProcess(kernel, noise=0.3, mean="zero", tuning="fixed")
    model.fit(X, Y, sample_weight=WEIGHTS)
    covariance = kernel(X.to_numpy()) + np.diag(0.3**2 * WEIGHTS.mean() / WEIGHTS)
    expected = kernel(NEW.to_numpy(), X.to_numpy()) @ np.linalg.solve(covariance, Y)
    np.testing.assert_allclose(model.predict(NEW), expected, atol=1e-5)


def test_weights_sharpen_the_fit_and_size_each_rows_interval():
    model = GaussianProcess().fit(X, Y, sample_weight=WEIGHTS)
    errors = [
        np.std(each.predict(NEW) - NEW_TRUTH) for each in (model, GaussianProcess().fit(X, Y))
    ]
    assert errors[0] < 0.8 * errors[1]
    lower, upper = model.predict_interval(NEW, sample_weight=NEW_WEIGHTS)
    for weight in (1, 100):
        assert 0.88 < np.mean(((lower < NEW_Y) & (upper > NEW_Y))[weight == NEW_WEIGHTS]) < 0.995


def test_a_rows_weight_does_not_move_its_expected_response():
    model = GaussianProcess(target_transform="log").fit(X, np.exp(Y), sample_weight=WEIGHTS)
    light, heavy = (model.predict(NEW[:9], True, sample_weight=each) for each in (1, 100))
    np.testing.assert_allclose(light[0], heavy[0], rtol=1e-3)
    assert np.all(light[1] > 2 * heavy[1])


@pytest.mark.parametrize("kind", ["count", "binary"])
def test_a_rate_is_the_weighted_one(kind):
    y = np.array(RESPONSES[kind], float)
    weights = np.where(y > 0, 1, 3)
    model = GaussianProcess(kernels.Constant(), response=kind).fit(X, y, sample_weight=weights)
    assert model.predict(NEW[:1]) == pytest.approx(np.average(y, weights=weights), rel=0.05)
    assert model.weight_ is None
    with pytest.raises(ValueError, match="sample_weight describes a measurement"):
        model.predict(NEW, sample_weight=2)


def test_linear_models_agree_with_scikit_learns():
    weights = WEIGHTS / WEIGHTS.mean()
    pairs = (LeastSquares(), LinearRegression()), (RidgeNeighbors(np.inf, 3.0), Ridge(3.0))
    for ours, theirs in pairs:
        expected = theirs.fit(X, Y, sample_weight=weights).predict(NEW)
        np.testing.assert_allclose(
            ours.fit(X, Y, sample_weight=WEIGHTS).predict(NEW), expected, 1e-5
        )
    nearest = np.argsort(np.hypot(*(X - NEW.iloc[0]).to_numpy().T))[:5]
    neighbors = RidgeNeighbors(5, np.inf).fit(X, Y, sample_weight=WEIGHTS)
    assert neighbors.predict(NEW[:1]) == pytest.approx(
        np.average(Y[nearest], weights=WEIGHTS[nearest])
    )


def test_rows_keep_their_positions_when_others_are_dropped():
    y, weights = TRUTH + 0.05 * np.cos(np.arange(len(X))), np.arange(len(X)) >= 10
    y[40] = 500
    with pytest.warns(ExtremeWarning, match="row 40"):
        model = GaussianProcess().fit(X, y, sample_weight=weights)
    model.update(NEW[:3], NEW_TRUTH[:3], sample_weight=[0, 0, 1])
    assert model.summary().wild_rows == [40]
    assert list(model.summary().residuals.index[[0, -1]]) == [10, len(X) + 2]
    assert model.similar(X[77:78], 1) == [[77]]
    with pytest.raises(ValueError, match="at position 40"):
        GaussianProcess(bounds=(None, 100)).fit(X, y, sample_weight=weights)


@pytest.mark.parametrize(
    ("model", "weights", "message"),
    [
        (LeastSquares(), -WEIGHTS, "must not be negative"),
        (GaussianProcess(), 0 * WEIGHTS, "zero in every row"),
        (GaussianProcess(), WEIGHTS[1:], "149 values"),
        (GaussianProcess(noise=0), WEIGHTS, "noise=0"),
    ],
)
def test_weights_that_cannot_work_are_refused(model, weights, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y, sample_weight=weights)


YEARS = RNG.uniform(0.1, 0.3, len(X))
CLAIMS = RNG.poisson(10 * YEARS * np.exp(0.3 * TRUTH))


def test_an_exposure_is_never_assumed():
    model = GaussianProcess().fit(X, CLAIMS, exposure=YEARS)
    for ask in (
        model.predict,
        model.predict_interval,
        model.sample_y,
        model.predict_total,
        model.explain,
    ):
        with pytest.raises(ValueError, match="pass exposure=1"):
            ask(X)


@pytest.mark.parametrize("column", ["years", 0])
def test_an_exposure_in_a_column_follows_the_rows(column, tmp_path):
    table = X.assign(years=YEARS)[["years", "a", "b"]]
    table = table if column else table.to_numpy()
    expected = GaussianProcess().fit(X, CLAIMS, exposure=YEARS).predict(X, exposure=YEARS)
    save(GaussianProcess(exposure=column).fit(table, CLAIMS), tmp_path / "model")
    model = load(tmp_path / "model")
    np.testing.assert_allclose(model.predict(table), expected)
    np.testing.assert_allclose(model.predict(table, exposure=1) * YEARS, expected)
    assert cross_val_predict(model, table, CLAIMS, cv=2).sum() == pytest.approx(
        CLAIMS.sum(), rel=0.1
    )
    with pytest.raises(ValueError, match="do not pass another"):
        model.fit(table, CLAIMS, exposure=YEARS)


def test_update_finds_the_exposure_by_name_where_a_position_chose_it():
    table = X[:40].assign(years=1 + X.a[::-1].to_numpy()[:40])
    model = GaussianProcess(kernels.Matern(), exposure=2).fit(table[:30], Y[:30])
    model.update(table[["years", "a", "b"]][30:], Y[30:40])
    np.testing.assert_allclose(model.model_.data.exposure * model.exposure_, table.years)


def test_each_series_goes_on_at_its_own_exposure():
    months = pd.date_range("2021-01-01", periods=18, freq="MS")
    table = pd.MultiIndex.from_product([["city", "village"], months], names=["place", "month"])
    table = table.to_frame(index=False).assign(people=np.repeat([10_000.0, 100.0], 18))
    used = table.people * np.random.default_rng(0).normal(5, 0.1, 36)
    model = GaussianProcess(exposure="people").fit(table, used)
    np.testing.assert_allclose(model.predict(model.future(1)), [50_000, 500], rtol=0.1)


@pytest.mark.filterwarnings("ignore::kriglet.ExtremeWarning")
def test_light_outliers_widen_a_total_as_little_as_they_do_its_draws():
    y, weights = 10 + TRUTH + np.random.default_rng(0).normal(0, 0.1, 150), np.ones(150)
    y[:3], weights[:3] = [40, 45, 50], 0.05
    model = GaussianProcess().fit(X, y, sample_weight=weights)
    total = model.predict_total(NEW[:100]).iloc[0]
    drawn = np.quantile(model.sample_y(NEW[:100], 2000).sum(axis=0), [0.025, 0.975])
    assert len(model.model_.outliers.rows) == 3
    np.testing.assert_allclose(total[["lower", "upper"]], drawn, atol=1.5 * total.sd)


def test_rows_of_little_weight_do_not_widen_their_neighbours_after_an_update():
    rng = np.random.default_rng(0)
    y = NEW_TRUTH[:300] + rng.normal(size=300) * np.where(abs(NEW.a[:300] - 0.5) < 0.2, 0.5, 0.05)
    model = GaussianProcess().fit(NEW[:300], y, sample_weight=np.ones(300))
    before = model.predict(X, return_std=True)[1]
    model.update(X, TRUTH + rng.normal(0, 5, 150), sample_weight=np.full(150, 0.002))
    assert model.model_.calibration.heteroscedastic
    assert np.median(model.predict(X, return_std=True)[1] / before) < 1.3


def test_one_zero_does_not_inflate_the_forecasts_of_an_amount_with_an_exposure():
    months = pd.date_range("2021-01-01", periods=30, freq="MS")
    table = pd.MultiIndex.from_product([list("abcd"), months], names=["shop", "month"])
    table = table.to_frame(index=False).assign(area=np.repeat([1.0, 5.0, 20.0, 3.0], 30))
    sales = (table.area * np.random.default_rng(0).normal(8, 0.2, 120)).mask(table.index == 3, 0)
    model = GaussianProcess(exposure="area").fit(table, sales)
    np.testing.assert_allclose(model.predict(model.future(1), exposure=1), 8, rtol=0.1)
