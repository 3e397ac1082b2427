"""Run every model on every fold."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from kriglet.app.compare.contenders import fit_contender, forecast
from kriglet.app.compare.folds import Validation
from kriglet.app.compare.scores import Standing, judge_rows, summarize
from kriglet.app.models.account import summary_by_line
from kriglet.app.models.catalog import Settings, heading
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

    validation: Validation
    scores: list[Standing]
    gp: Any
    summary: Summary | None
    warnings: list[str]

    def score_of(self, model: str) -> Standing | None:
        return next((score for score in self.scores if score.model == model), None)


@dataclass(frozen=True)
class _Trial:
    """One model on one fold."""

    rows: pd.DataFrame
    seconds: float
    gp: Any


def compare(validation: Validation, models: Sequence[str], settings: Settings) -> Comparison:
    """Standing the named models. One that cannot be fitted is left out, with a warning."""
    jobs = [(model, fold) for model in models for fold in range(len(validation.folds))]
    outcomes = distribute(_attempt, (validation, settings), jobs, "Comparing models")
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
        validation.clusters[validation.scored],
    )
    warnings = [*validation.training.reading.warnings, *validation.warnings, *failures.values()]
    gp = summary = None
    if "gp" in trials:
        gp = trials["gp"][0].gp or fit_contender("gp", validation.training, settings)
        summary = summary_by_line(gp, validation.training)
        warnings += summary.warnings
    return Comparison(validation, scores, gp, summary, warnings)


def _attempt(shared: tuple[Validation, Settings], job: tuple[str, int]) -> _Trial | ValueError:
    (validation, settings), (name, fold) = shared, job
    train, test = validation.folds[fold]
    testing = validation.testing.take(test)
    began = time.perf_counter()
    try:
        model = fit_contender(name, validation.training.take(train), settings)
        rows = judge_rows(forecast(model, testing), testing)
    except ValueError as error:
        return error
    has_seen_all = name == "gp" and len(train) == len(validation.training)
    return _Trial(rows, time.perf_counter() - began, model if has_seen_all else None)
