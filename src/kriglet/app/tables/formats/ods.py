"""OpenDocument spreadsheets. No library gives their percentages and merges in reasonable time."""

import datetime
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO
from xml.etree.ElementTree import Element, iterparse

import pandas as pd

from kriglet.app.tables.formats.sheets import Marks, Sheet, SparseRow, as_number, sheet_cell
from kriglet.app.tables.limits import LIMITS, check_line, check_shape

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text")
)
_SPACING = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}


def ods_sheets(content: IO[bytes]) -> dict[str, Sheet]:
    sheets, hidden_styles, table = {}, set(), _Table()
    with zipfile.ZipFile(content).open("content.xml") as xml:
        for _, element in iterparse(xml):
            if element.tag == f"{_TABLE}table-row":
                table.add_rows(element)
                element.clear()
            elif element.tag == f"{_TABLE}table-column":
                table.add_columns(element)
            elif element.tag == f"{_STYLE}style":
                if any(each.get(f"{_TABLE}display") == "false" for each in element):
                    hidden_styles.add(element.get(f"{_STYLE}name"))
            elif element.tag == f"{_TABLE}table":
                is_visible = element.get(f"{_TABLE}style-name") not in hidden_styles
                sheets[element.get(f"{_TABLE}name", "")] = table.as_sheet(is_visible)
                table = _Table()
    return sheets


@dataclass
class _Table:
    """A sheet as far as it has been read. A run of like rows or cells is stored as one."""

    runs: list[tuple[range, list[tuple[range, str]]]] = field(default_factory=list)
    marks: Marks = field(default_factory=Marks)
    height: int = 0
    width: int = 0

    def add_columns(self, element: Element) -> None:
        columns = _run(element, "columns", self.width)
        self.width += len(columns)
        if _is_hidden(element) and columns.start <= LIMITS["columns"]:
            self.marks.hidden_columns.update(columns[: LIMITS["columns"]])

    def add_rows(self, element: Element) -> None:
        rows, cells, width = _run(element, "rows", self.height), [], 0
        self.height += len(rows)
        for each in element:
            columns = _run(each, "columns", width)
            width += len(columns)
            if each.tag != f"{_TABLE}table-cell":  # covered by a merged one
                continue
            if cell := _cell(each):
                cells.append((columns, cell))
                if spanned := each.get(f"{_TABLE}number-rows-spanned"):
                    self.marks.merges[rows.start, columns.start] = rows.start + int(spanned) - 1
            elif each.get(f"{_TABLE}formula") and not (
                len(each) or each.get(f"{_OFFICE}value-type")
            ):
                self.marks.unsaved.append((rows.start, columns.start))
        if cells:
            self.runs.append((rows, cells))
            if _is_hidden(element):
                self.marks.hidden_rows.add(rows.start)

    def as_sheet(self, is_visible: bool) -> Sheet:
        return Sheet(is_visible, self._rows, lambda: self.marks)

    def _rows(self) -> Iterator[SparseRow]:
        widest = max((cells[-1][0].stop - 1 for _, cells in self.runs), default=0)
        check_shape(sum(len(rows) for rows, _ in self.runs), widest)
        for rows, cells in self.runs:
            filled = {column: cell for columns, cell in cells for column in columns}
            yield from ((row, filled) for row in rows)


def _run(element: Element, of: str, before: int) -> range:
    return range(before + 1, before + 1 + int(element.get(f"{_TABLE}number-{of}-repeated", 1)))


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"


def _cell(element: Element) -> str:
    shown = "\n".join(map(_text, element.findall(f"{_TEXT}p")))
    if element.get(f"{_TABLE}formula") and shown.startswith(("#", "Err:")):
        return sheet_cell(shown if shown.startswith("#") else "#VALUE!", data_type="e")
    match kind := element.get(f"{_OFFICE}value-type"):
        case "float" | "currency" | "percentage":
            number = as_number(float(element.attrib[f"{_OFFICE}value"]))
            digits = "0" * len(shown) if shown.isdecimal() and shown.startswith("0") else None
            return sheet_cell(number, "0.00%" if kind == "percentage" else digits)
        case "date":
            moment = datetime.datetime.fromisoformat(element.attrib[f"{_OFFICE}date-value"])
            return sheet_cell(moment)
        case "time":
            return sheet_cell(pd.Timedelta(element.attrib[f"{_OFFICE}time-value"]).to_pytimedelta())
        case "boolean":
            return sheet_cell(element.get(f"{_OFFICE}boolean-value") == "true")
    return sheet_cell(shown or element.get(f"{_OFFICE}string-value", ""))


def _text(element: Element) -> str:
    count = int(element.get(f"{_TEXT}c", 1))
    check_line(count)
    own = _SPACING.get(element.tag, "") * count + (element.text or "")
    return own + "".join(_text(each) + (each.tail or "") for each in element)
