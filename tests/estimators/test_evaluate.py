"""Scores of a fitted model on new rows, and the verdict on whether it is worse than it stated."""

import numpy as np
import pandas as pd
import pytest
from samples import houses, policies
from sklearn import metrics
from sklearn.exceptions import NotFittedError

from kriglet import (
    GaussianProcess,
    GaussianProcessClassifier,
    LeastSquares,
    RidgeNeighborsCV,
    evaluate,
)
from kriglet.evaluation.means import Means

INPUTS = ["town", "area"]
OLD, NEW = houses(150), houses(400, seed=1)


@pytest.fixture(scope="module")
def model():
    return GaussianProcess().fit(OLD[INPUTS], OLD.price)


def line(rows, seed, shift=0.0, noise=1.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=rows)})
    return X, 2 * X.x + shift + rng.normal(0, noise, rows)


@pytest.mark.parametrize("estimator", [GaussianProcess, LeastSquares, RidgeNeighborsCV])
def test_the_scores_are_those_of_the_predictions(estimator):
    model, weights = estimator().fit(OLD[INPUTS], OLD.price), NEW.area
    scores = evaluate(model, NEW, NEW.price, by="town", sample_weight=weights)
    lower, upper = model.predict_interval(NEW)
    errors = model.predict(NEW) - NEW.price
    terms = {"mae": abs(errors), "bias": errors, "coverage": NEW.price.between(lower, upper)}
    terms |= {"rmse": errors**2, "unfamiliar": model.unfamiliar(NEW)}
    sums = pd.DataFrame(terms).mul(weights, axis=0).groupby(NEW.town).sum()
    means = sums.div(weights.groupby(NEW.town).sum(), axis=0).eval("rmse = rmse ** 0.5")
    pd.testing.assert_frame_equal(scores[list(means)], means, check_dtype=False)
    assert scores.rows.to_dict() == NEW.town.value_counts().to_dict()


def test_a_row_of_no_weight_is_left_out(model):
    kept = NEW.town != "Bern"
    weighted = evaluate(model, NEW, NEW.price, by="town", sample_weight=3 * kept)
    pd.testing.assert_frame_equal(weighted, evaluate(model, NEW[kept], NEW.price[kept], by="town"))


def test_a_fault_is_named_where_it_lies(model):
    prices = NEW.price + 150 * (NEW.town == "Bern")
    scores = evaluate(model, NEW, prices, by="town")
    assert scores.worse.to_dict() == {"Bern": True, "Genève": False, "Zürich": False}
    assert "too low, by 1" in scores.verdict["Bern"]
    assert scores.verdict["Zürich"] == "No sign that it is worse than it stated."


def test_unfamiliar_rows_name_the_input_to_blame(model):
    moved = NEW.assign(town=NEW.town.replace("Bern", "Basel"))
    (scores,) = evaluate(model, moved, NEW.price).itertuples()
    assert scores.unfamiliar == pytest.approx(np.mean(NEW.town == "Bern"), abs=0.05)
    assert scores.reasons.startswith(f"in {sum(NEW.town == 'Bern')}, 'town' is a new category")


@pytest.mark.parametrize(("learned", "scored"), [(30, 1000), (1000, 5)])
def test_false_alarms_are_rare_however_few_rows_taught_or_test_it(learned, scored):
    alarms = sum(
        evaluate(LeastSquares().fit(*line(learned, seed)), *line(scored, [seed, 1])).worse[0]
        for seed in range(25)
    )
    assert alarms <= 2


@pytest.mark.parametrize(
    ("drift", "words"), [({"shift": -0.5}, "too high"), ({"noise": 1.5}, "larger .* intervals")]
)
def test_drift_is_caught(drift, words):
    scores = evaluate(LeastSquares().fit(*line(500, 0)), *line(300, 1, **drift))
    assert scores.verdict.str.contains(words).all()


def test_one_slip_is_no_drift():
    X, y = line(200, 1)
    assert not evaluate(LeastSquares().fit(*line(500, 0)), X, y.mask(y.index == 7, 1e4)).worse[0]


def test_rows_of_one_group_count_as_one():
    model, (X, y) = LeastSquares().fit(*line(500, 0)), line(400, 1, noise=0.1)
    groups = np.arange(400) % 4
    y += np.array([1.5, -0.5, 0.2, 1.0])[groups]
    assert evaluate(model, X, y).worse[0]
    assert not evaluate(model, X, y, groups=groups).worse[0]


def test_the_steps_of_a_forecast_count_as_few():
    rng, months = np.random.default_rng(0), pd.date_range("2015-01-01", periods=124, freq="MS")
    table = pd.DataFrame({"month": months})
    model = GaussianProcess().fit(table[:100], rng.normal(size=100).cumsum())
    mean, sd = model.predict(table[100:], return_std=True)
    assert not evaluate(model, table[100:], mean + 1.2 * sd).worse[0]
    assert evaluate(model, table[100:], mean + 5 * sd).worse[0]


def test_a_large_shift_does_not_hide_in_its_own_scatter():
    """As with series of many sizes, which share a tenth of their error, and all double."""
    sds = np.geomspace(1, 100, 300)
    means = Means(np.zeros(300, int), np.ones(300), np.arange(300), np.array([0.1]), np.zeros(1))
    assert means.of(10 * sds) / np.sqrt(means.variance(10 * sds, sds)) > 10


def test_a_censored_response_is_judged_as_it_was_recorded():
    model = GaussianProcess(censoring=(None, 1100)).fit(OLD[INPUTS], OLD.price.clip(upper=1100))
    capped = NEW.price.clip(upper=1100)
    scores = evaluate(model, NEW, capped)
    assert abs(scores.bias[0]) < 15
    assert not scores.worse[0]
    pd.testing.assert_frame_equal(scores, evaluate(model, NEW, NEW.price))
    assert evaluate(model, NEW, capped, censoring=(None, None)).bias[0] > 50


def test_a_limit_that_is_typed_in_cells_holds_for_the_other_rows(model):
    typed = NEW.price.astype(str).mask(NEW.price < 900, "<900")
    given = evaluate(model, NEW, NEW.price, censoring=(900, None))
    pd.testing.assert_frame_equal(evaluate(model, NEW, typed), given)


def test_counts_are_judged_at_their_exposure():
    old, new = policies(200), policies(600, seed=1)
    model = GaussianProcess().fit(old[["age"]], old.claims, exposure=old.years)
    assert not evaluate(model, new, new.claims, exposure=new.years).worse[0]
    assert "too low" in evaluate(model, new, new.claims, exposure=new.years / 2).verdict[0]


def test_two_labels_get_the_brier_score_and_the_auc():
    old, new = policies(200), policies(600, seed=1)
    model = GaussianProcessClassifier().fit(old[["age"]], old.lapsed)
    chances, lapsed = model.predict_proba(new)[:, 1], new.lapsed == "Yes"
    (scores,) = evaluate(model, new, new.lapsed).itertuples()
    assert scores.crps == pytest.approx(metrics.brier_score_loss(lapsed, chances))
    assert scores.auc == pytest.approx(metrics.roc_auc_score(lapsed, chances))
    assert np.isnan(scores.coverage)
    assert not scores.worse
    assert "errors are" in evaluate(model, new, new.lapsed[::-1]).verdict[0]


def test_each_of_several_responses_is_scored_on_its_own_rows():
    both = GaussianProcess().fit(OLD[INPUTS][:60], OLD[["price", "rooms"]][:60])
    scores = evaluate(both, NEW, NEW[["rooms", "price"]])
    assert scores["price"].rows[0] == len(NEW)
    assert scores["rooms"].rows[0] == NEW.rooms.count() < len(NEW)


def test_what_cannot_be_scored_is_refused(model):
    with pytest.raises(NotFittedError):
        evaluate(GaussianProcess(), NEW, NEW.price)
    with pytest.raises(ValueError, match="without exposure"):
        evaluate(model, NEW, NEW.price, exposure=2)
    with pytest.raises(ValueError, match="must not be negative"):
        evaluate(model, NEW, NEW.price, sample_weight=NEW.area - 100)
    dear = GaussianProcess().fit(OLD[INPUTS][:40], OLD.price[:40] > 1200)
    with pytest.raises(ValueError, match="predicts Yes or No"):
        evaluate(dear, NEW, NEW.price)


def test_a_weighted_model_expects_less_noise_of_a_heavier_row():
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(1200, 1)), rng.choice([1.0, 25.0], 1200)
    y = x[:, 0] + rng.normal(size=1200) / np.sqrt(weights)
    model = LeastSquares().fit(x[:600], y[:600], sample_weight=weights[:600])
    scores = evaluate(model, x[600:], y[600:], by=weights[600:], sample_weight=weights[600:])
    assert scores.stated_crps[1] / scores.stated_crps[25] == pytest.approx(5, rel=0.05)
    assert not scores.worse.any()
