"""Responses that inform one another: cheap and dear simulators, and the metals in Jura's soil."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from fidelities import PAIRS, UNRELATED, Pair, Study, study
from harness import ANY, DATA, Result, at_least, at_most, between
from scipy.stats import gmean

from kriglet import GaussianProcess

SEEDS = range(100, 110)
_DRAWN_ROWS = 100
# Over the stacked rows' error. The model's priors were chosen on seeds 0 to 7.
_FLOORS = {"borehole": 1.5, "Currin": 1.9, "Hartmann": 1.45}


class Outcome(NamedTuple):
    """Of the dear response: its RMSE, its coverage, and its stated error over the real one.

    The correlations are with the cheap response: of their errors, and of their joint draws.
    """

    rmse: float
    coverage: float
    stated: float
    real_correlation: float
    drawn_correlation: float


def run() -> list[Result]:
    with warnings.catch_warnings(action="ignore"):
        return [*_simulators(), *_unrelated(), *_jura()]


def _simulators() -> Iterator[Result]:
    for name, pair in PAIRS.items():
        studies = [study(pair, seed, is_nested) for is_nested in (True, False) for seed in SEEDS]
        rmse, coverage, stated, real, drawn = np.transpose([_together(each) for each in studies])
        ratios = rmse / [_stacked(each) for each in studies]
        for design, own in zip(("nested", "not nested"), np.split(ratios, 2), strict=True):
            floor, note = at_most(_FLOORS.get(name, 1.2)), f"worst {own.max():.2f}"
            label = f"{name}, {design}: RMSE over stacked rows'"
            yield Result(label, gmean(own), at_most(1.2), floor, note)
        note = f"worst {coverage.min():.2f}; stated error {gmean(stated):.2f} of the real"
        yield Result(f"{name}: coverage", coverage.mean(), at_least(0.9), at_least(0.85), note)
        label = f"{name}: correlation of the draws, less that of the errors"
        note, gap = f"{drawn.mean():.2f} and {real.mean():.2f}", np.mean(drawn - real)
        yield Result(label, gap, between(-0.15, 0.15), between(-0.2, 0.2), note)


def _unrelated() -> Iterator[Result]:
    ratios = np.array([each for pair in UNRELATED.values() for each in _over_alone(pair)])
    label, note = (
        "An unrelated cheap response: RMSE over that without it",
        f"worst {ratios.max():.2f}",
    )
    yield Result(label, gmean(ratios), at_most(1.02), at_most(1.05), note)


def _over_alone(pair: Pair) -> Iterator[float]:
    for each in (study(pair, seed, is_nested) for is_nested in (True, False) for seed in SEEDS):
        rows = each.Y.dear.notna()
        alone = GaussianProcess().fit(each.X[rows], each.Y.dear[rows]).predict(each.X_test)
        yield _together(each).rmse / _rmse(alone, each.y_test)


def _jura() -> Iterator[Result]:
    """Cadmium at the test places, with nickel and zinc measured there, or at every other one."""
    soil = pd.read_csv(DATA / "further/spatial/jura.csv.gz")
    X, is_test = soil[["x", "y"]], (soil.part == "test").to_numpy()
    Y, actual = soil[["Cd", "Ni", "Zn"]].assign(Cd=soil.Cd.mask(is_test)), soil.Cd[is_test]

    def scores(model: GaussianProcess, rows: pd.DataFrame) -> tuple[float, float]:
        (lower, upper), y = model.predict_interval(rows), soil.Cd[rows.index]
        return float(abs(model.predict(rows) - y).mean()), float(y.between(lower, upper).mean())

    def fitted(X: pd.DataFrame, Y: pd.DataFrame | pd.Series) -> GaussianProcess:
        return GaussianProcess(coordinates=("x", "y")).fit(X, Y)

    alone, inputs = fitted(X[~is_test], Y.Cd[~is_test]), soil[["x", "y", "Ni", "Zn"]]
    as_inputs = scores(fitted(inputs[~is_test], Y.Cd[~is_test]), inputs[is_test])[0]
    error, coverage = scores(fitted(X, Y).responses_["Cd"], X[is_test])
    note = f"alone {scores(alone, X[is_test])[0]:.3f}; as plain inputs {as_inputs:.3f}"
    yield Result("Jura cadmium: mean absolute error", error, at_most(0.47), at_most(0.48), note)
    yield Result("Jura cadmium: coverage", coverage, between(0.9, 0.99), between(0.88, 1))

    unseen = actual.index[::2]
    sparser = fitted(X.drop(unseen), Y.drop(unseen)).responses_["Cd"]
    error, coverage = scores(sparser, X.loc[unseen])
    ratio, label = error / scores(alone, X.loc[unseen])[0], "Jura cadmium, nothing measured there"
    yield Result(f"{label}: error over that alone", ratio, ANY, at_most(1.1))
    yield Result(f"{label}: coverage", coverage, at_least(0.9), at_least(0.88))


def _together(each: Study) -> Outcome:
    model = GaussianProcess().fit(each.X, each.Y)
    dear = model.responses_["dear"]
    belief = dear.predict_distribution(each.X_test)
    rmse, places = _rmse(belief.mean, each.y_test), belief.cdf(each.y_test)
    coverage = float(np.mean(abs(places - 0.5) <= 0.475))
    return Outcome(rmse, coverage, dear.summary().rmse / rmse, *_correlations(model, each))


def _correlations(model: GaussianProcess, each: Study) -> tuple[float, float]:
    """Between the responses' errors, and between their draws', each in its row's stated sds."""
    X, actual = each.X_test[:_DRAWN_ROWS], np.c_[each.y_test, each.cheap_test][:_DRAWN_ROWS]
    mean, sd = (np.asarray(part)[..., None] for part in model.predict(X, return_std=True))

    def correlation(values: np.ndarray) -> float:
        dear, cheap = ((values - mean) / sd).swapaxes(0, 1).reshape(2, -1)
        return float(dear @ cheap / np.linalg.norm(dear) / np.linalg.norm(cheap))

    return correlation(actual[..., None]), correlation(model.sample_y(X, 100))


def _stacked(each: Study) -> float:
    """The error of one model of all the runs, with the fidelity as a category."""
    rows = pd.concat(each.X.assign(fidelity=name, y=each.Y[name]) for name in each.Y).dropna()
    model = GaussianProcess().fit(rows.drop(columns="y"), rows.y)
    return _rmse(model.predict(each.X_test.assign(fidelity="dear")), each.y_test)


def _rmse(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))
