"""Checks on a Gaussian process's responses, and on what the user says of each."""

from typing import Any

import numpy as np
import pandas as pd

from kriglet.default.response import measured
from kriglet.default.task import Options
from kriglet.estimators.validation import check_numbers
from kriglet.gp.likelihoods.observations import Observations, censor
from kriglet.runtime.arrays import Bools, Floats


class RowError(ValueError):
    """Some rows break a rule. Its `args` are the rule, their positions and the first's value."""

    def __str__(self) -> str:
        return self.worded()

    def worded(self, lines: Any = None) -> str:
        """The message, naming a row by position or, given each one's line in a file, by that."""
        rule, (first, *others), value = self.args
        where = f"at position {first}" if lines is None else f"on line {lines[first]}"
        more = f", and {len(others):,} more" if others else ""
        return f"{rule}, but it is {value:.15g} {where}{more}"


def censored(y: Floats, censoring: Any) -> tuple[Floats, Floats]:
    """The responses held within their limits, and each one's censored side."""
    if censoring is None:
        return y, np.zeros(len(y))
    if isinstance(censoring, np.ndarray | pd.DataFrame) and np.shape(censoring)[1:] == (2,):
        table = np.asarray(censoring, dtype=float)
        censoring = tuple(np.where(np.isnan(table), [-np.inf, np.inf], table).T)
    if not isinstance(censoring, tuple | list) or len(censoring) != 2:
        raise ValueError("censoring must be a pair (low, high), with None for an open side")
    if any(np.ndim(limit) and len(limit) != len(y) for limit in censoring):
        raise ValueError(
            f"censoring needs a limit for each of the {len(y)} rows. To follow rows through cross "
            "validation, pass the limits as two columns: "
            'params={"censoring": np.column_stack([low, high])}'
        )
    low, high = (
        check_numbers("censoring", end if limit is None else limit, len(y), allow_infinite=True)
        for limit, end in zip(censoring, (-np.inf, np.inf), strict=True)
    )
    return censor(y, low, high)


def known_errors(noise_sd: Any, rows: int) -> Floats:
    sds = check_numbers("noise_sd", noise_sd, rows)
    _refuse(sds < 0, sds, "noise_sd must not be negative")
    return sds


def exposures(exposure: Any, rows: int) -> Floats:
    values = check_numbers("exposure", exposure, rows)
    _refuse(values <= 0, values, "exposure must be positive")
    return values


def check(data: Observations, options: Options) -> None:
    """Refuse responses that cannot be what the user says they are."""
    y, kind = data.y, options.response
    if data.side.all():
        raise ValueError("censoring leaves no response between its limits")
    _check_combination(data, options)
    low, high = measured(data, options).bounds
    stated = f"bounds={options.bounds}" if options.bounds else f"response={kind!r}"
    _refuse((y < low) | (y > high), y, f"with {stated}, y must lie between {low:g} and {high:g}")
    if kind == "count":
        _refuse(y != np.round(y), y, "a count must be a whole number")
    if kind == "binary":
        _refuse(~np.isin(y, (0, 1)), y, "a binary response must be 0 or 1, or Yes or No")
    if options.target_transform == "log":
        _refuse(y <= 0, y, "a log transform needs a positive response")
    if options.is_noise_free:
        first = np.unique(data.replicates, return_index=True)[1][data.replicates]
        differs = (y != y[first]) & (data.known_sd == 0) & (data.side == 0)
        _refuse(differs, y, "with noise=0, rows with the same inputs must have the same response")


def _check_combination(data: Observations, options: Options) -> None:
    kind = options.response
    if kind in ("count", "binary") and (data.known_sd.any() or options.is_noise_free):
        name = "noise_sd" if data.known_sd.any() else "noise=0"
        raise ValueError(f"{name} describes a measurement, not response={kind!r}")
    if options.has_exposure and kind == "amount" and not data.y.any():
        raise ValueError("an amount that grows with exposure needs at least one positive response")
    if options.bounds and kind == "binary":
        raise ValueError("a binary response takes no bounds")
    if options.has_exposure and (options.bounds or kind == "proportion"):
        raise ValueError(
            "a response that grows with exposure cannot have bounds or be a proportion"
        )


def _refuse(faulty: Bools, values: Floats, rule: str) -> None:
    if faulty.any():
        raise RowError(rule, np.flatnonzero(faulty), values[faulty][0])
