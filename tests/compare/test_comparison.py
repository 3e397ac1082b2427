"""Folds keep apart what they should, and scores mean what they say."""

import numpy as np
import pandas as pd
import pytest
from samples import as_dataset, houses
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

from kriglet.app.compare import folds
from kriglet.app.compare.comparison import compare
from kriglet.app.compare.folds import cross_validation, on_test_table
from kriglet.app.compare.scores import judge_rows, paired_gap
from kriglet.app.compare.wording import verdict
from kriglet.app.models.catalog import TITLES, Settings
from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.support import Support

HOUSES = houses(60)


def test_shuffled_folds_score_each_row_once_and_point_to_time():
    plan = cross_validation(as_dataset(HOUSES))
    assert sorted(plan.scored) == list(range(60))
    assert all(sorted([*train, *test]) == list(range(60)) for train, test in plan.folds)
    assert plan.scored.tolist() == cross_validation(as_dataset(HOUSES)).scored.tolist()
    assert "--time 'sold'" in plan.warnings[0]


def test_groups_stay_together():
    plan = cross_validation(as_dataset(HOUSES, group="town"))
    assert len(plan.folds) == 3
    assert not any(set(HOUSES.town[train]) & set(HOUSES.town[test]) for train, test in plan.folds)


def test_copies_of_a_row_stay_together():
    table = pd.concat([HOUSES, HOUSES[:20]], ignore_index=True)
    plan = cross_validation(as_dataset(table))
    assert not any(set(table.price[train]) & set(table.price[test]) for train, test in plan.folds)


def test_time_only_predicts_later_rows():
    table = HOUSES.assign(sold=HOUSES.sold.dt.to_period("M").dt.to_timestamp())
    plan = cross_validation(as_dataset(table, time="sold"))
    assert len(plan.folds) == 5
    assert all(table.sold[train].max() < table.sold[test].min() for train, test in plan.folds)
    assert plan.warnings == []


def test_large_table_is_scored_in_part_and_says_so(monkeypatch):
    monkeypatch.setattr(folds, "ENOUGH_ROWS", 10)
    monkeypatch.setattr(folds, "MOST_ROWS_A_FOLD", 11)
    plan = cross_validation(as_dataset(HOUSES))
    assert [(len(train), len(test)) for train, test in plan.folds] == [(48, 11)]
    assert "11 held-out rows in 1 of 5 folds" in plan.description
    assert len(cross_validation(as_dataset(HOUSES), folds=5).scored) == 60


def test_test_rows_that_were_trained_on_are_pointed_out():
    plan = on_test_table(as_dataset(HOUSES[:40]), as_dataset(HOUSES[30:]))
    assert plan.warnings[0].startswith("10 of the 30 test rows")


def test_rmse_equals_scikit_learns_on_the_same_folds():
    plan = cross_validation(as_dataset(HOUSES, use=("area",)))
    predicted = cross_val_predict(LinearRegression(), HOUSES[["area"]], HOUSES.price, cv=plan.folds)
    best, mean = compare(plan, ["mean", "least-squares"], Settings()).scores
    assert best.rmse == pytest.approx(np.sqrt(np.mean((HOUSES.price - predicted) ** 2)))
    assert mean.rmse_gap.difference == pytest.approx(mean.rmse - best.rmse)
    assert mean.nll_gap.difference == pytest.approx(mean.nll - best.nll)


def test_paired_error_is_the_usual_one_and_counts_clusters_once():
    differences = np.random.default_rng(0).normal(0.3, 1, 50)
    alone = paired_gap(differences, np.arange(50), np.ones(50))
    assert alone.se == pytest.approx(stats.sem(differences))
    assert alone.is_clear == (stats.ttest_1samp(differences, 0).pvalue < 0.05)
    copied = paired_gap(differences.repeat(4), np.arange(50).repeat(4), np.ones(200))
    assert copied.se == pytest.approx(alone.se)


def test_prediction_beyond_a_limit_is_right_for_a_censored_row():
    data = as_dataset(pd.DataFrame({"x": [1, 2, 3], "price": [">10", ">10", "4"]}))
    rows = judge_rows(
        StudentMixture.single(np.array([15.0, 7.0, 5.0]), np.ones(3)), data, Support()
    )
    assert rows.error.tolist() == [0, 3, -1]
    assert rows.covered.tolist() == [True, False, True]
    expected = [stats.norm.logsf(-5), stats.norm.logsf(3), stats.norm.logpdf(1)]
    np.testing.assert_allclose(-rows.nll, expected)


def test_verdict_names_the_winner_and_its_drivers():
    models = [name for name in TITLES if name != "seasonal-naive"]
    comparison = compare(cross_validation(as_dataset(HOUSES)), models, Settings())
    assert {score.model for score in comparison.scores} == set(models)
    assert comparison.score_of("boosting").nll is None
    sentences = verdict(comparison)
    assert sentences[0].startswith("The Gaussian process predicts 'price' best")
    assert sentences[-1] == "The inputs that matter most are 'area' and 'town'."


def test_verdict_admits_ties_and_that_noise_cannot_be_predicted():
    noise = HOUSES.assign(price=np.random.default_rng(0).normal(size=60))
    plan = cross_validation(as_dataset(noise))
    sentences = verdict(compare(plan, ["mean", "ridge", "lmnn"], Settings()))
    assert sentences[0].startswith("No model predicts 'price' clearly better than its mean")
    assert "cannot be told apart" in sentences[1]


def test_a_slipped_decimal_point_is_named_by_its_line():
    table = HOUSES.assign(price=HOUSES.price.where(HOUSES.index != 5, HOUSES.price * 10))
    comparison = compare(cross_validation(as_dataset(table), folds=2), ["gp"], Settings())
    assert "Most of its error comes from line 7;" in verdict(comparison)[1]
    assert any("at line 7, may be a slip" in warning for warning in comparison.warnings)


def test_large_table_updates_a_folds_model_and_still_names_lines(monkeypatch):
    monkeypatch.setattr("kriglet.app.compare.comparison._SETTLED_ROWS", 40)
    monkeypatch.setattr("kriglet.app.compare.comparison.fit_model", None)
    monkeypatch.setattr(folds, "ENOUGH_ROWS", 10)
    held_out = cross_validation(as_dataset(HOUSES)).scored[0]
    table = HOUSES.assign(price=HOUSES.price.where(HOUSES.index != held_out, HOUSES.price * 10))
    comparison = compare(cross_validation(as_dataset(table)), ["gp"], Settings())
    assert (comparison.summary.rows, comparison.extreme_lines) == (60, [held_out + 2])


def test_model_that_cannot_be_fitted_is_left_out_with_the_reason():
    plan = cross_validation(as_dataset(HOUSES.assign(price=HOUSES.price - 1500)))
    comparison = compare(plan, ["mean", "gp"], Settings(transform="log"))
    assert [score.model for score in comparison.scores] == ["mean"]
    assert comparison.warnings[-1].startswith("Gaussian process could not be fitted")
