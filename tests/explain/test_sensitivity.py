"""`sensitivity`, `interactions`, and effects of two inputs."""

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess, kernels, plots


@pytest.fixture(scope="module")
def ishigami():
    X = pd.DataFrame(np.random.default_rng(0).uniform(-np.pi, np.pi, (400, 3)), columns=[*"abc"])
    return GaussianProcess().fit(X, np.sin(X.a) * (1 + 0.1 * X.c**4) + 7 * np.sin(X.b) ** 2)


def test_ishigami_has_its_known_indices(ishigami):
    shares = ishigami.sensitivity()
    np.testing.assert_allclose(shares.first_order[[*"abc"]], [0.3139, 0.4424, 0], atol=0.05)
    np.testing.assert_allclose(shares.total[[*"abc"]], [0.5576, 0.4424, 0.2437], atol=0.05)


def test_many_runs_give_narrow_intervals_and_few_leave_an_index_of_zero_open(ishigami):
    shares = ishigami.sensitivity()
    assert (shares.total_upper - shares.total_lower).between(1e-6, 0.15).all()
    lowest = []
    for seed in range(3):
        X = np.random.default_rng(seed).uniform(-np.pi, np.pi, (30, 3))
        y = np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2
        few = GaussianProcess().fit(X, y).sensitivity()
        assert (few.first_order_upper - few.first_order_lower).min() > 0.1
        lowest.append(few.first_order_lower.iloc[2])
    assert np.median(lowest) < 0.04


def test_intervals_of_a_linear_model_are_those_of_its_coefficients():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (60, 2)), columns=["a", "b"])
    y = X.a + 0.7 * X.b + rng.normal(0, 0.5, 60)
    shares = GaussianProcess(kernels.Linear(), noise=0.5, tuning="fixed").fit(X, y).sensitivity()
    centered = (X - X.mean()).to_numpy()
    covariance = 0.25 * np.linalg.inv(centered.T @ centered)
    slopes = rng.multivariate_normal(covariance @ centered.T @ y / 0.25, covariance, 20_000)
    variances = (slopes * np.ptp(X.to_numpy(), axis=0)) ** 2
    expected = np.quantile(variances[:, 0] / variances.sum(axis=1), [0.025, 0.975])
    np.testing.assert_allclose(shares.loc["a", ["total_lower", "total_upper"]], expected, atol=0.06)


def test_ishigami_has_one_interaction_and_the_plot_shows_it(ishigami):
    pairs = ishigami.interactions()
    assert (pairs["first"][0], pairs.second[0]) == ("a", "c")
    np.testing.assert_allclose(pairs.share, [0.2437, 0, 0], atol=0.05)
    effect = ishigami.effect("a", by="c")
    offsets = effect["mean"] - np.sin(effect.value) * (1 + 0.1 * effect.by**4)
    assert (effect.by.nunique(), offsets.std() < 0.3) == (3, True)
    drawn = np.concatenate([line.get_ydata() for line in plots.interaction(ishigami).axes[0].lines])
    np.testing.assert_array_equal(drawn, effect["mean"])


def test_inputs_that_move_together_vary_apart_each_with_its_own_spread():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"cause": rng.gamma(2, size=300), "kind": rng.choice(["p", "q"], 300)})
    X["companion"] = X.cause + rng.normal(0, 0.3, 300)
    parts = pd.DataFrame({"cause": X.cause, "kind": 2.0 * (X.kind == "p"), "companion": 0})
    model = GaussianProcess(kernels.Linear(), noise=0.01, tuning="fixed").fit(X, parts.sum(axis=1))
    for _, shares in model.sensitivity()[["first_order", "total"]].items():
        np.testing.assert_allclose(shares, parts.var() / parts.var().sum(), atol=0.01)


def test_constant_response_owes_nothing_to_its_one_input():
    model = GaussianProcess().fit(np.arange(10.0)[:, None], np.full(10, 2.5))
    assert model.sensitivity()[["first_order", "total"]].to_numpy().tolist() == [[0, 0]]
    with pytest.raises(ValueError, match="needs two inputs"):
        plots.interaction(model)
    with pytest.raises(ValueError, match="another input"):
        model.effect(0, by=0)


def test_two_categories_are_drawn_as_points():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"base": rng.choice([*"PQR"], 60), "ligand": rng.choice([*"AB"], 60)})
    y = 5.0 * ((X.base == "P") & (X.ligand == "A")) + rng.normal(0, 0.1, 60)
    (axes,) = plots.interaction(GaussianProcess().fit(X, y), ("base", "ligand")).axes
    assert axes.get_xticklabels()[-1].get_text() == "P"
    heights = [line.get_ydata() for line in axes.lines]
    np.testing.assert_allclose(heights, [[0, 0, 5], [0, 0, 0]], atol=0.3)
