"""A sheet reads the same from xlsx, xls and ods, each written by a library of its own."""

import datetime
import io

import pytest
import xlsxwriter
import xlwt
from odf import opendocument, table, text

from kriglet.app.tables.cells import open_cells
from kriglet.app.tables.options import ReadOptions

DAY, NOON = datetime.datetime(2024, 1, 31), datetime.time(9, 30)
FORMATS = {"share": "0%", "day": "yyyy-mm-dd", "time": "hh:mm:ss", "code": "000"}
NAMES = ["plot", "share", "day", "time", "code", "wet", "y"]
# The first column is merged over these rows. The second row and the last column are hidden.
ROWS = [[0.3, DAY, NOON, 7, True, 1.25], [0.125, DAY, NOON, 12, False, 2]]


def as_xlsx():
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, NAMES)
        sheet.merge_range(1, 0, 2, 0, "north  end")
        for row, values in enumerate(ROWS, start=1):
            for column, value in enumerate(values, start=1):
                shown = book.add_format({"num_format": FORMATS.get(NAMES[column], "General")})
                sheet.write(row, column, value, shown)
        sheet.set_row(2, options={"hidden": True})
        sheet.set_column(6, 16383, options={"hidden": True})
    return saved.getvalue()


def as_xls():
    saved, book = io.BytesIO(), xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for column, name in enumerate(NAMES):
        sheet.write(0, column, name)
    sheet.write_merge(1, 2, 0, 0, "north  end")
    for row, values in enumerate(ROWS, start=1):
        for column, value in enumerate(values, start=1):
            shown = xlwt.easyxf(num_format_str=FORMATS.get(NAMES[column], "General"))
            sheet.write(row, column, value, shown)
    sheet.row(2).hidden = sheet.col(6).hidden = True
    book.save(saved)
    return saved.getvalue()


def ods_cell(*shown, **attributes):
    cell, paragraph = table.TableCell(**attributes), text.P()
    for part in shown:
        paragraph.addText(part) if isinstance(part, str) else paragraph.addElement(part)
    if shown:
        cell.addElement(paragraph)
    return cell


def ods_of(*rows, columns=()):
    saved, book, sheet = io.BytesIO(), opendocument.OpenDocumentSpreadsheet(), table.Table(name="S")
    for column in columns:
        sheet.addElement(table.TableColumn(**column))
    for cells, attributes in rows:
        sheet.addElement(row := table.TableRow(**attributes))
        for cell in cells:
            row.addElement(cell)
    book.spreadsheet.addElement(sheet)
    book.write(saved)
    return saved.getvalue()


def as_ods():
    def cells(share, day, _, code, wet, y):
        return [
            ods_cell(f"{share:.0%}", valuetype="percentage", value=share),
            ods_cell("31/01/24", valuetype="date", datevalue=day.date().isoformat()),
            ods_cell("09:30", valuetype="time", timevalue="PT09H30M00S"),
            ods_cell(f"{code:03}", valuetype="float", value=code),
            ods_cell("WAHR", valuetype="boolean", booleanvalue=wet),
            ods_cell("1", valuetype="float", value=y),
            ods_cell(numbercolumnsrepeated=16377),
        ]

    merged = ods_cell("north ", text.S(), "end", valuetype="string", numberrowsspanned=2)
    return ods_of(
        ([ods_cell(name, valuetype="string") for name in NAMES], {}),
        ([merged, *cells(*ROWS[0])], {}),
        ([table.CoveredTableCell(), *cells(*ROWS[1])], {"visibility": "filter"}),
        ([ods_cell(numbercolumnsrepeated=16384)], {"numberrowsrepeated": 1048573}),
        columns=[{"numbercolumnsrepeated": 6}, {"visibility": "collapse"}],
    )


@pytest.mark.parametrize("saved", [as_xlsx, as_xls, as_ods])
def test_the_three_formats_agree(tmp_path, saved):
    (tmp_path / "book").write_bytes(saved())
    with open_cells(tmp_path / "book", ReadOptions(), ["y"]) as cells:
        assert cells.whole().to_numpy().tolist() == [
            ["north  end", "30%", "2024-01-31", "09:30:00", "007", "TRUE", "1.25"],
            ["north  end", "12.5%", "2024-01-31", "09:30:00", "012", "FALSE", "2"],
        ]
    assert cells.notes == [
        "Read the sheet's hidden rows too, at line 3.",
        "Read the sheet's hidden columns too: 'G'.",
    ]


def with_formulas(*values):
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "area", "y"])
        for row, value in enumerate(values, start=1):
            sheet.write_row(row, 0, [row / 2, None, row % 3])
            sheet.write_formula(row, 1, f"=A{row + 1}^2", value=value)
    return saved.getvalue()


def test_the_zeros_that_stand_for_formulas_are_not_data(read):
    with pytest.raises(ValueError, match="line 2, column 'area', holds a formula with no saved"):
        read(with_formulas(0, 0, 0))
    assert list(read(with_formulas(0, 0, 0), drop=("area",)).X) == ["x"]
    assert read(with_formulas(0, 1, 4)).X["area"].tolist() == [0, 1, 4]


def test_a_formula_in_ods_needs_a_value_and_its_error_is_a_blank(read):
    def book(last):
        numbers = [[ods_cell("1", valuetype="float", value=n) for _ in "xy"] for n in (1, 2, 3)]
        numbers[-1][0] = last
        return ods_of(([ods_cell("x"), ods_cell("y")], {}), *((row, {}) for row in numbers))

    with pytest.raises(ValueError, match="line 4, column 'x', holds a formula with no saved"):
        read(book(ods_cell(formula="of:=1+1")))
    failed = ods_cell("Err:502", formula="of:=SQRT(-1)", valuetype="float", value=0)
    assert read(book(failed)).X["x"].isna().tolist() == [False, False, True]


def test_newer_errors_are_blanks_too(read):
    assert read("x,y\n1,1\n#SPILL!,2\n#CALC!,3\n4,4\n").X["x"].isna().sum() == 2


@pytest.mark.parametrize("far", [None, "a note"])
def test_only_cells_that_hold_something_count(read, far):
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        for row in range(31):
            sheet.write_row(row, 0, [row / 4, row % 7] if row else ["x", "y"])
            sheet.write(row, 16383, far, bold)
    if far:
        with pytest.raises(ValueError, match="line 1 has more than 2,000 columns"):
            read(saved.getvalue())
    else:
        assert read(saved.getvalue()).reading.names == ["x", "y"]
