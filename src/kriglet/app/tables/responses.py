"""A response as it is typed: a number, a bound on one, or Yes and No."""

import numpy as np
import pandas as pd

from kriglet.app.tables.columns import ColumnReader
from kriglet.app.tables.names import counted, listing
from kriglet.app.tables.roles import Roles
from kriglet.encoding.responses import yes_or_no
from kriglet.encoding.text.blanks import NO_NUMBER
from kriglet.encoding.text.kinds import kind_of_text
from kriglet.encoding.text.numbers import is_undetected, looks_like_number, split_bounds
from kriglet.runtime.arrays import Floats


def typed_responses(cells: pd.Series, reader: ColumnReader) -> pd.DataFrame:
    """The `text` of each filled cell's number, and whether the response is `below` or `above` it.

    The text is blank for a result that was not detected, and gives no limit.
    """
    text = reader.filled(cells, NO_NUMBER)
    if text.empty:
        raise ValueError(f"the response, {cells.name!r}, is blank in every row")
    probe = text.iloc[:: len(text) // 1000 + 1]
    if yes_or_no(probe) is not None and (answers := yes_or_no(text)) is not None:
        reader.note(f"Read {cells.name!r} as 1 for yes or true, and 0 for no or false.")
        text = text.mask(answers == 1, "1").mask(answers == 0, "0")
    elif np.mean([looks_like_number(cell) for cell in probe]) < 0.5 and not _is_scale(probe):
        raise ValueError(
            f"the response must be a number, or one of two labels, but {cells.name!r} holds "
            f"{listing(cell[:60] for cell in text.value_counts().index)}"
        )
    limits, below, above = split_bounds(text)
    undetected = is_undetected(text)
    return pd.DataFrame(
        {"text": limits.mask(undetected, ""), "below": below | undetected, "above": above}
    )


def limits_of(
    y: pd.Series, typed: pd.DataFrame, roles: Roles, reader: ColumnReader
) -> tuple[Floats, Floats, Floats]:
    """The responses, with each one's lower and upper limit.

    A bound typed in a cell takes the place of the limits that were given for every row.
    """
    low = -np.inf if roles.censor_low is None else roles.censor_low
    high = np.inf if roles.censor_high is None else roles.censor_high
    if not low < high:
        raise ValueError("--censor-low must be below --censor-high")
    below, above = typed["below"].to_numpy(dtype=bool), typed["above"].to_numpy(dtype=bool)
    if len(undetected := y.index[y.isna() & below]):
        limits = y[below].dropna().unique() if roles.censor_low is None else [low]
        if len(limits) != 1:
            raise ValueError(
                f"line {undetected[0]} has a response that was not detected, but no limit of "
                "detection; give it with --censor-low, or type it in the cell, as in <0.5"
            )
        reader.note(
            f"Took {counted(len(undetected), 'response')} marked as not detected "
            f"to be below the limit of {limits[0]:.15g}."
        )
        y = y.mask(y.isna() & below, limits[0])
    if y.isna().any():
        raise ValueError(f"line {y.isna().idxmax()}: the response is a sign with no number")
    values = y.to_numpy(dtype=float)
    lows = np.select([below, above], [values, -np.inf], low)
    return values, lows, np.select([above, below], [values, np.inf], high)


def _is_scale(text: pd.Series) -> bool:
    """Whether the cells are times, or numbers among many remarks such as `Ice`."""
    return kind_of_text(text) == "number"
