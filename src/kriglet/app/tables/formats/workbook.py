"""Workbooks. Those in xlsx are read with their number formats, which only openpyxl gives."""

import datetime
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.utils import coordinate_to_tuple, range_boundaries
from openpyxl.utils.escape import unescape
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from kriglet.app.tables.formats.source import SAMPLE_ROWS, Row, SheetCell, Source
from kriglet.app.tables.limits import check_limit
from kriglet.app.tables.names import find_name, listing, name_key

# openpyxl tells of neither while it streams a sheet's values.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNSAVED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
# calamine does not say which cells of an OpenDocument workbook are merged.
_SPANS_ROWS = re.compile(rb'number-rows-spanned="(?!1")')
_NOT_FILLED = (
    "The workbook has cells merged over several rows. In ods only the first of those rows gets the "
    "value, and the rest are blank; if that matters, save the workbook as xlsx."
)
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')

# A merged range's column, and its first and last row, all counted from 1.
Merge = tuple[int, int, int]


@dataclass(frozen=True)
class _Sheet:
    """`marks` gives the merged ranges, and the row and column of each formula with no value."""

    is_visible: bool
    rows: Callable[[], Iterable[list[str]]]
    marks: Callable[[], tuple[list[Merge], list[tuple[int, int]]]]


def open_workbook(content: IO[bytes], sheet: str | None, expected: Collection[str]) -> Source:
    """The rows of the named sheet, or else of the one whose header has the `expected` names."""
    entries = []
    if zipfile.is_zipfile(content):
        with _damage_explained():
            entries = zipfile.ZipFile(content).infolist()
    check_limit("bytes", sum(entry.file_size for entry in entries), "the unpacked workbook")
    is_xlsx = any(entry.filename == "xl/workbook.xml" for entry in entries)
    is_open = any(entry.filename == "content.xml" for entry in entries)
    content.seek(0)
    with _damage_explained(), warnings.catch_warnings(action="ignore"):
        sheets = _xlsx_sheets(content) if is_xlsx else _other_sheets(content, not is_open)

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
        merges, unsaved = sheets[sheet].marks()
        if is_open and _SPANS_ROWS.search(zipfile.ZipFile(content).read("content.xml")):
            notes.append(_NOT_FILLED)
    description = f"the sheet {sheet!r} of {'an OpenDocument' if is_open else 'an Excel'} workbook"
    rows = _rows(sheets[sheet], merges)
    return Source(rows, description, omits_blanks=True, notes=notes, unsaved=unsaved)


def _xlsx_sheets(content: IO[bytes]) -> dict[str, _Sheet]:
    def rows(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # some programs record a size that would cut the table short
        for row in sheet.iter_rows():
            yield [_cell(cell.value, cell.number_format, cell.data_type) for cell in row]

    def marks(sheet: Any) -> tuple[list[Merge], list[tuple[int, int]]]:
        xml = zipfile.ZipFile(content).read(sheet._worksheet_path)
        ranges: list[Any] = [range_boundaries(each.decode()) for each in _MERGED.findall(xml)]
        unsaved = [coordinate_to_tuple(each.decode()) for each in _UNSAVED.findall(xml)]
        return [(left, top, bottom) for left, top, _, bottom in ranges], unsaved

    return {
        each.title: _Sheet(each.sheet_state == "visible", partial(rows, each), partial(marks, each))
        for each in openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets
    }


def _other_sheets(content: IO[bytes], tells_merges: bool) -> dict[str, _Sheet]:
    book = CalamineWorkbook.from_filelike(content)

    def rows(name: str) -> Iterator[list[str]]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        return ([_cell(value) for value in row] for row in sheet.to_python(skip_empty_area=False))

    def marks(name: str) -> tuple[list[Merge], list[tuple[int, int]]]:
        ranges = []
        if tells_merges:
            ranges = book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges
        return [(left + 1, top + 1, bottom + 1) for (top, left), (bottom, _) in ranges], []

    return {
        each.name: _Sheet(
            each.visible == SheetVisibleEnum.Visible,
            partial(rows, each.name),
            partial(marks, each.name),
        )
        for each in book.sheets_metadata
    }


def _merit(sheet: _Sheet, expected: Collection[str]) -> tuple[int, int]:
    """How many expected names the sheet's likeliest header has, and how many names in all."""
    wanted = set(map(name_key, expected))
    rows = (set(map(name_key, cells)) - {""} for _, cells in islice(_rows(sheet), SAMPLE_ROWS))
    return max(((len(row & wanted), len(row)) for row in rows), default=(0, 0))


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise ValueError(
            f"the file is not a workbook, or is damaged or protected by a password ({error})"
        ) from error


def _rows(sheet: _Sheet, merges: Iterable[Merge] = ()) -> Iterator[Row]:
    """The sheet's rows, with a merged cell's value in each row that it spans."""
    starting = defaultdict(list)
    for column, top, bottom in merges:
        starting[top].append((column - 1, bottom))
    held: dict[int, tuple[str, int]] = {}
    with _damage_explained():
        for number, cells in enumerate(sheet.rows(), start=1):
            held = {column: each for column, each in held.items() if number <= each[1]}
            for column, (cell, _) in held.items() if any(cells) else ():
                cells += [""] * (column + 1 - len(cells))
                cells[column] = cell
            held |= {c: (cells[c], end) for c, end in starting.get(number, ()) if c < len(cells)}
            yield number, cells


def _cell(value: Any, number_format: str | None = None, data_type: str = "") -> str:
    if value is None or value == "":
        return ""
    cell = SheetCell(_text(value, number_format or "General"))
    cell.value, cell.number_format, cell.data_type = value, number_format, data_type
    return cell


def _text(value: Any, number_format: str) -> str:
    match value:
        case str():
            return unescape(value)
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
            clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
            return clock.removesuffix(".000")
    return str(value)
