import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess, kernels

RNG = np.random.default_rng(0)


def test_inputs_noise_and_error_are_in_the_users_units():
    frame = pd.DataFrame(
        {"junk": RNG.normal(size=300), "metres": RNG.uniform(0, 6000, 300), "row_id": range(300)}
    )
    y = 50 * np.sin(frame.metres / 500) + RNG.normal(0, 5, 300)
    model = GaussianProcess().fit(frame, y)
    summary = model.summary()
    first, second = summary.inputs.itertuples()
    assert (first.input, second.input) == ("metres", "junk")
    assert first.importance == pytest.approx(50 / np.sqrt(2), rel=0.15)
    assert second.importance < 1.5
    assert 400 < first.length_scale < 20_000
    assert summary.noise_sd == pytest.approx(5, rel=0.15)
    assert summary.rmse == pytest.approx(5.3, rel=0.15)
    np.testing.assert_array_equal(summary.residuals.actual, y)
    assert "'row_id' is left out" in str(summary)
    effect = model.effect("metres")
    np.testing.assert_allclose(effect["mean"], 50 * np.sin(effect.value / 500), atol=7)


def test_held_out_values_equal_refitting():
    X, y = RNG.normal(size=(25, 2)), RNG.normal(size=25)
    model = GaussianProcess(
        kernels.Matern(amplitude=1.0, length_scale=1.0), noise=0.5, mean="zero", tuning="fixed"
    )
    groups = np.arange(25) // 5
    residuals = model.fit(X, y, groups=groups).summary().residuals[:5]
    expected = model.fit(X[5:], y[5:]).predict(X[:5], return_std=True)
    np.testing.assert_allclose([residuals.predicted, residuals.sd], expected)


def test_families_of_rows_do_not_flatter():
    mix = np.repeat(np.arange(40), 5)
    frame = (
        pd.DataFrame(RNG.normal(size=(40, 3))[mix])
        .add_prefix("part")
        .assign(age=np.tile(range(5), 40))
    )
    y = RNG.normal(size=40)[mix] + frame.age + RNG.normal(0, 0.1, 200)
    summary = GaussianProcess().fit(frame, y).summary()
    assert summary.family_column == "age"
    assert summary.rmse_between < 0.3 < 0.7 < summary.family_rmse == summary.rmse
    assert any("differ only in 'age'" in choice for choice in summary.choices)
    grouped = GaussianProcess().fit(frame, y, groups=mix).summary()
    assert grouped.rmse > 0.7
    assert not grouped.warnings


def test_useless_inputs_earn_a_warning_and_names_stay_text():
    frame = pd.DataFrame({"a\x1b[2J": RNG.normal(size=100)})
    summary = GaussianProcess().fit(frame, RNG.normal(size=100)).summary()
    assert "little better than by the mean" in summary.warnings[0]
    assert "\x1b" not in str(summary)
