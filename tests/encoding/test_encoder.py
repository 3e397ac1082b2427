import numpy as np
import pandas as pd
import pytest

from kriglet.encoding.blanks import BlankFiller
from kriglet.encoding.encoder import TableEncoder


def encoded(frame, **options):
    return TableEncoder.learn(frame, **options).encode(frame)


@pytest.mark.parametrize(
    "dates",
    [
        pd.to_datetime(["1970-01-02", "1971-01-01"]).as_unit("ns"),
        pd.to_datetime(["1970-01-02", "1971-01-01"]).as_unit("s"),
        pd.to_datetime(["1970-01-02 01:00+01:00", "1971-01-01 01:00+01:00"]),
        pd.PeriodIndex(["1970-01-02", "1971-01-01"], freq="D"),
        pd.to_datetime(["1970-01-02", "1971-01-01"]).date,
        ["1970-01-02", "1971-01"],
    ],
)
def test_dates_in_any_type_become_days(dates):
    assert encoded(pd.DataFrame({"when": dates})).ravel().tolist() == [1, 365]


def test_columns_are_matched_by_name_and_levels_loosely():
    encoder = TableEncoder.learn(
        pd.DataFrame({"size": [1.0, 2], "code": [7, 9], "ok": ["no", "yes"]}), ["code"]
    )
    new = pd.DataFrame(
        {"ok": ["YES ", "maybe"], "extra": 0, "code": [9.0, np.nan], "size": ["3", "?"]}
    )
    np.testing.assert_array_equal(encoder.encode(new), [[3, 1, 1], [np.nan, 2, 2]])
    with pytest.raises(ValueError, match="no column 'size'; did you mean 'sise'"):
        encoder.encode(new.rename(columns={"size": "sise"}))


def test_identifiers_are_left_out_but_a_counter_of_years_is_not():
    count = np.arange(30)
    frame = pd.DataFrame(
        {"sample_id": count, "year": count, "note": [f"n{i}" for i in count], "empty": np.nan}
    )
    encoder = TableEncoder.learn(frame)
    assert list(encoder.left_out) == ["sample_id", "note", "empty"]


@pytest.mark.parametrize("cell", ["1O", np.inf])
def test_one_bad_cell_is_named(cell):
    with pytest.raises(ValueError, match=f"'size' holds '{cell}' in the row with index 20"):
        encoded(pd.DataFrame({"size": [*range(20), cell]}))


def test_blanks_are_filled_from_the_other_columns():
    matrix = np.random.default_rng(0).multivariate_normal([0, 10], [[1, 1.6], [1.6, 4]], 20_000)
    filler = BlankFiller.learn(matrix, np.zeros(2, dtype=bool))
    row = np.array([[1.0, np.nan]])
    assert filler.fill(row)[0, 1] == pytest.approx(11.6, abs=0.05)


def test_booleans_are_ones_and_zeros():
    encoder = TableEncoder.learn(pd.DataFrame({"ok": [False, True]}))
    assert encoder.encode([[1.0], [0.0]]).ravel().tolist() == [1, 0]


def test_numbers_as_names_are_matched_too():
    frame = pd.DataFrame({5: [1.0, 2.0], 0: [3.0, 4.0]})
    encoder = TableEncoder.learn(frame, categorical=[5])
    for table in (frame[[0, 5]], frame.to_numpy()):
        assert encoder.encode(table).tolist() == [[0, 3], [1, 4]]


@pytest.mark.parametrize("dtypes", [lambda table: table, pd.DataFrame.convert_dtypes])
def test_a_few_rows_are_encoded_as_they_are_among_many(dtypes):
    rng, rows = np.random.default_rng(0), 120
    seconds = pd.to_datetime(rng.integers(-(10**9), 2 * 10**9, rows), unit="s")
    table = pd.DataFrame(
        {
            "double": rng.normal(size=rows),
            "single": rng.normal(size=rows).astype(np.float32),
            "whole": rng.integers(-5, 5, rows),
            "huge": rng.choice([1.0, 1e20], rows),
            "label": rng.choice(["a", "b ", "C"], rows),
            "code": pd.Categorical(rng.choice([1, 20], rows)),
            "flag": rng.random(rows) < 0.5,
            "moment": seconds,
            "day": seconds.strftime("%Y-%m-%d"),
            "fine": seconds + pd.to_timedelta(rng.integers(2, size=rows), "ms"),
            "zoned": seconds.tz_localize("UTC").tz_convert("Asia/Tokyo"),
            "wait": pd.to_timedelta(rng.integers(100, size=rows), "min"),
        }
    )
    encoder = TableEncoder.learn(table)
    new = dtypes(table.mask(rng.random(table.shape) < 0.1).replace({"label": {"C": "c", "a": "z"}}))
    one_by_one = np.vstack([encoder.encode(new.iloc[[row], ::-1]) for row in range(30)])
    assert len(encoder.columns) == table.shape[1]
    np.testing.assert_array_equal(one_by_one, encoder.encode(new)[:30])
