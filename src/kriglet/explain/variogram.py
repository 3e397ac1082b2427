"""How unlike two rows are by the distance between them, in the data and in the model."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from kriglet.gp.inputs.spatial import EARTH_RADIUS_KM, embedded
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Floats, Ints, spread_sample, sum_by
from kriglet.runtime.threads import serial_blas

_MOST_PLACES = 1500
_MOST_MEMBERS = 8
_BINS, _FEWEST_PAIRS = 15, 30


class Variogram(NamedTuple):
    """By bin of pairs: their mean distance, their number, and their two semivariances."""

    distance: Floats
    pairs: Ints
    data: Floats
    model: Floats
    is_latent: bool
    is_spherical: bool


@serial_blas()
def variogram_of(predictor: Predictor) -> Variogram:
    """The semivariance ½ (yᵢ − yⱼ)², and its expectation ½ (Cᵢᵢ + Cⱼⱼ) − Cᵢⱼ, averaged by distance.

    It goes up to the median distance. Further pairs lie at the map's edges, and say little.
    """
    model, axes = predictor.parts[-1], predictor.axes
    members = model.stack.kernel_members[:_MOST_MEMBERS]
    axes.require_map()
    if axes.series is not None:
        raise ValueError("a panel's series each have a process of their own, and so no variogram")
    unique = members[0][1].unique
    places = model.data.matrix[unique.rows][:, axes.coordinates]
    chosen = np.flatnonzero(np.isfinite(places).all(axis=1))
    chosen = chosen[spread_sample(len(chosen), _MOST_PLACES)]
    distances = pdist(embedded(places[chosen], axes.is_spherical))
    if axes.is_spherical:
        distances = 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(distances / EARTH_RADIUS_KM / 2, 1))
    first, second = np.triu_indices(len(chosen), 1)

    expected = np.zeros(len(distances))
    for weight, member in members:
        process = member.process().take(chosen)
        covariance = process.kernel(process.X)
        own = covariance.diagonal() + process.variances
        expected += weight * ((own[first] + own[second]) / 2 - covariance[first, second])
    expected /= sum(weight for weight, _ in members)
    observed = pdist(unique.targets[chosen, None], "sqeuclidean") / 2
    # The EP site of a count or a censored response says less, the larger its variance.
    precisions = 1 / (1 + unique.site_variances[chosen])
    weights = precisions[first] * precisions[second]

    # Bins are narrower at short distances, which decide a prediction.
    edges = np.median(distances) * np.linspace(0, 1, _BINS + 1)[1:] ** 1.5
    edges = np.maximum(edges, np.sort(distances)[:_FEWEST_PAIRS][-1])
    bins = np.searchsorted(edges, distances)
    pairs = np.bincount(bins, minlength=_BINS)[:_BINS]
    filled = np.flatnonzero(pairs)
    distance, data, implied = (
        sum_by(bins, weights * each)[filled] / sum_by(bins, weights)[filled]
        for each in (distances, observed, expected)
    )
    transform = model.likelihood.transform
    is_latent = not (transform.is_linear and model.likelihood.has_noise)
    unit = 1.0 if is_latent else transform.scale**2
    return Variogram(
        distance, pairs[filled], unit * data, unit * implied, is_latent, axes.is_spherical
    )
