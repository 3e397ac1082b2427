"""Who gets the cores: BLAS for one large matrix, or our threads for many small pieces."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator, contextmanager
from functools import cache
from itertools import repeat
from typing import TypeVar

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from kriglet.runtime import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADED_BLAS_ROWS = 600
_POOL_NAME = "kriglet"


class _Blas:
    """BLAS limits belong to the process, so concurrent fits share one, set by the first."""

    def __init__(self) -> None:
        self.pools = ThreadpoolController().select(user_api="blas").lib_controllers
        self.cores = min(cpu_count(), 64)
        self.threads = 1  # what was allowed before the first user set the limit
        self.lock = threading.Lock()
        self.users = 0
        self.before: list[int] = []

    def counts(self) -> list[int]:
        return [pool.get_num_threads() for pool in self.pools]

    def allowed(self, counts: list[int]) -> int:
        """threadpoolctl cannot see Apple's Accelerate, so without a pool the variable is read."""
        return min(self.cores, min(counts or [_stated_threads()]) or self.cores)

    def limit(self, counts: Iterable[int]) -> None:
        for pool, count in zip(self.pools, counts, strict=False):
            pool.set_num_threads(count)


_blas = cache(_Blas)


def _stated_threads() -> int:
    stated = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return int(stated) if stated.isdecimal() else 0


class serial_blas(ContextDecorator):
    """Hold BLAS to one thread: NumPy's pool and SciPy's otherwise spin against each other."""

    def __enter__(self) -> None:
        blas = _blas()
        with blas.lock:
            if blas.users == 0:
                blas.before = blas.counts()
                blas.threads = blas.allowed(blas.before)
                blas.limit(repeat(1))
            blas.users += 1

    def __exit__(self, *error: object) -> None:
        blas = _blas()
        with blas.lock:
            blas.users -= 1
            if blas.users == 0:
                blas.limit(blas.before)


@contextmanager
def threaded_blas(rows: int) -> Iterator[bool]:
    """Inside `serial_blas`, give the threads back for a factorisation large enough to gain."""
    blas = _blas()
    on_main_thread = threading.current_thread() is threading.main_thread()
    if rows < _THREADED_BLAS_ROWS or not on_main_thread:
        yield False
        return
    threads, before = thread_count(), blas.counts()
    blas.limit(repeat(threads))
    try:
        yield threads > 1
    finally:
        blas.limit(before)


def thread_count() -> int:
    """As many threads as BLAS may use now, by `OMP_NUM_THREADS` or `threadpool_limits`."""
    blas = _blas()
    with blas.lock:
        return blas.threads if blas.users else blas.allowed(blas.counts())


def map_here(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map_threads` on this thread alone."""
    return [function(item) for item in items]


def map_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply a function that mostly runs compiled code to each item, on all cores."""
    if (
        len(items) < 2
        or thread_count() == 1
        or threading.current_thread().name.startswith(_POOL_NAME)
    ):
        return map_here(function, items)
    pool = ThreadPoolExecutor(thread_count(), _POOL_NAME)
    try:
        results = []
        for result in pool.map(function, items):
            results.append(result)
            progress.pulse()
        return results
    finally:
        # On Ctrl-C, do not work through the queue first.
        pool.shutdown(cancel_futures=True)
