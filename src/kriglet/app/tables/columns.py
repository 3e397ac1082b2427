"""The reader of cells, with a command's options."""

import shlex
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from kriglet.app.phrases import listing
from kriglet.app.tables.cells import Cells
from kriglet.app.tables.names import name_key
from kriglet.app.tables.options import ReadOptions
from kriglet.encoding.codes import likely_code
from kriglet.encoding.columns import Column
from kriglet.encoding.days import NEVER_YEAR
from kriglet.encoding.notation import Notation
from kriglet.encoding.reader import CellReader, about_cell
from kriglet.encoding.text.blanks import NO_NUMBER, NO_VALUE
from kriglet.encoding.text.kinds import Kind
from kriglet.encoding.text.labels import BLANK, NA, loose, match_labels, tidy
from kriglet.encoding.text.numbers import Numbers, code_values


class ColumnReader(CellReader):
    """Reads the columns of one file, those of `trained` as the training table's were read."""

    ADVICE: ClassVar[dict[str, str]] = {
        "decimal": "say which with --decimal point or --decimal comma",
        "dates": "say which with --dates dmy or --dates mdy",
        "zone": "write these times as the training table's were, with no zone",
        "limit": "give it with --censor-low",
        "result": "correct it",
        "word": "correct it, or use --missing to read it as blank",
        "codes": ", or use --drop to leave the column out, or --categorical if it holds codes",
    }

    def __init__(self, cells: Cells, options: ReadOptions, trained: Sequence[Column] = ()) -> None:
        given = Notation(options.decimal or "", dates=options.dates or "", missing=options.missing)
        known = {column.name: column.notation for column in trained}
        super().__init__(known, given, cells.source.delimiter, cells.notes, cells.source.zones)
        self._names, self._not_missing = set(map(name_key, cells.names)), options.not_missing
        self._levels = {column.name: column.levels for column in trained}

    def codes(self, name: str) -> tuple[str, ...]:
        """Each code that is given for every column, or as `COLUMN=CODE` for this one."""
        codes = []
        for entry in self.given.missing:
            column, _, code = entry.rpartition("=")
            if not column or name_key(column) not in self._names:
                codes.append(entry)
            elif name_key(column) == name_key(name):
                codes.append(code)
        return tuple(codes)

    def convert(self, cells: pd.DataFrame, kinds: Mapping[str, Kind]) -> pd.DataFrame:
        """The named columns of `cells`, as the values that they are known to hold."""
        values = self.read(cells, kinds)
        for name in values:
            if name in self.inferred and kinds[name] == "number":
                self._note_oddities(cells[name], values[name])
            elif name in self.inferred:
                self._refuse_never(cells[name], values[name])
        for name in kinds.keys() - values.keys():
            levels = self._levels.get(name, ())
            # Among labels, NA may be North America, Namibia or sodium.
            labels = set(map(loose, [*levels, *([] if BLANK in levels else [NA])]))
            text = self.filled(cells[name], NO_VALUE - labels | {BLANK})
            values[name] = spelled_as(levels, text).reindex(cells.index)
        return pd.DataFrame({name: values[name] for name in kinds}, index=cells.index)

    def unambiguous(self, cells: pd.Series, name: str) -> pd.Series:
        """A column that was read as `name`, spelled to mean the same in a file of decimal points.

        Under a decimal comma, `1.250` becomes `1250`. `1,250` becomes `1,2500`, unless another
        cell of the column shows what its comma is.
        """
        if self.marks.get(name) != ",":
            return cells
        numbers = Numbers.scan(self.filled(cells, NO_NUMBER))
        respelled = cells[numbers.ambiguous.index].str.replace(r"\.([0-9]{3})", r"\1", regex=True)
        if not numbers.evident_mark:
            respelled = respelled.str.replace(",[0-9]{3}", lambda match: f"{match[0]}0", regex=True)
        return cells.mask(cells.index.isin(respelled.index), respelled)

    def refuse_likely_codes(self, table: pd.DataFrame) -> None:
        """Stop at values such as -9999, which only the user can tell from results."""
        numbers = {str(n): each.to_numpy() for n, each in table.select_dtypes(float).items()}
        real = code_values(self._not_missing)
        holders: dict[float, list[str]] = {}
        for name, values in numbers.items():
            if (code := likely_code(values, real)) is not None:
                holders.setdefault(code, []).append(name)
        found, blank = [], []
        for code, names in holders.items():
            line = (table[names[0]] == code).idxmax()
            found.append(f"{code:.15g} in {listing(names)} (first on line {line})")
            others = (values for name, values in numbers.items() if name not in names)
            is_real_elsewhere = any(np.any(x < code) and np.any(x > code) for x in others)
            entries = [f"{name}={code:.15g}" for name in names] if is_real_elsewhere else []
            blank += [f"--missing {shlex.quote(each)}" for each in entries or [f"{code:.15g}"]]
        if found:
            keep = " ".join(f"--not-missing {code:.15g}" for code in holders)
            raise ValueError(
                f"far from the other values, and so perhaps a code for missing: {'; '.join(found)}"
                f". If so, use {' '.join(blank)}; if these are real values, use {keep}"
            )

    def _refuse_never(self, cells: pd.Series, dates: pd.Series) -> None:
        """Stop at a date such as 9999-12-31, which would dwarf the span of the real ones."""
        typed = cells[dates.dt.year >= NEVER_YEAR].str.strip()
        typed = typed[~typed.isin(self._not_missing)]
        if len(typed):
            cell = about_cell(str(cells.name), typed.index, 0, f"holds {typed.iloc[0]!r}")
            code = shlex.quote(typed.iloc[0])
            raise ValueError(
                f"{cell}, which is perhaps a code for missing. If so, use --missing {code}; "
                f"if it is a real date, use --not-missing {code}"
            )

    def _note_oddities(self, cells: pd.Series, values: pd.Series) -> None:
        name = str(cells.name)
        if cells.str.fullmatch("0[0-9]{2,}").any() and 1 < values.nunique() < len(values):
            self.note(
                f"Read {name!r} as numbers, though some have leading zeros; "
                "if they are codes, use --categorical."
            )
        for code in code_values(set(self.codes(name)) & set(self.given.missing)):
            is_met = (pd.to_numeric(cells[values.isna()], errors="coerce") == code).any()
            if is_met and values.min() < code < values.max():
                self.note(
                    f"Read {code:.15g} as blank in {name!r} too, among ordinary values; "
                    "--missing COL=CODE applies a code to one column."
                )


def spelled_as(levels: Sequence[str], labels: pd.Series) -> pd.Series:
    """The labels as a categorical column, each spelled as the one of `levels` that it means."""
    codes, distinct = pd.factorize(labels)
    matched = pd.Categorical(match_labels(map(tidy, distinct), levels))
    return pd.Series(matched.take(codes, allow_fill=True), index=labels.index)
