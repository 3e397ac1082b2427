"""The table of models and how to read it, for the terminal and the report alike."""

import math

import numpy as np

from kriglet.app.compare.comparison import Comparison
from kriglet.app.compare.scores import Gap, Score, effective_sample_size
from kriglet.app.models.catalog import heading
from kriglet.app.phrases import counted, joined, number

_NOT_APPLICABLE = "–"
# Beside a larger error than this, such as a price's, whole numbers are as good as any others.
_COARSE_ERROR = 100


def headings(comparison: Comparison) -> list[str]:
    covers = [] if comparison.support.is_binary else ["95% covers"]
    return ["Model", "RMSE", "behind best", "NLL", "behind best", *covers, "Seconds"]


def legend(comparison: Comparison) -> str:
    """How to read the table."""
    support, y = comparison.support, comparison.validation.testing.y
    measures = (
        "RMSE measures errors, with more weight on large ones. NLL judges the error bars too."
    )
    ends = [f"{end:.15g}" for end in (support.low, support.high) if np.any(y == end)]
    in_part = "a response at the end of its interval may count as outside it"
    manner = ""
    if support.is_binary:
        measures = (
            "RMSE is the typical gap between a chance and the 1 or 0 that followed. "
            "NLL, the log loss, is harder on a confident mistake."
        )
    elif support.is_whole and comparison.scores[0].rmse < _COARSE_ERROR:
        manner = (
            " Every model is judged by the chance that it gave each whole number. Intervals of "
            f"whole numbers hold more than they state, so to allow for that, {in_part}."
        )
    elif ends and not support.is_whole:
        manner = (
            f" At {joined(ends)}, every model is judged by the chance that it gave of reaching so "
            f"far. Intervals that end there hold more than they state, so {in_part}."
        )
    if weight := comparison.validation.testing.reading.roles.weight:
        size = round(effective_sample_size(comparison.scores[0].rows["weight"]))
        worth = f"which makes them worth {counted(size, 'equal row')}"
        measures = f"Every score counts the rows by their {weight!r}, {worth}. {measures}"
    return (
        f"{measures} Lower is better in both. "
        f"Each ± is a paired standard error; ≈ marks a gap that chance could explain.{manner}"
    )


def table(comparison: Comparison) -> list[list[str]]:
    """A row of text for each model, under the `headings`."""
    scale = comparison.scores[0].rmse

    def cells(score: Score) -> list[str]:
        covers = _NOT_APPLICABLE if score.coverage is None else f"{score.coverage:.1%}"
        return [
            heading(score.model),
            number(score.rmse, like=scale),
            _gap(score.rmse_gap, scale),
            _NOT_APPLICABLE if score.nll is None else number(score.nll, like=1),
            _NOT_APPLICABLE if score.nll_gap is None else _gap(score.nll_gap, 1),
            *([] if comparison.support.is_binary else [covers]),
            f"{score.seconds:.1f}",
        ]

    return list(map(cells, comparison.scores))


def _gap(gap: Gap, like: float) -> str:
    if gap.difference == 0:
        return "best"
    text = f"+{number(gap.difference, like)}"
    if not math.isnan(gap.se):
        text += f" ± {number(gap.se, like)}"
    return text if gap.is_clear else f"≈ {text}"
