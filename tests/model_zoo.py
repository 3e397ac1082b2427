"""Small fitted models that between them hold everything a model file can."""

from functools import cache

import numpy as np
from samples import houses
from sklearn.model_selection import KFold, RepeatedKFold

from kriglet import (
    GaussianProcess,
    LeastSquares,
    LogNormal,
    Param,
    RidgeNeighbors,
    RidgeNeighborsCV,
    kernels,
)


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
    noise = np.random.default_rng(1).normal(0, (table.area / 12) ** 2)
    return GaussianProcess().fit(table.drop(columns="price"), table.price + season + noise)


def tied():
    scale = Param(40.0, bounds=(1, None), prior=LogNormal(3.5, 1.0))
    smooth = kernels.SquaredExponential(length_scale=scale, columns=["area"])
    rough = kernels.Exponential(length_scale=scale, columns=["area"])
    wave = kernels.Periodic(period=scale * 4, columns=["area"]) * kernels.Constant()
    kernel = smooth + rough + wave + kernels.Linear(columns=["area"])
    return _fitted(GaussianProcess(kernel, tuning="cv", cv=KFold(4), n_starts=1))


def sampled():
    kernel = kernels.Matern(columns=["area"])
    return _fitted(GaussianProcess(kernel, tuning="posterior", n_draws=400), rows=15)


def neighbors():
    return _fitted(GaussianProcess(solver="neighbors", n_neighbors=10), noise_sd=5.0)


def lmnn():
    folds = RepeatedKFold(n_splits=3, n_repeats=2, random_state=np.random.RandomState(0))
    return _fitted(RidgeNeighborsCV(cv=folds, categorical=["rooms"]))


def lmnn_given():
    return _fitted(RidgeNeighbors(k=3, lam=np.inf))


def least_squares():
    return _fitted(LeastSquares(degree=2))


def _fitted(model, rows=40, **options):
    table = houses(rows)
    return model.fit(table.drop(columns="price"), table.price, **options)


_MAKERS = default, uneven_and_seasonal, tied, sampled, neighbors, lmnn, lmnn_given, least_squares
ZOO = {make.__name__: cache(make) for make in _MAKERS}


def answers(model, rows):
    """What a user can ask of a model about some rows, a column for each question."""
    means_and_sds = model.predict(rows, return_std=True)
    return np.column_stack([*means_and_sds, *model.predict_interval(rows), model.unfamiliar(rows)])
