"""Independent jobs, run here or on whatever joblib backend the caller has configured."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.parallel import get_active_backend

from kriglet.runtime import cluster, progress

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


def distribute(
    function: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Sequence[Item],
    description: str,
) -> list[Result]:
    """`function(shared, item)` for each item, in order. `shared` is the large, common part."""
    results = []
    with progress.task(description, len(items)) as advance:
        if len(items) == 1:
            return [function(shared, items[0])]
        sent = cluster.send_once(shared)
        jobs = (delayed(_run)(function, sent, item) for item in items)
        streams = get_active_backend()[0].supports_return_generator
        for result in Parallel(return_as="generator" if streams else "list")(jobs):
            results.append(result)
            advance()
    return results


def _run(function: Callable[[Shared, Item], Result], shared: Shared, item: Item) -> Result:
    # Only the outermost loop is spread: the workers are busy already.
    with parallel_config(backend="sequential"):
        return function(shared, item)
