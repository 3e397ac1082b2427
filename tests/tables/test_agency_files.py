"""Made-up tables in the forms that agencies, laboratories and finance offices publish."""

import numpy as np
import pandas as pd
import pytest

from kriglet.app.tables.options import ReadOptions

NAN = np.nan


def lines(*parts):
    return "\n".join(line for part in parts for line in ([part] if isinstance(part, str) else part))


def test_station_record_with_a_legend_units_flags_and_provisional_rows(read):
    content = lines(
        "Harbour Point (north pier)",
        'Location: 315200E 791400N, Lat 57.0 Lon -3.4, 12 metres, with a 5" gauge',
        "An estimate of rain is marked with a * after the value, and a gap by  ---.",
        "",
        "Hours of sun from the automatic sensor are marked with a #, otherwise not.",
        "   yyyy  mm   tmax    rain     sun",
        "              degC      mm   hours",
        "   2001   1    ---    50.5     ---",
        "   2001   2    7.5*   61.0     ---",
        (
            f"   2001  {month:2}   {month + 5}.0    {month}0.5   1{month}0.0#"
            for month in range(3, 9)
        ),
        "   2001   9   12.0    70.0*   90.5#  Provisional",
        "   2001  10    9.0    80.0     ---   Provisional",
        "Site closed",
    )
    data = read(content, "rain")
    assert data.y.tolist() == [50.5, 61, 30.5, 40.5, 50.5, 60.5, 70.5, 80.5, 70, 80]
    np.testing.assert_array_equal(data.X["tmax"].iloc[[0, 1, -1]], [NAN, 7.5, 9])
    np.testing.assert_array_equal(data.X["sun"].iloc[-3:], [180, 90.5, NAN])
    assert any("'Provisional'" in note for note in data.reading.notes)


def test_a_trailing_word_inside_the_block_is_a_ragged_row(read):
    with pytest.raises(ValueError, match="line 3 has 3 cells"):
        read("x,y\n1,2\n3,4,oops\n5,6\n")
    with pytest.raises(ValueError, match="line 4 has 3 cells"):
        read("y,name\n1,Ann\n2,Bob\n3,Smith,John\n")


@pytest.mark.parametrize("last", ["4,5", "\n4,5", "\nc,4", "d"])
def test_a_short_last_row_is_no_remark(read, last):
    with pytest.raises(ValueError, match="but the table has 3 columns"):
        read("site,x,y\na,1,2\nb,3,4\nc,5,6\n" + last)


BUOY = lines(
    "#YY  MM DD hh WDIR WSPD  WVHT   PRES TIDE",
    "#yr  mo dy hr degT  m/s     m    hPa   ft",
    (
        f"2024 01 {i % 3 + 1:02} {i % 7:02} {i * 11 + 11} {i % 9}.5 1.{i % 8}0 10{i:02}.5 MM"
        for i in range(24)
    ),
    "2024 01 04 00 999 99.0 99.00 1011.0 MM",
    "2024 01 04 01 999 99.0 1.50 MM MM",
    "2024 01 04 02 120 3.0 99.00 1012.0 MM",
)


def test_buoy_file_names_its_columns_in_a_comment_and_has_a_code_for_each(read):
    advice = (
        "--missing 999 --missing WSPD=99 --missing WVHT=99;.* --not-missing 999 --not-missing 99"
    )
    with pytest.raises(ValueError, match=advice):
        read(BUOY, "WVHT")
    data = read(BUOY, "WVHT", ReadOptions(missing=("999", "WSPD=99", "wvht=99")))
    assert list(data.X) == ["YY", "MM", "DD", "hh", "WDIR", "WSPD", "PRES"]
    assert len(data) == 25
    assert data.X.iloc[-1][["WDIR", "WSPD", "PRES"]].isna().all()
    assert 99 in data.X["WDIR"].tolist()
    notes = read(BUOY, "WVHT", ReadOptions(missing=("99", "999"))).reading.notes
    assert any(note.startswith("Read 99 as blank in 'WDIR' too") for note in notes)
    assert read(BUOY, "WVHT", ReadOptions(not_missing=("99", "999"))).y.max() == 99


GAS = lines(
    (f'# Line {i} of the terms of use, which say "the monthly average' for i in range(250)),
    "#            decimal     monthly",
    "#             date       average  mean",
    (f" 1990 {i:3}   1990.{i:02}5   35{i % 4}.25" for i in range(1, 13)),
)


@pytest.mark.parametrize("header", [None, False])
def test_comments_that_do_not_name_each_column_are_no_header(read, header):
    data = read(GAS, "column4", ReadOptions(header=header))
    assert data.y.tolist() == [350.25 + i % 4 for i in range(1, 13)]
    with pytest.raises(ValueError, match="date average mean', but it has 3 names for 4 columns"):
        read(GAS, "average")


def test_river_gauge_with_types_and_comments_between_sites(read):
    content = lines(
        "# Made-up discharge\n#\tTS\tflow\n#",
        "agency\tsite\tdatetime\tflow\tflow_cd",
        "5s\t15s\t20d\t14n\t10s",
        (f"XX\t01480000\t2020-01-{day:02}\t{day}0\tA" for day in range(1, 9)),
        "# The next site",
        "XX\t01480001\t2020-01-09\tIce\tP",
        "XX\t01480001\t2020-01-10\t5\tA:e",
    )
    with pytest.raises(ValueError, match=r"line 15.*'Ice'.*--missing"):
        read(content, "flow")
    data = read(content, "flow", ReadOptions(missing=("ice",)))
    assert data.y.tolist() == [*range(10, 90, 10), 5]


def test_solar_export_with_compact_stamps_between_two_legends(read):
    content = lines(
        "Latitude (degrees):\t45.000\nDatabase:\tMADE-UP2\n\n\nSlope: 30 deg. \nmonth,year\n1,2007",
        "time,P,G(i),T2m",
        (f"20180101:{hour:02}10,{hour}.5,{hour % 5}.0,3.{hour}" for hour in range(12)),
        "\nP: power (W)\nG(i): irradiance, on the plane (W/m2)\n\n\nMade up (c) Nobody, 2001-2024",
    )
    data = read(content, "P")
    assert len(data) == 12
    assert data.X["time"].iloc[-1] == pd.Timestamp("2018-01-01 11:10")


def test_sensor_log_with_dotted_times_and_a_code_in_two_spellings(read):
    content = lines(
        "Date;Time;CO;NOx;T;;",
        (f"{10 + i}/03/2004;{i:02}.00.00;2,{i};{i * 90 + 2};1{i % 5},6;;" for i in range(12)),
        "23/03/2004;18.00.00;-200,0;-200;13,0;;\n24/03/2004;19.00.00;-200;-200;12,0;;",
        ";;;;;;\n;;;;;;",
    )
    with pytest.raises(ValueError, match=r"-200 in 'CO', 'NOx'.* --missing -200;"):
        read(content, "T")
    data = read(content, "T", ReadOptions(missing=("-200",)))
    assert data.X["Time"].tolist() == [*range(12), 18, 19]
    assert data.X[["CO", "NOx"]].isna().sum().tolist() == [2, 2]


def test_ledger(read):
    amounts = ['" $1,618.50 "', " $-   ", '" $(4,533.75)"', '"($350.00)"', '" $5,29,550.00 "']
    data = read(lines(" Band , Profit ", (f" Low ,{amount}" for amount in amounts)), "Profit")
    assert data.y.tolist() == [1618.5, 0, -4533.75, -350, 529550]


def results(*cells):
    return lines("depth,y", (f"{depth},{cell}" for depth, cell in enumerate(cells)))


def test_results_below_a_limit_of_detection(read):
    data = read(results("ND<2", "ND (<0.5)", "< 1", "0.2 U", "3.5 J", "7"))
    assert data.y.tolist() == [2, 0.5, 1, 0.2, 3.5, 7]
    assert data.side.tolist() == [-1, -1, -1, -1, 0, 0]
    assert read(results("ND", "<2", "5", "<LOD")).y.tolist() == [2, 2, 5, 2]


def test_not_detected_needs_one_limit(read):
    content = results("ND", "<2", "<1", "5", "n.d.")
    with pytest.raises(ValueError, match=r"line 2.*--censor-low") as error:
        read(content)
    assert "--missing" not in str(error.value)
    data = read(content, censor_low=0.5)
    assert (data.y.tolist(), data.side.tolist()) == ([0.5, 2, 1, 5, 0.5], [-1, -1, -1, 0, -1])


@pytest.mark.parametrize("labels", [["#1", "#2", "#1"], ["#N/A", "a", "#ff0000"]])
def test_a_cell_may_start_with_a_hash(read, labels):
    assert read(lines("#,y", (f"{x},{i}" for i, x in enumerate(labels)))).y.tolist() == [0, 1, 2]


def test_a_typo_in_the_first_row_is_no_row_of_units(read):
    with pytest.raises(ValueError, match=r"line 2.*'abc'"):
        read("x,y\n1,abc\n2,3\n3,4\n4,5\n")


def test_a_legend_may_hold_numbers(read):
    assert len(read("x,y\n1,2\n2,3\n3,4\n4,5\n5,6\n\nNotes:\n\n2020,is provisional\n")) == 5
