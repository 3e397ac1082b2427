"""Responses that are written as text: Yes and No, and bounds such as `<0.5`."""

from typing import Any

import numpy as np
import pandas as pd

from kriglet.encoding.reader import CellReader, about_cell
from kriglet.encoding.text.blanks import NO_NUMBER
from kriglet.encoding.text.kinds import kind_of_text
from kriglet.encoding.text.numbers import is_undetected, looks_like_number, split_bounds
from kriglet.runtime.arrays import Floats, thinning

_ANSWERS = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}
_SHOWN_LABELS = 6


def yes_or_no(cells: Any) -> Floats | None:
    """1 for Yes or True and 0 for No or False, if most cells are those; NaN for any other."""
    codes, distinct = pd.factorize(pd.Series(cells), use_na_sentinel=False)
    values = np.array([_ANSWERS.get(str(cell).strip().lower(), np.nan) for cell in distinct])[codes]
    return values if np.isnan(values).sum() < len(values) / 2 else None


def typed_responses(cells: pd.Series, reader: CellReader) -> pd.DataFrame:
    """The `text` of each filled cell's number, and whether the response is `below` or `above` it.

    The text is blank for a result that was not detected, and gives no limit.
    """
    text = reader.filled(cells, NO_NUMBER)
    if text.empty:
        raise ValueError(f"the response, {cells.name!r}, is blank in every row")
    probe = text.iloc[thinning(len(text), 1000)]
    if yes_or_no(probe) is not None and (answers := yes_or_no(text)) is not None:
        if len(others := np.flatnonzero(np.isnan(answers))):
            what = f"holds {text.iloc[others[0]][:60]!r}"
            raise ValueError(
                f"{about_cell(str(cells.name), text.index, others[0], what)}, among Yes and No; "
                f"{reader.ADVICE['word']}"
            )
        reader.note(f"Read {cells.name!r} as 1 for yes or true, and 0 for no or false.")
        text = text.mask(answers == 1, "1").mask(answers == 0, "0")
    elif np.mean([looks_like_number(cell) for cell in probe]) < 0.5 and not _is_scale(probe):
        labels = text.value_counts().index
        shown = ", ".join(repr(label[:60]) for label in labels[:_SHOWN_LABELS])
        raise ValueError(
            f"the response must be a number, or one of two labels, but {cells.name!r} holds "
            f"{shown}{' and more' if len(labels) > _SHOWN_LABELS else ''}"
        )
    limits, below, above = split_bounds(text)
    undetected = is_undetected(text)
    return pd.DataFrame(
        {"text": limits.mask(undetected, ""), "below": below | undetected, "above": above}
    )


def with_limits(
    y: pd.Series, typed: pd.DataFrame, low: Any, high: Any, reader: CellReader
) -> pd.DataFrame:
    """The response `y`, and its limits `low` and `high`, given the numbers in the `typed` cells.

    A bound in a cell takes the place of the limits that were given, for all rows or for each. A
    result that was not detected lies below its row's limit, or else below the one typed limit.
    """
    values = y.to_numpy(dtype=float)
    below, above = typed["below"].to_numpy(dtype=bool), typed["above"].to_numpy(dtype=bool)
    is_bare = np.isnan(values) & below
    if is_bare.any():
        shown = np.unique(values[below & ~is_bare])
        limits = np.where(np.isfinite(low), low, shown[0] if len(shown) == 1 else np.nan)
        values = np.where(is_bare, limits, values)
        if len(unknown := np.flatnonzero(is_bare & np.isnan(values))):
            raise ValueError(
                f"{about_cell(str(y.name), y.index, unknown[0], 'has a result')} that was not "
                f"detected, but no limit of detection; {reader.ADVICE['limit']}, or type it in the "
                "cell, as in <0.5"
            )
        reader.note(
            f"Took {is_bare.sum():,} response{'s' * int(is_bare.sum() > 1)} marked as not detected "
            f"to be below the limit of {values[is_bare][0]:.15g}."
        )
    if len(signs := np.flatnonzero(np.isnan(values) & above)):
        raise ValueError(about_cell(str(y.name), y.index, signs[0], "has a sign with no number"))
    lows = np.select([below, above], [values, -np.inf], low)
    highs = np.select([above, below], [values, np.inf], high)
    return pd.DataFrame({"y": values, "low": lows, "high": highs}, y.index)


def read_response(cells: pd.Series, limits: Floats) -> tuple[Floats, Floats]:
    """A column of text as responses, NaN where blank, and its two columns of `limits` amended."""
    reader, name = CellReader(), str(cells.name)
    typed = typed_responses(cells, reader).reindex(cells.index)
    typed[["below", "above"]] = typed[["below", "above"]].astype("boolean").fillna(False)
    y = reader.read(typed["text"].to_frame(name), {name: "number"})[name]
    found = with_limits(y.rename(name), typed, limits[:, 0], limits[:, 1], reader).to_numpy()
    return found[:, 0], found[:, 1:]


def _is_scale(text: pd.Series) -> bool:
    """Whether the cells are times, or numbers among many remarks such as `Ice`."""
    return kind_of_text(text) == "number"
