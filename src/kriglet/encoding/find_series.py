"""The columns that tell a table's series apart: with the time, they are its key."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from kriglet.encoding.axes import Axes, SeriesIndex
from kriglet.encoding.columns import Column
from kriglet.runtime.arrays import Floats, Ints, spread_sample
from kriglet.runtime.rows import distinct_rows, label_rows

# With fewer rows a series than this on average, the labels are inputs like any other.
FEWEST_ROWS = 6
_SHOWN_MOMENTS = 12
# In a panel nearly every row has a series and a time to itself, far more often than by chance.
_REPEATED_SHARE, _OF_CHANCE, _FEWEST_BY_CHANCE = 0.02, 0.3, 5
_SAMPLE_ROWS = 20_000
_FEWEST_ORDERED = 4
_LABEL_NAME = re.compile(
    r"(^|[\W_])(id|no|nr|code|sku|upc|ean|store|shop|branch|outlet|site|station|item|product"
    r"|article|part|brand|dept|department|customer|region|series)$|(?-i:[a-z](Id|ID))$",
    re.IGNORECASE,
)


def key_columns(columns: Sequence[Column], matrix: Floats, time: int) -> tuple[int, ...]:
    """The fewest columns within which times do not repeat, if they do without.

    From all that have few enough values, the least like a label is dropped first, and so on, unless
    times then repeat. So a shop's name is kept and its floor area is not, though either would do.
    """
    matrix = matrix[~np.isnan(matrix[:, time])]
    moments = np.unique(matrix[:, time], return_inverse=True)[1]
    count = moments.max() + 1
    if count > 0.75 * len(matrix):
        return ()
    shown = spread_sample(count, max(_SAMPLE_ROWS * count // len(matrix), _SHOWN_MOMENTS))
    # A row that was pasted twice, or revised, says nothing against a key.
    distinct = distinct_rows(matrix)
    sampled = distinct[np.isin(moments[distinct], shown)]
    sample, times = matrix[sampled], shown.searchsorted(moments[sampled])
    codes = {at: label_rows(sample[:, [at]]) for at in range(len(columns)) if at != time}
    kept = [at for at in codes if 1 < codes[at].max() + 1 <= len(matrix) / FEWEST_ROWS]

    def likeness(at: int) -> tuple[bool, bool, float, int, int]:
        is_category = columns[at].kind == "category"
        is_label = is_category or bool(_LABEL_NAME.search(columns[at].name))
        return is_label, is_category, round(_fill_rate(codes[at], times), 1), codes[at].max(), -at

    def sizes(labels: list[int]) -> tuple[int, int]:
        """How many series they make, and how many rows repeat a time of their series."""
        series = _combined([codes[at] for at in labels] or [0 * times])
        return series.max() + 1, len(times) - 1 - _combined([series, times]).max()

    series, repeats = sizes(kept)
    for at in sorted(kept, key=likeness):
        fewer, more = sizes(rest := [each for each in kept if each != at])
        # A few repeats are errors, unless they are all the rows of some series.
        are_errors = more - repeats <= (series - fewer) * len(shown) / 2
        if more <= _REPEATED_SHARE * len(times) and are_errors:
            kept, series, repeats = rest, fewer, more
    is_key = kept and _is_key(label_rows(matrix[:, kept]), moments, len(distinct))
    return tuple(kept) if is_key else ()


def with_implied_series(columns: Sequence[Column], axes: Axes, matrix: Floats) -> Axes:
    """Axes in which places or depths that are measured again and again are series too."""
    assert axes.time is not None
    key = () if axes.labels else key_columns(columns, matrix, axes.time)
    return replace(axes, series=SeriesIndex.learn(key, matrix)) if key else axes


def is_code(column: Column, values: Floats, rest: Ints, y: Floats) -> bool:
    """Whether a number in the key names things, as a store's does, and is no quantity, as a depth.

    Along a quantity the series' levels change smoothly, so their von Neumann ratio,
    Σ (mᵢ₊₁ − mᵢ)² / Σ (mᵢ − m̄)², is far below the 2 of an arbitrary order. Responses are
    ranked among the rows that share the `rest` of the key, and the time.
    """
    if not _is_whole(column, values) or _LABEL_NAME.search(column.name):
        return is_named_as_code(column, values)
    levels = pd.Series(y).groupby(rest).rank(pct=True).groupby(values).mean().dropna()
    ratio = np.sum(np.diff(levels) ** 2) / max(np.sum((levels - levels.mean()) ** 2), 1e-300)
    return len(levels) >= _FEWEST_ORDERED and bool(ratio > 1)


def is_named_as_code(column: Column, values: Floats) -> bool:
    return bool(_LABEL_NAME.search(column.name)) and _is_whole(column, values)


def _is_whole(column: Column, values: Floats) -> bool:
    is_bare = column.kind == "number" and not column.notation.unit
    return is_bare and not np.any(np.nan_to_num(values) % 1)


def _is_key(series: Ints, times: Ints, distinct: int) -> bool:
    """Whether series and time identify nearly every distinct row, and repeat far less than chance.

    Were the two independent, pairs of rows would share both as the product of their shares.
    """
    both, rows = _combined([series, times]), len(times)
    by_chance = _pairs(series) * _pairs(times) / (rows * (rows - 1) / 2)
    return (
        rows >= FEWEST_ROWS * (series.max() + 1)
        and both.max() + 1 >= (1 - _REPEATED_SHARE) * distinct
        and _pairs(both) <= _OF_CHANCE * (by_chance - _FEWEST_BY_CHANCE)
    )


def _fill_rate(codes: Ints, times: Ints) -> float:
    """The share of the times, between each value's first and last, at which it appears."""
    spans = pd.Series(times).groupby(codes).agg(["min", "max"])
    return float((_combined([codes, times]).max() + 1) / np.sum(spans["max"] - spans["min"] + 1))


def _combined(codes: list[Ints]) -> Ints:
    """One code from 0 for each combination."""
    combined = np.zeros(len(codes[0]), dtype=np.intp)
    for each in codes:
        combined = pd.factorize(combined * (each.max() + 1) + each)[0]
    return combined


def _pairs(codes: Ints) -> float:
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1) / 2)
