"""The page that reports how a saved model did on new rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kriglet.app.report.errors import SURPRISE_INPUTS, Table, band_table, error_plots, surprises
from kriglet.app.report.page import render
from kriglet.app.watching import wording
from kriglet.app.watching.check import Check
from kriglet.explain.plots import held_out

_REASONS = 10


def evaluation_page(checks: Sequence[Check], model: Path) -> str:
    """One self-contained HTML page, with each response's verdict first."""
    reading = checks[0].data.reading
    return render(
        "evaluation.html",
        model=model.name,
        file=Path(reading.file).name,
        reading=reading,
        responses=list(map(_of_response, checks)),
    )


def _of_response(check: Check) -> dict[str, Any]:
    rows, subject, is_binary = check.rows, wording.subject(check), check.evaluation.is_binary
    kind = check.evaluation.model.response_kind_
    # Under censoring, what can be held against the outcomes is their expectation as recorded.
    recorded = rows.assign(predicted=rows["expected"], sd=rows["expected_sd"])
    plots = error_plots(recorded, subject, kind, "the model")
    if not is_binary:
        caption = (
            "Calibration. Below the dashed line the intervals are too narrow; above it, too wide."
        )
        plots[caption] = held_out.calibration({"new rows": rows})
    reasons = rows["reason"][rows["reason"] != ""].value_counts().head(_REASONS)
    shown = list(dict.fromkeys([*filter(None, [check.by]), *check.data.X]))[:SURPRISE_INPUTS]
    labels = (check.labels or ("no", "yes")) if is_binary else None
    return {
        "subject": subject,
        "is_worse": check.overall["worse"].iloc[0],
        "verdict": check.overall["verdict"].iloc[0],
        "by_label": wording.verdict(check)[1:],
        "scores": Table(wording.headings(check), wording.table(check)),
        "legend": wording.legend(check),
        "plots": plots,
        "bands": band_table(recorded, kind),
        "reasons": Table(["Reason", "Rows"], [[str(why), f"{n:,}"] for why, n in reasons.items()]),
        "surprises": surprises(rows, check.data.X[shown], check.target, labels),
    }
