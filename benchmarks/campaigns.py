"""Suggestions, on real campaigns replayed in batches of five and on test functions."""

import json
import math
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from campaign_problems import BATCH, FUNCTIONS, PEER_RECORD, conditions, contest, replay
from harness import DATA, Result, at_least, at_most, between, timed

from kriglet import suggest

# The peers' figures are for twenty campaigns, which leave much to chance, so more are shown beside.
SCORED_SEEDS, SEEDS = 20, 120
# After so many runs: the target for the best yield, and its floor.
BEST_YIELDS = {20: (90, 85), 30: (95, 92), 50: (98.5, 97)}
FLOORS_OF_TOP_FOUND = {"arylation": 7, "crossed_barrel": 3.5, "p3ht": 4.2}
FLOORS_OF_REGRET = {
    "Branin": 0.01,
    "Branin with noise": 0.15,
    "Hartmann-6": 0.4,
    "Hartmann-6 with noise": 0.6,
}


def run() -> list[Result]:
    return [*replayed(), *beside_botorch(), *times()]


def replayed() -> Iterator[Result]:
    peers = json.loads((DATA / "campaigns" / "replayed.json").read_text())
    batches: list[pd.DataFrame] = []
    for name, floor in FLOORS_OF_TOP_FOUND.items():
        results = _results(name, 50 if name == "arylation" else 30, batches)
        peer = peers[name]["sklearn_ei"]
        if name == "arylation":
            yield from _best_yields(results, peer["best"][1:])
        everything = np.sort(conditions(name).iloc[:, -1])
        is_top = results[:, :30] >= everything[-math.ceil(0.05 * len(everything))]
        found, rival = is_top.sum(axis=1), peer["top_found"][0]
        title = f"{name}: top-5% conditions found in 30 runs"
        yield _over_campaigns(title, found, 1.1 * rival, floor, f"scikit-learn {rival}")
    tried = pd.concat(batches)
    yield Result(
        "suggested runs whose result was in the 95% interval",
        tried.result.between(tried.lower, tried.upper).mean(),
        between(0.93, 0.97),
        between(0.9, 0.98),
    )


def beside_botorch() -> Iterator[Result]:
    """Both get the same first batches and the same noise. Regret is a geometric mean."""
    theirs = pd.read_csv(PEER_RECORD, index_col="seed")
    ours = pd.DataFrame([contest(suggest, seed) for seed in theirs.index])
    for name, floor in FLOORS_OF_REGRET.items():
        own, peer = (float(np.exp(np.log(each[name]).mean())) for each in (ours, theirs))
        runs = FUNCTIONS[name.split()[0]].length
        note = (
            f"BoTorch {peer:.3g}; plain means {ours[name].mean():.3g} and {theirs[name].mean():.3g}"
        )
        yield Result(f"{name}: regret after {runs} runs", own, at_most(peer), at_most(floor), note)
    peer = theirs.hypervolume.mean()
    yield Result(
        "arylation_cost: share of the hypervolume after 30 runs",
        ours.hypervolume.mean(),
        at_least(peer),
        at_least(0.9),
        f"BoTorch {peer:.3f}",
    )


def times() -> Iterator[Result]:
    from campaign_peer import botorch_suggest

    rng, hartmann, table = (
        np.random.default_rng(0),
        FUNCTIONS["Hartmann-6"],
        conditions("arylation"),
    )
    X, done = rng.random((50, 6)), table.sample(50, random_state=0)
    runs = pd.DataFrame(X, columns=list(hartmann.ranges)).assign(y=hartmann.evaluate(X))
    untried = table.drop(index=done.index, columns="yield")
    asks = {
        "six ranges": {"runs": runs, "maximize": "y", "ranges": hartmann.ranges},
        "the arylation's table": {"runs": done, "maximize": "yield", "candidates": untried},
    }
    for name, ask in asks.items():
        with warnings.catch_warnings(action="ignore"):
            own, peer = (
                timed(partial(choose, **ask, n=BATCH, random_state=0), repeats=3)[0]
                for choose in (suggest, botorch_suggest)
            )
        yield Result(
            f"time to suggest 5 from 50 runs over BoTorch's, in {name}",
            own / peer,
            at_most(1 / 3),
            at_most(1 / 3),
            f"{own:.2f} s and {peer:.2f} s",
        )
    many = pd.DataFrame(rng.random((100_000, 6)), columns=list(hartmann.ranges))
    seconds, _ = timed(partial(suggest, runs, maximize="y", candidates=many))
    yield Result("seconds to choose 5 of 100,000 candidates", seconds, at_most(3), at_most(3))


def _best_yields(results: np.ndarray, scikit_learn: list[float]) -> Iterator[Result]:
    tables = json.loads((DATA / "campaigns" / "peers.json").read_text())["tables"]
    published = tables["arylation"]["mean_best_yield"]
    for (runs, ends), rival in zip(BEST_YIELDS.items(), scikit_learn, strict=True):
        humans, edbo = (published[each]["after_runs"][str(runs)] for each in ("humans", "edbo"))
        note = f"scikit-learn {rival:.1f}, chemists {humans:.1f}, EDBO {edbo:.1f}"
        best = results[:, :runs].max(axis=1)
        yield _over_campaigns(f"arylation: best yield after {runs} runs", best, *ends, note)


def _over_campaigns(name: str, each: np.ndarray, target: float, floor: float, note: str) -> Result:
    note += f"; over {SEEDS} campaigns {each.mean():.3g} ± {each.std() / np.sqrt(SEEDS):.1f}"
    return Result(name, each[:SCORED_SEEDS].mean(), at_least(target), at_least(floor), note)


def _results(name: str, length: int, batches: list[pd.DataFrame]) -> np.ndarray:
    """A row of results for each campaign. Each batch is added to `batches`, with its results."""
    table = conditions(name)
    y = table.iloc[:, -1]

    def choose(runs: pd.DataFrame, **ask: object) -> pd.DataFrame:
        batches.append(suggest(runs, **ask).assign(result=y))
        return batches[-1]

    rows = [replay(choose, table, seed, length, maximize=y.name) for seed in range(SEEDS)]
    return y.to_numpy()[rows]
