"""Rows that differ in one column only are a group, whether or not the user says so."""

import numpy as np
import pandas as pd
import pytest
from measures import rmse

from kriglet import GaussianProcess, load, save

PATIENTS, VISITS = 30, 6
OLD = PATIENTS * VISITS


def study(seed):
    """Each patient has an offset of sd 1 that no input explains. 200 more are never seen."""
    rng, count = np.random.default_rng(seed), PATIENTS + 200
    X = pd.DataFrame(
        np.repeat(rng.normal(size=(count, 2)), VISITS, axis=0), columns=["age", "dose"]
    )
    X["visit"] = np.tile(np.arange(VISITS), count)
    truth = (X.dose + 0.2 * X.visit + np.repeat(rng.normal(size=count), VISITS)).to_numpy()
    return X, truth, truth + rng.normal(0, 0.1, len(X))


@pytest.mark.parametrize("is_named", [False, True])
def test_known_and_new_groups_each_get_their_own_width(is_named):
    covered = []
    for seed in range(3):
        X, truth, y = study(seed)
        groups = np.arange(OLD) // VISITS if is_named else None
        model = GaussianProcess().fit(X[:OLD], y[:OLD], groups=groups)
        lower, upper = model.predict_interval(X)
        covered.append(np.mean(((lower < y) & (y < upper))[OLD:]))
        assert np.mean((upper - lower)[:OLD]) < 0.8
        assert rmse(model.predict(X[:OLD]), truth[:OLD]) < 0.1
        assert 0.65 < model.summary().rmse / rmse(model.predict(X[OLD:]), y[OLD:]) < 1.8
    assert np.mean(covered) > 0.9


def test_two_new_groups_do_not_share_an_offset_and_a_learned_one_keeps_its_own():
    X, truth, y = study(0)
    model = GaussianProcess().fit(X[:OLD], y[:OLD])
    correlation = np.corrcoef(model.sample_y(X[OLD::3][:40], 400))
    assert correlation[0, 1] > 0.9 and np.mean(correlation[0, 2:]) < 0.3
    model.update(X[OLD : OLD + 3], y[OLD : OLD + 3])
    mean, sd = model.predict(X[OLD + 3 : OLD + 7], return_std=True)
    assert rmse(mean[:3], truth[OLD + 3 : OLD + 6]) < 0.25 and sd[:3].max() < 0.3 < 0.6 < sd[3]


def test_a_simulators_curves_are_judged_on_new_runs():
    rng, times = np.random.default_rng(0), np.linspace(0, 6, 15)
    X = pd.DataFrame(
        np.repeat(rng.uniform(0.5, 1.5, (115, 2)), 15, axis=0), columns=["decay", "rate"]
    )
    X["t"] = np.tile(times, 115)
    y = np.exp(-0.3 * X.decay * X.t) * np.cos(X.rate * X.t)
    model = GaussianProcess(noise=0).fit(X[:225], y[:225])
    lower, upper = model.predict_interval(X[225:])
    assert np.mean((lower <= y[225:]) & (y[225:] <= upper)) > 0.75
    assert model.summary().rmse > 0.25 * rmse(model.predict(X[225:]), y[225:])


def test_an_auxiliary_response_does_not_hide_the_groups(tmp_path):
    (X, truth, _), rng = study(0), np.random.default_rng(1)
    cheap = truth + rng.normal(0, 0.5, len(X))
    dear = cheap + np.repeat(rng.normal(size=len(X) // VISITS), VISITS) + rng.normal(0, 0.1, len(X))
    both = pd.DataFrame({"cheap": pd.Series(cheap[:OLD]), "dear": pd.Series(dear[: OLD // 2])})
    save(GaussianProcess().fit(X[:OLD], both).update(X[:6], both[:6]), tmp_path / "model")
    model = load(tmp_path / "model").responses_["dear"]
    assert model.guides_
    assert 0.6 < model.summary().rmse / rmse(model.predict(X[OLD:]), dear[OLD:]) < 2.5
