"""Panels beside their series fitted one by one, and beside the same table with no series."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
import pandas as pd
from forecasts import Panel
from harness import Result, at_most
from scipy.stats import gmean

from kriglet import GaussianProcess

# The set, its MASE's lag, and how many of its series are taken.
REAL = {
    "panels/m1_yearly": (1, 30),
    "panels/tourism_quarterly": (4, 24),
    "panels/hospital": (12, 30),
    "panels/car_parts": (12, 24),
    "panels/nn5_daily": (1, 4),
}
TARGET, FLOOR = at_most(1.1), at_most(1.15)
# Series that share a trend succeed or fail together, so one made-up table says little.
SEEDS = 5


def run() -> list[Result]:
    results = []
    draws = defaultdict(list)
    for name, panel in chain(real(), *map(made_up, range(SEEDS))):
        draws[name].append(
            [panel.mase(way(panel)) for way in (as_panel, one_by_one, with_no_series)]
        )
    for name, scores in draws.items():
        (together, alone, pooled), own = gmean(scores), np.array(scores)
        note = f"MASE {together:.3f}; at worst {np.max(own[:, :1] / own[:, 1:]):.2f} of another's"
        results += [
            Result(f"{name}: over one by one", together / alone, TARGET, FLOOR, note),
            Result(f"{name}: over no series", together / pooled, TARGET, FLOOR),
        ]
    return results


def medians(train: pd.DataFrame, test: pd.DataFrame, **arguments: object) -> pd.Series:
    model = GaussianProcess(**arguments).fit(train.drop(columns="value"), train.value)
    return pd.Series(
        model.predict_distribution(test.drop(columns="value")).quantile(0.5), test.index
    )


def as_panel(panel: Panel) -> pd.Series:
    return medians(panel.train, panel.test, series="series")


def with_no_series(panel: Panel) -> pd.Series:
    return medians(panel.train, panel.test, series=None)


def one_by_one(panel: Panel) -> pd.Series:
    later, columns = dict(list(panel.test.groupby("series"))), ["date", "value"]
    return pd.concat(
        medians(rows[columns], later[name][columns], time="date")
        for name, rows in panel.train.groupby("series")
    )


def real() -> Iterator[tuple[str, Panel]]:
    for path, (lag, count) in REAL.items():
        panel = Panel.read(path, lag)
        chosen = np.random.default_rng(0).permutation(panel.test.series.unique())[:count]
        past, later = (each[each.series.isin(chosen)] for each in (panel.history, panel.future))
        yield path.removeprefix("panels/"), Panel(past, later, ["series"], lag)


def made_up(seed: int) -> Iterator[tuple[str, Panel]]:
    """Those that most favour a simpler model, with too many rows to pool all series."""
    rng, months = np.random.default_rng(seed), np.arange(60)
    shared = np.cumsum(rng.normal(0, 2, len(months)))
    wave = np.cos(2 * np.pi * months / 12)
    unlike = [
        lambda: 50_000 * np.exp(0.02 * months + 0.4 * wave + rng.normal(0, 0.03, 60)),
        lambda: rng.poisson(2, 60),
        lambda: 900 - 9 * months - 80 * wave + rng.normal(0, 10, 60),
        lambda: 300 + np.cumsum(rng.normal(0, 8, 60)),
    ]
    kinds: dict[str, list[Callable[[], np.ndarray]]] = {
        "a common trend under much noise": [lambda: 100 + shared + rng.normal(0, 10, 60)] * 44,
        "four unlike kinds": unlike * 11,
    }
    dates = pd.date_range("2019", periods=len(months), freq="MS")
    for name, makers in kinds.items():
        table = pd.concat(
            (
                pd.DataFrame({"series": f"s{at}", "date": dates, "value": make()})
                for at, make in enumerate(makers)
            ),
            ignore_index=True,
        )
        is_past = table.date < dates[-12]
        yield name, Panel(table[is_past], table[~is_past], ["series"], 12)
