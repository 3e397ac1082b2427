"""`predict_total`, against the full covariance matrix, joint draws and simulation."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess, kernels
from kriglet.joint import sampled

pytestmark = pytest.mark.filterwarnings("ignore::kriglet.ExtremeWarning")

KERNEL = kernels.SquaredExponential(amplitude=1.0, length_scale=0.3)


def process(X, y, **options):
    return GaussianProcess(KERNEL, noise=0.3, mean="zero", tuning="fixed", **options).fit(X, y)


def test_totals_agree_with_the_full_covariance_and_with_joint_draws(case):
    model, X, exposure = case
    sums = model.predict_total(X, by="town", level=0.9, exposure=exposure)
    mean, covariance = model.predict(X, return_cov=True, exposure=exposure)
    draws = model.sample_y(X, 1000, exposure=exposure)
    assert list(sums.index) == ["x", "y", "z"]
    for town, said in sums.iterrows():
        own = (X.town == town).to_numpy()
        assert said.total == pytest.approx(mean[own].sum())
        assert said.sd == pytest.approx(np.sqrt(own @ covariance @ own), rel=0.01)
        assert 0.85 < np.mean((said.lower <= own @ draws) & (own @ draws <= said.upper)) < 0.99


def test_total_of_one_row_is_its_prediction(case):
    model, X, exposure = case
    sums = model.predict_total(X, by=np.arange(len(X)), exposure=exposure)
    each = model.predict_distribution(X, exposure=exposure)
    np.testing.assert_allclose(sums.T, [each.mean, each.sd, *each.interval()], atol=1e-9)


def test_few_amounts_may_all_be_zero(case_of):
    model, X, _ = case_of("two-part")
    few, many = (model.predict_total(rows, exposure=1) for rows in (X.head(3), X))
    assert few.lower[0] == 0 < many.lower[0]


def test_intervals_cover_sums_of_functions_drawn_from_the_prior():
    rng, held = np.random.default_rng(0), []
    X, side = rng.random((240, 2)), np.arange(200) % 2
    root = np.linalg.cholesky(KERNEL(X) + 0.09 * np.eye(240))
    for y in (root @ rng.normal(size=(240, 150))).T:
        sums = process(X[:40], y[:40]).predict_total(X[40:], by=side)
        held += list(pd.Series(np.bincount(side, y[40:])).between(sums.lower, sums.upper))
    assert 0.92 <= np.mean(held) <= 0.98


@pytest.mark.parametrize("solver", ["exact", "neighbors"])
def test_sampled_correlations_give_nearly_the_full_answer(solver, monkeypatch):
    for name, rows in (("_MATRIX_ROWS", 500), ("_SHARED_ROWS", 500), ("_MOST_ROWS", 1000)):
        monkeypatch.setattr(sampled, name, rows)
    rng = np.random.default_rng(0)
    X, y, new = rng.random((300, 2)), rng.normal(size=300), rng.random((2000, 2))
    new[:30] += 1  # a few rows far from the data hold much of the shared error
    covariance = process(X, y).predict(new, return_cov=True)[1]
    for count in (1, 4, 100):
        labels = np.arange(2000) % count
        members = 1.0 * (labels == np.arange(count)[:, None])
        expected = np.sqrt(np.sum(members @ covariance * members, axis=1))
        sds = process(X, y, solver=solver).predict_total(new, by=labels).sd
        np.testing.assert_allclose(sds, expected, rtol=0.15)


def test_many_rows_need_no_matrix_of_them_all():
    rng = np.random.default_rng(0)
    model, new = process(rng.random((40, 2)), rng.normal(size=40)), rng.random((100, 2))
    shared = model.predict(new, return_cov=True, include_noise=False)[1].sum()
    tracemalloc.start()
    said = model.predict_total(np.tile(new, (1000, 1)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300e6
    assert said.sd[0] == pytest.approx(np.sqrt(1000**2 * shared + 100_000 * 0.09), rel=0.1)


def test_labels_may_be_columns_or_given_by_position_and_blanks_get_a_row(case_of):
    model, X, _ = case_of("real")
    new = X.head(4).assign(town=["y", "x", "y", "x"], owner=["b", None, "a", "b"])
    first, second, third, fourth = model.predict(new)
    for by in ("owner", ["owner"], list(new.owner), new.owner.set_axis([9, 8, 7, 6])):
        sums = model.predict_total(new, by)
        assert sums.index.fillna("blank").tolist() == ["a", "b", "blank"]
        np.testing.assert_allclose(sums.total, [third, first + fourth, second])
    assert model.predict_total(new, ["town", "owner"]).total["x", "b"] == pytest.approx(fourth)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "twon"}, "did you mean 'town'"),
        ({"by": [1, 2]}, "a label for each of its 100 rows"),
        ({"level": 95}, "between 0 and 1"),
        ({"exposure": 2}, "fitted without exposure"),
    ],
)
def test_mistaken_request_is_refused(case_of, options, message):
    model, X, _ = case_of("real")
    with pytest.raises(ValueError, match=message):
        model.predict_total(X, **options)


@pytest.mark.parametrize("shared", [0.0, 0.6])
def test_a_panel_s_total_counts_the_shocks_that_its_series_share(shared):
    rng, stores, weeks, ahead = np.random.default_rng(0), 16, 90, 6
    shocks = rng.normal(size=(stores + 1, weeks))
    sales = 50 + np.sqrt(shared) * shocks[0] + np.sqrt(1 - shared) * shocks[1:]
    dates = pd.date_range("2022-01-02", periods=weeks, freq="W")
    X = pd.DataFrame({"store": np.repeat([*"abcdefghijklmnop"], weeks), "week": [*dates] * stores})
    model = GaussianProcess().fit(X, sales.ravel())
    real = np.sqrt(ahead * stores * (1 + shared * (stores - 1)))
    assert 0.7 < model.predict_total(model.future(ahead)).sd[0] / real < 2


def test_quantiles_of_a_total_are_those_of_summed_draws(case):
    model, X, exposure = case
    said = model.predict_total(X, quantiles=[0.9, 0.5, 0.025], exposure=exposure).iloc[0]
    sums = model.sample_y(X, 2000, exposure=exposure).sum(axis=0)
    for level in (0.5, 0.9):
        value = said[f"q{level}"]
        # A total also allows for outliers that the table was spared, which draws do not.
        assert np.mean(sums < value) - 0.1 < level < np.mean(sums <= value) + 0.05
    assert said["q0.025"] == pytest.approx(said.lower)


def test_an_average_is_the_total_over_its_rows(case_of):
    model, X, _ = case_of("two-part")
    total, average = (
        model.predict_total(X, "town", exposure=1, average=a, quantiles=0.8) for a in (0, 1)
    )
    assert list(average) == ["average", "sd", "lower", "upper", "q0.8"]
    np.testing.assert_allclose(average, total.div(X.town.value_counts(), axis=0))
    with pytest.raises(ValueError, match="quantiles must lie strictly between 0 and 1"):
        model.predict_total(X, quantiles=[95])


@pytest.fixture(scope="module")
def globe():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"longitude": rng.uniform(0, 40, 80), "latitude": rng.uniform(0, 85, 80)})
    warmth = 30 * np.cos(np.radians(X.latitude)) - 15
    return GaussianProcess().fit(X, warmth + rng.normal(0, 0.5, 80)), X


def test_an_average_over_longitude_and_latitude_counts_cells_by_area(globe):
    model, _ = globe
    latitudes, longitudes = np.meshgrid(np.arange(2, 84, 4.0), np.arange(2, 40, 4.0))
    grid = pd.DataFrame({"longitude": longitudes.ravel(), "latitude": latitudes.ravel()})
    said = model.predict_total(grid, by=grid.longitude > 20, average=True)
    # Over a sphere, cos(latitude) has the mean ∫ cos² / ∫ cos. Its plain mean is 3.2 lower here.
    top = np.radians(84)
    truth = 30 * (top / 2 + np.sin(2 * top) / 4) / np.sin(top) - 15
    np.testing.assert_allclose(said.average, truth, atol=0.5)

    mean, covariance = model.predict(grid, return_cov=True)
    areas = np.sin(np.radians(grid.latitude + 2)) - np.sin(np.radians(grid.latitude - 2))
    areas = np.where(grid.longitude > 20, areas, 0)
    shares, east = areas / areas.sum(), said.iloc[1]
    assert east.average == pytest.approx(shares @ mean)
    assert east.sd == pytest.approx(np.sqrt(shares @ covariance @ shares), rel=1e-3)
    assert model.predict_total(grid).total.item() == pytest.approx(mean.sum())


def test_scattered_places_count_alike_in_an_average(globe):
    model, X = globe
    for places in X, pd.DataFrame({"longitude": [5.0, 30.0], "latitude": [70.0, 10.0]}):
        said = model.predict_total(places, average=True).average.item()
        assert said == pytest.approx(model.predict(places).mean())
