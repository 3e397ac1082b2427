"""Excel workbooks."""

import datetime
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from kriglet.app.tables.formats.source import SAMPLE_ROWS, Row, Source
from kriglet.app.tables.limits import check_limit
from kriglet.app.tables.names import find_name, listing, loose


def open_workbook(content: IO[bytes], sheet: str | None, expected: Collection[str]) -> Source:
    """The rows of the named sheet, or else of the one whose header has the `expected` names."""
    with _damage_explained(), zipfile.ZipFile(content) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
    check_limit("bytes", unpacked, "the unpacked workbook")
    with _damage_explained(), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)

    notes = []
    if sheet is None:
        visible = [each for each in book.worksheets if each.sheet_state == "visible"]
        merits = {each.title: _merit(each, expected) for each in visible}
        filled = [title for title, merit in merits.items() if any(merit)]
        if not filled:
            raise ValueError("the workbook is empty")
        sheet = max(filled, key=merits.__getitem__)
        if others := [title for title in filled if title != sheet]:
            notes.append(f"Read the sheet {sheet!r}; --sheet chooses another: {listing(others)}.")
    sheet = find_name(sheet, [each.title for each in book.worksheets], "--sheet", "sheet")
    description = f"the sheet {sheet!r} of an Excel workbook"
    return Source(_rows(book[sheet]), description, omits_blanks=True, notes=notes)


def _merit(sheet: Any, expected: Collection[str]) -> tuple[int, int]:
    """How many expected names the sheet's likeliest header has, and how many names in all."""
    wanted = set(map(loose, expected))
    rows = (set(map(loose, cells)) - {""} for _, cells in islice(_rows(sheet), SAMPLE_ROWS))
    return max(((len(row & wanted), len(row)) for row in rows), default=(0, 0))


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
