"""The files of kriglet 0.1.0, converted to format 2's records. Nothing else knows their format.

Format 1 gives each object as the name of its class then, and its attributes. A converter below
takes exactly those attributes, and what it passes on meets the schema; so one too many or too few
is an error either way.
"""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from kriglet.default.effort import is_frugal
from kriglet.storage.fields import DamageError
from kriglet.storage.format2 import decode_builtin
from kriglet.storage.records import Draft, check_keys

_UNBOUNDED = -np.inf, np.inf


def convert(manifest: dict[str, Any], arrays: Callable[[int], np.ndarray]) -> Any:
    """The draft of the estimator, from a file's JSON and its arrays."""
    check_keys(manifest, {"format", "kriglet", "model"}, "the file")
    objects: dict[int, Any] = {}

    def decode(node: Any) -> Any:
        if isinstance(node, list):
            return [decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        match sorted(node.items()):
            case [("id", int(number)), ("object", str(name)), ("state", dict(state))]:
                objects[number] = _record(name, {key: decode(part) for key, part in state.items()})
                return objects[number]
            case [("same_as", int(number))] if number in objects:
                return objects[number]
            case [("array", int(number))]:
                return arrays(number)
            case [("scalar", array)]:
                return decode(array)[()]
            case [("items", list(items)), ("shape", list(shape))]:
                return np.fromiter(decode(items), dtype=object).reshape(shape)
            case [("random_state", state)]:
                _, key, pos, has_gauss, gauss = decode(state)
                return Draft("RandomState", key=key, pos=pos, has_gauss=has_gauss, gauss=gauss)
            case [("class", str(name))]:
                return name
        return decode_builtin(node, decode)

    return decode(manifest["model"])


def _record(name: str, state: dict[str, Any]) -> Any:
    if name.startswith("user:"):
        return Draft("OwnKernel", kind=name.removeprefix("user:"), attributes=state)
    if name not in _CONVERTERS:
        raise DamageError(f"format 1 has no {name!r}")
    return _CONVERTERS[name](**state)


def _estimator(
    name: str,
    /,
    *,
    feature_names_in_: Any = None,
    units_: dict[str, str] | None = None,
    **kept: Any,
) -> Draft:
    encoder = kept["encoder_"]
    names = list(encoder["names"])
    stated = None if feature_names_in_ is None else feature_names_in_.tolist()
    if (kept["n_features_in_"], stated) != (len(names), names if encoder["by_name"] else None):
        raise DamageError("the estimator's column names are not its encoder's")
    for column in encoder["columns"]:
        column["notation"].fields["unit"] = (units_ or {}).get(column["name"], "")
    return Draft(name, **kept, requests=())


def _gaussian_process(*, kernel: Any, noise: Any, **kept: Any) -> Draft:
    if kernel is None and isinstance(noise, Real) and noise == 0:
        # This now asks for the default model of a simulator.
        unset = dict.fromkeys(("columns", "amplitude", "length_scale"))
        kernel = _record("Matern", unset | {"ard": True, "codes": (), "nu": 2.5})
    added: dict[str, Any] = {
        "response": "auto",
        "bounds": None,
        "exposure_": None,
        "exposure_name_": None,
        "response_name_": None,
        **dict.fromkeys(("time", "series", "coordinates"), "auto"),
        "holidays": None,
        "responses_": {},
        "guides_": {},
        "axes_": Draft("Axes", time=None, series=None, coordinates=(), is_spherical=False),
    }
    return _estimator("GaussianProcess", kernel=kernel, noise=noise, **kept, **added)


def _column(**kept: Any) -> Draft:
    notation = Draft(
        "Notation", decimal="", unit="", typical=0.0, dates="", zone="", first_year=0, missing=()
    )
    return Draft("Column", **kept, notation=notation)


class _Dataset(NamedTuple):
    observations: Draft
    holdout: Draft


def _dataset(*, groups: Any, **kept: Any) -> _Dataset:
    observations = Draft("Observations", **kept, exposure=np.ones(len(kept["y"])))
    return _Dataset(observations, Draft("Holdout", labels=groups))


class _Inputs(NamedTuple):
    """An input map, and the name of the members that it serves."""

    record: Draft
    name: str

    @classmethod
    def of(cls, inputs: Any) -> "_Inputs":
        return inputs if isinstance(inputs, cls) else cls(inputs, "your kernel")


def _view(*, cycles: Any, ranked: bool, **kept: Any) -> _Inputs:
    features = [Draft("Cycle", column=column, period=period, zone="") for column, period in cycles]
    name = "ranks" if ranked else "standardised inputs"
    return _Inputs(Draft("View", **kept, features=features, ground=None), name)


class _Member(NamedTuple):
    record: Draft
    data: _Dataset
    transform: Draft


def _member(*, data: _Dataset, transform: Draft, inputs: Any, **kept: Any) -> _Member:
    record, name = _Inputs.of(inputs)
    if record.name == "View":
        leading = kept["kernel"]["terms"][0]
        if leading.name == "SquaredExponential":
            name = "a perfectly smooth function"
        elif not leading["ard"]:
            name = "all inputs treated alike"
    member = Draft("ProcessMember", **kept, name=name, data=data.observations, inputs=record)
    return _Member(member, data, transform)


def _locality(*, inputs: Any, **kept: Any) -> Draft:
    return Draft("Locality", **kept, inputs=_Inputs.of(inputs).record)


class _Calibration(NamedTuple):
    level: float
    dof: float
    slopes: Any = None
    center: Any = None
    low: Any = None
    high: Any = None

    @classmethod
    def whole(cls, **state: Any) -> "_Calibration":
        check_keys(state, set(cls._fields), "a Calibration")
        return cls(**state)


def _model(
    *,
    members: list[_Member],
    weights: Any,
    filler: Draft,
    calibration: _Calibration | None,
    locality: Draft | None,
    optimism: float,
) -> Draft:
    first, (data, holdout), transform = members[0]
    is_mixture, sites = calibration is None, first["sites"]
    shape = (_Calibration(0.0, np.inf) if calibration is None else calibration)._asdict()
    level, dof, unevenness = shape.pop("level"), shape.pop("dof"), None
    if locality is not None and shape["slopes"].any():
        unevenness = Draft("Unevenness", **shape, locality=locality, includes_function=False)
    return Draft(
        "Model",
        data=data,
        holdout=holdout,
        stack=Draft(
            "Stack",
            members=[member.record for member in members],
            weights=weights,
            filler=filler,
            is_mixture=is_mixture,
            is_frugal=is_frugal(len(members), len(data["y"])),
        ),
        calibration=Draft(
            "Calibration",
            level=level,
            dof=dof,
            unevenness=unevenness,
            optimism=optimism,
            evidence=np.inf,
            lean=0.0,
            steady=None,
            known=sites["known"].mean(),
        ),
        likelihood=Draft(
            "Measured",
            transform=transform,
            bounds=_UNBOUNDED,
            is_whole=False,
            is_rate=False,
            has_floor=not is_mixture,
        ),
        strays=_discarded(np.flatnonzero(sites["of_row"] < 0)),
        shared_noise=None,
        beyond=(),
    )


def _discarded(rows: np.ndarray) -> Draft:
    nothing = dict.fromkeys(("excesses", "widths", "weights", "shares"), np.empty(0))
    return Draft(
        "Strays", rows=rows, chance=0.0, **nothing, doubt=0.0, bounds=_UNBOUNDED, series=None
    )


def _splitter(name: str, *internals: str) -> Callable[..., Draft]:
    """A splitter's attributes are its arguments, and these others."""

    def convert(**state: Any) -> Draft:
        for internal in internals:
            del state[internal]
        return Draft(name, **state)

    return convert


def _repeated_folds(*, cv: str, cvargs: dict[str, Any], **kept: Any) -> Draft:
    return Draft("RepeatedKFold", **kept, **cvargs)


def _same(name: str, /, **added: Any) -> Callable[..., Draft]:
    """A record with the fields that it had then, and these values for any that it has gained."""
    return lambda **kept: Draft(name, **kept, **added)


_UNCHANGED = (
    *("TableEncoder", "BlankFiller", "Design", "NoveltyDetector", "ErrorDistribution"),
    *("Polynomial", "PowerBasis", "RidgeNeighborGrid", "RidgePath"),
    *("SquaredExponential", "Exponential", "Matern", "Periodic", "Sum", "Product"),
    *("Constant", "Linear", "LevelEffects", "Seasons", "Curves", "Param", "Multiple", "LogNormal"),
    *("Transform", "Sites", "Noise", "Slope", "Ramp", "Metric", "ExactSolver"),
    *("Tuning", "Start"),
)

_CONVERTERS: dict[str, Callable[..., Any]] = {
    **{name: _same(name) for name in _UNCHANGED},
    "GaussianProcess": _gaussian_process,
    "LeastSquares": partial(_estimator, "LeastSquares"),
    "RidgeNeighbors": partial(_estimator, "RidgeNeighbors"),
    "RidgeNeighborsCV": partial(_estimator, "RidgeNeighborsCV"),
    "NeighborSolver": _same("NeighborSolver", cell_rows=None),
    "Column": _column,
    "Dataset": _dataset,
    "View": _view,
    "Member": _member,
    "Locality": _locality,
    "Calibration": _Calibration.whole,
    "Model": _model,
    "sklearn.KFold": _splitter("KFold"),
    "sklearn.GroupKFold": _splitter("GroupKFold"),
    "sklearn.RepeatedKFold": _repeated_folds,
    "sklearn.ShuffleSplit": _splitter("ShuffleSplit", "_default_test_size"),
    "sklearn.GroupShuffleSplit": _splitter("GroupShuffleSplit", "_default_test_size"),
    "sklearn.LeaveOneOut": _splitter("LeaveOneOut"),
    "sklearn.LeaveOneGroupOut": _splitter("LeaveOneGroupOut"),
    "sklearn.PredefinedSplit": _splitter("PredefinedSplit", "unique_folds"),
    "sklearn.TimeSeriesSplit": _splitter("TimeSeriesSplit", "shuffle", "random_state"),
}
