"""A check in words, as a table and as JSON, for the terminal and the report alike."""

from typing import Any

import pandas as pd

from kriglet.app.phrases import counted, finite, number
from kriglet.app.watching.check import Check
from kriglet.encoding.two_labels import outcome_name
from kriglet.explain.numerals import shown

_NAMED_LABELS = 5


def subject(check: Check) -> str:
    return outcome_name(check.target, check.labels)


def verdict(check: Check) -> list[str]:
    """On all the rows, then under each label where the model is worse than it stated."""
    overall = check.overall.iloc[0]
    where = f"The model of {subject(check)}, on {counted(overall['rows'], 'row')}."
    sentences = [f"{where} {overall['verdict']}"]
    if check.by_label is not None:
        worse = check.by_label[check.by_label["worse"]].sort_values("rows", ascending=False)
        sentences += [
            f"Where {check.by} is {_label(label)}, it is {text[0].lower()}{text[1:]}"
            for label, text in worse["verdict"].head(_NAMED_LABELS).items()
        ]
        if len(worse) > _NAMED_LABELS:
            sentences.append(f"The table marks {len(worse) - _NAMED_LABELS:,} more like these.")
        elif worse.empty:
            sentences.append(f"Taken by {check.by}, no label is clearly worse than stated.")
    return sentences


def unfamiliar(check: Check) -> list[str]:
    """A sentence, if any row is unfamiliar."""
    if not (count := int((check.rows["reason"] != "").sum())):
        return []
    verb = "is" if count == 1 else "are"
    reasons = check.overall["reasons"].iloc[0]
    return [f"{counted(count, 'row')} {verb} unlike the training rows: {reasons}."]


def headings(check: Check) -> list[str]:
    own = "AUC" if check.evaluation.is_binary else "95% covers"
    scores = "RMSE", "MAE", "Bias", "CRPS", "Stated", own, "Unfamiliar"
    return [check.by or "", "Rows", *scores, "Worse"]


def table(check: Check) -> list[list[str]]:
    """A row of text for all the rows, and one for each label, under the `headings`."""
    scale = check.overall["mae"].iloc[0]

    def cells(name: str, scores: Any) -> list[str]:
        errors = scores.rmse, scores.mae, scores.bias, scores.crps, scores.stated_crps
        if check.evaluation.is_binary:
            own = "–" if pd.isna(scores.auc) else f"{scores.auc:.3f}"
        else:
            own = f"{scores.coverage:.1%}"
        return [
            *(name, f"{scores.rows:,}", *(number(each, scale) for each in errors)),
            *(own, f"{scores.unfamiliar:.1%}", "yes" if scores.worse else "no sign"),
        ]

    by_label = () if check.by_label is None else check.by_label.itertuples()
    return [
        cells("All", next(check.overall.itertuples())),
        *(cells(_label(each.Index), each) for each in by_label),
    ]


def legend(check: Check) -> str:
    """How to read the table."""
    crps = (
        "CRPS is here the Brier score, the mean squared gap between chance and outcome"
        if check.evaluation.is_binary
        else "CRPS is an error that judges the error bars too"
    )
    return (
        f"Bias is prediction minus outcome, on average. {crps}; beside it is what the model "
        "expected of it. About 1% of ordinary rows are unfamiliar."
    )


def as_record(check: Check) -> dict[str, Any]:
    """Everything that the terminal shows."""
    by_label = None
    if check.by_label is not None:
        labeled = zip(check.by_label.index, check.by_label.to_dict("records"), strict=True)
        by_label = [
            {"label": None if pd.isna(label) else shown(label), **scores}
            for label, scores in labeled
        ]
    record = {"target": check.target, "labels": check.labels, **check.overall.to_dict("records")[0]}
    return finite(
        record | {"by": check.by, "by_label": by_label, "notes": check.data.reading.notes}
    )


def _label(label: Any) -> str:
    return shown(label)[:60] or "(blank)"
