"""The verdict of `evaluate`: its false alarms on rows like the training rows, and drift caught."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd
from harness import DATA, Result, at_least, at_most
from tables import read_file

from kriglet import GaussianProcess, RidgeNeighborsCV, evaluate

# Each file, with its response and the columns that are no inputs.
MEASURED = {
    "more/kings_county": ("price",),
    "more/kin8nm": ("y",),
    "more/space_ga": ("ln_votes_pop",),
    "more/auction_verification": ("verification.time",),
    "tabarena/concrete_ta": (-1,),
    "tabarena/insurance": (-1,),
    "tabarena/food_delivery": (-1,),
}
OTHER_KINDS = {
    "more/abalone": ("Class_Rings",),
    "responses/visits": ("visits",),
    "responses/k401": ("prate",),
    "responses/pima": ("diabetes",),
    "responses/autobi": ("LOSS", "CASENUM"),
    "responses/car_claims": ("claimcst0", "numclaims"),
}
_LEARNED, _BATCHES, _DRIFTED = (60, 400), (10, 10, 100, 100, 3000), 300
_SERIES = 20


def run(seeds: range = range(2, 4)) -> list[Result]:
    alarms = defaultdict(list)
    for name, is_worse in chain(_on_tables(seeds), _on_whole_numbers(), _on_series()):
        alarms[name].append(is_worse)

    def result(name: str, target, floor) -> Result:
        found = alarms[name]
        return Result(f"{name}, %", 100 * np.mean(found), target, floor, f"of {len(found)} batches")

    return [
        result("False alarms, Gaussian process", at_most(2), at_most(4)),
        result("False alarms, lm.nn", at_most(2), at_most(5)),
        result("False alarms, any of five labels", at_most(2), at_most(8)),
        result("Alarms on the real future of a monthly series", at_most(10), at_most(20)),
        result("Caught: a shift of half the RMSE", at_least(90), at_least(85)),
        result("Caught: errors 1.5 times as large", at_least(90), at_least(60)),
        result("Caught: the main input shuffled", at_least(90), at_least(55)),
        result("Caught: counts down by 40%", at_least(90), at_least(70)),
        result("Caught: the odds of Yes doubled", at_least(90), at_least(70)),
        result("Caught: a series that jumps by four sds", at_least(90), at_least(60)),
    ]


def _on_tables(seeds: range) -> Iterator[tuple[str, bool]]:
    for file, (response, *dropped) in (MEASURED | OTHER_KINDS).items():
        table = read_file(DATA / f"{file}.csv.gz").drop(columns=dropped)
        response = table.columns[-1] if response == -1 else response
        for seed, learned in ((seed, learned) for seed in seeds for learned in _LEARNED):
            X = table.sample(frac=1, random_state=seed)
            y, rng = X.pop(response), np.random.default_rng(seed)
            gp = GaussianProcess().fit(X[:learned], y[:learned])
            lmnn = RidgeNeighborsCV().fit(X[:learned], y[:learned])
            X, y = X[learned:], y[learned:]
            for size in _BATCHES:
                rows = rng.permutation(len(y))[:size]
                for name, model in (("Gaussian process", gp), ("lm.nn", lmnn)):
                    yield f"False alarms, {name}", _is_worse(model, X.iloc[rows], y.iloc[rows])
            fifths = pd.qcut(gp.predict(X[:1000]), 5, duplicates="drop")
            yield "False alarms, any of five labels", _is_worse(gp, X[:1000], y[:1000], fifths)
            if file in MEASURED and learned == _LEARNED[-1]:
                yield from _drifted(gp, X[:_DRIFTED], y[:_DRIFTED], rng)


def _drifted(gp, X: pd.DataFrame, y: pd.Series, rng) -> Iterator[tuple[str, bool]]:
    errors, main = y - gp.predict(X), gp.summary().inputs["input"][0]
    shift = np.sqrt(np.mean(errors**2)) / 2
    shuffled = X.assign(**{main: rng.permutation(X[main])})
    yield "Caught: a shift of half the RMSE", _is_worse(gp, X, y + shift)
    yield "Caught: errors 1.5 times as large", _is_worse(gp, X, y + errors / 2)
    yield "Caught: the main input shuffled", _is_worse(gp, shuffled, y)


def _on_whole_numbers() -> Iterator[tuple[str, bool]]:
    """Each event is kept by chance, and so is each row that came out No."""
    visits = read_file(DATA / "responses" / "visits.csv.gz")
    for seed in range(5):
        X, rng = visits.sample(2000, random_state=seed), np.random.default_rng(seed)
        counts = X.pop("visits")
        gp, new = GaussianProcess().fit(X[:1000], counts[:1000]), slice(1000, 1000 + _DRIFTED)
        yield "Caught: counts down by 40%", _is_worse(gp, X[new], rng.binomial(counts[new], 0.6))
        often = counts > counts.median()
        gp = GaussianProcess().fit(X[:1000], often[:1000])
        kept = 1000 + np.flatnonzero(often[1000:] | (rng.random(1000) < 0.5))[:_DRIFTED]
        yield "Caught: the odds of Yes doubled", _is_worse(gp, X.iloc[kept], often.iloc[kept])


def _on_series() -> Iterator[tuple[str, bool]]:
    table = read_file(DATA / "series" / "m3_a.csv.gz")
    for _, own in list(table.groupby("series"))[:_SERIES]:
        past, future = (own[own["part"] == part] for part in ("train", "test"))
        gp = GaussianProcess().fit(past[["date"]], past["y"])
        jump = 4 * gp.predict(future, return_std=True)[1].mean()
        yield "Alarms on the real future of a monthly series", _is_worse(gp, future, future["y"])
        yield "Caught: a series that jumps by four sds", _is_worse(gp, future, future["y"] + jump)


def _is_worse(model, X: pd.DataFrame, y: pd.Series, by=None) -> bool:
    return bool(evaluate(model, X, y, by)["worse"].any())
