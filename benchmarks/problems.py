"""Small problems of each kind, for making choices. None has a test row of another suite."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from harness import DATA
from tables import MORE, TABARENA, Split, more_split, read_file, splits, tabarena_split

TALENT = ("cps1988", "garments", "matbench_steels", "socmob", "supreme")


def sample(X: pd.DataFrame, y: np.ndarray, rows: int, seed: int = 1) -> Split:
    """So many rows to learn from, or two thirds if there are fewer; and up to 1,000 others."""
    order = np.random.default_rng(seed).permutation(len(y))
    rows = min(rows, 2 * len(y) // 3)
    train, test = order[:rows], order[rows : rows + 1000]
    return Split(X.iloc[train], y[train], X.iloc[test], y[test])


@cache
def training_tables() -> dict[str, tuple[pd.DataFrame, np.ndarray]]:
    found = {name: tabarena_split(name) for name in TABARENA}
    found |= {name: more_split(name) for name in MORE}
    found |= {name: next(splits(name, 1)) for name in ("yacht", "auto_mpg", "energy")}
    tables = {name: (split.X, split.y) for name, split in found.items()}
    for name in TALENT:
        frame = read_file(DATA / "talent" / f"{name}.csv.gz")
        scored = (DATA / "talent" / f"{name}.splits.txt").read_text().splitlines()[0].split()
        frame = frame.drop(index=np.array(scored, dtype=int))
        tables[name] = frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy(float)
    return tables


def small() -> Iterator[Split]:
    return (sample(X, y, 120) for X, y in training_tables().values())


def hundreds() -> Iterator[Split]:
    names = "matbench_steels", "garments", "wine_quality", "food_delivery", "concrete_ta"
    return (sample(*training_tables()[name], 200) for name in names)


def thousands() -> Iterator[Split]:
    names = "wine_quality", "abalone", "kin8nm", "kings_county"
    return (sample(*training_tables()[name], 2500) for name in names)


def medium() -> Iterator[Split]:
    names = "airfoil", "wine_quality", "food_delivery", "auction_verification", "space_ga"
    names += "abalone", "kin8nm", "cps1988", "supreme"
    return (sample(*training_tables()[name], 900) for name in names)


def large() -> Iterator[Split]:
    names = "food_delivery", "kings_county", "cps1988"
    return (sample(*training_tables()[name], 3300) for name in names)


def largest() -> Iterator[Split]:
    for name in ("power_plant", "california_housing"):
        split = next(splits(name, 1))
        yield sample(split.X, split.y, 12_000)


def spoiled() -> Iterator[Split]:
    """Two responses in a hundred have a misplaced point, in training only."""
    for name in ("airfoil", "concrete_ta", "energy", "auto_mpg", "kin8nm", "abalone"):
        split = sample(*training_tables()[name], 200)
        y = split.y * np.where(np.arange(len(split.y)) % 50, 1, 10)
        yield Split(split.X, y, split.X_test, split.y_test)


def hot_spots() -> Iterator[Split]:
    """A small patch with a sharp edge, of which the pilot sees a row or two."""
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.uniform(size=(2500, 2)), columns=["a", "b"])
        is_inside = np.hypot(X.a - 0.3, X.b - 0.6) < 0.04
        yield sample(X, (X.a + 20 * is_inside).to_numpy() + rng.normal(0, 0.5, 2500), 1500)


def census() -> Iterator[Split]:
    """Two training sets of 250 rows, each scored on the other."""
    first, second = splits("census", 2)
    yield Split(first.X, first.y, second.X, second.y)
    yield Split(second.X, second.y, first.X, first.y)


def copies() -> Iterator[Split]:
    """A fifth of these wines repeat another, with its response."""
    return (sample(*training_tables()["wine_quality"], 2500, seed) for seed in (1, 2))


def simulators() -> Iterator[Split]:
    for seed in range(4):
        a, b, c, d = X = np.random.default_rng(seed).uniform(size=(4, 1060))
        ishigami = np.sin(6 * a) * (1 + 8 * (2 * c - 1) ** 4) + 7 * np.sin(6 * b) ** 2
        for y in (ishigami, np.exp(a * b) / (1 + c) + d**2, abs(a - b) + c):
            yield sample(pd.DataFrame(X.T).add_prefix("x"), y, 60)


def responses() -> Iterator[Split]:
    """Counts, proportions and amounts."""
    for name in ("articles", "gasoline", "trips"):
        frame = read_file(DATA / "further" / "responses" / f"{name}.csv.gz")
        for seed in (1, 2):
            yield sample(frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy(float), 300, seed)
    for name in ("forest_fires", "socmob", "wine_quality", "abalone", "insurance", "garments"):
        yield sample(*training_tables()[name], 300, 2)


def series() -> Iterator[Split]:
    """The last sixth of the training rows is forecast."""
    names = "series/airline", "series/bikes", "further/series/retail"
    tables = [_training_part(name).rename(columns={"count": "y"}) for name in names]
    for name in ("further/series/m3_b", "further/series/tourism"):
        tables += [rows for _, rows in _training_part(name).groupby("series")][::6]
    for table in tables:
        X, y, cut = table[["date"]], table.y.to_numpy(float), 5 * len(table) // 6
        yield Split(X[:cut], y[:cut], X[cut:], y[cut:])


def maps() -> Iterator[Split]:
    """A third of the stations is held out, at random and then as the eastern edge."""
    jura = [("further/spatial/jura", metal) for metal in ("Cd", "Cu", "Ni", "Zn")]
    others = [("spatial/sic97", "rainfall"), ("spatial/sic2004", "routine")]
    for name, response in [*jura, *others, ("further/spatial/walker", "V")]:
        table = _training_part(name).rename(columns={"x": "easting", "y": "northing"})
        X, y = table[["easting", "northing"]], table[response].to_numpy(float)
        yield sample(X, y, 400)
        is_west = (X.easting < X.easting.quantile(2 / 3)).to_numpy()
        yield Split(X[is_west], y[is_west], X[~is_west], y[~is_west])


def _training_part(name: str) -> pd.DataFrame:
    table = pd.read_csv(DATA / f"{name}.csv.gz")
    table = table.assign(date=pd.to_datetime(table.date)) if "date" in table else table
    return table[table.part == "train"]
