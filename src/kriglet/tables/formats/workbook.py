"""Excel workbooks."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from kriglet.tables.formats.source import Row, Source, is_blank
from kriglet.tables.limits import check_limit
from kriglet.tables.names import find_name, listing


def open_workbook(content: IO[bytes], sheet: str | None) -> Source:
    """The rows of the named sheet, or of the first visible one that is not empty."""
    with _damage_explained(), zipfile.ZipFile(content) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
    check_limit("bytes", unpacked, "the unpacked workbook")
    with _damage_explained(), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)

    notes = []
    if sheet is None:
        filled = [
            each.title
            for each in book.worksheets
            if each.sheet_state == "visible" and any(not is_blank(row) for _, row in _rows(each))
        ]
        if not filled:
            raise ValueError("the workbook is empty")
        sheet, *others = filled
        if others:
            notes.append(f"Read the sheet {sheet!r}; --sheet chooses another: {listing(others)}.")
    sheet = find_name(sheet, [each.title for each in book.worksheets], "--sheet", "sheet")
    description = f"the sheet {sheet!r} of an Excel workbook"
    return Source(_rows(book[sheet]), description, omits_blanks=True, notes=notes)


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise ValueError(f"the file is not an xlsx workbook, or is damaged ({error})") from error


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record a size that would cut the table short
    with _damage_explained():
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            yield number, [_text(cell) for cell in cells]


def _text(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case str(text):
            return unescape(text)
        case bool(truth):
            return "TRUE" if truth else "FALSE"
        case int(whole) if set(cell.number_format) == {"0"}:
            return str(whole).zfill(len(cell.number_format))  # a code shown as 007
        case datetime.datetime() as moment if moment.time() == datetime.time():
            return moment.date().isoformat()
    return str(cell.value)
