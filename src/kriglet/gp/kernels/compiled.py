"""The kernels' inner loops. They share a file because Numba's cache watches only one.

Indices are unsigned, which spares the check for negative ones and lets the loops vectorise.
"""

import math
from typing import Any

import numpy as np
from numpy import uintp

from kriglet.gp.kernels.simd import LANES, absolute, leading, lesser, load, repeat, store
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.compiling import compiled

# Four sums at once keep the processor busy while each waits for its last addition.
STRIDE = 4 * LANES
_REORDER = {"reassoc", "contract", "nnan", "nsz"}
_ROUNDER = 1.5 * 2.0**52
_TAYLOR = tuple(1 / math.factorial(order) for order in range(13))
_SINE = tuple((-1) ** order / math.factorial(2 * order + 1) for order in range(10, -1, -1))


@compiled(forceinline=True)
def _capped_gaps(differences: Any, cap: float, squared: bool) -> Any:
    gaps = lesser(absolute(differences), repeat(cap))
    return gaps * gaps if squared else gaps


@compiled(forceinline=True)
def _four_gaps(own: float, right: Floats, at: int, cap: float, squared: bool) -> Any:
    return (
        _capped_gaps(repeat(own) - load(right, at, LANES), cap, squared),
        _capped_gaps(repeat(own) - load(right, at + LANES, LANES), cap, squared),
        _capped_gaps(repeat(own) - load(right, at + 2 * LANES, LANES), cap, squared),
        _capped_gaps(repeat(own) - load(right, at + 3 * LANES, LANES), cap, squared),
    )


@compiled(forceinline=True)
def _strided(length: int, room: int) -> int:
    """How much of a run to take in strides. The last may overshoot by half, if there is room."""
    return min(length + STRIDE // 2 - 1, room) // STRIDE * STRIDE


@compiled(forceinline=True)
def _products(weights: Floats, slopes: Floats, at: int, end: int) -> Any:
    room = len(weights) - at
    return leading(load(weights, at, room) * load(slopes, at, room), end - at)


@compiled()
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
    """`Σ weight · gap` or `Σ weight · gap²` over columns, by pair; `out` has a spare stride."""
    at, rows = 0, right.shape[1]
    for run in range(len(runs)):
        row, start, length = uintp(runs[run, 0]), runs[run, 1], runs[run, 2]
        strided = _strided(length, rows - start)
        for j in range(0, strided, STRIDE):
            a = b = c = d = repeat(0.0)
            for k in range(len(columns)):
                own, weight = left[uintp(columns[k]), row], repeat(weights[k])
                gaps = _four_gaps(own, right, columns[k] * rows + start + j, caps[k], squared)
                a, b = a + weight * gaps[0], b + weight * gaps[1]
                c, d = c + weight * gaps[2], d + weight * gaps[3]
            store(out, at + j, a)
            store(out, at + j + LANES, b)
            store(out, at + j + 2 * LANES, c)
            store(out, at + j + 3 * LANES, d)
        for j in range(strided, length, LANES):
            total = repeat(0.0)
            for k in range(len(columns)):
                others = load(right, columns[k] * rows + start + j, rows - start - j)
                gap = _capped_gaps(repeat(left[uintp(columns[k]), row]) - others, caps[k], squared)
                total = total + repeat(weights[k]) * gap
            store(out, at + j, total)
        at += length


@compiled()
def contract(
    left: Floats,
    right: Floats,
    runs: Ints,
    columns: Ints,
    caps: Floats,
    squared: bool,
    weights: Floats,
    slopes: Floats,
    out: Floats,
) -> None:
    """Add `weight · slope` times each pair's gap or gap² to the lanes of each column in `out`."""
    at, rows = 0, right.shape[1]
    for run in range(len(runs)):
        row, start, length = uintp(runs[run, 0]), runs[run, 1], runs[run, 2]
        strided, end = _strided(length, min(rows - start, len(weights) - at)), at + length
        for j in range(0, strided, STRIDE):
            a = _products(weights, slopes, at + j, end)
            b = _products(weights, slopes, at + j + LANES, end)
            c = _products(weights, slopes, at + j + 2 * LANES, end)
            d = _products(weights, slopes, at + j + 3 * LANES, end)
            for k in range(len(columns)):
                own = left[uintp(columns[k]), row]
                gaps = _four_gaps(own, right, columns[k] * rows + start + j, caps[k], squared)
                term = a * gaps[0] + b * gaps[1] + c * gaps[2] + d * gaps[3]
                store(out, k * LANES, load(out, k * LANES, LANES) + term)
        for j in range(strided, length, LANES):
            weight = _products(weights, slopes, at + j, end)
            for k in range(len(columns)):
                others = load(right, columns[k] * rows + start + j, rows - start - j)
                gap = _capped_gaps(repeat(left[uintp(columns[k]), row]) - others, caps[k], squared)
                term = weight * gap
                store(out, k * LANES, load(out, k * LANES, LANES) + term)
        at += length


@compiled(fastmath=_REORDER)
def run_products(values: Floats, runs: Ints, vector: Floats, out: Floats) -> None:
    """Each run's values times the entries of `vector` at its rows on the right."""
    at = uintp(0)
    for run in range(len(runs)):
        start, length, total = uintp(runs[run, 1]), uintp(runs[run, 2]), 0.0
        for j in range(length):
            total += values[at + j] * vector[start + j]
        out[run] = total
        at += length


@compiled(fastmath={"contract"})
def cosine_series(X: Floats, scales: Floats, first: Floats, out: Floats) -> None:
    """`scale · cos(k t)` for k from 1, a row for each entry, with t from 0 to π over −2 to 2."""
    for i in range(len(X)):
        angle = math.pi / 4 * min(max(X[i], -2.0), 2.0)
        series = 0.0
        for coefficient in _SINE:
            series = series * angle * angle + coefficient
        first[i] = -angle * series
    for i in range(len(X)):
        previous, current = 1.0, first[i]
        for order in range(out.shape[1]):
            out[i, order] = current * scales[order]
            previous, current = current, 2 * first[i] * current - previous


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
