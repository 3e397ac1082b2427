"""Decide what each column holds, and turn its cells into values."""

from dataclasses import dataclass, field

import pandas as pd

from kriglet.app.tables.names import listing, loose, tidy
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.values.blanks import NO_NUMBER, NO_VALUE, filled
from kriglet.app.tables.values.categories import as_categories, commonest_spellings
from kriglet.app.tables.values.dates import Dates
from kriglet.app.tables.values.numbers import Numbers
from kriglet.encoding.columns import Column, Kind
from kriglet.runtime.arrays import Floats

_PROBED_CELLS = 2_000


@dataclass
class ColumnReader:
    """Reads the columns of one file. What one chunk of it shows holds for the later ones.

    Attributes
    ----------
    delimiter : the file's, or `None` if it stores numbers as numbers.
    notes : where to say what was assumed.
    units : the unit typed beside each column's numbers. Another one later is an error.
    """

    options: ReadOptions
    delimiter: str | None
    notes: list[str]
    units: dict[str, str] = field(default_factory=dict)
    _inferred: set[str] = field(default_factory=set)
    _marks: dict[str, str] = field(default_factory=dict)
    _orders: dict[str, str] = field(default_factory=dict)

    def infer(self, cells: pd.Series, categorical: bool = False) -> Column:
        """What a column holds. One marked `categorical` keeps every spelling apart."""
        name = str(cells.name)
        if categorical:
            labels = map(tidy, self.filled(cells, NO_VALUE).unique())
            return Column(name, "category", tuple(labels))
        if kind := self._measured_kind(cells):
            self._inferred.add(name)
            return Column(name, kind)
        return self.categories(cells)

    def categories(self, cells: pd.Series) -> Column:
        """A column of labels, in which letter case and spacing make no difference."""
        name = str(cells.name)
        text = self.filled(cells, NO_VALUE)
        levels = commonest_spellings(text)
        if merged := sorted(set(map(tidy, text.unique())) - set(levels)):
            self._note(
                f"In {name!r}, {listing(merged)} counted as other spellings of a category; "
                "--categorical keeps spellings apart."
            )
        return Column(name, "category", tuple(levels))

    def convert(self, cells: pd.DataFrame, columns: list[Column]) -> pd.DataFrame:
        """The named columns of `cells`, as the values that they are known to hold."""
        numbers = {
            column.name: Numbers.scan(self.filled(cells[column.name], NO_NUMBER))
            for column in columns
            if column.kind == "number"
        }
        dates = {
            column.name: Dates.scan(self.filled(cells[column.name], NO_NUMBER))
            for column in columns
            if column.kind == "date"
        }
        # Every column's evidence comes first, since one column can settle another.
        for name, scanned in numbers.items():
            if mark := scanned.evident_mark:
                self._marks.setdefault(name, mark)
        for name, spelled in dates.items():
            if order := self.options.dates or spelled.evident_order:
                self._orders.setdefault(name, order)

        values = {name: self._numbers(name, scanned) for name, scanned in numbers.items()}
        values |= {name: self._dates(name, spelled) for name, spelled in dates.items()}
        for column in columns:
            if column.kind == "category":
                blanks = NO_VALUE - {loose(level) for level in column.levels} | {""}
                text = self.filled(cells[column.name], blanks)
                values[column.name] = as_categories(text, column.levels)
        ordered = {column.name: values[column.name].reindex(cells.index) for column in columns}
        return pd.DataFrame(ordered, index=cells.index)

    def filled(self, cells: pd.Series, blanks: frozenset[str]) -> pd.Series:
        """The cells that are neither among `blanks` nor among the user's own spellings of one."""
        return filled(cells, blanks | {text.strip().lower() for text in self.options.missing})

    def _measured_kind(self, cells: pd.Series) -> Kind | None:
        """Numbers or dates, if the exceptions are few enough to be slips of the hand."""
        text = self.filled(cells, NO_NUMBER)
        if text.empty:
            return "number" if self.filled(cells, NO_VALUE).empty else None
        probe = text.iloc[:: len(text) // _PROBED_CELLS + 1]
        all_but_two = max(1 - 2.5 / len(probe), 0.51)
        enough = min(all_but_two, 0.9)
        numbers = Numbers.scan(probe)
        if numbers.share >= (all_but_two if numbers.unit else enough):
            if probe.str.fullmatch("0[0-9]+").any() and not probe.is_unique:
                self._note(
                    f"Read {cells.name!r} as numbers, though some have leading zeros; "
                    "if they are codes, use --categorical."
                )
            return "number"
        if Dates.scan(probe).share >= enough:
            return "date"
        if numbers.share >= 0.5:
            self._note(
                f"Read {cells.name!r} as categories: only {numbers.share:.0%} of it is numbers. "
                "If the rest stands for blanks, name it with --missing."
            )
        return None

    def _numbers(self, name: str, numbers: Numbers) -> pd.Series:
        if name not in self._marks and len(numbers.doubtful):
            self._marks[name] = self._settle_mark(name, numbers.doubtful)
        mark = self._marks.get(name, ".")
        if mark == ",":
            self._note("Read numbers with a decimal comma.")
        if numbers.unit:
            if self.units.setdefault(name, numbers.unit) != numbers.unit:
                raise ValueError(
                    f"{_place(name, numbers.text)} is in {numbers.unit!r}, "
                    f"but the column was in {self.units[name]!r} before"
                )
            self._note(f"Read {name!r} as numbers, without the unit {numbers.unit!r}.")
        return self._checked(name, numbers.typed, numbers.values(mark), "a number")

    def _settle_mark(self, name: str, doubtful: pd.Series) -> str:
        example = doubtful.iloc[0]
        if self.delimiter is None and "." in example:
            return "."  # stored as a number, and spelled by this package
        elsewhere = set(self._marks.values())
        if self.options.decimal or len(elsewhere) == 1:
            return self.options.decimal or elsewhere.pop()
        if "." in example and self.delimiter != ";":
            return "."
        if self.delimiter == ",":
            self._note(f"In {name!r}, took the comma of {example!r} to separate thousands.")
            return "."
        raise ValueError(
            f"{_place(name, doubtful)} holds {example!r}, which may have a decimal mark or a "
            "separator of thousands; say which with --decimal point or --decimal comma"
        )

    def _dates(self, name: str, dates: Dates) -> pd.Series:
        if name not in self._orders and len(dates.doubtful):
            elsewhere = set(self._orders.values())
            if len(elsewhere) != 1:
                raise ValueError(
                    f"{_place(name, dates.doubtful)} holds {dates.doubtful.iloc[0]!r}, which may "
                    "have the day or the month first; say which with --dates dmy or --dates mdy"
                )
            self._orders[name] = elsewhere.pop()
        order = self._orders.get(name, "dmy")
        if len(dates.doubtful):
            first = "day" if order == "dmy" else "month"
            self._note(f"Read the dates in {name!r} with the {first} first.")
        return self._checked(name, dates.text, dates.readings[order], "a date")

    def _checked(self, name: str, text: pd.Series, values: pd.Series, wanted: str) -> pd.Series:
        strays = text[values.isna()]
        if strays.empty:
            return values
        others = f" (the first of {len(strays):,} such cells)" if len(strays) > 1 else ""
        codes = ", or --categorical if the column holds codes" if name in self._inferred else ""
        raise ValueError(
            f"{_place(name, strays)} holds {strays.iloc[0][:60]!r}, which is not {wanted}{others}; "
            f"correct it, or use --missing to read it as blank{codes}"
        )

    def _note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)


def check_noise(sds: pd.Series) -> Floats:
    """A column of known measurement errors, each of which must be there and not be negative."""
    if len(faulty := sds[~(sds >= 0)]):
        raise ValueError(f"{_place(str(sds.name), faulty)} needs a measurement sd of 0 or more")
    return sds.to_numpy(dtype=float)


def _place(name: str, cells: pd.Series) -> str:
    return f"line {cells.index[0]}, column {name!r},"
