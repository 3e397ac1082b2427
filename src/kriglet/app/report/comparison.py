"""The page that reports a comparison to someone who did not run it."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kriglet.app.compare import wording
from kriglet.app.compare.contest import Comparison
from kriglet.app.compare.scores import Standing
from kriglet.app.models.catalog import TITLES, heading
from kriglet.app.phrases import number
from kriglet.app.report.columns import describe_columns, shown
from kriglet.app.report.page import render
from kriglet.explain.plots import drawing

_EFFECTS = 9
_SURPRISES = 10
_SURPRISE_INPUTS = 4
_CALIBRATION_CURVES = 3


def comparison_page(comparison: Comparison) -> str:
    """One self-contained HTML page, with the verdict first."""
    validation, best = comparison.validation, comparison.scores[0]
    reading = validation.training.reading
    target = reading.roles.target
    trusted = wording.with_intervals(comparison)
    summary = comparison.summary
    leading = list(summary.inputs["input"] if summary else reading.roles.use)
    return render(
        "comparison.html",
        validation=validation,
        reading=reading,
        file=Path(reading.file).name,
        scored_file=Path(validation.testing.reading.file).name,
        target=target,
        verdict=wording.verdict(comparison),
        warnings=comparison.warnings,
        headings=wording.COLUMNS,
        table=wording.table(comparison),
        legend=wording.LEGEND,
        best=TITLES[best.model],
        predicted=drawing.predicted_vs_actual(best.rows, target),
        residuals=drawing.residuals(best.rows, target),
        calibration=_calibration(comparison),
        summary=summary,
        number=number,
        effects=_effects(comparison.gp, leading[:_EFFECTS], target),
        trusted=trusted and TITLES[trusted.model],
        surprise_inputs=leading[:_SURPRISE_INPUTS],
        surprises=trusted and _surprises(trusted, validation.testing.X[leading[:_SURPRISE_INPUTS]]),
        columns=describe_columns(validation.training),
    )


def _calibration(comparison: Comparison) -> Figure | None:
    scores = [score for score in comparison.scores if "pit" in score.rows][:_CALIBRATION_CURVES]
    pits = {heading(score.model): score.rows["pit"].to_numpy() for score in scores}
    return drawing.calibration(pits) if pits else None


def _effects(gp: Any, names: list[str], target: str) -> dict[str, Figure]:
    """A figure each, not one with panels, so that they can rearrange on a narrow screen."""
    if gp is None:
        return {}
    curves = {name: gp.effect(name) for name in names}
    scale = drawing.common_scale(curves)
    return {name: drawing.effects({name: curve}, target, scale) for name, curve in curves.items()}


def _surprises(score: Standing, inputs: pd.DataFrame) -> list[list[str]]:
    """The rows that lie furthest out in the tails of their own predictions."""
    rows = score.rows.assign(
        tail=np.minimum(score.rows["pit"], 1 - score.rows["pit"]),
        closeness=-(score.rows["error"] / score.rows["sd"]).abs(),
    )
    worst = rows[rows["error"] != 0].sort_values(["tail", "closeness"]).head(_SURPRISES)
    return [
        [
            str(line),
            shown(row["actual"]),
            number(row["predicted"], like=score.rmse),
            " to ".join(number(row[end], like=score.rmse) for end in ("lower", "upper")),
            *(shown(cells[line]) for _, cells in inputs.items()),
        ]
        for line, row in zip(worst.index, worst.to_dict("records"), strict=True)
    ]
