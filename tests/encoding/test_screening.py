"""No column vanishes without a word, and what differs stays different."""

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess, LeastSquares, RidgeNeighborsCV
from kriglet.encoding.codes import likely_code
from kriglet.encoding.encoder import TableEncoder
from kriglet.kernels import Matern

RUN = np.arange(1, 81)
estimators = pytest.mark.parametrize("estimator", [GaussianProcess, LeastSquares, RidgeNeighborsCV])


def runs(seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"batch": RUN, "dose": rng.random(80)})
    return X, np.sin(6 * X.dose.to_numpy()) + rng.normal(0, 0.1, 80)


def left_out(X, y):
    return list(TableEncoder.learn(X, None, [np.asarray(y)]).left_out)


def test_an_idle_numbering_is_nearly_always_left_out():
    assert sum(left_out(*runs(seed)) == ["batch"] for seed in range(40)) >= 36


@pytest.mark.parametrize("use", [RUN / 300, ((RUN - 40) / 70) ** 2, 0.3 * np.sin(RUN / 2)])
def test_a_numbering_that_is_of_use_is_kept(use):
    X, y = runs()
    assert left_out(X, y + use) == []


def test_a_numbering_is_known_after_shuffling():
    X, y = runs()
    shuffled = X.sample(frac=1, random_state=0)
    assert left_out(shuffled, y[shuffled.index]) == ["batch"]


def test_numbers_that_are_taken_as_given():
    X, y = runs()
    for table in (X[["batch"]], X[["batch"]].add_suffix("_id"), X.to_numpy(), X.astype(float)):
        assert left_out(table, y) == []
    assert not GaussianProcess(Matern(), tuning="fixed").fit(X, y).encoder_.left_out


def test_an_identifier_is_left_out_even_where_the_table_is_sorted_by_its_response():
    X, y = runs()
    assert left_out(X.rename(columns={"batch": "id"}), np.sort(y)) == ["id"]


@estimators
def test_a_column_that_is_left_out_raises_a_warning_and_a_typed_category_is_kept(estimator):
    X, y = runs()
    X = X.assign(note=[f"note {i}" for i in RUN], ligand=pd.Categorical([f"L{i}" for i in RUN]))
    with pytest.warns(UserWarning) as caught:
        model = estimator().fit(X, y)
    assert [str(each.message).split("'")[1] for each in caught] == ["batch", "note"]
    assert [column.name for column in model.encoder_.columns] == ["dose", "ligand"]


def test_an_index_of_dates_is_an_input_where_it_is_of_use():
    X, y = runs()
    X = X[["dose"]].set_axis(pd.date_range("2024-01-01", periods=80))
    assert LeastSquares().fit(X, y).encoder_.names == ("dose",)
    model = LeastSquares().fit(X, RUN + y)
    assert model.predict(X.iloc[-2:]) == pytest.approx([79, 80], abs=1.5)
    assert model.n_features_in_ == 1


def test_spellings_merge_unless_the_response_tells_them_apart():
    X, y = runs()
    X["gene"] = np.resize(["AA", "Aa", "aa", "AA"], 80)
    X["site"] = np.resize(["north", "North ", "north", "south", "ｓouth."], 80)
    columns = TableEncoder.learn(X, None, [y + 0.3 * (X.gene == "aa").to_numpy()]).columns
    assert [each.levels for each in columns[-2:]] == [("AA", "Aa", "aa"), ("north", "south")]


@pytest.mark.parametrize(
    "form",
    [
        lambda codes: pd.DataFrame({"code": codes}),
        lambda codes: pd.DataFrame({"code": codes}).astype(str),
        lambda codes: np.array(codes)[:, None],
        lambda codes: np.array([[code, 0.5] for code in codes], dtype=object),
        lambda codes: [[code, 0.5] for code in codes],
    ],
)
def test_long_codes_stay_apart(form):
    X, y = form([10**18 + 1, 10**18 + 2, 10**18 + 3] * 4), [1, 5, 2] * 4
    assert LeastSquares().fit(X, y).predict(X) == pytest.approx(y)


def test_least_squares_gives_each_level_its_effect_and_ridge_says_when_it_cannot():
    X = pd.DataFrame({"shop": [f"shop {i}" for i in range(150)] * 3})
    y = np.tile(np.arange(150.0), 3)
    assert LeastSquares().fit(X, y).predict(X) == pytest.approx(y, abs=1e-6)
    with pytest.warns(UserWarning, match="commonest levels of 'shop'"):
        RidgeNeighborsCV(ks=(np.inf,)).fit(X, y)


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([*range(2, 1500), -200, -200], -200),
        ([*range(-5, 30), -9999], -9999),
        ([*range(360), 999, 999], 999),
        ([*range(18, 90), 99, 99], None),
        ([-100, 0, 100, 200, 300] * 3, None),
        ([*range(-190, 190), -200, -200], None),
        ([*range(20), -137, -137], None),
    ],
)
def test_likely_codes(values, code):
    assert likely_code(np.array(values, dtype=float)) == code


@estimators
def test_absurd_magnitudes_are_refused_and_huge_ones_have_an_sd(estimator):
    X, y = runs()
    model = estimator().fit(X[["dose"]], y)
    assert np.isfinite(model.predict(pd.DataFrame({"dose": [1e75]}), return_std=True)).all()
    absurd = X[["dose"]].replace(X.dose[3], 1e300)
    for attempt in (model.predict, lambda table: estimator().fit(table, y)):
        with pytest.raises(ValueError, match=r"'dose' holds '1e\+300' in the row with index 3"):
            attempt(absurd)


@pytest.mark.parametrize("words", [("No", "Yes"), ("n", "Y "), ("FALSE", "true"), (False, True)])
def test_yes_and_no_are_one_and_zero(words):
    X, y = [[0], [1], [0], [1]], pd.Series(words * 2)
    model = LeastSquares().fit(X, y)
    assert model.predict(X) == pytest.approx([0, 1, 0, 1])
    assert model.score(X, y) == pytest.approx(1)
    with pytest.raises(ValueError, match="'maybe' in the row with index 3"):
        model.fit(X, ["yes", "no", "yes", "maybe"])
