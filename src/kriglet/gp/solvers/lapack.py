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
    """Pass each matrix with its leading dimension, and return LAPACK's status."""
    passed: list[Any] = []
    for each in arguments:
        if isinstance(each, np.ndarray):
            assert each.dtype == float and (len(each) == 1 or each.strides[0] == 8)
            passed.append(ctypes.c_void_p(each.ctypes.data))
            if each.ndim == 2:
                passed.append(ctypes.byref(ctypes.c_int(max(each.strides[1] // 8, len(each)))))
        elif isinstance(each, bytes):
            passed.append(each)
        else:
            kind = ctypes.c_int if isinstance(each, int) else ctypes.c_double
            passed.append(ctypes.byref(kind(each)))
    status = ctypes.c_int(0)
    # A routine that reports no status never looks at this last argument.
    _routine(name)(*passed, ctypes.byref(status))
    return status.value


def factorize(matrix: Floats) -> bool:
    """Replace `C` by the `U` of `C = UᵀU`, and say whether there is one."""
    return _call("dpotrf", b"U", len(matrix), matrix) == 0


def invert(upper: Floats, is_threaded: bool) -> None:
    """Replace `U` by the triangle of `C⁻¹`."""
    if is_threaded:
        _call("dpotri", b"U", len(upper), upper)
    else:
        _invert_triangle(upper)
        _call("dlauum", b"U", len(upper), upper)


def _invert_triangle(upper: Floats) -> None:
    """By halves, since on one thread BLAS multiplies faster than it solves."""
    if len(upper) <= _SMALL_TRIANGLE:
        _call("dtrtri", b"U", b"N", len(upper), upper)
        return
    half = len(upper) // 16 * 8
    first, corner, second = upper[:half, :half], upper[:half, half:], upper[half:, half:]
    _invert_triangle(first)
    _invert_triangle(second)
    _call("dtrmm", b"L", b"U", b"N", b"N", *corner.shape, 1.0, first, corner)
    _call("dtrmm", b"R", b"U", b"N", b"N", *corner.shape, -1.0, second, corner)


class PackedFactor:
    """A Cholesky factor in half the memory, in the rectangular layout that still solves quickly."""

    def __init__(self, upper: Floats) -> None:
        self._rows = len(upper)
        self._entries = np.empty(self._rows * (self._rows + 1) // 2)
        _call("dtrttf", b"N", b"U", self._rows, upper, self._entries)

    def inverse(self) -> Floats:
        """The triangle of `C⁻¹`."""
        upper = scratch(self._rows, self._rows).T
        _call("dtfttr", b"N", b"U", self._rows, self._entries, upper)
        invert(upper, is_threaded=False)
        return upper

    def whiten(self, vectors: Floats) -> Floats:
        """Replace each row `v` of `vectors` by `vU⁻¹`."""
        _call("dtfsm", b"N", b"R", b"U", b"N", b"N", *vectors.shape, 1.0, self._entries, vectors)
        return vectors
