"""Which columns are inputs, and which spellings are one category."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from kriglet.encoding.columns import Column
from kriglet.encoding.evidence import RidgeEvidence
from kriglet.encoding.left_out import LeftOut
from kriglet.encoding.text.labels import BLANK, NA, label_key
from kriglet.runtime.arrays import Floats
from kriglet.runtime.threads import serial_blas

# A table that is sorted by its response would make any row number look useful.
_IDENTIFIER = re.compile(
    r"(^|[\W_])(p?id|uuid|key|unnamed(: 0| index))$|(?-i:[a-z](Id|ID))$", re.IGNORECASE
)
# An address starts with a number too, but goes on with several words.
_MEASURED = re.compile(r"\W?\d(?!\d*\w? [^\W\d]{3,} [^\W\d])|\w{1,3}\W\d+\W\d")
_NUMBERING = re.compile(r"(^|[\W_])(index|order|row|run|no|nr|serial)$", re.IGNORECASE)
# In fewer rows a real input too often shows no use, so only its name can make it suspect.
_FEWEST_NUMBERED, _FEWEST_UNNAMED = 11, 20


@dataclass
class Screening:
    """Settles a training table's ambiguous columns, by the responses where there are any.

    Attributes
    ----------
    frame : the table, whose numbers and dates are no longer text.
    columns : what each column holds, with every spelling a level.
    responses : NaN where one was not measured. A column is of use if it is so to any.
    exact : categories that keep their spellings apart, and are never left out.
    kept : other columns that are left out only if they are blank.
    quantities : columns that are not taken for a numbering, unless named as an identifier.
    optional : columns that are inputs only if they are of use, whatever they hold.
    """

    frame: pd.DataFrame
    columns: Sequence[Column]
    responses: Sequence[Floats]
    exact: Collection[str] = ()
    kept: Collection[str] = ()
    quantities: Collection[str] = ()
    optional: Collection[str] = ()

    def inputs(self) -> tuple[tuple[Column, ...], dict[str, LeftOut]]:
        """The columns to use, and the reason for each of the others."""
        self._values = {c.name: c.encode(self.frame[c.name]) for c in self.columns}
        merged = {column.name: self._merged(column, by_response=False) for column in self.columns}
        reasons = {name: self._why_uninformative(column) for name, column in merged.items()}
        usable = [column for name, column in merged.items() if not reasons[name]]
        suspects = [column for column in usable if self._may_be_numbering(column)]
        self._sure = [column for column in usable if column not in suspects]
        with serial_blas():
            idle = {column.name: self._why_idle(column) for column in suspects}
            has_input = any(np.ptp(np.nan_to_num(self._values[c.name])) for c in self._sure)
            if has_input or not all(idle.values()):
                reasons |= idle
            elif others := [name for name in idle if not _IDENTIFIER.search(name)]:
                reasons |= {name: why for name, why in idle.items() if name not in others}
            columns = tuple(
                self._merged(c, by_response=True) for c in self.columns if not reasons[c.name]
            )
        left_out = {name: reason for name, reason in reasons.items() if reason}
        if not columns:
            listed = "; ".join(f"{name!r} is {reason}" for name, reason in left_out.items())
            raise ValueError(f"X has no column to learn from: {listed}")
        return columns, left_out

    @cached_property
    def _evidence(self) -> list[RidgeEvidence]:
        numbers = [self._values[c.name] for c in self._sure if c.kind != "category"]
        codes = [c.encode(self.frame[c.name]) for c in self._sure if c.kind == "category"]
        return [
            RidgeEvidence(numbers, codes, y) for y in self.responses if np.isfinite(y).sum() > 1
        ]

    def _merged(self, column: Column, by_response: bool) -> Column:
        """The column with only the commonest of like spellings as a level.

        With `by_response`, spellings stay apart if a response differs between them.
        """
        if column.kind != "category" or column.name in self.exact or not self.responses:
            return column
        codes = self._values[column.name]
        counts = np.bincount(codes.astype(int))
        if not by_response and np.mean(counts[codes.astype(int)] == 1) > 0.9:
            return column  # free text, however it is spelled
        spellings = defaultdict(list)
        for code in np.argsort(-counts, kind="stable"):
            spellings[label_key(column.levels[code])].append(code)
        levels = []
        for alike in spellings.values():
            repeated = [code for code in alike[1:] if counts[code] > 1]
            differ = by_response and repeated and self._tells_apart(codes, repeated)
            levels += [column.levels[code] for code in (alike if differ else alike[:1])]
        return replace(column, levels=tuple(sorted(levels)))

    def _tells_apart(self, codes: Floats, levels: list[int]) -> bool:
        """Whether indicators of these levels help to predict any response."""
        return any(each.favors(codes[each.rows, None] == levels) for each in self._evidence)

    def _why_uninformative(self, column: Column) -> LeftOut | None:
        """Why a column can say nothing about new rows, if that is so."""
        if column.kind != "category":
            return LeftOut("blank") if np.isnan(self._values[column.name]).all() else None
        if column.name in self.exact or column.name in self.kept:
            return None
        is_filled = [level not in (BLANK, NA) for level in column.levels]
        counts = np.bincount(column.encode(self.frame[column.name]).astype(int))[is_filled]
        if len(counts) <= 5 or np.sum(counts == 1) <= 0.5 * counts.sum():
            return None
        if looks_measured(column):
            return LeftOut("unknown form", column.levels[-1][:40])
        return LeftOut("text")

    def _may_be_numbering(self, column: Column) -> bool:
        name, values = column.name, self._values[column.name]
        if name in self.optional:
            return True
        if column.kind != "number" or column.notation.unit or name in self.kept:
            return False
        if len(values) < _FEWEST_NUMBERED or np.any(values != np.round(values)):
            return False
        is_named = _NUMBERING.search(name) and name not in self.quantities
        if is_named or _IDENTIFIER.search(name):
            return len(np.unique(values)) == len(values)
        if name in self.quantities or len(values) < _FEWEST_UNNAMED:
            return False
        # Rows that were shuffled still have their first order in the index.
        index = self.frame.index
        orders = [values, values[index.argsort()]] if index.dtype.kind == "i" else [values]
        return any(np.all(np.diff(each) > 0) for each in orders)

    def _why_idle(self, column: Column) -> LeftOut | None:
        """Why a column that may number the rows is of no use, if that is so."""
        if column.kind == "number" and _IDENTIFIER.search(column.name):
            return LeftOut("identifier")
        values = self._values[column.name]
        if not self.responses or any(each.shows_drift(values) for each in self._evidence):
            return None
        # Like rows are often filed together, so only what may be a time is kept for that.
        may_be_time = not _NUMBERING.search(column.name)
        if may_be_time and any(each.shows_cycle(values) for each in self._evidence):
            return None
        return LeftOut("numbering")


def looks_measured(column: Column) -> bool:
    """Whether most of a category's labels start as numbers and dates do."""
    return sum(map(bool, map(_MEASURED.match, column.levels))) > 0.8 * len(column.levels)
