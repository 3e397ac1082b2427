"""Polygons, GeoTIFF and GeoJSON, checked by GDAL's own programs where they are installed."""

import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess, plots, save

shapely = pytest.importorskip("shapely")
rasterio = pytest.importorskip("rasterio")

EAST, NORTH = 500_000, 5_650_000  # in EPSG:25832 this is 9°E, near 51°N
CORNER = np.array([EAST, NORTH])


def box(west, south, east, north):
    return shapely.box(EAST + west, NORTH + south, EAST + east, NORTH + north)


FIELD, POND = box(100, 100, 500, 500), box(200, 200, 300, 300)
AREAS = {"field": FIELD - POND, "Gärten": box(400, 400, 700, 600) | box(800, 100, 900, 200)}


def zinc(east, north):
    return 100 + (east - EAST) / 10 + (north - NORTH) / 50


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(CORNER + rng.uniform(0, 1000, (50, 2)), columns=["easting", "northing"])
    X["height"] = (X.northing - NORTH) / 50
    return GaussianProcess().fit(X, zinc(X.easting, X.northing) + rng.normal(0, 0.5, 50))


def in_degrees(area):
    from rasterio.warp import transform_geom

    return transform_geom("EPSG:25832", "EPSG:4326", area)


def collection(geometries, properties, **members):
    pairs = zip(geometries, properties, strict=True)
    features = [{"type": "Feature", "geometry": g, "properties": p} for g, p in pairs]
    return {"type": "FeatureCollection", "features": features, **members}


@pytest.fixture
def site(kriglet, model):
    save(model, "model")
    document = collection(map(in_degrees, AREAS.values()), [{"Name": name} for name in AREAS])
    Path("site.geojson").write_text(json.dumps(document, ensure_ascii=False), "utf-8-sig")


def gdal(*line):
    if not shutil.which(line[0]):
        pytest.skip("GDAL's programs are not installed")
    return subprocess.run(line, capture_output=True, text=True, check=True).stdout


def test_a_grid_fills_its_polygons_but_not_their_holes(model):
    with pytest.warns(UserWarning, match="overlap"):
        grid = model.grid(40, within=AREAS)
    cell = (800 / 40) ** 2
    assert dict(grid.area.value_counts() * cell) == pytest.approx(
        {name: each.area for name, each in AREAS.items()}, rel=0.05
    )
    assert not shapely.contains_xy(POND, grid.easting, grid.northing).any()
    averages = model.predict_total(grid, by="area", average=True, level=0.999)
    for name, each in AREAS.items():
        assert averages.lower[name] < zinc(*each.centroid.coords[0]) < averages.upper[name]
    assert (averages.upper - averages.lower).max() < 4


@pytest.mark.parametrize(
    ("properties", "names"),
    [
        ([None, {}], ["area 1", "area 2"]),
        ([{"use": "park", "plot": "B"}, {"use": "park", "plot": "C"}], ["B", "C"]),
        ([{"fid": 7, "ha": 0.5}, {"fid": 9, "ha": 0.6}], ["7", "9"]),
        ([{"name": "wood"}, {"name": "wood"}], ["wood"]),
        ([{"name": None}, {"name": "area 1"}], ["area 2", "area 1"]),
    ],
)
def test_polygons_are_named_as_a_gis_would_show_them(model, properties, names):
    shapes = [box(0, 0, 500, 500).__geo_interface__, box(500, 0, 1000, 500).__geo_interface__]
    assert model.grid(5, collection(shapes, properties)).area.unique().tolist() == names


def test_a_crossed_ring_is_mended_and_a_tiny_plot_is_kept(model):
    bow_tie = shapely.Polygon(np.array([[0, 0], [800, 800], [800, 0], [0, 800]]) + CORNER)
    with pytest.warns(UserWarning, match="too coarse for 1 of the areas, such as 'bed'"):
        counts = model.grid(
            20, {"bow": bow_tie, "bed": box(400, 700, 402, 702)}
        ).area.value_counts()
    assert counts["bed"] == 1 and counts["bow"] == pytest.approx(200, rel=0.12)


def test_a_geotiff_has_each_figure_at_its_place(kriglet, site):
    line = "predict model --grid 16 --within site.geojson --crs EPSG:25832 --above 140"
    rows = pd.read_csv(io.StringIO(kriglet(line).out))
    assert "Interpolated 'height'" in kriglet(f"{line} -o map.tif --plot map.png").err
    with rasterio.open("map.tif") as file:
        sampled = np.array(list(file.sample(rows[["easting", "northing"]].to_numpy())))
        np.testing.assert_allclose(sampled[:, :5], rows[list(file.descriptions[:5])], rtol=1e-6)
        assert np.isnan(next(file.sample(POND.centroid.coords))).all()
    assert rows.chance_above[rows.prediction > 145].min() > 0.95
    info = json.loads(gdal("gdalinfo", "-json", "map.tif"))
    bands = [band["description"] for band in info["bands"]]
    assert bands == ["prediction", "sd", "lower", "upper", "chance_above", "unfamiliar"]
    assert info["coordinateSystem"]["wkt"].endswith('ID["EPSG",25832]]')


def test_averages_are_written_on_their_polygons(kriglet, site):
    line = "predict model --grid 12 --within site.geojson --crs 25832 --total --average"
    kriglet(f"{line} --by area -o areas.geojson")
    features = json.loads(Path("areas.geojson").read_bytes())["features"]
    for feature, (name, area) in zip(features, AREAS.items(), strict=True):
        assert feature["properties"]["area"] == name
        assert (shapely.geometry.shape(feature["geometry"]) ^ area).area < 1
    overall = pd.read_csv(io.StringIO(kriglet(line).out))
    assert overall.rows[0] < sum(each["properties"]["rows"] for each in features)
    assert 'ID["EPSG",25832]]' in gdal("ogrinfo", "-so", "-al", "areas.geojson")


def test_a_grid_of_your_own_is_clipped_drawn_and_written(kriglet, site):
    east, north = np.reshape(np.meshgrid(*[np.arange(25, 1000, 50)] * 2), (2, -1))
    own = pd.DataFrame({"easting": EAST + east, "northing": NORTH + north, "height": north / 50})
    own.sample(frac=1, random_state=0).to_csv("own.csv", index=False, sep=";", decimal=",")
    line = "predict model own.csv --crs EPSG:25832"
    assert "Interpolated" not in kriglet(f"{line} -o own.tif --plot own.png").err
    with rasterio.open("own.tif") as file:
        assert file.bounds == pytest.approx((EAST, NORTH, EAST + 1000, NORTH + 1000))
        np.testing.assert_allclose(file.read(1)[::-1].ravel(), zinc(*own.T.values[:2]), atol=6)

    own.drop(columns="height").to_csv("own.csv", index=False)
    assert "Interpolated 'height'" in kriglet(f"{line} --within site.geojson -o own.geojson").err
    features = json.loads(Path("own.geojson").read_bytes())["features"]
    assert len(features) == sum(each.area for each in AREAS.values()) / 50**2
    first = features[0]["properties"]
    assert features[0]["geometry"]["coordinates"] == [first["easting"], first["northing"]]


def test_scattered_places_are_drawn_but_make_no_raster(kriglet, site):
    places = CORNER + np.random.default_rng(0).integers(0, 1000, (30, 2))
    pd.DataFrame(places, columns=["easting", "northing"]).to_csv("wells.csv", index=False)
    assert kriglet("predict model wells.csv --plot wells.png").out.count("\n") == 31
    assert "evenly spaced" in kriglet("predict model wells.csv --crs local -o wells.tif", 1).err


def test_longitudes_across_the_date_line_make_one_raster(kriglet):
    rng = np.random.default_rng(0)
    east, north = rng.uniform(176, 184, 40), rng.uniform(-20, -15, 40)
    table = pd.DataFrame({"lon": (east + 180) % 360 - 180, "lat": north})
    save(GaussianProcess().fit(table, east + rng.normal(0, 0.05, 40)), "model")
    halves = shapely.box(177, -19, 180, -16) | shapely.box(-180, -19, -177, -16)
    Path("fiji.geojson").write_text(shapely.to_geojson(halves))
    kriglet("predict model --grid 6 --within fiji.geojson -o fiji.tif")
    with rasterio.open("fiji.tif") as file:
        assert file.crs.to_epsg() == 4326 and file.bounds[::2] == pytest.approx((177, 183))
        np.testing.assert_allclose(file.read(1)[1], np.arange(177.5, 183), atol=0.3)


def test_far_ground_is_grey_and_does_not_set_the_colours(model):
    wide = box(0, 0, 4000, 1000)
    colored, grey = plots.map(model, 20, within=wide).axes[1].collections[:2]
    assert grey.get_array()[:, 10:].count() == 50 and not grey.get_array()[:, 1:4].count()
    sds = model.predict(model.grid(20, wide), return_std=True)[1]
    assert colored.get_clim()[1] <= colored.get_array().max() < sds.max() / 1.5


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("-o map.tif", 1, "--crs EPSG:25832"),
        ("-o map.geojson --crs local", 1, "--crs EPSG:25832"),
        ("-o map.tif --crs EPSG:4326", 1, "they are not in degrees"),
        ("-o map.tif --crs Mars", 1, "not a known coordinate system"),
        ("--crs EPSG:25832", 2, "needs --within"),
        ("--within site.geojson", 1, "give the samples' as --crs"),
        ("--within houses.csv", 1, "not GeoJSON"),
        ("--total -o map.tif --crs local", 2, "only the totals of --within's areas"),
        ("--total --above 5", 2, "cannot be combined with --total"),
        ("--depth 2", 1, "no third coordinate"),
        ("--within site.geojson --crs 25832 -o site.geojson", 1, "site.geojson"),
    ],
)
def test_misuse_is_explained(kriglet, site, options, status, message):
    assert message in kriglet(f"predict model --grid 5 {options}", status).err
    assert not list(Path().glob("map.*"))
