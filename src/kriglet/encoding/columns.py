"""What one column holds, and how its cells become numbers."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

from kriglet.encoding.notation import Notation
from kriglet.runtime.arrays import Floats

Kind = Literal["number", "category", "date"]

BLANK = ""
_UNKNOWN = Notation()
_BLANK_NUMBERS = ["", "?", "-", "na", "n/a", "nan", "null", "none"]
_ISO_DATE = r"\d{4}-\d{2}(?:-\d{2}(?:[T ].*)?)?"
_IDENTIFIER_NAME = re.compile(
    r"(^|[\W_])(p?id|uuid|key|index|order|row|no|nr|serial|unnamed: 0)$|(?-i:[a-z](Id|ID))$",
    re.IGNORECASE,
)
_EPOCH = pd.Timestamp("1970-01-01", tz="UTC").as_unit("s")
# A text column with this share of numbers is numbers with typos, not categories.
_MOSTLY = 0.9


@dataclass(frozen=True)
class Column:
    """One input. Numbers stay numbers, dates become days since 1970, categories become codes.

    A blank number or date is NaN. A blank category is the level `""`, and a level not seen in
    training gets the code `len(levels)`.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    notation: Notation = _UNKNOWN

    @classmethod
    def learn(cls, name: str, cells: pd.Series, categorical: bool) -> "Column":
        kind = "category" if categorical else _kind_of(cells)
        if kind != "category":
            return cls(name, kind)
        return cls(name, kind, tuple(sorted({_label(cell) for cell in cells.unique()})))

    def encode(self, cells: pd.Series) -> Floats:
        if self.kind == "category":
            return self._codes(cells)
        values = _days(cells) if self.kind == "date" else _numbers(cells)
        unread = np.flatnonzero(~np.isfinite(values))
        if len(unread):
            unread = unread[~_is_blank(cells.iloc[unread])]
        if len(unread):
            wanted = "a date such as 2024-01-31" if self.kind == "date" else "a finite number"
            raise ValueError(
                f"column {self.name!r} holds {str(cells.iloc[unread[0]])!r} in the row with index "
                f"{cells.index[unread[0]]}, which is not {wanted}; correct it, or mark the column "
                "as categorical"
            )
        return values

    def decode(self, values: Floats) -> Any:
        """Encoded values as the user would write them."""
        if self.kind == "category":
            return np.array(self.levels)[values.astype(int)]
        return pd.to_datetime(np.round(values * 86400), unit="s") if self.kind == "date" else values

    def _codes(self, cells: pd.Series) -> Floats:
        exact = {level: code for code, level in enumerate(self.levels)}
        loose = {_loose_label(level): code for level, code in exact.items()}
        positions, distinct = pd.factorize(cells, use_na_sentinel=False)
        labels = [_label(cell) for cell in distinct]
        codes = [exact.get(label, loose.get(_loose_label(label), len(exact))) for label in labels]
        return np.array(codes, dtype=float)[positions]


def reason_to_leave_out(column: Column, values: Floats) -> str | None:
    """Why a column can say nothing about new rows, if that is so."""
    if column.kind == "category":
        counts = np.bincount(values.astype(int))
        filled = counts[np.array(column.levels) != BLANK]
        if len(filled) > 5 and np.sum(filled == 1) > 0.5 * filled.sum():
            return "an identifier or free text: most of its values appear only once"
    elif np.isnan(values).all():
        return "blank in every row"
    elif column.kind == "number" and _IDENTIFIER_NAME.search(column.name):
        whole = np.all(values == np.round(values))
        if whole and len(np.unique(values)) == len(values) > 10:
            return "an identifier: named like one, with a different whole number in every row"
    return None


def _kind_of(cells: pd.Series) -> Kind:
    if isinstance(cells.dtype, pd.CategoricalDtype) or types.infer_dtype(cells) == "boolean":
        return "category"
    if types.is_numeric_dtype(cells) or types.is_timedelta64_dtype(cells):
        return "number"
    if types.is_datetime64_any_dtype(cells) or isinstance(cells.dtype, pd.PeriodDtype):
        return "date"
    distinct = pd.Series(cells.unique())
    text = distinct[~_is_blank(distinct)].astype(str).str.strip()
    if text.empty:
        return "category" if len(distinct.dropna()) else "number"
    if pd.to_numeric(text, errors="coerce").notna().mean() >= _MOSTLY:
        return "number"
    return "date" if text.str.fullmatch(_ISO_DATE).mean() >= _MOSTLY else "category"


def _is_blank(cells: pd.Series) -> np.ndarray:
    spelled = cells.astype(str).str.strip().str.lower().isin(_BLANK_NUMBERS)
    return (cells.isna() | spelled).to_numpy(dtype=bool)


def _numbers(cells: pd.Series) -> Floats:
    if types.is_complex_dtype(cells) or types.is_datetime64_any_dtype(cells):
        return np.full(len(cells), np.nan)
    if types.is_timedelta64_dtype(cells):
        cells = cells.dt.total_seconds()
    if not types.is_numeric_dtype(cells):
        cells = pd.to_numeric(cells.astype(object), errors="coerce")
    return cells.to_numpy(dtype=float, na_value=np.nan)


def _days(cells: pd.Series) -> Floats:
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if not types.is_datetime64_any_dtype(cells):
        cells = cells.astype(str).str.strip()
    moments = pd.to_datetime(cells, errors="coerce", format="ISO8601", utc=True)
    return (moments - _EPOCH).dt.total_seconds().to_numpy(dtype=float, na_value=np.nan) / 86400


def _label(cell: Any) -> str:
    if pd.isna(cell):
        return BLANK
    # One blank turns a column of integer codes into floats; 3.0 is still level 3.
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return str(cell).strip()


def _loose_label(label: str) -> str:
    label = {"true": "1", "false": "0"}.get(label.casefold(), label)
    return (label.lstrip("0") or "0") if label.isdecimal() else label.casefold()
