"""Excel workbooks from before 2007."""

import io
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

import xlrd
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from kriglet.app.tables.formats.sheets import Marks, Sheet, SparseRow, as_number, sheet_cell


def xls_sheets(content: IO[bytes]) -> dict[str, Sheet]:
    book = xlrd.open_workbook(
        file_contents=content.read(), formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    return {
        each.name: Sheet(not each.visibility, partial(_rows, each), partial(_marks, each))
        for each in book.sheets()
    }


def _rows(sheet: Any) -> Iterator[SparseRow]:
    for row in range(sheet.nrows):
        filled = (column for column, value in enumerate(sheet.row_values(row)) if value != "")
        yield row + 1, {column + 1: _cell(sheet.cell(row, column), sheet.book) for column in filled}


def _cell(cell: Any, book: Any) -> str:
    known = book.format_map.get(book.xf_list[cell.xf_index].format_key)
    value, number_format = cell.value, known and known.format_str
    match cell.ctype:
        case xlrd.XL_CELL_ERROR:
            return sheet_cell(xlrd.error_text_from_code[value], data_type="e")
        case xlrd.XL_CELL_BOOLEAN:
            value = bool(value)
        case xlrd.XL_CELL_NUMBER:
            value = as_number(value)
        case xlrd.XL_CELL_DATE:
            epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH
            value = from_excel(value, epoch, is_timedelta_format(number_format))
    return sheet_cell(value, number_format)


def _marks(sheet: Any) -> Marks:
    return Marks(
        merges={(top + 1, left + 1): end for top, end, left, _ in sheet.merged_cells},
        hidden_rows={row + 1 for row, about in sheet.rowinfo_map.items() if about.hidden},
        hidden_columns={column + 1 for column, about in sheet.colinfo_map.items() if about.hidden},
    )
