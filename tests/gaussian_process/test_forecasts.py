"""Series and panels: what is learned of time, and what is said of the future."""

import numpy as np
import pandas as pd
import pytest
from measures import rmse

from kriglet import GaussianProcess

RNG = np.random.default_rng


def dated(start, periods, freq="D", **options):
    return pd.DataFrame({"date": pd.date_range(start, periods=periods, freq=freq, **options)})


def test_a_season_grows_with_the_level():
    X, months = dated("2010-01-01", 120, "MS"), np.arange(120)
    truth = 100 * np.exp(0.012 * months + 0.25 * np.sin(2 * np.pi * months / 12))
    y = truth * np.exp(RNG(0).normal(0, 0.02, 120))
    model = GaussianProcess().fit(X[:96], y[:96])
    pd.testing.assert_frame_equal(
        model.future(24), X[96:].reset_index(drop=True), check_dtype=False
    )
    assert rmse(model.predict(X[96:]) / truth[96:], 1) < 0.04
    assert "'date' shows a yearly cycle." in model.summary().choices


def test_a_random_walk_is_stated_and_covered_as_the_future_will_find_it():
    X, covered, stated, real = dated("2020-01-01", 144, "W"), [], [], []
    for seed in range(30):
        y = np.cumsum(RNG(seed).normal(0, 1, 144))
        model = GaussianProcess().fit(X[:120], y[:120])
        belief, summary = model.predict_distribution(X[120:]), model.summary()
        covered.append(abs(2 * belief.cdf(y[120:]) - 1) < 0.95)
        stated.append([summary.rmse_between, summary.rmse])
        real.append(rmse(belief.mean, y[120:]))
        assert belief.sd[-1] > 1.5 * belief.sd[0]
    between, beyond = np.mean(stated, axis=0)
    # A walk's error is √½ between its neighbours, and √12.5 over the next 24 steps.
    assert between == pytest.approx(0.5**0.5, rel=0.2)
    assert beyond == pytest.approx(rmse(np.array(real), 0), rel=0.25)
    assert 0.87 < np.mean(covered) < 0.99  # these 30 walks are worth about 50 independent errors
    assert np.mean(real) < 1.3 * 12.5**0.5


def test_a_forecast_starts_where_the_data_ends_without_a_jump():
    X = dated("2020-01-01", 60)
    model = GaussianProcess().fit(X, np.cumsum(RNG(1).normal(0.3, 1, 60)))
    near = pd.DataFrame({"date": X.date.iloc[-1] + pd.to_timedelta([-1, 0, 1], "s")})
    mean, sd = model.predict(near, return_std=True)
    assert np.ptp(mean) < 1e-3 and np.ptp(sd) < 1e-2
    far = model.future(9)
    assert not model.unfamiliar(far).any() and model.unfamiliar(model.future(60))[-1]
    np.testing.assert_allclose(model.predict(far), model.predict(far, return_std=True)[0])
    np.testing.assert_allclose(model.predict(pd.concat([X, far]))[60:], model.predict(far))


def test_a_daily_cycle_keeps_to_the_clock_when_it_changes():
    X = dated("2024-03-10", 24 * 14, "2h", tz="Europe/Berlin")
    truth = 10 * np.exp(2 * np.cos(2 * np.pi * (X.date.dt.hour - 8) / 24))
    before = X.date < "2024-03-30"
    y = truth + RNG(0).normal(0, 1, len(X))
    model = GaussianProcess().fit(X[before], y[before])
    assert rmse(model.predict(X[~before]), truth[~before]) < 3  # by UTC it would be 7
    assert list(model.future(30).date) == list(X.date[~before][:30])


def test_holidays_move_with_the_calendar_and_other_days_recur():
    X = dated("2021-01-01", 4 * 365)
    easter = X.date.isin(pd.to_datetime(["2021-04-05", "2022-04-18", "2023-04-10", "2024-04-01"]))
    days = X.date.dt
    fair = (days.month == 9) & (days.day_of_week == 4) & (days.day <= 7)
    y = 100 + 8 * (days.day_of_week >= 5) - 40 * easter + 300 * fair + RNG(0).normal(0, 2, len(X))
    past = days.year < 2024
    model = GaussianProcess(holidays="DE", solver="neighbors").fit(X[past], y[past])
    errors = (model.predict(X) - y)[~past]
    assert abs(errors[easter | fair]).max() < 20 and rmse(errors, 0) < 3.5
    assert any("the first Friday of September" in line for line in model.summary().choices)


def test_other_inputs_count_and_are_blank_in_the_future():
    X = dated("2022-01-01", 150).assign(price=RNG(0).uniform(1, 3, 150), shop="north")
    y = 50 + 0.1 * np.arange(150) - 8 * X.price + RNG(1).normal(0, 0.5, 150)
    model = GaussianProcess().fit(X[:120], y[:120])
    mean, sd = model.predict(X[120:], return_std=True)
    assert rmse(mean, y[120:]) < 1
    future = model.future(30)
    assert future.price.isna().all() and (future.shop == "north").all()
    assert np.all(model.predict(future, return_std=True)[1] > 3 * sd)


def stores(count=8, months=48, seed=0):
    """Sizes a thousandfold apart, and one season."""
    rng, month = RNG(seed), np.tile(np.arange(months), count)
    table = pd.concat(dated("2019-01-01", months, "MS").assign(store=f"s{n}") for n in range(count))
    size = np.repeat(np.geomspace(10.3, 10_000, count), months)
    truth = size * np.exp(0.3 * np.sin(2 * np.pi * month / 12) + 0.2 * (month % 12 == 11))
    return table.assign(month=month, truth=truth, y=truth * np.exp(rng.normal(0, 0.04, len(size))))


@pytest.fixture(scope="module")
def panel():
    table = stores()
    seen = table[(table.month < 36) & ((table.store != "s3") | (table.month >= 32))]
    return GaussianProcess().fit(seen[["date", "store"]], seen.y), table[table.month >= 36]


def test_each_series_has_its_own_scale_and_a_short_one_borrows_the_season(panel):
    model, later = panel
    future = model.future(12)
    assert future.to_numpy().tolist() == later[["date", "store"]].to_numpy().tolist()
    mean, sd = model.predict(future, return_std=True)
    errors = (mean / later.truth - 1) ** 2
    assert errors.groupby(later.store).mean().max() ** 0.5 < 0.08  # the season's sd is 0.22
    doubt, is_short = sd / mean, (future.store == "s3").to_numpy()
    assert doubt.min() > 0.025 and doubt[~is_short].max() < 0.12
    assert doubt[~is_short].max() < doubt[is_short].max() < 0.2


def test_a_new_series_could_be_any_until_it_has_rows(panel):
    model, later = panel
    new = later[later.store == "s4"].assign(store="new")
    lower, upper = model.predict_interval(new)
    assert lower.max() < 20 and upper.min() > 5000
    grown = GaussianProcess()
    vars(grown).update(vars(model))
    grown.update(new[:4], new.y[:4])
    assert rmse(grown.predict(new[4:]) / new.truth[4:], 1) < 0.15


def test_draws_go_together_within_a_series_only(panel):
    model, later = panel
    rows = later[later.store.isin(["s1", "s5"])]
    covariance = model.predict(rows, return_cov=True, include_noise=False)[1]
    correlation = covariance / np.sqrt(np.outer(*[covariance.diagonal()] * 2))
    assert correlation[10, 11] > 0.5 and abs(correlation[:12, 12:]).mean() < 0.3


def test_a_slip_in_a_panel_is_named_and_bends_no_series():
    table = stores(4, 40).reset_index(drop=True)
    table.loc[78, "y"] *= 100
    with pytest.warns(UserWarning, match="row 78"):
        model = GaussianProcess().fit(table[["date", "store"]], table.y)
    median = model.predict_distribution(table[70:80]).quantile(0.5)
    assert rmse(median / table.truth[70:80], 1) < 0.06
    totals = pd.Series(model.predict(table)).groupby(table.store).sum()
    np.testing.assert_allclose(totals, table.groupby("store").truth.sum(), rtol=0.03)


def test_a_panel_of_small_counts():
    table = stores(5, 40)
    rate = (
        table.truth
        / table.groupby("store").truth.transform("mean")
        * np.repeat([0.5, 1, 2, 4, 8], 40)
    )
    models = [
        GaussianProcess().fit(table[["date", "store"]], RNG(s).poisson(rate)) for s in range(4)
    ]
    assert {model.summary().response for model in models} == {"count"}
    forecasts = np.reshape([model.predict(model.future(12)) for model in models], (4, 5, 12))
    np.testing.assert_allclose(forecasts.mean(axis=(0, 2)), [0.5, 1, 2, 4, 8], 0.15, 0.2)


@pytest.mark.parametrize("freq", ["B", "ME", "QS", "YS", "W-WED", "15min", "3D"])
def test_the_future_keeps_the_step_across_gaps(freq):
    X = dated("2001-01-01", 36, freq)
    seen = X[:30].drop([7, 8, 27])
    future = GaussianProcess().fit(seen, RNG(0).normal(size=27)).future(6)
    assert list(future.date) == list(X.date[30:])


def test_a_time_may_be_a_number_or_the_index():
    y = RNG(0).normal(size=30)
    table = pd.DataFrame({"year": np.arange(1990, 2020), "x": RNG(1).random(30)})
    assert list(GaussianProcess(time="year").fit(table, y).future(2).year) == [2020, 2021]
    indexed = table[["x"]].set_axis(pd.date_range("2020-01-01", periods=30))
    model = GaussianProcess().fit(indexed, y + np.arange(30))
    assert model.predict(model.future(3)).min() > 27


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "dat"}, "no column 'dat'; did you mean 'date'"),
        ({"time": "store"}, "holds no numbers or dates"),
        ({"time": None, "series": "store"}, "series needs a time"),
        ({"holidays": "Narnia"}, "code of a country"),
        ({"time": None, "holidays": "US"}, "a time that holds dates"),
    ],
)
def test_faulty_roles_are_named(options, message):
    table = stores(2, 14)
    with pytest.raises(ValueError, match=message):
        GaussianProcess(**options).fit(table[["date", "store"]], table.y)


def test_time_can_be_turned_off():
    model = GaussianProcess(time=None).fit(dated("2020-01-01", 20), RNG(0).normal(size=20))
    assert model.summary().rmse_beyond is None
    with pytest.raises(ValueError, match="no time to go on from"):
        model.future(3)


def test_wider_intervals_do_not_lift_the_forecast_of_lumpy_demand():
    days, ratios = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=400)}), []
    for rng in map(np.random.default_rng, range(5, 9)):
        demand = (rng.random(400) < 0.1) * (1 + rng.poisson(2, 400))
        model = GaussianProcess().fit(days, demand)
        ratios.append(model.predict(model.future(12)).mean() / demand.mean())
    assert 0.7 < np.mean(ratios) < 1.5
