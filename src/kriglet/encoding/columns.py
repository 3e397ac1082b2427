"""What one column holds, and how its cells become numbers."""

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from kriglet.encoding.days import SECONDS_A_DAY
from kriglet.encoding.notation import Notation
from kriglet.encoding.reader import CellReader, about_cell
from kriglet.encoding.text.durations import SECONDS
from kriglet.encoding.text.kinds import Kind, are_long_codes
from kriglet.encoding.text.labels import BLANK, match_labels
from kriglet.encoding.text.numbers import code_values, typical_size
from kriglet.encoding.zones import (
    has_time_of_day,
    in_zone,
    split_offsets,
    warn_of_no_zone,
    zones_of,
)
from kriglet.runtime.arrays import Bools, Floats, Ints
from kriglet.runtime.caching import Cached

_UNKNOWN = Notation()
_EPOCH = pd.Timestamp("1970-01-01", tz="UTC").as_unit("s")
_FIRST_DAY, _ISO_DATE = _EPOCH.date(), re.compile("(?:19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}")
# Models square their inputs, and square them again for a variance, which must stay finite.
_LARGEST = 1e75
LARGEST_EXACT = 2**53


@dataclass(frozen=True)
class Column(Cached):
    """One input. Numbers stay numbers, dates become days since 1970, categories become codes.

    A blank number or date is NaN. A blank category is the level `""`, and a level not seen in
    training gets the code `len(levels)`.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    notation: Notation = _UNKNOWN

    @classmethod
    def learn(cls, cells: pd.Series, kind: Kind, notation: Notation | None = None) -> "Column":
        """A column that keeps every spelling apart. Cells that were text bring their `notation`."""
        levels = sorted({as_label(cell) for cell in cells.unique()}) if kind == "category" else []
        return cls(str(cells.name), kind, tuple(levels), notation or _notation_of(cells, kind))

    def encode(self, cells: pd.Series) -> Floats:
        if self.kind == "category":
            return self._codes(cells)
        if kind_by_type(cells) != self.kind and not (self.kind == "number" and _is_real(cells)):
            cells = self._read(cells)
        if self.kind == "date":
            return self._days(cells)
        if types.is_timedelta64_dtype(cells):
            cells = cells.dt.total_seconds() / SECONDS.get(self.notation.unit, 1)
        values = cells.to_numpy(dtype=float, na_value=np.nan)
        if self.notation.missing:
            codes = code_values(self.notation.missing, self.notation.decimal or ".")
            values = np.where(np.isin(values, codes), np.nan, values)
        if len(absurd := np.flatnonzero(np.abs(values) > _LARGEST)):
            cell = about_cell(self.name, cells.index, absurd[0], f"holds '{values[absurd[0]]:g}'")
            raise ValueError(
                f"{cell}, which is not a finite number of at most {_LARGEST:g}; "
                "correct it, or use larger units"
            )
        return values

    def plain_value(self, cell: Any) -> float | None:
        """What `encode` gives for a cell that needs no reading, at a hundredth of the cost.

        Such are an ordinary number, a level as it was written, and with no zone, a whole second
        or a date in ISO's form.
        """
        if self.notation.missing:
            return None
        if self.kind == "category":
            return self._code_of.get(as_label(cell))
        if self.kind == "number":
            # Among text, a bare number may be a fraction or a percentage.
            is_plain = type(cell) in (float, int) and self.notation.unit != "%"
            return cell if is_plain and not abs(cell) > LARGEST_EXACT else None
        if self.notation.zone:
            return None
        if type(cell) is str and _ISO_DATE.fullmatch(cell):
            with suppress(ValueError):  # such as 30 February, which the reader will explain
                return (datetime.date.fromisoformat(cell) - _FIRST_DAY).days
        if type(cell) is not pd.Timestamp or cell.tz or cell.microsecond or cell.nanosecond:
            return None
        return cell.timestamp() / SECONDS_A_DAY

    def decode(self, values: Floats) -> Any:
        """Encoded values as the user would write them."""
        if self.kind == "category":
            return np.array(self.levels)[values.astype(int)]
        if self.kind == "number":
            return values
        moments = pd.to_datetime(np.round(values * SECONDS_A_DAY), unit="s")
        zone = self.notation.zone
        return moments.tz_localize("UTC").tz_convert(zone).tz_localize(None) if zone else moments

    def as_cells(self, values: Floats) -> Any:
        """Decoded for a table that is to be predicted, in which a time of day keeps its zone."""
        cells, zone = self.decode(values), self.notation.zone
        if not (zone and has_time_of_day(pd.Series(cells))):
            return cells
        return pd.to_datetime(np.round(values * SECONDS_A_DAY), unit="s", utc=True).tz_convert(zone)

    def respelled(self, cells: pd.Series) -> pd.Series:
        """Text as the levels spell it. Any other cells are unchanged."""
        if self.kind != "category" or types.infer_dtype(cells) != "string":
            return cells
        typed = cells.dropna().unique().tolist()
        return cells.map(dict(zip(typed, match_labels(typed, self.levels), strict=True)))

    def is_blank(self, cells: pd.Series) -> Bools:
        """For the cells of a category."""
        positions, labels = self._labels(cells)
        return np.array([label == BLANK for label in labels])[positions]

    def _codes(self, cells: pd.Series) -> Floats:
        (positions, labels), codes = self._labels(cells), self._code_of
        found = [codes.get(label, len(codes)) for label in match_labels(labels, self.levels)]
        return np.array(found, dtype=float)[positions]

    def _labels(self, cells: pd.Series) -> tuple[Ints, list[str]]:
        """Each cell's position among the distinct ones, and the labels of those."""
        positions, distinct = pd.factorize(cells, use_na_sentinel=False)
        missing = self.notation.missing
        return positions, [BLANK if x in missing else x for x in map(as_label, distinct)]

    @cached_property
    def _code_of(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}

    def _read(self, cells: pd.Series) -> pd.Series:
        is_text = types.infer_dtype(cells) == "string"
        given = Notation(dates=self.notation.dates)
        reader = CellReader(
            {self.name: self.notation}, given, "" if is_text else None, is_by_cell=True
        )
        return reader.read(cells.to_frame(self.name), {self.name: self.kind})[self.name]

    def _days(self, cells: pd.Series) -> Floats:
        if isinstance(cells.dtype, pd.PeriodDtype):
            cells = cells.dt.to_timestamp()
        if self.notation.zone and (cells.dt.tz is None or self.notation.seasonal_zone):
            clocks, offsets = split_offsets(cells.reset_index(drop=True))
            warn_of_no_zone(self.name, clocks, offsets, self.notation.zone)
            cells = in_zone(clocks, offsets, self.notation)
        elif not self.notation.zone and cells.dt.tz and cells.notna().any():
            raise CellReader.unexpected_zone(f"column {self.name!r} holds {cells.dropna().iloc[0]}")
        elapsed = pd.to_datetime(cells, utc=True) - _EPOCH
        return elapsed.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan) / SECONDS_A_DAY


def kind_by_type(cells: pd.Series) -> Kind | None:
    """What a column holds, if its type says so. Text must be read to tell."""
    if isinstance(cells.dtype, pd.CategoricalDtype) or types.infer_dtype(cells) == "boolean":
        return "category"
    if types.is_integer_dtype(cells) and (cells.abs() > LARGEST_EXACT).any():
        return "category" if are_long_codes(cells.dropna()) else "number"
    if types.is_complex_dtype(cells):
        raise ValueError(f"Complex data not supported, as in column {cells.name!r}")
    if _is_real(cells) or types.is_timedelta64_dtype(cells):
        return "number"
    is_dated = types.is_datetime64_any_dtype(cells) or isinstance(cells.dtype, pd.PeriodDtype)
    return "date" if is_dated else None


def as_label(cell: Any) -> str:
    if type(cell) is not str and pd.isna(cell):
        return BLANK
    # One blank turns a column of integer codes into floats; 3.0 is still level 3.
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return str(cell).strip()


def _is_real(cells: pd.Series) -> bool:
    return types.is_numeric_dtype(cells) and not types.is_complex_dtype(cells)


def _notation_of(cells: pd.Series, kind: Kind) -> Notation:
    if kind == "category":
        labels = pd.Series(cells.dropna().unique().tolist())
        are_codes = kind_by_type(labels) == "number" and _is_real(labels) and not any(labels % 1)
        return _notation_of(labels, "number") if are_codes else _UNKNOWN
    if types.is_timedelta64_dtype(cells):
        return Notation(unit="s")
    if kind == "number":
        return Notation(typical=typical_size(cells.to_numpy(dtype=float, na_value=np.nan)))
    if (zone := getattr(cells.dt, "tz", None)) is None or cells.isna().all():
        return _UNKNOWN
    if zone is datetime.UTC:
        return Notation(zone="UTC")
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return Notation(zone=name)
    found, seasonal_zone = zones_of(*split_offsets(cells.reset_index(drop=True)))
    return Notation(zone=found, seasonal_zone=seasonal_zone)
