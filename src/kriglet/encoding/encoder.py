"""A data frame or array becomes one matrix, with a column for each input."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from kriglet.encoding.columns import Column, reason_to_leave_out
from kriglet.runtime.arrays import Bools, Floats


@dataclass(frozen=True)
class TableEncoder:
    """The training table's columns, and the way to encode any table like it.

    Attributes
    ----------
    names : every column of the training table; those of an array are `x0`, `x1`, ...
    by_name : whether the training table named its columns.
    columns : the inputs in use, in the order of the encoded matrix.
    left_out : the reason for each column that is not in use.
    """

    names: tuple[str, ...]
    by_name: bool
    columns: tuple[Column, ...]
    left_out: dict[str, str]

    @classmethod
    def learn(cls, table: Any, categorical: Sequence[str | int] | None = None) -> "TableEncoder":
        frame, by_name = as_frame(table)
        names = tuple(frame.columns)
        marked = [categorical] if isinstance(categorical, str | int) else categorical
        codes = set() if marked is None else {find_column(c, names, "categorical") for c in marked}
        columns, left_out = [], {}
        for position, name in enumerate(names):
            column = Column.learn(name, frame[name], position in codes)
            reason = reason_to_leave_out(column, column.encode(frame[name]))
            if reason and position not in codes:
                left_out[name] = reason
            else:
                columns.append(column)
        if not columns:
            reasons = "; ".join(f"{name!r} is {reason}" for name, reason in left_out.items())
            raise ValueError(f"X has no column to learn from: {reasons}")
        return cls(names, by_name, tuple(columns), left_out)

    @property
    def is_category(self) -> Bools:
        return np.array([column.kind == "category" for column in self.columns])

    def encode(self, table: Any, owner: str = "the model") -> Floats:
        frame, by_name = as_frame(table)
        if by_name and self.by_name:
            for column in self.columns:
                find_column(
                    column.name, list(frame.columns), f"{owner} needs an input that X lacks"
                )
        elif frame.shape[1] == len(self.names):
            frame = frame.set_axis(list(self.names), axis=1)
        else:
            raise ValueError(
                f"X has {frame.shape[1]} features, but {owner} is expecting "
                f"{len(self.names)} features as input"
            )
        return np.column_stack([column.encode(frame[column.name]) for column in self.columns])


def as_frame(table: Any) -> tuple[pd.DataFrame, bool]:
    """The table as a data frame with text for names, and whether those names are its own."""
    if isinstance(table, pd.Series) and table.name is not None:
        table = table.to_frame()
    elif hasattr(table, "to_pandas"):
        table = table.to_pandas()
    by_name = isinstance(table, pd.DataFrame)
    table = table if by_name else _frame_of_array(table)
    if 0 in table.shape:
        raise ValueError(f"X has no {'rows' if len(table) == 0 else 'columns'}")
    names = pd.Index([str(n) if by_name else f"x{i}" for i, n in enumerate(table.columns)])
    if names.has_duplicates:
        raise ValueError(f"X has more than one column named {names[names.duplicated()][0]!r}")
    return table.set_axis(names, axis=1), by_name


def find_column(wanted: str | int, names: Sequence[str], context: str) -> int:
    """The position of a column given by name or position; where names are numbers, by name."""
    if all(name.isdecimal() for name in names):
        wanted = str(wanted)
    if isinstance(wanted, int | np.integer) and 0 <= wanted < len(names):
        return int(wanted)
    if wanted in names:
        return names.index(wanted)
    nearest = get_close_matches(str(wanted), names, n=1)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
    raise ValueError(f"{context}: there is no column {wanted!r}{hint}")


def _frame_of_array(table: Any) -> pd.DataFrame:
    if isinstance(table, list | tuple | np.ndarray):
        cells = np.asarray(table)
        if cells.dtype.kind in "OUM" and cells.ndim == 2:
            frame = pd.DataFrame(table).infer_objects()
            if cells.dtype.kind != "O" or any(isinstance(cell, str) for cell in cells.flat):
                return frame
    numbers = check_array(
        table, dtype=float, ensure_all_finite="allow-nan", ensure_min_samples=0, input_name="X"
    )
    return pd.DataFrame(numbers, copy=False)
