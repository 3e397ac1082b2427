"""What the runs so far show: a surrogate for each response, and the best runs by them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import qmc

from kriglet.design import policy
from kriglet.design.acquisition.feasibility import log_feasibility
from kriglet.design.pareto import improves_on, is_non_dominated
from kriglet.design.problem import DesignProblem
from kriglet.design.results import is_failure, results_in
from kriglet.design.space.factors import are_categories, encoded, scaled
from kriglet.design.success import SuccessClassifier
from kriglet.design.surrogate import Surrogate
from kriglet.design.warp import Warp
from kriglet.runtime.arrays import Bools, Floats, Ints, blocks
from kriglet.runtime.rows import label_rows
from kriglet.runtime.threads import serial_blas

QUANTILES = {"prediction": 0.5, "lower": 0.025, "upper": 0.975}
_DRAWS, _ROWS_DRAWN = 1024, 1000


@dataclass(frozen=True)
class Prospects:
    """Whether to go on.

    Attributes
    ----------
    chance : that the likeliest of a batch is truly better than the best runs, by enough to matter.
    is_early : whether too little has been tried for a small chance to be believed.
    """

    chance: float
    is_early: bool

    @property
    def is_promising(self) -> bool:
        return self.chance >= policy.SMALLEST_CHANCE


class Quadrature(NamedTuple):
    """Scaled settings all over the space, with each one's chance to succeed and meet the limits.

    Those `masses` are scaled to sum to 1.
    """

    points: Floats
    masses: Floats


class Analysis:
    """The runs as numbers, and their models.

    Attributes
    ----------
    factors : those of the space, widened to take in the runs.
    settings, results : of each run, with NaN for a result that it lacks.
    is_failed, is_pending : whether any of a run's responses failed; whether all are blank.
    is_allowed : whether its setting could be chosen today.
    surrogates : for each response that has enough results.
    objectives, explored, limits : those whose response has a surrogate.
    """

    @serial_blas()
    def __init__(self, problem: DesignProblem) -> None:
        self._problem = problem
        runs, responses = problem.runs, problem.responses
        self.factors = [factor.spanning(runs[factor.name]) for factor in problem.space.factors]
        self.settings = encoded(self.factors, runs)
        self.results = {name: results_in(runs[name]) for name in responses}
        self.is_failed = np.logical_or.reduce([is_failure(runs[name]) for name in responses])
        self.is_pending = np.isnan(list(self.results.values())).all(axis=0) & ~self.is_failed
        self.is_allowed = problem.allows(self.settings)

        fitted = {name: self._surrogate(name) for name in responses}
        self.surrogates = {name: each for name, each in fitted.items() if each}
        self.objectives = [each for each in problem.objectives if each.name in self.surrogates]
        self.explored = [name for name in problem.explored if name in self.surrogates]
        self.limits = [each for each in problem.limits if each.name in self.surrogates]

    @property
    def has_model(self) -> bool:
        """Whether a goal has a surrogate to guide the batch."""
        return bool(self.objectives or self.explored)

    def scaled(self, settings: Floats) -> Floats:
        """Settings as the models take them."""
        return scaled(self.factors, settings)

    def estimates(self, settings: Floats, with_noise: bool) -> dict[str, Floats]:
        """Each response's median and 95% interval: of a new result, or else of the true value."""
        columns: dict[str, Floats] = {}
        levels = np.array(list(QUANTILES.values()))
        for name in self.results:
            values = np.full((len(settings), len(levels)), np.nan)
            if name in self.surrogates and len(settings):
                values = self.surrogates[name].quantiles(self.scaled(settings), levels, with_noise)
            columns |= dict(zip(self.estimate_names(name), values.T, strict=True))
        return columns

    def estimate_names(self, response: str) -> list[str]:
        prefix = f"{response}_" if len(self.results) > 1 else ""
        return [prefix + part for part in QUANTILES]

    def probability_of_success(self, settings: Floats) -> Floats:
        """That a run gives its results. It is 1 until some run has failed."""
        if not self.is_failed.any():
            return np.ones(len(settings))
        return self._classifier.probability(self.scaled(settings))

    @cached_property
    def least_success(self) -> float:
        """The probability of success below which a setting is avoided.

        It is a share of the safest run's, since some failures are no fault of the setting.
        """
        safest = self.probability_of_success(self.settings).max(initial=0.0)
        return policy.LEAST_RELATIVE_SUCCESS * safest

    @cached_property
    def quadrature(self) -> Quadrature:
        settings = self._problem.space.sample(policy.INTEGRATION_POINTS, np.random.default_rng(0))
        points = self.scaled(settings)
        log_feasible = log_feasibility(self.surrogates, self.limits, points)
        log_success = np.log(self.probability_of_success(settings))
        return Quadrature(points, softmax(log_feasible + log_success))

    def best(self) -> tuple[Ints, dict[str, Floats]]:
        """The first run of each setting that is believed best, and the mean results there."""
        labels = label_rows(self.settings)
        means = pd.DataFrame(self.results).groupby(labels).transform("mean")
        rows = self.pareto_rows(self._medians)
        firsts = np.unique(labels, return_index=True)[1][labels[rows]]
        return firsts, {name: means[name].to_numpy()[firsts] for name in self.results}

    def pareto_rows(self, values: Mapping[str, Floats]) -> Ints:
        """The feasible runs on the front, by some value of each response; the highest first."""
        utilities = self._utilities(values)
        is_known = ~np.isnan(utilities).any(axis=1) & ~self.is_pending & ~self.is_failed
        rows = np.flatnonzero(is_known & self.is_allowed & self.meets_limits(values))
        rows = rows[is_non_dominated(utilities[rows])]
        return rows[np.argsort(-utilities[rows, 0])]

    def meets_limits(self, values: Mapping[str, Floats]) -> Bools:
        is_met = np.ones(len(self.settings), dtype=bool)
        for limit in self._problem.limits:
            is_met &= limit.holds(values[limit.name])
        return is_met

    def probability_of_improvement(self, settings: Floats) -> Floats:
        """That a run succeeds, meets the limits, and is dominated by no result so far."""
        front = self._utilities(self.results)[self.pareto_rows(self.results)]
        return self._probability_beyond(front, settings, with_noise=True)

    def prospects(self, settings: Floats) -> Prospects:
        """The probability of improving on the runs' true values by a margin."""
        front = self._utilities(self._medians)[self.pareto_rows(self._medians)]
        ranges = [
            np.ptp(self.surrogates[each.name].warp.values) if each in self.objectives else np.nan
            for each in self._problem.objectives
        ]
        margins = policy.SMALLEST_GAIN * np.array(ranges)
        chances = self._probability_beyond(front + margins, settings, with_noise=False)

        finished = self.settings[~self.is_pending]
        has_new_level = any(
            not np.isin(settings[:, place], finished[:, place]).all()
            for place in np.flatnonzero(are_categories(self.factors))
        )
        has_few_runs = len(finished) < policy.enough_runs(len(self.factors))
        lacks_a_model = len(self.surrogates) < len(self.results)
        return Prospects(float(chances.max()), has_few_runs or has_new_level or lacks_a_model)

    def _surrogate(self, name: str) -> Surrogate | None:
        is_known = ~np.isnan(self.results[name])
        X, y = self.scaled(self.settings[is_known]), self.results[name][is_known]
        if len(np.unique(X, axis=0)) < policy.fewest_runs(len(self.factors)) or not np.ptp(y):
            return None
        problem = self._problem
        signs = {each.name: each.sign for each in problem.objectives}
        bounds = problem.bounds.get(name) or policy.natural_bounds(y, problem.thresholds(name))
        is_category = are_categories(self.factors)
        if name in problem.explored:
            return Surrogate.for_exploring(X, y, is_category, bounds)
        return Surrogate.fit(X, y, Warp.of_ranks(y), is_category, signs.get(name, 0), bounds)

    @cached_property
    def _classifier(self) -> SuccessClassifier:
        is_finished = ~self.is_pending
        X, is_success = self.scaled(self.settings[is_finished]), ~self.is_failed[is_finished]
        return SuccessClassifier.fit(X, is_success, are_categories(self.factors))

    @cached_property
    def _medians(self) -> dict[str, Floats]:
        """Each response's posterior median at each run; without a surrogate, its result."""
        X = self.scaled(self.settings)
        return self.results | {name: each.median(X) for name, each in self.surrogates.items()}

    def _utilities(self, values: Mapping[str, Floats]) -> Floats:
        columns = [each.utility(values[each.name]) for each in self._problem.objectives]
        return np.stack(columns, axis=-1)

    def _probability_beyond(self, front: Floats, settings: Floats, with_noise: bool) -> Floats:
        """By quasi-Monte Carlo, with the responses independent."""
        chances = np.full(len(settings), np.nan)
        if len(self.objectives) < len(self._problem.objectives):
            return chances
        levels = qmc.Sobol(len(self.surrogates), seed=0).random(_DRAWS).T
        for rows in blocks(len(settings), _ROWS_DRAWN):
            X = self.scaled(settings[rows])
            draws = {
                name: each.quantiles(X, own, with_noise)
                for (name, each), own in zip(self.surrogates.items(), levels, strict=True)
            }
            is_better = improves_on(front, self._utilities(draws))
            for limit in self.limits:
                is_better &= limit.holds(draws[limit.name])
            chances[rows] = is_better.mean(axis=1)
        return chances * self.probability_of_success(settings)
