"""Campaigns in which runs read `failed`."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import qmc

from kriglet import suggest
from kriglet.design import Campaign
from kriglet.design.success import SuccessClassifier

SQUARE = {"a": (0, 1), "b": (0, 1)}


def hill(table):
    return 90 - 100 * ((table.a - 0.85) ** 2 + (table.b - 0.8) ** 2)


def measured(table):
    """The peak is too hot to run. The best that can be run is 83.9."""
    return table[["a", "b"]].assign(y=hill(table).astype(object).mask(too_hot(table), "failed"))


def too_hot(table):
    return table.a + table.b > 1.3


def sheet(count, seed=0):
    X = qmc.LatinHypercube(2, seed=np.random.default_rng(seed)).random(count)
    return measured(pd.DataFrame(X, columns=["a", "b"]))


def test_the_best_setting_that_works_is_found_without_many_failures():
    shares = []
    for seed in range(2):
        runs = sheet(12, seed)
        for _ in range(5):
            batch = suggest(runs, maximize="y", ranges=SQUARE)
            runs = pd.concat([runs, measured(batch)], ignore_index=True)
        shares.append(too_hot(runs[12:]).mean())
        assert Campaign(runs, maximize="y", ranges=SQUARE).best.y.item() > 81.5
    assert np.mean(shares) <= 0.45


def test_the_chance_of_failure_is_stated_and_lowers_that_of_improving():
    probes = pd.DataFrame({"a": [0.2, 0.95], "b": [0.3, 0.95]})
    stated = Campaign(sheet(40), maximize="y", ranges=SQUARE).predict(probes)
    assert stated.p_fail[0] < 0.1 < 0.8 < stated.p_fail[1]
    assert (stated.p_better <= 1 - stated.p_fail).all()
    assert "p_fail" not in suggest(sheet(9).assign(y=hill), maximize="y", ranges=SQUARE, n=1)


def test_runs_beyond_those_that_tune_the_classifier_still_inform_it(monkeypatch):
    runs, probes = sheet(80), sheet(200, seed=1)
    X, is_success = runs[["a", "b"]].to_numpy(), ~too_hot(runs).to_numpy()
    monkeypatch.setattr("kriglet.design.policy.MOST_TUNED_RUNS", 20)
    classifier = SuccessClassifier.fit(X, is_success, np.zeros(2, dtype=bool))
    stated = classifier.probability(probes[["a", "b"]].to_numpy())
    assert np.mean((stated < 0.5) == too_hot(probes)) > 0.93


def test_the_classifier_matches_importance_sampling():
    rng = np.random.default_rng(0)
    X, is_success = np.linspace(0, 1, 7)[:, None], np.array([1, 1, 0, 1, 0], dtype=bool)
    X = X[[0, 1, 3, 4, 6, 2, 5]]
    classifier = SuccessClassifier.fit(X[:5], is_success, np.zeros(1, dtype=bool))
    kernel = classifier.log_odds._process.kernel
    chances = expit(rng.multivariate_normal(np.zeros(7), kernel(X), 200_000))
    weights = np.where(is_success, chances[:, :5], 1 - chances[:, :5]).prod(axis=1)
    expected = np.average(chances, axis=0, weights=weights)
    np.testing.assert_allclose(classifier.probability(X), expected, atol=0.02)


def test_a_level_that_always_fails_is_left_alone_even_before_there_is_a_model():
    runs = pd.DataFrame(
        {"a": [0.1, 0.5, 0.9] * 2, "base": [*"PPPQQQ"], "y": ["Fail"] * 3 + [0] * 3}
    )
    batch = suggest(runs, maximize="y", ranges={"a": (0, 1), "base": ["P", "Q"]}, n=3)
    assert set(batch.base) == {"Q"}
    assert batch.prediction.isna().all()


def test_when_every_run_has_failed_the_search_goes_elsewhere():
    runs = sheet(30).query("y == 'failed'")
    campaign = Campaign(runs, maximize="y", ranges=SQUARE)
    assert not too_hot(campaign.suggest(3)).any()
    assert campaign.best.empty


def test_a_run_fails_with_any_of_its_responses_and_is_then_not_the_best():
    runs = sheet(20).assign(y=hill, impurity=lambda each: each.a.astype(object))
    runs.loc[runs.y.idxmax(), "impurity"] = "failed"
    campaign = Campaign(runs, maximize="y", constraints="impurity <= 2", ranges=SQUARE)
    assert campaign.best.y.item() == pytest.approx(runs.y.nlargest(2).iloc[1])
    assert "p_fail" in campaign.suggest(1)
