"""The summary says only what is so, in figures that people write."""

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess


@pytest.mark.parametrize("swing", [0, 1])
def test_counts_show_a_cycle_only_if_they_have_one(swing):
    X = pd.DataFrame({"day": pd.date_range("2021", periods=160, freq="7D")})
    rate = np.exp(swing * np.sin(2 * np.pi * np.arange(160) / 52.18))
    model = GaussianProcess().fit(X, np.random.default_rng(0).poisson(rate))
    assert ("'day' shows a yearly cycle." in model.summary().choices) == bool(swing)


def test_a_cycle_is_named_when_learned_directions_lead():
    rng = np.random.default_rng(0)
    X, days = pd.DataFrame(rng.normal(size=(280, 4))).add_prefix("x"), rng.integers(0, 1500, 280)
    y = np.sin(1.5 * X.sum(axis=1)) + np.sin(2 * np.pi * days / 365.25) / 2
    X["day"] = pd.Timestamp("2020") + pd.to_timedelta(days, "D")
    model = GaussianProcess(time=None).fit(X, y + rng.normal(0, 0.05, 280))
    assert model.model_.stack.heaviest.name == "learned directions"
    assert "'day' shows a yearly cycle." in model.summary().choices


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        (4, "56 rows repeat the inputs of another."),
        (30, "30 rows repeat the inputs of another, and are held out with it."),
        (59, "1 row repeats the inputs of another, and is held out with it."),
    ],
)
def test_repeats_are_counted(settings, sentence):
    x = np.arange(60.0) % settings
    y = 1e6 * (x + np.random.default_rng(0).normal(size=60))
    summary = GaussianProcess().fit(x[:, None], y).summary()
    assert sentence in summary.choices
    assert f"RMSE    {summary.rmse:,.0f}" in str(summary)
