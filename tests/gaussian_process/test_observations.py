"""Capped, skewed, unevenly noisy and wild responses."""

import numpy as np
import pytest
from scipy import stats
from sklearn import config_context
from sklearn.model_selection import KFold, cross_val_predict

from kriglet import ExtremeWarning, GaussianProcess, kernels

SOLVERS = ["exact", "neighbors"]


def sample(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(rows, 2))
    return X, np.sin(5 * X[:, 0]) + X[:, 1], rng.normal(size=rows)


X, TRUTH, NOISE = sample(250)
NEW, NEW_TRUTH, NEW_NOISE = sample(3000, seed=1)


def error(model):
    return np.sqrt(np.mean((model.predict(NEW) - NEW_TRUTH) ** 2))


@pytest.mark.parametrize("solver", SOLVERS)
def test_censoring_agrees_with_sampling_the_censored_values(solver):
    x, new = np.linspace(0, 6, 14)[:, None], np.array([[1.5], [3.0], [4.8]])
    y = np.sin(x[:, 0]) + 0.3 * NOISE[:14]
    kernel = kernels.SquaredExponential(amplitude=1.0, length_scale=1.2)
    model = GaussianProcess(
        kernel, noise=0.3, mean="zero", tuning="fixed", solver=solver, censoring=(-0.7, 0.6)
    )
    model.fit(x, y)

    # Draw the hidden responses given the exact ones, and keep those beyond their limits.
    hidden, covariance = (y <= -0.7) | (y >= 0.6), kernel(x) + 0.09 * np.eye(14)
    exact = covariance[np.ix_(~hidden, ~hidden)]
    weights = np.linalg.solve(exact, covariance[np.ix_(~hidden, hidden)]).T
    spread = covariance[np.ix_(hidden, hidden)] - weights @ covariance[np.ix_(~hidden, hidden)]
    draws = np.random.default_rng(0).multivariate_normal(weights @ y[~hidden], spread, 1_000_000)
    kept = draws[np.all(np.where(y[hidden] > 0, draws > 0.6, draws < -0.7), axis=1)]
    completed = np.tile(y, (len(kept), 1))
    completed[:, hidden] = kept
    to_new = np.linalg.solve(covariance, kernel(x, new))
    means = completed @ to_new
    variance = 1 - np.sum(kernel(x, new) * to_new, axis=0) + means.var(axis=0)

    assert hidden.sum() >= 4
    result = model.predict(new, return_std=True, include_noise=False)
    np.testing.assert_allclose(result, [means.mean(axis=0), np.sqrt(variance)], atol=0.03)
    evidence = stats.multivariate_normal(cov=exact).logpdf(y[~hidden]) + np.log(
        len(kept) / len(draws)
    )
    assert model.log_likelihood_ == pytest.approx(evidence, abs=0.05)
    mean, sd = model.predict(new, return_std=True)
    expected = (
        stats.norm(mean, sd).logsf(0.6)[0],
        stats.norm(mean, sd).logpdf(0)[1],
        stats.norm(mean, sd).logcdf(-0.7)[2],
    )
    np.testing.assert_allclose(model.log_density(new, [0.9, 0, -0.7]), expected)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_cap_is_seen_through_and_pointed_out(solver):
    y = TRUTH + 0.2 * NOISE
    cap = np.quantile(y, 0.7)
    aware = GaussianProcess(solver=solver, censoring=(None, cap)).fit(X, np.minimum(y, cap))
    unaware = GaussianProcess(solver=solver).fit(X, np.minimum(y, cap))
    assert error(aware) < 0.5 * error(unaware)
    assert any("75 responses pile up at the largest" in each for each in unaware.summary().warnings)
    assert not aware.summary().warnings


def test_limits_may_differ_by_row():
    limits = np.where(np.arange(250) % 2, 0.0, -np.inf)
    y = np.maximum(TRUTH + 0.2 * NOISE, limits)
    assert error(GaussianProcess().fit(X, y, censoring=(limits, None))) < 0.08


def test_plain_noise_is_left_plain():
    summary = GaussianProcess().fit(X, 10 + TRUTH + 0.2 * NOISE).summary()
    assert len(summary.choices) == 2
    assert summary.response == "real"
    assert not summary.wild_rows


@pytest.mark.parametrize("solver", SOLVERS)
def test_intervals_follow_uneven_noise(solver):
    model = GaussianProcess(solver=solver).fit(X, TRUTH + 0.05 * 10 ** X[:, 0] * NOISE)
    y, (lower, upper) = NEW_TRUTH + 0.05 * 10 ** NEW[:, 0] * NEW_NOISE, model.predict_interval(NEW)
    for third in range(3):
        assert (
            0.9 < np.mean(((lower < y) & (y < upper))[(3 * NEW[:, 0]).astype(int) == third]) < 0.99
        )
    assert "The noise grows along 'x0'." in model.summary().choices


def test_heavy_tails_are_learned():
    y = TRUTH + 0.1 * stats.t(3).rvs(250, random_state=0)
    assert GaussianProcess().fit(X, y).predict_distribution(NEW).dof <= 6


@pytest.mark.parametrize(
    "options", [{}, {"target_transform": "log", "kernel": kernels.Matern(ard=True)}]
)
def test_a_skewed_response_gives_means_and_positive_intervals(options):
    model = GaussianProcess(**options).fit(X, np.exp(TRUTH + 0.6 * NOISE))
    mean = model.predict(NEW)
    assert np.mean(mean / np.exp(NEW_TRUTH + 0.18)) == pytest.approx(1, abs=0.08)
    np.testing.assert_allclose(model.predict(NEW, include_noise=False), mean, rtol=1e-3)
    np.testing.assert_allclose(model.sample_y(NEW[:3], 40_000).mean(axis=1), mean[:3], rtol=0.03)
    assert model.predict_interval(NEW * 3 - 1, level=0.999)[0].min() > 0


def test_known_errors_follow_their_rows_through_cross_validation():
    sds = np.where(np.arange(250) % 3, 2.0, 0.05)
    y, folds = TRUTH + sds * NOISE, KFold(3, shuffle=True, random_state=0)
    unaware = cross_val_predict(GaussianProcess(), X, y, cv=folds)
    for routing in (False, True):
        with config_context(enable_metadata_routing=routing):
            aware = cross_val_predict(GaussianProcess(), X, y, cv=folds, params={"noise_sd": sds})
        assert np.std(aware - TRUTH) < 0.3 * np.std(unaware - TRUTH)


@pytest.mark.parametrize("solver", SOLVERS)
def test_slipped_decimal_points_are_named_and_bend_no_curve(solver):
    clean = 5 + TRUTH + 0.1 * NOISE
    y = clean.copy()
    y[[3, 50, 120, 200]] *= [10, 10, 0.1, 100]
    with pytest.warns(ExtremeWarning, match=r"rows 3, 50, 120, 200 .* raises the predicted mean"):
        model = GaussianProcess(solver=solver).fit(X, y)
    assert model.summary().wild_rows == [3, 50, 120, 200]
    expected = GaussianProcess(solver=solver).fit(X, clean).predict(NEW, return_std=True)
    belief = model.predict_distribution(NEW)
    np.testing.assert_allclose(belief.quantile(0.5), expected[0], atol=0.05)
    np.testing.assert_allclose(belief.mean, expected[0] + (y - clean).mean(), atol=0.05)
    assert model.summary().rmse == pytest.approx((y - clean).std(), rel=0.02)
    dropped = GaussianProcess(solver=solver, outliers="drop").fit(X, y)
    np.testing.assert_allclose(dropped.predict(NEW, return_std=True), expected, atol=0.05)
    assert dropped.summary().rmse < 0.12
    assert not GaussianProcess(solver=solver, outliers="keep").fit(X, y).summary().wild_rows


def test_a_hot_spot_is_kept():
    spot = np.argsort(np.linalg.norm(X - 0.5, axis=1))[:4]
    y = TRUTH + 0.1 * NOISE
    y[spot] += 8
    model = GaussianProcess().fit(X, y)
    assert not {*model.summary().wild_rows} & {*spot}
    assert np.all(model.predict(X[spot]) > TRUTH[spot] + 2)
    kept = GaussianProcess(outliers="keep").fit(X, y)
    assert np.std(model.predict(NEW) - kept.predict(NEW)) < 0.1


def test_rare_events_are_not_wild():
    y = np.where(np.arange(250) % 40 == 0, 100.0, 0.0)
    assert GaussianProcess().fit(X, y).predict(NEW).mean() == pytest.approx(y.mean(), rel=0.3)


def test_heavy_censoring_reaches_the_censored_maximum_likelihood():
    cap = np.quantile(NOISE, 0.2)
    expected = stats.norm.fit(stats.CensoredData(NOISE[cap > NOISE], right=np.full(200, cap)))
    mean, sd = GaussianProcess(censoring=(None, cap)).fit(X, NOISE).predict(NEW, return_std=True)
    np.testing.assert_allclose([mean.mean(), sd.mean()], expected, atol=0.2)


def test_known_errors_under_a_logarithm_leave_the_mean_alone():
    y = np.exp(6 * X[:, 0] + 0.1 * NOISE)
    model = GaussianProcess(target_transform="log").fit(X, y, noise_sd=0.1 * y)
    for noise_sd in (None, 0.0, 5.0):
        np.testing.assert_allclose(
            model.predict(NEW, noise_sd=noise_sd), np.exp(6 * NEW[:, 0]), rtol=0.12
        )


def test_a_slip_beyond_a_limit_is_wild_too():
    y = 10 + TRUTH + 0.1 * NOISE
    y[3] *= 10
    model = GaussianProcess(censoring=(None, 50)).fit(X, y)
    assert model.summary().wild_rows == [3]
    assert np.std(model.predict(NEW) - NEW_TRUTH) < 0.05


def test_one_negative_extreme_does_not_rule_out_the_logarithm():
    y = np.exp(4 * NEW[:500, 0] + 0.1 * NEW_NOISE[:500])
    y[7] = -650
    model = GaussianProcess().fit(NEW[:500], y)
    summary = model.summary()
    assert summary.wild_rows == [7]
    assert "The response is modelled on a log scale." in summary.choices
    assert model.predict([[1.1, 0.5]]) == pytest.approx(np.exp(4.4), rel=0.1)


def test_many_zeros_keep_the_mean():
    y = np.where(X[:, 1] * 1000 % 1 < 0.75, 0, np.exp(NOISE))
    assert GaussianProcess().fit(X, y).predict(NEW).mean() == pytest.approx(
        y.mean(), abs=2 * stats.sem(y)
    )


def test_one_group_is_as_good_as_none():
    models = (GaussianProcess().fit(X, TRUTH + NOISE, groups) for groups in (None, ["a"] * 250))
    np.testing.assert_array_equal(*(each.predict(NEW, return_std=True) for each in models))
