"""The figures that stand beside each row of a table."""

from typing import Any

import numpy as np
import pandas as pd

from kriglet.app.predicting.request import Request
from kriglet.app.tables.per_row import check_exposure, check_new_weight, check_noise
from kriglet.runtime.arrays import Floats

# An sd warrants two digits at most. The rest keep sums and differences of predictions sound.
_DIGITS = 5
_SIMILAR_ROWS = 5


def result_names(model: Any, request: Request) -> list[str]:
    """Those of the columns that `results` gives."""
    models = by_prefix(model).items()
    return [prefix + name for prefix, own in models for name in _names(own, request)]


def _names(model: Any, request: Request) -> list[str]:
    return [
        *("prediction", "sd", "lower", "upper"),
        *(f"q{level:.15g}" for level in request.quantiles),
        *(f"p_above_{value:.15g}" for value in request.thresholds),
        *([] if request.above is None else ["chance_above"]),
        *(_component_names(model) if request.components else ()),
        *(_explanation_names(model) if request.explain else ()),
        "unfamiliar",
        *(["unfamiliar_reason"] if request.reasons else []),
    ]


def by_prefix(model: Any) -> dict[str, Any]:
    """Each response's model, under what the names of its columns start with."""
    return {f"{name}_": own for name, own in model.responses_.items()} or {"": model}


def inputs_and_options(
    model: Any, values: pd.DataFrame, request: Request
) -> tuple[pd.DataFrame, dict[str, Floats]]:
    """The arguments with which the model predicts these rows."""
    known = {"noise_sd": check_noise(values[request.noise])} if request.noise else {}
    if request.exposure:
        known["exposure"] = check_exposure(values[request.exposure])
    if request.weight:
        known["sample_weight"] = check_new_weight(values[request.weight])
    if model.encoder_.by_name:
        return values, known
    # A model fitted on an array counts the columns, those that it left out too.
    return values.reindex(columns=list(model.encoder_.names)), known


def results(model: Any, job: tuple[pd.DataFrame, Request]) -> pd.DataFrame:
    """A column for each of the request's names, and a last one of why rows are unfamiliar."""
    values, request = job
    inputs, known = inputs_and_options(model, values, request)
    found = [_of_response(own, inputs, known, request) for own in by_prefix(model).values()]
    columns = [column for own, _ in found for column in own]
    reasons = first_reasons([reasons for _, reasons in found])
    return pd.DataFrame(dict(enumerate([*columns, reasons])), values.index)


def first_reasons(by_response: list[np.ndarray]) -> np.ndarray:
    """Why each row is unfamiliar, to the first response that finds it so."""
    return np.select([each != "" for each in by_response], by_response, "")


def _of_response(
    model: Any, inputs: pd.DataFrame, known: dict[str, Floats], request: Request
) -> tuple[list[Any], np.ndarray]:
    predictive = model.predict_distribution(inputs, **known)
    sd, (lower, upper) = predictive.sd, predictive.interval(request.level)
    amounts = [predictive.mean, sd, lower, upper, *map(predictive.quantile, request.quantiles)]
    # Heavy tails may have no finite sd, and a rare event's interval no width.
    spread = np.fmin(sd, np.where(upper > lower, upper - lower, np.nan))
    limits = [*request.thresholds, *([] if request.above is None else [request.above])]
    chances = [np.clip(1 - predictive.cdf(value), 0, 1) for value in limits]
    marks, reasons = model.unfamiliar(inputs, return_reason=True)
    columns = [
        *(rounded(amount, spread) for amount in amounts),
        *(rounded(chance, 1 - chance) for chance in chances),
        *(_components(model, inputs, known, spread) if request.components else ()),
        *(_explanation(model, inputs, known, spread) if request.explain else ()),
        pd.array(np.where(marks, "yes", "no"), dtype="string[pyarrow]"),
        *([pd.array(reasons, dtype="string[pyarrow]")] if request.reasons else []),
    ]
    return columns, reasons


def rounded(values: Floats, scale: Floats, like: Floats | None = None) -> Floats:
    """To the leading digits of `scale`, or of `like`, by default the value, if that is smaller."""
    own = np.abs(values if like is None else like)
    with np.errstate(all="ignore"):
        size = np.fmax(np.fmin(scale, own), 1e-10 * own)
        places = _DIGITS - 1 - np.floor(np.log10(size))
    places = np.nan_to_num(places, posinf=0, neginf=0).astype(int)
    return np.array(list(map(round, values.tolist(), places.tolist()))) + 0.0  # never −0


def _component_names(model: Any) -> list[str]:
    return [name.replace(" ", "_") for name in model.component_names_]


def _components(
    model: Any, inputs: pd.DataFrame, known: dict[str, Floats], spread: Floats
) -> list[Floats]:
    parts = model.components(inputs, known.get("exposure")).to_numpy()
    return [rounded(part, spread, like=parts.sum(axis=1)) for part in parts.T]


def _similar_count(model: Any) -> int:
    return min(_SIMILAR_ROWS, model.n_samples_fit_)


def _explanation_names(model: Any) -> list[str]:
    ranks = range(1, _similar_count(model) + 1)
    return [
        "baseline",
        *(f"from_{name}" for name in model.encoder_.in_use),
        *(f"similar_{rank}{part}" for rank in ranks for part in ("", "_response")),
    ]


def _explanation(
    model: Any, inputs: pd.DataFrame, known: dict[str, Floats], spread: Floats
) -> list[Any]:
    """Contributions keep the prediction's decimals, and similar rows count from 1."""
    parts = model.explain(inputs, known.get("exposure")).to_numpy()
    used = [1 + model.encoder_.names.index(name) for name in model.encoder_.in_use]
    columns = [rounded(part, spread, like=parts.sum(axis=1)) for part in parts.T[[0, *used]]]
    positions, responses = model.similar(inputs, _similar_count(model), return_responses=True)
    for position, response in zip(positions.T, responses.T, strict=True):
        columns += [position + 1, response]
    return columns
