"""Work on a Dask cluster. Dask is an extra, so it is imported only where it is used."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend

_CONNECT_SECONDS = 10


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Inside the block, run folds, starts, draws and blocks of predictions on a Dask cluster.

    Parameters
    ----------
    address : str or None
        The scheduler, such as `"tcp://127.0.0.1:8786"`. With None the work stays here.
    """
    if address is None:
        yield
        return
    with _connect(address) as client, parallel_config(backend="dask", client=client):
        yield


def send_once(shared: Any) -> Any:
    """A reference to `shared` in joblib's jobs, so that a Dask worker receives it only once.

    On any other backend this is `shared` itself. So it is on a cluster of one thread, whose jobs
    joblib runs here.
    """
    client = getattr(get_active_backend()[0], "client", None)
    if client is None or effective_n_jobs(None) == 1:
        return shared
    import cloudpickle

    return _submit(client, cloudpickle.dumps(shared))


def is_dask_frame(table: Any) -> bool:
    return hasattr(type(table), "map_partitions")


def lazy_columns(
    frame: Any, function: Callable[[Any], Any], names: Sequence[str], responses: Sequence[str]
) -> Any:
    """Dask series with the partitions and index of `frame`: one, or a tuple for several `names`.

    `function` returns as many arrays for a partition. It is copied now, with the model it is bound
    to, and enters the graph once. With several `responses`, each series becomes a frame of them.
    """
    import cloudpickle
    import dask

    shared = dask.delayed(pickle.loads)(cloudpickle.dumps(function))
    columns = {name: [f"{name} {each}" for each in responses] or [name] for name in names}
    meta = {column: "float64" for each in columns.values() for column in each}
    table = frame.map_partitions(_columns_of_partition, shared, list(meta), meta=meta)
    parts = [
        table[own].rename(columns=dict(zip(own, responses, strict=True)))
        if responses
        else table[name]
        for name, own in columns.items()
    ]
    return parts[0] if len(names) == 1 else tuple(parts)


def _columns_of_partition(
    partition: pd.DataFrame, function: Callable[[Any], Any], names: Sequence[str]
) -> pd.DataFrame:
    values = function(partition) if len(partition) else None
    values = np.column_stack(values) if isinstance(values, tuple) else values
    return pd.DataFrame(values, index=partition.index, columns=list(names), dtype=float)


@lru_cache(maxsize=1)  # a stream of calls with one model leaves it on the workers
def _submit(client: Any, pickled: bytes) -> Any:
    """A task's result, which the scheduler can make again. Scattered data dies with its worker."""
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        return client.submit(pickle.loads, pickled)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            "a scheduler needs Dask: install kriglet with its dask extra, "
            'by pip install ".[dask]" in a clone'
        ) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise ConnectionError(f"no Dask scheduler answers at {address}") from None
    except (ValueError, RuntimeError) as error:
        raise ValueError(f"{address!r} is not a scheduler address: {error}") from None
