"""Inputs that a row does not give: from the same series, or from the places nearby."""

import numpy as np
import pandas as pd
import pytest
from measures import rmse

from kriglet import GaussianProcess, load, save
from kriglet.distributions.predictive import Predictive
from kriglet.encoding.blanks import BlankFiller
from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.imputation.imputer import Imputer

RNG = np.random.default_rng


def places(count, seed):
    return pd.DataFrame(RNG(seed).uniform(0, 1000, (count, 2)), columns=["easting", "northing"])


def height(X):
    return 50 + 20 * np.sin(X.easting / 150) * np.cos(X.northing / 200)


def days(count):
    return pd.DataFrame({"day": pd.date_range("2022", periods=count)})


def test_a_plain_table_imputes_by_the_conditional_normal():
    matrix = RNG(0).multivariate_normal([0, 10], [[1, 1.6], [1.6, 4]], 20_000)
    imputer = Imputer.pooled(matrix, BlankFiller.learn(matrix, np.zeros(2, dtype=bool)))
    values = imputer.imputations(Rows.typical(np.array([[1.0, np.nan]]))).copies[:, 0, 1]
    assert [values.mean(), values.std()] == pytest.approx([11.6, 1.2], abs=0.05)


@pytest.mark.parametrize("blank_share", [0, 0.1])
def test_unknown_prices_are_each_items_own(blank_share):
    rng, months = RNG(0), pd.date_range("2021", periods=40, freq="MS")
    X = pd.DataFrame({"month": np.tile(months, 4), "item": np.repeat(list("abcd"), 40)})
    cut = rng.choice([1, 1, 1, 0.85, 0.75], 160)
    price = np.repeat([1.5, 3, 4.5, 6], 40) * cut
    y = np.repeat([60, 200, 90, 150], 40) * cut**-2.5 * rng.lognormal(0, 0.05, 160)
    X["price"] = np.where(rng.random(160) < blank_share, np.nan, price)
    model = GaussianProcess().fit(X, y)
    forecasts = model.predict(model.future(4)).reshape(4, 4).mean(axis=1)
    np.testing.assert_allclose(forecasts, y.reshape(4, 40).mean(axis=1), rtol=0.15)


@pytest.mark.parametrize("labels", [(0.0, 1.0), ("none", "TV")])
def test_a_rare_promotion_keeps_its_shape_and_averages_out(labels):
    rng = RNG(0)
    is_on = rng.permutation(160) < 20
    X = days(160).assign(promo=np.where(is_on, labels[1], labels[0]))
    y = np.where(is_on, 400, 100) * rng.lognormal(0, 0.03, 160)
    model = GaussianProcess().fit(X, y)
    ahead = model.future(30)
    belief = model.predict_distribution(ahead)
    assert belief.mean.mean() == pytest.approx(y.mean(), rel=0.08)
    assert np.median(belief.quantile(0.5)) == pytest.approx(100, rel=0.08)
    assert np.median(belief.quantile(0.95)) == pytest.approx(400, rel=0.15)
    independent = y.std() * np.sqrt(30 + 30**2 / 160)
    assert 0.75 < model.predict_total(ahead).sd.iloc[0] / independent < 1.6


def test_the_weekday_of_an_unknown_input_is_kept():
    X = days(120)
    X["staff"] = np.where(X.day.dt.day_of_week == 6, 2, 10) + RNG(0).integers(0, 3, 120)
    model = GaussianProcess().fit(X, 10 * X.staff + RNG(1).normal(0, 1, 120))
    ahead = model.future(14)
    expected = np.where(ahead.day.dt.day_of_week == 6, 30, 110)
    np.testing.assert_allclose(model.predict(ahead), expected, atol=10)


def test_a_blank_that_means_none_keeps_its_meaning():
    rng = RNG(0)
    discount = np.where(rng.random(100) < 0.3, rng.uniform(10, 30, 100), np.nan)
    y = 100 + 3 * np.nan_to_num(discount) + rng.normal(0, 2, 100)
    model = GaussianProcess().fit(days(100).assign(discount=discount), y)
    np.testing.assert_allclose(model.predict(model.future(5)), 100, atol=5)


@pytest.fixture(scope="module")
def hills():
    X = places(80, 0).assign(height=height)
    y = 2 * X.height + RNG(1).normal(0, 0.5, 80)
    return X, y, GaussianProcess().fit(X, y)


def test_a_covariate_is_interpolated_with_its_uncertainty(hills):
    (X, y, model), new = hills, places(300, 2)
    truth = 2 * height(new)
    without = rmse(GaussianProcess().fit(X.drop(columns="height"), y).predict(new), truth)
    belief = model.predict_distribution(new.assign(height=np.nan), include_noise=False)
    assert rmse(belief.mean, truth) < 1.2 * without
    assert np.mean(abs(2 * belief.cdf(truth) - 1) < 0.95) > 0.85
    assert (
        belief.sd.mean()
        > 2 * model.predict(new.assign(height=height), True, False, False)[1].mean()
    )
    assert model.unfamiliar(new.assign(height=np.nan)).mean() < 0.2


def test_an_interpolated_covariate_errs_alike_at_near_places(hills):
    corner = pd.DataFrame(
        {"easting": [-150, -145, 1150], "northing": [0, 0, 1000], "height": np.nan}
    )
    draws = hills[2].sample_y(corner, 2000, include_noise=False)
    (_, near, far) = np.corrcoef(draws)[0]
    assert near > 0.9 and abs(far) < 0.3


def test_a_row_gets_the_same_answer_in_any_company_and_from_a_file(hills, tmp_path):
    model, new = hills[2], places(4, 3).assign(height=[np.nan, 50, np.nan, 60])
    alone = Predictive.concatenate([model.predict_distribution(new[i : i + 1]) for i in range(4)])
    save(model, tmp_path / "hills.kriglet")
    together = load(tmp_path / "hills.kriglet").predict_distribution(new)
    np.testing.assert_allclose(alone.interval(0.9), together.interval(0.9), rtol=1e-6)


def test_a_category_comes_from_the_samples_nearby():
    X = places(90, 0)
    X["soil"] = np.where(X.easting < 500, "clay", "sand")
    model = GaussianProcess().fit(X, np.where(X.soil == "clay", 30, 10) + RNG(1).normal(0, 1, 90))
    line = pd.DataFrame({"easting": np.linspace(50, 950, 37), "northing": 500, "soil": None})
    mean, sd = model.predict(line, return_std=True)
    np.testing.assert_allclose(mean[[0, -1]], [30, 10], atol=2)
    assert sd[12:25].max() > 3 * sd[[0, -1]].max()


def test_between_stations_the_weather_is_that_of_the_same_day():
    rng = RNG(0)
    X = places(15, 0).assign(station=list("abcdefghijklmno")).merge(days(14), how="cross")
    of_the_day = rng.normal(0, 5, 14)
    X["warmth"] = np.tile(of_the_day, 15) + X.easting / 100 + rng.normal(0, 0.2, len(X))
    model = GaussianProcess(series="station").fit(X, 3 * X.warmth + rng.normal(0, 0.3, len(X)))
    grid = model.grid(4)
    assert rmse(model.predict(grid), 3 * (of_the_day[-1] + grid.easting / 100)) < 3
