"""The kernels' inner loops. They share a file because Numba's cache watches only one.

Indices are unsigned, which spares the check for negative ones and lets the loops vectorise.
"""

import math

import numpy as np
from numpy import uintp

from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.compiling import compiled

_REORDER = {"reassoc", "contract", "nnan", "nsz"}
_ROUNDER = 1.5 * 2.0**52
_TAYLOR = tuple(1 / math.factorial(order) for order in range(13))


@compiled(fastmath=_REORDER)
def _gap(first: float, second: float, cap: float, squared: bool) -> float:
    gap = min(abs(first - second), cap)
    return gap * gap if squared else gap


@compiled(fastmath=_REORDER)
def distances(
    left: Floats,
    right: Floats,
    runs: Ints,
    columns: Ints,
    caps: Floats,
    squared: bool,
    weights: Floats,
    out: Floats,
) -> None:
    """Add `Σ weight · gap` or `Σ weight · gap²` over columns to `out`, for every pair."""
    at = uintp(0)
    for run in range(len(runs)):
        row, start, length = uintp(runs[run, 0]), uintp(runs[run, 1]), uintp(runs[run, 2])
        for k in range(len(columns)):
            column, cap, weight = uintp(columns[k]), caps[k], weights[k]
            anchor = left[column, row]
            for j in range(length):
                out[at + j] += weight * _gap(anchor, right[column, start + j], cap, squared)
        at += length


@compiled(fastmath=_REORDER)
def contract(
    left: Floats,
    right: Floats,
    runs: Ints,
    columns: Ints,
    caps: Floats,
    squared: bool,
    weights: Floats,
    out: Floats,
) -> None:
    """Add `Σ weight · gap` or `Σ weight · gap²` over pairs to `out`, for every column."""
    at = uintp(0)
    for run in range(len(runs)):
        row, start, length = uintp(runs[run, 0]), uintp(runs[run, 1]), uintp(runs[run, 2])
        for k in range(len(columns)):
            column, cap, total = uintp(columns[k]), caps[k], 0.0
            anchor = left[column, row]
            for j in range(length):
                total += weights[at + j] * _gap(anchor, right[column, start + j], cap, squared)
            out[k] += total
        at += length


@compiled(inline="always")
def _decay(x: float) -> float:
    """`exp(−x)` for x ≥ 0, without the library call that would stop a loop from vectorising.

    It stops at exp(−200), since products of smaller numbers go subnormal and slow LAPACK down.
    """
    x = -min(x, 200.0)
    rounded = x * 1.4426950408889634 + _ROUNDER
    twos = rounded - _ROUNDER
    rest = x - twos * 6.93147180369123816490e-01 - twos * 1.90821492927058770002e-10
    # Three interleaved parts of the Taylor series, so that no multiplication waits for the last.
    cube, first, second, third = rest * rest * rest, _TAYLOR[12], 0.0, 0.0
    for order in (9, 6, 3, 0):
        first = first * cube + _TAYLOR[order]
        second = second * cube + _TAYLOR[order + 1]
        third = third * cube + _TAYLOR[order + 2]
    series = first + rest * (second + rest * third)
    return series * np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)


@compiled(fastmath={"contract", "nnan"})
def exponential(distance: Floats, rate: float, value: Floats, slope: Floats) -> None:
    """`exp(−rate · distance)` and its derivative in the distance."""
    for i in range(len(distance)):
        decay = _decay(rate * distance[i])
        value[i], slope[i] = decay, -rate * decay


@compiled(fastmath={"contract", "nnan"}, error_model="numpy")
def matern(squared: Floats, twice_nu: int, value: Floats, slope: Floats) -> None:
    """The Matérn correlation for ν = 1/2, 3/2 or 5/2, and its slope in the squared distance."""
    for i in range(len(squared)):
        r = min(math.sqrt(twice_nu * squared[i]), 200.0)
        decay = _decay(r)
        if twice_nu == 5:
            value[i], slope[i] = (1 + r + r * r * (1 / 3)) * decay, -5 / 6 * (1 + r) * decay
        elif twice_nu == 3:
            value[i], slope[i] = (1 + r) * decay, -1.5 * decay
        else:
            value[i], slope[i] = decay, -0.5 * decay / max(r, 1e-100)
