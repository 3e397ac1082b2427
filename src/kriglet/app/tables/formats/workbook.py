"""A workbook's sheet as rows of text, whichever format holds it."""

import warnings
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO

from openpyxl.utils import get_column_letter

from kriglet.app.phrases import listing
from kriglet.app.tables.formats.ods import ods_sheets
from kriglet.app.tables.formats.sheets import Marks, Sheet, SparseRow
from kriglet.app.tables.formats.source import SAMPLE_ROWS, Row, Source
from kriglet.app.tables.formats.xls import xls_sheets
from kriglet.app.tables.formats.xlsx import xlsx_sheets
from kriglet.app.tables.limits import LimitError, check_limit
from kriglet.app.tables.names import find_name, name_key


def open_workbook(content: IO[bytes], sheet: str | None, expected: Collection[str]) -> Source:
    """The rows of the named sheet, or else of the one whose header has the `expected` names."""
    with _damage_explained(), warnings.catch_warnings(action="ignore"):
        maker, sheets = _sheets(content)
    notes = []
    if sheet is None:
        merits = {name: _merit(each, expected) for name, each in sheets.items() if each.is_visible}
        filled = [title for title, merit in merits.items() if any(merit)]
        if not filled:
            raise ValueError("the workbook is empty")
        sheet = max(filled, key=merits.__getitem__)
        if others := [title for title in filled if title != sheet]:
            notes.append(f"Read the sheet {sheet!r}; --sheet chooses another: {listing(others)}.")
    sheet = find_name(sheet, list(sheets), "--sheet", "sheet")
    with _damage_explained():
        marks = sheets[sheet].marks()
    rows = _rows(sheets[sheet], marks, notes)
    description = f"the sheet {sheet!r} of {maker} workbook"
    return Source(rows, description, omits_blanks=True, notes=notes, unsaved=marks.unsaved)


def _sheets(content: IO[bytes]) -> tuple[str, dict[str, Sheet]]:
    is_zipped = content.read(2) == b"PK"
    content.seek(0)
    if not is_zipped:
        return "an Excel", xls_sheets(content)
    archive = zipfile.ZipFile(content)
    check_limit(
        "bytes", sum(each.file_size for each in archive.infolist()), "the unpacked workbook"
    )
    if "content.xml" in archive.namelist():
        return "an OpenDocument", ods_sheets(content)
    return "an Excel", xlsx_sheets(content)


def _merit(sheet: Sheet, expected: Collection[str]) -> tuple[int, int]:
    """How many expected names the sheet's likeliest header has, and how many names in all."""
    wanted, first = set(map(name_key, expected)), islice(_filled(sheet), SAMPLE_ROWS)
    rows = (set(map(name_key, cells.values())) - {""} for _, cells in first)
    return max(((len(row & wanted), len(row)) for row in rows), default=(0, 0))


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except LimitError:
        raise
    except Exception as error:  # the libraries pass on whatever their zip and XML readers raise
        raise ValueError(
            "the file is not an xlsx, xls or ods workbook, or is damaged or protected by a "
            f"password ({error})"
        ) from error


def _filled(sheet: Sheet) -> Iterator[SparseRow]:
    with _damage_explained():
        yield from (row for row in sheet.rows() if row[1])


def _rows(sheet: Sheet, marks: Marks, notes: list[str]) -> Iterator[Row]:
    """The rows, with a merged cell's value in each that it spans, and no formula's placeholder."""
    unsaved = defaultdict(set)
    for row, column in marks.unsaved:
        unsaved[row].add(column)
    spanning: dict[int, tuple[str, int]] = {}
    lines, columns = [], set()
    for number, own in _filled(sheet):
        spanning = {column: each for column, each in spanning.items() if number <= each[1]}
        spanning |= {
            c: (own[c], marks.merges[number, c]) for c in own if (number, c) in marks.merges
        }
        cells = own | {column: cell for column, (cell, _) in spanning.items()}
        cells |= dict.fromkeys(unsaved.get(number, ()), "")
        check_limit("columns", last := max(cells), f"line {number}", "clear its farthest cells")
        dense = [""] * last
        for column, cell in cells.items():
            dense[column - 1] = cell
        yield number, dense
        if number in marks.hidden_rows:
            lines.append(number)
        columns |= marks.hidden_columns.intersection(own)
    if lines:
        notes.append(f"Read the sheet's hidden rows too, at line {listing(lines)}.")
    if columns:
        letters = listing(map(get_column_letter, sorted(columns)))
        notes.append(f"Read the sheet's hidden columns too: {letters}.")
