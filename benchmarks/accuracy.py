"""The default model on tables of up to a few thousand rows."""

import numpy as np
from harness import ANY, Result, at_most, between
from peers import predict_catboost
from tables import Split, coverage_range, rmse, scores, splits

from kriglet import GaussianProcess

SPLITS = {
    "census": 2,
    "yacht": 5,
    "auto_mpg": 5,
    "energy": 5,
    "concrete": 5,
    "wine_red": 5,
    "ames": 1,
}
# Each table's target, then its floor.
RMSE = {
    "census": (at_most(0.48), at_most(0.482)),
    "yacht": (at_most(0.30), at_most(0.305)),
    "auto_mpg": (at_most(2.90), at_most(3.0)),
    "energy": (at_most(0.29), at_most(0.29)),
    "concrete": (at_most(3.90), at_most(3.8)),
    "wine_red": (at_most(0.60), at_most(0.58)),
    "ames": (at_most(0.105), at_most(0.105)),
}
NLL = {
    "census": (at_most(0.655), at_most(0.66)),
    "yacht": (at_most(-0.85), at_most(-1.05)),
    "auto_mpg": (at_most(2.35), at_most(2.36)),
    "energy": (at_most(-0.10), at_most(-0.15)),
    "concrete": (at_most(2.52), at_most(2.52)),
    "wine_red": (at_most(0.95), at_most(0.88)),
    "ames": (ANY, at_most(-1.03)),
}
FEW_ROWS = (20, 35, 50)


def run() -> list[Result]:
    results, coverages = [], []
    for name, count in SPLITS.items():
        table = list(splits(name, count))
        predictions = [
            GaussianProcess().fit(s.X, s.y).predict_distribution(s.X_test) for s in table
        ]
        error, nll, coverage = np.mean(
            [scores(p, s.y_test) for p, s in zip(predictions, table, strict=True)], axis=0
        )
        peer = np.mean([rmse(predict_catboost(s), s.y_test) for s in table])
        rows = sum(len(s.y_test) for s in table)
        floor = coverage_range(90.5 if name == "concrete" else 92.5, 97, rows)
        results += [
            Result(f"{name}: RMSE", error, *RMSE[name], f"CatBoost {peer:.4g}"),
            Result(f"{name}: NLL", nll, *NLL[name]),
            Result(f"{name}: coverage, %", coverage, coverage_range(93, 97, rows), floor),
        ]
        coverages.append(coverage)
        if name == "wine_red":
            results.append(_on_new_rows(name, table, predictions))
    return [
        *results,
        Result(
            "Coverage over these tables, %", np.mean(coverages), between(93, 97), between(93, 97)
        ),
        *(
            Result(
                f"Coverage when trained on {rows} rows, %",
                _coverage_from(rows),
                between(91, 98),
                between(91, 98.5),
            )
            for rows in FEW_ROWS
        ),
    ]


def _on_new_rows(name: str, table: list[Split], predictions: list) -> Result:
    ours, theirs = [], []
    for split, predictive in zip(table, predictions, strict=True):
        seen = set(split.X.itertuples(index=False))
        new = np.flatnonzero([row not in seen for row in split.X_test.itertuples(index=False)])
        ours.append(scores(predictive.take(new), split.y_test[new]))
        theirs.append(rmse(predict_catboost(split)[new], split.y_test[new]))
    error, nll, coverage = np.mean(ours, axis=0)
    note = f"CatBoost {np.mean(theirs):.4g}; NLL {nll:.3f}, coverage {coverage:.1f}%"
    return Result(
        f"{name}: RMSE on test rows that copy no training row", error, ANY, at_most(0.655), note
    )


def _coverage_from(rows: int) -> float:
    rng, by_table = np.random.default_rng(rows), []
    for name, count in SPLITS.items():
        coverages = []
        for split in splits(name, count):
            chosen = rng.choice(len(split.y), rows, replace=False)
            model = GaussianProcess().fit(split.X.iloc[chosen], split.y[chosen])
            coverages.append(scores(model.predict_distribution(split.X_test), split.y_test)[2])
        by_table.append(np.mean(coverages))
    return float(np.mean(by_table))
