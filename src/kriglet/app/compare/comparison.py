"""Run every model on every fold."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kriglet import Summary
from kriglet.app.compare.folds import Validation
from kriglet.app.compare.forecasts import forecast
from kriglet.app.compare.scores import Score, judge_rows, summarize
from kriglet.app.models.account import summary_by_line
from kriglet.app.models.catalog import Settings, heading
from kriglet.app.models.fitting import fit_model, update_gaussian_process
from kriglet.app.models.support import checked_support
from kriglet.app.tables.labeled import LabeledTable
from kriglet.distributions.support import Support
from kriglet.runtime.parallel import distribute

# A model that was tuned on so many rows would be tuned much the same on half as many again.
_SETTLED_ROWS = 1_000


@dataclass(frozen=True)
class Comparison:
    """What a comparison found.

    Attributes
    ----------
    support : the values that the response can take, on which every model is scored.
    scores : one for each model that could be fitted, the best first.
    gp : the Gaussian process fitted to all training rows, if it took part.
    summary : its summary.
    extreme_lines : the lines of the lone extremes that it found.
    warnings : every reason to distrust the result.
    """

    validation: Validation
    support: Support
    scores: list[Score]
    gp: Any
    summary: Summary | None
    extreme_lines: list[int]
    warnings: list[str]

    @property
    def kind(self) -> str:
        """The response's, as the Gaussian process took it; without one, as the baselines did."""
        return self.support.kind if self.gp is None else self.gp.response_kind_

    def score_of(self, model: str) -> Score | None:
        return next((score for score in self.scores if score.model == model), None)


@dataclass(frozen=True)
class _FoldResult:
    """One model on one fold."""

    rows: pd.DataFrame
    seconds: float
    gp: Any


def compare(validation: Validation, models: Sequence[str], settings: Settings) -> Comparison:
    """Score the named models. One that cannot be fitted is left out, with a warning."""
    support = checked_support(settings, validation.training, validation.testing)
    jobs = [(model, fold) for model in models for fold in range(len(validation.folds))]
    outcomes = distribute(_on_fold, (validation, settings, support), jobs, "Comparing models")
    results: dict[str, list[_FoldResult]] = {model: [] for model in models}
    failures = {}
    for (model, _), outcome in zip(jobs, outcomes, strict=True):
        if isinstance(outcome, _FoldResult):
            results[model].append(outcome)
        else:
            failures[model] = f"{heading(model)} could not be fitted: {outcome}"
    results = {model: each for model, each in results.items() if model not in failures}
    if not results:
        raise ValueError("; ".join(failures.values()))

    scores = summarize(
        {model: pd.concat(fold.rows for fold in each) for model, each in results.items()},
        {model: sum(fold.seconds for fold in each) for model, each in results.items()},
        validation.clusters[validation.scored],
        support,
    )
    warnings = [*validation.training.reading.warnings, *validation.warnings, *failures.values()]
    gp, summary, extreme_lines = None, None, []
    if "gp" in results:
        gp, fitted = _on_all_rows(results["gp"][0].gp, validation, settings)
        summary = summary_by_line(gp, fitted)
        extreme_lines = list(fitted.X.index[summary.wild_rows])
        warnings += summary.warnings
    return Comparison(validation, support, scores, gp, summary, extreme_lines, warnings)


def _on_all_rows(
    first: Any, validation: Validation, settings: Settings
) -> tuple[Any, LabeledTable]:
    """The Gaussian process of the whole table, given the first fold's, and its rows in order."""
    data, seen = validation.training, validation.folds[0][0]
    rest = np.setdiff1d(np.arange(len(data)), seen)
    if len(rest) and (len(seen) < _SETTLED_ROWS or len(rest) > len(seen) / 2):
        return fit_model("gp", data, settings), data
    if len(rest):
        update_gaussian_process(first, data.take(rest))
    return first, data.take(np.r_[seen, rest])


def _on_fold(
    shared: tuple[Validation, Settings, Support], job: tuple[str, int]
) -> _FoldResult | ValueError:
    (validation, settings, support), (name, fold) = shared, job
    train, test = validation.folds[fold]
    testing = validation.testing.take(test)
    began = time.perf_counter()
    try:
        gp, predicted = forecast(name, validation.training.take(train), testing, settings, support)
        rows = judge_rows(predicted, testing, support)
    except ValueError as error:
        return error
    return _FoldResult(rows, time.perf_counter() - began, gp if fold == 0 else None)
