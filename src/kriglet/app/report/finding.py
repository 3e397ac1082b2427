"""What a comparison found, for a reader who has no use for the names of models."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kriglet.app.compare import wording
from kriglet.app.compare.comparison import Comparison
from kriglet.app.compare.scores import weighted_mean
from kriglet.app.phrases import joined, number, percent
from kriglet.app.report.forecast_or_map import mapped_inputs
from kriglet.explain.numerals import shown
from kriglet.explain.plots.canvas import is_ordered
from kriglet.explain.reliability import by_band
from kriglet.runtime.arrays import Floats, spread_sample

_FIFTHS = 5
_MOST_PLACES = 2_000
# An effect is a rise or a fall if its two ends hold this much of its range.
_STEADY = 0.8


class Finding(NamedTuple):
    headline: str
    evidence: list[str]
    drivers: list[tuple[str, str]]


def finding(comparison: Comparison, curves: dict[str, pd.DataFrame], subject: str) -> Finding:
    """`curves` are the effects of the inputs that matter most, and `subject` is what they show."""
    target = comparison.validation.training.reading.roles.target
    describe = _of_outcomes if comparison.support.is_binary else _of_numbers
    headline, evidence = describe(comparison, target)
    if wording.nothing_learned(comparison):
        headline = f"These inputs do not predict {target} clearly better than its average does."
        return Finding(headline, evidence[:1], [])
    inputs = comparison.validation.training.X
    place, is_chance, drivers = mapped_inputs(comparison.gp), comparison.support.is_binary, {}
    for name in wording.leading_inputs(comparison):
        if name not in place:
            drivers[name] = _driver(subject, curves[name], inputs[name], is_chance)
        elif (both := joined(place)) not in drivers:
            drivers[both] = _of_place(subject, comparison.gp, inputs[place], is_chance)
    return Finding(headline, evidence, list(drivers.items()))


def _of_numbers(comparison: Comparison, target: str) -> tuple[str, list[str]]:
    best, baseline = comparison.scores[0], comparison.score_of("mean")
    actual, miss = best.rows["actual"], _mean_miss(best.rows)
    average = weighted_mean(actual, best.rows)
    error = percent(miss / average) if _suits_percent(comparison) else number(miss)
    evidence = [
        f"On {len(actual):,} rows that the model had not seen, its predictions missed by "
        f"{number(miss)} on average, where the average outcome is "
        f"{number(average, min(abs(average), 10 * actual.std()))}."
    ]
    if baseline and baseline.rmse > best.rmse:
        share = percent(1 - (best.rmse / baseline.rmse) ** 2)
        evidence.append(f"They account for {share} of the variation from row to row.")
    if naive := wording.naive_baseline(comparison):
        repeated = number(_mean_miss(naive.rows), miss)
        evidence.append(f"Simply repeating the latest season missed by {repeated}.")
    # Where many responses are zero, single rows are mostly luck, and the use is in ranking them.
    if actual.min() == 0 and (fifth := len(actual) // _FIFTHS):
        ranked = best.rows.sort_values("predicted")
        low, high = (weighted_mean(end["actual"], end) for end in (ranked[:fifth], ranked[-fifth:]))
        evidence.append(
            f"The fifth of the rows with the highest predictions averaged {number(high)}, "
            f"and the fifth with the lowest {number(low, high)}."
        )
    if trusted := wording.with_intervals(comparison):
        evidence.append(
            "Each prediction comes with a range that should hold the outcome 95% of the time, "
            f"and it did so {trusted.coverage:.0%} of the time."
        )
    return f"The model predicts {target} with a typical error of {error}.", evidence


def _mean_miss(rows: pd.DataFrame) -> float:
    return weighted_mean(rows["error"].abs(), rows)


def _suits_percent(comparison: Comparison) -> bool:
    """A price does. A share, a year, or a response that reaches zero has no use for one."""
    actual = comparison.scores[0].rows["actual"]
    return comparison.kind != "proportion" and 0 < actual.min() <= actual.max() / 2


def _of_outcomes(comparison: Comparison, target: str) -> tuple[str, list[str]]:
    rows = comparison.scores[0].rows
    low, high = by_band(rows, _FIFTHS)["actual"].iloc[[0, -1]]
    wrong = weighted_mean((rows["predicted"] > 0.5) != rows["actual"], rows)
    overall = weighted_mean(rows["actual"], rows)
    no, yes = comparison.validation.training.reading.roles.labels.get(target, ("no", "yes"))
    headline = (
        f"Of the rows that the model rated likeliest, {percent(high)} came out {yes} for {target}; "
        f"of those that it rated least likely, {percent(low)}."
    )
    return headline, [
        f"On {len(rows):,} rows that the model had not seen, picking the likelier outcome was "
        f"wrong {percent(wrong)} of the time, against {percent(min(overall, 1 - overall))} for "
        f"always saying {yes if overall > 0.5 else no}.",
        f"The likeliest and the least likely are a fifth of the rows each; of all rows, "
        f"{percent(overall)} came out {yes}.",
    ]


def _of_place(subject: str, gp: Any, places: pd.DataFrame, is_chance: bool) -> str:
    """The highest and the lowest of the data's places, with other inputs at typical values."""
    places = places.dropna().drop_duplicates()
    places = places.iloc[spread_sample(len(places), _MOST_PLACES)]
    rows = gp.grid(2).drop(columns=places.columns).head(1).merge(places, how="cross")
    means = gp.predict(rows, exposure=gp.exposure_)
    top, bottom = (
        f"near ({'; '.join(shown(cells.iloc[at], cells, 3) for _, cells in places.items())}), "
        f"at {_height(means, at, is_chance)}"
        for at in (int(means.argmax()), int(means.argmin()))
    )
    return f"{subject} is highest {top}, and lowest {bottom}."


def _height(means: Floats, at: int, is_chance: bool) -> str:
    like = min(abs(means).max(), 10 * np.ptp(means))
    return percent(means[at]) if is_chance else number(means[at], like)


def _driver(subject: str, curve: pd.DataFrame, column: pd.Series, is_chance: bool) -> str:
    """What an input does over the bulk of its values, with the others at typical ones."""
    if has_order := is_ordered(curve["value"]):
        low, high = column.quantile([0.05, 0.95])
        bulk = curve[curve["value"].between(low, high)]
        curve = bulk if len(bulk) > 1 else curve
    means = curve["mean"].to_numpy()
    height = partial(_height, means, is_chance=is_chance)

    def place(at: int) -> str:
        value = curve["value"].iloc[at]
        if isinstance(value, pd.Timestamp):
            return shown(value.round("D" if np.ptp(curve["value"]).days > 7 else "min"))
        if has_order:  # the nearest value that the table has, so that rooms stay whole
            value = column.iloc[int(np.nanargmin(abs(column - value)))]
        return shown(value, column, digits=3) or "blank"

    if has_order and abs(means[-1] - means[0]) >= _STEADY * np.ptp(means):
        verb = "rises" if means[-1] > means[0] else "falls"
        return (
            f"as it goes from {place(0)} to {place(-1)}, "
            f"{subject} {verb} from {height(0)} to {height(-1)}."
        )
    top, bottom, word = int(means.argmax()), int(means.argmin()), "near" if has_order else "for"
    return (
        f"{subject} is highest {word} {place(top)}, at {height(top)}, "
        f"and lowest {word} {place(bottom)}, at {height(bottom)}."
    )
