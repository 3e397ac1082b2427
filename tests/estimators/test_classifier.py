"""Two labels: the classifier with scikit-learn's tools, and the regressors that take them too."""

import numpy as np
import pandas as pd
import pytest
from measures import weights_are_relative
from samples import policies
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from kriglet import GaussianProcess, GaussianProcessClassifier, LeastSquares, kernels, load, save

TABLE = policies(90)
X, LAPSED = TABLE[["age"]], TABLE.lapsed == "Yes"
STATUS = pd.Series(np.where(LAPSED, "churned", "stayed"), name="status")


@parametrize_with_checks([GaussianProcessClassifier()], expected_failed_checks=weights_are_relative)
def test_scikit_learns_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("labels", [("churned", "stayed"), (-1, 1), (False, True), ("YES", "no")])
def test_any_two_labels_give_the_chances_of_the_binary_model(labels, tmp_path):
    y = np.where(LAPSED, *labels)
    save(GaussianProcessClassifier().fit(X, y), tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.classes_.tolist() == list(labels)
    assert list(model.feature_names_in_) == ["age"]
    chances = GaussianProcess().fit(X, ~LAPSED).predict(X)
    np.testing.assert_allclose(model.predict_proba(X), np.c_[1 - chances, chances])
    np.testing.assert_array_equal(model.predict(X), np.where(chances < 0.5, *labels))


def test_searches_score_it_by_its_auc():
    choices = {"kernel": [kernels.Constant(), kernels.Linear()], "n_starts": [1]}
    search = GridSearchCV(GaussianProcessClassifier(), choices, scoring="roc_auc", cv=2)
    assert search.fit(X - 50, STATUS).best_index_ == 1
    scores = cross_val_score(GaussianProcessClassifier(), X, STATUS, scoring="roc_auc", cv=2)
    assert scores.mean() == pytest.approx(roc_auc_score(LAPSED, -X.age), abs=0.1)


def test_one_against_the_rest_serves_for_more_labels():
    band = pd.cut(X.age, [0, 40, 60, 100], labels=["young", "middle", "old"]).astype(str)
    with pytest.raises(ValueError, match="OneVsRestClassifier"):
        GaussianProcessClassifier().fit(X, band)
    model = OneVsRestClassifier(GaussianProcessClassifier()).fit(X, band)
    assert list(model.predict(pd.DataFrame({"age": [25, 50, 75]}))) == ["young", "middle", "old"]


@pytest.mark.parametrize("estimator", [GaussianProcess, LeastSquares])
def test_a_regressor_predicts_the_chance_of_the_later_label(estimator):
    model, plain = estimator().fit(X, STATUS), estimator().fit(X, ~LAPSED)
    assert model.labels_ == {"status": ("churned", "stayed")}
    np.testing.assert_allclose(model.predict(X), plain.predict(X))
    # Rows that hold one label alone, in another spelling.
    densities = model.log_density(X[:2], ["Stayed ", "STAYED"])
    np.testing.assert_allclose(densities, plain.log_density(X[:2], [1, 1]))
    with pytest.raises(ValueError, match=r"'left' at position 1.*'churned' and 'stayed'"):
        model.score(X[:2], ["stayed", "left"])


def test_an_ordered_categorical_says_which_label_is_predicted():
    status = STATUS.astype(pd.CategoricalDtype(["stayed", "churned"], ordered=True))
    both = GaussianProcess().fit(X, TABLE[["years"]].assign(status=status.mask(X.index < 5)))
    assert both.labels_ == both.responses_["status"].labels_ == {"status": ("stayed", "churned")}
    young, old = both.predict(pd.DataFrame({"age": [25, 75]}))[:, 1]
    assert young > 0.5 > old
