"""A sheet of runs with its models: what to try next, and how things stand."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kriglet.design import policy
from kriglet.design.acquisition.improvement import ExpectedImprovement
from kriglet.design.acquisition.interface import Acquisition
from kriglet.design.acquisition.maxpro import MaxPro
from kriglet.design.acquisition.variance import VarianceReduction
from kriglet.design.analysis import Analysis, Prospects
from kriglet.design.batch import Batch
from kriglet.design.exploration import Exploration
from kriglet.design.goals import goals_of, listed
from kriglet.design.problem import DesignProblem
from kriglet.design.space.factors import decoded, encoded
from kriglet.design.space.table import Table
from kriglet.design.surrogate import Surrogate
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats
from kriglet.runtime.threads import serial_blas

Names = str | Sequence[str] | None
Bounds = Mapping[str, tuple[float | None, float | None]] | None


def suggest(
    runs: pd.DataFrame | None = None,
    *,
    maximize: Names = None,
    minimize: Names = None,
    aim: Mapping[str, float] | None = None,
    explore: Names = None,
    candidates: pd.DataFrame | None = None,
    ranges: Mapping[str, Any] | None = None,
    constraints: Names = None,
    bounds: Bounds = None,
    same: Names = None,
    n: int = 5,
    random_state: Any = 0,
) -> pd.DataFrame:
    """The next `n` experiments to run.

    Until there are enough results for a model, they fill the space evenly. No setting on the sheet
    is suggested again.

    Parameters
    ----------
    runs : data frame, optional
        The lab's sheet, with a column for each factor and response. Other columns are ignored.
        A row with a blank response is under way. A response may read `"failed"`, and
        suggestions then keep away from settings that are likely to fail.
    maximize, minimize : name or list of names, optional
    aim : dict, optional
        A value to come close to, for each response that it names. With several objectives in all,
        the suggestions extend the trade-off front.
    explore : name or list of names, optional
        In place of objectives: choose the runs, or the places to sample, that most reduce the
        error of predicting these responses over the ranges or the candidates.
    candidates : data frame, optional
        The settings to choose from. The factors are the columns that it shares with `runs`.
    ranges : dict, optional
        In place of `candidates`, for each factor: `(low, high)`, `(low, high, step)`,
        `(low, high, "log")`, or a list or `range` of its values.
    constraints : text or list of texts, optional
        Each is linear in the factors, as `"a + b == 1"` is, or a limit on one response, as
        `"impurity <= 2"` is. A limit on an objective cuts the front there.
    bounds : dict, optional
        `(low, high)` that a response cannot pass, at which its predictions stop; None leaves a side
        open. By default, one that was never negative stops at zero.
    same : name or list of names, optional
        Factors that are equal throughout the batch.
    n : int
    random_state : int

    Returns
    -------
    data frame
        A row for each setting; rows of `candidates` keep their index. `prediction` is the median
        of the result, `lower` and `upper` hold it with a chance of 95%, and `p_better` is the
        chance that it beats the best result so far, within any limits. With several responses the
        first three are named as `yield_prediction` is. All are blank while there is no model.
        With `explore` there is no `p_better`. Once a run has failed, `p_fail` is the chance that
        this one will.
    """
    campaign = Campaign(
        runs,
        maximize=maximize,
        minimize=minimize,
        aim=aim,
        explore=explore,
        candidates=candidates,
        ranges=ranges,
        constraints=constraints,
        bounds=bounds,
    )
    return campaign.suggest(n, same=same, random_state=random_state)


class AddedColumns(NamedTuple):
    """By response, those of its median and its interval's ends; by event, that of its chance."""

    estimates: dict[str, list[str]]
    chances: dict[str, str]

    @property
    def names(self) -> list[str]:
        return [*(name for own in self.estimates.values() for name in own), *self.chances.values()]


class Campaign:
    """What `suggest` works from, for those who also want its view of the runs so far.

    It takes the arguments of `suggest` that describe the runs, the goals and the space.
    """

    def __init__(
        self,
        runs: pd.DataFrame | None = None,
        *,
        maximize: Names = None,
        minimize: Names = None,
        aim: Mapping[str, float] | None = None,
        explore: Names = None,
        candidates: pd.DataFrame | None = None,
        ranges: Mapping[str, Any] | None = None,
        constraints: Names = None,
        bounds: Bounds = None,
    ) -> None:
        goals = goals_of(maximize, minimize, aim, explore)
        self.problem = DesignProblem.of(runs, *goals, candidates, ranges, constraints, bounds)
        self.analysis = Analysis(self.problem)

    @property
    def factors(self) -> list[str]:
        """The factors' names."""
        return [factor.name for factor in self.problem.space.factors]

    @property
    def batch_columns(self) -> AddedColumns:
        """The names of those that `suggest` adds to its settings."""
        candidates = self.problem.candidates
        return self._added(self.factors if candidates is None else candidates.columns)

    @property
    def best_columns(self) -> AddedColumns:
        """The names of those that `best` adds to its settings and their results."""
        return self._added([*self.factors, *self.problem.responses], with_chances=False)

    @serial_blas()
    def suggest(self, n: int = 5, same: Names = None, random_state: Any = 0) -> pd.DataFrame:
        """The next `n` experiments, as `kriglet.suggest` gives them."""
        if not isinstance(n, Integral) or not 1 <= n <= policy.MOST_SUGGESTIONS:
            raise ValueError(f"n must be a whole number from 1 to {policy.MOST_SUGGESTIONS:,}")
        if unknown := [name for name in listed(same) if name not in self.factors]:
            raise ValueError(f"{unknown[0]!r} cannot be held the same, since it is no factor")
        places = [self.factors.index(name) for name in listed(same)]
        # A stream for each round, so that one seed does not offer the same trials every time.
        seed = np.random.default_rng(random_state).integers(2**63)
        rng = np.random.default_rng([seed, len(self.problem.runs)])
        with progress.task("Choosing"):
            acquisition, starts = self._acquisition(int(n))
            batch = Batch(self.problem.space, self.analysis, acquisition, starts, int(n))
            settings = batch.choose(places, rng)
        if not len(settings):
            raise ValueError("every setting has been run or is under way; there is none to suggest")
        if len(settings) < n:
            shared = " in one batch" if places else ""
            warnings.warn(f"Only {len(settings)} of {n} are left to try{shared}.", stacklevel=3)
        return self._with_predictions(self._rows(settings), settings)

    @serial_blas()
    def predict(self, settings: pd.DataFrame) -> pd.DataFrame:
        """The rows of a table of settings, with the columns that a suggestion has."""
        return self._with_predictions(settings, self._encoded(settings))

    @cached_property
    def best(self) -> pd.DataFrame:
        """The best setting that has been run, with noise allowed for; or those on the front.

        Each response has the mean of its results there, and then an estimate of its true value.
        There is no row if no run keeps to the limits.
        """
        self._require_objectives("best")
        rows, results = self.analysis.best()
        settings = self.analysis.settings[rows]
        columns = decoded(self.analysis.factors, settings) | results
        table = pd.DataFrame(columns, index=self.problem.runs.index[rows])
        estimates = self.analysis.estimates(settings, with_noise=False)
        return _beside(table, self.best_columns, estimates.values())

    @serial_blas()
    def outlook(self, batch: pd.DataFrame) -> Prospects:
        """Whether a batch of suggestions looks worth running."""
        self._require_objectives("outlook")
        return self.analysis.prospects(self._encoded(batch))

    @serial_blas()
    def error(self, batch: pd.DataFrame | None = None) -> pd.Series:
        """Each explored response's root mean squared error over the space, as the model expects it.

        It is that of the finished runs. Given a batch, it is what will be left once that and the
        runs under way are finished too. It is NaN while there is no model.
        """
        if not self.problem.explored:
            raise ValueError("error is for a campaign that explores; this one has best and outlook")
        surrogates = self.analysis.surrogates
        if batch is not None:
            X = self.analysis.scaled(self._encoded(batch))
            surrogates = {name: each.with_pending(X) for name, each in self._with_pending().items()}
        squares = pd.Series(self._exploration.mean_squared_errors(surrogates), dtype=float)
        return squares.reindex(self.problem.explored).pow(0.5).rename("error")

    def _acquisition(self, size: int) -> tuple[Acquisition, Floats]:
        """The acquisition function for a batch, and the settings near which to search."""
        analysis, settings = self.analysis, self.analysis.settings
        if not analysis.has_model:
            design = analysis.scaled(settings)
            return MaxPro(self.problem.space.factors, design, len(design) + size), settings[:0]
        for name in self.problem.responses:
            if name not in analysis.surrogates:
                message = f"{name!r} has too few different results to guide this batch."
                warnings.warn(message, stacklevel=4)
        if analysis.explored:
            points, weights = analysis.quadrature.points, self._exploration.relative_weights()
            reduction = VarianceReduction(self._with_pending(), analysis.limits, points, weights)
            return reduction, settings[:0]
        incumbents = settings[analysis.is_allowed & ~analysis.is_failed]
        improvement = ExpectedImprovement(
            self._with_pending(), analysis.objectives, analysis.limits, analysis.scaled(incumbents)
        )
        if len(analysis.objectives) > 1:
            improvement = improvement.with_typical(*analysis.quadrature)
        return improvement, incumbents[improvement.starts]

    def _with_pending(self) -> dict[str, Surrogate]:
        """The surrogates, with each result that is still to come believed at its prediction."""
        analysis, surrogates = self.analysis, {}
        for name, surrogate in analysis.surrogates.items():
            is_awaited = np.isnan(analysis.results[name]) & ~analysis.is_failed
            surrogates[name] = surrogate.with_pending(
                analysis.scaled(analysis.settings[is_awaited])
            )
        return surrogates

    @cached_property
    def _exploration(self) -> Exploration:
        return Exploration(self.analysis)

    def _require_objectives(self, wanted: str) -> None:
        if not self.problem.objectives:
            raise ValueError(f"{wanted} needs an objective; a campaign that explores has error")

    def _encoded(self, settings: pd.DataFrame) -> Floats:
        values = encoded(self.analysis.factors, settings)
        if np.isnan(values).any():
            name = self.factors[np.isnan(values).any(axis=0).argmax()]
            raise ValueError(f"column {name!r} has a blank, or a level that is not in the campaign")
        return values

    def _rows(self, settings: Floats) -> pd.DataFrame:
        space, candidates = self.problem.space, self.problem.candidates
        if candidates is None:
            return pd.DataFrame(decoded(space.factors, settings))
        assert isinstance(space, Table)
        return candidates.iloc[[(space.settings == each).all(axis=1).argmax() for each in settings]]

    def _with_predictions(self, rows: pd.DataFrame, settings: Floats) -> pd.DataFrame:
        analysis, added = self.analysis, self._added(rows.columns)
        values = list(analysis.estimates(settings, with_noise=True).values())
        if "better" in added.chances:
            values.append(analysis.probability_of_improvement(settings))
        if "fail" in added.chances:
            values.append(1 - analysis.probability_of_success(settings))
        return _beside(rows, added, values)

    def _added(self, taken: Iterable[Any], with_chances: bool = True) -> AddedColumns:
        """The user's columns keep their names, so all of these get a prefix if one is `taken`."""
        analysis = self.analysis
        can_occur = {"better": bool(self.problem.objectives), "fail": analysis.is_failed.any()}
        estimates = {name: analysis.estimate_names(name) for name in analysis.results}
        chances = {event: f"p_{event}" for event in can_occur if with_chances and can_occur[event]}
        while not set(taken).isdisjoint(AddedColumns(estimates, chances).names):
            estimates = {key: [f"kriglet_{n}" for n in own] for key, own in estimates.items()}
            chances = {event: f"kriglet_{name}" for event, name in chances.items()}
        return AddedColumns(estimates, chances)


def _beside(rows: pd.DataFrame, columns: AddedColumns, values: Iterable[Floats]) -> pd.DataFrame:
    added = dict(zip(columns.names, values, strict=True))
    return pd.concat([rows, pd.DataFrame(added, index=rows.index)], axis=1)
