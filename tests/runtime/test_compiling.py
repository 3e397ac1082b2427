import os
import subprocess
import sys

import pytest
from numba import njit

from kriglet.runtime.compiling import compiled

BARE_PROCESS = """
import os, sys
from numba.core.caching import CacheImpl
CacheImpl._locator_classes = []  # as if no folder could be written to
symbols = []
sys.addaudithook(lambda event, details: event == "ctypes.dlsym" and symbols.append(details[1]))

import kriglet
model = kriglet.GaussianProcess(kriglet.kernels.Matern(), tuning="fixed", noise=1e-3)
assert abs(model.fit([[0.0], [1.0], [2.0]], [0.0, 1.0, 4.0]).predict([[1.0]])[0] - 1) < 1e-3
assert symbols and not [name for name in [*symbols, *os.environ] if "mall" in str(name).lower()]
"""


def test_a_model_needs_no_cache_and_leaves_the_allocator_alone():
    environment = {name: value for name, value in os.environ.items() if "MALL" not in name}
    subprocess.run([sys.executable, "-c", BARE_PROCESS], check=True, env=environment)


def test_a_loop_runs_where_no_cache_can_be_written():
    # A function with no source file has nowhere to be cached, like one on a read-only disk.
    scope = {}
    exec("def double(x): return 2 * x", scope)
    with pytest.raises(RuntimeError, match="cannot cache"):
        njit(cache=True)(scope["double"])
    assert compiled()(scope["double"])(4) == 8
