"""A Gaussian process's arguments, checked and put in the trainer's terms."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from kriglet.default import effort
from kriglet.default.axes import find_axes, is_auto
from kriglet.default.calendar import check_holidays
from kriglet.default.response import KINDS
from kriglet.default.task import Options
from kriglet.distributions.predictive import Bounds
from kriglet.encoding.encoder import TableEncoder
from kriglet.gp.kernels import Kernel
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.methods import METHODS, TuningPlan
from kriglet.model.axes import Axes
from kriglet.model.holdout import Holdout
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.rows import shuffled_folds, splits

Arguments = dict[str, Any]

_CHOICES = {
    "response": KINDS,
    "mean": ("constant", "zero"),
    "tuning": METHODS,
    "solver": ("auto", "exact", "neighbors"),
    "target_transform": ("auto", "log", "none"),
    "outliers": ("auto", "keep", "drop"),
}


def check(arguments: Arguments) -> None:
    for name, allowed in _CHOICES.items():
        if arguments[name] not in allowed:
            raise ValueError(
                f"{name} must be one of {', '.join(map(repr, allowed))}, not {arguments[name]!r}"
            )
    if not isinstance(arguments["kernel"], Kernel | None):
        raise ValueError(f"kernel must come from kriglet.kernels, not {type(arguments['kernel'])}")
    check_count("n_draws", arguments["n_draws"], 50)
    for name in ("n_starts", "n_neighbors"):
        if arguments[name] is not None:
            check_count(name, arguments[name], 1)
    if is_plain(arguments) and arguments["outliers"] == "drop":
        raise ValueError('outliers="drop" needs the default model; a plain one keeps every row')


def check_count(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


def is_plain(arguments: Arguments) -> bool:
    has_noise_level = arguments["noise"] is not None and not _is_noise_free(arguments)
    is_textbook = arguments["mean"] == "zero" or arguments["tuning"] == "fixed"
    return arguments["kernel"] is not None or has_noise_level or is_textbook


def options(arguments: Arguments, has_exposure: bool) -> Options:
    return Options(
        response=arguments["response"],
        bounds=_bounds(arguments["bounds"]),
        target_transform=arguments["target_transform"],
        outliers=arguments["outliers"],
        solver=arguments["solver"],
        n_neighbors=arguments["n_neighbors"],
        holidays=arguments["holidays"],
        is_noise_free=_is_noise_free(arguments) and not is_plain(arguments),
        has_exposure=has_exposure,
        copies_count=arguments["tuning"] == "fixed" or getattr(arguments["noise"], "fixed", False),
    )


def named_inputs(arguments: Arguments) -> tuple[list[Any], list[Any]]:
    """The columns that are to be categories, and the others that must be kept."""

    def named(argument: str) -> list[Any]:
        given = arguments[argument]
        return [] if given is None else list(given) if np.ndim(given) else [given]

    def axis(argument: str) -> list[Any]:
        return [each for each in named(argument) if not is_auto(each)]

    return named("categorical") + axis("series"), axis("time") + axis("coordinates")


def axes(arguments: Arguments, encoder: TableEncoder, matrix: Floats) -> Axes:
    """A plain model or a simulator has only those that the user names."""
    given = [arguments[name] for name in ("time", "series", "coordinates")]
    if is_plain(arguments) or _is_noise_free(arguments):
        given = [None if is_auto(each) else each for each in given]
    found = find_axes(encoder, matrix, *given)
    if arguments["holidays"] is not None:
        if is_plain(arguments) or found.time is None or encoder.columns[found.time].kind != "date":
            raise ValueError("holidays need the default model, and a time that holds dates")
        check_holidays(arguments["holidays"])
    return found


def plan(arguments: Arguments, data: Observations, holdout: Holdout, groups: Any) -> TuningPlan:
    seed = int(np.random.default_rng(arguments["random_state"]).integers(2**32))
    has_folds = arguments["tuning"] == "cv"
    return TuningPlan(
        method=arguments["tuning"],
        starts=arguments["n_starts"] or effort.starts(len(data), is_plain(arguments)),
        draws=arguments["n_draws"],
        folds=_folds(arguments["cv"], data, holdout, groups, seed) if has_folds else (),
        tolerance=effort.tolerance(len(data), is_plain(arguments)),
        seed=seed,
    )


def _is_noise_free(arguments: Arguments) -> bool:
    return isinstance(arguments["noise"], Real) and arguments["noise"] == 0


def _bounds(given: Any) -> Bounds | None:
    if given is None:
        return None
    try:
        low, high = given
        low, high = float(-np.inf if low is None else low), float(np.inf if high is None else high)
    except (TypeError, ValueError):
        raise ValueError("bounds must be a pair (low, high), with None for an open side") from None
    if not low < high:
        raise ValueError(f"bounds must be (low, high) with low below high, not {given}")
    return low, high


def _folds(cv: Any, data: Observations, holdout: Holdout, groups: Any, seed: int) -> list[Ints]:
    if cv is None:
        folds = shuffled_folds(holdout.labels, effort.FOLDS, np.random.default_rng(seed))
        return [test for _, test in splits(folds)]
    pairs = list(check_cv(cv).split(data.matrix, data.y, groups))
    if any(len(train) + len(test) != len(data) for train, test in pairs):
        raise ValueError("cv must fit each fold on all the other rows, as KFold and GroupKFold do")
    return [test for _, test in pairs]
