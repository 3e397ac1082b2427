"""The page that reports a comparison to someone who did not run it."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from kriglet.app.compare import score_table, wording
from kriglet.app.compare.backtest_tables import BacktestTables
from kriglet.app.compare.comparison import Comparison
from kriglet.app.models.catalog import TITLES, heading
from kriglet.app.phrases import number, percent
from kriglet.app.report.columns import describe_columns
from kriglet.app.report.errors import SURPRISE_INPUTS, Table, band_table, error_plots, surprises
from kriglet.app.report.finding import finding
from kriglet.app.report.forecast_or_map import forecast_or_map, mapped_inputs
from kriglet.app.report.page import render
from kriglet.encoding.two_labels import outcome_name
from kriglet.explain.plots import chances, held_out, interaction
from kriglet.explain.plots.backtests import backtest_chart
from kriglet.explain.plots.effects import common_scale, effects_chart

_EFFECTS = 9
_RANKED_INPUTS = 12
# With a smaller share of the variance than this, an interaction is called slight.
_SLIGHT_SHARE = 0.02
_CALIBRATION_CURVES = 3


def comparison_page(comparison: Comparison) -> str:
    """One self-contained HTML page, with the finding first."""
    validation, best = comparison.validation, comparison.scores[0]
    reading = validation.training.reading
    labels = reading.roles.labels.get(reading.roles.target)
    target = outcome_name(reading.roles.target, labels)
    trusted = wording.with_intervals(comparison)
    summary, kind, is_binary = comparison.summary, comparison.kind, comparison.support.is_binary
    labels = (labels or ("no", "yes")) if is_binary else None
    extremes = comparison.extreme_lines if validation.testing is validation.training else []
    rows = best.rows.assign(wild=best.rows.index.isin(extremes))
    leading = list(summary.inputs["input"] if summary else reading.roles.use)
    inputs = validation.testing.X[leading[:SURPRISE_INPUTS]]
    expected = f"the chance of {target}" if is_binary else target
    place = mapped_inputs(comparison.gp)  # the map shows these, and far better than a slice of it
    drawn = [name for name in leading if summary and name not in place][:_EFFECTS]
    curves = {name: comparison.gp.effect(name) for name in drawn}
    return render(
        "comparison.html",
        validation=validation,
        reading=reading,
        file=Path(reading.file).name,
        scored_file=Path(validation.testing.reading.file).name,
        target=target,
        expected=expected,
        finding=finding(comparison, curves, expected),
        ranking=wording.ranking(comparison),
        trust=wording.trust(comparison, by_name=True),
        warnings=comparison.warnings,
        headings=score_table.headings(comparison),
        table=score_table.table(comparison),
        legend=score_table.legend(comparison),
        is_binary=is_binary,
        exposure=comparison.gp and comparison.gp.exposure_,
        plots=error_plots(rows, target, kind, TITLES[best.model]),
        band_table=band_table(rows, kind),
        calibration=_calibration(comparison),
        beyond=wording.beyond(comparison),
        forecast_or_map=forecast_or_map(comparison),
        backtest=_backtest(comparison, target),
        summary=summary,
        number=number,
        ranked_inputs=_RANKED_INPUTS,
        effects=_effects(curves, target, kind),
        interaction=curves and _interaction(comparison.gp, target, kind),
        trusted=trusted and TITLES[trusted.model],
        surprises=trusted and surprises(trusted.rows, inputs, reading.roles.target, labels),
        columns=describe_columns(validation.training),
    )


def _backtest(comparison: Comparison, target: str) -> dict[str, Any] | None:
    if not (backtest := BacktestTables.of(comparison)):
        return None
    tables = {
        title: Table(headings, rows) for title, (headings, *rows) in backtest.tables().items()
    }
    figure = backtest_chart(backtest.rows, "time", target)
    return {"verdict": backtest.verdict(), "figure": figure, "tables": tables}


def _calibration(comparison: Comparison) -> Figure | None:
    scores = [score for score in comparison.scores if "pit" in score.rows][:_CALIBRATION_CURVES]
    models = {heading(score.model): score.rows for score in scores}
    draw = chances.calibration if comparison.support.is_binary else held_out.calibration
    return draw(models) if models else None


def _effects(curves: dict[str, pd.DataFrame], target: str, kind: str) -> dict[str, Figure]:
    """A figure each, not one with panels, so that they can rearrange on a narrow screen."""
    scale = common_scale(curves) if curves else None
    return {
        name: effects_chart({name: curve}, target, kind, scale) for name, curve in curves.items()
    }


def _interaction(gp: Any, target: str, kind: str) -> dict[str, object] | None:
    pair = interaction.strongest(gp)
    if not pair or set(pair[:2]) == set(mapped_inputs(gp)):
        return None
    first, second, share = pair
    figure = interaction.curves(gp.effect(first, by=second), first, second, target, kind)
    size = percent(share) if share >= _SLIGHT_SHARE else None
    return {"first": first, "second": second, "size": size, "figure": figure}
