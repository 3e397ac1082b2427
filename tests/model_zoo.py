"""Small fitted models that between them hold every record of a model file."""

import warnings
from functools import cache, partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from samples import houses
from sklearn import model_selection as splitters

from kriglet import (
    GaussianProcess,
    GaussianProcessClassifier,
    LeastSquares,
    LogNormal,
    Param,
    RidgeNeighbors,
    RidgeNeighborsCV,
    kernels,
)
from kriglet.gp.kernels.trends import Ramps

RNG = np.random.default_rng
YEARS = np.linspace(0.5, 2, 40)


class Cauchy(kernels.Stationary):
    def profile(self, distance):
        return 1 / (1 + distance), -1 / (1 + distance) ** 2


def default():
    """Categories, dates, blanks, a transform, censoring and a wild row."""
    table = houses(70)
    table.loc[3, "price"] /= 10
    model = GaussianProcess(target_transform="log", censoring=(None, 2000))
    return model.fit(table.drop(columns="price"), table.price.clip(upper=2000))


def uneven_and_seasonal():
    table = houses(90)
    season = 400 * np.sin(2 * np.pi * table.sold.dt.day_of_year / 365)
    noise = RNG(1).normal(0, (table.area / 12) ** 2)
    return GaussianProcess().fit(table.drop(columns="price"), table.price + season + noise)


def fanning():
    """Noise that grows along an input, where the response does not."""
    table = houses(100)
    noise = RNG(1).normal(0, (table.area / 40) ** 3)
    return GaussianProcess(time=None).fit(table.drop(columns="price"), noise)


def noisy_town():
    table = houses(100)
    noise = RNG(1).normal(0, np.where(table.town == table.town[0], 50, 1))
    return GaussianProcess(time=None).fit(table.drop(columns="price"), noise)


def randomized_trees():
    with patch("kriglet.default.trees._BlendErrors.gain_from", return_value=True):
        model = GaussianProcess(time=None)
        return _fitted(model, lambda price: price + RNG(1).normal(0, 400, 100), rows=100)


def patchy():
    """Noise in the middle of an input only, which the nearby rows' errors must show."""
    table = houses(150)
    noise = RNG(1).normal(0, 400 * table.area.between(90, 140))
    return GaussianProcess().fit(
        table.drop(columns="price"), 9 * table.area + table.price / 9 + noise
    )


def stepped():
    """Enough rows for trees, and a step in the difference of two inputs for them to find."""
    table = houses(320)
    table["rooms"] = table.area + RNG(2).normal(0, 1, 320)
    step = 900 * (table.rooms > table.area)
    return GaussianProcess().fit(table.drop(columns="price"), table.price + step)


def repeated():
    """Each house is valued on several dates, and sells above or below what its inputs say."""
    table = houses(12).loc[lambda each: each.index.repeat(4)]
    sold = pd.Timestamp("2020") + pd.to_timedelta(np.arange(48) % 4, "D")
    return GaussianProcess(time=None).fit(
        table.drop(columns="price").assign(sold=sold), table.price + RNG(1).normal(0, 9, 48)
    )


def risky():
    """Rare extremes, among the large houses only."""
    table = houses(200)
    is_struck = (table.area > table.area.quantile(0.7)) & (np.arange(200) % 4 == 0)
    y = RNG(1).normal(size=200) - 50 * is_struck
    return GaussianProcess(time=None).fit(table.drop(columns="price"), y)


def skewed():
    table = houses(60)
    return GaussianProcess().fit(
        table.assign(area=np.exp(table.area / 40)).iloc[:, :-1], table.price
    )


def tied():
    scale = Param(40.0, bounds=(1, None), prior=LogNormal(3.5, 1.0))
    smooth = kernels.SquaredExponential(length_scale=scale, columns=["area"])
    rough = kernels.Exponential(length_scale=scale, columns=["area"])
    wave = kernels.Periodic(period=scale * 4, columns=["area"]) * kernels.Constant()
    # A panel gets these only if it is large.
    ramps = Ramps(columns=["area"], knots=np.array([50.0, 100.0, 150.0]))
    kernel = smooth + rough + wave + ramps + kernels.Linear(columns=["area"])
    return _fitted(GaussianProcess(kernel, tuning="cv", cv=splitters.KFold(4), n_starts=1))


def sampled():
    kernel = kernels.Matern(columns=["area"])
    return _fitted(GaussianProcess(kernel, tuning="posterior", n_draws=400), rows=15)


def neighbors():
    return _fitted(GaussianProcess(solver="neighbors", n_neighbors=10), noise_sd=5.0)


def own_kernel():
    return _fitted(GaussianProcess(Cauchy(columns=["area"]), n_starts=1), rows=20)


def calendar():
    """A series with holidays, and an input that never varies."""
    table = houses(40).assign(rooms=3.0, sold=pd.date_range("2021-12-01", periods=40))
    return GaussianProcess(holidays="CH-ZH").fit(table.drop(columns="price"), table.price)


def panel():
    table = houses(45).assign(town=np.repeat(["Bern", "Genève", "Zürich"], 15))
    table["sold"] = np.tile(pd.date_range("2020-01-01", periods=15, freq="2MS"), 3)
    return GaussianProcess().fit(table.drop(columns="price"), table.price)


def monthly():
    """A season that has time to drift, on a trend that curves."""
    months, steps = pd.date_range("2020-01-01", periods=40, freq="MS"), np.arange(40)
    y = steps**2 / 40 + 5 * np.sin(steps * np.pi / 6) + RNG(1).normal(0, 0.5, 40)
    return GaussianProcess().fit(pd.DataFrame({"sold": months}), y)


def towns_in_regions():
    """Series that share a label, and so some of their effects."""
    table = houses(60).assign(town=np.repeat(list("ABCDEF"), 10), rooms=np.repeat(["a", "b"], 30))
    table["sold"] = np.tile(pd.date_range("2020-01-01", periods=10, freq="MS"), 6)
    return GaussianProcess(series="town").fit(table.drop(columns="price"), table.price)


def promoted():
    """Enough series for trees, a step for them to find, and one series that is launched late."""
    rng, weeks = RNG(1), pd.date_range("2020-01-06", periods=40, freq="7D")
    table = houses(320).assign(town=np.repeat(list("ABCDEFGH"), 40), sold=np.tile(weeks, 8))
    table["rooms"] = rng.integers(2, 6, 320).astype(float)
    sales = 50 + 80 * (table.area > 110) * (table.rooms > 3) + rng.normal(0, 3, 320)
    sales = sales.where(np.arange(320) >= 15, 0.0)
    return GaussianProcess(series="town", response="real").fit(table.drop(columns="price"), sales)


def mapped():
    return _fitted(GaussianProcess(time=None, coordinates=("area", "rooms")))


def two_responses():
    """The second follows the first, and is seldom measured."""
    table = houses(40)
    both = pd.DataFrame({"price": table.price, "tax": table.price[:8] / 50})
    return GaussianProcess().fit(table.drop(columns="price"), both)


def copies():
    table = pd.concat([houses(30)] * 2 + [houses(5, seed=1)] * 2 + [houses(10, seed=2)])
    return GaussianProcess().fit(table.drop(columns="price"), table.price)


def count():
    model = GaussianProcess(response="count")
    return _fitted(model, lambda price: RNG(0).poisson(price / 400 * YEARS), exposure=YEARS)


def binary():
    return _fitted(GaussianProcess(), lambda price: price > 1200)


def classifier():
    return _fitted(
        GaussianProcessClassifier(), lambda price: np.where(price > 1200, "dear", "cheap")
    )


def bounded():
    def percentage(price):
        return 100 / (1 + np.exp((1200 - price) / 200 + RNG(0).normal(0, 0.3, len(price))))

    return _fitted(GaussianProcess(bounds=(0, 100)), percentage)


def amount_in_two_parts():
    model = GaussianProcess(response="amount")
    return _fitted(model, lambda price: price * RNG(0).poisson(YEARS), exposure=YEARS)


def compact():
    with patch("kriglet.compact.distillation.ROUNDS", [(1000, 50)]):
        return ZOO["amount_in_two_parts"]().compact(increasing="area")


def lmnn():
    seed = np.random.RandomState(0)
    folds = splitters.RepeatedKFold(n_splits=3, n_repeats=2, random_state=seed)
    return _fitted(RidgeNeighborsCV(cv=folds, categorical=["rooms"]))


def lmnn_given():
    return _fitted(RidgeNeighbors(k=3, lam=np.inf))


def with_a_blank_column():
    table = houses(12).assign(pool=np.nan)
    with warnings.catch_warnings(action="ignore"):
        return LeastSquares().fit(table[["area", "pool"]], table.price)


def least_squares():
    return _fitted(LeastSquares(degree=2))


def split_by(splitter):
    groups = np.arange(12) % 3 if "Group" in type(splitter).__name__ else None
    return _fitted(RidgeNeighbors(k=2, cv=splitter), rows=12, groups=groups)


def _fitted(model, response=lambda price: price, rows=40, **options):
    table = houses(rows)
    return model.fit(table.drop(columns="price"), response(table.price), **options)


_MAKERS = (
    *(default, uneven_and_seasonal, patchy, calendar, copies, stepped, skewed, neighbors),
    *(fanning, panel, monthly, towns_in_regions, promoted, mapped, two_responses),
    *(count, binary, classifier, bounded, amount_in_two_parts, compact),
    *(repeated, risky, noisy_town, randomized_trees),
    *(tied, sampled, own_kernel),
    *(lmnn, lmnn_given, least_squares, with_a_blank_column),
)
_SPLITTERS = (
    splitters.GroupKFold(3),
    splitters.ShuffleSplit(3, test_size=0.25, random_state=0),
    splitters.GroupShuffleSplit(2, random_state=0),
    splitters.LeaveOneOut(),
    splitters.LeaveOneGroupOut(),
    splitters.PredefinedSplit(np.arange(12) % 2),
    splitters.TimeSeriesSplit(2, gap=1),
)
ZOO = {make.__name__: cache(make) for make in _MAKERS}
ZOO |= {f"lmnn_{type(each).__name__}": cache(partial(split_by, each)) for each in _SPLITTERS}


def answers(model, rows):
    """What a user can ask of a model about some rows, a column for each question."""
    if hasattr(model, "classes_"):
        return np.column_stack([model.predict_proba(rows), model.predict(rows) == "dear"])
    given = {"exposure": 1} if getattr(model, "exposure_", None) else {}
    means_and_sds = model.predict(rows, return_std=True, **given)
    return np.column_stack(
        [*means_and_sds, *model.predict_interval(rows, **given), model.unfamiliar(rows)]
    )
