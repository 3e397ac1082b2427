"""The files of kriglet 0.2.0, converted to today's records. Nothing else knows their format.

Format 2 lays a file out as format 3 does, and differs in its records. A converter below takes
exactly a record's old fields, and what it passes on meets the schema; so one too many or too few is
an error either way.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from kriglet.storage.fields import DamageError
from kriglet.storage.records import Draft, check_keys

_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset, "dict": dict}


def parse(manifest: dict[str, Any], arrays: Callable[[int], np.ndarray]) -> Any:
    """The estimator as drafts of format 2's records, from a file's JSON and its arrays."""
    check_keys(manifest, {"format", "kriglet", "model", "records"}, "the file")
    records: list[Draft] = []
    unused = set(range(len(manifest["records"])))

    def decode(node: Any) -> Any:
        if isinstance(node, list):
            return [decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        match list(node.items()):
            case [("ref", int(number))] if 0 <= number < len(records):
                unused.discard(number)
                return records[number]
            case [("array", int(number))]:
                return arrays(number)
            case [("scalar", int(number))]:
                return arrays(number)[()]
            case [("objects", [list(shape), list(items)])]:
                return np.fromiter(decode(items), dtype=object).reshape(shape)
            case [("float", "inf" | "-inf" | "nan" as text)]:
                return float(text)
            case [("range" | "slice" as tag, [_, _, _] as ends)]:
                return (range if tag == "range" else slice)(*decode(ends))
            case [(tag, list(items))] if tag in _COLLECTIONS:
                return _COLLECTIONS[tag](decode(items))
        raise DamageError(f"{node!r:.60} stands for nothing")

    # Each record was written after those that it refers to.
    for node in manifest["records"]:
        fields = {key: decode(part) for key, part in node.items()}
        records.append(Draft(fields.pop("record"), **fields))
    root = decode(manifest["model"])
    if unused:
        raise DamageError(f"nothing refers to record {min(unused)}")
    return root


def convert(root: Any) -> Any:
    """Drafts of today's records, from those of format 2. What was shared stays shared."""
    converted: dict[int, Any] = {}

    def visit(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(visit, value))
        if isinstance(value, dict):
            return {key: visit(part) for key, part in value.items()}
        if not isinstance(value, Draft):
            return value
        if id(value) not in converted:
            converter = _CONVERTERS.get(value.name) or _renamed(value.name)
            converted[id(value)] = converter(**visit(value.fields))
        return converted[id(value)]

    return visit(root)


def _renamed(name: str, /, **new_names: str) -> Callable[..., Draft]:
    """A record whose fields keep their meaning. `new_names` gives the new name for an old one."""
    return lambda **old: Draft(name, **{new_names.get(key, key): old[key] for key in old})


def _table_encoder(*, left_out: Any, **kept: Any) -> Draft:
    return Draft("TableEncoder", **kept, left_out=dict(left_out))


def _own_kernel(*, kind: str, attributes: Any) -> Draft:
    return Draft("OwnKernel", kind=kind, attributes=dict(attributes))


def _gaussian_process(*, responses_: Any, guides_: Any, **kept: Any) -> Draft:
    return Draft("GaussianProcess", **kept, responses_=dict(responses_), guides_=dict(guides_))


_CONVERTERS: dict[str, Callable[..., Any]] = {
    "GaussianProcess": _gaussian_process,
    "TableEncoder": _table_encoder,
    "OwnKernel": _own_kernel,
    "Model": _renamed("Model", strays="outliers"),
    "Calibration": _renamed(
        "Calibration",
        unevenness="heteroscedastic",
        lean="retransformation",
        steady="smoothed_variance",
    ),
    "Unevenness": _renamed("HeteroscedasticScale", locality="nearby"),
    "Locality": _renamed("NearbyErrors"),
    "Strays": _renamed("Outliers", doubt="lift_sd"),
    "ProcessMember": _renamed("ProcessMember", sites="unique"),
    "TreeMember": _renamed("TreeMember", sites="unique"),
    "PanelMember": _renamed("PanelMember", sites="unique"),
    "Observations": _renamed("Observations", sites="replicates"),
    "Sites": _renamed("UniqueRows", slack="site_variances"),
    "NeighborSolver": _renamed("NeighborSolver", cell_rows="expert_rows"),
    "View": _renamed("WarpedInputs", ramps="warps", ground="frame"),
    "Ramp": _renamed("PiecewiseLinear"),
    "Ground": _renamed("SpatialFrame", frame="rotation"),
    "Projection": _renamed("ActiveSubspace", view="warped"),
    "Splittable": _renamed("TreeInputs", view="warped"),
}
