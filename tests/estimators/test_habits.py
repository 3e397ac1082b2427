"""What users do without reading the manual: dicts for tables, and a notebook."""

import numpy as np
import pytest
from samples import houses, policies
from sklearn import config_context
from sklearn.metrics import roc_auc_score

from kriglet import GaussianProcess, GaussianProcessClassifier, LeastSquares, evaluate

ODD = "<script>$x$"
TABLE = houses(40).rename(columns={"area": ODD})
X, Y = TABLE[["town", ODD, "rooms"]], TABLE.price


@pytest.fixture(scope="module")
def model():
    return GaussianProcess().fit(X.to_dict("list"), Y)


@pytest.mark.parametrize("form", ["list", "records", "series"])
def test_dicts_are_tables(model, form):
    table = X.to_dict(form)
    np.testing.assert_array_equal(model.predict(table), model.predict(X))
    assert evaluate(model, table, Y, by="town").rows.sum() == len(X)
    line = LeastSquares().fit(table, Y)
    np.testing.assert_array_equal(line.predict(X), LeastSquares().fit(X, Y).predict(X))


def test_a_dict_of_single_values_is_one_row(model):
    row = X.iloc[0].to_dict()
    assert model.predict(row) == pytest.approx(model.predict(X[:1]))
    assert len(model.predict(row | {ODD: [50, 60]})) == 2
    with pytest.raises(ValueError, match="'rooms' has 1 values"):
        model.predict(row | {ODD: [50, 60], "rooms": [2]})


def test_a_model_and_its_summary_show_as_html(model):
    summary = model.summary()
    for page in (model._repr_mimebundle_()["text/html"], summary._repr_html_()):
        assert "&lt;script&gt;$x$" in page
        assert ODD not in page
        assert f"<li>{summary.choices[0]}</li>" in page
    assert f"{summary.coverage:.1%}" in summary._repr_html_()
    assert "GaussianProcess" in GaussianProcess()._repr_html_()
    with config_context(display="text"):
        assert list(model._repr_mimebundle_()) == ["text/plain"]


def test_a_binary_summary_gives_the_auc_and_the_reliability_curve():
    table = policies(120)
    status = table.lapsed.map({"Yes": "left", "No": "kept"})
    summary = GaussianProcessClassifier().fit(table[["age"]], status).summary()
    assert summary.auc == pytest.approx(roc_auc_score(status, summary.residuals.predicted))
    assert summary.reliability.actual.mean() == pytest.approx(np.mean(status == "left"))
    assert f"AUC     {summary.auc:.3f}" in str(summary)
    assert "the chance of 'left', against 'kept'" in str(summary)
    assert "<img" in summary._repr_html_()
