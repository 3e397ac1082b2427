"""Refuse options that contradict each other, or that no chosen model would heed."""

from collections.abc import Collection, Mapping
from itertools import product

import typer

from kriglet.app.models.catalog import RANGES, Settings
from kriglet.app.tables.roles import Roles

_OF_MEASUREMENTS = ("--noise-free", "--noise-column")
# Options that only the Gaussian process heeds.
_OF_THE_PROCESS = (
    *("--noise-free", "--drop-outliers", "--log-target", "--solver"),
    *("--holidays", "--coordinates"),
)
# These describe the table, and so in a comparison they also set how every model is scored.
OF_THE_TABLE = (
    *("--response", "--bounds", "--exposure", "--noise-column", "--censor-low", "--censor-high"),
    *("--time", "--series"),
)
FLAGS_BY_MODEL = {"gp": _OF_THE_PROCESS, "least-squares": ("--degree",)}
_CONFLICTS = (
    (
        ["--response binary"],
        [
            *("--bounds", "--log-target", "--censor-low", "--censor-high", "--drop-outliers"),
            *_OF_MEASUREMENTS,
        ],
        "such a response is only ever yes or no",
    ),
    (["--response count"], _OF_MEASUREMENTS, "a count's scatter follows from its mean"),
    (["--exposure"], ["--bounds", "--response proportion"], "exposure scales a response freely"),
    (["--noise-free"], ["--drop-outliers"], "a model without noise believes every row"),
    (["--noise-free"], ["--weight"], "a weight divides the noise"),
    (["--time none"], ["--series", "--holidays"], "it needs a time"),
)


def refuse(given: Mapping[str, object], reason: str) -> None:
    """Refuse the first flag whose value is true."""
    for flag, value in given.items():
        if value:
            raise typer.BadParameter(reason, param_hint=flag)


def refuse_conflicts(roles: Roles, settings: Settings) -> None:
    given = _given(roles, settings)
    for firsts, seconds, reason in _CONFLICTS:
        for first, second in product(firsts, seconds):
            if {first, second} <= given:
                message = f"it cannot be combined with {first}, since {reason}"
                raise typer.BadParameter(message, param_hint=second)
    least, most = RANGES[settings.response]
    low, high = settings.bounds or (least, most)
    if low < least or high > most:
        message = f"--response {settings.response} needs them between {least:g} and {most:g}"
        raise typer.BadParameter(message, param_hint="--bounds")
    for flag, limit in (("--censor-low", roles.censor_low), ("--censor-high", roles.censor_high)):
        if limit is not None and not low <= limit <= high:
            message = f"the response lies between {low:g} and {high:g}"
            raise typer.BadParameter(message, param_hint=flag)


def refuse_idle(flags: Collection[str], remedy: str, roles: Roles, settings: Settings) -> None:
    """Refuse any of the `flags`, which would have no effect."""
    if idle := _given(roles, settings).intersection(flags):
        raise typer.BadParameter(f"it needs {remedy}", param_hint=min(idle))


def _given(roles: Roles, settings: Settings) -> set[str]:
    flags = {
        "--response": settings.response != "auto",
        f"--response {settings.response}": True,
        "--bounds": settings.bounds is not None,
        "--exposure": roles.exposure is not None,
        "--weight": roles.weight is not None,
        "--noise-free": settings.is_noise_free,
        "--drop-outliers": settings.outliers == "drop",
        "--log-target": settings.transform == "log",
        "--solver": settings.solver != "auto",
        "--noise-column": roles.noise is not None,
        "--censor-low": roles.censor_low is not None,
        "--censor-high": roles.censor_high is not None,
        "--time": roles.time is not None,
        "--time none": "time" in roles.unsought,
        "--series": bool(roles.series),
        "--holidays": settings.holidays is not None,
        "--coordinates": bool(roles.coordinates),
        "--degree": settings.degree != 1,
    }
    return {flag for flag, is_given in flags.items() if is_given}
