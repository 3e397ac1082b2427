"""The kind is guessed harmlessly, and the stated error is the one that the user will meet."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from measures import rmse
from sklearn import config_context
from sklearn.model_selection import GroupKFold, KFold, cross_val_score, cross_validate

from kriglet import GaussianProcess, kernels, load, save

RNG = np.random.default_rng
X = RNG(0).random((1300, 2))
OLD, NEW = slice(300), slice(300, None)
F = np.sin(4 * X[:, 0]) + X[:, 1]


@pytest.mark.parametrize(
    ("kind", "respond"),
    [
        ("real", lambda rng: F + rng.normal(0, 0.3, 1300)),
        ("count", lambda rng: rng.poisson(np.exp(F - 1))),
        ("count", lambda rng: rng.poisson(np.exp(F + 1) * rng.gamma(2, 0.5, 1300))),
        ("amount", lambda rng: (rng.random(1300) < 0.3 + 0.2 * F) * rng.gamma(2, np.exp(F))),
        ("proportion", lambda rng: np.clip(0.6 * F + rng.normal(0, 0.1, 1300), 0, 1)),
        ("binary", lambda rng: (rng.logistic(size=1300) < 3 * F - 2).astype(int)),
    ],
    ids=["real", "count", "overdispersed", "amount", "proportion", "binary"],
)
def test_each_kind_is_found_and_calibrated(kind, respond):
    y = respond(RNG(5))
    model = GaussianProcess().fit(X[OLD], y[OLD])
    belief, summary = model.predict_distribution(X[NEW]), model.summary()
    assert summary.response == kind and not any("censor" in each for each in summary.warnings)
    assert 0.92 < np.mean(abs(2 * belief.pit(y[NEW]) - 1) < 0.95) < 0.98
    assert belief.mean.mean() == pytest.approx(y[OLD].mean(), rel=0.15)
    assert summary.rmse == pytest.approx(rmse(belief.mean, y[NEW]), rel=0.3)


def test_a_quantity_that_happens_to_lie_under_100_may_pass_it():
    x = np.linspace(0, 1, 60)[:, None]
    model = GaussianProcess().fit(x, 40 + 55 * x[:, 0] + RNG(0).normal(0, 1, 60))
    assert model.predict([[1.4]])[0] > 110


def test_a_simulator_is_passed_through_and_covered():
    covered = []
    for seed in range(6):
        runs = RNG(seed).random((330, 3))
        y = np.exp(runs[:, 0]) * np.sin(5 * runs[:, 1]) + 1 / (1 + 4 * runs[:, 2] ** 2)
        model = GaussianProcess(noise=0).fit(runs[:30], y[:30])
        mean, sd = model.predict(runs[:30], return_std=True)
        assert abs(mean - y[:30]).max() < 1e-4 and sd.max() < 1e-3
        covered.append(abs(2 * model.predict_distribution(runs[30:]).cdf(y[30:]) - 1) < 0.95)
    assert 0.9 < np.mean(covered) < 0.999


def test_exact_repeats_give_a_small_sd():
    table = pd.DataFrame({"plan": RNG(0).choice(list("abcd"), 50)})
    y = table.plan.map({"a": 9.99, "b": 19.99, "c": 24.5, "d": 80.0})
    mean, sd = GaussianProcess().fit(table, y).predict(table, return_std=True)
    assert abs(mean - y).max() < 0.1 and sd.max() < 1


def test_a_factor_that_never_varied_widens_the_interval_when_it_does():
    table = pd.DataFrame({"x": X[:40, 0], "pressure": 2.0, "solvent": "water"})
    model = GaussianProcess().fit(table, 5 * table.x + RNG(0).normal(0, 0.1, 40))
    same, *changed = (
        model.predict(table.assign(**change), return_std=True)[1]
        for change in ({}, {"pressure": 6.0}, {"solvent": "ethanol"})
    )
    assert np.all(np.array(changed) > 5 * same)


def test_a_prediction_does_not_jump_at_a_copied_row():
    rows = np.r_[np.arange(120), np.arange(60)]
    y = (F + RNG(1).normal(0, 0.5, 1300))[rows]
    model = GaussianProcess().fit(X[rows], y)
    path = X[0] + np.geomspace(1e-9, 0.03, 300)[:, None]
    means = model.predict(np.vstack([X[0], path]))
    pull = abs(means[0] - model.predict(X[:1], include_noise=False)[0])
    assert pull > 0.5 * abs(y[0] - means[-1]) and abs(np.diff(means)).max() < 0.15 * pull + 0.01


@pytest.mark.parametrize("solver", ["exact", "neighbors"])
def test_with_groups_the_stated_error_is_that_of_a_new_group(solver):
    farm = np.repeat(np.arange(40), 8)
    table = pd.DataFrame({"x": X[:320, 0], "farm": [f"farm {each}" for each in farm]})
    effects = RNG(2).normal(0, 1, 40)
    y = 2 * table.x + effects[farm] + RNG(3).normal(0, 0.1, 320)
    stated = GaussianProcess(solver=solver).fit(table, y, groups=farm).summary().rmse
    assert stated == pytest.approx(effects.std(), rel=0.2)


def test_groups_are_routed_and_a_request_is_saved(tmp_path):
    groups, y = np.arange(60) // 3, F[:60] + RNG(0).normal(0, 0.1, 60)
    with config_context(enable_metadata_routing=True):
        model = GaussianProcess().set_fit_request(noise_sd="error")
        folds = cross_validate(
            model, X[:60], y, cv=GroupKFold(2), params={"groups": groups}, return_estimator=True
        )
        assert len(set(folds["estimator"][0].model_.groups)) == 10
        save(folds["estimator"][0], tmp_path / "routed.kriglet")
        requests = load(tmp_path / "routed.kriglet").get_metadata_routing().fit.requests
    assert requests["noise_sd"] == "error"


def test_limits_by_row_follow_their_rows_through_cross_validation():
    y, high = F[:60] + RNG(0).normal(0, 0.1, 60), RNG(1).uniform(0.8, 3, 60)
    limits, folds = np.c_[np.full(60, -np.inf), high], KFold(2)
    model = GaussianProcess(kernels.Matern(), n_starts=1)
    scores = cross_val_score(model, X[:60], y, cv=folds, params={"censoring": limits})
    model.fit(X[30:60], y[30:], censoring=(None, high[30:]))
    assert scores[0] == pytest.approx(model.score(X[:30], y[:30]))


def test_a_summary_needs_memory_in_proportion_to_the_columns():
    peaks = []
    for columns in (100, 400):
        wide = RNG(0).normal(size=(30, columns))
        model = GaussianProcess(kernels.Matern(), n_starts=1).fit(wide, wide[:, 0])
        tracemalloc.start()
        model.summary()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 5 * peaks[0]


@pytest.mark.parametrize("far", [1e30, 1e74])
def test_a_far_input_has_a_finite_sd(far):
    model = GaussianProcess().fit(X[:40], F[:40] + RNG(0).normal(0, 0.1, 40))
    assert np.isfinite(model.predict([[far, -far]], return_std=True)).all()
    with pytest.raises(ValueError, match="not a finite number of at most"):
        model.predict([[1e300, 0]])


@pytest.mark.parametrize("seed", range(3))
def test_beside_a_bound_the_function_is_no_less_sure_than_a_response(seed):
    X = np.random.default_rng(seed).random((212, 3))
    y = np.exp(2 * X[:, 0]) * (1 + np.sin(6 * X[:, 1]) * X[:, 2])
    model = GaussianProcess(target_transform="none").fit(X[:12], y[:12])
    response, function = (model.predict(X[12:], True, include_noise=each)[1] for each in (1, 0))
    assert np.all(function <= response * (1 + 1e-9))


@pytest.mark.parametrize(("inputs", "runs"), [(1, 150), (2, 400)])
def test_a_simulator_that_is_known_to_rounding_error_is_still_covered(inputs, runs):
    X = np.random.default_rng(0).random((runs + 500, inputs))
    y = np.sin(3 * X[:, 0]) + X[:, -1] ** 2
    lower, upper = GaussianProcess(noise=0).fit(X[:runs], y[:runs]).predict_interval(X[runs:])
    assert np.mean((lower <= y[runs:]) & (y[runs:] <= upper)) > 0.88
    assert np.median(upper - lower) < 1e-5
