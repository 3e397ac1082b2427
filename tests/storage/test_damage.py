"""Whatever is wrong with a file, `load` says that it is damaged, and gives no model."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from model_zoo import ZOO, Cauchy, answers
from samples import houses

from kriglet import load, save
from kriglet.storage import archive as storage

# Arrays that may have any length.
UNTIED = {
    *("cv_rmse_", "Outliers.rows", "Slope.knots", "BlankFiller.flagged", "Design.levels"),
    *("LevelEffects.levels", "PredefinedSplit.test_fold", "NoveltyDetector.sample"),
    *("ActiveSubspace.axes", "TreeInputs.pairs", "Bag.scores", "Forest.roots"),
    *("SpatialFrame.axes", "Harmonics.knots", "Ramps.knots", "Outliers.shares", "Domain.matrix"),
    *("SeriesIndex.keys", "Columns.ranks"),
    *("Imputer.learned", "Group.column", "OffSale.lives"),
    *("SeriesInputs.kept", "SeriesInputs.usual", "ByLevel.shares"),
}


class File:
    """A model file, whose JSON is changed in place and then tried."""

    def __init__(self, source, scratch):
        with zipfile.ZipFile(source) as archive:
            self.entries = {name: archive.read(name) for name in archive.namelist()}
        self.manifest, self.scratch = json.loads(self.entries.pop("model.json")), scratch
        self.arrays = io.BytesIO()
        with zipfile.ZipFile(self.arrays, "w") as archive:
            for name, content in self.entries.items():
                archive.writestr(name, content)
        assert not self.is_damaged()

    def is_damaged(self, array=None):
        """`array` is stored under the number −1."""
        self.scratch.write_bytes(self.arrays.getvalue())
        with zipfile.ZipFile(self.scratch, "a") as archive:
            archive.writestr("model.json", json.dumps(self.manifest))
            with archive.open("arrays/-1.npy", "w") as entry:
                np.save(entry, array)
        try:
            load(self.scratch, kernels=[Cauchy])
        except ValueError as error:
            assert "is damaged" in str(error)
            return True
        return False

    def refuses(self, node, key, value, array=None):
        """Whether it is damaged with `value` under the key, which `...` deletes."""
        before = node.copy()
        node[key] = value
        if value is ...:
            del node[key]
        try:
            return self.is_damaged(array)
        finally:
            node.clear()
            node.update(before)

    def array(self, number):
        return np.load(io.BytesIO(self.entries[f"arrays/{number}.npy"]))


def objects(node, place="file"):
    """Every JSON object, with the record or class that it is, or the field that it lies in."""
    if isinstance(node, list):
        for item in node:
            yield from objects(item, place)
    elif isinstance(node, dict):
        place = node.get("record") or node.get("object") or place
        yield place, node
        for key, part in node.items():
            yield from objects(part, f"{place}.{key}")


def each_kind_of_object(files):
    """Members repeat one another, so an object is tried once for each place and set of keys."""
    seen = set()
    for file in files:
        for place, node in list(objects(file.manifest)):
            if (kind := (place, *node)) not in seen:
                seen.add(kind)
                yield file, place, node


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    path, files = tmp_path_factory.mktemp("zoo") / "model", []
    for make in ZOO.values():
        save(make(), path)
        files.append(File(path, path))
    return sorted(files, key=lambda file: len(file.manifest["records"]))


@pytest.fixture(scope="module")
def format1(tmp_path_factory):
    return released("format1", tmp_path_factory)


@pytest.fixture(scope="module")
def format2(tmp_path_factory):
    return released("format2", tmp_path_factory)


def released(folder, tmp_path_factory):
    paths, scratch = (
        Path(__file__).with_name(folder).rglob("*.kriglet"),
        tmp_path_factory.mktemp("old"),
    )
    return [File(each, scratch / "model") for each in sorted(paths, key=lambda p: p.stat().st_size)]


@pytest.mark.parametrize("files", ["format1", "format2", "current"])
def test_every_missing_and_every_unknown_key(files, request):
    tried = 0
    for file, place, node in each_kind_of_object(request.getfixturevalue(files)):
        for key in set(node) - {"units_"}:  # which only a command's file had
            assert file.refuses(node, key, ...), f"{place} loads without {key}"
            tried += 1
        if place != "user:Cauchy.state":  # a user's kernel may set attributes of its own
            assert file.refuses(node, "surplus", 1), f"{place} loads with an unknown field"
    assert tried > 400


def test_every_value_of_a_wrong_type(current):
    for file, place, node in each_kind_of_object(current):
        for key, value in list(node.items()):
            # Only names of columns may be text or numbers, and only None hides its type.
            wrong = 1.5 if isinstance(value, str) else "text"
            if key in ("columns", "categorical", "time", "series", "coordinates") or value is None:
                wrong = True
            assert file.refuses(node, key, wrong), f"{place}.{key} loads as {wrong}"


def test_every_reference_that_dangles_or_leads_astray(current):
    for file, place, node in each_kind_of_object(current):
        if "ref" in node:
            root = len(file.manifest["records"]) - 1
            for number in (root + 1, -1, 0 if node["ref"] == root else root):
                assert file.refuses(node, "ref", number), place
        if "array" in node:
            assert file.refuses(node, "array", len(file.entries)), place


def test_every_array_of_a_wrong_shape_or_dtype(current):
    for file, place, node in each_kind_of_object(current):
        if "array" in node and not place.endswith(".classes_"):  # labels may be of any type
            array = file.array(node["array"])
            wrong = [array.astype(complex), array.astype(object)]
            if not {place, place.split(".")[1]} & UNTIED:
                wrong += [np.insert(array, 0, 1, axis) for axis in range(array.ndim)]
            for each in (*wrong, array[None]):
                assert file.refuses(node, "array", -1, each), f"{place} loads as {each.shape}"


@pytest.mark.parametrize(("old", "new"), [("Design", "pathlib.Path"), ("number", "colour")])
def test_an_unknown_name(path, rewrite, old, new):
    rewrite("model.json", lambda text: text.decode().replace(f'"{old}"', f'"{new}"'))
    with pytest.raises(ValueError, match=f"is damaged.*'{new}'"):
        load(path)


def test_a_kernel_that_has_lost_a_term(current):
    file, _, node = next(each for each in each_kind_of_object(current) if each[1] == "Sum")
    assert file.refuses(node, "terms", node["terms"][1:])


@pytest.mark.parametrize("text", ["[]", "null", "", '{"format": NaN}', '{"format": 0}'])
def test_json_that_is_no_manifest(path, rewrite, text):
    rewrite("model.json", lambda _: text)
    with pytest.raises(ValueError, match="is damaged"):
        load(path)


def test_lost_or_flipped_bytes_are_reported_or_harmless(path):
    rows = houses(12, seed=5).drop(columns="price")
    whole, expected = path.read_bytes(), answers(load(path), rows)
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
            np.testing.assert_array_equal(answers(model, rows), expected)


# The user's own arguments, which are only compared.
ANY_INTEGER = {"PredefinedSplit.test_fold"}


def test_every_array_of_integers_has_a_range(current):
    tried = 0
    for file, place, node in each_kind_of_object(current):
        is_integer = "array" in node and (array := file.array(node["array"])).dtype == np.int64
        if is_integer and array.size and place not in ANY_INTEGER:
            for value in (-1000, 10**9):
                array.flat[-1], tried = value, tried + 1
                assert file.refuses(node, "array", -1, array), f"{place} loads with {value}"
    assert tried > 20


@pytest.mark.parametrize(
    ("record", "key", "length"),
    [
        ("UniqueRows", "rows", "of_row"),
        ("UniqueRows", "of_row", "rows"),
        ("Outliers", "rows", None),
    ],
)
def test_a_row_number_just_past_the_end(current, record, key, length):
    file, node = next(
        (file, node)
        for file in current
        for node in file.manifest["records"]
        if node["record"] == record
        if any(each["record"] == "Model" for each in file.manifest["records"])
    )
    data = next(each for each in file.manifest["records"] if each["record"] == "Observations")
    end = len(file.array((node[length] if length else data["y"])["array"]))
    rows = file.array(node[key]["array"])
    assert not file.refuses(node[key], "array", -1, np.r_[rows[:-1], end - 1])
    assert file.refuses(node[key], "array", -1, np.r_[rows[:-1], end])


def test_a_file_that_would_unpack_to_far_more_than_its_size(path, monkeypatch):
    monkeypatch.setattr(storage, "MOST_UNPACKED", 100_000)
    model = load(path).set_params(not_missing=[0] * 100_000)
    save(model, path)  # which never writes such a file
    assert load(path).not_missing == model.not_missing
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("arrays/99.npy", bytes(200_000))
    with pytest.raises(ValueError, match=r"is damaged \(it would unpack to"):
        load(path)
