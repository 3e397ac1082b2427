"""Checks on arguments: counts, and those that hold one value a row."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from kriglet.encoding.frames import as_dense
from kriglet.runtime.arrays import Bools, Floats, Ints
from kriglet.runtime.errors import Argument, RowError
from kriglet.runtime.rows import group_codes


def check_count(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


def check_numbers(name: str, values: Any, rows: int, allow_infinite: bool = False) -> Floats:
    """One number a row; a single number stands for every row."""
    numbers = as_floats(name, values)
    if numbers.ndim and numbers.shape != (rows,):
        raise ValueError(f"{name} has {numbers.size} values, but X has {rows} rows")
    numbers = np.broadcast_to(numbers, rows).copy()
    bad = np.flatnonzero(np.isnan(numbers) if allow_infinite else ~np.isfinite(numbers))
    if len(bad):
        raise ValueError(
            f"{name} contains NaN or infinity: {len(bad)} of {rows} values, "
            f"the first at position {bad[0]}"
        )
    return numbers


def as_floats(name: str, values: Any) -> Floats:
    """A masked value is NaN. A duration is refused, since its unit would be that of its storage."""
    refuse_name(name, values)
    try:
        cells = np.asarray(as_dense(values))
        if cells.dtype.kind not in "mM":
            return np.array(as_dense(values), dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from None
    is_duration = cells.dtype.kind == "m"
    what, first = ("durations", "") if is_duration else ("dates", "subtract a start, and ")
    raise ValueError(
        f"{name} must hold numbers, not {what}; {first}divide by the unit that you want, "
        "such as pandas.Timedelta(days=1)"
    )


def check_groups(groups: Any, rows: int) -> Ints | None:
    if groups is None:
        return None
    refuse_name("groups", groups)
    if np.shape(groups) != (rows,):
        raise ValueError(f"groups has {np.size(groups)} values, but X has {rows} rows")
    return group_codes(groups)


def refuse_name(argument: str, values: Any) -> None:
    if isinstance(values, str):
        raise ValueError(
            f"{argument} takes a column's values, such as table[{values!r}], and not its name"
        )


def check_chance(name: str, value: Any) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must lie strictly between 0 and 1, such as 0.95, not {value!r}")


def refuse_rows(faulty: Bools, values: Floats, *rule: str | Argument) -> None:
    if faulty.any():
        raise RowError(rule, np.flatnonzero(faulty), values[faulty][0])
