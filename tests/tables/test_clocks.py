"""The local clock is kept, and a cell means the same beside any others."""

import numpy as np
import pandas as pd
import pytest

from kriglet import LeastSquares
from kriglet.app.tables.roles import Roles
from kriglet.app.tables.training import read_training
from kriglet.app.tables.writers import open_writer
from kriglet.encoding.encoder import TableEncoder


def hours(start, days, zone):
    return pd.date_range(start, periods=8 * days, freq="3h", tz=zone)


def clock_of(encoder, cells):
    """The local times that a model takes some cells for."""
    (column,) = encoder.columns
    return column.decode(encoder.encode(pd.DataFrame({"at": cells}))[:, 0]).tolist()


@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("Europe/Paris", "2024-03-20"),
        ("Europe/Lisbon", "2023-10-20"),
        ("America/Toronto", "2024-03-01"),
        ("Australia/Melbourne", "2024-03-25"),
        ("Asia/Tehran", "2019-03-10"),
    ],
)
def test_offsets_that_change_give_the_clock_at_the_next_change_too(zone, start):
    encoder = TableEncoder.learn(pd.DataFrame({"at": hours(start, 20, zone).astype(str)}))
    later = hours(start, 400, zone)
    assert clock_of(encoder, later.tz_convert("UTC")) == later.tz_localize(None).tolist()


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "America/Denver"])
@pytest.mark.parametrize(("start", "later"), [("2024-01", "2024-07"), ("2024-07", "2024-12")])
def test_a_first_change_of_the_clocks_may_come_after_training(zone, start, later):
    text, new = hours(start, 9, zone).astype(str), hours(later, 2, zone)
    # pandas reads +00:00 as UTC, which has no seasons.
    for old, cells in (
        (text, new.astype(str)),
        (text if "+00" in text[0] else pd.to_datetime(text), new),
    ):
        encoder = TableEncoder.learn(pd.DataFrame({"at": old}))
        assert clock_of(encoder, cells) == new.tz_localize(None).tolist()


def test_a_logger_that_keeps_one_offset_keeps_its_clock():
    encoder = TableEncoder.learn(pd.DataFrame({"at": hours("2024-01", 9, "+01:00").astype(str)}))
    summer = hours("2024-07", 2, "+01:00")
    for cells in (summer, summer.tz_convert("UTC"), summer.tz_convert("Asia/Tokyo")):
        assert clock_of(encoder, cells.astype(str)) == summer.tz_localize(None).tolist()


@pytest.mark.parametrize(
    ("save", "start", "zone"),
    [("to_csv", "2024-03-01", "America/New_York"), ("to_parquet", "2024-01-01", "America/Toronto")],
)
def test_a_file_gives_the_model_its_zone(tmp_path, save, start, zone):
    at = hours(start, 20, "America/Toronto")
    getattr(pd.DataFrame({"at": at, "y": at.hour}), save)(tmp_path / "table", index=False)
    (data,) = read_training(tmp_path / "table", Roles("y"))
    assert data.X["at"].tolist() == at.tolist()
    assert LeastSquares().fit(data.X, data.y).encoder_.columns[0].notation.zone == zone


@pytest.mark.parametrize("as_text", [False, True])
def test_a_model_of_naive_times_refuses_zoned_ones(as_text):
    encoder = TableEncoder.learn(pd.DataFrame({"at": hours("2024-01", 3, None)}))
    for zone in ("UTC", "Asia/Tokyo"):
        zoned = hours("2024-02", 1, zone)
        with pytest.raises(ValueError, match="has a time zone, but the training times had none"):
            clock_of(encoder, zoned.astype(str) if as_text else zoned)


@pytest.mark.parametrize("company", [[], ["13/09/2023"], ["09/13/2023"]])
def test_no_row_settles_the_order_of_another_rows_date(company):
    days = pd.date_range("2023-01-01", periods=30)
    with pytest.raises(ValueError, match=r"'02/09/2023'.* day or the month first"):
        clock_of(TableEncoder.learn(pd.DataFrame({"at": days})), ["02/09/2023", *company])
    typed = TableEncoder.learn(pd.DataFrame({"at": days.strftime("%d/%m/%Y")}))
    assert clock_of(typed, ["02/09/2023"]) == [pd.Timestamp("2023-09-02")]


def test_no_row_settles_another_rows_decimal_mark_or_century():
    encoder = TableEncoder.learn(pd.DataFrame({"at": np.arange(9) / 2}))
    assert clock_of(encoder, ["1,250"]) == [1250]
    with pytest.raises(ValueError, match="'1,5'"):
        clock_of(encoder, ["1,250", "1,5"])
    encoder = TableEncoder.learn(pd.DataFrame({"at": pd.date_range("2023", periods=9)}))
    run = [f"13 Jan {year}" for year in range(60, 80)]
    assert clock_of(encoder, run)[0] == clock_of(encoder, run[:1])[0]


@pytest.mark.parametrize("as_text", [False, True])
def test_a_model_of_zoned_times_says_how_it_takes_naive_ones(as_text):
    encoder = TableEncoder.learn(pd.DataFrame({"at": hours("2024-01", 3, "Asia/Tokyo")}))
    naive = hours("2024-02", 1, None)
    with pytest.warns(UserWarning, match="have no zone, and are taken to be in Asia/Tokyo"):
        assert clock_of(encoder, naive.astype(str) if as_text else naive) == naive.tolist()


def test_parquet_is_written_on_the_local_clock(tmp_path):
    at = hours("2024-03-20", 20, "Europe/Berlin")
    with open_writer(tmp_path / "out.parquet", ["at"]) as write:
        for part in (at[:40], at[40:]):
            write(pd.DataFrame({"at": pd.array(part.astype(str), dtype="string[pyarrow]")}))
    assert pd.read_parquet(tmp_path / "out.parquet")["at"].map(str).tolist() == list(map(str, at))
