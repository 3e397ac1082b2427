"""`kriglet predict --explain` and `--total`."""

import io

import numpy as np
import pandas as pd
import pytest
from samples import houses, policies

from kriglet import load


def table_of(outcome):
    return pd.read_csv(io.StringIO(outcome.out), keep_default_na=False)


def test_explanation_adds_up_and_points_to_training_rows(kriglet):
    kriglet("fit houses.csv -t price -o model.kriglet")
    rows = table_of(kriglet("predict model.kriglet new.csv --explain --reasons"))
    parts = rows[["baseline", "from_sold", "from_town", "from_area", "from_rooms"]]
    np.testing.assert_allclose(parts.sum(axis=1), rows.prediction, atol=0.01)
    assert np.corrcoef(rows.from_area, rows.area)[0, 1] > 0.9
    nearest = houses(50).iloc[rows.similar_1 - 1]
    np.testing.assert_array_equal(nearest.price, rows.similar_1_response)
    assert np.corrcoef(nearest.area, rows.area)[0, 1] > 0.9
    assert list(rows)[-3:] == ["similar_5_response", "unfamiliar", "unfamiliar_reason"]


def test_totals_are_the_librarys_with_labels_in_the_order_of_the_table(kriglet):
    table = policies(60).assign(agent=["=Zoe", "007 ", "", "007"] * 15)
    table.to_csv("policies.csv", index=False)
    kriglet("fit policies.csv -t claims --use age --exposure years -o model.kriglet")
    model = load("model.kriglet")
    whole = table_of(kriglet("predict model.kriglet policies.csv --total --level 0.8"))
    expected = model.predict_total(table, level=0.8, exposure=table.years)
    np.testing.assert_allclose(whole, [[60, *expected.iloc[0]]], rtol=1e-4)
    mean = table_of(kriglet("predict model.kriglet policies.csv --total --average --quantile 0.9"))
    assert list(mean) == ["rows", "average", "sd", "lower", "upper", "q0.9"]
    np.testing.assert_allclose(60 * mean[["average", "q0.9"]], whole[["total", "upper"]], rtol=1e-3)
    sums = table_of(kriglet("predict model.kriglet policies.csv --total --by Agent"))
    assert (list(sums.agent), list(sums.rows)) == (["'=Zoe", "007", ""], [15, 30, 15])
    expected = model.predict_total(table, table.agent.str.strip(), exposure=table.years)
    np.testing.assert_allclose(sums.iloc[:, 2:], expected.iloc[::-1], rtol=1e-4)


def test_spellings_of_one_category_share_a_total(kriglet):
    kriglet("fit houses.csv -t price -o model.kriglet")
    houses(3).assign(town=["Bern", "BERN", "Basel"]).to_csv("new.csv", index=False)
    outcome = kriglet("predict model.kriglet new.csv --total --by town -o sums.xlsx")
    sums = pd.read_excel("sums.xlsx", engine="openpyxl")
    assert (list(sums.town), list(sums.rows)) == (["Bern", "Basel"], [2, 1])
    assert "unfamiliar" in outcome.err
    houses(4).assign(town=["Bern", "BERN", "Basel", "Bern"], agent=list("aaab")).to_csv("new.csv")
    sums = table_of(kriglet("predict model.kriglet new.csv --total --by town,agent"))
    assert sums.iloc[:, :3].to_numpy().tolist() == [
        ["Bern", "a", 2],
        ["Basel", "a", 1],
        ["Bern", "b", 1],
    ]
    assert "did you mean 'town'" in kriglet("predict model.kriglet new.csv --total --by twn", 1).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--by town", "needs --total"),
        ("--average", "needs --total"),
        ("--total --explain", "cannot be combined"),
        ("--total --exceed 3", "cannot be combined"),
        ("--total", "needs a Gaussian process"),
        ("--explain", "needs a Gaussian process"),
    ],
)
def test_options_that_cannot_be_met_are_refused(kriglet, options, message):
    kriglet("fit houses.csv -t price --model least-squares -o model.kriglet")
    assert message in kriglet(f"predict model.kriglet new.csv {options}", status=2).err
