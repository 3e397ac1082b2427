"""Working arrays whose memory is used again.

The system maps fresh pages for each large array, which can cost more than the arithmetic on it.
"""

import math
import weakref
from collections import deque

import numpy as np

from kriglet.runtime.arrays import Floats

_SHELF_BYTES = 2**25
_SMALLEST_POWER = 16
# Idle blocks, by the power of two of their size. A full shelf drops its oldest.
_SHELVES: dict[int, deque[memoryview]] = {
    power: deque(maxlen=_SHELF_BYTES >> power)
    for power in range(_SMALLEST_POWER, _SHELF_BYTES.bit_length() - 1)
}
# Blocks in use, each with the weak reference that says when it is free, and its shelf.
_Loans = dict[int, tuple[object, deque[memoryview], memoryview]]
_LENT: _Loans = {}


def aligned(size: int) -> Floats:
    """Like `np.empty`, starting on a cache line, which the widest stores must not straddle."""
    padded = np.empty(size + 7)
    return padded[-padded.ctypes.data // 8 % 8 :][:size]


def scratch(*shape: int) -> Floats:
    """Like `np.empty`. The memory goes back on a shelf once the array and its views are gone."""
    size = math.prod(shape)
    power = (8 * size - 1).bit_length()
    if power not in _SHELVES:
        return np.empty(shape)
    try:
        block = _SHELVES[power].pop()
    except IndexError:
        block = aligned(2**power // 8).data
    # Views keep this array alive, and not only the block, because the block is no array.
    array = np.frombuffer(block, count=size)
    watcher = weakref.ref(array, _put_back)
    _LENT[id(watcher)] = watcher, _SHELVES[power], block
    return array.reshape(shape)


def _put_back(watcher: object, lent: _Loans = _LENT) -> None:
    # `lent` is bound here because arrays may outlive the module, at the interpreter's exit.
    _, shelf, block = lent.pop(id(watcher))
    shelf.append(block)
