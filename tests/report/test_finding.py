"""The report's opening words, and its numbers."""

import numpy as np
import pandas as pd
import pytest
from samples import as_dataset, houses, policies

from kriglet.app.compare.comparison import compare
from kriglet.app.compare.folds import cross_validation
from kriglet.app.models.catalog import Settings
from kriglet.app.phrases import number, percent
from kriglet.app.report.finding import finding
from kriglet.explain.numerals import shown
from kriglet.explain.plots.canvas import panels


def found(table, target, model="least-squares"):
    comparison = compare(
        cross_validation(as_dataset(table, target), 2), ["mean", model], Settings()
    )
    curves = {name: comparison.gp.effect(name) for name in table.columns[:-1] if comparison.gp}
    return finding(comparison, curves, target), comparison.scores[0].rows


def test_price_has_its_error_in_percent_and_its_drivers_in_words():
    said, rows = found(houses(60), "price", "gp")
    share = abs(rows.actual - rows.predicted).sum() / rows.actual.sum()
    assert said.headline == f"The model predicts price with a typical error of {share:.1%}."
    (_, area), (_, town) = said.drivers
    assert "price rises from" in area
    assert town.startswith("price is highest for Zürich")


@pytest.mark.parametrize("shift", [-1000, 1e5], ids=["either sign", "far from zero"])
def test_other_responses_have_their_error_in_their_own_units(shift):
    said, rows = found(houses(60).eval(f"price = price + {shift}"), "price")
    assert said.headline.endswith(f"of {number(abs(rows.actual - rows.predicted).mean())}.")


def test_yes_or_no_is_told_by_how_often_it_came_true():
    said, rows = found(policies(200)[["age", "lapsed"]], "lapsed")
    likeliest = rows.nlargest(40, "predicted").actual.mean()
    assert f"likeliest, {percent(likeliest)} came out yes for lapsed" in said.headline


def test_noise_is_not_dressed_up_as_a_finding():
    said, _ = found(houses(60).assign(price=np.random.default_rng(0).lognormal(size=60)), "price")
    assert said.headline.startswith("These inputs do not predict price")


def test_numbers_have_separators_and_sensible_digits():
    assert [number(x) for x in (1234567.8, 31.26, 0.004567)] == ["1,230,000", "31.3", "0.00457"]
    assert [percent(x) for x in (0, 0.0314, 0.923, 0.9987)] == ["0%", "3.1%", "92%", "99.9%"]
    assert shown(1990.0, pd.Series([1900.0, 2020.0])) == "1990"
    assert shown(1990.0, pd.Series([400.0, 5000.0])) == "1,990"
    assert shown(47.61234, pd.Series([47.2, 47.8]), digits=3) == "47.612"
    assert [shown(x) for x in (1234567.0, 1 / 3, 0.0, 1e-9)] == [
        "1,234,567",
        "0.333333",
        "0",
        "1e-09",
    ]


@pytest.mark.parametrize(
    ("low", "high", "tick"),
    [(0, 4e5, "200,000"), (0, 4e6, "2M"), (1980, 2020, "2000"), (1e6, 1e6 + 40, "1,000,020")],
)
def test_so_do_the_axes(low, high, tick):
    figure, (axes,) = panels()
    axes.set_ylim(low, high)
    figure.draw_without_rendering()
    assert tick in [each.get_text() for each in axes.get_yticklabels()]
