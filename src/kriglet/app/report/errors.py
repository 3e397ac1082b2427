"""What both reports show of scored rows: plots of the errors, bands, and the greatest surprises."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kriglet.app.phrases import number
from kriglet.explain.numerals import shown
from kriglet.explain.plots import bands, chances, held_out
from kriglet.explain.reliability import by_band, suits_bands

_SURPRISES = 10
SURPRISE_INPUTS = 4


class Table(NamedTuple):
    """Text. The last `quoted` columns hold the user's own cells."""

    headings: list[str]
    rows: list[list[str]]
    quoted: int = 0


def error_plots(rows: pd.DataFrame, response: str, kind: str, model: str) -> dict[str, Figure]:
    """Each figure by its caption."""
    if not suits_bands(rows, kind):
        return {
            f"Predicted against actual, for {model}. Perfect predictions would lie on the line.": (
                held_out.predicted_vs_actual(rows, response)
            ),
            "Residuals. They should scatter around zero; a curve means something was missed.": (
                held_out.residuals(rows, response)
            ),
        }
    name = "The reliability curve" if kind == "binary" else "Actual against expected"
    luck = "About 19 points in 20 should lie in the grey."
    plots = {
        f"{name} for {model}, by band of prediction. {luck}": (
            bands.actual_vs_expected(rows, response, kind)
        )
    }
    if kind == "binary":
        caption = (
            "The chances, by outcome. The less the two overlap, the better it tells them apart."
        )
        return plots | {caption: chances.separation(rows, response)}
    return plots | {f"Errors, in finer bands. {luck}": bands.residuals(rows, response, kind)}


def band_table(rows: pd.DataFrame, kind: str) -> Table | None:
    """Actual against expected, for a response whose single rows show little."""
    if not suits_bands(rows, kind):
        return None
    found, overall = by_band(rows), by_band(rows, 1)
    names = [*map(str, range(1, len(found) + 1)), "All"]
    scale = abs(overall["predicted"].iloc[0])

    def figure(value: float) -> str:
        return f"{value:.1%}" if kind == "binary" else number(value, scale)

    def ratio(band: pd.Series) -> str:
        if not band["predicted"] > 0:
            return "–"
        return f"{band['actual'] / band['predicted']:.2f} ± {band['se'] / band['predicted']:.2f}"

    cells = [
        [
            name,
            f"{band['rows']:,.0f}",
            figure(band["predicted"]),
            figure(band["actual"]),
            ratio(band),
        ]
        for name, (_, band) in zip(names, pd.concat([found, overall]).iterrows(), strict=True)
    ]
    return Table(["Band", "Rows", "Expected", "Actual", "Actual ÷ expected"], cells)


def surprises(
    rows: pd.DataFrame, inputs: pd.DataFrame, target: str, labels: tuple[str, str] | None
) -> Table:
    """The rows that lie furthest out in the tails of their own predictions, by line.

    A binary response has `labels`, for 0 and for 1.
    """
    rmse, is_whole = np.sqrt(np.mean(rows["error"] ** 2)), (rows["upper"] % 1 == 0).all()
    rows = rows.assign(closeness=-(rows["error"] / rows["sd"]).abs())
    is_odd = (rows["error"] != 0) & (rows["tail"] < 0.5)
    worst = rows[is_odd].sort_values(["tail", "closeness"]).head(_SURPRISES)

    def outcome_and_forecast(row: dict[Hashable, float]) -> list[str]:
        if labels:
            return [labels[int(row["actual"])], f"{row['predicted']:.1%}"]
        like = max(rmse, 100.0) if is_whole else rmse
        interval = " to ".join(number(row[end], like) for end in ("lower", "upper"))
        return [shown(row["actual"], rows["actual"]), number(row["predicted"], rmse), interval]

    cells = [
        [
            str(line),
            *outcome_and_forecast(row),
            *(shown(cells[line], cells) for _, cells in inputs.items()),
        ]
        for line, row in zip(worst.index, worst.to_dict("records"), strict=True)
    ]
    forecast = [f"Chance of {labels[1]}"] if labels else ["Predicted", "95% interval"]
    return Table(["Line", target, *forecast, *inputs], cells, inputs.shape[1])
