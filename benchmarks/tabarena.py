"""The default model on all nine of TabArena's tables that we hold, beside its published figures.

The four in `further/` are a last check, and no choice is made on them.
"""

import json

import numpy as np
from harness import DATA, Result, at_least, at_most
from peers import predict_catboost
from scipy.stats import gmean
from tables import TABARENA, coverage, published_split, rmse, talent_split

from kriglet import GaussianProcess

FOLDERS = {"tabarena": TABARENA, "further/tabarena": ("fiat", "fish", "miami", "diamonds")}
PUBLISHED_PEERS = ("AutoGluon 1.4 (best, 4h)", "RealMLP tuned+ensembled", "TabPFN-3 default")
STEEL_FOLDS = 5


def run() -> list[Result]:
    return [*against_published(), *steels()]


def against_published() -> list[Result]:
    """Their figures are for the first fold only."""
    results, published = [], []
    for folder, names in FOLDERS.items():
        recorded = json.loads((DATA / folder / "peers.json").read_text())["tables"]
        for name in names:
            split, figures = published_split(folder, name, 0), recorded[name]["fold_0"]
            error = rmse(
                GaussianProcess().fit(split.X, split.y).predict(split.X_test), split.y_test
            )
            title, ratio = f"{name}: RMSE over CatBoost's", error / figures["CatBoost default"]
            floor = at_most(1.0 if name in TABARENA and name != "insurance" else 1.05)
            results.append(Result(title, ratio, at_most(1.01), floor, f"RMSE {error:.4g}"))
            published.append(
                [figures[peer] / figures["CatBoost default"] for peer in PUBLISHED_PEERS]
            )

    def mean(title: str, count: int, target: float, floor: float) -> Result:
        peers = zip(PUBLISHED_PEERS, gmean(published[:count]), strict=True)
        note = "; ".join(f"{peer} {ratio:.3f}" for peer, ratio in peers)
        ours = gmean([each.value for each in results[:count]])
        return Result(f"Geometric mean of {title}", ours, at_most(target), at_most(floor), note)

    return [*results, mean("the first five", 5, 0.885, 0.897), mean("all nine", 9, 0.915, 0.932)]


def steels() -> list[Result]:
    """A table of 312 rows, against plain CatBoost in the same run."""
    ours, theirs, held = [], [], []
    for fold in range(STEEL_FOLDS):
        split = talent_split("matbench_steels", fold)
        predictive = GaussianProcess().fit(split.X, split.y).predict_distribution(split.X_test)
        ours.append(rmse(predictive.mean, split.y_test))
        theirs.append(rmse(predict_catboost(split), split.y_test))
        held.append(coverage(predictive, split.y_test))
    ratio = np.mean(ours) / np.mean(theirs)
    return [
        Result("matbench_steels: RMSE over plain CatBoost's", ratio, at_most(1), at_most(1.1)),
        Result("matbench_steels: coverage, %", np.mean(held), at_least(93), at_least(88)),
    ]
