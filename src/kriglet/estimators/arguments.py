"""A Gaussian process's arguments, checked and put in the trainer's terms."""

import warnings
from numbers import Real
from typing import Any

import numpy as np

from kriglet.default import effort
from kriglet.default.task import Options
from kriglet.distributions.predictive import Bounds
from kriglet.distributions.support import KINDS
from kriglet.encoding.axes import Axes
from kriglet.encoding.domain import Domain
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.find_axes import find_axes, is_auto, labeled_domain
from kriglet.encoding.holidays import missing_years
from kriglet.encoding.text.labels import UNNAMED_INDEX
from kriglet.estimators.validation import check_count
from kriglet.gp.kernels import Kernel, Matern
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.methods import METHODS, TuningPlan
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.errors import Argument
from kriglet.runtime.rows import shuffled_folds, splits

# The estimator's arguments, by name.
Settings = dict[str, Any]

DRAWS = 1000
_CHOICES = {
    "response": ("auto", *KINDS),
    "mean": ("constant", "zero"),
    "tuning": METHODS,
    "solver": ("auto", "exact", "neighbors"),
    "target_transform": ("auto", "log", "none"),
    "outliers": ("auto", "keep", "drop"),
}
# Each setting of a tuning method: its default, and the methods that heed it.
_OF_TUNING = {
    "cv": (None, ("cv",)),
    "n_draws": (DRAWS, ("posterior", "prior_sampling")),
    "n_starts": (None, ("likelihood", "cv", "posterior")),
}


def check(settings: Settings) -> None:
    """Refuse what is wrong, or could have no effect, whatever the table."""
    for name, allowed in _CHOICES.items():
        if settings[name] not in allowed:
            raise ValueError(
                f"{name} must be one of {', '.join(map(repr, allowed))}, not {settings[name]!r}"
            )
    if not isinstance(settings["kernel"], Kernel | None):
        raise ValueError(f"kernel must come from kriglet.kernels, not {type(settings['kernel'])}")
    check_count("n_draws", settings["n_draws"], 50)
    for name in ("n_starts", "n_neighbors"):
        if settings[name] is not None:
            check_count(name, settings[name], 1)
    for name, (default, methods) in _OF_TUNING.items():
        is_given = settings[name] is not None and (default is None or settings[name] != default)
        if is_given and settings["tuning"] not in methods:
            wanted = " or ".join(str(Argument("tuning", each)) for each in methods)
            raise ValueError(f"{name} has no effect without {wanted}")
    if settings["holidays"] is not None and _is_plain(settings):
        raise ValueError("holidays need the default model, and cannot join a kernel of yours")
    if settings["outliers"] == "drop" and (_is_plain(settings) or _is_noise_free(settings)):
        raise ValueError(
            'outliers="drop" needs the default model with noise; any other keeps every row'
        )


def options(settings: Settings, has_exposure: bool) -> Options:
    is_plain = _is_plain(settings)
    return Options(
        kernel=(settings["kernel"] or Matern(ard=True)) if is_plain else None,
        noise=settings["noise"] if is_plain else None,
        mean=settings["mean"],
        response=settings["response"],
        bounds=_bounds(settings["bounds"]),
        target_transform=settings["target_transform"],
        outliers=settings["outliers"],
        solver=settings["solver"],
        n_neighbors=settings["n_neighbors"],
        is_noise_free=_is_noise_free(settings) and not is_plain,
        has_exposure=has_exposure,
        copies_count=settings["tuning"] == "fixed" or getattr(settings["noise"], "fixed", False),
    )


def named_inputs(settings: Settings) -> tuple[list[Any], list[Any]]:
    """The columns that are to be categories, and the others that must be kept."""

    def named(argument: str) -> list[Any]:
        given = settings[argument]
        return [] if given is None else list(given) if np.ndim(given) else [given]

    def axis(argument: str) -> list[Any]:
        return [each for each in named(argument) if not is_auto(each)]

    needs_time = is_auto(settings["time"]) and (axis("series") or settings["holidays"])
    time = [UNNAMED_INDEX] if needs_time else axis("time")
    return named("categorical") + axis("series"), time + axis("coordinates")


def axes(settings: Settings, encoder: TableEncoder, matrix: Floats) -> Axes:
    return find_axes(encoder, matrix, **_wanted_axes(settings))


def domain(settings: Settings, encoder: TableEncoder, matrix: Floats, y: Floats) -> Domain:
    """The table with its axes. The response `y` tells the numbers that name series from others."""
    found = labeled_domain(encoder, matrix, y, **_wanted_axes(settings))
    if (place := settings["holidays"]) is not None:
        times, step = matrix[:, found.axes.time], found.axes.step(found.matrix)
        if warning := missing_years(place, times, step):
            warnings.warn(warning, stacklevel=4)
    return found


def _wanted_axes(settings: Settings) -> Settings:
    """A plain model or a simulator has only those that the user names."""
    wanted = {name: settings[name] for name in ("time", "series", "coordinates", "holidays")}
    if _is_plain(settings) or _is_noise_free(settings):
        return {name: None if is_auto(each) else each for name, each in wanted.items()}
    return wanted


def plan(settings: Settings, data: Observations, labels: Ints, groups: Ints | None) -> TuningPlan:
    """Rows that share one of the `labels` share a fold. A splitter is given the user's `groups`."""
    seed = int(np.random.default_rng(settings["random_state"]).integers(2**32))
    has_folds, is_plain = settings["tuning"] == "cv", _is_plain(settings)
    return TuningPlan(
        method=settings["tuning"],
        starts=settings["n_starts"] or effort.starts(len(data), is_plain),
        draws=settings["n_draws"],
        folds=_folds(settings["cv"], data, labels, groups, seed) if has_folds else (),
        tolerance=effort.tolerance(len(data), is_plain),
        tolerance_each=effort.tolerance_each(len(data), is_plain),
        seed=seed,
    )


def _is_plain(settings: Settings) -> bool:
    has_noise_level = settings["noise"] is not None and not _is_noise_free(settings)
    is_textbook = settings["mean"] == "zero" or settings["tuning"] == "fixed"
    return settings["kernel"] is not None or has_noise_level or is_textbook


def _is_noise_free(settings: Settings) -> bool:
    return isinstance(settings["noise"], Real) and settings["noise"] == 0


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


def _folds(cv: Any, data: Observations, labels: Ints, groups: Ints | None, seed: int) -> list[Ints]:
    if cv is None:
        folds = shuffled_folds(labels, effort.FOLDS, np.random.default_rng(seed))
        return [test for _, test in splits(folds)]
    from sklearn.model_selection import check_cv  # predicting does without it

    pairs = list(check_cv(cv).split(data.matrix, data.y, groups))
    if any(len(train) + len(test) != len(data) for train, test in pairs):
        raise ValueError("cv must fit each fold on all the other rows, as KFold and GroupKFold do")
    return [test for _, test in pairs]
