"""Write an xlsx workbook."""

import datetime
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import zip_longest
from typing import IO, Any

import pandas as pd

from kriglet.app.tables.formats.source import SheetCell
from kriglet.app.tables.writers.interface import Write

SHEET_ROWS = 1_048_576
_XLSX_CHARACTERS = 32_767
# XML cannot hold these, so a workbook spells them as _x001B_, and escapes that spelling too.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@contextmanager
def open_workbook(stream: IO[bytes], header: list[str]) -> Iterator[Write]:
    import openpyxl  # slow to import, and most tables are written as text

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Predictions")
    sheet.freeze_panes = "A2"

    def write(chunk: pd.DataFrame, originals: Sequence[Sequence[str]] = ()) -> None:
        for row, first in zip_longest(chunk.itertuples(index=False), originals, fillvalue=()):
            cells = (
                old if isinstance(old, SheetCell) else new for new, old in zip_longest(row, first)
            )
            sheet.append([_sheet_value(sheet, cell) for cell in cells])

    try:
        sheet.append([_sheet_text(sheet, name) for name in header])
        yield write
    except BaseException:
        sheet.close()
        raise
    book.save(stream)


def _new_cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    return WriteOnlyCell(sheet, value)


def _sheet_value(sheet: Any, cell: str | float) -> Any:
    """A number or a date if a spreadsheet would show it as it was typed, otherwise text."""
    if isinstance(cell, SheetCell):
        return _sheet_copy(sheet, cell)
    if not isinstance(cell, str):
        return cell if math.isfinite(cell) else str(cell)
    if match := re.fullmatch(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?", cell):
        if len(cell.replace(".", "").lstrip("-0")) <= 15 and cell != "-0":
            number = _new_cell(sheet, float(cell) if match[1] else int(cell))
            if cell.endswith("0") and match[1]:
                number.number_format = "0." + "0" * (len(match[1]) - 1)
            return number
    elif re.fullmatch(r"(?:19|[2-9]\d)\d\d-\d\d-\d\d", cell):
        with suppress(ValueError):
            return datetime.date.fromisoformat(cell)
    return _sheet_text(sheet, cell) if cell else None


def _sheet_copy(sheet: Any, cell: SheetCell) -> Any:
    if isinstance(cell.value, str):
        copy = _sheet_text(sheet, str(cell))
        copy.data_type = "e" if cell.data_type == "e" else "s"
    elif type(cell.value) in (int, float):
        copy = _new_cell(sheet, repr(cell.value))  # openpyxl would round to 16 digits
        copy.data_type = "n"
    else:
        copy = _new_cell(sheet, cell.value)
    copy.number_format = cell.number_format or copy.number_format
    return copy


def _sheet_text(sheet: Any, text: str) -> Any:
    text = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(text) > _XLSX_CHARACTERS:
        raise ValueError(f"a sheet's cell holds at most {_XLSX_CHARACTERS:,} characters; write CSV")
    cell = _new_cell(sheet, text)
    cell.data_type = "s"  # never a formula or an error code
    return cell
