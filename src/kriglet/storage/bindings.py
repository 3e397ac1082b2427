"""How a record's fields are taken from a Python object, and how the object is built from them."""

import dataclasses
import inspect
from collections.abc import Collection, Iterator
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

import numpy as np

from kriglet.runtime.caching import Cached
from kriglet.storage.fields import DamageError

Fields = dict[str, Any]


class Binding:
    """Each field is the attribute, and the constructor's argument, of the same name.

    `path` leads from the `package` to the class, which is not imported until it is needed.
    `renamed` gives the attribute for a field where they differ. A class that has changed its shape
    gets a subclass with its own `take` and `build`.
    """

    package = "kriglet"

    def __init__(self, path: str, /, **renamed: str) -> None:
        self._path, self._renamed = path, renamed
        self._field_of = {attribute: field for field, attribute in renamed.items()}

    @cached_property
    def kind(self) -> type:
        return resolve_name(":".join(f"{self.package}.{self._path}".rsplit(".", 1)))

    def holds(self, value: Any) -> bool:
        # A class of another name need not be imported to be ruled out.
        return self._path.endswith(type(value).__name__) and type(value) is self.kind

    def arguments(self) -> set[str]:
        """The fields that the constructor takes."""
        return {self._field_of.get(name, name) for name in inspect.signature(self.kind).parameters}

    def take(self, value: Any, names: Collection[str]) -> Fields:
        """All that the object holds, whether or not it is among the record's `names`."""
        state = Cached.__getstate__(value)
        return {self._field_of.get(name, name): part for name, part in state.items()}

    def build(self, fields: Fields) -> Any:
        return self.kind(**self._attributes(fields))

    def _attributes(self, fields: Fields) -> Fields:
        return {self._renamed.get(name, name): part for name, part in fields.items()}


class Estimator(Binding):
    """Its arguments, what it has learned, and the `requests` for metadata that the user has set."""

    _DERIVED = "feature_names_in_", "_metadata_request"

    def take(self, value: Any, names: Collection[str]) -> Fields:
        held = super().take(value, names)
        usual = set(_requests(self.kind()))
        requests = [each for each in _requests(value) if each not in usual]
        kept = {name: part for name, part in held.items() if name not in self._DERIVED}
        return kept | {"requests": requests}

    def build(self, fields: Fields) -> Any:
        from sklearn import config_context

        model, attributes = self.kind(), self._attributes(fields)
        with config_context(enable_metadata_routing=True):
            for method, name, alias in attributes.pop("requests"):
                getattr(model, f"set_{method}_request")(**{name: alias})
        vars(model).update(attributes)
        if "n_features_in_" in attributes and model.encoder_.by_name:
            names = model.encoder_.names[: model.n_features_in_]
            model.feature_names_in_ = np.array(names, dtype=object)
        return model


class Splitter(Binding):
    """One of scikit-learn's, by its constructor's arguments alone."""

    package = "sklearn.model_selection"

    def take(self, value: Any, names: Collection[str]) -> Fields:
        # A repeated splitter keeps the arguments that it passes on in `cvargs`.
        held = vars(value) | getattr(value, "cvargs", {})
        return {name: held[name] for name in names}


class Twister(Binding):
    """A `RandomState`, by the state of its Mersenne Twister."""

    package = "numpy.random"

    def take(self, value: Any, names: Collection[str]) -> Fields:
        state = value.get_state(legacy=False)
        return state["state"] | {"has_gauss": state["has_gauss"], "gauss": state["gauss"]}

    def build(self, fields: Fields) -> Any:
        generator = np.random.RandomState()
        state: Any = "MT19937", *(fields[name] for name in ("key", "pos", "has_gauss", "gauss"))
        generator.set_state(state)
        return generator


class OwnKernel(Binding):
    """A user's class, by its name and attributes. It is rebuilt without a call to `__init__`."""

    def __init__(self) -> None:
        super().__init__("gp.kernels.base.Kernel")

    def holds(self, value: Any) -> bool:
        return not type(value).__module__.startswith("kriglet.") and isinstance(value, self.kind)

    def take(self, value: Any, names: Collection[str]) -> Fields:
        return {"kind": type(value).__name__, "attributes": value.__getstate__() or {}}

    def build(self, fields: Fields) -> Any:
        kind, attributes = fields["kind"], fields["attributes"]
        kernel = object.__new__(kind)
        if hasattr(kernel, "__setstate__"):
            kernel.__setstate__(attributes)
            return kernel
        is_generated = "__init__" not in vars(kind) or "__dataclass_fields__" in vars(kind)
        for field in dataclasses.fields(kind) if is_generated else ():
            if field.init and field.name not in attributes:
                raise DamageError(f"its {kind.__name__} lacks the class's field {field.name!r}")
        vars(kernel).update(attributes)
        return kernel


def _requests(model: Any) -> Iterator[tuple[str, str, Any]]:
    routing = model.get_metadata_routing()
    for method in ("fit", "predict", "score"):
        for name, alias in sorted(getattr(routing, method).requests.items()):
            yield method, name, alias
