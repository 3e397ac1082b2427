"""A backtest's errors by step, origin and series, for the terminal, the report and JSON."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kriglet.app.compare import wording
from kriglet.app.compare.comparison import Comparison
from kriglet.app.models.catalog import TITLES
from kriglet.app.phrases import number
from kriglet.encoding.columns import as_label
from kriglet.evaluation.backtesting import forecast_table
from kriglet.explain.reliability import means_by

_MOST_STEPS, _MOST_SERIES = 14, 10
_NAIVE = "seasonal-naive"
# Each score of a forecast, and what its mean is called.
_MEANS = {"abs_error": "mae", "naive_abs_error": "naive_mae", "bias": "bias", "covered": "coverage"}


@dataclass(frozen=True)
class BacktestTables:
    """The forecasts of one `model`, in the table that `kriglet.backtest` gives.

    `series` has the labels of those rows, in as many columns as name a series.
    """

    model: str
    rows: pd.DataFrame
    series: pd.DataFrame

    @classmethod
    def of(cls, comparison: Comparison) -> "BacktestTables | None":
        """That of the best model that can be saved, if the folds were a backtest's."""
        validation = comparison.validation
        if validation.forecasts is None:
            return None
        score = wording.with_intervals(comparison) or comparison.scores[0]
        rows = score.rows.join(validation.forecasts)
        if (naive := comparison.score_of(_NAIVE)) and naive is not score:
            rows = rows.assign(naive=naive.rows["predicted"])
        if comparison.support.is_binary:
            rows = rows.drop(columns="covered", errors="ignore")
        data = validation.testing
        series = data.X.loc[rows.index, list(data.reading.roles.series)]
        return cls(score.model, forecast_table(rows), series)

    def record(self) -> dict[str, Any]:
        """Every step, origin and series, as plain data."""
        found: dict[str, Any] = {"model": self.model}
        for name, labels in self._labels().items():
            scores = self._scores(labels)
            keys = scores.index.to_frame(index=False)
            keys = keys.astype(str) if name != "step" else keys
            whose = keys.to_dict("records") if name == "series" else keys.iloc[:, 0].tolist()
            figures = scores.to_dict("records")
            found[f"by_{name}"] = [{name: k, **f} for k, f in zip(whose, figures, strict=True)]
        return found

    def tables(self) -> dict[str, list[list[str]]]:
        """Each under its title, with its headings first. Long ones are pooled, or cut short."""
        labels, steps = self._labels(), self.rows["step"]
        width = -(-steps.max() // _MOST_STEPS)
        by_step = self._scores([(steps - 1) // width * width + 1])
        lasts = np.minimum(by_step.index + width - 1, steps.max())
        names = [f"{a}–{b}" if b > a else str(a) for a, b in zip(by_step.index, lasts, strict=True)]
        tables = {"By periods ahead": self._cells("Step", by_step.set_axis(names))}
        origins = self._scores(labels["origin"])
        if len(origins) <= _MOST_STEPS:
            tables["By origin"] = self._cells("Origin", origins.set_axis(origins.index.astype(str)))
        if "series" in labels:
            scores = self._scores(labels["series"]).sort_values("mae", ascending=False)
            names = list(scores.index.to_frame().astype(str).agg(" / ".join, axis=1))
            title = "By series"
            if len(scores) > _MOST_SERIES:
                title = f"The {_MOST_SERIES} series with the largest errors, of {len(scores):,}"
            heading = " / ".join(self.series.columns)
            tables[title] = self._cells(heading, scores.set_axis(names).head(_MOST_SERIES))
        return tables

    def verdict(self) -> str:
        """The whole in a sentence or two, and how to read the tables."""
        overall = self._scores([0 * self.rows["step"]]).iloc[0]
        mae = overall["mae"]
        words = f"In the backtest, {TITLES[self.model]} missed by {number(mae)} on average (MAE)"
        if "naive_mae" in overall:
            words += f", and {TITLES[_NAIVE]} by {number(overall['naive_mae'], mae)}"
            if len(self.series.columns):
                scores = self._scores(self._labels()["series"])
                ahead = np.sum(scores["mae"] < scores["naive_mae"])
                words += f". It was ahead on {ahead:,} of the {len(scores):,} series"
        return f"{words}. A bias above zero means that the forecasts were too high."

    def _labels(self) -> dict[str, list[pd.Series]]:
        labels = {name: [self.rows[name]] for name in ("step", "origin")}
        series = [cells.astype(object).map(as_label) for _, cells in self.series.items()]
        return labels | {"series": series} if series else labels

    def _scores(self, labels: list[pd.Series]) -> pd.DataFrame:
        rows = self.rows
        bias = np.copysign(rows["abs_error"], rows["prediction"] - rows["actual"])
        scores = rows.assign(bias=bias).filter(list(_MEANS)).rename(columns=_MEANS)
        sizes = scores.groupby(labels).size().to_frame("rows")
        return sizes.join(means_by(scores, labels, rows["weight"]))

    def _cells(self, heading: str, scores: pd.DataFrame) -> list[list[str]]:
        like = scores["mae"].median()
        columns = {
            "rows": ("Rows", "{:,}".format),
            "mae": ("MAE", lambda value: number(value, like)),
            "naive_mae": ("Naive MAE", lambda value: number(value, like)),
            "bias": ("Bias", lambda value: number(value, like)),
            "coverage": ("95% covers", "{:.0%}".format),
        }
        cells = [
            [columns[name][0], *map(columns[name][1], scores[name])] for name in scores.columns
        ]
        return [list(row) for row in zip([heading, *scores.index], *cells, strict=True)]
