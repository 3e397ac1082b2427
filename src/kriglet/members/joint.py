"""Several rows at once: their covariance, and joint draws."""

from collections.abc import Iterator

import numpy as np

from kriglet.distributions import student
from kriglet.distributions.predictive import TAIL_LIMIT, Predictive
from kriglet.members.model import Model
from kriglet.runtime.arrays import Floats
from kriglet.runtime.threads import serial_blas


@serial_blas()
def covariance(model: Model, matrix: Floats, marginal: Predictive, function: Predictive) -> Floats:
    """The covariance in the user's units: the latent correlations, with the marginals' sds."""
    offsets = marginal.locations - (marginal.locations @ marginal.weights)[:, None]
    total = (offsets * marginal.weights) @ offsets.T
    components = zip(
        marginal.weights,
        marginal.scales.T,
        _correlations(model, matrix, marginal, function),
        strict=True,
    )
    for weight, scales, correlation in components:
        total += weight * np.outer(scales, scales) * correlation
    return _unit_diagonal(total) * np.outer(marginal.sd, marginal.sd)


@serial_blas()
def draw(
    model: Model,
    matrix: Floats,
    marginal: Predictive,
    function: Predictive,
    count: int,
    rng: np.random.Generator,
) -> Floats:
    """A column a draw: pick a component, then join its marginals by a Gaussian copula."""
    picks = rng.choice(len(marginal.weights), count, p=marginal.weights)
    latent = np.empty((len(matrix), count))
    for component, correlation in enumerate(_correlations(model, matrix, marginal, function)):
        chosen = np.flatnonzero(picks == component)
        if not len(chosen):
            continue
        variances, axes = np.linalg.eigh(correlation)
        z = (axes * np.sqrt(np.maximum(variances, 0))) @ rng.standard_normal(
            (len(matrix), len(chosen))
        )
        z = student.quantile(student.cdf(z, np.inf), marginal.dof)
        if not marginal.transform.is_linear:
            z = np.clip(z, -TAIL_LIMIT, TAIL_LIMIT)
        latent[:, chosen] = marginal.locations[:, [component]] + marginal.scales[:, [component]] * z
    return marginal.transform.inverse(latent)


def _correlations(
    model: Model, matrix: Floats, marginal: Predictive, function: Predictive
) -> Iterator[Floats]:
    """Each component's correlations: the function's, diluted by whatever noise `marginal` has."""
    shares = np.minimum(function.scales / marginal.scales, 1).T
    for share, shared in zip(shares, _function_covariances(model, matrix), strict=True):
        correlation = _unit_diagonal(shared) * np.outer(share, share)
        np.fill_diagonal(correlation, 1.0)
        yield correlation


def _function_covariances(model: Model, matrix: Floats) -> Iterator[Floats]:
    if model.calibration is None:
        yield from (member.covariance(matrix) for member in model.conditioned())
        return
    total, means = np.zeros((len(matrix), len(matrix))), []
    for weight, member in zip(model.weights, model.conditioned(), strict=True):
        total += weight * member.covariance(matrix)
        means.append(member.predict(matrix).mean)
    offsets = np.array(means) - model.weights @ means
    yield total + (offsets.T * model.weights) @ offsets


def _unit_diagonal(covariance: Floats) -> Floats:
    sds = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    return np.clip(covariance / np.outer(sds, sds), -1, 1)
