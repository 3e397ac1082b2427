"""Maps as they are handed over: with covariates that a grid lacks, by area, and in depth.

The same imputation serves a forecast whose inputs are unknown, which is measured here too.
"""

import numpy as np
import pandas as pd
import shapely
from harness import ANY, DATA, Result, at_least, at_most, between
from scipy.stats import gmean
from tables import coverage, rmse

from kriglet import GaussianProcess

PLACE = ["x", "y"]
METALS = "Cd", "Co", "Cr", "Ni", "Zn"
SURVEYS = 10
FAIR = between(88, 99)


def run() -> list[Result]:
    return [*simulated_surveys(), *jura(), *walker_lake(), *argo_in_depth(), *unknown_prices()]


def read(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = pd.read_csv(DATA / "further" / "spatial" / f"{name}.csv.gz")
    return table[table.part == "train"], table[table.part == "test"]


def squares(side: float, count: int) -> dict:
    step, corners = side / count, np.ndindex(count, count)
    return {f"{i}, {j}": shapely.box(*step * np.array([i, j, i + 1, j + 1])) for i, j in corners}


def random_field(rng: np.random.Generator, scale: float):
    """A Matérn-3/2 field, by random Fourier features."""
    frequencies = rng.normal(size=(2, 300)) / np.sqrt(rng.chisquare(3, 300) / 3) / scale
    phases = rng.uniform(0, 2 * np.pi, 300)
    return lambda X: np.sqrt(2 / 300) * np.cos(X[PLACE].to_numpy() @ frequencies + phases).sum(1)


def simulated_surveys() -> list[Result]:
    """The response is mostly elevation, which is known at the 100 samples only."""
    ratios, of_places, of_areas = [], [], []
    for seed in range(SURVEYS):
        rng = np.random.default_rng(seed)
        elevation, rest = random_field(rng, 0.25), random_field(rng, 0.5)
        X = pd.DataFrame(rng.random((100, 2)), columns=PLACE).assign(elevation=elevation)
        y = 3 * X.elevation + 0.5 * rest(X) + rng.normal(0, 0.3, 100)
        model = GaussianProcess(coordinates=PLACE).fit(X, y)
        grid = model.grid(24, within=squares(1.0, 4))
        actual = 3 * elevation(grid) + 0.5 * rest(grid) + rng.normal(0, 0.3, len(grid))
        belief = model.predict_distribution(grid)
        without = GaussianProcess(coordinates=PLACE).fit(X[PLACE], y).predict(grid)
        ratios.append(rmse(belief.mean, actual) / rmse(without, actual))
        of_places.append(coverage(belief, actual))
        of_areas.append(averages_covered(model, grid, grid.area, actual))
    return [
        Result("Elevation interpolated: RMSE over none", gmean(ratios), at_most(1), at_most(1.03)),
        Result("Elevation interpolated: coverage, %", np.mean(of_places), FAIR, FAIR),
        Result("Elevation interpolated: averages covered, %", np.mean(of_areas), FAIR, FAIR),
    ]


def averages_covered(model, places, areas, actual) -> float:
    averages = model.predict_total(places, by=np.asarray(areas), average=True)
    truth = pd.Series(np.asarray(actual)).groupby(np.asarray(areas)).mean()
    return 100 * truth.between(averages.lower, averages.upper).mean()


def jura() -> list[Result]:
    """Rock and land use are blank at the test places, as they are on a grid."""
    (train, test), inputs = read("jura"), [*PLACE, "landuse", "rock"]
    ratios, coverages = [], []
    for metal in METALS:
        model = GaussianProcess(coordinates=PLACE).fit(train[inputs], train[metal])
        belief = model.predict_distribution(model.grid(test[PLACE]))
        without = GaussianProcess(coordinates=PLACE).fit(train[PLACE], train[metal]).predict(test)
        ratios.append(rmse(belief.mean, test[metal]) / rmse(without, test[metal]))
        coverages.append(coverage(belief, test[metal]))
    note = ", ".join(f"{metal} {ratio:.2f}" for metal, ratio in zip(METALS, ratios, strict=True))
    return [
        Result(
            "Jura, rock unknown: RMSE over none", gmean(ratios), at_most(1), at_most(1.03), note
        ),
        Result("Jura, rock unknown: coverage, %", np.mean(coverages), FAIR, FAIR),
    ]


def walker_lake() -> list[Result]:
    """The 10,000 test cells give the true average of each square."""
    train, test = read("walker")
    model = GaussianProcess(coordinates=PLACE).fit(train[PLACE], train.V)
    cells = model.grid(test[[*PLACE, "V"]], within=squares(300, 8))
    covered = averages_covered(model, cells, cells.area, cells.V)
    note = f"{cells.area.nunique()} squares"
    return [Result("Walker Lake: averages covered, %", covered, at_least(90), at_least(85), note)]


def argo_in_depth() -> list[Result]:
    """Temperatures at three depths in the Indian Ocean, with whole profiles held out."""
    table = pd.read_csv(DATA / "spatial" / "argo.csv.gz").query("60 < lon < 120 and -45 < lat < 0")
    table = table.sample(500, random_state=0).assign(is_test=np.arange(500) >= 200)
    rows = table.melt(["lon", "lat", "is_test"], ["temp100", "temp150", "temp200"], "depth")
    rows["depth"] = rows.depth.str.removeprefix("temp").astype(float)
    train, test, inputs = rows[~rows.is_test], rows[rows.is_test], ["lon", "lat", "depth"]
    as_axis, as_input = (
        GaussianProcess(coordinates=named)
        .fit(train[inputs], train.value)
        .predict_distribution(test)
        for named in (inputs, inputs[:2])
    )
    ratio = rmse(as_axis.mean, test.value) / rmse(as_input.mean, test.value)
    note = f"as an input, {coverage(as_input, test.value):.1f}"
    return [
        Result(
            "Argo: RMSE with depth as a coordinate, over as an input", ratio, ANY, at_most(1.03)
        ),
        Result("Argo in depth: coverage, %", coverage(as_axis, test.value), FAIR, FAIR, note),
    ]


def unknown_prices() -> list[Result]:
    """Three stores' orange juice, with the test weeks' prices and promotions blank."""
    table = pd.read_csv(DATA / "panels" / "juice.csv.gz", parse_dates=["date"])
    table, series = table[table.store.isin(table.store.unique()[:3])], ["store", "brand"]
    train, test = table[table.part == "train"], table[table.part == "test"]
    model = GaussianProcess(series=series).fit(train.drop(columns=["value", "part"]), train.value)
    blank = test.assign(price=np.nan, deal=np.nan, feat=np.nan)
    ratio, near = model.predict(blank).sum() / test.value.sum(), between(0.85, 1.15)
    covered = averages_covered(model, blank, test.groupby(series).ngroup(), test.value)
    return [
        Result("Juice, prices unknown: forecast over sales", ratio, near, near),
        Result("Juice, prices unknown: totals covered, %", covered, FAIR, at_least(85)),
    ]
