"""What the formats of workbook have in common, so that a sheet reads the same in each."""

import datetime
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from kriglet.app.tables.formats.source import SheetCell

_LITERAL = re.compile(r'"[^"]*"|[\\_*].')

# A row's number, and the cells that hold something by their column. Both count from 1.
SparseRow = tuple[int, dict[int, str]]


@dataclass
class Marks:
    """What a sheet says of its cells, besides their values. Rows and columns count from 1.

    Attributes
    ----------
    merges : by the row and column of a merged cell, the last row that it spans.
    unsaved : the row and column of each formula that has no saved value.
    """

    merges: dict[tuple[int, int], int] = field(default_factory=dict)
    unsaved: list[tuple[int, int]] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class Sheet:
    """`rows` leaves out empty cells, so that cost follows those that hold something."""

    is_visible: bool
    rows: Callable[[], Iterable[SparseRow]]
    marks: Callable[[], Marks]


def sheet_cell(value: Any, number_format: str | None = None, data_type: str = "") -> str:
    """A value as text, which remembers what the workbook held."""
    cell = SheetCell(_text(value, number_format or "General"))
    cell.value, cell.number_format, cell.data_type = value, number_format, data_type
    return cell


def as_number(value: float) -> float:
    """A whole number as an integer, as xlsx stores it."""
    return int(value) if value.is_integer() and abs(value) < 1e15 else value


def _text(value: Any, number_format: str) -> str:
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float() if "%" in number_format and "%" in _LITERAL.sub("", number_format):
            return f"{100 * value:.15g}%"
        case int() if set(number_format) == {"0"}:
            return str(value).zfill(len(number_format))  # a code shown as 007
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case datetime.timedelta() if value.days >= 0:
            minutes, seconds = divmod(value.total_seconds(), 60)
            clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
            return clock.removesuffix(".000")
    return str(value)
