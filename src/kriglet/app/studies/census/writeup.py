"""The census study's page. Every figure and comparison in it is worked out from the run."""

from typing import Any

import numpy as np

from kriglet.app.report.page import render
from kriglet.app.studies.census import figures, tables
from kriglet.app.studies.census.data import within_limits
from kriglet.app.studies.census.models import KERNELS, OPTIMIZED, SAMPLED
from kriglet.app.studies.census.run import Row, Study
from kriglet.app.studies.differences import Difference
from kriglet.app.studies.text import TextTable

_OPTIMIZED_KEYS = [
    "squared_unscaled_likelihood",
    *(f"{kernel}_{tuning}" for kernel in KERNELS for tuning in OPTIMIZED),
]
# In units of log likelihood: above where the optimiser stops, and below any gap that matters.
_SAME_OPTIMUM = 0.02


def page(study: Study, source: str) -> str:
    """The whole report, as self-contained HTML."""
    apart = {key: _disagreement(study, key) for key in study.rows["train1"]}
    extremes = [min(apart, key=apart.__getitem__), max(apart, key=apart.__getitem__)]
    return render(
        "census.html",
        package="kriglet.app.studies",
        study=study,
        source=source,
        sets={name: _findings(study, name) for name in study.rows},
        seconds={tuning: _typical_seconds(study, tuning) for tuning in OPTIMIZED + SAMPLED},
        starts=_starts_table(study),
        apart=apart,
        within=within_limits(study.y_test),
        extremes=extremes,
        between_sets=Difference.between(
            *(study.errors(name, "combined_posterior") for name in study.rows)
        ),
        error_plot=figures.error_and_time(study),
        starts_plot=figures.starts(study, _OPTIMIZED_KEYS),
        posterior_plots={kernel: figures.posteriors(study, kernel) for kernel in KERNELS},
        disagreement_plot=figures.disagreement(study, extremes),
    )


def _findings(study: Study, name: str) -> dict[str, Any]:
    rows, (x, y) = study.rows[name], study.regions.training[name]
    mse = {key: study.test_mse(name, key) for key in rows}

    def difference(key: str, other: str, chosen: Any = ...) -> Difference:
        return Difference.between(
            study.errors(name, key)[chosen], study.errors(name, other)[chosen]
        )

    def of_kernels(tuning: str, diagnostic: str) -> dict[str, float]:
        return {kernel: rows[f"{kernel}_{tuning}"].diagnostics[diagnostic] for kernel in KERNELS}

    evidence = of_kernels("posterior", "log_evidence")
    cv_keys = [f"{kernel}_cv" for kernel in KERNELS]
    return {
        "rows": len(y),
        "mse": mse,
        "best": study.best(name),
        "best_least_squares": min(
            (key for key in mse if key.startswith("least")), key=mse.__getitem__
        ),
        "difference": difference,
        "scores": tables.scores(study, name),
        "hyperparameters": tables.hyperparameters(study, name),
        "distance_share": x.var(axis=0)[[0, 6]].sum() / (x.var(axis=0).sum() or 1.0),
        "likeliest": max(evidence, key=evidence.__getitem__),
        "best_kernel": min(KERNELS, key=lambda kernel: mse[f"{kernel}_posterior"]),
        "prior_ess": of_kernels("prior_sampling", "ess").values(),
        "posterior_ess": of_kernels("posterior", "ess").values(),
        "unreliable": [
            kernel for kernel in KERNELS if rows[f"{kernel}_posterior"].model.tuning_.doubts
        ],
        "ran_off": [key for key in cv_keys if rows[key].hyperparameters["rho"] < 0.01],
        "noise": rows["combined_posterior"].hyperparameters["sigma"],
        "stranded": [key for key in _OPTIMIZED_KEYS if max(_shortfalls(rows[key])) > _SAME_OPTIMUM],
        "censored": int(np.sum(~within_limits(y))),
    }


def _shortfalls(row: Row) -> list[float]:
    """How far below the best each start ended."""
    starts = row.model.tuning_.starts
    return [starts[0].value - start.value for start in starts]


def _starts_table(study: Study) -> TextTable:
    def cells(row: Row) -> list[str]:
        gaps = _shortfalls(row)
        return [f"{sum(gap <= _SAME_OPTIMUM for gap in gaps)} of {len(gaps)}", f"{max(gaps):.2f}"]

    headings = [text for name in study.rows for text in (f"{name}: reached the best", "worst gap")]
    rows = [
        [key, *(cell for rows in study.rows.values() for cell in cells(rows[key]))]
        for key in _OPTIMIZED_KEYS
    ]
    return TextTable("Where the starts ended", ["Model", *headings], rows)


def _typical_seconds(study: Study, tuning: str) -> float:
    every = [
        rows[f"{kernel}_{tuning}"].seconds for rows in study.rows.values() for kernel in KERNELS
    ]
    return float(np.median(every))


def _disagreement(study: Study, key: str) -> float:
    """The root mean square difference between the two training sets' predictions."""
    first, second = (rows[key].predictions for rows in study.rows.values())
    return float(np.sqrt(np.mean((first - second) ** 2)))
