"""The census study's page. Every figure and comparison in it is worked out from the run."""

from functools import partial
from typing import Any

import numpy as np

from kriglet.app.compare.scores import paired_gap
from kriglet.app.report.page import render
from kriglet.app.studies.census import figures, tables
from kriglet.app.studies.census.data import within_limits
from kriglet.app.studies.census.models import KERNELS, OPTIMIZED, SAMPLED
from kriglet.app.studies.census.run import Row, Study
from kriglet.app.studies.text import TextTable

_OPTIMIZED_KEYS = [
    "squared_unscaled_likelihood",
    *(f"{kernel}_{tuning}" for kernel in KERNELS for tuning in OPTIMIZED),
]
# In units of log likelihood: above where the optimiser stops, and below any gap that matters.
_SAME_OPTIMUM = 0.02
# A smaller gap in log evidence is odds of under 3 to 1, which favour neither kernel.
_LEAST_LOG_BAYES_FACTOR = 1.0


def page(study: Study, source: str) -> str:
    """The whole report, as self-contained HTML."""
    apart = {key: _disagreement(study, key) for key in study.rows["train1"]}
    extremes = [min(apart, key=apart.__getitem__), max(apart, key=apart.__getitem__)]
    first, second = (study.errors(name, "combined_posterior") for name in study.rows)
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
        between_sets=paired_gap(first**2 - second**2),
        error_plot=figures.error_and_time(study),
        starts_plot=figures.starts(study, _OPTIMIZED_KEYS),
        posterior_plots={kernel: figures.posteriors(study, kernel) for kernel in KERNELS},
        disagreement_plot=figures.disagreement(study, extremes),
    )


def _findings(study: Study, name: str) -> dict[str, Any]:
    rows, (x, y) = study.rows[name], study.regions.training[name]
    mse = {key: study.test_mse(name, key) for key in rows}

    difference, best = partial(study.difference, name), study.best(name)
    reliable = [key for key, row in rows.items() if row.is_reliable]
    densities = {key: study.log_densities(name, key) for key in reliable}
    densest = max(densities, key=lambda key: densities[key].mean())

    def of_kernels(tuning: str, diagnostic: str) -> dict[str, float]:
        return {kernel: rows[f"{kernel}_{tuning}"].diagnostics[diagnostic] for kernel in KERNELS}

    evidence, ess = of_kernels("posterior", "log_evidence"), of_kernels("posterior", "ess")
    likeliest = max(evidence, key=evidence.__getitem__)
    best_kernel = min(KERNELS, key=lambda kernel: mse[f"{kernel}_posterior"])

    def is_as_likely(kernel: str) -> bool:
        """An importance sampler's log evidence has a variance of at most about 1 / ESS."""
        monte_carlo_error = np.sqrt(1 / ess[kernel] + 1 / ess[likeliest])
        gap = evidence[likeliest] - evidence[kernel]
        return bool(gap < _LEAST_LOG_BAYES_FACTOR + 2 * monte_carlo_error)

    cv_keys = [f"{kernel}_cv" for kernel in KERNELS]
    return {
        "rows": len(y),
        "mse": mse,
        "best": best,
        "as_good": [key for key in reliable if key != best and not difference(key, best).is_clear],
        "lucky": {key: rows[key].diagnostics.get("ess") for key in rows if mse[key] < mse[best]},
        "densest": densest,
        "density": densities[densest].mean(),
        "as_dense": [
            key
            for key in reliable
            if key != densest and not paired_gap(densities[key] - densities[densest]).is_clear
        ],
        "coverage": {key: study.coverage(name, key) for key in rows},
        "best_least_squares": min(
            (key for key in mse if key.startswith("least")), key=mse.__getitem__
        ),
        "difference": difference,
        "scores": tables.scores(study, name),
        "diagnostics": tables.diagnostics(study, name),
        "hyperparameters": tables.hyperparameters(study, name),
        "distance_share": x.var(axis=0)[[0, 6]].sum() / (x.var(axis=0).sum() or 1.0),
        "evidence": evidence,
        "likeliest": [kernel for kernel in KERNELS if is_as_likely(kernel)],
        "best_kernels": [
            kernel
            for kernel in KERNELS
            if not difference(f"{kernel}_posterior", f"{best_kernel}_posterior").is_clear
        ],
        "prior_ess": of_kernels("prior_sampling", "ess").values(),
        "posterior_ess": ess.values(),
        "unreliable": [kernel for kernel in KERNELS if not rows[f"{kernel}_posterior"].is_reliable],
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
