"""The schema and the classes keep in step, and the zoo shows every record."""

import dataclasses
import json
import zipfile
from copy import copy

import pytest
from model_zoo import ZOO

from kriglet import save
from kriglet.storage.bindings import Binding, Estimator
from kriglet.storage.fields import NUMBER, Ref
from kriglet.storage.records import Reader, Record, Schema, Writer
from kriglet.storage.schema import SCHEMA

ADVICE = (
    "Edit its record in storage/schema.py. If format 2 has the record, say in storage/format2.py "
    "what those files get. See 'Changing what is stored' in docs/model-files.md."
)


@pytest.mark.parametrize(
    "name", [n for n, each in SCHEMA.records.items() if type(each.binding) in (Binding, Estimator)]
)
def test_a_class_has_the_fields_of_its_record(name):
    record = SCHEMA.records[name]
    stored, arguments = set(record.fields), record.binding.arguments()
    if isinstance(record.binding, Estimator):  # what it learns is checked whenever it is saved
        stored = {field for field in stored - {"requests"} if not field.endswith("_")}
    assert not arguments - stored, f"{name} has gained {arguments - stored}. {ADVICE}"
    assert not stored - arguments, f"{name} has lost {stored - arguments}. {ADVICE}"


def test_the_zoo_holds_every_record(path):
    unseen = set(SCHEMA.records)
    for make in ZOO.values():
        save(make(), path)
        with zipfile.ZipFile(path) as archive:
            unseen -= {each["record"] for each in json.loads(archive.read("model.json"))["records"]}
    assert not unseen, f"Add a small model that holds {unseen} to tests/model_zoo.py."


def test_a_model_that_could_not_be_loaded_is_not_saved(path):
    model = copy(ZOO["lmnn"]())
    model.scale_ = model.scale_[1:]
    with pytest.raises(TypeError, match=r"model\.coef_ has \d+ terms"):
        save(model, path)
    del model.scale_
    with pytest.raises(TypeError, match=r"lacks 'scale_', .*storage/schema\.py"):
        save(model, path)


def test_a_binding_keeps_a_record_as_it_was_when_its_class_changes():
    renamed = dataclasses.make_dataclass("Renamed", ["width"])
    binding = Binding("anywhere.Renamed", scale="width")
    binding.kind = renamed
    schema = Schema((), all=[Record("Original", binding, scale=NUMBER)])
    writer = Writer(schema)
    root = Ref("all").write(renamed(2.5), writer, "it")
    assert writer.records == [{"record": "Original", "scale": 2.5}]
    assert Reader(schema, writer.records, None, {}).whole(Ref("all"), root) == renamed(2.5)
