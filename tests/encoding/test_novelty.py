import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from kriglet import LeastSquares, RidgeNeighbors


@pytest.fixture(params=[LeastSquares(), RidgeNeighbors(k=1)], ids=["outline", "sample"])
def fitted(request):
    return lambda table: clone(request.param).fit(table, np.zeros(len(table)))


@pytest.mark.parametrize(("rows", "columns"), [(60, 3), (60, 80), (500, 8), (20_000, 8)])
def test_few_ordinary_rows_are_marked(fitted, rows, columns):
    rng = np.random.default_rng(0)
    tables = rng.standard_t(5, (10, rows + 1000, columns)) @ rng.normal(size=(columns, columns))
    assert np.mean([fitted(x[:rows]).unfamiliar(x[rows:]) for x in tables]) < 0.025


def test_a_row_within_every_range_but_off_the_cloud(fitted):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 6))
    x[:, 1] = 1000 * (x[:, 0] + 0.1 * x[:, 1])
    new = [[1, 1000, 0, 0, 0, 0], [1, -1000, 0, 0, 0, 0]]
    assert fitted(x).unfamiliar(new).tolist() == [False, True]


def test_the_hole_in_a_ring():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 300)
    model = RidgeNeighbors().fit(np.column_stack([np.cos(angles), np.sin(angles)]), angles)
    assert model.unfamiliar([[0.6, 0.8], [0, 0]]).tolist() == [False, True]


def test_one_wild_value_among_many_inputs(fitted):
    new = np.zeros((2, 200))
    new[1, 7] = 9
    model = fitted(np.random.default_rng(0).normal(size=(400, 200)))
    assert model.unfamiliar(new).tolist() == [False, True]


def test_categories_and_blanks(fitted):
    size = np.random.default_rng(0).uniform(size=100) + np.repeat([0, 10], 50)
    model = fitted(pd.DataFrame({"kind": np.repeat(["mouse", "cat"], 50), "size": size}))
    new = pd.DataFrame({"kind": ["cat", "mouse", "dog", "cat"], "size": [10.5, 10.5, 10.5, None]})
    assert model.unfamiliar(new).tolist() == [False, True, True, True]


def test_a_single_distinct_row(fitted):
    assert fitted(np.ones((5, 2))).unfamiliar([[1, 1], [1, 2]]).tolist() == [False, True]


def test_a_table_of_categories_alone(fitted):
    model = fitted(pd.DataFrame({"kind": ["mouse", "cat"] * 10}))
    assert model.unfamiliar(pd.DataFrame({"kind": ["cat", "dog"]})).tolist() == [False, True]


def test_rare_levels_do_not_hide_a_broken_correlation(fitted):
    rng = np.random.default_rng(0)
    a, noise = rng.normal(size=(2, 600))
    table = pd.DataFrame({"a": a, "b": a + 0.1 * noise, "kind": rng.geometric(0.15, 600)})
    new = pd.DataFrame({"a": 1.0, "b": [1.0, -1.0], "kind": "k1"})
    assert fitted(table.assign(kind="k" + table.kind.astype(str))).unfamiliar(new).tolist() == [
        False,
        True,
    ]


def test_the_reason_names_the_input(fitted):
    rng = np.random.default_rng(0)
    size = rng.normal(size=(300, 1)) + rng.normal(0, 0.05, (300, 3))
    table = pd.DataFrame(size, columns=["a", "b", "c"]).assign(kind="old")
    new = pd.DataFrame({"a": [0, 0, 0, np.nan, 0], "b": [0, 1.5, 0, 0, 0], "c": [0, 0, 50, 0, 0]})
    new["kind"] = ["old"] * 4 + ["new"]
    marks, reasons = fitted(table).unfamiliar(new, return_reason=True)
    assert marks.tolist() == [False, True, True, True, True]
    expected = ["", "'b' is unusual", "'c' is far outside", "'a' is blank", "'kind' is a new"]
    assert [
        reason[: len(start)] for reason, start in zip(reasons, expected, strict=True)
    ] == expected
