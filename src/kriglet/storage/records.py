"""A model as a list of records and a list of arrays, and back, under a schema."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from kriglet.storage.bindings import Binding, OwnKernel
from kriglet.storage.fields import TEXT, DamageError, Place, Type


class Record:
    """One entry of the schema: a name, the path of its class or a binding, and its fields."""

    def __init__(self, name: str, binding: str | Binding, /, **fields: Type) -> None:
        self.name, self.fields = name, fields
        self.binding = binding if isinstance(binding, Binding) else Binding(binding)
        self.rules: dict[str, Callable[[Any], bool]] = {}

    def needing(self, what: str, rule: Callable[[Any], bool]) -> Self:
        """With a test of the built object, for lengths that no shared name can tie together."""
        self.rules[what] = rule
        return self


class Draft:
    """A record's fields as Python values, which can be written with no object behind them."""

    def __init__(self, name: str, /, **fields: Any) -> None:
        self.name, self.fields = name, fields

    def __getitem__(self, field: str) -> Any:
        return self.fields[field]


class Schema:
    """Records by family. The lengths named in `shared` also hold for the records around one."""

    def __init__(self, shared: Iterable[str], **families: Sequence[Record]) -> None:
        self.shared = frozenset(shared)
        self.records = {record.name: record for each in families.values() for record in each}
        self._family = {record.name: name for name, each in families.items() for record in each}

    def record_of(self, value: Any) -> Record | None:
        if isinstance(value, Draft):
            return self.records.get(value.name)
        return next((each for each in self.records.values() if each.binding.holds(value)), None)

    def is_among(self, record: Record | None, allowed: tuple[str, ...]) -> bool:
        return record is not None and bool({record.name, self._family[record.name]} & {*allowed})


class Writer:
    """Numbers each record after those that it refers to. What it meets twice is stored once."""

    def __init__(self, schema: Schema) -> None:
        self.records: list[dict[str, Any]] = []
        self.arrays: list[np.ndarray] = []
        self.kernels: dict[str, type] = {}
        self._schema = schema
        # Each entry holds on to its value, so that the id cannot pass to another one.
        self._seen: dict[tuple[int, type | None], tuple[int, Any]] = {}

    def array(self, array: Any, dtype: type | None) -> int:
        stored = np.asarray(array, dtype)
        if (key := (id(array), stored.dtype.type)) not in self._seen:
            self._seen[key] = len(self.arrays), array
            self.arrays.append(stored)
        return self._seen[key][0]

    def takes(self, value: Any, allowed: tuple[str, ...]) -> bool:
        return self._schema.is_among(self._schema.record_of(value), allowed)

    def record(self, value: Any, where: str) -> int:
        if (key := (id(value), None)) not in self._seen:
            node = self._node(value, where)
            self._seen[key] = len(self.records), value
            self.records.append(node)
        return self._seen[key][0]

    def _node(self, value: Any, where: str) -> dict[str, Any]:
        record = self._schema.record_of(value)
        assert record
        is_draft = isinstance(value, Draft)
        held = value.fields if is_draft else record.binding.take(value, record.fields)
        if isinstance(record.binding, OwnKernel):
            self.kernels[type(value).__name__] = type(value)
        entry = f"the record {record.name} of kriglet/storage/schema.py"
        if name := min(held.keys() - record.fields.keys(), default=None):
            raise TypeError(f"a model file cannot hold {where}.{name}: {entry} has no such field")
        if name := min(record.fields.keys() - held.keys(), default=None):
            raise TypeError(f"{where} lacks {name!r}, which is a field of {entry}")
        return {"record": record.name} | {
            name: kind.write(held[name], self, f"{where}.{name}")
            for name, kind in record.fields.items()
        }


class Reader:
    """Checks each record against the schema, and builds it once however often it is used."""

    def __init__(
        self,
        schema: Schema,
        records: Sequence[Any],
        arrays: Callable[[int], np.ndarray],
        kernels: Mapping[str, type],
    ) -> None:
        self.array, self.kernels = arrays, dict(kernels)
        self._schema, self._nodes = schema, dict(enumerate(records))
        self._built: dict[int, tuple[Record, Any, Place]] = {}

    def whole(self, kind: Type, node: Any) -> Any:
        """The value at the root, which must lead to every record."""
        value = kind.read(node, Place(self, "model", {}))
        if self._nodes:
            raise DamageError(f"nothing refers to record {min(self._nodes)}")
        return value

    def record(self, number: int, allowed: tuple[str, ...], place: Place) -> Any:
        if number not in self._built:
            # A record that is being built has left the list, so none can contain itself.
            if number not in self._nodes:
                raise DamageError(f"{place.where} refers to record {number}, which is not there")
            self._built[number] = self._build(self._nodes.pop(number), place)
        record, value, own = self._built[number]
        if not self._schema.is_among(record, allowed):
            raise DamageError(f"{place.where} cannot be a {record.name}")
        place.lengths.update({n: own.lengths[n] for n in self._schema.shared & {*own.lengths}})
        for name, (position, where) in own.indexes.items():
            place.index(name, position, where)
        return value

    def _build(self, node: Any, outer: Place) -> tuple[Record, Any, Place]:
        place = Place(self, outer.where, {})
        name = TEXT.read(
            node.get("record") if isinstance(node, dict) else None, place.at(".record")
        )
        if name not in self._schema.records:
            raise DamageError(f"{place.where} is a {name!r}, and there is no such record")
        record = self._schema.records[name]
        check_keys(node, {"record", *record.fields}, place.where)
        fields = {n: kind.read(node[n], place.at(f".{n}")) for n, kind in record.fields.items()}
        place.check_indexes()
        value = record.binding.build(fields)
        for what, rule in record.rules.items():
            if not rule(value):
                raise DamageError(f"{place.where} needs {what}")
        return record, value, place


def check_keys(node: Mapping[str, Any], expected: set[str], where: str) -> None:
    if lacking := expected - node.keys():
        raise DamageError(f"{where} lacks the field {min(lacking)!r}")
    if unknown := node.keys() - expected:
        raise DamageError(f"{where} has an unknown field {min(unknown)!r}")
