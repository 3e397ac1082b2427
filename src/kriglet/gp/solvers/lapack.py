"""SciPy's BLAS and LAPACK, called directly: in place on parts of a matrix, and on any thread.

Its Python wrappers copy such parts, and most hold the interpreter's lock. Matrices are in
Fortran's order, and triangles are upper.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from scipy.linalg import cython_blas

from kriglet.runtime.arrays import Floats
from kriglet.runtime.buffers import scratch

_SMALL_TRIANGLE = 80


@cache
def _routine(name: str) -> Any:
    library = "cython_blas" if name in cython_blas.__pyx_capi__ else "cython_lapack"
    return ctypes.CFUNCTYPE(None)(get_cython_function_address(f"scipy.linalg.{library}", name))


def _call(name: str, *arguments: Any) -> int:
    """Call the routine for the arrays' precision, and return LAPACK's status."""
    passed: list[Any] = []
    dtype = next(each.dtype for each in arguments if isinstance(each, np.ndarray))
    prefix, real = ("d", ctypes.c_double) if dtype == np.float64 else ("s", ctypes.c_float)
    for each in arguments:
        if isinstance(each, np.ndarray):
            assert each.dtype == dtype and (len(each) == 1 or each.strides[0] == each.itemsize)
            passed.append(ctypes.c_void_p(each.ctypes.data))
            if each.ndim == 2:
                leading = max(each.strides[1] // each.itemsize, len(each))
                passed.append(ctypes.byref(ctypes.c_int(leading)))
        elif isinstance(each, bytes):
            passed.append(each)
        else:
            kind = ctypes.c_int if isinstance(each, int) else real
            passed.append(ctypes.byref(kind(each)))
    status = ctypes.c_int(0)
    # A routine that reports no status never looks at this last argument.
    _routine(prefix + name)(*passed, ctypes.byref(status))
    return status.value


def factorize(matrix: Floats) -> bool:
    """Replace `C` by the `U` of `C = UᵀU`, and say whether there is one."""
    return _call("potrf", b"U", len(matrix), matrix) == 0


def invert(upper: Floats, is_threaded: bool) -> None:
    """Replace `U` by the triangle of `C⁻¹`."""
    if is_threaded:
        _call("potri", b"U", len(upper), upper)
    else:
        invert_triangle(upper)
        _call("lauum", b"U", len(upper), upper)


def invert_triangle(upper: Floats) -> None:
    """Replace `U` by `U⁻¹`, by halves: on one thread, BLAS multiplies faster than it solves."""
    if len(upper) <= _SMALL_TRIANGLE:
        _call("trtri", b"U", b"N", len(upper), upper)
        return
    half = len(upper) // 16 * 8
    first, corner, second = upper[:half, :half], upper[:half, half:], upper[half:, half:]
    invert_triangle(first)
    invert_triangle(second)
    _call("trmm", b"L", b"U", b"N", b"N", *corner.shape, 1.0, first, corner)
    _call("trmm", b"R", b"U", b"N", b"N", *corner.shape, -1.0, second, corner)


def add_outer(upper: Floats, weight: float, vectors: Floats) -> None:
    """Add `weight · VVᵀ` to a triangle."""
    _call("syrk", b"U", b"N", *vectors.shape, weight, vectors, 1.0, upper)


def multiply(upper: Floats, vectors: Floats) -> Floats:
    """Replace `V` by `UV`."""
    _call("trmm", b"L", b"U", b"N", b"N", *vectors.shape, 1.0, upper, vectors)
    return vectors


class PackedFactor:
    """A Cholesky factor in half the memory, in the rectangular layout that still solves quickly."""

    def __init__(self, upper: Floats) -> None:
        self._rows = len(upper)
        self._entries = np.empty(self._rows * (self._rows + 1) // 2)
        _call("trttf", b"N", b"U", self._rows, upper, self._entries)

    def last_root(self, first: int) -> Floats:
        """The corner of `U⁻¹` from row `first` on, whose rows' products are that of `C⁻¹`."""
        upper = scratch(self._rows, self._rows).T
        upper[first:, first:] = 0
        _call("tfttr", b"N", b"U", self._rows, self._entries, upper)
        invert_triangle(upper[first:, first:])
        return upper[first:, first:]

    def whiten(self, vectors: Floats) -> Floats:
        """Replace `V` by `U⁻ᵀV`."""
        _call("tfsm", b"N", b"L", b"U", b"T", b"N", *vectors.shape, 1.0, self._entries, vectors)
        return vectors
