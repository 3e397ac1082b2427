"""A model file gives back the same model, runs no code, and explains what is wrong with it."""

import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from model_zoo import ZOO, Cauchy, answers
from samples import houses
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from kriglet import GaussianProcess, LeastSquares, RidgeNeighborsCV, load, save
from kriglet.storage.codec import Decoder, Encoder

NEW = houses(12, seed=5).drop(columns="price")
quick = settings(max_examples=15, derandomize=True, deadline=None, database=None)


@pytest.fixture
def path(tmp_path):
    """A valid file, to be written over or spoiled."""
    save(ZOO["least_squares"](), tmp_path / "model.kriglet")
    return tmp_path / "model.kriglet"


def rewrite(path, entry, change):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (entries | {entry: change(entries[entry])}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize("name", ZOO)
def test_every_kind_of_model_survives(path, name):
    """This fails, naming the attribute, when a model holds a class missing from `CLASSES`."""
    model = ZOO[name]()
    before = answers(model, NEW)  # first, so that anything cached by predicting is there to save
    save(model, path)
    loaded = load(path)
    np.testing.assert_allclose(answers(loaded, NEW), before, rtol=1e-9)
    assert loaded.feature_names_in_.tolist() == list(NEW)
    assert repr(clone(loaded)).startswith(type(model).__name__)
    if isinstance(model, GaussianProcess):
        assert str(loaded.summary()) == str(model.summary())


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


@quick
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.integers(), inner),
        max_leaves=10,
    )
)
def test_plain_values_survive_strict_json(value):
    encoder = Encoder()
    node = json.loads(json.dumps(encoder.encode(value, "value"), allow_nan=False))
    assert repr(Decoder(encoder.arrays.__getitem__, ()).decode(node)) == repr(value)


def test_tied_hyperparameters_stay_tied(path):
    save(ZOO["tied"](), path)
    smooth, rough, wave, *_ = load(path).kernel.leaves()
    assert smooth.length_scale is rough.length_scale is wave.period.param


def test_members_share_one_copy_of_the_rows(path):
    save(ZOO["sampled"](), path)
    first, *others = load(path).model_.members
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
    with pytest.raises(NotFittedError):
        save(LeastSquares(), path)
    assert path.read_bytes() == before


def test_unlisted_class_is_refused(path):
    rewrite(path, "model.json", lambda text: text.replace(b'"Design"', b'"pathlib.Path"'))
    with pytest.raises(ValueError, match=r"'pathlib\.Path', which this version does not know"):
        load(path)


def test_pickled_array_is_refused(path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object))
    rewrite(path, "arrays/0.npy", lambda _: pickled.getvalue())
    with pytest.raises(ValueError, match="is damaged"):
        load(path)


def test_newer_format_asks_for_an_upgrade(path):
    rewrite(path, "model.json", lambda text: json.dumps(json.loads(text) | {"format": 99}))
    with pytest.raises(ValueError, match="format 99, from a newer kriglet"):
        load(path)


def test_damage_is_reported_or_harmless(path):
    whole, expected = path.read_bytes(), answers(load(path), NEW)
    for length in (0, 30, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="is damaged"):
            load(path)
    for position in range(0, len(whole), 97):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 4]) + whole[position + 1 :])
        try:
            model = load(path)
        except ValueError as error:
            assert "is damaged" in str(error)
        else:
            np.testing.assert_array_equal(answers(model, NEW), expected)
