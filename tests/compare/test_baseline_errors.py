"""Where the inputs say nothing, a baseline scores as well as the true distribution does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from samples import as_dataset
from scipy import stats

from kriglet import LeastSquares
from kriglet.app.compare.forecasts import forecast
from kriglet.app.compare.scores import judge_rows
from kriglet.app.models.catalog import Settings
from kriglet.app.models.support import support_of

ROWS = 2400
RNG = np.random.default_rng
X, YEARS = RNG(0).normal(size=ROWS), RNG(1).uniform(0.1, 3, ROWS)


def drawn(law):
    y = law.rvs(ROWS, random_state=RNG(2))
    return y, (law.logpmf if hasattr(law.dist, "pmf") else law.logpdf)(y)


def with_zeros(chance, law):
    y, logs = drawn(law)
    is_positive = RNG(3).uniform(size=ROWS) < chance
    return y * is_positive, np.where(is_positive, logs + np.log(chance), np.log1p(-chance))


def clipped(law, low, high):
    y, logs = drawn(law)
    logs = np.select([y <= low, y >= high], [law.logcdf(low), law.logsf(high)], logs)
    return np.clip(y, low, high), logs


def log_odds_normal():
    z, logs = drawn(stats.norm(1.5, 1))
    y = 1 / (1 + np.exp(-z))
    return y, logs - np.log(y * (1 - y))


KINDS = {
    "rare claims": (drawn(stats.poisson(0.07)), {}),
    "overdispersed counts": (drawn(stats.nbinom(0.8, 0.1)), {}),
    "claims by exposure": (drawn(stats.poisson(0.3 * YEARS)), {"exposure": YEARS}),
    "skewed amounts": (drawn(stats.lognorm(1.2, scale=300)), {}),
    "amounts by exposure": (drawn(stats.gamma(2 * YEARS, scale=50)), {"exposure": YEARS}),
    "amounts with zeros": (with_zeros(0.3, stats.lognorm(1, scale=900)), {}),
    "losses by exposure": (
        with_zeros(-np.expm1(-0.2 * YEARS), stats.gamma(1.5, scale=900)),
        {"exposure": YEARS},
    ),
    "any event by exposure": (drawn(stats.bernoulli(-np.expm1(-YEARS))), {"exposure": YEARS}),
    "proportions": (log_odds_normal(), {}),
    "proportions at their ends": (clipped(stats.norm(0.8, 0.5), 0, 1), {}),
    "non-detects": (clipped(stats.lognorm(1, scale=5), 8, np.inf), {"low": np.full(ROWS, 8.0)}),
    "capped": (clipped(stats.norm(0, 3), -np.inf, 1), {"high": np.ones(ROWS)}),
}


def halves(y, **given):
    data = replace(as_dataset(pd.DataFrame({"x": X, "price": np.arange(ROWS)})), y=y * 1.0, **given)
    return data.take(np.arange(ROWS // 2)), data.take(np.arange(ROWS // 2, ROWS))


@pytest.mark.parametrize("name", ["mean", "least-squares"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_baseline_has_the_likelihood_of_the_response(kind, name):
    (y, logs), given = KINDS[kind]
    train, test = halves(y, **given)
    settings = Settings(response="proportion" if kind == "proportions" else "auto")
    support = support_of(settings, train, test)
    rows = judge_rows(forecast(name, train, test, settings, support)[1], test, support)
    assert rows.nll.mean() == pytest.approx(-logs[ROWS // 2 :].mean(), abs=0.025)


def test_the_prediction_stays_the_models_own_and_the_spread_follows_it():
    y, logs = drawn(stats.poisson(np.exp(0.7 * X)))
    train, test = halves(y)
    support = support_of(Settings(), train, test)
    rows = judge_rows(forecast("least-squares", train, test, Settings(), support)[1], test, support)
    np.testing.assert_allclose(rows.predicted, LeastSquares().fit(train.X, train.y).predict(test.X))
    assert rows.nll.mean() < -logs[ROWS // 2 :].mean() + 0.07
    assert rows.covered[test.X.x > 1].mean() > 0.88
