"""What every format hands on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

# The number that the user sees beside a row in an editor or a spreadsheet, and the row's cells.
Row = tuple[int, Sequence[str]]

# How many rows are looked at to find the delimiter and the header.
SAMPLE_ROWS = 200


class SheetCell(str):
    """The text of a workbook's cell, which remembers what the workbook held."""

    __slots__ = ("data_type", "number_format", "value")

    value: Any
    data_type: str
    number_format: str | None


@dataclass
class Source:
    """An open file's rows, and what its format says about them.

    Attributes
    ----------
    description : the format, in words.
    delimiter : `None` for a format that stores numbers as numbers.
    header : the column names, if the format keeps them apart from the rows.
    categorical : the columns that the format itself marks as categories.
    zones : the time zone of each column for which the format records one.
    omits_blanks : whether a row may end early because its last cells are blank.
    row_count : how many rows there are at most, if that is known beforehand.
    unsaved : the row and column, from 1, of each formula that has no saved value.
    """

    rows: Iterator[Row]
    description: str
    delimiter: str | None = None
    header: list[str] | None = None
    categorical: list[str] = field(default_factory=list)
    zones: dict[str, str] = field(default_factory=dict)
    omits_blanks: bool = False
    row_count: int = 0
    notes: list[str] = field(default_factory=list)
    unsaved: list[tuple[int, int]] = field(default_factory=list)


def as_typed(cells: Sequence[str], delimiter: str | None) -> str:
    """A row's start, quoted for a message."""
    text = (delimiter or " | ").join(cells)
    return repr(text if len(text) <= 100 else f"{text[:100]}…")


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()
