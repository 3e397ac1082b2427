"""A random field over a map."""

from kriglet.gp.kernels.params import Param, around
from kriglet.gp.kernels.stationary import Matern


def field(
    nu: float, amplitude: Param, scale: Param, place: tuple[int, ...], further: int | None
) -> Matern:
    """One `scale` serves the whole `place`. A `further` column, standardised, has its own."""
    if further is None:
        return Matern(nu=nu, amplitude=amplitude, length_scale=scale, columns=place)
    scales = [scale] * len(place) + [around(2.0, 1.5)]
    columns = (*place, further)
    return Matern(nu=nu, amplitude=amplitude, length_scale=scales, columns=columns, ard=True)
