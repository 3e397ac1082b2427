"""The default model's time to fit and predict, over CatBoost's."""

from collections.abc import Callable

import numpy as np
from harness import Result, at_most, timed
from peers import predict_catboost, predict_catboost_chances
from scipy.stats import gmean
from tables import MORE, TABARENA, TALENT, Split, more_split, tabarena_split, talent_split

from kriglet import GaussianProcess, GaussianProcessClassifier

_WIDE = "communities_crime", "bank32nh"
_YES_NO_ROWS = 2500


def run() -> list[Result]:
    tables = {name: tabarena_split(name) for name in TABARENA}
    tables |= {name: more_split(name) for name in MORE}
    tables |= {name: talent_split(name) for name in TALENT}
    _warm_up(tables["concrete_ta"])
    results = [
        _ratio(name, split, _predict, predict_catboost, target=2 if name in _WIDE else 4)
        for name, split in tables.items()
    ]
    mean = gmean([each.value for each in results])
    return [
        *results,
        Result("Geometric mean of these", mean, at_most(1.5), at_most(3.1)),
        yes_no(),
    ]


def yes_no() -> Result:
    """Whether a house is dearer than the median."""
    houses = more_split("kings_county")
    rows = np.random.default_rng(0).permutation(len(houses.y))[:_YES_NO_ROWS]
    is_dear, is_test_dear = (y > np.median(houses.y) for y in (houses.y[rows], houses.y_test))
    split = Split(houses.X.iloc[rows], is_dear, houses.X_test, is_test_dear)
    name = f"A Yes/No on {_YES_NO_ROWS:,} rows of kings_county"
    return _ratio(name, split, _predict_chances, predict_catboost_chances, target=2.5)


def _ratio(name: str, split: Split, ours: Callable, theirs: Callable, target: float) -> Result:
    seconds, peer_seconds = timed(lambda: ours(split))[0], timed(lambda: theirs(split))[0]
    name, note = f"{name}: time over CatBoost's", f"{seconds:.1f} s against {peer_seconds:.1f} s"
    return Result(name, seconds / peer_seconds, at_most(target), at_most(9.5), note)


def _predict(split: Split) -> np.ndarray:
    return GaussianProcess().fit(split.X, split.y).predict_distribution(split.X_test).mean


def _predict_chances(split: Split) -> np.ndarray:
    return GaussianProcessClassifier().fit(split.X, split.y).predict_proba(split.X_test)


def _warm_up(split: Split) -> None:
    """Compile and import before any clock runs."""
    few = Split(split.X[:60], split.y[:60], split.X_test[:5], split.y_test[:5])
    for solver in ("exact", "neighbors"):
        GaussianProcess(solver=solver).fit(few.X, few.y).predict(few.X_test, return_std=True)
    predict_catboost(few)
