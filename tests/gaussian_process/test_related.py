"""Responses that inform one another, and that err together."""

from copy import copy

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess, load, save

RNG = np.random.default_rng
X = pd.DataFrame(RNG(0).random((400, 3)), columns=["a", "b", "c"])
WAVE = (np.sin(6 * X.a) * np.cos(4 * X.b + 2 * X.c) + X.c**2).to_numpy()


def rmse(a, b):
    return np.sqrt(np.mean((np.asarray(a) - np.asarray(b)) ** 2))


def within(values, rows):
    return np.where(np.isin(np.arange(len(X)), rows), values, np.nan)


def coverage(model, rows, y):
    return np.mean(abs(model.predict_distribution(X[rows]).cdf(y[rows]) - 0.5) < 0.475)


def correlations(draws):
    return np.array([np.corrcoef(row)[0, 1] for row in draws])


@pytest.fixture(scope="module", params=["nested", "apart"])
def simulators(request):
    dear = 7 - 3 * WAVE + 0.5 * X.b.to_numpy()
    rows = range(10) if request.param == "nested" else range(60, 70)
    Y = pd.DataFrame({"dear": within(dear, rows), "cheap": within(WAVE, range(60))})
    return GaussianProcess().fit(X[:70], Y[:70]), dear


def test_ten_dear_runs_inherit_the_cheap_models_accuracy(simulators):
    model, dear = simulators
    means, new = model.predict(X[70:]), slice(70, None)
    error = rmse(means[:, 0], dear[new])
    assert error < 2 * 3 * rmse(means[:, 1], WAVE[new])
    assert coverage(model.responses_["dear"], new, dear) > 0.8
    assert error / 4 < model.summary()["dear"].rmse < 4 * error


def test_draws_and_totals_follow_the_cheap_response(simulators):
    model, dear = simulators
    new = X[70:110]
    draws = model.sample_y(new, 3000)
    real = np.corrcoef(model.predict(X[70:]) - np.c_[dear, WAVE][70:], rowvar=False)[0, 1]
    assert np.mean(correlations(draws)) < min(real / 2, -0.25)
    assert np.corrcoef(draws.sum(axis=0))[0, 1] < -0.15
    totals = model.predict_total(new)
    np.testing.assert_allclose(
        draws.sum(axis=0).std(axis=1), [t.sd[0] for t in totals.values()], 0.2
    )


@pytest.fixture(scope="module")
def assays():
    """Most of each specimen's content is its own, and both assays see that."""
    quick = WAVE + RNG(1).normal(0, 0.6, 400)
    exact = 2 * quick + RNG(2).normal(0, 0.1, 400)
    Y = pd.DataFrame({"exact": within(exact, range(40)), "quick": within(quick, range(150))})
    return GaussianProcess().fit(X[:150], Y[:150]), quick, exact


def test_a_measured_value_is_used_as_measured(assays, tmp_path):
    model, _, exact = assays
    save(model, tmp_path / "model")
    own, measured, new = (
        load(tmp_path / "model").responses_["exact"],
        slice(40, 150),
        slice(150, 400),
    )
    assert rmse(own.predict(X[measured]), exact[measured]) < 0.16
    assert own.predict(X[measured], return_std=True)[1].mean() < 0.25
    assert 0.88 < coverage(own, new, exact) < 1
    summary = own.summary()
    assert summary.rmse_between < 0.2
    assert summary.rmse == pytest.approx(rmse(own.predict(X[new]), exact[new]), rel=0.3)
    assert "without a measurement of 'quick'" in repr(summary)


def test_the_noise_of_an_unmeasured_input_averages_out_in_a_total(assays):
    totals = assays[0].predict_total(X[150:])
    assert totals["exact"].sd[0] == pytest.approx(2 * totals["quick"].sd[0], rel=0.2)


def test_draws_share_the_error_of_an_unmeasured_input(assays):
    measured, new = np.split(correlations(assays[0].sample_y(X[140:160], 1000)), 2)
    assert abs(measured).max() < 0.2
    assert new.min() > 0.9


def test_a_power_law_holds_beyond_the_few_rows_that_show_it():
    quick = np.exp(1.5 * WAVE + RNG(1).normal(0, 0.5, 400))
    exact = 3 * quick**0.5 * np.exp(RNG(2).normal(0, 0.01, 400))
    middling = np.argsort(quick[:100])[15:85:5]
    Y = pd.DataFrame({"exact": within(exact, middling), "quick": quick})[:100]
    predicted = GaussianProcess(target_transform="log").fit(X[:100], Y).predict(X[:100])
    np.testing.assert_allclose(predicted[:, 0], exact[:100], rtol=0.1)


def test_an_unmeasured_count_does_not_inflate_the_mean():
    rates = np.exp(WAVE + RNG(1).normal(0, 0.6, 400))
    common, rare = RNG(2).poisson(12 * rates), RNG(3).poisson(3 * rates)
    Y = pd.DataFrame({"rare": within(rare, range(70)), "common": common})[:140]
    means = GaussianProcess().fit(X[:140], Y).predict(X[140:]).mean(axis=0)
    assert means[0] / means[1] == pytest.approx(1 / 4, rel=0.2)


def test_a_later_measurement_is_used_too(assays):
    model, quick, exact = assays
    Y = pd.DataFrame({"exact": within(exact, range(150, 160)), "quick": quick})
    grown = copy(model).update(X[150:200], Y[150:200])
    assert rmse(grown.predict(X[160:200])[:, 0], exact[160:200]) < 0.16


def test_independent_noise_is_smoothed_away():
    quick, exact = WAVE + RNG(1).normal(0, 0.6, 400), 2 * WAVE + RNG(2).normal(0, 0.05, 400)
    Y = pd.DataFrame({"exact": within(exact, range(14)), "quick": quick})
    predicted = GaussianProcess().fit(X, Y).predict(X[14:])
    assert rmse(predicted[:, 0], exact[14:]) < 1.4 * rmse(2 * predicted[:, 1], exact[14:])


def test_a_simulator_still_passes_through_its_runs():
    Y = pd.DataFrame({"dear": within(3 * WAVE + X.b, range(10)), "cheap": WAVE})[:50]
    dear = GaussianProcess(noise=0).fit(X[:50], Y).responses_["dear"]
    assert dear.guides_
    np.testing.assert_allclose(dear.predict(X[:10]), Y.dear[:10], atol=1e-3)


def test_draws_are_correlated_as_the_errors_are():
    shared, own = RNG(3).normal(size=(2, 300))
    latent = -0.8 * shared + 0.6 * own
    Y = pd.DataFrame(
        {"size": X.a[:300] + shared, "passed": latent > 0, "other": RNG(4).normal(size=300)}
    )
    draws = GaussianProcess().fit(X[:300], Y).sample_y(X[300:320], 1000)
    found = np.corrcoef(draws.swapaxes(0, 1).reshape(3, -1))
    assert found[0, 1] == pytest.approx(np.corrcoef(Y["size"], Y.passed)[0, 1], abs=0.1)
    assert abs(found[0, 2]) < 0.2
    assert np.corrcoef(draws.sum(axis=0))[0, 1] < -0.45


def test_two_outputs_of_one_simulator_err_together():
    Y = pd.DataFrame({"flow": WAVE, "drag": np.exp(WAVE / 2) + X.b})[:50]
    draws = GaussianProcess().fit(X[:50], Y).sample_y(X[50:200], 300)
    assert np.mean(correlations(draws)) > 0.55


@pytest.mark.parametrize("rows", [60, 150])
def test_an_amount_with_zeros_is_drawn_with_the_response_that_it_follows(rows):
    shared, own = RNG(5).normal(size=(2, 400))
    rain = np.where(shared + 0.3 * own > 0, np.exp(0.5 * shared + 0.1 * own), 0)
    Y = pd.DataFrame({"rain": within(rain, range(rows)), "cloud": X.a + shared})[:150]
    draws = GaussianProcess().fit(X[:150], Y).sample_y(X[150:170], 500)
    assert np.mean(draws[:, 0] == 0) == pytest.approx(0.5, abs=0.2)
    assert np.mean(correlations(draws)) == pytest.approx(np.corrcoef(rain, shared)[0, 1], abs=0.15)


def test_draws_keep_their_spread_when_two_inputs_err_together():
    shared, first, second = RNG(6).normal(size=(3, 400))
    gross, tare = WAVE + shared + 0.3 * first, X.a + shared + 0.3 * second
    net = within(gross - tare + RNG(7).normal(0, 0.03, 400), range(40))
    Y = pd.DataFrame({"net": net, "gross": gross, "tare": tare})[:100]
    model, new = GaussianProcess().fit(X[:100], Y), X[100:110]
    assert len(model.responses_["net"].guides_) == 2
    draws, sds = model.sample_y(new, 4000), model.predict(new, return_std=True)[1]
    np.testing.assert_allclose(draws.std(axis=2), sds, rtol=0.1)
    assert np.corrcoef(draws[0, 0], draws[0, 1] - draws[0, 2])[0, 1] > 0.9
