"""A sheet of runs with its models: what to try next, and how things stand."""

import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from kriglet.design import policy
from kriglet.design.acquisition import Improvement
from kriglet.design.batch import Batch
from kriglet.design.brief import Brief
from kriglet.design.evidence import Prospects, RunEvidence
from kriglet.design.filling import Filling
from kriglet.design.goals import listed, objectives_of
from kriglet.design.space.factors import decoded, encoded, scaled
from kriglet.design.space.table import Table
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
        A row with a blank response is under way.
    maximize, minimize : name or list of names, optional
    aim : dict, optional
        A value to come close to, for each response that it names. With several objectives in all,
        the suggestions extend the trade-off front.
    candidates : data frame, optional
        The settings to choose from. The factors are the columns that it shares with `runs`.
    ranges : dict, optional
        In place of `candidates`, for each factor: `(low, high)`, `(low, high, step)`,
        `(low, high, "log")`, or a list or `range` of its values.
    constraints : text or list of texts, optional
        Each is linear in the factors, as `"a + b == 1"` is, or a limit on one response, as
        `"impurity <= 2"` is.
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
    """
    campaign = Campaign(
        runs,
        maximize=maximize,
        minimize=minimize,
        aim=aim,
        candidates=candidates,
        ranges=ranges,
        constraints=constraints,
        bounds=bounds,
    )
    return campaign.suggest(n, same=same, random_state=random_state)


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
        candidates: pd.DataFrame | None = None,
        ranges: Mapping[str, Any] | None = None,
        constraints: Names = None,
        bounds: Bounds = None,
    ) -> None:
        objectives = objectives_of(maximize, minimize, aim)
        self.brief = Brief.of(runs, objectives, candidates, ranges, constraints, bounds)
        self.evidence = RunEvidence(self.brief)

    @property
    def factors(self) -> list[str]:
        """The factors' names."""
        return [factor.name for factor in self.brief.space.factors]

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
        rng = np.random.default_rng([seed, len(self.brief.runs)])
        with progress.task("Choosing"):
            batch, leads = self._batch(int(n))
            settings = batch.choose(places, leads, rng)
        if not len(settings):
            raise ValueError("every setting has been run or is under way; there is none to suggest")
        if len(settings) < n:
            shared = " in one batch" if places else ""
            warnings.warn(f"Only {len(settings)} of {n} are left to try{shared}.", stacklevel=3)
        return self._with_predictions(self._rows(settings), settings)

    @serial_blas()
    def predict(self, settings: pd.DataFrame) -> pd.DataFrame:
        """The rows of a table of settings, with the columns that a suggestion has."""
        values = encoded(self.evidence.factors, settings)
        if np.isnan(values).any():
            name = self.factors[np.isnan(values).any(axis=0).argmax()]
            raise ValueError(f"column {name!r} has a blank, or a level that is not in the campaign")
        return self._with_predictions(settings, values)

    @cached_property
    def best(self) -> pd.DataFrame:
        """The best setting that has been run, with noise allowed for; or those on the front.

        Each response has the mean of its results there, and then an estimate of its true value.
        There is no row if no run keeps to the limits.
        """
        rows, results = self.evidence.best()
        settings = self.evidence.settings[rows]
        columns = decoded(self.evidence.factors, settings) | results
        table = pd.DataFrame(columns, index=self.brief.runs.index[rows])
        return _beside(table, self.evidence.estimates(settings, with_noise=False))

    @serial_blas()
    def outlook(self, batch: pd.DataFrame) -> Prospects:
        """Whether a batch of suggestions looks worth running."""
        return self.evidence.prospects(encoded(self.evidence.factors, batch))

    def _batch(self, size: int) -> tuple[Batch, Floats]:
        """The batch to choose, and the settings near which to look."""
        space, evidence = self.brief.space, self.evidence
        settings, is_waiting = evidence.settings, evidence.is_waiting
        finished, waiting = settings[~is_waiting], settings[is_waiting]
        if not evidence.objectives:
            view = partial(scaled, space.factors)
            filling = Filling(space.factors, view(settings), len(settings) + size)
            return Batch(space, filling, view, finished, waiting, size), settings[:0]
        for name in self.brief.responses:
            if name not in evidence.posteriors:
                message = f"{name!r} has too few different results to guide this batch."
                warnings.warn(message, stacklevel=4)
        posteriors = {
            name: each.believing(evidence.view(settings[np.isnan(evidence.results[name])]))
            for name, each in evidence.posteriors.items()
        }
        incumbents = settings[evidence.is_allowed]
        gain = Improvement(
            posteriors, evidence.objectives, evidence.limits, evidence.view(incumbents)
        )
        return Batch(space, gain, evidence.view, finished, waiting, size), incumbents[gain.leads]

    def _rows(self, settings: Floats) -> pd.DataFrame:
        space, candidates = self.brief.space, self.brief.candidates
        if candidates is None:
            return pd.DataFrame(decoded(space.factors, settings))
        assert isinstance(space, Table)
        return candidates.iloc[[(space.settings == each).all(axis=1).argmax() for each in settings]]

    def _with_predictions(self, rows: pd.DataFrame, settings: Floats) -> pd.DataFrame:
        chances = {"p_better": self.evidence.chances_of_beating(settings)}
        return _beside(rows, self.evidence.estimates(settings, with_noise=True) | chances)


def _beside(rows: pd.DataFrame, added: dict[str, Floats]) -> pd.DataFrame:
    """The user's columns keep their names."""
    while not set(rows.columns).isdisjoint(added):
        added = {f"kriglet_{name}": values for name, values in added.items()}
    return pd.concat([rows, pd.DataFrame(added, index=rows.index)], axis=1)
