"""What the results so far show: a posterior for each response, and the best runs by them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import qmc

from kriglet.design import policy
from kriglet.design.brief import Brief
from kriglet.design.front import extends, on_front
from kriglet.design.posterior import Surrogate
from kriglet.design.space.factors import are_categories, encoded, numbers_in, scaled
from kriglet.runtime.arrays import Bools, Floats, Ints, blocks
from kriglet.runtime.rows import label_rows
from kriglet.runtime.threads import serial_blas

_INTERVAL = {"prediction": 0.5, "lower": 0.025, "upper": 0.975}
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


class RunEvidence:
    """The runs as numbers, and their models.

    Attributes
    ----------
    factors : those of the space, widened to take in the runs.
    settings, results : of each run, with NaN for a result that is not in.
    is_waiting : whether a run has no result at all.
    is_allowed : whether its setting could be chosen today.
    objectives, limits : those whose response has enough results for a posterior.
    """

    @serial_blas()
    def __init__(self, brief: Brief) -> None:
        self._brief = brief
        self.factors = [factor.spanning(brief.runs[factor.name]) for factor in brief.space.factors]
        self.settings = encoded(self.factors, brief.runs)
        self.results = {name: numbers_in(brief.runs[name]) for name in brief.responses}
        self.is_waiting = np.isnan(list(self.results.values())).all(axis=0)
        self.is_allowed = brief.allows(self.settings)

        X, is_category = self.view(self.settings), are_categories(self.factors)
        signs = {each.name: each.sign for each in brief.objectives}
        self.posteriors = {}
        for name, y in self.results.items():
            is_in = ~np.isnan(y)
            distinct = len(np.unique(X[is_in], axis=0))
            if distinct >= policy.fewest_runs(len(self.factors)) and np.ptp(y[is_in]):
                bounds = brief.bounds.get(name) or policy.natural_bounds(
                    y[is_in], brief.marks(name)
                )
                self.posteriors[name] = Surrogate.fit(
                    X[is_in], y[is_in], is_category, signs.get(name, 0), bounds
                )
        self.objectives = [each for each in brief.objectives if each.name in self.posteriors]
        self.limits = [each for each in brief.limits if each.name in self.posteriors]

    def view(self, settings: Floats) -> Floats:
        """Settings as the posteriors take them."""
        return scaled(self.factors, settings)

    def estimates(self, settings: Floats, with_noise: bool) -> dict[str, Floats]:
        """Each response's median and 95% interval: of a new result, or else of the true value."""
        columns: dict[str, Floats] = {}
        levels = np.array(list(_INTERVAL.values()))
        for name in self.results:
            values = np.full((len(settings), len(levels)), np.nan)
            if name in self.posteriors and len(settings):
                values = self.posteriors[name].quantiles(self.view(settings), levels, with_noise)
            prefix = f"{name}_" if len(self.results) > 1 else ""
            columns |= {prefix + part: each for part, each in zip(_INTERVAL, values.T, strict=True)}
        return columns

    def best(self) -> tuple[Ints, dict[str, Floats]]:
        """The first run of each setting that is believed best, and the mean results there."""
        labels = label_rows(self.settings)
        means = pd.DataFrame(self.results).groupby(labels).transform("mean")
        rows = self.leaders(self._beliefs)
        firsts = np.unique(labels, return_index=True)[1][labels[rows]]
        return firsts, {name: means[name].to_numpy()[firsts] for name in self.results}

    def leaders(self, values: Mapping[str, Floats]) -> Ints:
        """The runs on the front, by some value of each response at each run; the highest first."""
        worths = self._worths(values)
        is_known = ~np.isnan(worths).any(axis=1) & self.is_allowed & ~self.is_waiting
        rows = np.flatnonzero(is_known & self.keeps_limits(values))
        rows = rows[on_front(worths[rows])]
        return rows[np.argsort(-worths[rows, 0])]

    def keeps_limits(self, values: Mapping[str, Floats]) -> Bools:
        is_kept = np.ones(np.shape(next(iter(values.values()))), dtype=bool)
        for limit in self._brief.limits:
            is_kept &= limit.holds(values[limit.name])
        return is_kept

    def chances_of_beating(self, settings: Floats) -> Floats:
        """That a result keeps to the limits, and is in some way better than each result so far."""
        front = self._worths(self.results)[self.leaders(self.results)]
        return self._chances(settings, front, with_noise=True)

    def prospects(self, settings: Floats) -> Prospects:
        front = self._worths(self._beliefs)[self.leaders(self._beliefs)]
        spreads = [
            np.ptp(self.posteriors[each.name].warp.values) if each in self.objectives else np.nan
            for each in self._brief.objectives
        ]
        chances = self._chances(settings, front + policy.SMALLEST_GAIN * np.array(spreads), False)
        finished = self.settings[~self.is_waiting]
        has_new_level = any(
            not np.isin(settings[:, place], finished[:, place]).all()
            for place in np.flatnonzero(are_categories(self.factors))
        )
        is_early = len(finished) < policy.enough_runs(len(self.factors)) or has_new_level
        return Prospects(float(chances.max()), is_early or len(self.posteriors) < len(self.results))

    @cached_property
    def _beliefs(self) -> dict[str, Floats]:
        """Each response's true value at each run, as best known."""
        X = self.view(self.settings)
        return self.results | {name: each.median(X) for name, each in self.posteriors.items()}

    def _worths(self, values: Mapping[str, Floats]) -> Floats:
        return np.stack([each.worth(values[each.name]) for each in self._brief.objectives], -1)

    def _chances(self, settings: Floats, front: Floats, with_noise: bool) -> Floats:
        chances = np.full(len(settings), np.nan)
        if len(self.objectives) < len(self._brief.objectives):
            return chances
        levels = qmc.Sobol(len(self.posteriors), seed=0).random(_DRAWS).T
        for rows in blocks(len(settings), _ROWS_DRAWN):
            X = self.view(settings[rows])
            draws = {
                name: each.quantiles(X, own, with_noise)
                for (name, each), own in zip(self.posteriors.items(), levels, strict=True)
            }
            is_better = extends(front, self._worths(draws))
            for limit in self.limits:
                is_better &= limit.holds(draws[limit.name])
            chances[rows] = is_better.mean(axis=1)
        return chances
