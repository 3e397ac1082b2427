"""Every model is judged on the same values, whatever it takes the response to be."""

import numpy as np
import pandas as pd
import pytest
from samples import as_dataset, policies
from scipy import stats

from kriglet.app.compare.comparison import compare
from kriglet.app.compare.folds import cross_validation, on_test_table
from kriglet.app.compare.forecasts import forecast
from kriglet.app.compare.scores import judge_rows
from kriglet.app.compare.wording import verdict
from kriglet.app.models.catalog import Settings
from kriglet.app.models.support import support_of
from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.discrete import NegativeBinomial


def dataset(y):
    return as_dataset(pd.DataFrame({"x": np.sin(np.arange(len(y))), "price": y}))


def judged(predictive, y):
    data = dataset(y)
    return judge_rows(predictive, data, support_of(Settings(), data))


@pytest.mark.parametrize(
    ("y", "kind"),
    [
        ([0, 1, 1], "binary"),
        ([0, 1, 2], "count"),
        ([0, 1.5, 2], "amount"),
        ([0.2, 1, 1], "proportion"),
        ([0.2, 50, 99], "amount"),
        ([-1, 0, 1], "real"),
    ],
)
def test_support_follows_the_values(y, kind):
    assert support_of(Settings(), dataset(y)).kind == kind


def test_a_continuous_model_is_scored_by_its_mass_on_whole_numbers():
    law = stats.norm(1, 2)
    rows = judged(StudentMixture.single(np.ones(3), np.full(3, 2.0)), [0, 1, 4])
    masses = [law.cdf(0.5), law.cdf(1.5) - law.cdf(0.5), law.cdf(4.5) - law.cdf(3.5)]
    np.testing.assert_allclose(np.exp(-rows.nll), masses)
    assert (rows.lower.tolist(), rows.upper.tolist()) == ([0] * 3, [5] * 3)


@pytest.mark.parametrize("bounds", [(-np.inf, np.inf), (0, 1)])
def test_mass_at_a_bound_is_the_same_whether_or_not_a_model_knows_of_it(bounds):
    law = stats.norm(0.6, 0.3)
    predictive = StudentMixture(np.full((4, 1), 0.6), np.full((4, 1), 0.3), bounds=bounds)
    rows = judged(predictive, [0, 0.5, 1, 1])
    np.testing.assert_allclose(np.exp(-rows.nll[:3]), [law.cdf(0), law.pdf(0.5), law.sf(1)])


def test_true_model_of_small_counts_covers_what_it_states():
    y = np.random.default_rng(0).poisson(0.4, 4000)
    rows = judged(NegativeBinomial(np.full(4000, 0.4), np.full(4000, 1e-6)), y)
    np.testing.assert_allclose(-rows.nll, stats.poisson.logpmf(y, 0.4), atol=1e-4)
    assert rows.actual.between(rows.lower, rows.upper).mean() > 0.98
    assert rows.covered.mean() == pytest.approx(0.95, abs=0.01)


def test_yardsticks_predict_a_rate_times_the_exposure():
    table = policies(3000)[["age", "years", "claims"]]
    data = as_dataset(table, "claims", exposure="years")
    support = support_of(Settings(), data)
    said = {
        name: forecast(name, data, data, Settings(degree=2), support)[1]
        for name in ("mean", "least-squares")
    }
    overall = table.claims.sum() / table.years.sum()
    np.testing.assert_allclose(said["mean"].mean, overall * table.years)
    truth = np.exp((50 - table.age) / 30) * table.years
    assert np.median(abs(said["least-squares"].mean / truth - 1)) < 0.1
    z = (table.claims - said["least-squares"].mean) / said["least-squares"].sd
    np.testing.assert_allclose(z.groupby(table.years > 1.5).std(), 1, atol=0.1)


def test_a_fold_does_not_settle_on_a_kind_that_the_table_rules_out():
    y = np.random.default_rng(0).binomial(1, 0.4, 40)
    plan = on_test_table(dataset(y), dataset([0, 1, 2]))
    comparison = compare(plan, ["gp"], Settings())
    assert comparison.summary.response == "count"
    assert comparison.scores[0].rows.nll.max() < 8


def test_chances_are_scored_by_log_loss_and_judged_by_what_happened():
    data = as_dataset(policies(200)[["age", "lapsed"]], "lapsed")
    comparison = compare(cross_validation(data), ["mean", "least-squares"], Settings())
    for score in comparison.scores:
        chances = stats.bernoulli.logpmf(score.rows.actual, score.rows.predicted)
        assert score.nll == pytest.approx(-chances.mean())
    assert verdict(comparison)[-1].startswith("Its chances are in line with what happened")
    flipped = as_dataset(policies(200, 1).assign(age=lambda t: 100 - t.age), "lapsed", use=("age",))
    comparison = compare(on_test_table(data, flipped), ["least-squares"], Settings())
    assert verdict(comparison)[-1].startswith("Its chances depart from what happened")
