"""Read a lab's sheet of runs, which may have none yet, and a table of candidates."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import pandas as pd

from kriglet.app.phrases import counted
from kriglet.app.tables.cells import Cells, NoRowsError, open_cells
from kriglet.app.tables.columns import ColumnReader
from kriglet.app.tables.names import find_name, name_key
from kriglet.app.tables.options import ReadOptions
from kriglet.design import is_failure, without_bounds
from kriglet.encoding.text.blanks import NO_NUMBER
from kriglet.encoding.text.kinds import Kind
from kriglet.encoding.text.numbers import Numbers
from kriglet.runtime.files import PathLike

_LARGEST_FRACTION = 1.5


class _RunReader(ColumnReader):
    ADVICE: ClassVar[dict[str, str]] = ColumnReader.ADVICE | {
        "word": "correct it; if a run failed, write failed as its result"
    }


@dataclass
class Sheet:
    """A table's cells as they were typed, by line. With no file it has no columns."""

    text: pd.DataFrame = field(default_factory=pd.DataFrame)
    reader: ColumnReader | None = None
    notes: list[str] = field(default_factory=list)
    cells: Cells | None = None

    @classmethod
    def read(
        cls,
        path: PathLike,
        options: ReadOptions,
        expected: Collection[str],
        is_pasted: bool = False,
    ) -> "Sheet":
        if options.wide:
            raise ValueError("--wide is for a table of series, and a sheet of runs has a row each")
        try:
            with open_cells(path, options, expected, is_pasted=is_pasted) as cells:
                return cls(_rows_if_any(cells), _RunReader(cells, options), cells.notes, cells)
        except NoRowsError:
            return cls()

    @property
    def names(self) -> list[str]:
        return list(self.text.columns)

    def name_for(self, typed: str, option: str) -> str:
        """The column that the user means. A sheet with no runs may lack it as yet."""
        if self.text.empty and name_key(typed) not in map(name_key, self.names):
            return typed
        return find_name(typed, self.names, option)

    def kind_of(self, name: str) -> Kind:
        """Numbers or categories: a date is no more than a label to a design."""
        assert self.reader
        return "number" if self.reader.kind_of(self.text[name]) == "number" else "category"

    def typed(self, name: str, lines: pd.Index) -> list[str]:
        """Some cells of a column, to be written to another file."""
        assert self.reader
        return self.reader.unambiguous(self.text.loc[lines, name], name).tolist()

    def unit_of(self, name: str) -> str:
        return self.reader.notation(name).unit if self.reader else ""

    def values(self, kinds: Mapping[str, Kind], responses: Sequence[str] = ()) -> pd.DataFrame:
        """The named columns as numbers or labels. A response may also be "failed"."""
        if self.reader is None or self.text.empty:
            return self.text
        assert self.cells
        self.cells.check_saved(self.text.index, [*kinds, *responses])
        text, failures = self.text.copy(), {}
        for name in responses:
            text[name], failures[name] = self._results(name)
        numbers = [name for name, kind in kinds.items() if kind == "number"]
        for name in (*numbers, *responses):
            text[name] = _in_one_notation(text[name])
        values = self.reader.convert(text, dict.fromkeys([*numbers, *responses], "number"))
        self.reader.refuse_likely_codes(values)
        for name, lines in failures.items():
            values[name] = values[name].astype(object).mask(values.index.isin(lines), "failed")
        # Only an empty label is blank: in a lab, Na is sodium.
        for name in kinds.keys() - values.keys():
            values[name] = self.reader.filled(text[name], frozenset({""}))
        return values[[*kinds, *responses]]

    def _results(self, name: str) -> tuple[pd.Series, pd.Index]:
        """A response's cells with only numbers left, and the lines of those that failed."""
        assert self.reader
        typed = self.reader.filled(self.text[name], NO_NUMBER)
        has_failed = is_failure(typed)
        results = without_bounds(typed[~has_failed])
        if bounded := int((results != typed[~has_failed]).sum()):
            count = counted(bounded, "result")
            self.reader.note(f"In {name!r}, took {count} with < or > as its limit, or ND as 0.")
        return results.reindex(self.text.index, fill_value=""), typed.index[has_failed]


def _in_one_notation(cells: pd.Series) -> pd.Series:
    """A column that several hands have filled, where each cell's meaning is plain by itself."""
    numbers = Numbers.scan(cells.str.strip().str.removesuffix("%").str.strip())
    # A batch has decimal points, and the results typed beside it may have commas.
    has_comma = numbers.fits[","] & ~numbers.fits["."]
    has_point = numbers.fits["."] & ~numbers.fits[","]
    if has_point.any() and numbers.ambiguous.empty:
        cells = cells.mask(has_comma, cells.str.replace(".", "").str.replace(",", "."))
    # Beside 33 and 70, 45% is 45. Beside 0.33 and 0.7 it may be a fraction.
    has_sign = cells.str.strip().str.endswith("%")
    bare = numbers.values(numbers.evident_mark or ".")[~has_sign]
    if has_sign.any() and bare.abs().max() > _LARGEST_FRACTION:
        cells = cells.str.strip().str.removesuffix("%")
    return cells


def _rows_if_any(cells: Cells) -> pd.DataFrame:
    try:
        return cells.whole()
    except NoRowsError:
        return pd.DataFrame(columns=cells.names)
