"""Excel workbooks since 2007. No other module reads openpyxl's private names."""

import re
import zipfile
from collections.abc import Iterator
from functools import cache, partial
from typing import IO, Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import coordinate_to_tuple, range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser

from kriglet.app.tables.formats.sheets import Marks, Sheet, SparseRow, sheet_cell
from kriglet.app.tables.limits import LIMITS

# openpyxl tells of none of these while it streams a sheet's values.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(rb'<c r="([A-Z]+\d+)"([^>]*)><f[^>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')
_HIDDEN = re.compile(rb'<(row|col) ([^>]*hidden="(?:1|true)"[^>]*)>')
_ATTRIBUTE = re.compile(rb'(\w+)="(\d+)"')
_TO_RECALCULATE = re.compile(rb'fullCalcOnLoad="(?:1|true)"')


def xlsx_sheets(content: IO[bytes]) -> dict[str, Sheet]:
    archive = zipfile.ZipFile(content)
    return {
        each.title: Sheet(
            each.sheet_state == "visible", partial(_rows, each), partial(_marks, archive, each)
        )
        for each in openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets
    }


def _rows(sheet: Any) -> Iterator[SparseRow]:
    """openpyxl's own rows are as wide as their last formatted cell, so this takes its parser's."""
    book = sheet.parent

    @cache
    def number_format(style: int) -> str:
        return ReadOnlyCell(sheet, 1, 1, None, style_id=style).number_format

    def text(cell: dict[str, Any]) -> str:
        value = unescape(cell["value"]) if isinstance(cell["value"], str) else cell["value"]
        return sheet_cell(value, number_format(cell["style_id"]), cell["data_type"])

    with sheet._get_source() as xml:
        formats = book._date_formats, book._timedelta_formats
        parser = WorkSheetParser(xml, sheet._shared_strings, True, book.epoch, *formats)
        for number, cells in parser.parse():
            yield number, {c["column"]: text(c) for c in cells if c["value"] not in (None, "")}


def _marks(archive: zipfile.ZipFile, sheet: Any) -> Marks:
    xml, marks = archive.read(sheet._worksheet_path), Marks()
    for span in _MERGED.findall(xml):
        left, top, _, bottom = range_boundaries(span.decode())
        assert left and top and bottom
        marks.merges[top, left] = bottom
    for tag, text in _HIDDEN.findall(xml):
        at = {name: int(value) for name, value in _ATTRIBUTE.findall(text)}
        if tag == b"col":
            marks.hidden_columns.update(range(at[b"min"], min(at[b"max"], LIMITS["columns"]) + 1))
        elif b"r" in at:
            marks.hidden_rows.add(at[b"r"])

    # XlsxWriter saves 0 for every formula, and asks for the workbook to be recalculated.
    is_stale = _TO_RECALCULATE.search(archive.read("xl/workbook.xml"))
    zeros, computed = [], set()
    for name, attributes, saved in _FORMULA.findall(xml):
        row, column = coordinate_to_tuple(name.decode())
        if saved == b"0":
            zeros.append((row, column))
        elif saved or b't="str"' in attributes:
            computed.add(column)
        else:
            marks.unsaved.append((row, column))
    if is_stale:
        marks.unsaved += [(row, column) for row, column in zeros if column not in computed]
    return marks
