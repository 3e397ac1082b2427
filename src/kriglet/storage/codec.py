"""A model as JSON and a list of arrays, and back. `docs/model-files.md` defines the encoding."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from kriglet.gp.kernels import Kernel
from kriglet.storage.classes import CLASSES

_USERS = "user:"
_NAMES = {kind: name for name, kind in CLASSES.items()}
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}


class UnknownClassError(Exception):
    """The file names a class that is neither kriglet's nor handed over by the caller."""


class Encoder:
    """Walks a model. An object or array that it meets twice is stored once."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        # Each entry holds on to its value, so that the id cannot pass to another one.
        self._seen: dict[int, tuple[Any, dict[str, int]]] = {}
        self._objects = 0

    def encode(self, value: Any, where: str) -> Any:
        """`value` as JSON. `where` is its path from the model, for the message if it has none."""
        if id(value) in self._seen:
            return self._seen[id(value)][1]
        kind = type(value)
        if value is None or kind in (bool, int, str):
            return value
        if kind is float:
            return value if math.isfinite(value) else {"float": str(value)}
        if kind is list:
            return self._each(value, where)
        if kind in _COLLECTIONS.values():
            items = value if kind is tuple else sorted(value, key=repr)
            return {kind.__name__: self._each(items, where)}
        if kind is dict:
            return {"dict": [self._each(pair, where) for pair in value.items()]}
        if kind in (range, slice):
            return {kind.__name__: self._each([value.start, value.stop, value.step], where)}
        if isinstance(value, np.generic):
            return {"scalar": self.encode(np.asarray(value), where)}
        if isinstance(value, np.ndarray | pd.Index | pd.Series):
            return self._array(np.asarray(value), where)
        if kind is np.random.RandomState:
            return {"random_state": self.encode(value.get_state(), where)}
        if isinstance(value, type) and value in _NAMES:
            return {"class": _NAMES[value]}
        return self._object(value, where)

    def _each(self, items: Iterable[Any], where: str) -> list[Any]:
        return [self.encode(item, f"{where}[{i}]") for i, item in enumerate(items)]

    def _array(self, array: np.ndarray, where: str) -> dict[str, Any]:
        if array.dtype.hasobject:
            return {"items": self._each(array.flat, where), "shape": list(array.shape)}
        node = {"array": len(self.arrays)}
        self.arrays.append(array)
        self._seen[id(array)] = array, node
        return node

    def _object(self, value: Any, where: str) -> dict[str, Any]:
        kind = type(value)
        if kind not in _NAMES and not isinstance(value, Kernel):
            raise TypeError(f"a model file cannot hold {where}, a {kind.__qualname__}")
        number, self._objects = self._objects, self._objects + 1
        self._seen[id(value)] = value, {"same_as": number}
        state = value.__getstate__() or {}
        return {
            "object": _NAMES.get(kind, _USERS + kind.__name__),
            "id": number,
            "state": {name: self.encode(part, f"{where}.{name}") for name, part in state.items()},
        }


class Decoder:
    """Rebuilds what `Encoder` wrote, from the listed classes only and without calling them."""

    def __init__(self, read_array: Callable[[int], np.ndarray], kernels: Iterable[type]) -> None:
        self._read_array = read_array
        self._classes = CLASSES | {_USERS + kind.__name__: kind for kind in kernels}
        self._arrays: dict[int, np.ndarray] = {}
        self._objects: dict[int, Any] = {}

    def decode(self, node: Any) -> Any:
        match node:
            case None | bool() | int() | float() | str():
                return node
            case list():
                return [self.decode(item) for item in node]
            case {"float": str(text)}:
                return float(text)
            case {"dict": list(pairs)}:
                return dict(self.decode(pairs))
            case {"range": list(ends)}:
                return range(*self.decode(ends))
            case {"slice": list(ends)}:
                return slice(*self.decode(ends))
            case {"scalar": array}:
                return self.decode(array)[()]
            case {"array": int(number)}:
                if number not in self._arrays:
                    self._arrays[number] = self._read_array(number)
                return self._arrays[number]
            case {"items": list(items), "shape": list(shape)}:
                return np.fromiter(self.decode(items), dtype=object).reshape(shape)
            case {"random_state": state}:
                generator = np.random.RandomState()
                generator.set_state(self.decode(state))
                return generator
            case {"class": str(name)}:
                return self._class(name)
            case {"object": str(name), "id": int(number), "state": dict(state)}:
                return self._object(name, number, state)
            case {"same_as": int(number)}:
                return self._objects[number]
        ((tag, items),) = node.items()
        return _COLLECTIONS[tag](self.decode(items))

    def _object(self, name: str, number: int, state: dict[str, Any]) -> Any:
        value = self._objects[number] = object.__new__(self._class(name))
        attributes = {key: self.decode(part) for key, part in state.items()}
        if hasattr(value, "__setstate__"):
            value.__setstate__(attributes)
        else:
            vars(value).update(attributes)
        return value

    def _class(self, name: str) -> Any:
        if name in self._classes:
            return self._classes[name]
        if name.startswith(_USERS):
            own = name.removeprefix(_USERS)
            raise UnknownClassError(
                f"uses a kernel that is not kriglet's; open it with load(path, kernels=[{own}])"
            )
        raise UnknownClassError(
            f"holds a {name!r}, which this version does not know; it may be from a newer kriglet"
        )
