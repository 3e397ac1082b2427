"""The default model on tables of up to a few thousand rows."""

import numpy as np
from harness import Result
from peers import predict_catboost
from tables import Split, rmse, scores, splits

from kriglet import GaussianProcess

# Splits used, and the most that RMSE and NLL may be.
TARGETS = {
    "census": (2, 0.48, 0.655),
    "yacht": (5, 0.30, -0.85),
    "auto_mpg": (5, 2.90, 2.35),
    "energy": (5, 0.29, -0.10),
    "concrete": (5, 3.90, 2.52),
    "wine_red": (5, 0.60, 0.95),
    "ames": (1, 0.105, None),
}
FEW_ROWS = (20, 35, 50)


def run() -> list[Result]:
    results, coverages = [], []
    for name, (count, most_rmse, most_nll) in TARGETS.items():
        table = list(splits(name, count))
        predictions = [
            GaussianProcess().fit(s.X, s.y).predict_distribution(s.X_test) for s in table
        ]
        error, nll, coverage = np.mean(
            [scores(p, s.y_test) for p, s in zip(predictions, table, strict=True)], axis=0
        )
        peer = np.mean([rmse(predict_catboost(s), s.y_test) for s in table])
        results += [
            Result(f"{name}: RMSE", error, at_most=most_rmse, note=f"CatBoost {peer:.4g}"),
            Result(f"{name}: NLL", nll, at_most=most_nll, note=f"coverage {coverage:.1f}%"),
        ]
        coverages.append(coverage)
        if name == "wine_red":
            results.append(_on_new_rows(name, table, predictions))
    return [
        *results,
        Result("Coverage over these tables, %", np.mean(coverages), 93, 97),
        *(
            Result(f"Coverage when trained on {rows} rows, %", _coverage_from(rows), 91)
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
    return Result(f"{name}: RMSE on test rows that copy no training row", error, note=note)


def _coverage_from(rows: int) -> float:
    rng, by_table = np.random.default_rng(rows), []
    for name, (count, _, _) in TARGETS.items():
        coverages = []
        for split in splits(name, count):
            chosen = rng.choice(len(split.y), rows, replace=False)
            model = GaussianProcess().fit(split.X.iloc[chosen], split.y[chosen])
            coverages.append(scores(model.predict_distribution(split.X_test), split.y_test)[2])
        by_table.append(np.mean(coverages))
    return float(np.mean(by_table))
