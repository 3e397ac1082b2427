"""Run every model on every fold."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from kriglet.app.compare.catalog import Settings, heading
from kriglet.app.compare.contenders import fit_model, forecast
from kriglet.app.compare.folds import Plan
from kriglet.app.compare.scores import Score, judge_rows, summarize
from kriglet.app.tables.labeled import LabeledTable
from kriglet.app.tables.names import counted, listing
from kriglet.explain.summary import Summary
from kriglet.runtime.parallel import distribute


@dataclass(frozen=True)
class Comparison:
    """What a comparison found.

    Attributes
    ----------
    scores : one for each model that could be fitted, the best first.
    gp : the Gaussian process fitted to all training rows, if it took part.
    summary : its summary.
    warnings : every reason to doubt the result.
    """

    plan: Plan
    scores: list[Score]
    gp: Any
    summary: Summary | None
    warnings: list[str]

    def score_of(self, model: str) -> Score | None:
        return next((score for score in self.scores if score.model == model), None)


@dataclass(frozen=True)
class _Trial:
    """One model on one fold."""

    rows: pd.DataFrame
    seconds: float
    gp: Any


def compare(plan: Plan, models: Sequence[str], settings: Settings) -> Comparison:
    """Score the named models. One that cannot be fitted is left out, with a warning."""
    jobs = [(model, fold) for model in models for fold in range(len(plan.folds))]
    outcomes = distribute(_attempt, (plan, settings), jobs, "Comparing models")
    trials: dict[str, list[_Trial]] = {model: [] for model in models}
    failures = {}
    for (model, _), outcome in zip(jobs, outcomes, strict=True):
        if isinstance(outcome, _Trial):
            trials[model].append(outcome)
        else:
            failures[model] = f"{heading(model)} could not be fitted: {outcome}"
    trials = {model: each for model, each in trials.items() if model not in failures}
    if not trials:
        raise ValueError("; ".join(failures.values()))

    scores = summarize(
        {model: pd.concat(trial.rows for trial in each) for model, each in trials.items()},
        {model: sum(trial.seconds for trial in each) for model, each in trials.items()},
        plan.clusters[plan.scored],
    )
    warnings = [*plan.training.reading.warnings, *plan.warnings, *failures.values()]
    gp = summary = None
    if "gp" in trials:
        gp = trials["gp"][0].gp or fit_model("gp", plan.training, settings)
        summary = summary_by_line(gp, plan.training)
        warnings += summary.warnings
    return Comparison(plan, scores, gp, summary, warnings)


def summary_by_line(gp: Any, data: LabeledTable) -> Summary:
    """The model's summary, naming wild rows by their lines in the file and not by position."""
    summary = gp.summary()
    lines = data.X.index[summary.wild_rows].tolist()
    by_line = (
        f"The Gaussian process set aside {counted(len(lines), 'wild response')}: "
        f"check line{'s' * (len(lines) > 1)} {listing(lines)} for a slip. "
        "--keep-outliers gives every response its full weight."
    )
    warnings = [by_line if each.startswith("Wild responses") else each for each in summary.warnings]
    return replace(summary, warnings=warnings)


def _attempt(shared: tuple[Plan, Settings], job: tuple[str, int]) -> _Trial | ValueError:
    (plan, settings), (name, fold) = shared, job
    train, test = plan.folds[fold]
    testing = plan.testing.take(test)
    began = time.perf_counter()
    try:
        model = fit_model(name, plan.training.take(train), settings)
        rows = judge_rows(forecast(model, testing), testing)
    except ValueError as error:
        return error
    has_seen_all = name == "gp" and len(train) == len(plan.training)
    return _Trial(rows, time.perf_counter() - began, model if has_seen_all else None)
