"""Rows to predict, with what was given for each."""

from typing import Any

from kriglet.estimators.exposure import exposures_of_new_rows
from kriglet.estimators.validation import check_numbers, refuse_rows
from kriglet.estimators.weights import weights_of_new_rows
from kriglet.gp.likelihoods.observations import Rows
from kriglet.runtime.arrays import Floats
from kriglet.runtime.errors import Argument


def known_errors(noise_sd: Any, rows: int) -> Floats:
    sds = check_numbers("noise_sd", noise_sd, rows)
    refuse_rows(sds < 0, sds, Argument("noise_sd"), " must not be negative")
    return sds


def new_rows(
    output: Any,
    X: Any,
    matrix: Floats,
    include_noise: bool,
    noise_sd: Any = None,
    exposure: Any = None,
    sample_weight: Any = None,
) -> Rows:
    """In the units of an `output`, full or compact, which has encoded `X` as the `matrix`."""
    is_measurement = include_noise and output.model.parts[-1].likelihood.has_noise
    for name, value in (("noise_sd", noise_sd), ("sample_weight", sample_weight)):
        if value is not None and not is_measurement:
            kind = f"a response of the kind {output.model.kind!r}"
            whose = kind if include_noise else "the function"
            raise ValueError(f"{name} describes a measurement, not {whose}")
    count = len(matrix)
    exposures = exposures_of_new_rows(output.encoder, X, exposure, count, output.exposure)
    weights = weights_of_new_rows(sample_weight, count, output.weight)
    known_sd = None if noise_sd is None else known_errors(noise_sd, count)
    return Rows(matrix, exposures, known_sd, weight=weights)
