"""Places on a plane and on the sphere."""

import numpy as np
import pandas as pd
import pytest
from measures import rmse

from kriglet import GaussianProcess, load, save
from kriglet.gp.inputs.spatial import embedded
from kriglet.gp.solvers import neighbors
from kriglet.model.heteroscedastic import HeteroscedasticScale, NearbyErrors
from kriglet.model.member import Belief

RNG = np.random.default_rng


def field(points, seed=0, scales=(0.3, 0.3), noise=0.05):
    """A draw from a Matérn-3/2 process."""
    distances = np.linalg.norm((points[:, None] - points) / scales, axis=2) * 3**0.5
    covariance = (1 + distances) * np.exp(-distances) + noise**2 * np.eye(len(points))
    return np.linalg.cholesky(covariance) @ RNG(seed).normal(size=len(points))


def turned(points, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return points @ [[cos, sin], [-sin, cos]]


def test_a_degree_of_latitude_is_111_km():
    points = embedded(np.array([[179.5, 0], [-179.5, 0], [10, 60], [10, 61], [11, 60]]), True)
    distances = np.linalg.norm(points[[0, 2, 2]] - points[[1, 3, 4]], axis=1)
    np.testing.assert_allclose(distances, [111.19, 111.19, 55.6], rtol=1e-3)


@pytest.mark.parametrize("has_height", [False, True])
def test_the_way_that_the_axes_point_changes_nothing(has_height):
    points, height = RNG(0).random((110, 2)), RNG(1).random(110)
    y, answers = field(points) + has_height * height, []
    for coordinates in (points, turned(points, 40) + 3, points[:, ::-1]):
        X = pd.DataFrame(1e4 * coordinates, columns=["easting", "northing"])
        X = X.assign(height=height) if has_height else X
        answers.append(GaussianProcess().fit(X[:80], y[:80]).predict(X[80:], return_std=True))
    np.testing.assert_allclose(answers[1:], [answers[0]] * 2, atol=0.005)


def test_a_slanting_direction_is_learned():
    points = RNG(0).random((450, 2))
    y = field(turned(points, 35), scales=(1.0, 0.12))
    mapped, by_axis = (
        GaussianProcess(coordinates=given).fit(points[:150], y[:150]) for given in ((0, 1), None)
    )
    # The true kernel's error, since it is known.
    distances = np.linalg.norm(
        (turned(points, 35)[:, None] - turned(points, 35)) / (1, 0.12), axis=2
    )
    covariance = (1 + 3**0.5 * distances) * np.exp(-(3**0.5) * distances)
    best = covariance[150:, :150] @ np.linalg.solve(
        covariance[:150, :150] + 0.0025 * np.eye(150), y[:150]
    )
    assert rmse(mapped.predict(points[150:]), y[150:]) < 1.15 * rmse(best, y[150:])
    assert "a learned direction" in str(mapped.summary())
    assert by_axis.summary().rmse_beyond is None


def test_the_date_line_leaves_no_seam():
    points = RNG(0).random((90, 2))
    y, answers = field(points), []
    for west in (20, 170):
        X = pd.DataFrame(
            {"Lon": (west + 20 * points[:, 0] + 180) % 360 - 180, "Lat": 20 * points[:, 1]}
        )
        model = GaussianProcess().fit(X[:70], y[:70])
        answers.append(model.predict(X[70:], return_std=True))
    np.testing.assert_allclose(*answers, atol=1e-3)
    grid = model.grid(30)
    assert grid.Lon.abs().between(170, 180).all() and len(grid) > 800
    assert model.unfamiliar(grid).mean() < 0.2
    np.testing.assert_allclose(model.predict(grid), model.predict(grid.assign(Lon=grid.Lon - 360)))


def test_an_interval_is_sized_for_where_its_row_lies():
    """Samples come in tight clusters, so single rows are far easier than the land between."""
    covered, stated, real = [], [], []
    for seed in range(5):
        rng = RNG(seed)
        near = np.repeat(rng.random((20, 2)), 8, axis=0) + rng.normal(0, 0.01, (160, 2))
        points = np.vstack([near, rng.random((150, 2))])
        y = field(points, seed, (0.2, 0.2))
        model = GaussianProcess(coordinates=(0, 1)).fit(points[:160], y[:160])
        belief, summary = model.predict_distribution(points[160:]), model.summary()
        covered.append(abs(2 * belief.cdf(y[160:]) - 1) < 0.95)
        stated.append([summary.rmse_between, summary.rmse])
        real.append(rmse(belief.mean, y[160:]))
    between, beyond = np.mean(stated, axis=0) / np.mean(real)
    assert between < 0.3 and 0.8 < beyond < 1.7
    assert 0.9 < np.mean(covered) < 0.99


def test_a_grid_is_even_and_leaves_the_other_inputs_blank():
    rng = RNG(0)
    X = pd.DataFrame({"x": rng.uniform(0, 8000, 40), "y": rng.uniform(0, 4000, 40)})
    X = X.assign(soil=["clay", "sand", "clay", "clay"] * 10, day=pd.date_range("2020", periods=40))
    model = GaussianProcess().fit(X, rng.normal(size=40))
    grid = model.grid(20)
    assert grid.x.nunique() == 20
    assert np.diff(grid.y.unique()) == pytest.approx(grid.x[1] - grid.x[0], rel=0.06)
    assert grid.soil.isna().all() and set(grid.day) == {X.day.max()}
    assert len(model.summary().beyond) == 2 and np.isfinite(model.predict(grid)).all()
    with pytest.raises(ValueError, match="the limit is 25,000,000"):
        model.grid(10**6)


def test_a_small_x_and_y_are_not_a_map_and_swapped_degrees_are_refused():
    X = pd.DataFrame(RNG(0).random((20, 2)), columns=["x", "y"])
    with pytest.raises(ValueError, match="has no map"):
        GaussianProcess().fit(X, X.x).grid(10)
    swapped = pd.DataFrame({"lon": 40 + X.x, "lat": 120 + X.y})
    with pytest.raises(ValueError, match="are the two swapped"):
        GaussianProcess(coordinates=("lon", "lat")).fit(swapped, X.x)


def test_a_rough_rim_does_not_set_the_error_bars_across_a_whole_gap():
    matrix, sizes = np.arange(40.0)[:, None], np.r_[np.full(35, 1.0), np.full(5, 8.0)]
    nearby = NearbyErrors(np.asarray, np.asarray, matrix, sizes)
    slopes, wide = np.array([0, 0, 0, 1.0, 0]), np.full(5, 99.0)
    uneven = HeteroscedasticScale(nearby, slopes, np.zeros(5), -wide, wide)
    near, belief = nearby.around(np.full((3, 1), 40.0)), Belief(*np.ones((3, 3)))
    factors = uneven.factors(near, belief, np.array([0.0, 2.0, 500.0]))[:, 0]
    np.testing.assert_allclose(factors, [8, 2, 1], rtol=0.01)


def test_a_map_too_large_for_local_experts_looks_further_across_a_gap(monkeypatch, tmp_path):
    monkeypatch.setattr(neighbors, "_MOST_PARTITIONED_ROWS", 100)
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(500, 2)), columns=["easting", "northing"])
    y = np.sin(5 * X.easting) + X.northing + rng.normal(0, 0.05, 500)
    gap = np.hypot(X.easting - 0.5, X.northing - 0.5) < 0.2
    model = GaussianProcess(solver="neighbors").fit(X[~gap], y[~gap])
    between, across = (
        {member.solver.neighbors for member in stack.members if member.has_variance}
        for stack in (regime.stack for regime in model.model_.regimes)
    )
    assert max(between) < min(across)
    assert np.std(model.predict(X[gap]) - y[gap]) < 0.1
    save(model, tmp_path / "map.kriglet")
    np.testing.assert_allclose(load(tmp_path / "map.kriglet").predict(X), model.predict(X))


def test_depth_has_a_scale_of_its_own(tmp_path):
    """Cores are a kilometre apart and two metres deep, and the field changes as much either way."""
    points = np.c_[np.repeat(RNG(0).random((60, 2)), 5, axis=0), np.tile(np.linspace(0, 1, 5), 60)]
    y = field(points, scales=(0.5, 0.5, 0.5))
    X = pd.DataFrame(points * (5000, 5000, 2), columns=["e", "n", "z"])
    model = GaussianProcess(coordinates=("e", "n", "z")).fit(X[:200], y[:200])
    flat = GaussianProcess(coordinates=("e", "n")).fit(X[:200].drop(columns="z"), y[:200])
    assert rmse(model.predict(X[200:]), y[200:]) < 0.7 * rmse(flat.predict(X[200:]), y[200:])
    assert set(model.grid(4).z) == {0} and set(model.grid(4, depth=1.5).z) == {1.5}
    assert "is its depth" in " ".join(repr(model.summary()).split())
    save(model, tmp_path / "cores.kriglet")
    np.testing.assert_allclose(load(tmp_path / "cores.kriglet").predict(X), model.predict(X))


def test_an_unsampled_place_is_not_blamed_on_a_coordinate_or_an_interpolated_input():
    points = RNG(0).random((150, 2))
    points = points[points.min(axis=1) < 0.4]
    X = pd.DataFrame(points, columns=["e", "n"]).assign(height=field(points, seed=1))
    model = GaussianProcess(coordinates=("e", "n")).fit(X, field(points) + X.height)
    reasons = model.unfamiliar(model.grid(12), return_reason=True)[1]
    assert set(reasons) == {"", "the place is unlike any that was sampled"}
