"""Write cells as they were typed, with columns of results beside them, as CSV or xlsx."""

import datetime
import gzip
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any, Protocol

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl.cell import WriteOnlyCell

from kriglet.app.tables.formats.source import SheetCell
from kriglet.encoding.text.numbers import NUMBER
from kriglet.runtime.files import PathLike, atomic_write

_FORMULA = r"^(?:\s*[=+\-@]\s*\S|[\t\r])"
_HARMLESS = rf"^\s*(?:{NUMBER.pattern}\s*%?|-+)\s*$"
_XLSX_ROWS, _XLSX_CHARACTERS = 1_048_576, 32_767
# XML cannot hold these, so a workbook spells them as _x001B_, and escapes that spelling too.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_TERMINAL_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Write(Protocol):
    def __call__(self, chunk: pd.DataFrame, originals: Sequence[Sequence[str]] = (), /) -> None:
        """Write columns of text and of numbers. `originals` are each row's first cells, as read."""


@contextmanager
def open_writer(
    path: PathLike | None, header: list[str], inputs: Iterable[PathLike] = ()
) -> Iterator[Write]:
    """Write a table in the format that `path` names, or as CSV to standard output."""
    name = "" if path is None else Path(path).name.lower()
    if name.endswith((".xls", ".ods", ".parquet", ".json")):
        raise ValueError(f"cannot write {path}: the formats are .csv, .tsv, .csv.gz and .xlsx")
    with ExitStack() as stack:
        stream: Any
        if path is None:
            stream = sys.stdout.buffer
        else:
            stream = stack.enter_context(atomic_write(path, inputs=inputs))
        if name.endswith(".gz"):
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        if name.endswith(".xlsx"):
            yield stack.enter_context(_workbook(stream, header))
        else:
            tabs = name.removesuffix(".gz").endswith(".tsv")
            yield _Delimited(stream, header, "\t" if tabs else ",")


class _Delimited:
    """The header goes out with the first rows, so that an early error leaves no output."""

    def __init__(self, stream: IO[bytes], header: list[str], delimiter: str) -> None:
        self.stream, self.delimiter = stream, delimiter
        self.pending = [delimiter.join(_fields(pa.array(header)).to_pylist())]

    def __call__(self, chunk: pd.DataFrame, originals: Sequence[Sequence[str]] = ()) -> None:
        columns = [_fields(pa.array(cells)) for _, cells in chunk.items()]
        lines = pc.binary_join_element_wise(*columns, self.delimiter).to_pylist()
        text = "\n".join([*self.pending, *lines, ""])
        if self.stream.isatty():
            text = _TERMINAL_CONTROLS.sub("\ufffd", text)
        unwritten = memoryview(text.encode())
        while unwritten:  # an unbuffered standard output may take only a part
            unwritten = unwritten[self.stream.write(unwritten) :]
        self.pending = []


def _fields(cells: pa.Array) -> pa.Array:
    """A column as it stands in delimited text."""
    text = cells.cast(pa.string()).fill_null("")
    if pa.types.is_floating(cells.type):
        return text
    # An apostrophe keeps a spreadsheet from running text as a formula.
    risky = pc.and_not(*(pc.match_substring_regex(text, each) for each in (_FORMULA, _HARMLESS)))
    text = pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)
    # A spreadsheet set up for semicolons would start a new cell, unguarded, at a bare one.
    special = pc.match_substring_regex(text, '[",;\t\r\n]')
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(special, quoted, text)


@contextmanager
def _workbook(stream: IO[bytes], header: list[str]) -> Iterator[Write]:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Predictions")
    sheet.freeze_panes = "A2"
    rows = 1

    def write(chunk: pd.DataFrame, originals: Sequence[Sequence[str]] = ()) -> None:
        nonlocal rows
        rows += len(chunk)
        if rows > _XLSX_ROWS:
            raise ValueError(f"a sheet holds at most {_XLSX_ROWS:,} rows; write CSV instead")
        for row, first in zip_longest(chunk.itertuples(index=False), originals, fillvalue=()):
            sheet.append([_sheet_value(sheet, cell) for cell in (*first, *row[len(first) :])])

    try:
        sheet.append([_sheet_text(sheet, name) for name in header])
        yield write
    except BaseException:
        sheet.close()
        raise
    book.save(stream)


def _sheet_value(sheet: Any, cell: str | float) -> Any:
    """A number or a date if a spreadsheet would show it as it was typed, otherwise text."""
    if isinstance(cell, SheetCell):
        return _sheet_copy(sheet, cell)
    if not isinstance(cell, str):
        return cell if math.isfinite(cell) else str(cell)
    if match := re.fullmatch(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?", cell):
        if len(cell.replace(".", "").lstrip("-0")) <= 15 and cell != "-0":
            number = WriteOnlyCell(sheet, float(cell) if match[1] else int(cell))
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
        copy = WriteOnlyCell(sheet, repr(cell.value))  # openpyxl would round to 16 digits
        copy.data_type = "n"
    else:
        copy = WriteOnlyCell(sheet, cell.value)
    copy.number_format = cell.number_format or copy.number_format
    return copy


def _sheet_text(sheet: Any, text: str) -> Any:
    text = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(text) > _XLSX_CHARACTERS:
        raise ValueError(f"a sheet's cell holds at most {_XLSX_CHARACTERS:,} characters; write CSV")
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # never a formula or an error code
    return cell
