"""Each kind of member earns its weight where it suits, and changes nothing where it does not."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from measures import rmse
from scipy.stats import qmc
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor

from kriglet import GaussianProcess, kernels
from kriglet.model.ensembles import ExtraTrees, Sample
from kriglet.model.forest import Forest

RNG = np.random.default_rng


def weights(model):
    stack = model.model_.stack
    return {
        member.name: weight for member, weight in zip(stack.members, stack.weights, strict=True)
    }


def test_scikit_learn_keeps_its_trees_where_a_forest_reads_them():
    X = RNG(0).normal(size=(50, 2))
    booster = HistGradientBoostingRegressor(max_iter=1).fit(X, X[:, 0])
    advice = "This scikit-learn has changed its private trees. Adapt Forest.of_booster."
    try:
        fields, level = booster._predictors[0][0].nodes.dtype.names, booster._baseline_prediction
    except (AttributeError, TypeError, IndexError):
        pytest.fail(advice)
    assert {"left", "right", "is_leaf", "feature_idx", "num_threshold", "value"} <= {*fields}, (
        advice
    )
    assert level.item() == pytest.approx(X[:, 0].mean()), advice


def test_a_forest_predicts_as_the_booster_that_grew_it():
    X = RNG(0).normal(size=(900, 4))
    y = np.sign(X[:, 0]) * X[:, 1] + RNG(1).normal(0, 0.3, 900)
    booster = HistGradientBoostingRegressor(early_stopping=True, random_state=0)
    booster.fit(X[:600], y[:600])
    best = list(booster.staged_predict(X))[np.argmax(booster.validation_score_) - 1]
    np.testing.assert_allclose(Forest.of_booster(booster)(X), best, atol=1e-12)


def test_a_forest_predicts_as_the_randomised_trees_that_it_averages():
    X, new = RNG(0).normal(size=(2, 300, 4))
    trees = ExtraTreesRegressor(5, random_state=0).fit(X, np.sign(X[:, 0]) * X[:, 1])
    forest = Forest.averaging([each.tree_ for each in trees])
    np.testing.assert_allclose(forest(new), trees.predict(new), atol=1e-12)


@pytest.mark.parametrize("unit", [1e-60, 1.0, 1e60])
def test_randomised_trees_recall_their_rows_in_any_unit(unit):
    rows = Sample(unit * RNG(0).normal(size=(50, 2)), RNG(1).normal(size=50), np.ones(50))
    forest = ExtraTrees(folds=1, rows=50, prior_rows=0, trees=3).forest(rows, rows, None, 0)
    np.testing.assert_allclose(forest(rows.X), rows.targets)


def test_trees_help_a_small_table_of_steps():
    ratios = []
    for seed in range(4):
        X = RNG(seed).random((750, 5))
        truth = np.where(X[:, 0] > 0.6, 2 + np.sign(X[:, 1] - 0.5), X[:, 2])
        y = truth[:250] + RNG(seed).normal(0, 0.2, 250)
        with patch("kriglet.default.train._OTHER_MEMBERS", ()):
            without = GaussianProcess().fit(X[:250], y).predict(X[250:])
        predicted = GaussianProcess().fit(X[:250], y).predict(X[250:])
        ratios.append(rmse(predicted, truth[250:]) / rmse(without, truth[250:]))
    assert np.mean(ratios) < 0.9


@pytest.mark.parametrize("seed", range(4))
def test_instruments_that_differ_only_in_their_noise_get_intervals_of_their_own(seed):
    rng, sds = RNG(seed), pd.Series({"new": 0.05, "old": 0.3, "worn": 1.0})
    table = pd.DataFrame({"x": rng.random(240), "instrument": rng.choice(sds.index, 240)})
    y = np.sin(5 * table.x) + rng.normal(0, sds[table.instrument])
    model = GaussianProcess().fit(table, y)
    new = pd.DataFrame({"x": 0.5, "instrument": sds.index})
    lower, upper = model.predict_interval(new)
    assert "The noise differs by 'instrument'." in str(model.summary())
    np.testing.assert_allclose(np.log((upper - lower) / 3.92), np.log(sds), atol=0.7)


def test_a_table_tuned_on_neighbours_is_still_conditioned_exactly():
    X = RNG(0).random((2300, 2))
    y = np.sin(9 * X[:, 0]) * X[:, 1] + RNG(1).normal(0, 0.3, 2300)
    quick, exact = (GaussianProcess(solver=s).fit(X[:1700], y[:1700]) for s in ("auto", "exact"))
    assert not quick.model_.stack.heaviest.solver.uses_neighbors
    assert rmse(quick.predict(X[1700:]), exact.predict(X[1700:])) < 0.02


def test_no_bayes_factor_sets_a_sample_of_the_rows_against_them_all():
    X = RNG(0).uniform(-1, 1, (4300, 2))
    y = X[:, 0] * X[:, 1] + RNG(1).normal(size=4300)
    stack = GaussianProcess(solver="exact").fit(X, y).model_.stack
    assert "main effects alone" not in [member.name for member in stack.members]


def test_a_power_law_is_fitted_on_logs():
    X = np.exp(RNG(0).normal(0, 1.5, (400, 2)))
    truth = np.sin(np.log(X[:, 0])) + np.log(X[:, 1])
    model = GaussianProcess().fit(X[:100], truth[:100] + RNG(1).normal(0, 0.05, 100))
    assert weights(model)["logs of skewed inputs"] > 0.3
    assert np.median(abs(model.predict(X[100:]) - truth[100:])) < 0.04


def test_a_ridge_across_the_inputs_is_found():
    X = RNG(0).normal(size=(700, 5))
    truth = np.sin(X @ [1, -0.8, 0.6, 0.7, -0.5])
    model = GaussianProcess().fit(X[:300], truth[:300] + RNG(1).normal(0, 0.1, 300))
    assert weights(model)["learned directions"] > 0.6
    assert rmse(model.predict(X[300:]), truth[300:]) < 0.25


@pytest.fixture(scope="module")
def trips():
    """The cost steps up with the distance, which is tiny beside the spread of either end."""
    rng = RNG(0)
    table = pd.DataFrame({"start": rng.uniform(0, 1000, 900), "van": rng.choice(list("abc"), 900)})
    table["end"] = table.start + rng.uniform(0, 3, 900)
    truth = 5 * np.floor(table.end - table.start) + 3 * (table.van == "b")
    y = truth + rng.normal(0, 1, 900)
    return GaussianProcess().fit(table[:500], y[:500]), table[500:], truth[500:], y[500:]


def test_trees_take_a_table_of_steps_and_are_stated_honestly(trips):
    model, table, truth, y = trips
    belief = model.predict_distribution(table)
    assert weights(model)["boosted trees"] > 0.5 and rmse(belief.mean, truth) < 0.7
    assert model.summary().rmse == pytest.approx(rmse(belief.mean, y), rel=0.15)
    assert 0.92 < np.mean(abs(2 * belief.cdf(y) - 1) < 0.95) < 0.98


def test_with_trees_the_function_has_no_noise_and_its_sd_grows_beyond_the_data(trips):
    model, table, *_ = trips
    near = table.iloc[[0, 0]].assign(start=lambda rows: rows.start + [0, 1e-9])  # noqa: RUF005
    draws = model.sample_y(near, 50, include_noise=False)
    assert abs(draws[0] - draws[1]).max() < 1e-2
    far = table.assign(start=table.start + 3e4, end=table.end + 3e4)
    sds = [model.predict(each, return_std=True, include_noise=False)[1] for each in (table, far)]
    assert np.median(sds[1]) > 2 * np.median(sds[0])


def test_trees_are_grown_again_for_groups_that_they_have_seen_across(trips):
    trees = trips[0].model_.stack.members[-1]
    by_van = trees.data.matrix[:, 1].astype(np.intp)
    is_b = by_van == 1
    errors = trees.unique.targets - trees.leave_out(by_van).mean
    assert errors[is_b].mean() * trips[0].model_.likelihood.transform.scale > 2


def test_a_smooth_function_gets_no_steps():
    X = RNG(0).random((500, 2))
    model = GaussianProcess().fit(X, np.sin(4 * X[:, 0]) * X[:, 1] + RNG(1).normal(0, 0.2, 500))
    line = np.c_[np.linspace(0.1, 0.9, 400), np.full(400, 0.5)]
    assert abs(np.diff(model.predict(line), 2)).max() < 3e-3


def test_a_mean_alone_is_the_distributions_even_through_a_curve():
    X = RNG(0).random((3300, 1))
    model = GaussianProcess().fit(X, np.exp(3 * X[:, 0] + RNG(1).normal(0, 0.4, 3300)))
    assert model.model_.calibration.smoothed_variance
    mean = model.predict(X[:200])
    np.testing.assert_allclose(mean, model.predict_distribution(X[:200]).mean, rtol=1e-5)
    np.testing.assert_allclose(mean, np.exp(3 * X[:200, 0] + 0.08), rtol=0.06)


def test_trees_tell_common_levels_apart_that_have_the_same_mean():
    rng = np.random.default_rng(0)
    level, x = rng.integers(6, size=900), rng.uniform(-1, 1, (900, 2))
    truth = np.where(level % 2, 1, -1) * np.sign(x[:, 0]) + np.sign(x[:, 1])
    X = pd.DataFrame(x, columns=["a", "b"]).assign(kind=np.array([*"uvwxyz"])[level])
    model = GaussianProcess(outliers="keep").fit(X[:700], truth[:700] + rng.normal(0, 0.1, 700))
    trees = model.model_.stack.members[-1]
    predicted = model.model_.likelihood.typical(trees.mean(model.encoder_.encode(X[700:])))
    assert np.median(abs(predicted - truth[700:])) < 0.15


@pytest.mark.parametrize("seed", range(6))
def test_a_polynomial_with_a_ripple_is_emulated_better_than_by_one_kernel(seed):
    X = qmc.LatinHypercube(2, seed=seed).random(30)
    new = np.random.default_rng(seed).random((300, 2))

    def simulator(X):
        return 8 * (X[:, 1] - X[:, 0] ** 2) ** 2 + 0.5 * np.cos(12 * X[:, 0])

    def error(model):
        return np.std(model.fit(X, simulator(X)).predict(new) - simulator(new))

    assert error(GaussianProcess()) < error(GaussianProcess(kernels.Matern(ard=True))) / 2


def test_a_lognormal_response_is_seldom_left_on_the_square_root():
    powers = []
    for seed in range(12):
        X = RNG(seed).random((200, 2))
        y = np.exp(1.5 * X[:, 0] + X[:, 1] + RNG(seed).normal(0, 0.3, 200))
        powers.append(GaussianProcess().fit(X, y).model_.likelihood.transform.power)
    assert powers.count(0.0) > 3 * powers.count(0.5)
