"""The lm.nn grid against scikit-learn's grid search, and the wall time of the census study."""

import subprocess
import sys

import numpy as np
import pandas as pd
from harness import DATA, Result, at_least, at_most, timed
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor

from kriglet.app.studies.lmnn.run import KS, LAMS
from kriglet.lmnn import lm_nn_cross_val

FOLDS = 5


class RidgePlusNeighbors(RegressorMixin, BaseEstimator):
    """lm.nn from scikit-learn's parts. An infinite K or λ skips the part that it switches off."""

    def __init__(self, k=1, lam=1.0):
        self.k = k
        self.lam = lam

    def fit(self, x, y):
        self.trend_ = (Ridge(self.lam) if np.isfinite(self.lam) else DummyRegressor()).fit(x, y)
        local = KNeighborsRegressor(self.k) if np.isfinite(self.k) else DummyRegressor()
        self.local_ = local.fit(x, y - self.trend_.predict(x))
        return self

    def predict(self, x):
        return self.trend_.predict(x) + self.local_.predict(x)


def run() -> list[Result]:
    table = pd.read_csv(DATA / "tables" / "house_8L.csv")
    y = np.log(np.maximum(table.pop("price"), 14_999)).to_numpy()
    x = table.assign(P3=np.log(table["P3"])).to_numpy()
    search = GridSearchCV(
        RidgePlusNeighbors(),
        {"k": KS, "lam": LAMS},
        scoring="neg_mean_squared_error",
        cv=KFold(FOLDS),
        refit=False,
    )
    theirs, _ = timed(lambda: search.fit(x, y))
    ours, found = timed(lambda: lm_nn_cross_val(x, y, FOLDS, KS, LAMS, verbose=False), repeats=3)
    their_rmse = np.sqrt(-search.cv_results_["mean_test_score"]).reshape(found.rmse.shape)

    command = [sys.executable, "-m", "kriglet", "study", "census", "--data", DATA / "census"]
    census, _ = timed(lambda: subprocess.run(command, check=True, capture_output=True))
    return [
        Result(
            "lm.nn grid on house_8L, times as fast as GridSearchCV",
            theirs / ours,
            at_least(70),
            at_least(55),
            f"{ours:.2f} s against {theirs:.1f} s",
        ),
        Result(
            "lm.nn grid, largest relative difference from GridSearchCV's RMSE",
            float(np.abs(found.rmse / their_rmse - 1).max()),
            at_most(1e-4),
            at_most(1e-5),
        ),
        Result("census study, seconds", census, at_most(60), at_most(100)),
    ]
