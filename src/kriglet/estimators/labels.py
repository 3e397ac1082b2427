"""Responses that hold two labels, of which a model predicts the chance of the second."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from kriglet.encoding.two_labels import labels_as_numbers, two_labels
from kriglet.estimators.responses import name_of

# By the name of each such response, the labels that stand for 0 and for 1.
Labels = dict[Any, tuple[str, str]]


def labels_in(y: Any) -> Labels:
    """An ordered categorical states its two labels. Those of plain text go in sorted order."""
    found: Labels = {}
    for name, cells in _text_columns(y).items():
        is_ordered = isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered
        labels = tuple(cells.cat.categories) if is_ordered else two_labels(cells.dropna())
        if labels and len(labels) == 2:
            found[name] = str(labels[0]), str(labels[1])
    return found


def as_numbers(y: Any, labels: Labels) -> Any:
    """The responses, with 0 and 1 in place of any labels."""
    if not labels:
        return y
    columns = _columns(y)
    if len(columns) == 1 and len(labels) == 1:  # a lone response need not have its name
        ((name, cells),) = columns.items()
        return _coded(cells, *labels.values()).rename(name)
    return pd.DataFrame(
        {
            name: _coded(own, labels[name]) if name in labels else own
            for name, own in columns.items()
        }
    )


def _coded(cells: pd.Series, labels: tuple[str, str]) -> pd.Series:
    numbers = labels_as_numbers(cells, labels)
    if len(others := np.flatnonzero(np.isnan(numbers) & cells.notna())):
        raise ValueError(
            f"y holds '{cells.iloc[others[0]]}' at position {others[0]}, "
            f"but the model's labels are {labels[0]!r} and {labels[1]!r}"
        )
    return pd.Series(numbers, cells.index)


def _text_columns(y: Any) -> dict[Any, pd.Series]:
    def is_text(cells: pd.Series) -> bool:
        is_coded = isinstance(cells.dtype, pd.CategoricalDtype)
        return types.infer_dtype(cells.cat.categories if is_coded else cells) == "string"

    return {name: cells for name, cells in _columns(y).items() if is_text(cells)}


def _columns(y: Any) -> dict[Any, pd.Series]:
    """By the names that `read_responses` gives them. What is no table has no columns."""
    y = y.to_pandas() if hasattr(y, "to_pandas") else y
    if isinstance(y, pd.Series | pd.Categorical):
        return {name_of(y): pd.Series(y)}
    if not isinstance(y, pd.DataFrame):
        if (cells := np.asarray(y)).ndim not in (1, 2):
            return {}
        y = pd.DataFrame(cells).add_prefix("y")
    return {str(name) if y.shape[1] > 1 else None: cells for name, cells in y.items()}
