"""A table in blocks of rows, so that the memory for a prediction does not grow with them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from kriglet.distributions.predictive import Predictive
from kriglet.encoding.frames import as_frame, is_plain_array
from kriglet.estimators.validation import check_numbers
from kriglet.runtime.arrays import blocks
from kriglet.runtime.parallel import distribute

_BLOCK_ROWS = 10_000


def in_blocks(ask: Callable[..., Any], X: Any, options: dict[str, Any]) -> Any:
    """`ask(block, **options)` for each block, joined. An option that is an array is cut up too.

    `ask` may go to another process, so it must pickle, as a lambda does not.
    """
    per_row = {
        name: check_numbers(name, value, len(as_frame(X)[0]), allow_infinite=True)
        for name, value in options.items()
        if value is not None and np.ndim(value)
    }
    jobs = [
        (block, options | {name: value[rows] for name, value in per_row.items()})
        for rows, block in table_blocks(X)
    ]
    if len(jobs) == 1:
        return _asked(ask, jobs[0])
    return _joined(distribute(_asked, ask, jobs, "Predicting"))


def table_blocks(X: Any) -> list[tuple[slice, Any]]:
    if isinstance(X, pd.DataFrame) and 0 < len(X) <= _BLOCK_ROWS:
        return [(slice(0, len(X)), X)]
    if is_plain_array(X):
        return [(rows, X[rows]) for rows in blocks(len(X), _BLOCK_ROWS)]
    frame, by_name = as_frame(X)
    dtype = object if frame.dtypes.nunique() > 1 else None  # floats would round long codes
    table = frame.iloc if by_name else frame.to_numpy(dtype)
    return [(rows, table[rows]) for rows in blocks(len(frame), _BLOCK_ROWS)]


def _asked(ask: Callable[..., Any], job: tuple[Any, dict[str, Any]]) -> Any:
    block, options = job
    return ask(block, **options)


def _joined(answers: list[Any]) -> Any:
    if isinstance(answers[0], tuple):
        return tuple(map(np.concatenate, zip(*answers, strict=True)))
    if isinstance(answers[0], pd.DataFrame):
        return pd.concat(answers, ignore_index=True)
    if isinstance(answers[0], Predictive):
        return Predictive.concatenate(answers)
    return np.concatenate(answers)
