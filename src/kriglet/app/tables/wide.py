"""A sheet with a column for each period, read as a panel with a row for each cell."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kriglet.app.phrases import listing
from kriglet.app.tables.formats.source import Row
from kriglet.app.tables.names import distinct_names, name_key
from kriglet.encoding.text.dates import YEAR, YEAR_MONTH, Dates

# calendar's names follow the locale only once a program has set one.
_MONTHS = {
    name.lower(): number
    for names in (calendar.month_abbr, calendar.month_name)
    for number, name in enumerate(names)
    if name
} | {"sept": 9}
_FEWEST_PERIODS = 3


def find_periods(sample: Sequence[Row]) -> int | None:
    """The position of the first row in which periods head most columns, from the first of them."""
    for position, (_, row) in enumerate(sample):
        if len(set(row)) >= _FEWEST_PERIODS and len(found := _periods_in(row)) >= _FEWEST_PERIODS:
            last = max(i for i, cell in enumerate(row) if cell.strip())
            if len(found) > (last + 1 - found[0]) / 2:
                return position
    return None


@dataclass(frozen=True)
class Wide:
    """How a wide table's columns become those of a long one.

    Attributes
    ----------
    labels : the columns to the left of the periods, which every row of a series repeats.
    periods : by the name of each period's column, that period as a cell.
    year : the column that holds each row's year, where the periods are bare months.
    time, response : the names of the two new columns.
    """

    labels: list[str]
    periods: dict[str, str]
    year: str | None
    time: str
    response: str

    @classmethod
    def of(cls, header: list[str], response: str, notes: list[str]) -> "Wide":
        names, found = distinct_names(header), _periods_in(header)
        if len(found) < _FEWEST_PERIODS:
            raise no_periods()
        periods = {names[at]: header[at].strip() for at in found}
        if repeated := [
            period for name, period in periods.items() if name_key(period) != name_key(name)
        ]:
            raise ValueError(
                f"more than one column is headed {repeated[0]!r}; for --wide, give each period one "
                "column, with its year in the same cell"
            )
        labels, year = names[: found[0]], None
        if all(period.lower() in _MONTHS for period in periods.values()):
            periods = {name: str(_MONTHS[period.lower()]) for name, period in periods.items()}
            year = next((name for name in labels if name_key(name) in ("year", "yr", "yyyy")), None)
            labels, time = [name for name in labels if name != year], "month"
        else:
            time = _unit_of(list(periods.values()))
        if taken := [name for name in labels if name_key(name) in map(name_key, (time, response))]:
            raise ValueError(
                f"--wide makes the columns {time!r} and {response!r}, "
                f"but the table has a column {taken[0]!r} already"
            )
        notes.append(f"Read {len(periods):,} columns as {response!r}, with a row for each {time}.")
        if summaries := [name for name in names[found[0] :] if name not in periods]:
            notes.append(f"Left out {listing(summaries)}: among or after the periods, but not one.")
        return cls(labels, periods, year, time, response)

    @property
    def names(self) -> list[str]:
        return [*self.labels, self.time, self.response]

    def series(self, long: pd.DataFrame, labels: list[str]) -> tuple[str, ...]:
        """The fewest `labels` within which no time repeats; none, if it does within them all.

        The layout shows that these are series, even with too few periods for a model to see it.
        """
        for label in labels[::-1]:
            others = [each for each in labels if each != label]
            if not long.duplicated([*others, self.time]).any():
                labels = others
        return () if long.duplicated([*labels, self.time]).any() else tuple(labels)

    def __call__(self, chunk: pd.DataFrame) -> pd.DataFrame:
        """The long rows, each under its line and the heading of its cell."""
        rows = chunk.iloc[np.repeat(np.arange(len(chunk)), len(self.periods))]
        times = pd.Series([*self.periods.values()] * len(chunk), rows.index, "string[pyarrow]")
        if self.year:
            times = rows[self.year].str.strip() + "-" + times.str.zfill(2)
        values = pd.array(chunk[list(self.periods)].to_numpy().ravel(), dtype="string[pyarrow]")
        places = [f"{line} (under {name})" for line in chunk.index for name in self.periods]
        long = rows[self.labels].assign(**{self.time: times.array, self.response: values})
        return long.set_axis(pd.Index(places, name="line"))


def no_periods() -> ValueError:
    return ValueError(
        "--wide needs a header with three or more periods, such as 2024-01, Jan-24, Jan, 2024 Q1 "
        "or 2024"
    )


def _periods_in(row: Sequence[str]) -> list[int]:
    text = pd.Series(row, dtype="string[pyarrow]").str.strip()
    is_numbered = text.str.fullmatch(f"(?:{YEAR}|{YEAR_MONTH})")
    is_period = Dates.scan(text).is_date | is_numbered | text.str.lower().isin(_MONTHS)
    return np.flatnonzero(is_period).tolist()


def _unit_of(periods: list[str]) -> str:
    """The name for a column of these periods."""
    text = pd.Series(periods, dtype="string[pyarrow]")
    if text.str.fullmatch(YEAR).all():
        return "year"
    if text.str.contains("[Qq][1-4]").all():
        return "quarter"
    days = max(Dates.scan(text).readings.values(), key=pd.Series.count).dropna()
    is_monthly = not days.dt.to_period("M").duplicated().any()
    return "month" if is_monthly else "date"
