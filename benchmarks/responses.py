"""The default model on amounts, counts, proportions and Yes/No, and on real and false extremes."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from harness import ANY, DATA, Result, at_least, at_most, between
from tables import coverage, read_file, rmse, splits

from kriglet import GaussianProcess

FOLDS = 5


@dataclass(frozen=True)
class Figures:
    """RMSE and the negative log probability are means over the folds; the others are pooled."""

    rmse: float
    nlp: float
    total_ratio: float
    coverage: float


def run() -> list[Result]:
    return [*kinds(list(described())), *emergency(), *slips()]


@cache
def described() -> dict[str, dict]:
    """Each table's file, response, inputs and exposure, with the peers' figures."""
    return json.loads((DATA / "responses" / "peers.json").read_text())["tables"]


def cross_validate(name: str) -> Figures:
    """The default model on the folds that the peers had."""
    table = described()[name]
    frame = read_file(DATA / "responses" / table["file"])
    X, y = frame[table["inputs"]], frame[table["response"]]
    y = (y == "Yes" if table["kind"] == "yes/no" else y).to_numpy(float)

    def exposure(rows: np.ndarray) -> dict[str, np.ndarray]:
        column = table["exposure"]
        return {"exposure": frame[column].to_numpy(float)[rows]} if column else {}

    errors, nlps, total, covered = [], [], 0.0, 0.0
    for test in np.array_split(np.random.default_rng(0).permutation(len(y)), FOLDS):
        train = np.setdiff1d(np.arange(len(y)), test)
        model = GaussianProcess().fit(X.iloc[train], y[train], **exposure(train))
        new, options = X.iloc[test], exposure(test)
        predicted = model.predict(new, **options)
        errors.append(rmse(predicted, y[test]))
        nlps.append(-model.log_density(new, y[test], **options).mean())
        total += predicted.sum()
        covered += len(test) * coverage(model.predict_distribution(new, **options), y[test])
    return Figures(np.mean(errors), np.mean(nlps), total / y.sum(), covered / len(y))


def kinds(names: list[str]) -> list[Result]:
    results, ratios, excesses = [], [], []
    for name in names:
        ours = cross_validate(name)
        peer, best = _best_peer(name, "rmse")
        ratios.append(ours.rmse / best)
        note = f"{ours.rmse:.5g} against {best:.5g} ({peer}); coverage {ours.coverage:.1f}%"
        floor = at_most(1.14 if name == "insurance" else 1.02)
        results += [
            Result(f"{name}: RMSE over the best peer's", ratios[-1], at_most(1.1), floor, note),
            Result(
                f"{name}: predicted total over true total",
                ours.total_ratio,
                between(0.9, 1.1),
                between(0.95, 1.05),
            ),
        ]
        if described()[name]["kind"] in ("count", "yes/no"):
            peer, best = _best_peer(name, "nlp")
            excesses.append(ours.nlp - best)
            label = f"{name}: negative log probability less the best peer's"
            note = f"{ours.nlp:.4f} against {best:.4f} ({peer})"
            results.append(Result(label, excesses[-1], ANY, at_most(0.07), note))
    return [
        *results,
        Result(
            "RMSE over the best peer's, on average", np.mean(ratios), at_most(1.01), at_most(1.02)
        ),
        Result(
            "Negative log probability less the best peer's, on average",
            np.mean(excesses),
            at_most(0),
            at_most(0.01),
        ),
    ]


def emergency() -> list[Result]:
    """SIC2004's simulated release of radiation, which two of 200 training stations see."""
    table = pd.read_csv(DATA / "spatial" / "sic2004.csv.gz")
    train, test = table[table.part == "train"], table[table.part == "test"]
    model = GaussianProcess().fit(train[["x", "y"]], train.emergency)
    real, stated = rmse(model.predict(test[["x", "y"]]), test.emergency), model.summary().rmse
    return [
        Result("SIC2004 emergency: RMSE", real, at_most(60), at_most(55)),
        Result(
            "SIC2004 emergency: stated RMSE over the real one",
            stated / real,
            at_least(0.5),
            at_least(0.7),
            f"stated {stated:.3g}",
        ),
    ]


def slips(count: int = 5) -> list[Result]:
    """Lone extremes rightly shift the mean, so it is the median that must stay put."""
    rng, errors = np.random.default_rng(0), []
    for split in splits("concrete", count):
        spoiled = split.y.copy()
        spoiled[rng.choice(len(spoiled), round(0.02 * len(spoiled)), replace=False)] *= 10
        models = [GaussianProcess().fit(split.X, y) for y in (split.y, spoiled)]
        medians = [model.predict_distribution(split.X_test).quantile(0.5) for model in models]
        errors.append([rmse(median, split.y_test) for median in medians])
    clean, with_slips = np.mean(errors, axis=0)
    name = "concrete with 2% of responses times ten: rise in the median's RMSE, %"
    return [Result(name, 100 * (with_slips / clean - 1), at_most(20), at_most(20))]


def _best_peer(name: str, measure: str) -> tuple[str, float]:
    peers = described()[name]["peers"].items()
    figures = {peer: each[measure] for peer, each in peers if each[measure] is not None}
    return min(figures.items(), key=lambda pair: pair[1])
