"""What a new user is likely to pass first either works, or is told what to pass instead."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from kriglet import GaussianProcess, LeastSquares, evaluate, plots, suggest


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"area": rng.uniform(40, 90, 30), "town": ["Leith", "Gorgie"] * 15})
    return X, (3 * X.area + 20 * (X.town == "Leith") + rng.normal(0, 1, 30)).rename("price")


@pytest.fixture(scope="module")
def model(table):
    return GaussianProcess(tuning="fixed", noise=1).fit(*table)


class LazyFrame:
    def collect(self):
        raise AssertionError("the query was run")


def test_a_row_of_a_frame_is_one_row(table, model):
    X = table[0]
    assert model.predict(X.iloc[3]) == pytest.approx(model.predict(X)[[3]])
    assert model.predict(pd.Series({"town": "Leith", "area": 50})).shape == (1,)


def test_a_column_with_text_for_labels_is_still_a_column(table):
    X, y = table
    assert LeastSquares().fit(X.area.rename(index=str), y).n_samples_fit_ == 30


def test_a_structured_array_is_matched_by_name(table, model):
    X = table[0]
    records = X[["town", "area"]].to_records(index=False)
    np.testing.assert_array_equal(model.predict(records), model.predict(X))


def test_a_table_that_is_not_yet_read_is_refused_with_the_call_that_reads_it(table, model):
    X, y = table
    with pytest.raises(TypeError, match=r"X is a lazy frame: call its \.collect"):
        model.predict(LazyFrame())
    with pytest.raises(TypeError, match=r"y is a lazy frame"):
        LeastSquares().fit(X, LazyFrame())
    with pytest.raises(TypeError, match=r"pandas\.read_csv\('sold\.csv'\)"):
        LeastSquares().fit("sold.csv", "price")
    lazy = pytest.importorskip("dask.dataframe").from_pandas(X, npartitions=2)
    with pytest.raises(TypeError, match=r"X is a Dask frame.*\.compute"):
        GaussianProcess().fit(lazy, y)


@pytest.mark.parametrize("argument", ["y", "groups", "sample_weight", "noise_sd"])
def test_a_name_in_place_of_values_is_refused_as_that(table, argument):
    given = {"X": table[0], "y": table[1], argument: "area"}
    with pytest.raises(ValueError, match=rf"{argument} takes a column's values.*\['area'\]"):
        GaussianProcess().fit(**given)


def test_a_response_that_was_left_among_the_inputs_is_named(table, recwarn):
    X, y = table
    LeastSquares().fit(X.assign(price=y.shift()), y)
    assert not recwarn
    with pytest.warns(UserWarning, match="X holds the response, 'price'"):
        LeastSquares().fit(X.join(y), y)


def test_spellings_of_one_category_are_one_label_of_by(table, model):
    X, y = table
    typed = X.assign(town=X.town.mask(X.index < 4, X.town.str.lower()))
    pd.testing.assert_frame_equal(*(model.predict_total(each, by="town") for each in (typed, X)))
    assert evaluate(model, typed, y, by="town").rows.to_dict() == {"Gorgie": 15, "Leith": 15}


def test_suggest_takes_the_tables_that_fit_does(table):
    runs = table[0].join(table[1])[:2]
    asked = {"maximize": "price", "ranges": {"area": (40, 90)}, "n": 1}
    pd.testing.assert_frame_equal(suggest(pa.table(runs), **asked), suggest(runs, **asked))


@pytest.mark.parametrize("name", ["month", None])
def test_a_series_is_forecast_from_its_index_alone(name):
    sales = pd.Series(np.arange(12.0), pd.date_range("2023", periods=12, freq="MS", name=name))
    for X in sales.index, sales.to_frame("sales").drop(columns="sales"):
        model = GaussianProcess().fit(X, sales)
        assert model.future(1).to_dict("list") == {name or "date": [pd.Timestamp("2024-01-01")]}
        np.testing.assert_allclose(model.predict(X), sales, atol=0.3)


def test_one_row_takes_a_single_response(table, model):
    X, y = table
    assert model.log_density(X.iloc[0], y[0]) == pytest.approx(model.log_density(X, y)[[0]])


def test_the_plots_name_a_model_that_they_cannot_draw(table):
    with pytest.raises(TypeError, match="a Gaussian process, not of LeastSquares"):
        plots.effects(LeastSquares().fit(*table))
