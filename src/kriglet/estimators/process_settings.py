"""A Gaussian process's arguments, checked and turned into a solver and a plan."""

from numbers import Integral
from typing import Any

import numpy as np
import psutil
from sklearn.model_selection import check_cv

from kriglet.estimators.validation import check_numbers
from kriglet.gp.kernels import Kernel
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.interface import Solver
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.observations.censoring import censor
from kriglet.observations.dataset import Dataset
from kriglet.runtime.arrays import Floats, Ints
from kriglet.training.tunings import METHODS, Plan

MOST_EXACT_ROWS = 3000
MOST_EXACTLY_CONDITIONED_ROWS = 8000
_MANY_STARTS_ROWS = 1000
_MATRICES_HELD = 5
_CHOICES = {
    "mean": ("constant", "zero"),
    "tuning": METHODS,
    "solver": ("auto", "exact", "neighbors"),
    "target_transform": ("auto", "log", "none"),
    "outliers": ("auto", "keep"),
}


def check(arguments: dict[str, Any]) -> None:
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


def check_count(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


def check_memory(rows: int, work: str, remedy: str) -> None:
    """Refuse at once what needs more memory, for a few square matrices, than the machine has."""
    needed, present = _MATRICES_HELD * 8 * rows**2, psutil.virtual_memory().total
    if needed > present:
        raise ValueError(
            f"{work} for {rows:,} rows needs about {needed / 1e9:,.0f} GB of memory, and this "
            f"machine has {present / 1e9:,.0f} GB; {remedy}"
        )


def censored(y: Floats, censoring: Any) -> tuple[Floats, Floats]:
    if censoring is None:
        return y, np.zeros(len(y))
    if not isinstance(censoring, tuple | list) or len(censoring) != 2:
        raise ValueError("censoring must be a pair (low, high), with None for an open side")
    low, high = (
        check_numbers(
            "censoring", open_end if limit is None else limit, len(y), allow_infinite=True
        )
        for limit, open_end in zip(censoring, (-np.inf, np.inf), strict=True)
    )
    return censor(y, low, high)


def known_errors(noise_sd: Any, rows: int) -> Floats:
    sds = check_numbers("noise_sd", noise_sd, rows)
    if np.any(sds < 0):
        raise ValueError(f"noise_sd must not be negative, but is at position {np.argmax(sds < 0)}")
    return sds


def choose_solver(name: str, neighbors: int | None, data: Dataset) -> Solver:
    distinct = len(np.unique(data.merging_labels()))
    if name == "exact" or (name == "auto" and distinct <= MOST_EXACT_ROWS):
        check_memory(distinct, "The exact solver", 'use solver="neighbors"')
        return ExactSolver()
    if neighbors is None:
        return NeighborSolver(exact_rows=MOST_EXACTLY_CONDITIONED_ROWS if name == "auto" else 0)
    # Tuning holds every neighbourhood's pairs, so only a small table can afford large ones.
    if neighbors >= distinct - 1:
        check_memory(int(distinct**1.5), "Conditioning on every neighbour", 'use solver="exact"')
        return NeighborSolver(neighbors, neighbors)
    return NeighborSolver(neighbors, min(neighbors, NeighborSolver.tuning_neighbors))


def make_plan(arguments: dict[str, Any], data: Dataset, groups: Any, is_plain: bool) -> Plan:
    seed = int(np.random.default_rng(arguments["random_state"]).integers(2**32))
    several = is_plain and len(data) <= _MANY_STARTS_ROWS
    return Plan(
        method=arguments["tuning"],
        starts=arguments["n_starts"] or (5 if several else 1),
        draws=arguments["n_draws"],
        folds=_folds(arguments["cv"], data, groups, seed) if arguments["tuning"] == "cv" else (),
        tolerance=(2e-5 if is_plain else 3e-4) * len(data.y[:4000]),
        seed=seed,
    )


def _folds(cv: Any, data: Dataset, groups: Any, seed: int) -> list[Ints]:
    if cv is None:
        labels = np.random.default_rng(seed).permutation(data.groups.max() + 1)[data.groups] % 10
        return [np.flatnonzero(labels == label) for label in np.unique(labels)]
    splits = list(check_cv(cv).split(data.matrix, data.y, groups))
    if any(len(train) + len(test) != len(data) for train, test in splits):
        raise ValueError("cv must fit each fold on all the other rows, as KFold and GroupKFold do")
    return [test for _, test in splits]
