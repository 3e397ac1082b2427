"""Any kind of table as a data frame, and its columns by name or position."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_list_like
from scipy import sparse

from kriglet.encoding.columns import LARGEST_EXACT
from kriglet.encoding.text.labels import did_you_mean
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.cluster import is_dask_frame
from kriglet.runtime.memory import check_memory

DATE_INDEX = pd.DatetimeIndex | pd.PeriodIndex


def is_plain_array(table: Any) -> bool:
    """Whether it is a matrix of ordinary floats with no blanks, which need no reading."""
    is_matrix = type(table) is np.ndarray and table.ndim == 2 and table.size > 0
    return (
        is_matrix and table.dtype == np.float64 and max(table.max(), -table.min()) < LARGEST_EXACT
    )


def as_frame(table: Any) -> tuple[pd.DataFrame, bool]:
    """The table as a data frame with text for names, and whether those names are its own.

    It may be the user's own frame, so do not change it.
    """
    if not isinstance(table, pd.DataFrame):
        table = with_named_columns(table, "X")
    elif table.columns.empty and isinstance(table.index, DATE_INDEX):  # a series, less its response
        table = with_named_columns(table.index, "X")
    by_name = isinstance(table, pd.DataFrame)
    table = _without_arrow_types(table) if by_name else _frame_of_array(as_dense(table))
    if 0 in table.shape:
        raise ValueError(f"X has no {'rows' if len(table) == 0 else 'columns'}")
    given = table.columns.tolist()
    names = list(map(str, given)) if by_name else [f"x{i}" for i in range(len(given))]
    if len(set(names)) < len(names):
        repeated = next(name for at, name in enumerate(names) if name in names[:at])
        raise ValueError(f"X has more than one column named {repeated!r}")
    return table if names == given else table.set_axis(names, axis=1), by_name


def with_named_columns(table: Any, argument: str) -> Any:
    """A data frame, if the table names its columns. Anything else is unchanged."""
    refuse_unread(table, argument)
    if hasattr(type(table), "to_pandas"):
        table = table.to_pandas()
    if isinstance(table, DATE_INDEX):
        return table.to_frame(name=table.name or "date")
    if isinstance(table, pd.Series):
        return _frame_of_series(table)
    if isinstance(table, np.ndarray) and table.dtype.names:
        return pd.DataFrame(table)
    if isinstance(table, Mapping) and not hasattr(table, "shape"):  # a sparse matrix may be one
        return _frame_of_columns(table)
    if isinstance(table, list | tuple) and table and all(isinstance(r, Mapping) for r in table):
        return pd.DataFrame(list(map(dict, table)))
    return table


def refuse_unread(table: Any, argument: str) -> None:
    """A query is not run here: two runs, as for `X` and `y`, may order their rows differently."""
    if isinstance(table, str | os.PathLike):
        raise TypeError(
            f"{argument} must be a table, not a file's name: read it first, as with "
            f"pandas.read_csv({os.fspath(table)!r})"
        )
    if is_dask_frame(table):
        raise TypeError(
            f"{argument} is a Dask frame, which only predict and predict_interval take: "
            "call its .compute() first"
        )
    if hasattr(type(table), "collect"):
        raise TypeError(f"{argument} is a lazy frame: call its .collect() first")


def as_dense(values: Any) -> Any:
    """A sparse matrix with its zeros, or a masked array with blanks. Anything else is unchanged."""
    if sparse.issparse(values):
        work = f"A sparse matrix of {values.shape[0]:,} by {values.shape[-1]:,}"
        check_memory(8 * math.prod(values.shape), work, "pass categories as they are, not one-hot")
        return values.toarray()
    if not isinstance(values, np.ma.MaskedArray):
        return values
    if not np.ma.is_masked(values):
        return values.data
    if values.dtype.kind in "Mm":
        return values.filled(values.dtype.type("NaT"))
    return np.ma.filled(values.astype(float if values.dtype.kind in "iuf" else object), np.nan)


def take_rows(table: Any, rows: Ints) -> Any:
    frame, by_name = as_frame(table)
    return frame.iloc[rows] if by_name else frame.iloc[rows].to_numpy()


def with_numbers(table: Any, columns: dict[str, Floats]) -> Any:
    """The table with further columns after its own."""
    frame, by_name = as_frame(table)
    frame = frame.assign(**columns)
    return frame if by_name else frame.to_numpy()


def find_column(wanted: str | int, names: Sequence[str], context: str) -> int:
    """The position of a column given by name or position; where names are numbers, by name."""
    if all(name.isdecimal() for name in names):
        wanted = str(wanted)
    if isinstance(wanted, int | np.integer) and 0 <= wanted < len(names):
        return int(wanted)
    if wanted in names:
        return names.index(wanted)
    raise ValueError(f"{context}: there is no column {wanted!r}{did_you_mean(wanted, names)}")


def _frame_of_series(cells: pd.Series) -> Any:
    """A column; or a row, as from `X.iloc[0]`, if its labels are text and its name is not."""
    if not isinstance(cells.name, str) and cells.index.inferred_type == "string":
        return pd.DataFrame([cells]).infer_objects()
    return cells if cells.name is None else cells.to_frame()


def _frame_of_columns(columns: Mapping[Any, Any]) -> pd.DataFrame:
    """A single value stands for every row, so single values alone make one row."""
    lengths = {name: len(cells) for name, cells in columns.items() if is_list_like(cells)}
    if len(set(lengths.values())) > 1:
        short, long = min(lengths, key=lengths.__getitem__), max(lengths, key=lengths.__getitem__)
        raise ValueError(
            f"X's columns differ in length: {short!r} has {lengths[short]:,} values, "
            f"and {long!r} has {lengths[long]:,}"
        )
    return pd.DataFrame(dict(columns), index=[0] if columns and not lengths else None)


def _without_arrow_types(frame: pd.DataFrame) -> pd.DataFrame:
    """Arrow's dates, times and categories as pandas' own, which the rest of the code knows."""
    for position, dtype in enumerate(frame.dtypes.tolist()):
        kind = dtype.pyarrow_dtype if isinstance(dtype, pd.ArrowDtype) else None
        if kind is not None and (pa.types.is_temporal(kind) or pa.types.is_dictionary(kind)):
            cells = pa.array(frame.iloc[:, position]).to_pandas(date_as_object=False)
            frame = frame.copy(deep=False)
            frame.isetitem(position, cells.array)
    return frame


def _frame_of_array(table: Any) -> pd.DataFrame:
    if is_plain_array(table):
        return pd.DataFrame(table, copy=False)
    if isinstance(table, list | tuple | np.ndarray) and (cells := np.asarray(table)).ndim == 2:
        if cells.dtype.kind == "O":
            is_mixed = any(map(_is_not_for_a_float, cells.flat))
        elif cells.dtype.kind in "iuf":
            is_mixed = bool(np.any(cells > LARGEST_EXACT) or np.any(cells < -LARGEST_EXACT))
        else:
            is_mixed = cells.dtype.kind in "UMm"
        if is_mixed:
            return pd.DataFrame(table).infer_objects()
    from sklearn.utils import check_array  # slow to import, and a data frame does without it

    numbers = check_array(
        table, dtype=float, ensure_all_finite="allow-nan", ensure_min_samples=0, input_name="X"
    )
    return pd.DataFrame(numbers, copy=False)


def _is_not_for_a_float(cell: Any) -> bool:
    is_long = isinstance(cell, int | np.integer) and abs(int(cell)) > LARGEST_EXACT
    return is_long or isinstance(cell, str)
