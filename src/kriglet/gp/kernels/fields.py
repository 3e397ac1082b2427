"""A random field over a map."""

import numpy as np

from kriglet.gp.kernels.params import LogNormal, Param
from kriglet.gp.kernels.stationary import Matern


def field(
    nu: float, amplitude: Param, scale: Param, place: tuple[int, ...], depth: int | None
) -> Matern:
    """One `scale` serves every column of the `place`. A standardised `depth` has its own."""
    if depth is None:
        return Matern(nu=nu, amplitude=amplitude, length_scale=scale, columns=place)
    scales = [scale] * len(place) + [Param(2.0, prior=LogNormal(np.log(2.0), 1.5))]
    columns = (*place, depth)
    return Matern(nu=nu, amplitude=amplitude, length_scale=scales, columns=columns, ard=True)
