"""The holidays of a country or a region."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.errors import Argument, ArgumentError

# Every row as long as this holds the same holidays.
_LONGEST_STEP = 300


def holiday_days(place: str, first: float, last: float, observed: bool) -> dict[str, Ints]:
    """Each holiday's days since 1970, in the years from the `first` day's to the `last`'s.

    With `observed`, a day off in place of one that falls on a weekend is a holiday of its own.
    """
    return _days_in(place, _years(first, last), observed)


@lru_cache(maxsize=16)
def _days_in(place: str, years: range, observed: bool) -> dict[str, Ints]:
    with warnings.catch_warnings(action="ignore"):  # `missing_years` speaks for those that matter
        named = _calendar(place, years, observed)
    dates = defaultdict(list)
    for date in sorted(named):
        for name in named.get_list(date):
            dates[name].append(date)
    return {name: np.array(each, "datetime64[D]").astype(np.intp) for name, each in dates.items()}


def missing_years(place: str, times: Floats, step: float) -> str | None:
    """A warning, if some years of the table have no holidays, or not all. It is an error if all."""
    if step > _LONGEST_STEP:
        raise ArgumentError(Argument("holidays"), " can have no effect on yearly rows")
    years = _years(np.nanmin(times), np.nanmax(times))
    with warnings.catch_warnings(record=True, action="always") as said:
        named = _calendar(place, years, True)
    known = f"are known from {named.start_year} to {named.end_year}"
    held = f"the table runs from {years[0]} to {years[-1]}"
    if not named:
        raise ArgumentError(Argument("holidays"), f" of {place!r} {known}, but {held}")
    if years[0] < named.start_year or years[-1] > named.end_year:
        return f"The holidays of {place!r} {known}, but {held}. Its other years have none."
    return (
        f"Some holidays of {place!r} are missing, since {held}. {said[0].message}" if said else None
    )


def _calendar(place: str, years: Iterable[int], observed: bool) -> Any:
    import holidays  # slow to load, and seldom needed

    country, _, region = str(place).partition("-")
    try:
        regions = holidays.country_holidays(country.upper()).get_subdivision_aliases()
        codes = {name.upper(): code for code in regions for name in (*regions[code], code)}
        region = codes.get(region.upper(), region)
        return holidays.country_holidays(country.upper(), region or None, years, observed=observed)
    except NotImplementedError:
        raise ArgumentError(
            Argument("holidays"),
            f' must be the code of a country or a region, as "US" or "DE-BY", not {place!r}',
        ) from None


def _years(first: float, last: float) -> range:
    start, end = np.floor([first, last]).astype("datetime64[D]").astype("datetime64[Y]").astype(int)
    return range(max(1970 + start, 1), min(1970 + end, 9999) + 1)
