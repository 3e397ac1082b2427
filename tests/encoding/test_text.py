"""Text in a data frame or an array is read as it is in a file."""

import numpy as np
import pandas as pd
import pytest

from kriglet.encoding.encoder import TableEncoder


def learned(cells):
    frame = pd.DataFrame({"x": cells}, index=[7] * len(cells))
    encoder = TableEncoder.learn(frame)
    return encoder.columns[0], encoder.encode(frame).ravel()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "987", None], [1234, 987, np.nan]),
        (["１２．５", "－３"], [12.5, -3]),
        (["US$ 1,200", "US$ 5", "(US$ 2)"], [1200, 5, -2]),
        (["1.200,50 EUR", "- EUR", "3,25-"], [1200.5, 0, -3.25]),
        (["12.3*", "4 E", "5#", "6 (p)", "***", "-----", "7"], [12.3, 4, 5, 6, np.nan, np.nan, 7]),
        (["14:30", "6:15 PM", "12:00 am", "18.45.00"], [14.5, 18.25, 0, 18.75]),
        (["59:30", "1:02:15"], [59.5, 62.25]),
        (["1 day, 2:00:00", "PT1H30M", "1h 5m", "0 days 00:00:07"], [93600, 5400, 3900, 7]),
        (["1h 30m", "45m", "2h", "3d"], [5400, 2700, 7200, 259200]),
        (["45m", "50m", "30m", "20m", "1h 5m"], [2700, 3000, 1800, 1200, 3900]),
        (["45m", "50m"], [45, 50]),
        ([1.234, "2", 3], [1.234, 2, 3]),
    ],
)
def test_numbers(cells, expected):
    np.testing.assert_array_equal(learned(cells)[1], expected)


@pytest.mark.parametrize(("cell", "seconds"), [("45m", 2700), ("2 h", 7200), ("9s", 9), ("60", 60)])
def test_a_later_duration_may_have_one_part(cell, seconds):
    encoder = TableEncoder.learn(pd.DataFrame({"x": ["1h 30m", "2h 5m"]}))
    assert encoder.encode(pd.DataFrame({"x": [cell]})).item() == seconds


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("01/31/2020", "2020-01-31"),
        ("Jan-15", "2015-01-01"),
        ("2019 Q2", "2019-04-01"),
        ("q4-2019", "2019-10-01"),
        ("2019M07", "2019-07-01"),
        ("20180102", "2018-01-02"),
        ("20180102:0310", "2018-01-02 03:10"),
        ("31/01/2020 24:00", "2020-02-01"),
        ("31/01/2020 18.30.00", "2020-01-31 18:30"),
        ("2020-01-01 10:00:00 UTC", "2020-01-01 10:00"),
        ("2020-01-01T10:00:00.5Z", "2020-01-01 10:00:00.5"),
        ("2020-01-01T10:00-0330", "2020-01-01 13:30"),
        ("1/31/2020 3:00 PM EST", "2020-01-31 20:00"),
        ("２０２０/１/３１", "2020-01-31"),
    ],
)
def test_dates(cell, expected):
    column, days = learned([cell])
    assert column.kind == "date"
    assert days[0] == pytest.approx(pd.Timestamp(expected).timestamp() / 86400, abs=1e-9)


@pytest.mark.parametrize(
    ("years", "first"), [((40, 55, 67, 70, 85, 97), 1940), ((70, 99, 25), 1970), ((15, 23), 2015)]
)
def test_two_digit_years_stay_together(years, first):
    column, days = learned([f"1/13/{year}" for year in years])
    assert np.all(np.diff(days) > 0)
    assert column.decode(days)[0].year == first


@pytest.mark.parametrize(
    "labels",
    [
        ["1", "2", "3", "5+"],
        ["50:50", "70:30"],
        ["<18", "18-65", ">65"],
        ["*", "**"],
        ["*", ""],
        ["MM", "Mm"],
    ],
)
def test_labels_that_resemble_numbers_or_blanks(labels):
    assert learned(labels * 10)[0].levels == tuple(sorted(labels))


@pytest.mark.parametrize("strays", [["1o.5", "22..4", "3l.0"], ["Ice"] * 30, ["5 K"], ["<2"] * 9])
def test_strays_among_many_numbers_are_named(strays):
    with pytest.raises(ValueError, match=f"holds '{strays[0]}'"):
        learned([f"{i}.5" for i in range(20)] + strays)


def test_unclear_dates_are_refused_until_training_settles_them():
    with pytest.raises(ValueError, match="day or the month first"):
        learned(["01/02/2020"])
    column, days = learned(["01/31/2020", "01/02/2020"])
    assert column.encode(pd.Series(["01/02/2020"])) == days[1]


@pytest.mark.parametrize("zone", ["Europe/Paris", "+02:00"])
def test_times_without_a_zone_take_the_training_zone(zone):
    clock = pd.Series(pd.to_datetime(["2024-01-01 12:00", "2024-07-01 12:00"]))
    column, days = learned(clock.dt.tz_localize(zone).array)
    assert column.encode(clock).tolist() == column.encode(clock.astype(str)).tolist() == list(days)
