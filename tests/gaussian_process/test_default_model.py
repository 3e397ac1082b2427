"""`GaussianProcess()` on tables as they come."""

import numpy as np
import pandas as pd
import pytest
from measures import rmse, weights_are_relative
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kriglet import GaussianProcess, kernels
from kriglet.default import screening


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "angle": rng.uniform(0, 6, rows),
            "mass": rng.lognormal(size=rows),
            "junk": rng.normal(size=rows),
            "kind": rng.choice(["a", "b", "c"], rows),
        }
    )
    truth = (2 * np.sin(frame.angle) + np.log(frame.mass) / 2 + (frame.kind == "b")).to_numpy()
    return frame, truth + rng.normal(0, 0.2, rows), truth


X, Y, _ = table(200)
NEW, NEW_Y, NEW_TRUTH = table(1000, seed=1)


def coverage(model, frame, y):
    lower, upper = model.predict_interval(frame)
    return np.mean((y >= lower) & (y <= upper))


@pytest.fixture(scope="module", params=["exact", "neighbors"])
def model(request):
    return GaussianProcess(solver=request.param).fit(X, Y)


@parametrize_with_checks(
    [GaussianProcess(), GaussianProcess(kernels.Matern(), n_starts=1)],
    expected_failed_checks=weights_are_relative,
)
def test_scikit_learns_contract(estimator, check):
    check(estimator)


def test_pipelines_and_searches():
    numbers = X[["angle", "mass"]]
    pipeline = make_pipeline(StandardScaler(), GaussianProcess(n_starts=1))
    choices = [kernels.Linear(), kernels.Matern()]
    search = GridSearchCV(pipeline, {"gaussianprocess__kernel": choices}, cv=3).fit(numbers, Y)
    assert search.best_index_ == 1
    assert np.all(search.best_estimator_.predict(numbers, return_std=True)[1] > 0.2)
    assert cross_val_score(GaussianProcess(), X, Y, cv=2).min() > 0.9


def test_it_finds_the_function_and_its_noise(model):
    assert rmse(model.predict(NEW), NEW_TRUTH) < 0.1
    assert 0.92 < coverage(model, NEW, NEW_Y) < 0.99
    lower, upper = model.predict_interval(NEW, include_noise=False)
    assert np.mean((lower < NEW_TRUTH) & (upper > NEW_TRUTH)) > 0.85
    assert np.median(upper - lower) < 0.45


def test_a_rows_prediction_does_not_depend_on_its_company(model):
    frame = NEW[:40].assign(mass=NEW.mass[:40].mask(NEW.index[:40] % 3 == 0))
    together = np.array(model.predict(frame, return_std=True))
    alone = np.hstack([model.predict(frame[row : row + 1], return_std=True) for row in range(40)])
    np.testing.assert_allclose(alone, together, atol=1e-8)


def test_draws_and_covariance_agree_with_the_marginals(model):
    frame = pd.DataFrame({"angle": [7.0, 7.01, 3.0], "mass": 1.0, "junk": 0.0, "kind": "a"})
    mean, covariance = model.predict(frame, return_cov=True)
    np.testing.assert_allclose(np.sqrt(covariance.diagonal()), model.predict(frame, True)[1])
    draws = model.sample_y(frame, 40_000)
    np.testing.assert_allclose(draws.mean(axis=1), mean, atol=0.02)
    np.testing.assert_allclose(np.cov(draws), covariance, atol=0.03 * covariance.max())
    assert np.corrcoef(model.sample_y(frame, 500, include_noise=False))[0, 1] > 0.98


def test_an_unexpected_blank_or_level_widens_the_interval(model):
    new = NEW[:50]
    usual = model.predict(new, return_std=True)[1]
    assert np.median(model.predict(new.assign(junk=np.nan), True)[1] / usual) < 1.1
    assert np.median(model.predict(new.assign(kind="new"), True)[1] / usual) > 1.3
    assert coverage(model, NEW[:200].assign(angle=np.nan), NEW_Y[:200]) > 0.9


def test_blanks_in_training_widen_only_their_own_rows():
    def blanked(frame):
        return frame.assign(angle=frame.angle.mask(frame.index % 5 == 0))

    model, new = GaussianProcess().fit(blanked(X), Y), blanked(NEW)
    sd, blank = model.predict(new, return_std=True)[1], new.angle.isna().to_numpy()
    assert np.median(sd[~blank]) < 0.3
    assert coverage(model, new[blank], NEW_Y[blank]) > 0.9


def test_being_blank_can_be_informative():
    blank = (X.index % 4 == 0), (NEW.index % 4 == 0)
    model = GaussianProcess().fit(X.assign(junk=X.junk.mask(blank[0])), Y + 3 * blank[0])
    assert (
        rmse(model.predict(NEW.assign(junk=NEW.junk.mask(blank[1]))), NEW_TRUTH + 3 * blank[1])
        < 0.15
    )


@pytest.mark.parametrize("factor", [1e9, 1e-9])
@pytest.mark.parametrize("curve", [lambda y: y, np.exp])
def test_units_do_not_matter(factor, curve):
    def converted(frame):
        return frame.assign(
            angle=frame.angle + 1e6, mass=frame.mass * factor, junk=frame.junk / factor
        )

    expected = GaussianProcess().fit(X, curve(Y)).predict(NEW)
    result = GaussianProcess().fit(converted(X), curve(Y) * factor).predict(converted(NEW)) / factor
    assert abs(result - expected).max() < 0.01 * curve(Y).std()


def test_copies_of_rows_change_nothing_for_new_rows():
    once = GaussianProcess().fit(X, Y)
    thrice = GaussianProcess().fit(pd.concat([X] * 3), np.tile(Y, 3))
    assert rmse(np.array(thrice.predict(NEW, True)), np.array(once.predict(NEW, True))) < 0.02
    assert thrice.summary().rmse == pytest.approx(once.summary().rmse, rel=0.03)
    # The same inputs again may be a copy, or a fresh measurement: the interval must serve both.
    assert rmse(thrice.predict(X), Y) < 0.7 * rmse(once.predict(X), Y)
    assert coverage(thrice, X, table(200)[2] + np.random.default_rng(5).normal(0, 0.2, 200)) > 0.92


@pytest.mark.parametrize("seed", range(3))
def test_ratings_at_a_few_settings_keep_their_frequencies(seed):
    rng = np.random.default_rng(seed)
    setting = rng.integers(0, 3, (3000, 1))
    rating = rng.binomial(4, 0.15 + 0.3 * setting[:, 0])
    mean, sd = GaussianProcess().fit(setting, rating).predict([[0], [1], [2]], return_std=True)
    np.testing.assert_allclose(mean, pd.Series(rating).groupby(setting[:, 0]).mean(), atol=0.1)
    np.testing.assert_allclose(sd, [0.714, 0.995, 0.866], rtol=0.15)


def test_noise_free_data_is_interpolated():
    x, between = np.linspace(0, 6, 30)[:, None], np.linspace(0.1, 5.9, 77)[:, None]
    mean, sd = GaussianProcess().fit(x, np.sin(x[:, 0])).predict(between, return_std=True)
    np.testing.assert_allclose(mean, np.sin(between[:, 0]), atol=1e-4)
    assert sd.max() < 1e-3


@pytest.mark.parametrize("solver", ["exact", "neighbors"])
def test_degenerate_tables(solver):
    def fit(inputs, y):
        model = GaussianProcess(solver=solver).fit(inputs, y)
        assert np.isfinite(model.summary().rmse)
        return model

    mean, sd = fit(X, np.full(200, 7.0)).predict(NEW, return_std=True)
    np.testing.assert_allclose(mean, 7)
    assert np.all((sd > 0) & (sd < 0.01))
    mean, sd = fit([[0.0], [1.0]], [1.0, 3.0]).predict([[0.5]], return_std=True)
    assert mean == pytest.approx(2, abs=0.25)  # and the bound at zero lifts it
    assert sd > 0.5
    mean, sd = fit(np.ones((200, 2)), Y).predict(np.ones((1, 2)), return_std=True)
    assert mean == pytest.approx(Y.mean())
    assert sd == pytest.approx(Y.std(), rel=0.2)
    wide = np.random.default_rng(0).normal(size=(130, 60))
    wide[:, 1], wide[:, 2] = wide[:, 0], 5.0
    assert fit(wide[:30], 3 * wide[:30, 0]).score(wide[30:], 3 * wide[30:, 0]) > 0.9


def test_trends_carry_on_while_intervals_widen():
    x = np.linspace(0, 10, 80)[:, None]
    y = 2 * x[:, 0] - 10 + np.random.default_rng(0).normal(0, 0.3, 80)
    mean, sd = GaussianProcess().fit(x, y).predict([[5], [12], [16], [30]], return_std=True)
    np.testing.assert_allclose(mean[1:3], [14, 22], rtol=0.12)
    assert np.all(np.diff(sd) > 0)


def test_a_date_brings_a_trend_and_a_season():
    frame = pd.DataFrame({"month": pd.date_range("2000-01-01", periods=144, freq="MS")})
    truth = 0.05 * np.arange(144) + np.sin(2 * np.pi * np.arange(144) / 12)
    model = GaussianProcess().fit(
        frame[:120], truth[:120] + np.random.default_rng(0).normal(0, 0.1, 120)
    )
    assert rmse(model.predict(frame[120:]), truth[120:]) < 0.25
    assert "'month' shows a yearly cycle." in model.summary().choices


def test_auto_hands_a_large_table_to_the_neighbours():
    frame, y, _ = table(3500)
    model = GaussianProcess().fit(frame, y)
    assert any("nearest neighbours" in each for each in model.summary().choices)
    assert rmse(model.predict(NEW), NEW_TRUTH) < 0.05
    assert 0.93 < coverage(model, NEW, NEW_Y) < 0.97


@pytest.mark.filterwarnings("ignore:The draws are too few")
@pytest.mark.parametrize(("tuning", "settings"), [("cv", {}), ("posterior", {"n_draws": 100})])
def test_the_default_model_takes_other_tunings(tuning, settings, monkeypatch):
    beside_the_first = [each for each in screening.OTHERS if each.name == "main effects alone"]
    monkeypatch.setattr(screening, "OTHERS", beside_the_first)  # each has chains of its own
    model = GaussianProcess(tuning=tuning, **settings).fit(X[:60], Y[:60])
    assert rmse(model.predict(NEW), NEW_TRUTH) < 0.3 * NEW_TRUTH.std()
    assert coverage(model, NEW, NEW_Y) > 0.88


@pytest.mark.parametrize("seed", range(3))
def test_repeats_that_a_bound_splits_are_not_taken_for_copies(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, [4, 3, 12], (1400, 3))
    y = np.where(rng.random(1400) < 0.15 + 0.1 * X[:, 0], rng.choice([1, 2], 1400, p=[0.2, 0.8]), 0)
    predicted = GaussianProcess().fit(X[:400], y[:400]).predict(X[400:])
    assert predicted.mean() == pytest.approx(y[:400].mean(), abs=0.08)
