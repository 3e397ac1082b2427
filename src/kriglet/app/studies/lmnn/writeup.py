"""The lm.nn study's page. Every figure and comparison in it is worked out from the run."""

from typing import Any

import numpy as np

from kriglet import LeastSquares
from kriglet.app.compare.scores import paired_gap
from kriglet.app.report.page import render
from kriglet.app.studies.lmnn import figures, tables
from kriglet.app.studies.lmnn.run import Outcome, pair_label
from kriglet.runtime.arrays import Floats


def page(outcomes: dict[str, Outcome], source: str) -> str:
    """The whole report, as self-contained HTML."""
    art = outcomes["art"]
    return render(
        "lmnn.html",
        package="kriglet.app.studies",
        source=source,
        folds=art.folds,
        choices=tables.choices(outcomes),
        cases={name: _findings(name, outcome) for name, outcome in outcomes.items()},
        art_plot=figures.fitted_curves(art) if len(art.case.inputs) == 1 else None,
        scales=_scales(outcomes["ozone"]) if "ozone" in outcomes else None,
    )


def _findings(name: str, outcome: Outcome) -> dict[str, Any]:
    case, rmse = outcome.case, outcome.test_rmse
    ridge, neighbors = (-1, int(rmse[-1].argmin())), (int(rmse[:, -1].argmin()), -1)
    chosen_errors, best_errors, unjoined_errors = (
        case.y_test - outcome.predict(case.x_test, cell)
        for cell in (outcome.chosen, outcome.best, min(ridge, neighbors, key=rmse.__getitem__))
    )
    least_squares = LeastSquares().fit(case.x_train, case.y_train).predict(case.x_test)
    return {
        "case": case,
        "tables": tables.case_tables(name, outcome),
        "plot": figures.error_curves(outcome),
        "chosen": pair_label(outcome.chosen),
        "best": pair_label(outcome.best),
        "cv_rmse": outcome.cv_rmse[outcome.chosen],
        "chosen_rmse": rmse[outcome.chosen],
        "best_rmse": rmse[outcome.best],
        "excess": rmse[outcome.chosen] / rmse[outcome.best] - 1 if rmse[outcome.best] else 0.0,
        "rank": 1 + int(np.sum(rmse < rmse[outcome.chosen])),
        "cells": rmse.size,
        "regret": paired_gap(chosen_errors**2 - best_errors**2),
        "best_ridge": rmse[ridge],
        "best_neighbors": rmse[neighbors],
        "joining": paired_gap(best_errors**2 - unjoined_errors**2),
        "least_squares_cell": rmse[-1, 0],
        "least_squares": _rms(case.y_test - least_squares),
        "mean_cell": rmse[-1, -1],
        "mean": _rms(case.y_test - case.y_train.mean()),
    }


def _scales(raw: Outcome) -> dict[str, Any]:
    """Two rows' expected squared distance is twice the sum of the inputs' variances."""
    inputs, variances = raw.case.inputs, raw.case.x_train.var(axis=0, ddof=1)
    shares = variances / (variances.sum() or 1.0)
    return {
        "widest": inputs[shares.argmax()],
        "widest_share": shares.max(),
        "widest_sd": np.sqrt(variances.max()),
        "narrowest": inputs[shares.argmin()],
        "narrowest_sd": np.sqrt(variances.min()),
        "plot": figures.distance_shares(inputs, shares),
    }


def _rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))
