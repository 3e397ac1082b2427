"""Whether predictions come true on average, and how well chances tell Yes from No.

A table of `rows` has the columns `actual` and `predicted`, and may have `sd` and `weight`.
"""

from typing import Any

import numpy as np
import pandas as pd

# If two responses tie more often than this, a scatter plot of them is a few stripes.
_TIES = 0.05
_BAND_ROWS, _MOST_BANDS = 40, 10


def weights_of(rows: pd.DataFrame) -> pd.Series:
    return rows.get("weight", pd.Series(1.0, rows.index))


def means_by(scores: pd.DataFrame, labels: Any, weights: pd.Series) -> pd.DataFrame:
    """The weighted mean of each column, under each label."""
    sums = scores.mul(weights, axis=0).groupby(labels).sum()
    return sums.div(weights.groupby(labels).sum(), axis=0)


def by_band(rows: pd.DataFrame, count: int | None = None) -> pd.DataFrame:
    """The rows in up to `count` equal bands, from the lowest prediction to the highest.

    A band has its number of `rows`, its mean `predicted` and `actual`, and the latter's `se` if the
    model is right. Without an `sd`, that comes from the errors themselves.
    """
    count = count or int(np.clip(len(rows) // _BAND_ROWS, 2, _MOST_BANDS))
    predicted, weights = rows["predicted"], weights_of(rows)
    sd = rows.get("sd", np.inf) * np.ones(len(rows))
    sd = np.where(np.isfinite(sd), sd, rows["actual"] - predicted)
    terms = {
        "rows": 1,
        "weight": weights,
        "predicted": weights * predicted,
        "actual": weights * rows["actual"],
        "se": (weights * sd) ** 2,
    }
    edges = np.quantile(predicted, np.arange(1, count) / count)
    sums = pd.DataFrame(terms).groupby(np.searchsorted(edges, predicted)).sum()
    means = sums[["predicted", "actual"]].assign(se=np.sqrt(sums["se"])).div(sums["weight"], axis=0)
    return means.assign(rows=sums["rows"])


def suits_bands(rows: pd.DataFrame, kind: str = "real") -> bool:
    """Whether single rows show little, as with counts, Yes and No, or claims that are mostly 0."""
    counts = rows["actual"].value_counts().to_numpy(float)
    pairs = len(rows) * (len(rows) - 1)
    return kind in ("count", "binary") or bool(counts @ (counts - 1) > _TIES * pairs)


def area_under_curve(rows: pd.DataFrame) -> float:
    """The chance that a Yes was rated likelier than a No (the AUC); NaN without both."""
    from sklearn.metrics import roc_auc_score  # predicting does without it

    if rows["actual"].nunique() < 2:
        return np.nan
    return float(roc_auc_score(rows["actual"], rows["predicted"], sample_weight=rows.get("weight")))
