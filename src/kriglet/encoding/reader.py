"""Turn cells of text into values. The library and the commands both read through this."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import pandas as pd

from kriglet.encoding.notation import Notation
from kriglet.encoding.text.blanks import NO_NUMBER, NO_VALUE, filled
from kriglet.encoding.text.dates import PERIODS, USUAL_FIRST_YEAR, Dates, first_year_for, from_year
from kriglet.encoding.text.durations import SECONDS, durations, unit_of
from kriglet.encoding.text.kinds import Kind, kind_of_text
from kriglet.encoding.text.numbers import Numbers, code_values, holds_result, typical_size
from kriglet.encoding.text.weeks import WEEKS, are_weeks, as_mondays
from kriglet.encoding.zones import in_zone, warn_of_no_zone, zones_of
from kriglet.runtime.arrays import thinning
from kriglet.runtime.errors import AdvisedError

_USUAL_MARKS = {",": ".", ";": ",", None: "."}


@dataclass
class CellReader:
    """Reads the columns of one table. What one chunk of it shows holds for the later ones.

    Attributes
    ----------
    known : how each column was written in training; empty if this is the training table.
    given : the decimal mark, order of dates and codes for missing that the user named.
    delimiter : the file's; empty if there is no file, `None` if numbers were stored as numbers.
    notes : where to say what was assumed.
    zones : the time zones that the file's format records, by column.
    is_by_cell : whether each cell is read by itself, so that no prediction depends on other rows.
    marks : the decimal mark of each column, once its cells have shown one.
    inferred : the columns whose kind was worked out from their cells, and not given.
    """

    ADVICE: ClassVar[dict[str, str]] = {
        "decimal": "convert the column to numbers first",
        "dates": "convert the column with pandas.to_datetime first",
        "zone": "drop it: .dt.tz_localize(None) keeps the clock, .dt.tz_convert(None) gives UTC",
        "limit": "give it in `censoring`",
        "result": "correct it",
        "word": "correct it, or make it blank",
        "codes": ", or mark the column as categorical",
    }

    known: Mapping[str, Notation] = field(default_factory=dict)
    given: Notation = field(default_factory=Notation)
    delimiter: str | None = ""
    notes: list[str] = field(default_factory=list)
    zones: Mapping[str, str] = field(default_factory=dict)
    is_by_cell: bool = False
    _found: dict[str, Notation] = field(default_factory=dict)
    marks: dict[str, str] = field(default_factory=dict)
    _orders: dict[str, str] = field(default_factory=dict)
    _scales: dict[str, float] = field(default_factory=dict)
    inferred: set[str] = field(default_factory=set)
    _rows: pd.Index = field(default_factory=lambda: pd.Index([]))

    def kind_of(self, cells: pd.Series) -> Kind:
        """What a column holds."""
        self.inferred.add(str(cells.name))
        text = self.filled(cells, NO_NUMBER)
        if text.empty:
            # One sign throughout is a blank; * beside ** or beside empty cells is a label.
            signs = self.filled(cells, NO_VALUE)
            return "category" if len(signs) and cells.nunique(dropna=False) > 1 else "number"
        self._refuse_mixed_periods(str(cells.name), text)
        return kind_of_text(text)

    def read(self, cells: pd.DataFrame, kinds: Mapping[str, Kind]) -> dict[str, pd.Series]:
        """The columns that `kinds` calls numbers or dates."""
        self._rows, cells = cells.index, cells.reset_index(drop=True)
        numbers, dates = {}, {}
        # Every column's evidence comes first, since one column can settle another.
        for name, kind in kinds.items():
            if kind == "number":
                numbers[name] = self._scan_numbers(name, self.filled(cells[name], NO_NUMBER))
                if mark := self._mark_shown_by(numbers[name]):
                    self.marks.setdefault(name, mark)
            elif kind == "date":
                dates[name] = self._scan_dates(name, self.filled(cells[name], NO_NUMBER))
                if order := self.given.dates or self._order_shown_by(dates[name]):
                    self._orders.setdefault(name, order)
        values = {name: self._numbers(name, each) for name, each in numbers.items()}
        values |= {name: self._dates(name, each) for name, each in dates.items()}
        return {n: each.reindex(cells.index).set_axis(self._rows) for n, each in values.items()}

    def notation(self, name: str) -> Notation:
        """How a column is written, as far as it has been read."""
        notation = self._found.get(name) or self.known.get(name) or Notation()
        return replace(notation, missing=tuple(dict.fromkeys(notation.missing + self.codes(name))))

    def codes(self, name: str) -> tuple[str, ...]:
        """The codes for missing that the user gave for a column."""
        return self.given.missing

    def filled(self, cells: pd.Series, blanks: frozenset[str]) -> pd.Series:
        """The cells that are neither among `blanks` nor among the user's own spellings of one."""
        codes = self.notation(str(cells.name)).missing
        return filled(cells, blanks | {code.strip().lower() for code in codes})

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def _refuse_mixed_periods(self, name: str, text: pd.Series) -> None:
        """Agencies list a series by year, then again by quarter and by month."""
        probe = text.iloc[thinning(len(text), 100)]
        if not probe.str.fullmatch(f"(?:{'|'.join(PERIODS.values())})").all():
            return
        found = {kind: text[text.str.fullmatch(f"(?:{form})")] for kind, form in PERIODS.items()}
        kinds = [f"{kind} ({cells.iloc[0]!r})" for kind, cells in found.items() if len(cells)]
        if len(kinds) > 1:
            raise ValueError(
                f"column {name!r} mixes {', '.join(kinds[:-1])} and {kinds[-1]}; "
                "keep only the rows of one of those"
            )

    def _scan_numbers(self, name: str, text: pd.Series) -> Numbers:
        if self.delimiter is None and text.str.endswith("%").any():
            # A sheet's 0.3 is its 30%, whether or not that cell was given the format.
            bare = text[text.str.fullmatch(r"-?[0-9]+(?:\.[0-9]+)?")]
            text = text.copy()
            text[bare.index] = [f"{100 * float(cell):.15g}%" for cell in bare]
        return Numbers.scan(text, self.notation(name).unit)

    def _scan_dates(self, name: str, text: pd.Series) -> Dates:
        text = text.str.replace(r"^([0-9]{6,8})\.0$", r"\1", regex=True)  # as a float is written
        if name not in self.known and are_weeks(text):
            self._learn(name, unit=WEEKS)
            self.note(f"Read the weeks in {name!r} as their Mondays, by ISO 8601.")
        return Dates.scan(as_mondays(text) if self.notation(name).unit == WEEKS else text)

    def _mark_shown_by(self, numbers: Numbers) -> str | None:
        return None if self.is_by_cell and len(numbers.ambiguous) else numbers.evident_mark

    def _order_shown_by(self, dates: Dates) -> str | None:
        is_unsettled = self.is_by_cell and len(dates.ambiguous)
        return dates.spelled_order if is_unsettled else dates.evident_order

    def _numbers(self, name: str, numbers: Numbers) -> pd.Series:
        if name not in self.marks and len(numbers.ambiguous):
            self.marks[name] = self._settle_mark(name, numbers.ambiguous)
        mark = self.marks.get(name, ".")
        if mark == ",":
            self.note("Read numbers with a decimal comma.")
        if numbers.has_flags:
            self.note(f"Read the numbers in {name!r} without the flags that follow some.")
        if numbers.has_multiples:
            self.note(f"In {name!r}, read K, M and B as thousands, millions and billions.")
        values, unit = numbers.values(mark), numbers.unit
        if times := self._durations(name, numbers, values):
            values, unit = times
        elif unit:
            self.note(f"Read {name!r} as numbers, without the unit {unit!r}.")
        self._check(name, numbers.typed, values, "a number")
        values = values.mask(values.isin(code_values(self.notation(name).missing, mark)))

        before = self.notation(name).unit
        if unit and before and unit != before:
            cell = self._first(name, numbers.text, f"is in {unit!r}")
            raise ValueError(f"{cell}, but the column was in {before!r} before")
        if name in self.known:
            return values * self._percent_scale(name, numbers, values.dropna())
        marks = {self.marks[name]} if name in self.marks else set(self.marks.values())
        decimal = marks.pop() if len(marks) == 1 else self.given.decimal
        self._learn(name, decimal=decimal, unit=unit or before, typical=typical_size(values))
        return values

    def _durations(
        self, name: str, numbers: Numbers, values: pd.Series
    ) -> tuple[pd.Series, str] | None:
        """The cells as lengths of time, with their unit, if more of them are that than numbers."""
        before = self.notation(name).unit
        # A later table's 45m is no number in the unit that was learned.
        count = 0 if before and numbers.unit not in ("", before) else values.count()
        if count == len(values):
            return None
        wanted = before if name in self.known else unit_of(numbers.typed)
        if wanted not in SECONDS or (times := durations(numbers.typed, wanted)).count() <= count:
            return None
        words = {"h": "hours", "min": "minutes", "s": "seconds"}
        self.note(f"Read the times in {name!r} as numbers of {words[wanted]}.")
        return times, wanted

    def _percent_scale(self, name: str, numbers: Numbers, values: pd.Series) -> float:
        """What brings percentages to the training table's fractions, or the reverse."""
        known, unit = self.known[name], numbers.unit
        if unit == "%" and not known.unit:
            if known.typical <= 1 if known.typical else self.delimiter is None:
                self.note(f"Read the percentages in {name!r} as fractions, as in training.")
                return 0.01
        elif known.unit == "%" and not unit and values.any():
            are_small = known.typical > 5 and values.abs().max() <= 1
            if self._scales.setdefault(name, 100 if are_small else 1) == 1:
                return 1
            if self.delimiter is not None or not are_small:
                raise ValueError(
                    f"{self._first(name, numbers.typed)}, which may be a "
                    "fraction or a percentage; write the column with %, as it was in training"
                )
            self.note(f"Read the fractions in {name!r} as percentages, as in training.")
            return 100
        return 1

    def _settle_mark(self, name: str, ambiguous: pd.Series) -> str:
        """The decimal mark of a column whose cells, such as 1,234, could have either."""
        example = ambiguous.iloc[0]
        if self.delimiter is None and "." in example:
            return "."  # stored as a number, and spelled by this package
        elsewhere = set(self.marks.values())
        if self.given.decimal or len(elsewhere) == 1:
            return self.given.decimal or elsewhere.pop()
        # Training settles it, short of making thousands of this kind of file's usual decimals.
        learned = self.notation(name).decimal
        if learned and (learned in example or _USUAL_MARKS.get(self.delimiter, learned) == learned):
            return learned
        if "." in example and self.delimiter != ";":
            return "."
        if self.delimiter in (",", ""):
            self.note(f"In {name!r}, took the comma of {example!r} to separate thousands.")
            return "."
        raise AdvisedError(
            f"{self._first(name, ambiguous)}, which may have a decimal mark or a "
            "separator of thousands",
            self.ADVICE["decimal"],
        )

    def _dates(self, name: str, dates: Dates) -> pd.Series:
        ambiguous, notation = dates.ambiguous, self.notation(name)
        if name not in self._orders and len(ambiguous):
            orders = set(self._orders.values()) or {notation.dates} - {""}
            if len(orders) != 1 and not notation.dates:
                raise AdvisedError(
                    f"{self._first(name, ambiguous)}, which may have the day or the month first",
                    self.ADVICE["dates"],
                )
            self._orders[name] = orders.pop() if len(orders) == 1 else notation.dates
        order = self._orders.get(name, "")
        if len(ambiguous):
            first = "day" if order == "dmy" else "month"
            self.note(f"Read the dates in {name!r} with the {first} first.")
        moments = dates.readings[order or "dmy"]
        self._check(name, dates.text, moments, "a date")

        first_year = notation.first_year
        if len(short := moments[~dates.text.str.contains("[0-9０-９]{4}")]):
            first_year = first_year or (
                USUAL_FIRST_YEAR if self.is_by_cell else first_year_for(short)
            )
            moments = from_year(short, first_year).combine_first(moments)
            self.note(f"Read two-digit years in {name!r} as {first_year} to {first_year + 99}.")
        self._learn(name, dates=order, first_year=first_year)
        return self._in_zone(name, moments, dates)

    def _in_zone(self, name: str, clocks: pd.Series, dates: Dates) -> pd.Series:
        """The times in the training table's zone, if that had any."""
        if name not in self.known and name in self.zones:
            self._learn(name, zone=self.zones[name])
        elif name not in self.known:
            zone, seasonal_zone = zones_of(clocks, dates.offsets)
            self._learn(name, zone=zone, seasonal_zone=seasonal_zone)
            if zone[:1].isalpha():
                self.note(f"The offsets in {name!r} change as the clocks of {zone} do.")
        notation = self.notation(name)
        if not notation.zone:
            if len(zoned := dates.text[dates.offsets.notna()]):
                raise self.unexpected_zone(self._first(name, zoned))
            return clocks
        if self.is_by_cell:
            warn_of_no_zone(name, clocks, dates.offsets, notation.zone)
        elif dates.offsets.hasnans:
            self.note(f"Took the times in {name!r} that name no zone to be in {notation.zone}.")
        return in_zone(clocks, dates.offsets, notation)

    @classmethod
    def unexpected_zone(cls, cell: str) -> ValueError:
        """Times with no zone may have been local or UTC, so a zoned one has no place among them."""
        return ValueError(
            f"{cell}, which has a time zone, but the training times had none; {cls.ADVICE['zone']}"
        )

    def _learn(self, name: str, **found: Any) -> None:
        self._found[name] = replace(self.notation(name), **found)

    def _check(self, name: str, text: pd.Series, values: pd.Series, wanted: str) -> None:
        """Refuse any filled cell that gave no value."""
        misfits = text[values.isna()]
        if misfits.empty:
            return
        others = ""
        if len(misfits) > 1:
            shown = ", ".join(repr(cell[:60]) for cell in misfits.unique()[1:4])
            examples = f", with {shown}" if shown else ""
            others = f" (the first of {len(misfits):,} such cells{examples})"
        advice = self.ADVICE["result" if any(map(holds_result, misfits.unique()[:100])) else "word"]
        codes = self.ADVICE["codes"] if name in self.inferred else ""
        cell = self._first(name, misfits)
        raise AdvisedError(f"{cell}, which is not {wanted}{others}", advice + codes)

    def _first(self, name: str, cells: pd.Series, what: str = "") -> str:
        """A clause about the first of some cells, for an error."""
        what = what or f"holds {cells.iloc[0][:60]!r}"
        return about_cell(name, self._rows, cells.index[0], what)


def about_cell(name: str, rows: pd.Index, position: int, what: str) -> str:
    """A clause that says `what` of a cell, and where it is."""
    if rows.name == "line":
        return f"line {rows[position]}, column {name!r}, {what}"
    return f"column {name!r} {what} in the row with index {rows[position]}"


def which_row(rows: pd.Index, position: int) -> str:
    """Such as `on line 7` for a file's row, and `with index 5` for a data frame's."""
    return f"{'on line' if rows.name == 'line' else 'with index'} {rows[position]}"
