"""The files of kriglet 0.2.0, converted to today's records. Nothing else knows their format.

Format 2 lays a file out as format 3 does, and differs in its records. A converter below takes
exactly a record's old fields, and what it passes on meets the schema; so one too many or too few is
an error either way.
"""

import re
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
        return decode_builtin(node, decode)

    # Each record was written after those that it refers to.
    for node in manifest["records"]:
        fields = {key: decode(part) for key, part in node.items()}
        records.append(Draft(fields.pop("record"), **fields))
    root = decode(manifest["model"])
    if unused:
        raise DamageError(f"nothing refers to record {min(unused)}")
    return root


def decode_builtin(node: dict[str, Any], decode: Callable[[Any], Any]) -> Any:
    """A value of Python's own that JSON has no form for. Formats 1 and 2 spell those alike."""
    match list(node.items()):
        case [("float", "inf" | "-inf" | "nan" as text)]:
            return float(text)
        case [("range" | "slice" as tag, [_, _, _] as ends)]:
            return (range if tag == "range" else slice)(*decode(ends))
        case [(tag, list(items))] if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](decode(items))
    raise DamageError(f"{node!r:.60} stands for nothing")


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


def _extended(name: str, /, **new_fields: Any) -> Callable[..., Draft]:
    """A record that has gained fields, with the values that old files get."""
    return lambda **old: Draft(name, **old, **new_fields)


def _observations(*, sites: Any, y: Any, **kept: Any) -> Draft:
    return Draft("Observations", **kept, y=y, replicates=sites, weight=np.ones(np.shape(y)))


def _table_encoder(*, left_out: Any, **kept: Any) -> Draft:
    reasons = {name: _left_out(sentence) for name, sentence in dict(left_out).items()}
    return Draft("TableEncoder", **kept, left_out=reasons)


def _left_out(sentence: str) -> Draft:
    """A reason was stored as its words, which began in one of these ways or named free text."""
    causes = {
        "blank": "blank",
        "a numbering": "numbering",
        "an identifier:": "identifier",
        "numbers or dates": "unknown form",
    }
    cause = next((causes[start] for start in causes if str(sentence).startswith(start)), "text")
    return Draft("LeftOut", cause=cause, cell="")


def _own_kernel(*, kind: str, attributes: Any) -> Draft:
    return Draft("OwnKernel", kind=kind, attributes=dict(attributes))


def _gaussian_process(
    *,
    encoder_: Draft,
    novelty_: Draft,
    responses_: Any,
    guides_: Any,
    axes_: Draft,
    exposure_: float | None,
    response_name_: str | None,
    model_: Draft | None,
    kernel_: Draft | None,
    noise_: float | None,
    tuning_: Draft | None,
    log_likelihood_: float | None,
    **kept: Any,
) -> Draft:
    """Each of several responses was a whole estimator, with an encoder of its own."""
    if bool(responses_) == bool(model_):
        raise DamageError("the estimator needs a model, or one for each response")
    if model_:
        if (at := axes_["series"]) is not None:
            axes_ = _with_series(axes_, len(encoder_["columns"][at]["levels"]))
        _complete(model_, axes_, kernel_, noise_, tuning_, log_likelihood_)
        auxiliary = {name: _auxiliary(name, each) for name, each in dict(guides_).items()}
        own: dict[str, Any] = {
            "encoder": encoder_,
            "novelty": novelty_,
            "model": model_,
            "exposure": exposure_,
        }
        own["auxiliary_correlation"] = np.eye(len(auxiliary))
        by_name: dict[Any, Draft] = {
            response_name_: Draft(
                "Output", **own, weight=None, auxiliary=auxiliary, has_calendar=False
            )
        }
    else:
        by_name = {name: _output_of(each) for name, each in dict(responses_).items()}
    outputs = Draft(
        "Outputs",
        by_name=by_name,
        domain=_domain(list(by_name.values())),
        dropped={},
        correlation=np.eye(len(by_name)),
    )
    return Draft(
        "GaussianProcess", **kept, exposure=None, outputs_=outputs, labels_={}, not_missing=None
    )


def _linear(name: str) -> Callable[..., Draft]:
    """It knew neither its response's name nor, unless it kept them, how many rows it had."""

    def convert(**kept: Any) -> Draft:
        rows = kept["polynomial_"]["n_rows"] if "polynomial_" in kept else None
        rows = rows or len(kept["grid_"]["points"]) or None
        return Draft(
            name,
            **kept,
            labels_={},
            not_missing=None,
            response_name_=None,
            n_samples_fit_=rows,
            weight_=None,
        )

    return convert


def _auxiliary(column: str, estimator: Draft) -> Draft:
    """Its input was always a prediction."""
    name, output = column.removesuffix(" (predicted)"), _output_of(estimator)
    return Draft("Auxiliary", name=name, output=output, uses_measured=False, predicted_share=1.0)


def _output_of(estimator: Draft) -> Draft:
    (output,) = estimator["outputs_"]["by_name"].values()
    return output


def _domain(outputs: list[Draft]) -> Draft:
    """That of the most measured response, with any columns that only another found a use for."""
    fullest, *_ = outputs = sorted(outputs, key=lambda each: -len(each["model"]["data"]["y"]))
    encoder, matrix = fullest["encoder"], fullest["model"]["data"]["matrix"]
    for output in outputs[1:]:
        own = zip(output["encoder"]["columns"], output["model"]["data"]["matrix"].T, strict=True)
        for column, values in own:
            if (left_out := dict(encoder["left_out"])).pop(column["name"], None):
                changes = {"columns": [*encoder["columns"], column], "left_out": left_out}
                encoder = Draft("TableEncoder", **encoder.fields | changes)
                matrix = np.column_stack([matrix, np.resize(values, len(matrix))])
    model = fullest["model"].fields.get("chance", fullest["model"])
    return Draft("Domain", encoder=encoder, axes=model["axes"], matrix=matrix)


def _complete(
    model: Draft, axes: Draft, kernel: Any, noise_sd: Any, tuning: Any, log_likelihood: Any
) -> None:
    """Give a model, or both its parts, what the estimator held for it."""
    for part in [model["chance"], model["size"]] if model.name == "TwoPart" else [model]:
        stack = part["regimes"][0]["stack"]
        member = next(each for each in stack["members"] if each.name != "TreeMember")
        if stack["is_mixture"] and len(stack["members"]) > 1 and part is model:
            centered = {"kernel": kernel, "noise_sds": np.array([noise_sd], dtype=float)}
            member = Draft(member.name, **member.fields | centered)
        shown = {"kernel": kernel, "noise_sd": noise_sd, "tuning": tuning}
        part.fields["axes"] = axes
        part.fields["hyperparameters"] = Draft(
            "Hyperparameters", member=member, **shown, recorded_log_likelihood=log_likelihood
        )


def _model(*, holdout: Draft, stack: Draft, beyond: Any, strays: Draft, **kept: Any) -> Draft:
    unscored = dict.fromkeys(("reach", "rmse", "correlation"), 0.0)
    first = Draft("Regime", scheme=holdout, stack=_stack(**stack.fields), growth=None, **unscored)
    imputer = _pooled_imputer(kept["data"]["matrix"], stack["filler"])
    parts = {"regimes": [first, *beyond], "outliers": strays, "imputer": imputer}
    return Draft("Model", **kept, **parts, lifts_mean=True)


def _stack(*, filler: Draft, **kept: Any) -> Draft:
    return Draft("Stack", **kept)


def _pooled_imputer(matrix: np.ndarray, filler: Draft) -> Draft:
    """Blanks were imputed from the whole table, whatever its time or place."""
    axes = _axes(time=None, series=None, coordinates=(), is_spherical=False)
    blanks = {"learned": filler["flagged"], "blank_codes": np.full(matrix.shape[1:], np.nan)}
    table = {"matrix": matrix, "filler": filler, "axes": axes, "is_dated": False}
    return Draft("Imputer", **table, **blanks, count=12, groups=1)


def _beyond(*, steps: Draft, stack: Draft, extent: float, **kept: Any) -> Draft:
    if steps.name == "RollingOrigin":
        if (at := (axes := steps["axes"])["series"]) is not None:
            axes = _with_series(axes, int(steps["matrix"][:, at].max()) + 1)
        steps = Draft(steps.name, **steps.fields | {"axes": axes}, longest=extent * steps["step"])
    return Draft("Regime", **kept, scheme=steps, stack=_stack(**stack.fields), reach=extent)


def _axes(**kept: Any) -> Draft:
    return Draft("Axes", **kept, depth=None, holidays=None)


def _series(column: int, count: int) -> Draft:
    """A series was a level of one category."""
    return Draft("SeriesIndex", columns=(column,), keys=np.arange(count, dtype=float)[:, None])


def _with_series(axes: Draft, count: int) -> Draft:
    return Draft("Axes", **axes.fields | {"series": _series(axes["series"], count)})


def _panel_member(*, sites: Draft, series: int, **kept: Any) -> Draft:
    index = _series(series, len(kept["levels"]) - 1)
    return Draft("PanelMember", **kept, unique=sites, series=index, by_attributes=None)


def _outliers(*, doubt: float, series: int | None, **kept: Any) -> Draft:
    index = None if series is None else _series(series, len(kept["shares"]) - 1)
    return Draft(
        "Outliers", **kept, series=index, lift_sd=doubt, keeps_mean=True, risk=None, discounted=0
    )


def _unique_rows(*, slack: Any, **kept: Any) -> Draft:
    return Draft("UniqueRows", **kept, site_variances=slack, shocks=np.zeros(len(slack)))


def _occasions(*, names: Any, **kept: Any) -> Draft:
    """The occasion beside a holiday was always a day."""
    names = [re.sub("^the day (?=before |after )", "the time ", name) for name in names]
    return Draft("Occasions", **kept, names=names)


_CONVERTERS: dict[str, Callable[..., Any]] = {
    "GaussianProcess": _gaussian_process,
    **{name: _linear(name) for name in ("LeastSquares", "RidgeNeighbors", "RidgeNeighborsCV")},
    "RidgeNeighborGrid": _extended("RidgeNeighborGrid", weights=None),
    "TableEncoder": _table_encoder,
    "Notation": _extended("Notation", seasonal_zone=""),
    "Occurrence": _extended("Occurrence", sizes_by_event=True),
    "OwnKernel": _own_kernel,
    "Model": _model,
    "Axes": _axes,
    "Holdout": _renamed("LeaveGroupOut"),
    "Beyond": _beyond,
    "Ahead": _renamed("RollingOrigin"),
    "Afield": _renamed("SpatialBlocks"),
    "Measured": _extended("Measured", keeps_mean=True),
    "Occasions": _occasions,
    "Calibration": _renamed(
        "Calibration",
        unevenness="heteroscedastic",
        evidence="sample_size",
        lean="retransformation",
        steady="smoothed_variance",
    ),
    "Unevenness": _renamed("HeteroscedasticScale", locality="nearby"),
    "Locality": _renamed("NearbyErrors"),
    "Strays": _outliers,
    "ProcessMember": _renamed("ProcessMember", sites="unique"),
    "TreeMember": _renamed("TreeMember", sites="unique", boosting="bagging"),
    "Forest": _extended("Forest", depth=8),
    "PanelMember": _panel_member,
    "Common": _extended("Common", effects=()),
    "Observations": _observations,
    "Sites": _unique_rows,
    "NeighborSolver": _renamed("NeighborSolver", cell_rows="expert_rows"),
    "Noise": _renamed("Noise", slopes="terms"),
    "View": _renamed("WarpedInputs", ramps="warps", ground="frame"),
    "Ramp": _renamed("PiecewiseLinear"),
    "Ground": _renamed("SpatialFrame", frame="rotation"),
    "Projection": _renamed("ActiveSubspace", view="warped"),
    "Splittable": _renamed("TreeInputs", view="warped"),
}
