"""What series borrow from one another, and what is not a season or a trend."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose

from kriglet import GaussianProcess
from kriglet.default import panel as tuning
from kriglet.model.panel import PanelMember

MONTHS = pd.date_range("2019-01-01", periods=84, freq="MS")


def table_of(periods, **labels):
    """A row for each month of each series, whose attributes are the `labels`."""
    series = pd.DataFrame(labels)
    return series.merge(pd.DataFrame({"month": MONTHS[:periods]}), how="cross")


def wave(X, peak=0):
    return np.cos(2 * np.pi * (X.month.dt.month - peak) / 12).to_numpy()


def relative_error(forecast, truth):
    return np.sqrt(np.mean((forecast / truth - 1) ** 2))


def test_a_new_store_starts_from_its_brands_levels_and_seasons():
    rng = np.random.default_rng(0)
    X = table_of(30, store=np.repeat(list("ABCDEF"), 4), brand=["tea", "ice", "jam", "oil"] * 6)
    level = X.brand.map({"tea": 150, "ice": 900, "jam": 400, "oil": 2000})
    truth = level * np.exp(0.3 * wave(X, np.where(X.brand == "ice", 7, 1)))
    y = truth * np.repeat(rng.lognormal(0, 0.03, 24), 30) * rng.lognormal(0, 0.04, len(X))
    is_new, is_past = X.store == "F", X.month < MONTHS[24]
    model = GaussianProcess(series=["store", "brand"])
    model.fit(X[is_past & ~is_new], y[is_past & ~is_new])
    assert relative_error(model.predict(X[is_new & ~is_past]), truth[is_new & ~is_past]) < 0.1


def test_a_new_shop_starts_from_its_floor_area():
    rng = np.random.default_rng(1)
    floors = np.r_[np.geomspace(80, 1200, 12), 130, 900].round()
    X = table_of(24, shop=list("ABCDEFGHIJKLMN"), floor=floors)
    truth = 3 * X.floor * np.exp(0.1 * wave(X))
    y = truth * np.repeat(rng.lognormal(0, 0.04, 14), 24) * rng.lognormal(0, 0.04, len(X))
    is_new = X.shop > "L"
    belief = GaussianProcess().fit(X[~is_new], y[~is_new]).predict_distribution(X[is_new])
    assert relative_error(belief.mean, truth[is_new]) < 0.15
    assert np.all(belief.sd < 0.35 * belief.mean)


def test_weights_on_recent_rows_leave_the_scatter_between_shops_as_it_is():
    rng = np.random.default_rng(0)
    X = table_of(12, shop=list("ABCDEFGHIJKLMNOP"), floor=rng.uniform(size=16))
    y = 3 * X.floor + np.repeat(rng.normal(size=16), 12) + rng.normal(0, 0.2, len(X))

    def variance_of_a_new_level(weights):
        regimes = GaussianProcess(response="real").fit(X, y, sample_weight=weights).model_.regimes
        panel = next(m for r in regimes for m in r.stack.members if isinstance(m, PanelMember))
        return panel.by_attributes.noise_sds[0] ** 2

    recency = np.tile(1.5 ** np.arange(12), 16)
    assert_allclose(variance_of_a_new_level(recency), variance_of_a_new_level(None), rtol=0.4)


def test_unlike_series_are_forecast_about_as_well_as_one_by_one():
    rng, X = np.random.default_rng(2), table_of(60, item=list("abcd"))
    steps = np.tile(np.arange(60), 4)
    by_item = {
        "a": 50_000 * np.exp(0.01 * steps + 0.3 * wave(X)),
        "b": 20 + 5 * wave(X, 6),
        "c": 700 - 5.0 * steps,
        "d": np.full(len(X), 3.0),
    }
    truth = np.select([X.item == name for name in by_item], list(by_item.values()))
    y, is_past = truth * rng.lognormal(0, 0.03, len(X)), steps < 48
    together, alone = GaussianProcess().fit(X[is_past], y[is_past]).predict(X), np.empty(len(X))
    for name in by_item:
        own = (X.item == name).to_numpy()
        single = GaussianProcess().fit(X[own & is_past][["month"]], y[own & is_past])
        alone[own] = single.predict(X[own][["month"]])
    errors = [relative_error(each[~is_past], truth[~is_past]) for each in (together, alone)]
    assert errors[0] < 1.3 * errors[1] + 0.01


@pytest.mark.parametrize("items", [["a"], list("abc")], ids=["one series", "a panel"])
def test_a_shock_that_passed_is_not_a_season(items):
    rng, X = np.random.default_rng(3), table_of(84, item=items)
    truth = 500 * np.exp(0.25 * wave(X, 9))
    y = truth * rng.lognormal(0, 0.03, len(X))
    y[X.month.between("2023-09", "2023-11-15")] *= np.tile([0.3, 0.25, 0.5], len(items))
    is_past = X.month < MONTHS[72]
    forecast = GaussianProcess().fit(X[is_past], y[is_past]).predict(X[~is_past])
    assert relative_error(forecast, truth[~is_past]) < 0.06


@pytest.mark.parametrize(("freq", "year", "away"), [("W", 52, 10), ("D", 365, 50)])
def test_nor_is_a_long_one_and_it_lowers_no_forecast(freq, year, away):
    rng, times = np.random.default_rng(9), pd.date_range("2018", periods=4 * year, freq=freq)
    truth = 800 * np.exp(0.2 * np.sin(2 * np.pi * times.day_of_year.to_numpy() / 365))
    y, X = truth * rng.lognormal(0, 0.04, len(times)), pd.DataFrame({"time": times})
    y[year + year // 4 :][:away] *= 0.35
    forecast = GaussianProcess().fit(X[:-year], y[:-year]).predict(X[-year:])
    assert relative_error(forecast, truth[-year:]) < 0.04


def test_shocks_that_keep_coming_count_in_the_mean():
    rng, X = np.random.default_rng(10), pd.DataFrame({"day": pd.date_range("2021", periods=500)})
    y = rng.normal(0, 1, 500) - (rng.random(500) < 0.15) * rng.uniform(3, 8, 500)
    model = GaussianProcess().fit(X, y)
    assert model.predict(X).mean() == pytest.approx(y.mean(), abs=0.08)


def test_a_young_series_swings_as_far_as_the_old_ones():
    rng, X = np.random.default_rng(11), table_of(48, item=list("abcdefghij"))
    truth = np.repeat(rng.uniform(100, 900, 10), 48) * np.exp(0.5 * wave(X))
    y, is_young = truth * rng.lognormal(0, 0.04, len(X)), X.item == "j"
    is_past = (X.month < "2022") & (~is_young | (X.month >= "2021-10"))
    asked = is_young & (X.month >= "2022")
    forecast = GaussianProcess().fit(X[is_past], y[is_past]).predict(X[asked])
    assert relative_error(forecast, truth[asked]) < 0.15


def test_an_item_that_ceased_to_sell_stays_so_and_one_out_of_season_returns():
    rng, X = np.random.default_rng(12), table_of(39, item=list("abcdefgh"))
    is_off = (X.item == "a") & (X.month >= "2021-06")
    is_off |= (X.item == "b") & ~X.month.dt.month.between(4, 9)
    model = GaussianProcess().fit(X, rng.poisson(40, len(X)) * ~is_off)
    ceased, seasonal, *rest = model.predict(model.future(6)).reshape(8, 6).mean(axis=1)
    assert ceased < 3 and seasonal > 25
    assert np.mean(rest) == pytest.approx(40, rel=0.12)


@pytest.mark.parametrize("seed", range(3))
def test_a_forecast_is_never_surer_further_ahead(seed):
    """Sixteen months are too few to show a season."""
    rng, X = np.random.default_rng(seed), table_of(16, item=range(20))
    model = GaussianProcess().fit(X, rng.normal(0, 1, len(X)))
    sds = model.predict(model.future(12), return_std=True)[1].reshape(20, 12)
    assert np.all(sds > 0.995 * np.maximum.accumulate(sds, axis=1))


def test_many_short_series_are_found():
    rng, X = np.random.default_rng(13), table_of(7, store=range(1, 21))
    sizes = rng.uniform(100, 900, 20)
    model = GaussianProcess().fit(X, np.repeat(sizes, 7) * rng.lognormal(0, 0.03, len(X)))
    assert relative_error(model.predict(model.future(1)), sizes) < 0.05


def test_a_step_that_lasts_is_not_a_shock():
    rng, X = np.random.default_rng(4), pd.DataFrame({"month": MONTHS[:52]})
    y = np.where(X.index < 44, 200, 320) + rng.normal(0, 5, 52)
    assert_allclose(GaussianProcess().fit(X[:49], y[:49]).predict(X[49:]), 320, rtol=0.1)


def test_late_launches_do_not_become_growth():
    rng, X = np.random.default_rng(5), table_of(36, item=[f"part {at}" for at in range(30)])
    is_launched = np.arange(36) >= rng.integers(0, 26, (30, 1))
    model = GaussianProcess().fit(X, (is_launched * rng.poisson(1.5, (30, 36))).ravel())
    assert model.predict(model.future(12)).mean() == pytest.approx(1.5, rel=0.15)


def test_office_hours_keep_their_edges():
    rng, hours = np.random.default_rng(6), pd.date_range("2024-01-01", periods=840, freq="h")
    closing = np.where(hours.day_of_week == 4, 13, 18)
    truth = 20 + 80 * ((hours.day_of_week < 5) & (hours.hour >= 8) & (hours.hour < closing))
    X, y = pd.DataFrame({"at": hours}), truth + rng.normal(0, 3, 840)
    forecast = GaussianProcess().fit(X[:672], y[:672]).predict(X[672:])
    assert abs(forecast - truth[672:]).max() < 10


def test_the_answer_does_not_depend_on_who_tunes_which_series(monkeypatch):
    rng, X = np.random.default_rng(7), table_of(24, item=list("abcdef"))
    y = np.repeat(rng.uniform(50, 90, 6), 24) + 9 * wave(X) + rng.normal(0, 2, len(X))
    here = GaussianProcess().fit(X, y)
    monkeypatch.setattr(tuning, "_PART_ENTRIES", 1)
    with parallel_config(backend="threading", n_jobs=2):
        shared_out = GaussianProcess().fit(X, y)
    assert_allclose(shared_out.predict(here.future(3)), here.predict(here.future(3)), rtol=1e-6)


def test_series_are_tuned_on_a_cluster(monkeypatch):
    distributed = pytest.importorskip("distributed")
    rng, X = np.random.default_rng(7), table_of(24, item=list("abcdef"))
    y = np.repeat(rng.uniform(50, 90, 6), 24) + 9 * wave(X) + rng.normal(0, 2, len(X))
    here = GaussianProcess().fit(X, y)
    monkeypatch.setattr(tuning, "_PART_ENTRIES", 2000)
    monkeypatch.setattr(tuning, "thread_count", lambda: 1)
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, processes=False, dashboard_address=None
        ) as cluster,
        distributed.Client(cluster),
        parallel_config(backend="dask"),
    ):
        shared_out = GaussianProcess().fit(X, y)
        assert cluster.scheduler.n_tasks > 0
    assert_allclose(shared_out.predict(here.future(3)), here.predict(here.future(3)), rtol=1e-6)


def test_the_neighbour_solver_takes_a_panel_too():
    rng, X = np.random.default_rng(8), table_of(24, item=list("ab"))
    y = np.repeat([50, 90], 24) + 9 * wave(X) + rng.normal(0, 1, len(X))
    exact, near = (GaussianProcess(solver=name).fit(X, y) for name in ("exact", "neighbors"))
    assert all(each.solver.uses_neighbors for _, each in near.model_.stack.kernel_members)
    assert_allclose(near.predict(exact.future(3)), exact.predict(exact.future(3)), rtol=0.03)


@pytest.mark.parametrize("slip", [0, np.nan, 1])
def test_a_new_shop_follows_its_floor_area_despite_a_slip_in_one_cell(slip):
    rng, shops = np.random.default_rng(13), [f"shop {at}" for at in range(45)]
    X = table_of(30, shop=shops, area=rng.uniform(100, 900, 45))
    y, is_new = 50 + X.area / 10 + 15 * wave(X) + rng.normal(0, 2, len(X)), X.index >= 30 * 30
    X.loc[5, "area"] += slip
    model = GaussianProcess().fit(X[~is_new], y[~is_new])
    lower, upper = model.predict_interval(X[is_new])
    assert np.std(model.predict(X[is_new]) - y[is_new]) < 3.5
    assert np.mean((lower < y[is_new]) & (y[is_new] < upper)) > 0.9
    assert np.mean(upper - lower) < 25  # the season, which is known, would make it over 40


def test_a_random_walk_that_jumps_and_drifts_back_is_seldom_a_run_of_shocks():
    X, runs = pd.DataFrame({"day": pd.date_range("2021", periods=300)}), 0
    for seed in range(16):
        rng = np.random.default_rng(seed)
        y, is_gap = np.cumsum(rng.normal(size=300) + 8 * (X.index == 150)), rng.random(300) < 0.25
        errors = GaussianProcess().fit(X[~is_gap], y[~is_gap]).predict(X[is_gap]) - y[is_gap]
        runs += np.median(abs(errors)) > 1 or np.sum(abs(errors) > 3) > 3
    assert runs <= 3
