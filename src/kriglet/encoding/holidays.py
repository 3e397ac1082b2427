"""The holidays of a country or a region."""

import numpy as np
import pandas as pd

from kriglet.runtime.errors import Argument, ArgumentError


def holiday_names(place: str, dates: pd.DatetimeIndex) -> np.ndarray:
    """Each date's holiday. The days before and after one are occasions too."""
    import holidays  # slow to load, and seldom needed

    country, _, region = str(place).upper().partition("-")
    try:
        named = holidays.country_holidays(country, region or None, years=set(dates.year.tolist()))
    except NotImplementedError:
        raise ArgumentError(
            Argument("holidays"),
            f' must be the code of a country or a region, as "US" or "DE-BY", not {place!r}',
        ) from None
    names = pd.Series([named.get(date, "") for date in dates.date], dtype=object)
    for shift, word in ((1, "after"), (-1, "before")):
        beside = names.shift(shift, fill_value="")
        is_free = (names == "") & (beside != "") & ~beside.str.startswith("the day ")
        names = names.mask(is_free, f"the day {word} " + beside)
    return names.to_numpy()
