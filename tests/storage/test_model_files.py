"""A model file gives back the same model, runs no code, and explains what is wrong with it."""

import json
import re
from copy import copy
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from model_zoo import ZOO, Cauchy, answers
from samples import houses
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold

from kriglet import GaussianProcess, LeastSquares, RidgeNeighborsCV, load, save

NEW = houses(12, seed=5).drop(columns="price")
quick = settings(max_examples=15, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize("name", ZOO)
def test_every_kind_of_model_survives(path, name):
    """This fails, naming the attribute, when a model holds what the schema does not know."""
    model = ZOO[name]()
    before = answers(model, NEW)  # first, so that anything cached by predicting is there to save
    save(model, path)
    loaded = load(path, kernels=[Cauchy])
    np.testing.assert_allclose(answers(loaded, NEW), before, rtol=1e-9)
    assert loaded.feature_names_in_.tolist() == model.feature_names_in_.tolist()
    assert repr(clone(loaded) if hasattr(loaded, "fit") else loaded).startswith(
        type(model).__name__
    )
    if isinstance(model, GaussianProcess):
        assert str(loaded.summary()) == str(model.summary())
    first = path.read_bytes()
    save(loaded, path)
    assert path.read_bytes() == first


@quick
@given(
    table=arrays(
        float, st.tuples(st.integers(4, 12), st.integers(2, 4)), elements=st.integers(-9, 9)
    ),
    kind=st.sampled_from([LeastSquares, RidgeNeighborsCV, GaussianProcess]),
)
def test_a_model_of_any_table_survives(tmp_path_factory, table, kind):
    X, path = table[:, 1:], tmp_path_factory.mktemp("trip") / "model"
    model = kind().fit(X, table[:, 0])
    save(model, path)
    np.testing.assert_allclose(answers(load(path), X + 0.5), answers(model, X + 0.5), 1e-9, 1e-12)


@dataclass(frozen=True, eq=False, repr=False)
class Annotated(Cauchy):
    note: object = None


@quick
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.integers(), inner),
        max_leaves=10,
    )
)
@example([np.float32(0.5), np.array([["a", None]]), np.array(["2020"], "M8[D]"), slice(1, None)])
def test_any_plain_attribute_of_a_users_kernel_survives(tmp_path_factory, value):
    path, model = tmp_path_factory.mktemp("trip") / "model", copy(ZOO["own_kernel"]())
    save(model.set_params(kernel=Annotated(note=value)), path)
    assert repr(load(path, kernels=[Cauchy, Annotated]).kernel.note) == repr(value)


@pytest.mark.parametrize(
    "arguments",
    [
        {"ks": range(1, 4), "lams": np.array([0.1, np.inf]), "categorical": {"rooms"}},
        {"ks": [np.int64(2), np.inf], "categorical": np.array(["rooms"]), "cv": np.int32(3)},
        {"categorical": "rooms", "cv": [(np.arange(10), np.arange(10, 20))] * 2},
        {"random_state": np.random.RandomState(1), "categorical": (3,)},
        {"cv": KFold(3, shuffle=True, random_state=np.random.RandomState(1))},
    ],
)
def test_arguments_keep_their_form_and_refit_alike(path, arguments):
    X, y = houses(20).drop(columns="price"), houses(20).price
    model = RidgeNeighborsCV(**arguments).fit(X, y)
    save(model, path)
    loaded = load(path)
    assert re.sub("0x\\w+", "", repr(loaded)) == re.sub("0x\\w+", "", repr(model))
    np.testing.assert_array_equal(loaded.fit(X, y).cv_rmse_, model.fit(X, y).cv_rmse_)


def test_pandas_arguments_come_back_as_arrays(path):
    table = houses(20)
    limits = table.area * 0 + 1500
    model = GaussianProcess(Cauchy(), censoring=(None, limits), categorical=table.columns[[1]])
    save(model.fit(table[["town", "area"]], table.price), path)
    loaded = load(path, kernels=[Cauchy])
    np.testing.assert_array_equal(loaded.censoring[1], limits)
    assert loaded.categorical.tolist() == ["town"]


@pytest.mark.parametrize("name", ["lmnn", "binary"])
def test_requests_for_metadata_are_kept(path, name):
    with config_context(enable_metadata_routing=True):
        model = copy(ZOO[name]()).set_fit_request(groups="site")
        save(model.set_score_request(sample_weight=True), path)
    routing = load(path).get_metadata_routing()
    assert (routing.fit.requests["groups"], routing.score.requests["sample_weight"]) == (
        "site",
        True,
    )
    assert str(routing) == str(model.get_metadata_routing())


def test_an_index_of_dates_is_no_named_feature(path):
    table = houses(60).set_index("sold").sort_index()
    model = LeastSquares().fit(table[["area"]], table.price + 50 * np.arange(60))
    assert model.encoder_.names == ("area", "sold")
    save(model, path)
    assert (load(path).n_features_in_, load(path).feature_names_in_.tolist()) == (1, ["area"])


def test_tied_hyperparameters_stay_tied(path):
    save(ZOO["tied"](), path)
    smooth, rough, wave, *_ = load(path).kernel.leaves()
    assert smooth.length_scale is rough.length_scale is wave.period.param


def test_members_share_one_copy_of_the_rows(path):
    save(ZOO["sampled"](), path)
    first, *others = load(path).model_.stack.members
    assert others
    assert all(member.data is first.data for member in others)


def test_own_kernel_is_handed_over_and_never_imported(path):
    table = houses(20)
    model = GaussianProcess(Cauchy(), n_starts=1).fit(table[["area"]], table.price)
    save(model, path)
    with pytest.raises(ValueError, match=r"load\(path, kernels=\[Cauchy\]\)"):
        load(path)
    np.testing.assert_allclose(load(path, kernels=[Cauchy]).predict(NEW), model.predict(NEW))


def test_what_a_file_cannot_hold_is_named_and_the_old_file_kept(path):
    before, table = path.read_bytes(), houses(20)
    model = LeastSquares().fit(table[["area"]], table.price)
    model.hook = print
    with pytest.raises(TypeError, match=r"cannot hold model\.hook"):
        save(model, path)
    del model.hook
    with pytest.raises(TypeError, match=r"cannot hold model\.categorical\[0\], a function"):
        save(model.set_params(categorical=[lambda: 0]), path)
    with pytest.raises(NotFittedError):
        save(LeastSquares(), path)
    assert path.read_bytes() == before


def test_newer_format_asks_for_an_upgrade(path, rewrite):
    rewrite("model.json", lambda text: json.dumps(json.loads(text) | {"format": 99}))
    with pytest.raises(ValueError, match="format 99, from a newer kriglet"):
        load(path)
