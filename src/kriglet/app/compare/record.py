"""A comparison as plain data, for JSON."""

from dataclasses import asdict
from typing import Any

from kriglet.app.compare.backtest_tables import BacktestTables
from kriglet.app.compare.comparison import Comparison
from kriglet.app.compare.scores import Score
from kriglet.app.compare.wording import verdict
from kriglet.app.phrases import finite
from kriglet.explain.reliability import area_under_curve


def as_record(comparison: Comparison) -> dict[str, Any]:
    """Everything that the terminal shows. A figure that is absent or not finite is `None`."""
    validation, backtest = comparison.validation, BacktestTables.of(comparison)
    reading = validation.training.reading
    inputs = comparison.summary.inputs.itertuples() if comparison.summary else []
    record = {
        "target": reading.roles.target,
        "response": comparison.support.kind,
        "labels": reading.roles.labels.get(reading.roles.target),
        "weight": reading.roles.weight,
        "rows": len(validation.training),
        "scored_rows": len(validation.scored),
        "folds": len(validation.folds),
        "validation": validation.description,
        "best": comparison.scores[0].model,
        "verdict": verdict(comparison),
        "models": [_model(score, comparison.support.is_binary) for score in comparison.scores],
        "backtest": backtest and backtest.record(),
        "importance": {row.input: row.importance for row in inputs},
        "inputs": {column.name: column.kind for column in reading.columns},
        "left_out": reading.left_out,
        "notes": validation.notes,
        "warnings": comparison.warnings,
    }
    return finite(record)


def _model(score: Score, is_binary: bool) -> dict[str, Any]:
    return {
        "model": score.model,
        "rmse": score.rmse,
        "rmse_gap": asdict(score.rmse_gap),
        "nll": score.nll,
        "nll_gap": score.nll_gap and asdict(score.nll_gap),
        "coverage": score.coverage,
        "auc": area_under_curve(score.rows) if is_binary else None,
        "seconds": round(score.seconds, 3),
    }
