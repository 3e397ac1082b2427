import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from shared_data import DATA, needs_shared

from kriglet import LeastSquares


@needs_shared
@pytest.mark.parametrize(
    ("name", "digits"),
    [("Longley", 9), ("Pontius", 9), ("Wampler1", 8), ("Wampler4", 6.5), ("Filip", 6)],
)
def test_nist_certified_coefficients(name, digits):
    certified = json.loads((DATA / "nist" / "certified.json").read_text())[name]
    table = pd.read_csv(DATA / "nist" / f"{name}.csv")
    model = LeastSquares(degree=certified["degree"]).fit(table.drop(columns="y"), table["y"])
    found = np.append(model.intercept_, model.coef_)
    np.testing.assert_allclose(found, certified["estimate"], rtol=10**-digits)
    assert model.errors_.scale == pytest.approx(certified["residual_sd"], abs=1e-8)


def test_coefficients_and_intervals_are_the_textbook_ones():
    rng = np.random.default_rng(0)
    x, new, y = rng.normal(3, 2, (30, 2)), rng.normal(3, 4, (5, 2)), rng.normal(size=30)
    terms, new_terms = (np.column_stack([np.ones(len(a)), a, a**2, a**3]) for a in (x, new))
    coefficients, squared_error, *_ = np.linalg.lstsq(terms, y)
    leverage = np.diag(new_terms @ np.linalg.solve(terms.T @ terms, new_terms.T))
    expected = stats.t(23, new_terms @ coefficients, np.sqrt(squared_error / 23 * (1 + leverage)))

    model = LeastSquares(degree=3).fit(x, y)
    np.testing.assert_allclose(np.append(model.intercept_, model.coef_), coefficients)
    np.testing.assert_allclose(model.predict_interval(new, 0.9), expected.interval(0.9))
    np.testing.assert_allclose(model.predict(new, return_std=True)[1], expected.std())
    np.testing.assert_allclose(model.log_density(new, y[:5]), expected.logpdf(y[:5]))


def test_a_category_gets_its_own_level_and_no_powers():
    table = pd.DataFrame({"size": np.arange(12.0), "kind": list("abc") * 4})
    y = table["size"] ** 2 + table["kind"].map({"a": 0, "b": 5, "c": -2})
    model = LeastSquares(degree=2).fit(table, y)
    np.testing.assert_allclose(model.predict(pd.DataFrame({"size": [20], "kind": ["b"]})), 405)
    np.testing.assert_allclose(model.coef_[4:], [1, 0, 0, 0])


def test_more_columns_than_rows_does_not_claim_certainty():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(6, 10)), rng.normal(size=6)
    model = LeastSquares().fit(x, y)
    np.testing.assert_allclose(model.predict(x), y)
    assert np.all(model.predict(x + 1, return_std=True)[1] > y.std())


@pytest.mark.parametrize("degree", [0, 1.5, "2"])
def test_a_bad_degree_is_named(degree):
    with pytest.raises(ValueError, match="degree must be"):
        LeastSquares(degree).fit([[0], [1]], [0, 1])


def test_intervals_hold_for_new_groups_if_those_are_named():
    covered = []
    for seed in range(30):
        rng, groups = np.random.default_rng(seed), np.repeat(np.arange(120), 15)
        x = rng.normal(size=(120, 8))[groups]
        y = x[:, 0] + rng.normal(size=120)[groups] + rng.normal(0, 0.2, len(groups))
        old, new = groups < 20, groups >= 20
        models = LeastSquares().fit(x[old], y[old], groups[old]), LeastSquares().fit(x[old], y[old])
        ends = (model.predict_interval(x[new]) for model in models)
        covered.append([np.mean((lower < y[new]) & (y[new] < upper)) for lower, upper in ends])
    named, unnamed = np.mean(covered, axis=0)
    assert 0.92 < named < 0.99
    assert unnamed < 0.8
