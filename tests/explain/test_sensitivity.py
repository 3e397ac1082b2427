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
    for _, shares in model.sensitivity().items():
        np.testing.assert_allclose(shares, parts.var() / parts.var().sum(), atol=0.01)


def test_constant_response_owes_nothing_to_its_one_input():
    model = GaussianProcess().fit(np.arange(10.0)[:, None], np.full(10, 2.5))
    assert model.sensitivity().to_numpy().tolist() == [[0, 0]]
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
