"""Factors as the user states them: by a range each, or by a table of candidates."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from kriglet.design.space.factors import Category, Factor, Number, numbers_in
from kriglet.encoding.reader import which_row

_FORMS = '(low, high), (low, high, step), (low, high, "log") or a list of values'
_NUMBERING = re.compile(r"(^|[\W_])(id|index|row|run|no|nr|unnamed: 0)$", re.IGNORECASE)


def factor_from_range(name: str, stated: Any) -> Factor:
    """A tuple is an interval. A list, a `range` or a single value gives the values themselves."""
    if isinstance(stated, range) and len(stated) > 1:
        low, high = sorted((stated[0], stated[-1]))
        return Number(name, low, high, step=abs(stated.step))
    if isinstance(stated, tuple) and len(stated) > 1 and all(map(_is_number, stated[:2])):
        return _interval(name, *stated)
    is_single = isinstance(stated, str) or not isinstance(stated, Iterable)
    values = [stated] if is_single else list(stated)
    if isinstance(stated, set | frozenset):
        values.sort(key=str)
    if not values or not all(map(np.isscalar, values)):
        raise ValueError(f"the range of {name!r} must be {_FORMS}, not {stated!r}")
    if not all(map(_is_number, values)):
        return Category(name, tuple(dict.fromkeys(values)))
    if not np.isfinite(values).all():
        raise ValueError(f"the values of {name!r} must be finite")
    return Number.among(name, np.array(values, dtype=float))


def factors_from_table(candidates: pd.DataFrame, names: Sequence[str]) -> list[Factor]:
    """A factor for each named column, unless it only labels rows that the others tell apart."""
    labels = [name for name in names if _is_label(candidates[name])]
    others = [name for name in names if name not in labels]
    if labels and others and not _are_needed(candidates, labels, others):
        names = others
    return [_from_column(candidates[name]) for name in names]


def _interval(name: str, low: float, high: float, *rest: Any) -> Number:
    if not (math.isfinite(high - low) and low <= high):
        raise ValueError(
            f"the range of {name!r} must run from a finite number up to another, "
            f"not from {low:g} to {high:g}"
        )
    if low == high:
        return Number.among(name, np.array([low], dtype=float))
    match rest:
        case ():
            return Number(name, low, high)
        case ("log",) if low > 0:
            return Number(name, low, high, is_log=True)
        case ("log",):
            raise ValueError(f"the logarithmic range of {name!r} must start above 0")
        case (step,) if _is_number(step) and 1e-12 * (high - low) < step <= (high - low) * 1.000001:
            last = low + step * math.floor((high - low) / step + 1e-9)
            return Number(name, low, float(f"{last:.15g}"), step=float(step))
        case (step,) if _is_number(step):
            raise ValueError(f"the step of {name!r} must be above 0, and fit within its range")
    raise ValueError(f"the range of {name!r} must be {_FORMS}, not {(low, high, *rest)!r}")


def _from_column(cells: pd.Series) -> Factor:
    name: Any = cells.name
    if not _holds_numbers(cells):
        return Category(name, tuple(cells.unique()))
    values = numbers_in(cells)
    if np.isnan(values).any():
        place = which_row(cells.index, int(np.isnan(values).argmax()))
        raise ValueError(f"the candidate {place} has no {name!r}; fill it in, or leave the row out")
    return Number.among(name, values)


def _is_label(cells: pd.Series) -> bool:
    if _holds_numbers(cells) and not _NUMBERING.search(str(cells.name)):
        return False
    return cells.is_unique


def _are_needed(candidates: pd.DataFrame, labels: Collection[str], others: list[str]) -> bool:
    """Whether some candidates differ in nothing but a name, as two suppliers' reagents do."""
    has_name = not all(_NUMBERING.search(str(label)) for label in labels)
    return has_name and bool(candidates.duplicated(others).any())


def _holds_numbers(cells: pd.Series) -> bool:
    return pd.api.types.infer_dtype(cells) in ("integer", "floating", "mixed-integer-float")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
