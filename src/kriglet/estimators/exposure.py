"""Where each row's exposure comes from: an argument, or a column of the table."""

from typing import Any

import numpy as np

from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.frames import as_frame, find_column
from kriglet.estimators.validation import check_numbers, refuse_rows
from kriglet.runtime.arrays import Floats
from kriglet.runtime.errors import Argument


def exposures(exposure: Any, rows: int) -> Floats:
    values = check_numbers("exposure", exposure, rows)
    refuse_rows(values <= 0, values, Argument("exposure"), " must be positive")
    return values


def exposure_to_learn(X: Any, column: str | int | None, given: Any) -> Any:
    """The estimator's `column` of the table, or else what was `given` beside it."""
    if column is None:
        return given
    if given is not None:
        raise ValueError(f"the exposure is the column {column!r}, so do not pass another")
    if not isinstance(column, str | int | np.integer):
        raise ValueError("the estimator's exposure names a column of X; pass values to fit")
    frame = as_frame(X)[0]
    return frame.iloc[:, find_column(column, list(frame.columns), "exposure")]


def exposures_of_new_rows(
    encoder: TableEncoder, X: Any, given: Any, rows: int, unit: float | None
) -> Floats:
    """In units of the training rows' mean exposure. A `given` one overrides the column."""
    if unit is None:
        if given is not None:
            raise ValueError(
                "this model was fitted without exposure, so it cannot predict with one"
            )
        return np.ones(rows)
    if given is None:
        given = _column_of(encoder, X)
    return exposures(given, rows) / unit


def exposure_column(encoder: TableEncoder, X: Any) -> str | int | None:
    """A fitted model's column in another table: by name if both have names, or else by position."""
    if encoder.exposure and not (encoder.by_name and as_frame(X)[1]):
        return encoder.names.index(encoder.exposure)
    return encoder.exposure or None


def _column_of(encoder: TableEncoder, X: Any) -> Any:
    name, frame = exposure_column(encoder, X), as_frame(X)[0]
    if isinstance(name, int):
        return frame.iloc[:, name]
    if name in frame:
        return frame[name]
    column = f"the column {name!r}, or " if name else ""
    raise ValueError(
        f"this model was fitted with an exposure, so to predict it needs {column}exposure=. "
        "For the rate, pass exposure=1"
    )
