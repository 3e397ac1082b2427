"""The responses as a user gives them, one or several, with their censoring limits."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from kriglet.encoding.frames import as_dense, as_frame, refuse_unread
from kriglet.encoding.responses import read_response
from kriglet.estimators.validation import as_floats, check_numbers, refuse_name
from kriglet.runtime.arrays import Floats

# Each response by its name, with NaN where it was not measured. A lone one may have no name.
Responses = dict[Any, Floats]


def read_responses(
    y: Any, rows: int, names: list[Any] | None = None, censoring: Any = None
) -> tuple[Responses, Floats]:
    """One, or a column for each of several, and their limits: rows × responses × (low, high).

    A cell such as `<0.5` overrules the `censoring` of its row. A fitted model knows the `names`.
    """
    y = as_dense(y)
    shape = np.shape(y) if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
    has_one_column = len(shape) != 2 or shape[1] == 1
    is_one_response = len(names) == 1 if names else has_one_column
    if is_one_response:
        values, own = one_response(y, rows, censoring)
        return {names[0] if names else name_of(y): values}, own[:, None]
    is_named = isinstance(y, pd.DataFrame) or hasattr(y, "to_pandas")
    table = as_frame(y)[0] if is_named else pd.DataFrame(np.asarray(y)).add_prefix("y")
    if len(table) != rows:
        raise ValueError(f"y has {len(table)} rows, but X has {rows}")
    if names and not (is_named and set(names) <= set(table)):
        if is_named or len(names) != table.shape[1]:
            raise ValueError(f"y must have a column for each response: {', '.join(names)}")
        table = table.set_axis(names, axis=1)
    names = names or list(table)
    is_by_response = getattr(censoring, "shape", ())[1:] == (len(names), 2)
    given = censoring.swapaxes(0, 1) if is_by_response else [censoring] * len(names)
    pairs = zip(names, given, strict=True)
    read = (_as_response(table[name], _limits(own, rows)) for name, own in pairs)
    columns, bounds = zip(*read, strict=True)
    for values in columns:
        check_numbers("y", np.where(np.isnan(values), 0, values), rows)
    return dict(zip(names, columns, strict=True)), np.stack(bounds, axis=1)


def one_response(y: Any, rows: int, censoring: Any = None) -> tuple[Floats, Floats]:
    """A response with no blanks, and its two columns of limits."""
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    refuse_name("y", y)
    refuse_unread(y, "y")
    y = [y] if np.isscalar(y) and rows == 1 else y
    cells = pd.Series(column_or_1d(as_dense(y), warn=True), name=name_of(y) or "y")
    if len(cells) != rows:
        raise ValueError(f"y has {len(cells)} values, but X has {rows} rows")
    values, own = _as_response(cells, _limits(censoring, rows))
    return check_numbers("y", values, rows), own


def name_of(values: Any) -> str | None:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) else None


def _limits(censoring: Any, rows: int) -> Floats:
    """A column of lower limits and one of upper limits."""
    if isinstance(censoring, np.ndarray | pd.DataFrame) and np.shape(censoring)[1:] == (2,):
        table = as_floats("censoring", censoring)
        censoring = tuple(np.where(np.isnan(table), [-np.inf, np.inf], table).T)
    censoring = (None, None) if censoring is None else censoring
    if not isinstance(censoring, tuple | list) or len(censoring) != 2:
        raise ValueError("censoring must be a pair (low, high), with None for an open side")
    if any(np.ndim(limit) and len(limit) != rows for limit in censoring):
        raise ValueError(
            f"censoring needs a limit for each of the {rows} rows. To follow rows through cross "
            "validation, pass the limits as two columns: "
            'params={"censoring": np.column_stack([low, high])}'
        )
    low, high = (
        check_numbers("censoring", end if limit is None else limit, rows, allow_infinite=True)
        for limit, end in zip(censoring, (-np.inf, np.inf), strict=True)
    )
    return np.column_stack([low, high])


def _as_response(cells: pd.Series, limits: Floats) -> tuple[Floats, Floats]:
    """Its values, NaN where blank, and the limits with any that its text states."""
    is_filled, values = cells.notna().to_numpy(), np.full(len(cells), np.nan)
    filled = cells[is_filled].infer_objects()
    if filled.dtype.kind == "O" and any(isinstance(cell, str) for cell in filled):
        return read_response(cells.reset_index(drop=True), limits)
    values[is_filled] = as_floats("y", filled)
    return values, limits
