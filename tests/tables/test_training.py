"""The parts that columns play, and what the reader points out."""

import numpy as np
import pytest
from samples import houses

from kriglet import LeastSquares
from kriglet.app.tables.training import read_test

HOUSES = houses(30)
CSV = HOUSES.to_csv(index=False)


def test_mistyped_name_gets_the_nearest(read):
    with pytest.raises(ValueError, match=r"no column 'prise' \(--target\); did you mean 'price'"):
        read(CSV, "prise")
    with pytest.raises(ValueError, match="the columns are 'sold', 'town'"):
        read(CSV, "price", drop=("zzz",))


def test_columns_are_chosen_in_any_case(read):
    assert list(read(CSV, "PRICE", use=("Rooms,area",)).X) == ["area", "rooms"]
    assert list(read(CSV, "price", drop=("sold", "town")).X) == ["area", "rooms"]
    assert list(read('"a,b",c,y\n1,2,3\n4,5,6\n', drop=("a,b",)).X) == ["c"]


def test_group_and_noise_are_not_inputs_but_time_is(read):
    data = read(CSV, "price", group="town", noise="area", time="sold")
    assert list(data.X) == ["sold", "rooms"]
    assert len(set(zip(data.groups, HOUSES.town, strict=True))) == 3
    assert data.noise_sd.tolist() == HOUSES.area.tolist()
    assert HOUSES.sold.iloc[np.argsort(data.times)].is_monotonic_increasing


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"target": "town"}, "must be a number"),
        ({"target": "price", "use": ("price",)}, "is the response"),
        ({"target": "price", "drop": ("sold,town,area,rooms",)}, "no column is left"),
        ({"target": "price", "time": "town"}, "needs dates or numbers"),
        ({"target": "price", "time": "rooms"}, "has no 'rooms'"),
        ({"target": "price", "noise": "rooms"}, "needs a measurement sd"),
        ({"target": "price", "censor_low": 5, "censor_high": 1}, "must be below"),
    ],
)
def test_impossible_roles(read, roles, message):
    with pytest.raises(ValueError, match=message):
        read(CSV, **roles)


def test_rows_without_a_response_are_counted(read):
    data = read("x,y\n1,2\n2,\n3,NA\n4,5\n")
    assert data.X.index.tolist() == [2, 5]
    assert data.reading.notes == ["Left out 2 rows without a value for 'y' (the first on line 3)."]


def test_typed_bounds_and_limits_are_censored(read):
    data = read("x;y\n1;<0,5\n2;3,5\n3;> 20\n4;≤1\n5;100\n6;0,1\n", censor_high=100)
    assert data.y.tolist() == [0.5, 3.5, 20, 1, 100, 0.1]
    assert data.side.tolist() == [-1, 0, 1, -1, 1, 0]
    assert data.take(np.array([2, 1])).side.tolist() == [1, 0]


@pytest.mark.parametrize("copy", [(HOUSES.price / 1000).round(2), np.log(HOUSES.price)])
def test_near_copy_of_the_response_is_pointed_out(read, copy):
    (warning,) = read(HOUSES.assign(tax=copy).to_csv(index=False), "price").reading.warnings
    assert warning.startswith("'tax' is nearly a copy of 'price'")


def test_test_table_is_read_as_the_training_table_was(read, tmp_path):
    training = read("code,mass,y\n01,1 kg,1\n02,2 kg,2\n", categorical=("code",))
    path = tmp_path / "test.csv"
    path.write_text("Y,extra,MASS,Code\n5,a,3,2\n")
    assert read_test(path, training)[0].X.to_dict("records") == [{"code": "02", "mass": 3}]
    path.write_text("y,mass,code\n5,300 g,2\n")
    with pytest.raises(ValueError, match="is in 'g', but the column was in 'kg'"):
        read_test(path, training)


def test_yes_and_no_are_read_as_one_and_zero(read):
    data = read("x,y\n1,Yes\n2,no\n3,\n4,TRUE\n")
    assert data.y.tolist() == [1, 0, 1]
    assert "1 for yes" in data.reading.notes[0]
    with pytest.raises(ValueError, match="line 4, column 'y', holds 'Maybe'"):
        read("x,y\n1,Yes\n2,no\n3,Maybe\n")


@pytest.mark.filterwarnings("error")
def test_a_column_named_in_use_is_kept_by_the_model_too(read):
    table = HOUSES.assign(run=range(30), agent=[f"agent {i}" for i in range(30)])
    content = table.to_csv(index=False)
    assert list(read(content, "price").reading.left_out) == ["run", "agent"]
    data = read(content, "price", use=("area,run,agent",))
    assert len(LeastSquares().fit(data.take(np.arange(20)).X, data.y[:20]).encoder_.columns) == 3


def test_a_column_in_an_unknown_form_is_left_out_with_a_warning(read):
    table = HOUSES.assign(week=[f"2021:P{week:02}" for week in range(1, 31)])
    (warning,) = read(table.to_csv(index=False), "price").reading.warnings
    assert warning.startswith("Left out 'week', numbers or dates in an unknown form")


def test_doubtful_kinds_of_column_are_pointed_out(read):
    table = HOUSES.assign(week=[f"2021:P{i // 2:02}" for i in range(30)], zip=["0213", "9410"] * 15)
    reading = read(table.to_csv(index=False), "price").reading
    assert reading.warnings[0].startswith("Read 'week' as categories, in no order")
    assert reading.notes[0].startswith("Read 'zip' as numbers, though some have leading zeros")
