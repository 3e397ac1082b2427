"""The models of the census study, and their hyperparameters in its notation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import KFold

from kriglet import GaussianProcess, LeastSquares, LogNormal, Param, kernels
from kriglet.app.studies.census.data import LIMITS
from kriglet.runtime.arrays import Floats

KERNELS = ("squared", "absolute", "combined")
OPTIMIZED = ("likelihood", "cv")
SAMPLED = ("prior_sampling", "posterior")
SYMBOLS = {"sigma": "σ", "gamma": "γ", "gamma1": "γ₁", "gamma2": "γ₂", "rho": "ρ"}

# Inputs 1 and 7 are a log count and a number of rooms; the others are shares.
_AS_GIVEN = np.ones(8)
_RESCALED = np.array([10.0, 1, 1, 1, 1, 1, 10, 1])
_STARTS, _DRAWS = 8, 1000


@dataclass(frozen=True)
class Candidate:
    """An estimator, and what each input is divided by before it sees them."""

    estimator: Any
    divisors: Floats


def candidates(folds: int, *, with_censored: bool) -> dict[str, Candidate]:
    """Every row of the study, by its key."""
    vague = Param(100.0, fixed=True)
    linear = kernels.Constant(amplitude=vague) + kernels.Linear(amplitude=vague)
    as_given = {f"least_squares_{degree}": LeastSquares(degree) for degree in (1, 2, 3)} | {
        "linear_fixed": GaussianProcess(linear, noise=1.0, mean="zero", tuning="fixed"),
        "squared_unscaled_likelihood": _process("squared", "likelihood"),
    }
    rescaled = {
        f"{kernel}_{tuning}": _process(
            kernel, tuning, **({"cv": KFold(folds)} if tuning == "cv" else {})
        )
        for kernel in KERNELS
        for tuning in OPTIMIZED + SAMPLED
    }
    if with_censored:
        rescaled["combined_censored"] = _process("combined", "likelihood", censoring=LIMITS)
    return {
        key: Candidate(estimator, divisors)
        for group, divisors in [(as_given, _AS_GIVEN), (rescaled, _RESCALED)]
        for key, estimator in group.items()
    }


def in_study_notation(names: tuple[str, ...], values: Floats) -> dict[str, Floats]:
    """σ, γ and ρ, from values whose last axis runs over the library's `names`."""
    columns = dict(zip(names, values.T, strict=True))
    gammas = [column for name, column in columns.items() if name.endswith("amplitude")]
    (length,) = (column for name, column in columns.items() if name.endswith("length_scale"))
    labels = ["gamma"] if len(gammas) == 1 else ["gamma1", "gamma2"]
    return {"sigma": columns["noise"], **dict(zip(labels, gammas, strict=True)), "rho": 1 / length}


def _process(kernel: str, tuning: str, **settings: Any) -> GaussianProcess:
    def unknown(mu: float = 0.0) -> Param:
        # An optimiser would add the prior to its objective, so only the samplers get it.
        return Param(np.exp(mu), prior=LogNormal(mu, 1.0) if tuning in SAMPLED else None)

    # ℓ = 1/ρ, which has the same prior. exp(−ρ²·L2) is exp(−L2 / 2ℓ²) at ℓ/√2.
    length = unknown()
    absolute = kernels.Exponential(amplitude=unknown(), length_scale=length)
    squared = kernels.SquaredExponential(amplitude=unknown(), length_scale=length * 0.5**0.5)
    varying = {"squared": squared, "absolute": absolute, "combined": absolute + squared}[kernel]
    if tuning != "prior_sampling":
        settings["n_starts"] = _STARTS
    if tuning in SAMPLED:
        settings["n_draws"] = _DRAWS
    return GaussianProcess(
        kernels.Constant(amplitude=Param(100.0, fixed=True)) + varying,
        noise=unknown(-1.0),
        mean="zero",
        tuning=tuning,
        **settings,
    )
