"""Read a lab's sheet of runs, which may have none yet, and a table of candidates."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import pandas as pd

from kriglet.app.tables.cells import Cells, NoRowsError, open_cells
from kriglet.app.tables.columns import ColumnReader
from kriglet.app.tables.names import counted, find_name, name_key
from kriglet.app.tables.options import ReadOptions
from kriglet.design import is_failure
from kriglet.encoding.text.blanks import NO_NUMBER
from kriglet.encoding.text.kinds import Kind
from kriglet.encoding.text.numbers import split_bounds
from kriglet.runtime.files import PathLike


class _RunReader(ColumnReader):
    ADVICE: ClassVar[dict[str, str]] = ColumnReader.ADVICE | {
        "word": "correct it, or write failed as the result of a run that failed"
    }


@dataclass
class Sheet:
    """A table's cells as they were typed, by line. With no file it has no columns."""

    text: pd.DataFrame = field(default_factory=pd.DataFrame)
    reader: ColumnReader | None = None
    notes: list[str] = field(default_factory=list)
    cells: Cells | None = None

    @classmethod
    def read(cls, path: PathLike, options: ReadOptions, expected: Collection[str]) -> "Sheet":
        if options.wide:
            raise ValueError("--wide is for a table of series, and a sheet of runs has a row each")
        try:
            with open_cells(path, options, expected) as cells:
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
        text = self.text.copy()
        failures = {}
        for name in responses:
            filled = self.reader.filled(text[name], NO_NUMBER)
            failures[name] = filled.index[is_failure(filled)]
            limits, below, above = split_bounds(filled.mask(is_failure(filled), ""))
            text.loc[limits.index, name] = limits
            if bounded := int((below | above).sum()):
                self.reader.note(
                    f"In {name!r}, took {counted(bounded, 'result')} with < or > as its limit."
                )
        numbers = [name for name, kind in kinds.items() if kind == "number"]
        values = self.reader.convert(text, dict.fromkeys([*numbers, *responses], "number"))
        self.reader.refuse_likely_codes(values)
        for name, lines in failures.items():
            values[name] = values[name].astype(object).mask(values.index.isin(lines), "failed")
        # Only an empty label is blank: in a lab, Na is sodium.
        for name in kinds.keys() - values.keys():
            values[name] = self.reader.filled(text[name], frozenset({""}))
        return values[[*kinds, *responses]]


def _rows_if_any(cells: Cells) -> pd.DataFrame:
    try:
        return cells.whole()
    except NoRowsError:
        return pd.DataFrame(columns=cells.names)
