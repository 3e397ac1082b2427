"""Several responses in one estimator."""

from copy import copy

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess, load, save
from kriglet.model.model import Model

RNG = np.random.default_rng
X = pd.DataFrame(RNG(0).random((280, 2)), columns=["a", "b"])
CHEAP = np.sin(7 * X.a) * np.cos(5 * X.b)
DEAR = 10 + 4 * CHEAP + 2 * X.a
Y = pd.DataFrame({"dear": DEAR[:12], "cheap": CHEAP[:80]}) + RNG(1).normal(0, 0.03, (80, 2))


@pytest.fixture(scope="module")
def model():
    return GaussianProcess().fit(X[:80], Y)


def test_a_cheap_response_improves_a_dear_one(model):
    alone = GaussianProcess().fit(X[:12], Y.dear[:12]).predict(X[80:])
    mean, sd = model.predict(X[80:], return_std=True)
    assert np.std(mean[:, 0] - DEAR[80:]) < 0.3 * np.std(alone - DEAR[80:])
    assert np.mean(abs(mean[:, 0] - DEAR[80:]) < 2 * sd[:, 0]) > 0.85
    np.testing.assert_array_equal(mean[:, 0], model.responses_["dear"].predict(X[80:]))
    np.testing.assert_array_equal(
        mean[:, 1], GaussianProcess().fit(X[:80], Y.cheap).predict(X[80:])
    )


def test_a_guide_passes_its_doubt_on(model):
    far = X[:20].assign(b=X.b + 1.2)
    dear, cheap = model.predict(far, return_std=True)[1].T
    assert np.median(dear / cheap) > 2  # the dear one moves four times as far
    np.testing.assert_allclose(model.predict_total(far[:1])["dear"].sd, dear[:1])
    np.testing.assert_allclose(model.predict(far, return_cov=True)[1][0, 0, 0], dear[0] ** 2)


def test_an_unrelated_response_does_no_harm():
    noisy = Y.assign(dear=(3 * X.a + RNG(2).normal(0, 0.1, 280))[:20])
    mean = GaussianProcess().fit(X[:80].to_numpy(), noisy.to_numpy()).predict(X[80:].to_numpy())
    assert np.std(mean[:, 0] - 3 * X.a[80:]) < 0.15


def test_answers_have_a_column_or_an_entry_for_each_response(model):
    assert np.shape(model.predict_interval(X[:5])) == (2, 5, 2)
    assert model.predict(X[:5], return_cov=True)[1].shape == (5, 5, 2)
    assert model.sample_y(X[:5], 7).shape == (5, 2, 7)
    densities = model.log_density(X[:80], Y[["cheap", "dear"]])
    np.testing.assert_array_equal(np.isnan(densities), Y.isna())
    assert model.score(X[:80], Y) > 0.99
    assert [each.rows for each in model.summary().values()] == [12, 80]
    assert list(model.predict_distribution(X[:5])) == ["dear", "cheap"]
    explained = model.explain(X[:2])["dear"]
    np.testing.assert_allclose(explained.sum(axis=1), model.predict(X[:2])[:, 0])
    assert model.unfamiliar(X[:3] + 9).all()


def test_one_file_holds_them_all_and_they_take_more_rows(model, tmp_path):
    save(model, tmp_path / "both.kriglet")
    loaded = load(tmp_path / "both.kriglet")
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    loaded.update(X[80:200], pd.DataFrame({"cheap": CHEAP[80:200], "dear": np.nan}))
    errors = [np.std(each.predict(X[200:])[:, 1] - CHEAP[200:]) for each in (loaded, model)]
    assert errors[0] < 0.7 * errors[1]
    auxiliary = loaded.responses_["dear"].guides_["cheap (predicted)"]
    assert auxiliary.model_ is loaded.responses_["cheap"].model_


def test_rows_are_familiar_once_any_response_has_learned_them(model):
    far = X[:30] + 9
    grown = copy(model).update(far, pd.DataFrame({"cheap": CHEAP[:30], "dear": np.nan}))
    assert model.unfamiliar(far).all()
    assert not grown.unfamiliar(far).any()


def test_an_auxiliary_output_is_asked_once(model, monkeypatch):
    cheap, calls, ask = model.responses_["cheap"].model_, [], Model.distribution
    monkeypatch.setattr(Model, "distribution", lambda *a: calls.append(a[0] is cheap) or ask(*a))
    model.responses_["dear"].predict(X[:5], return_std=True)
    assert sum(calls) == 1


def test_a_response_with_no_values_is_named():
    with pytest.raises(ValueError, match="response 'dear' has 0 values"):
        GaussianProcess().fit(X[:80], Y.assign(dear=np.nan))


def test_one_response_can_be_drawn_by_itself(model):
    dear = model.responses_["dear"]
    draws = dear.sample_y(X[80:85], 4000)
    np.testing.assert_allclose(draws.std(axis=1), dear.predict(X[80:85], True)[1], rtol=0.2)


def test_an_auxiliary_output_numbers_its_rows_as_they_were_given():
    model = GaussianProcess().fit(X[:80], Y, sample_weight=np.arange(80) != 20)
    (cheap,) = model.responses_["dear"].guides_.values()
    assert cheap.similar(X[30:31], 1).item() == 30
