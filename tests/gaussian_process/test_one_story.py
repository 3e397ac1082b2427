"""Whatever the response, the table, the kernel and the solver, every method tells one story.

Each kind of response meets each structure, and the kernels and solvers take turns. `STORY_SEED`
draws other tables and turns; four seeds in a row reach every combination.
"""

import os
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from kriglet import GaussianProcess, kernels, load, save

pytestmark = pytest.mark.filterwarnings("ignore::kriglet.ExtremeWarning", "error::RuntimeWarning")

SEED = int(os.environ.get("STORY_SEED", 0))
ROWS, NEW_ROWS, DRAWS = 84, 6, 8000
INF = np.inf

# From a signal and an exposure: the responses, the arguments, and the support with its step.
KINDS = {
    "real": (lambda f, e, rng: rng.normal(f, 0.3), {}, (-INF, INF, 0)),
    "skewed": (lambda f, e, rng: np.exp(rng.normal(f, 0.4)), {"response": "amount"}, (0, INF, 0)),
    "outliers": (
        lambda f, e, rng: rng.normal(f, 0.2) + 9 * (np.arange(len(f)) % 40 == 9),
        {},
        (-INF, INF, 0),
    ),
    "censored": (lambda f, e, rng: rng.normal(f, 0.3), {"censoring": (-0.6, None)}, (-INF, INF, 0)),
    "proportion": (
        lambda f, e, rng: np.clip(rng.normal(0.6 + f / 3, 0.1), 0, 1),
        {"response": "proportion"},
        (0, 1, 0),
    ),
    "rating": (
        lambda f, e, rng: 1 + rng.binomial(4, expit(f)),
        {"response": "count", "bounds": (1, 5)},
        (1, 5, 1),
    ),
    "binary": (lambda f, e, rng: rng.binomial(1, expit(2 * f)), {"response": "binary"}, (0, 1, 1)),
    "claims": (lambda f, e, rng: rng.poisson(e * np.exp(f)), {"response": "count"}, (0, INF, 1)),
    "costs": (
        lambda f, e, rng: rng.gamma(3 * rng.poisson(e * np.exp(f / 2)), 20.0),
        {"response": "amount"},
        (0, INF, 0),
    ),
}
EXPOSED = "claims", "costs"
STRUCTURES = (
    "plain",
    "groups",
    "series",
    "panel",
    "map",
    "space and time",
    "blanks",
    "unseen levels",
)
MODELS = list(product([None, kernels.Matern(ard=True)], ["auto", "neighbors"]))


def table(structure, rng):
    """The inputs and a signal, whose last rows are new; and the axes that a plain model needs."""
    count = ROWS + NEW_ROWS
    X = pd.DataFrame({"a": rng.uniform(size=count), "b": rng.normal(size=count)})
    f, unit, axes = np.sin(5 * X.a.to_numpy()), np.arange(count) % NEW_ROWS, {}
    if structure in ("series", "panel", "space and time"):
        step = np.arange(count) // (1 if structure == "series" else NEW_ROWS)
        X = X[["a"]].assign(month=pd.date_range("2015", periods=count, freq="MS")[step])
        f, axes = (f + np.sin(step * np.pi / 6)) / 2, {"time": "month"}
    if structure in ("groups", "panel", "unseen levels"):
        f = f + rng.normal(0, 0.4, NEW_ROWS)[unit]
    if structure == "panel":
        X["shop"], axes["series"] = np.array(list("uvwxyz"))[unit], "shop"
    if structure in ("map", "space and time"):
        places = rng.uniform(size=(count, 2))
        places = (
            places[unit] if "time" in axes else places + 0.4 * (np.arange(count) >= ROWS)[:, None]
        )
        X[["easting", "northing"]], axes["coordinates"] = 1e4 * places, ("easting", "northing")
        f = (f + np.cos(4 * places.sum(axis=1))) / 2
    if structure == "blanks":
        X.loc[rng.uniform(size=count) < 0.2, "b"] = np.nan
        X.loc[ROWS + 2 :, "a"] = np.nan
    if structure == "unseen levels":
        X["shop"] = [*np.array(list("uvwxyz"))[unit[:ROWS]], *"ppqrsu"]
    return X, f, axes


class Story:
    def __init__(self, kind, structure):
        turn = SEED + list(KINDS).index(kind) + STRUCTURES.index(structure)
        rng = np.random.default_rng([SEED, turn])
        (X, f, axes), (make, arguments, self.support) = table(structure, rng), KINDS[kind]
        exposure = rng.uniform(0.5, 3, len(X))
        y, (kernel, solver) = make(f, exposure, rng), MODELS[turn % len(MODELS)]
        per_row = {"exposure": exposure} if kind in EXPOSED else {}
        self.new, self.y = X[ROWS:], y[ROWS:]
        self.options = {name: values[ROWS:] for name, values in per_row.items()}
        if structure == "groups":
            per_row["groups"] = np.arange(len(X)) // 4
        self.model = GaussianProcess(kernel, solver=solver, **arguments, **axes)
        self.model.fit(X[:ROWS], y[:ROWS], **{name: each[:ROWS] for name, each in per_row.items()})
        self.belief = self.model.predict_distribution(self.new, **self.options)
        self.draws = self.model.sample_y(self.new, DRAWS, **self.options)

    def ask(self, method, **options):
        return getattr(self.model, method)(self.new, **self.options, **options)


@pytest.fixture(scope="module", params=product(KINDS, STRUCTURES), ids=", ".join)
def story(request):
    return Story(*request.param)


def test_everything_lies_in_the_support(story):
    low, high, step = story.support
    for values in (story.draws, *story.ask("predict_interval")):
        assert low <= values.min() and values.max() <= high
        assert not step or np.all(values % step == 0)
    for values in (story.ask("predict"), *story.ask("predict_interval", include_noise=False)):
        assert np.isfinite(values).all() and low <= values.min() and values.max() <= high
    assert np.isfinite(story.ask("log_density", y=story.y)).all()


def test_every_method_has_the_same_mean_and_sd(story):
    mean, covariance = story.ask("predict", return_cov=True)
    function, function_sd = story.ask("predict", return_std=True, include_noise=False)
    for each in (mean, function, story.ask("predict"), story.ask("explain").sum(axis=1)):
        np.testing.assert_allclose(each, story.belief.mean, 1e-3, 1e-3 * story.belief.sd.min())
    np.testing.assert_allclose(np.sqrt(covariance.diagonal()), story.belief.sd, 1e-6)
    assert np.linalg.eigvalsh(covariance).min() > -1e-9 * covariance.max()
    assert np.all(function_sd <= 1.01 * story.belief.sd)


def test_draws_have_the_quantiles_and_the_mean(story):
    for quantile in story.belief.quantile([0.05, 0.5, 0.95]).T:
        shares = np.mean(story.draws <= quantile[:, None], axis=1)
        np.testing.assert_allclose(shares, story.belief.cdf(quantile), atol=0.025)
    assert np.all(abs(story.draws.mean(axis=1) - story.belief.mean) < 0.08 * story.belief.sd)


def test_a_total_agrees_with_the_covariance_and_the_draws(story):
    total, sums = story.ask("predict_total").iloc[0], story.draws.sum(axis=0)
    assert total.total == pytest.approx(story.belief.mean.sum())
    assert total.sd**2 == pytest.approx(story.ask("predict", return_cov=True)[1].sum(), rel=1e-6)
    assert np.mean((total.lower <= sums) & (sums <= total.upper)) > 0.92
    assert np.mean((total.lower < sums) & (sums < total.upper)) < 0.99
    # Heavy tails make a sample's sd erratic, but alike for the sum and for its parts.
    apart, sampled_apart = np.linalg.norm(story.belief.sd), np.linalg.norm(story.draws.std(axis=1))
    assert sums.std() / sampled_apart == pytest.approx(total.sd / apart, rel=0.1)


def test_the_mean_is_proportional_to_any_exposure(story):
    if not story.options:
        with pytest.raises(ValueError, match="fitted without exposure"):
            story.model.predict(story.new, exposure=2)
        return
    short, long = (story.model.predict(story.new, exposure=each) for each in (0.1, 3))
    np.testing.assert_allclose(long, 30 * short, rtol=0.03)


def test_a_saved_model_tells_it_too_and_learns_more(story, tmp_path):
    save(story.model, tmp_path / "model")
    model, options = load(tmp_path / "model"), story.options
    np.testing.assert_allclose(model.sample_y(story.new, DRAWS, **options), story.draws, 1e-6, 1e-6)
    assert model.summary().rmse == pytest.approx(story.model.summary().rmse)

    before = model.log_density(story.new, story.y, **options).sum()
    model.update(story.new, story.y, **options)
    assert model.summary().rows == model.n_samples_fit_ == ROWS + NEW_ROWS
    # Rows that it has learned are no less likely, but for what recalibration may cost.
    assert model.log_density(story.new, story.y, **options).sum() > before - 1
    save(model, tmp_path / "model")
    again = load(tmp_path / "model").predict(story.new, **options)
    np.testing.assert_allclose(again, model.predict(story.new, **options))
