"""The solvers' inner loops, on lower triangles packed row after row.

A neighbourhood is a block whose last row is the one being conditioned on the others.
"""

import numpy as np
from numpy import uintp

from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.compiling import compiled

_REORDER = {"reassoc", "contract"}


@compiled()
def unpack(packed: Floats, first: int, last: int, matrix: Floats) -> None:
    """Write rows `first` to `last` of a lower triangle into `matrix`."""
    at = uintp(0)
    for i in range(uintp(first), uintp(last)):
        for j in range(i + uintp(1)):
            matrix[i, j] = packed[at + j]
        at += i + uintp(1)


@compiled()
def mirror(matrix: Floats) -> None:
    """Copy the lower triangle above the diagonal, in bands that stay in the processor's cache."""
    for first in range(0, len(matrix), 16):
        last = uintp(min(first + 16, len(matrix)))
        for j in range(last):
            for i in range(j if j > first else uintp(first), last):
                matrix[j, i] = matrix[i, j]


@compiled()
def to_single(matrix: Floats, out: Floats) -> None:
    """Round a Cholesky factor, without entries so small that their products would go subnormal."""
    for i in range(uintp(len(matrix))):
        least = 1e-9 * matrix[i, i]
        for j in range(uintp(len(matrix))):
            out[i, j] = matrix[i, j] if abs(matrix[i, j]) > least else 0.0


@compiled()
def pack_weights(matrix: Floats, first: int, last: int, packed: Floats) -> None:
    """Read those rows of a symmetric matrix, counting each entry off the diagonal twice."""
    at = uintp(0)
    for i in range(uintp(first), uintp(last)):
        for j in range(i):
            packed[at + j] = 2 * matrix[i, j]
        packed[at + i] = matrix[i, i]
        at += i + uintp(1)


@compiled(inline="always")
def _row(base: int, i: int) -> uintp:
    return uintp(base + i * (i + 1) // 2)


@compiled(fastmath=_REORDER, error_model="numpy")
def _forward(factor: Floats, base: int, begin: int, end: int, vector: Floats, at: int) -> None:
    """Carry the solution of `L x = vector[at:]` from entry `begin` to `end`, in place."""
    for j in range(begin, end):
        row, total = _row(base, j), 0.0
        for k in range(uintp(j)):
            total += factor[row + k] * vector[uintp(at) + k]
        vector[at + j] = (vector[at + j] - total) / factor[row + uintp(j)]


@compiled(fastmath=_REORDER, error_model="numpy")
def _forward_four(factor: Floats, base: int, i: int) -> None:
    """`_forward` up to entry `i` for rows `i` to `i + 3` at once, which share their loads."""
    a, b, c, d = _row(base, i), _row(base, i + 1), _row(base, i + 2), _row(base, i + 3)
    for column in range(i):
        row, j = _row(base, column), uintp(column)
        sum_a = sum_b = sum_c = sum_d = 0.0
        for k in range(j):
            entry = factor[row + k]
            sum_a += entry * factor[a + k]
            sum_b += entry * factor[b + k]
            sum_c += entry * factor[c + k]
            sum_d += entry * factor[d + k]
        reciprocal = 1 / factor[row + j]
        factor[a + j] = (factor[a + j] - sum_a) * reciprocal
        factor[b + j] = (factor[b + j] - sum_b) * reciprocal
        factor[c + j] = (factor[c + j] - sum_c) * reciprocal
        factor[d + j] = (factor[d + j] - sum_d) * reciprocal


@compiled(fastmath=_REORDER, error_model="numpy")
def _backward(factor: Floats, base: int, size: int, vector: Floats, at: int) -> None:
    """Solve `Lᵀ x = vector[at:]` in place."""
    for j in range(size - 1, -1, -1):
        row = _row(base, j)
        solved = vector[at + j] / factor[row + uintp(j)]
        vector[at + j] = solved
        for k in range(uintp(j)):
            vector[uintp(at) + k] -= solved * factor[row + k]


@compiled(fastmath=_REORDER, error_model="numpy")
def _factorize(packed: Floats, base: int, size: int, noise: Floats, at: int, floor: float) -> float:
    """Cholesky's factor in place. No pivot falls below `floor` times its entry; gives the last."""
    solved, pivot = 0, 0.0
    for i in range(size):
        if i % 4 == 0 and i + 4 <= size:
            _forward_four(packed, base, i)
            solved = i
        elif i % 4 == 0:
            solved = 0
        row = _row(base, i)
        _forward(packed, base, solved, i, packed, base + i * (i + 1) // 2)
        diagonal = packed[row + uintp(i)] * (1 + floor) + noise[at + i]
        pivot = diagonal
        for k in range(uintp(i)):
            pivot -= packed[row + k] * packed[row + k]
        pivot = max(pivot, floor * diagonal, 1e-300)
        packed[row + uintp(i)] = np.sqrt(pivot)
    return pivot


@compiled(fastmath=_REORDER, error_model="numpy")
def condition(
    packed: Floats, sizes: Ints, noise: Floats, floor: float, contrast: Floats, variance: Floats
) -> None:
    """Factorise each block in place, and condition its last row on the others.

    `contrast` gets the coefficients that turn a block's values into the last row's residual,
    and `variance` that residual's.
    """
    base = at = 0
    for block in range(len(sizes)):
        size = sizes[block]
        pivot = _factorize(packed, base, size, noise, at, floor)
        last = _row(base, size - 1)
        for k in range(size - 1):
            contrast[at + k] = -packed[last + uintp(k)]
        _backward(packed, base, size - 1, contrast, at)
        contrast[at + size - 1], variance[block] = 1.0, pivot
        base, at = base + size * (size + 1) // 2, at + size


@compiled(fastmath=_REORDER, error_model="numpy")
def pair_weights(factors: Floats, sizes: Ints, contrast: Floats, adjoints: Floats) -> None:
    """Overwrite the factors with the gradient in each pair's covariance.

    With contrast `b`, a block's gradient is `b (C⁻¹ adjoints)ᵀ`, made symmetric.
    `adjoints` ends as the gradient in each row's noise variance.
    """
    base = at = 0
    for block in range(len(sizes)):
        size = sizes[block]
        _forward(factors, base, 0, size - 1, adjoints, at)
        _backward(factors, base, size - 1, adjoints, at)
        adjoints[at + size - 1] = 0.0
        for i in range(size):
            row, own, adjoint = _row(base, i), contrast[at + i], adjoints[at + i]
            for k in range(uintp(i)):
                factors[row + k] = own * adjoints[uintp(at) + k] + adjoint * contrast[uintp(at) + k]
            factors[row + uintp(i)] = own * adjoint
        for i in range(at, at + size):
            adjoints[i] *= contrast[i]
        base, at = base + size * (size + 1) // 2, at + size


@compiled(fastmath=_REORDER)
def combine_rows(
    basis: Floats, weights: Floats, members: Ints, edges: Ints, out: Floats, first: int
) -> None:
    """Write each block's weighted sum of rows of `basis` into `out`, from column `first`."""
    width, start = uintp(basis.shape[1]), uintp(first)
    for block in range(uintp(len(edges) - 1)):
        for k in range(width):
            out[block, start + k] = 0.0
        for i in range(uintp(edges[block]), uintp(edges[block + uintp(1)])):
            weight, row = weights[i], uintp(members[i])
            for k in range(width):
                out[block, start + k] += weight * basis[row, k]


@compiled()
def smallest(values: Floats, places: Ints, least: Floats) -> None:
    """Fill each row of `least` with that row's smallest values, in order, and note their places."""
    last, one = uintp(least.shape[1] - 1), uintp(1)
    for row in range(len(values)):
        own, best, found, bound = values[row], least[row], places[row], np.inf
        for empty in range(len(best)):
            best[empty], found[empty] = np.inf, empty
        for place in range(uintp(len(own))):
            if own[place] < bound:
                rank = last
                while rank and own[place] < best[rank - one]:
                    best[rank], found[rank] = best[rank - one], found[rank - one]
                    rank -= one
                best[rank], found[rank] = own[place], place
                bound = best[last]


@compiled(fastmath=_REORDER, error_model="numpy")
def whiteners(packed: Floats, noise: Floats, floor: float, out: Floats) -> None:
    """Factorise blocks of one size in place, and fill `out` with the factors' inverses."""
    size = out.shape[1]
    for block in range(len(out)):
        base, inverse = block * (size * (size + 1) // 2), out[block]
        _factorize(packed, base, size, noise, block * size, floor)
        for i in range(size):
            row, own = _row(base, i), inverse[i]
            own[:] = 0.0
            for j in range(0, i - 3, 4):
                a, b, c, d = inverse[j], inverse[j + 1], inverse[j + 2], inverse[j + 3]
                at = row + uintp(j)
                p, q = packed[at], packed[at + uintp(1)]
                r, s = packed[at + uintp(2)], packed[at + uintp(3)]
                for k in range(uintp(j + 4)):
                    own[k] -= p * a[k] + q * b[k] + r * c[k] + s * d[k]
            for j in range(i - i % 4, i):
                for k in range(uintp(j + 1)):
                    own[k] -= packed[row + uintp(j)] * inverse[j, k]
            own[i] = 1.0
            own *= 1 / packed[row + uintp(i)]


@compiled()
def pack_sums(squares: Floats, packed: Floats) -> None:
    """The lower triangle of each matrix plus its transpose, with the diagonal counted once."""
    at = uintp(0)
    for square in squares:
        for i in range(uintp(len(square))):
            for j in range(i):
                packed[at + j] = square[i, j] + square[j, i]
            packed[at + i] = square[i, i]
            at += i + uintp(1)
