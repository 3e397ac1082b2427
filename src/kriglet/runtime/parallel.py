"""Independent jobs, run here or on whatever joblib backend the caller has configured."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed

from kriglet.runtime import progress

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
        jobs = (delayed(function)(shared, item) for item in items)
        for result in Parallel(return_as="generator")(jobs):
            results.append(result)
            advance()
    return results
