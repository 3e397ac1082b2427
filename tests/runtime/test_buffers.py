import numpy as np

from kriglet.runtime.buffers import scratch


def test_memory_is_used_again_only_once_every_view_is_gone():
    first = scratch(300, 100)
    address, view = first.ctypes.data, first.T[5:]
    del first
    second = scratch(300, 100)
    assert not np.shares_memory(second, view)
    del view
    assert scratch(29_000).ctypes.data == address
