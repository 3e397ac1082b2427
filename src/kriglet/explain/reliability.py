"""Whether chances come true as often as they say."""

import numpy as np
import pandas as pd


def by_chance(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """The rows in up to `count` equal bins, from the lowest `predicted` chance to the highest.

    A bin has its mean `predicted` and `actual`, and the latter's `se` if the chances are right.
    """
    chances = rows["predicted"].to_numpy()
    edges = np.quantile(chances, np.arange(1, count) / count)
    bins = (
        rows[["predicted", "actual"]]
        .assign(variance=chances * (1 - chances))
        .groupby(np.searchsorted(edges, chances))
    )
    means = bins.mean()
    return means.assign(se=np.sqrt(means.pop("variance") / bins.size()))
