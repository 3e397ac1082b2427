"""Run every model on every fold."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from kriglet.app.compare.contenders import forecast
from kriglet.app.compare.folds import Validation
from kriglet.app.compare.scores import Standing, judge_rows, summarize
from kriglet.app.models.account import summary_by_line
from kriglet.app.models.catalog import Settings, heading
from kriglet.app.models.fitting import fit_model
from kriglet.app.models.support import Support, checked_support
from kriglet.explain.summary import Summary
from kriglet.runtime.parallel import distribute


@dataclass(frozen=True)
class Comparison:
    """What a comparison found.

    Attributes
    ----------
    support : the values that the response can take, on which every model is scored.
    scores : one for each model that could be fitted, the best first.
    gp : the Gaussian process fitted to all training rows, if it took part.
    summary : its summary.
    warnings : every reason to doubt the result.
    """

    validation: Validation
    support: Support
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
    """Score the named models. One that cannot be fitted is left out, with a warning."""
    support = checked_support(settings, validation.training, validation.testing)
    jobs = [(model, fold) for model in models for fold in range(len(validation.folds))]
    outcomes = distribute(_attempt, (validation, settings, support), jobs, "Comparing models")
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
        support,
    )
    warnings = [*validation.training.reading.warnings, *validation.warnings, *failures.values()]
    gp = summary = None
    if "gp" in trials:
        gp = trials["gp"][0].gp or fit_model("gp", validation.training, settings)
        summary = summary_by_line(gp, validation.training)
        warnings += summary.warnings
    return Comparison(validation, support, scores, gp, summary, warnings)


def _attempt(
    shared: tuple[Validation, Settings, Support], job: tuple[str, int]
) -> _Trial | ValueError:
    (validation, settings, support), (name, fold) = shared, job
    train, test = validation.folds[fold]
    testing = validation.testing.take(test)
    began = time.perf_counter()
    try:
        gp, said = forecast(name, validation.training.take(train), testing, settings, support)
        rows = judge_rows(said, testing, support)
    except ValueError as error:
        return error
    has_seen_all = len(train) == len(validation.training)
    return _Trial(rows, time.perf_counter() - began, gp if has_seen_all else None)
