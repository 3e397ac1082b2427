"""Which columns name a table's series, and what their future holds."""

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.future import StoppedSeriesWarning, future_of
from kriglet.estimators import arguments

RNG = np.random.default_rng


def panel(months=24, **labels):
    dates = pd.date_range("2022-01-01", periods=months, freq="MS")
    index = pd.MultiIndex.from_product([*labels.values(), dates], names=[*labels, "date"])
    return index.to_frame(index=False)


def domain_of(X, y=None):
    y = RNG(0).normal(size=len(X)) if y is None else np.asarray(y)
    encoder = TableEncoder.learn(X)
    return arguments.domain(GaussianProcess().get_params(), encoder, encoder.encode(X), y)


def labels_of(X, y=None):
    domain = domain_of(X, y)
    return [domain.encoder.in_use[at] for at in domain.axes.labels]


@pytest.mark.parametrize("seed", range(5))
def test_the_labels_are_found_among_attributes_flags_and_counts(seed):
    X, rng = panel(store=range(1, 7), item=list("abcd")), RNG(seed)
    X = X.assign(
        floor=(X.store * 37) % 11 * 50,
        region=X.store.map(lambda store: "NS"[store % 2]),
        deal=rng.integers(0, 2, len(X)),
        staff=rng.integers(0, 12, len(X)),
        weather=rng.choice(["sun", "rain", "snow"], len(X)),
    ).sample(frac=0.8, random_state=seed)
    X = pd.concat([X, X[:3].assign(deal=lambda rows: 1 - rows.deal)])  # entered twice
    assert labels_of(X[X.columns[::-1]]) == ["item", "store"]


@pytest.mark.parametrize("seed", range(10))
def test_sales_that_seldom_share_a_day_and_a_label_by_chance_are_no_series(seed):
    rng, days = RNG(seed), pd.date_range("2020-01-01", periods=1000)
    X = pd.DataFrame({"date": rng.choice(days, 1500), "rooms": rng.integers(1, 7, 1500)})
    assert labels_of(X.assign(town=rng.choice(list("abcdefghijklmno"), 1500))) == []


def test_rows_that_were_pasted_twice_hide_no_series():
    X = panel(store=list("abcdefgh"))
    assert labels_of(pd.concat([X, X[X.store == "a"]])) == ["store"]
    assert labels_of(pd.concat([X, X.sample(frac=0.08, random_state=0)])) == ["store"]


@pytest.mark.parametrize(
    ("freq", "offset"),
    [
        ("MS", pd.offsets.MonthEnd()),
        ("QS", pd.offsets.QuarterEnd()),
        ("ME", -pd.offsets.MonthBegin()),
        ("W-MON", pd.Timedelta(days=6)),
    ],
)
def test_the_other_end_of_a_period_follows_the_time(freq, offset):
    dates = pd.date_range("2020", periods=33, freq=freq)
    X = pd.DataFrame({"date": dates, "other": dates + offset})
    future = future_of(domain_of(X[:30]), 3)
    assert future.to_numpy().tolist() == X[30:].to_numpy().tolist()


@pytest.mark.parametrize("seed", range(5))
def test_dates_along_a_crews_route_are_no_time(seed):
    rng, first = RNG(seed), pd.Timestamp("2020-05-01")
    X = pd.DataFrame({"lon": rng.uniform(5, 10, 200), "lat": rng.uniform(48, 52, 200)})
    dates = (first + pd.to_timedelta((6 * X.lon).round(), "D")).to_numpy()
    assert domain_of(X.assign(date=dates)).axes.time is None
    assert domain_of(X.assign(date=rng.permutation(dates))).axes.time == 2
    again = pd.concat([X.assign(date=dates + np.timedelta64(days, "D")) for days in (0, 365)])
    assert domain_of(again).axes.time == 2


def test_a_number_is_a_label_if_its_order_means_nothing():
    X = panel(k=[10, 20, 30, 40, 50, 60])
    assert labels_of(X, X.k.map({10: 5, 20: 1, 30: 6, 40: 2, 50: 4, 60: 3})) == ["k"]
    depths = domain_of(X, 20 - 0.1 * X.k)
    assert depths.axes.series is None
    assert list(future_of(depths, 2).k) == list(np.repeat(X.k.unique(), 2))


def test_stations_go_on_with_their_places_whether_or_not_they_are_named():
    X = panel(station=[f"s{n:02}" for n in range(14)])
    X["lon"], X["lat"] = np.repeat(RNG(0).uniform(5, 15, (2, 14)), 24, axis=1)
    X.insert(0, "height", np.repeat(RNG(0).permutation(900)[:14], 24))
    assert labels_of(X) == labels_of(X.assign(station=X.station.str[1:].astype(int))) == ["station"]
    assert labels_of(X.drop(columns="station"), X.lon) == []
    for table in (X, X.drop(columns="station")):
        future = future_of(domain_of(table), 1).drop(columns="date")
        assert len(future) == len(future.merge(table.drop(columns="date").drop_duplicates())) == 14


def test_the_future_has_numbered_labels_attributes_and_the_calendars_own_fields():
    X = panel(store=[2, 10, 31])
    X = X.assign(
        floor=np.where((X.store == 10) & (X.date > "2023"), 900, 500),
        manager=np.where(X.date == X.date[0], X.store.map({2: "A", 10: "B", 31: "C"}), None),
        price=RNG(0).uniform(1, 2, len(X)),
        year=X.date.dt.year,
        month=X.date.dt.month_name(),
    )
    future = future_of(domain_of(X), 1)
    assert list(future.store) == [2, 10, 31]
    assert (list(future.floor), list(future.manager)) == ([500, 900, 500], ["A", "B", "C"])
    assert set(zip(future.year, future.month, strict=True)) == {(2024, "January")}
    assert future.price.isna().all()


def test_a_series_that_stopped_is_named_and_one_that_is_late_or_seasonal_goes_on():
    X = panel(36, item=["bread", "gone", "ices", "late", "milk"])
    X = X.query("(item != 'gone' or date < '2024-07') and (item != 'late' or date < '2024-12')")
    X = X[(X.item != "ices") | X.date.dt.month.between(4, 8)]
    with pytest.warns(StoppedSeriesWarning, match="1 series that stopped.*item 'gone'"):
        future = future_of(domain_of(X), 2)
    assert list(future.item.unique()) == ["bread", "ices", "late", "milk"]
    assert set(future.date.dt.strftime("%Y-%m")) == {"2025-01", "2025-02"}


def test_series_that_mostly_end_apart_each_go_on_from_their_own_end():
    X = panel(48, item=list("abc"))
    X = X[X.date < X.item.map({"a": "2024", "b": "2025", "c": "2026"})]
    assert list(future_of(domain_of(X), 1).date.dt.year) == [2024, 2025, 2026]


@pytest.mark.parametrize("written", [int, str])
def test_a_month_may_be_written_as_one_number(written):
    X = panel(item=["a", "b"])
    X["date"] = X.date.dt.strftime("%Y%m").map(written)
    domain = domain_of(X.rename(columns={"date": "t"}))
    assert set(future_of(domain, 1).t) == {pd.Timestamp("2024-01-01")}
    later = domain.encoder.encode(pd.DataFrame({"item": ["a"], "t": [202401]}))
    assert later[0, 1] == (pd.Timestamp("2024-01-01") - pd.Timestamp("1970-01-01")).days
    assert labels_of(panel(sku=range(200101, 200109))) == ["sku"]


def test_the_time_is_found_beside_its_month_and_a_launch_date():
    X = pd.concat(
        pd.DataFrame({"launch": pd.Timestamp(2015, 1, 1 + n), "item": f"i{n}", "day": days})
        for n, days in enumerate([pd.date_range("2024-01-01", "2024-12-31", freq="W")] * 3)
    )
    X["period"] = X.day.dt.strftime("%Y%m").astype(int)
    future = future_of(domain_of(X), 1)
    assert set(future.day) == {pd.Timestamp("2025-01-05")} and future.notna().all(axis=None)
    delivered = X.day + pd.to_timedelta(RNG(0).integers(1, 30, len(X)), "D")
    assert domain_of(X.assign(delivered=delivered)).axes.time is None


@pytest.mark.parametrize("spelling", ["%G%V", "%G-W%V"])
def test_a_week_may_be_written_by_its_number(spelling):
    mondays = pd.date_range("2020-06-01", "2021-03-01", freq="W-MON")  # 2020 has a week 53
    written = mondays.strftime(spelling)
    written = written if "W" in spelling else written.astype(int)
    domain = domain_of(pd.DataFrame({"t": written[:-1]}))
    assert list(domain.decoded(domain.matrix).t) == list(mondays[:-1])
    later, future = pd.DataFrame({"t": written[-1:]}), future_of(domain, 1)
    assert domain.encoder.encode(later) == domain.encoder.encode(future)
