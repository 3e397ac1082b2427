"""One small model for each kind of response, all on the same inputs."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess

ROWS = 100


class Case(NamedTuple):
    model: GaussianProcess
    X: pd.DataFrame
    exposure: np.ndarray | None


@cache
def fitted(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.lognormal(0, 0.5, ROWS), "town": rng.choice(list("xyz"), ROWS)})
    X["age"] = rng.normal(size=ROWS) + 0.5 * X["size"]
    signal = (np.log(X["size"]) + 0.5 * X.age * (X.town == "x")).to_numpy()
    X.loc[::10, "age"] = np.nan
    years, noise, luck = rng.uniform(0.3, 3, ROWS), rng.normal(0, 0.3, ROWS), rng.random(ROWS)
    y, exposure = {
        "real": (signal + noise, None),
        "skewed": (np.exp(signal + noise), None),
        "count": (rng.poisson(years * np.exp(signal)), years),
        "binary": (luck < 1 / (1 + np.exp(-3 * signal)), None),
        "two-part": ((luck < 0.6) * years * np.exp(signal + noise), years),
        "outliers": (signal + noise + 15 * np.isin(np.arange(ROWS), [7, 41, 83]), None),
    }[kind]
    return Case(GaussianProcess().fit(X, y, exposure=exposure), X, exposure)


@pytest.fixture(params=["real", "skewed", "count", "binary", "two-part", "outliers"])
def case(request):
    return fitted(request.param)


@pytest.fixture
def case_of():
    return fitted
