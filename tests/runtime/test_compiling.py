import pytest
from numba import njit

from kriglet.runtime.compiling import compiled


def test_a_loop_runs_where_no_cache_can_be_written():
    # A function with no source file has nowhere to be cached, like one on a read-only disk.
    scope = {}
    exec("def double(x): return 2 * x", scope)
    with pytest.raises(RuntimeError, match="cannot cache"):
        njit(cache=True)(scope["double"])
    assert compiled()(scope["double"])(4) == 8
