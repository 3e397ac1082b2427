"""The types that a record's fields can have. Each writes a value as JSON, and reads it back."""

import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd


class DamageError(Exception):
    """The file departs from the schema."""


class UnknownKernelError(Exception):
    """The file names a kernel class that the caller has not handed over."""


class OpenArchive(Protocol):
    """The file that is being read."""

    kernels: dict[str, type]

    def array(self, number: int) -> np.ndarray: ...

    def record(self, number: int, allowed: tuple[str, ...], place: "Place") -> Any: ...


class Sink(Protocol):
    """The file that is being written. It gives a number to whatever it is handed."""

    def array(self, array: Any, dtype: type | None) -> int: ...

    def takes(self, value: Any, allowed: tuple[str, ...]) -> bool: ...

    def record(self, value: Any, where: str) -> int: ...


@dataclass(frozen=True)
class Place:
    """Where a value is being read, and the named lengths that its record has shown so far.

    `indexes` has the highest position met along each named length, and where it was met.
    """

    source: OpenArchive
    where: str
    lengths: dict[str, int]
    indexes: dict[str, tuple[int, str]] = field(default_factory=dict)

    def at(self, step: str) -> "Place":
        return Place(self.source, self.where + step, self.lengths, self.indexes)

    def measure(self, name: str | int | None, length: int) -> None:
        """Hold a length to a number, or to the others of its name. None allows any."""
        expected = self.lengths.setdefault(name, length) if isinstance(name, str) else name
        if expected not in (None, length):
            of = f" {name}" if isinstance(name, str) else " entries"
            raise DamageError(f"{self.where} has {length}{of} where {expected} belong")

    def index(self, name: str, position: int, where: str) -> None:
        self.indexes[name] = max(self.indexes.get(name, (-1, "")), (position, where))

    def check_indexes(self) -> None:
        """Those whose length is known by now. The others wait for a record around this one."""
        for name in self.indexes.keys() & self.lengths.keys():
            position, where = self.indexes.pop(name)
            if position >= self.lengths[name]:
                raise DamageError(
                    f"{where} holds {position}, with only {self.lengths[name]} {name}"
                )


class Type:
    """`tags` are the forms that its JSON takes: a Python type, or the only key of an object."""

    tags: tuple[type | str, ...]

    def write(self, value: Any, sink: Sink, where: str) -> Any:
        if not self.holds(value, sink):
            raise TypeError(f"a model file cannot hold {where}, a {type(value).__qualname__}")
        return self._write(value, sink, where)

    def read(self, node: Any, place: Place) -> Any:
        if _tag(node) not in self.tags:
            raise DamageError(f"{place.where} cannot be {node!r:.60}")
        return self._read(node, place)

    def holds(self, value: Any, sink: Sink) -> bool:
        raise NotImplementedError

    def _write(self, value: Any, sink: Sink, where: str) -> Any:
        return value

    def _read(self, node: Any, place: Place) -> Any:
        return node


class Plain(Type):
    """A value that JSON has a form for. Those of the types `alike` are converted to it."""

    def __init__(self, tag: type, *alike: type) -> None:
        self.tags, self._alike = (tag,), (tag, *alike)
        self._convert: Callable[[Any], Any] = tag

    def holds(self, value: Any, sink: Sink) -> bool:
        return isinstance(value, self._alike)

    def _write(self, value: Any, sink: Sink, where: str) -> Any:
        return None if value is None else self._convert(value)


class _Float(Type):
    tags = float, "float"

    def holds(self, value: Any, sink: Sink) -> bool:
        return isinstance(value, float | np.floating)

    def _write(self, value: Any, sink: Sink, where: str) -> Any:
        return float(value) if math.isfinite(value) else {"float": str(float(value))}

    def _read(self, node: Any, place: Place) -> Any:
        if isinstance(node, dict):
            return float(Choice("inf", "-inf", "nan").read(node["float"], place))
        return node


class Choice(Plain):
    """One of some words."""

    def __init__(self, *words: str) -> None:
        super().__init__(str)
        self._words = words

    def _read(self, node: Any, place: Place) -> Any:
        if node not in self._words:
            raise DamageError(f"{place.where} cannot be {node!r:.60}")
        return node


class Either(Type):
    """The first of some types that suits."""

    def __init__(self, *options: Type) -> None:
        self._options = options
        self.tags = tuple(tag for option in options for tag in option.tags)

    def holds(self, value: Any, sink: Sink) -> bool:
        return any(option.holds(value, sink) for option in self._options)

    def _write(self, value: Any, sink: Sink, where: str) -> Any:
        option = next(each for each in self._options if each.holds(value, sink))
        return option._write(value, sink, where)

    def _read(self, node: Any, place: Place) -> Any:
        return next(each for each in self._options if _tag(node) in each.tags)._read(node, place)


class Array(Type):
    """An array with a length for each axis: a name, a number, or None for any."""

    tags = ("array",)

    def __init__(self, dtype: type, *shape: str | int | None) -> None:
        self._dtype, self._shape = dtype, shape

    def holds(self, value: Any, sink: Sink) -> bool:
        return isinstance(value, np.ndarray) and np.can_cast(value.dtype, self._dtype)

    def _write(self, value: Any, sink: Sink, where: str) -> Any:
        return {"array": sink.array(value, self._dtype)}

    def _read(self, node: Any, place: Place) -> Any:
        array = place.source.array(INTEGER.read(node["array"], place))
        if array.dtype != self._dtype or array.ndim != len(self._shape):
            raise DamageError(f"{place.where} cannot be {array.dtype} of shape {array.shape}")
        for name, length in zip(self._shape, array.shape, strict=True):
            place.measure(name, length)
        return array


class Within(Type):
    """A number or an array, with every value from `low` to `high`, and so none that is NaN.

    A `high` that is a name makes the values positions along the length of that name.
    """

    def __init__(self, inner: Type, low: float, high: float | str) -> None:
        self._inner, self._low, self._high, self.tags = inner, low, high, inner.tags

    def holds(self, value: Any, sink: Sink) -> bool:
        return self._inner.holds(value, sink)

    def _write(self, value: Any, sink: Sink, where: str) -> Any:
        return self._inner._write(value, sink, where)

    def _read(self, node: Any, place: Place) -> Any:
        value = self._inner._read(node, place)
        for end in (np.min(value), np.max(value)) if np.size(value) else ():
            if not self._low <= end <= (math.inf if isinstance(self._high, str) else self._high):
                raise DamageError(f"{place.where} cannot hold {end}")
            if isinstance(self._high, str):
                place.index(self._high, int(end), place.where)
        return value


class Many(Type):
    """A list of one type, whose `length` may be named. `make` gives its form in Python."""

    tags = (list,)

    def __init__(self, item: Type, length: str | int | None = None, make: type = tuple) -> None:
        self._item, self._length, self._make = item, length, make

    def holds(self, value: Any, sink: Sink) -> bool:
        return isinstance(value, dict if self._make is dict else tuple | list | range | np.ndarray)

    def _write(self, value: Any, sink: Sink, where: str) -> Any:
        return _write_all(self._item, value.items() if self._make is dict else value, sink, where)

    def _read(self, node: Any, place: Place) -> Any:
        place.measure(self._length, len(node))
        return self._make(self._item.read(each, place.at(f"[{i}]")) for i, each in enumerate(node))


class FixedTuple(Type):
    """A tuple with a type for each position."""

    tags = (list,)

    def __init__(self, *items: Type) -> None:
        self._items = items

    def holds(self, value: Any, sink: Sink) -> bool:
        return isinstance(value, tuple | list) and len(value) == len(self._items)

    def _write(self, value: Any, sink: Sink, where: str) -> Any:
        return [item.write(value[i], sink, f"{where}[{i}]") for i, item in enumerate(self._items)]

    def _read(self, node: Any, place: Place) -> Any:
        place.measure(len(self._items), len(node))
        return tuple(item.read(node[i], place.at(f"[{i}]")) for i, item in enumerate(self._items))


class Ref(Type):
    """Another record, of one of some names or families. Its `own` lengths are not its holder's."""

    tags = ("ref",)

    def __init__(self, *allowed: str, own: tuple[str, ...] = ()) -> None:
        self._allowed, self._own = allowed, own

    def holds(self, value: Any, sink: Sink) -> bool:
        return sink.takes(value, self._allowed)

    def _write(self, value: Any, sink: Sink, where: str) -> Any:
        return {"ref": sink.record(value, where)}

    def _read(self, node: Any, place: Place) -> Any:
        inner = replace(place, lengths={})
        value = place.source.record(INTEGER.read(node["ref"], place), self._allowed, inner)
        for name, length in inner.lengths.items():
            place.measure(None if name in self._own else name, length)
        return value


class _KernelClass(Plain):
    """Written as a name, and read as the class of that name that the caller has handed over."""

    def _read(self, node: Any, place: Place) -> Any:
        if node not in place.source.kernels:
            raise UnknownKernelError(
                f"uses a kernel that is not kriglet's; open it with load(path, kernels=[{node}])"
            )
        return place.source.kernels[node]


_ARRAYS = np.ndarray | np.generic | pd.Index | pd.Series | pd.DataFrame
_COLLECTIONS: dict[Any, type] = {kind.__name__: kind for kind in (tuple, set, frozenset)}
_SPANS: dict[Any, type] = {"range": range, "slice": slice}


class Given(Type):
    """An argument in the form that the user gave it: None, one of some types, or any nest of those.

    A pandas column or index comes back as an array.
    """

    def __init__(self, *options: Type) -> None:
        self._single = Either(NONE, *options)
        self._nests = (list, "dict", "array", "scalar", "objects", *_COLLECTIONS, *_SPANS)
        self.tags = self._single.tags + self._nests

    def holds(self, value: Any, sink: Sink) -> bool:
        if isinstance(value, _ARRAYS):
            return self._suits(np.asarray(value)) or np.asarray(value).dtype == object
        is_nest = type(value) in (list, dict, *_COLLECTIONS.values(), *_SPANS.values())
        return is_nest or self._single.holds(value, sink)

    def _write(self, value: Any, sink: Sink, where: str) -> Any:
        kind = type(value)
        if isinstance(value, _ARRAYS):
            if (array := np.asarray(value)).dtype == object:
                return {"objects": [list(array.shape), _write_all(self, array.flat, sink, where)]}
            return {"scalar" if isinstance(value, np.generic) else "array": sink.array(value, None)}
        if kind is list:
            return _write_all(self, value, sink, where)
        if kind is dict:
            return {"dict": Many(FixedTuple(self, self), make=dict).write(value, sink, where)}
        if kind in _SPANS.values():
            ends = value.start, value.stop, value.step
            return {kind.__name__: _write_all(self, ends, sink, where)}
        if kind in _COLLECTIONS.values():
            items = value if kind is tuple else sorted(value, key=repr)
            return {kind.__name__: _write_all(self, items, sink, where)}
        return self._single.write(value, sink, where)

    def _read(self, node: Any, place: Place) -> Any:
        if (tag := _tag(node)) not in self._nests:
            return self._single.read(node, place)
        if tag is list:
            return Many(self, make=list).read(node, place)
        if tag == "dict":
            return Many(FixedTuple(self, self), make=dict).read(node[tag], place)
        if tag in _SPANS:
            return _SPANS[tag](*Many(self, 3).read(node[tag], place))
        if tag in _COLLECTIONS:
            return Many(self, make=_COLLECTIONS[tag]).read(node[tag], place)
        if tag == "objects":
            shape, items = FixedTuple(Many(INTEGER), Many(self)).read(node[tag], place)
            return np.fromiter(items, dtype=object).reshape(shape)
        array = place.source.array(INTEGER.read(node[tag], place))
        if not self._suits(array) or (tag == "scalar" and array.ndim):
            raise DamageError(f"{place.where} cannot be {array.dtype} of shape {array.shape}")
        return array[()] if tag == "scalar" else array

    def _suits(self, array: np.ndarray) -> bool:
        """Where text is allowed, so are dates and every other dtype that needs no pickle."""
        return not array.dtype.hasobject and (array.dtype.kind in "biuf" or str in self.tags)


NONE = Plain(type(None))
TEXT = Plain(str)
BOOLEAN = Plain(bool, np.bool_)
# A user's switch may be 0 or 1.
FLAG = Plain(bool, np.bool_, int, np.integer)
INTEGER = Plain(int, np.integer)
NUMBER = Either(INTEGER, _Float())
_LARGEST = sys.float_info.max
FINITE = Within(NUMBER, -_LARGEST, _LARGEST)
SIZE = Within(NUMBER, 0, _LARGEST)
POSITIVE = Within(NUMBER, math.ulp(0), _LARGEST)
KERNEL_CLASS = _KernelClass(str)


def optional(inner: Type) -> Type:
    return Either(NONE, inner)


def mapping(key: Type, value: Type) -> Type:
    """A dictionary, as a list of pairs."""
    return Many(FixedTuple(key, value), make=dict)


def floats(*shape: str | int | None) -> Type:
    return Array(np.float64, *shape)


def integers(*shape: str | int | None) -> Type:
    return Array(np.int64, *shape)


def finite(*shape: str | int | None) -> Type:
    return Within(floats(*shape), -_LARGEST, _LARGEST)


def sizes(*shape: str | int | None) -> Type:
    """Finite floats, none of them negative."""
    return Within(floats(*shape), 0, _LARGEST)


def position(among: str) -> Type:
    """An index along a named length, which this record or one around it must have."""
    return Within(INTEGER, 0, among)


def positions(among: str, *shape: str | int | None) -> Type:
    return Within(integers(*shape), 0, among)


def count(low: int, high: int) -> Type:
    """An integer that sets how much work there is to do."""
    return Within(INTEGER, low, high)


def booleans(*shape: str | int | None) -> Type:
    return Array(np.bool_, *shape)


def _tag(node: Any) -> Any:
    return next(iter(node)) if isinstance(node, dict) and len(node) == 1 else type(node)


def _write_all(item: Type, values: Iterable[Any], sink: Sink, where: str) -> list[Any]:
    return [item.write(value, sink, f"{where}[{i}]") for i, value in enumerate(values)]
