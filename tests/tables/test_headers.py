"""A name stands over its own column, or reading stops and shows why."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from kriglet.app.tables.cells import open_cells
from kriglet.app.tables.columns import ColumnReader
from kriglet.app.tables.names import find_name
from kriglet.app.tables.options import ReadOptions

A, B, Y = [1.5, 2.5, 4.5, 3.5, 6.5], [20.5, 21.5, 23.5, 22.5, 24.5], [7.25, 8.25, 9.25, 6.25, 5.25]


def rows(form):
    return "".join(form.format(n=n + 1, a=A[n], b=B[n], y=Y[n]) + "\n" for n in range(5))


LAYOUTS = {
    "numbered": "#,a,b,y,notes\n" + rows("{n},{a},{b},{y},"),
    "numbered, with the notes unwritten": "#,a,b,y,notes\n" + rows("{n},{a},{b},{y}"),
    "numbered, with spaces": "# a b y\n" + rows("{n} {a} {b} {y}"),
    "logger": '"Plot Title: y"\n"#","a","b","y","Stopped","End"\n' + rows("{n},{a},{b},{y}")
    + "6,,,,Logged,Logged\n",
    "comment mark and tabs": "#\ta\tb\ty\n" + rows("{a}\t{b}\t{y}"),
    "comment with a blank column": "# a,b,y,notes\n" + rows("{a},{b},{y},"),
    "a row without its note": "a,b,y,notes\n" + rows("{a},{b},{y},")[:-2],
    "sentence": "Readings of y\na y b\n" + rows("{a} {y} {b}"),
    "sentence with commas": "Yield, y, in tonnes\na,b,y\n" + rows("{a},{b},{y}"),
    "padded keys": "Response,y,\nSite,north,\na,b,y\n" + rows("{a},{b},{y}"),
    "keys below": "a,b,y\nUnit,m,kg\nCount,5,5\nSource,,\nIssued,May,May\nCode,B1,Y1\n"
    + rows("{a},{b},{y}"),
    "GSLIB": "Survey of y\n3\na\nb\ny\n" + rows("{a} {b} {y}"),
    "GeoEAS": "Survey\n3 5 1 1\na    near y\ny\tgrade\nb    m\n\n" + rows("  {a}  {y}  {b}"),
    "ARFF": "% made up\n@RELATION t\n@attribute a real\n@attribute 'b' real\n"
    "@attribute y numeric\n@data\n" + rows("{a},{b},{y}"),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_name_gets_its_own_column(read, layout):
    data = read(LAYOUTS[layout], use=("a", "b"))
    assert (data.X["a"].tolist(), data.X["b"].tolist(), data.y.tolist()) == (A, B, Y)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a y\n" + rows("{a} {b} {y}"), "line 1, 'a y', but it has 2 names for 3 columns"),
        ("wind speed y b\n" + rows("{a} {y} {b}"), "'wind speed y b', but it has 4 names for 3"),
        ("Depth, m,y,b\n" + rows("{a},{y},{b}"), "'Depth, m,y,b', but it has 4 names for 3"),
        ("Map of y\n" + rows("{a} {y} {b}"), "reads as a sentence"),
        ("Map of y\na y(ppm) b\n" + rows("{a} {y} {b}"), r"the columns are 'a', 'y\(ppm\)', 'b'"),
        ("Response,y,\na,b,z\n" + rows("{a},{b},{y}"), "the columns are 'a', 'b', 'z'"),
        ("y,metres\na,y\n" + rows("{a},{y}"), "may be line 1, 'y,metres', or line 2, 'a,y'"),
        ("#\ta\ty\tb\n" + rows("{n}\t{a}\t{y}"), "may mark a comment, or name the first column"),
        ("a,y,b,notes\n" + rows("{a},{y},{b},") + "1.5,22.5,\n", "line 7 has 3 cells"),
        ("a,y\n1,2\n3,4\na,b,y\n" + rows("{a},{b},{y}"), "two tables, under line 1, 'a,y'"),
        ("a,y,notes\n" + rows("{a},{y},dry") + "1.5,7", "line 7 has 2 cells"),
        ("#LAS\n~Version\nVERS. 2.0 :\n~A a y\n" + rows("{a} {y}"), "LAS well log.*CSV"),
        ("@relation t\n@attribute y string\n@data\nabc\n", "ARFF file cannot be read.*CSV"),
        ("site,2019-01,2019-02,2019-03\nA,1,2,3\nB,4,5,6\n", "--wide reads such a table"),
        ("Title,y\nUnit,%\n2019,1\n2019 Q1,2\n2019 Q2,3\n2019 JAN,4\n", "mixes years .*quarters"),
    ],
    ids=lambda value: value[:16],
)
def test_an_unsure_header_is_an_error_that_does_not_blame_the_delimiter(read, content, message):
    with pytest.raises(ValueError, match=message) as error:
        read(content)
    assert "--delimiter" not in str(error.value)


def test_keys_and_values_below_a_title_are_skipped(read):
    keys = ["Title,y", "CDID,AB12", "PreUnit,", "Unit,%", "Released,15-02-2022", "Notes,"]
    data = read("\n".join([*keys, *(f"2019 Q{n},{n}.5" for n in range(1, 5))]))
    assert data.y.tolist() == [1.5, 2.5, 3.5, 4.5]
    assert data.X["Title"].dt.month.tolist() == [1, 4, 7, 10]


def test_a_named_range_index_of_parquet_is_a_column(read):
    table = pd.DataFrame({"a": A, "y": Y}, pd.RangeIndex(1990, 2000, 2, name="year"))
    assert read(table.to_parquet()).X["year"].tolist() == [1990, 1992, 1994, 1996, 1998]
    assert list(read(table.rename_axis(None).to_parquet()).X) == ["a"]


NAMES = ["a", "b", "depth", "t", "m", "pH", "x1", "flow", "site", "Temp"]
PREAMBLES = [
    "Measurements of {0}",
    "{0}",
    "{0} {1} survey",
    "# {0} is the response, and {1} an input",
    "# {1} {0}",
    "Response{d}{0}",
    "{0}{d}metres",
    "Latitude{d}45.5",
    "Created{d}2024-01-31",
    "Yield, {0}, in tonnes",
    "",
]


def random_table(rng):
    """Every cell differs, so that a value under another name is noticed."""
    count, width = rng.choice([6, 15, 40]), rng.integers(2, 7)
    kinds = [
        lambda k: [f"{1000 * k + i}.{rng.integers(1, 99)}" for i in rng.permutation(count)],
        lambda k: [str(1000 * k + i) for i in range(count)],
        lambda k: [f"{2000 + k}-0{i % 9 + 1}-{i // 9 + 10}" for i in range(count)],
        lambda k: [f"lot{k}x{i}" for i in range(count)],
    ]
    names = rng.permutation([*rng.choice(NAMES, width - 1, replace=False), "y"]).tolist()
    table = {
        name: kinds[0 if name == "y" else rng.choice(4, p=[0.55, 0.15, 0.15, 0.15])](k)
        for k, name in enumerate(names, start=1)
    }
    if rng.random() < 0.3:
        table = {"#": [str(i + 1) for i in range(count)]} | table
    return table, count


def random_file(rng):
    """A table, and its text under a random preamble, delimiter and layout."""
    table, count = random_table(rng)
    delimiter = str(rng.choice([",", ";", "\t", "|", " ", "   "]))
    is_spaced = not delimiter.strip(" ")
    for name in ["notes", "event"][: rng.choice(3, p=[0.6, 0.3, 0.1])]:
        share = rng.choice([0, 0.2, 0.8])
        table[name] = [f"{name}{i}z" if rng.random() < share else "" for i in range(count)]
    lines = [delimiter.join(row) for row in (table, *zip(*table.values(), strict=True))]
    if rng.random() < 0.4:
        lines = [line.rstrip(delimiter) for line in lines]
    if rng.random() < 0.2:
        units = (str(rng.choice(["kg", "m", "degC", "y", "%"])) for _ in table)
        lines.insert(1, delimiter.join(units))
    elif "#" not in table and rng.random() < 0.2:
        lines[0] = str(rng.choice(["#", "# "])) + lines[0]
    above = [
        str(rng.choice(PREAMBLES)).format("y", rng.choice(NAMES), d=delimiter)
        for _ in range(rng.choice([0, 1, 2, 5]))
    ]
    if not is_spaced and rng.random() < 0.3:  # as a spreadsheet exports them
        above = [line + delimiter * (len(table) - 1 - line.count(delimiter)) for line in above]
    below = [[], ["", "Source: a survey of y"]][rng.integers(2)]
    return table, "\n".join([*above, *lines, *below, ""])


def cells_of(path):
    """Each column as typed, if there is a response of numbers."""
    with open_cells(path, ReadOptions(), ["y"]) as cells:
        find_name("y", cells.names, "--target")
        found = cells.whole()
        ColumnReader(cells, ReadOptions()).convert(found, {"y": "number"})
    return found.to_dict("list")


@pytest.mark.parametrize("seed", range(3))
def test_a_random_layout_gives_the_same_columns_or_a_clear_error(tmp_path, seed):
    rng, exact, trials = np.random.default_rng(seed), 0, 60
    for _ in range(trials):
        table, text = random_file(rng)
        (tmp_path / "table").write_text(text)
        try:
            found = cells_of(tmp_path / "table")
        except ValueError as error:
            assert re.search("line [0-9]|the columns are", str(error)), text
        else:
            assert all(found[name] == table[name] for name in found.keys() & table.keys()), text
            exact += found == table
    # The rest have blanks between spaces, or a title that would do as well for a header.
    assert exact > 0.6 * trials


WIDE = ReadOptions(wide=True)


@pytest.mark.parametrize(
    ("periods", "time", "first"),
    [
        (["2023-11", "2023-12", "2024-01"], "month", pd.Timestamp("2023-11")),
        (["Nov-23", "Dec-23", "Jan-24"], "month", pd.Timestamp("2023-11")),
        (["2023 Q4", "2024 Q1", "2024 Q2"], "quarter", pd.Timestamp("2023-10")),
        (["1/22/20", "1/23/20", "1/24/20"], "date", pd.Timestamp("2020-01-22")),
        (["2021", "2020", "2019"], "year", 2021),
        (["Jan", "Feb", "Mar"], "month", 1),
    ],
)
def test_a_column_for_each_period_is_a_panel(read, periods, time, first):
    content = f"Sales plan\n\nshop,{','.join(periods)},Total\nA,1,2,3,6\nB,4,,6,10\nTotal,5,2,9,16"
    data = read(content, "sales", WIDE)
    assert (list(data.X), data.reading.roles.time) == (["shop", time], time)
    assert (data.X["shop"].tolist(), data.y.tolist()) == (list("AAABB"), [1, 2, 3, 4, 6])
    assert data.X[time].iloc[[0, 3]].tolist() == [first, first]


def test_a_row_for_each_year_of_months_is_one_series(read):
    data = read("Year Jan Feb Mar\n1990 1.5 2.5 3.5\n1991 4.5 5.5 6.5\n", "y", WIDE)
    assert data.X["month"].dt.strftime("%y-%m").tolist()[2:4] == ["90-03", "91-01"]
    assert (list(data.X), data.y.tolist()) == (["month"], [1.5, 2.5, 3.5, 4.5, 5.5, 6.5])


def test_a_wide_workbook_may_have_dates_for_names(read):
    months, saved = pd.date_range("2024-01", periods=4, freq="MS"), io.BytesIO()
    pd.DataFrame([[1, 2, 3, 4], [5, 6, 7, 8]], pd.Index(["A", "B"], name="shop"), months).to_excel(
        saved
    )
    data = read(saved.getvalue(), "y", WIDE)
    assert (data.X["month"].tolist(), data.y.tolist()) == ([*months, *months], [*range(1, 9)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3,4\n", "three or more periods"),
        ("shop,Jan,Feb,Mar,Jan\nA,1,2,3,4\n", "more than one column is headed 'Jan'"),
        ("y,2019,2020,2021\nA,1,2,3\n", "has a column 'y' already"),
        ("s,2019,2020,2021\nA,1,2,3\nB,4,5x,6\n", r"line 3 \(under 2020\), column 'y', holds '5x'"),
    ],
)
def test_a_faulty_wide_table_is_refused(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, "y", WIDE)
