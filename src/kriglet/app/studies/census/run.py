"""Fit every model to each training set, and only then look at the test responses."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from kriglet import GaussianProcess
from kriglet.app.compare.scores import Gap, paired_gap
from kriglet.app.studies.census.data import Regions, within_limits
from kriglet.app.studies.census.models import Candidate, candidates, in_study_notation
from kriglet.distributions.predictive import Predictive
from kriglet.distributions.scores import LEVEL
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats


@dataclass(frozen=True)
class Row:
    """One model fitted to one training set. `seconds` covers fitting and predicting the means."""

    model: Any
    predictions: Floats
    distribution: Predictive
    seconds: float

    @property
    def is_reliable(self) -> bool:
        """Whether its tuning raised no warning, as too few effective draws do."""
        return not (self.is_tuned and self.model.tuning_.doubts)

    @property
    def is_tuned(self) -> bool:
        return isinstance(self.model, GaussianProcess) and self.model.tuning != "fixed"

    @property
    def draws(self) -> dict[str, Floats]:
        """The values of each hyperparameter; an optimiser leaves one."""
        return in_study_notation(self.model.tuning_.names, self.model.tuning_.draws)

    @property
    def hyperparameters(self) -> dict[str, float]:
        """The chosen values; of a sampler, the weighted geometric means."""
        weights = self.model.tuning_.weights
        return {name: float(np.exp(weights @ np.log(each))) for name, each in self.draws.items()}

    @property
    def diagnostics(self) -> dict[str, float]:
        """Those that apply to the way the model was tuned."""
        if not isinstance(self.model, GaussianProcess):
            return {}
        names = ["cv_mse", "ess", "pareto_k", "log_evidence"]
        found = {name: getattr(self.model.tuning_, name) for name in names}
        if found["ess"] is None:
            found["log_likelihood"] = self.model.log_likelihood_
        return {name: float(value) for name, value in found.items() if value is not None}


@dataclass(frozen=True)
class Study:
    """`rows[training set][key]`, with the data that they were fitted to and scored on."""

    rows: dict[str, dict[str, Row]]
    regions: Regions
    y_test: Floats
    folds: int

    def errors(self, name: str, key: str) -> Floats:
        return self.y_test - self.rows[name][key].predictions

    def test_mse(self, name: str, key: str) -> float:
        return float(np.mean(self.errors(name, key) ** 2))

    def log_densities(self, name: str, key: str) -> Floats:
        return self.rows[name][key].distribution.log_density(self.y_test)

    def coverage(self, name: str, key: str) -> float:
        """The share of the test responses inside their central intervals."""
        places = self.rows[name][key].distribution.cdf(self.y_test)
        return float(np.mean(abs(2 * places - 1) <= LEVEL))

    def difference(self, name: str, key: str, other: str, rows: Any = ...) -> Gap:
        """In test MSE, over all test rows or some."""
        return paired_gap((self.errors(name, key) ** 2 - self.errors(name, other) ** 2)[rows])

    def best(self, name: str) -> str:
        """The key of the lowest test error among the reliable models."""
        reliable = [key for key, row in self.rows[name].items() if row.is_reliable]
        return min(reliable, key=lambda key: self.test_mse(name, key))


def run_study(regions: Regions, folds: int) -> Study:
    """The whole study, with `folds` consecutive folds wherever it cross validates."""
    fewest = min(len(y) for _, y in regions.training.values())
    if not 2 <= folds <= fewest:
        raise ValueError(f"--folds must be from 2 to the {fewest} training rows; got {folds}")
    # Responses mostly beyond the limits are not log prices, and the limits mean nothing for them.
    are_prices = all(within_limits(y).mean() > 0.5 for _, y in regions.training.values())
    models = candidates(folds, with_censored=are_prices)
    rows: dict[str, dict[str, Row]] = {name: {} for name in regions.training}
    with progress.task("The census study", len(rows) * len(models)) as advance:
        for name, (x, y) in regions.training.items():
            for key, candidate in models.items():
                with warnings.catch_warnings(record=True) as caught:
                    rows[name][key] = _fit_and_predict(candidate, x, y, regions.x_test)
                for warning in caught:
                    warnings.warn(f"{name}, {key}: {warning.message}", stacklevel=2)
                advance()
    return Study(rows, regions, regions.read_y_test(), folds)


def as_record(study: Study) -> dict[str, Any]:
    """The results for JSON. A diagnostic that could not be estimated is left out."""

    def of_row(name: str, key: str, row: Row) -> dict[str, Any]:
        figures = {
            "test_mse": study.test_mse(name, key),
            "test_log_density": float(study.log_densities(name, key).mean()),
            "test_coverage": study.coverage(name, key),
            "seconds": row.seconds,
        } | row.diagnostics
        finite = {label: value for label, value in figures.items() if np.isfinite(value)}
        return finite | ({"hyperparameters": row.hyperparameters} if row.is_tuned else {})

    method = (
        f"Exact Gaussian processes with zero prior mean; {study.folds} consecutive folds. "
        "A sampler's hyperparameters are weighted geometric means."
    )
    return {"method": method} | {
        name: {key: of_row(name, key, row) for key, row in rows.items()}
        for name, rows in study.rows.items()
    }


def _fit_and_predict(candidate: Candidate, x: Floats, y: Floats, x_test: Floats) -> Row:
    began = time.perf_counter()
    model = clone(candidate.estimator).fit(x / candidate.divisors, y)
    predictions = model.predict(x_test / candidate.divisors)
    seconds = time.perf_counter() - began
    return Row(model, predictions, model.predict_distribution(x_test / candidate.divisors), seconds)
