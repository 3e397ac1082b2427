"""A data frame or array becomes one matrix, with a column for each input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from kriglet.encoding.codes import refuse_codes
from kriglet.encoding.columns import LARGEST_EXACT, Column, kind_by_type
from kriglet.encoding.frames import DATE_INDEX, as_frame, find_column, is_plain_array
from kriglet.encoding.left_out import LeftOut
from kriglet.encoding.notation import Notation
from kriglet.encoding.reader import CellReader
from kriglet.encoding.screening import Screening
from kriglet.encoding.text.kinds import Kind, are_dates_in_digits
from kriglet.encoding.text.labels import UNNAMED_INDEX, did_you_mean
from kriglet.runtime.arrays import Bools, Floats
from kriglet.runtime.caching import Cached

# A table with no more than so many cells for each input is encoded cell by cell.
_FEW_CELLS = 32
_FIRST_MONTH = 190001
_HOW_TO_KEEP = {
    "numbering": " If it is a quantity, give it as floats.",
    **dict.fromkeys(
        ("identifier", "text", "unknown form"), " If it holds labels, name it in `categorical`."
    ),
}


@dataclass(frozen=True)
class Settled:
    """Marks a frame that was read from a file and screened already, and says how it was written."""

    notations: dict[str, Notation]

    def mark(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame.attrs["kriglet"] = self
        return frame

    @staticmethod
    def of(table: Any) -> "Settled | None":
        return table.attrs.get("kriglet") if isinstance(table, pd.DataFrame) else None

    def __deepcopy__(self, memo: Any) -> "Settled":
        return self  # pandas copies a frame's attributes for each column that is taken from it


@dataclass(frozen=True)
class TableEncoder(Cached):
    """The training table's columns, and the way to encode any table like it.

    Attributes
    ----------
    names : every column of the training table; those of an array are `x0`, `x1`, ...
        An index of dates that is in use comes last.
    by_name : whether the training table named its columns.
    columns : the inputs in use, in the order of the encoded matrix.
    left_out : the reason for each column that is not in use.
    """

    names: tuple[str, ...]
    by_name: bool
    columns: tuple[Column, ...]
    left_out: dict[str, LeftOut]

    @classmethod
    def learn(
        cls,
        table: Any,
        categorical: Sequence[str | int] | None = None,
        responses: Sequence[Floats] = (),
        as_given: bool = False,
        named: Sequence[str | int] = (),
        exposure: str | None = None,
    ) -> "TableEncoder":
        """Work out a table's columns. The `responses` settle the ambiguous ones.

        The numbers of an array are all inputs. So are a frame's if it is taken `as_given`, short of
        those named like an identifier. Columns that the user has `named` are kept, and that
        of the `exposure` is not. `UNNAMED_INDEX` there stands for any index of dates.
        """
        frame, by_name = as_frame(table)
        names = tuple(frame.columns)
        if exposure is not None:
            frame = frame.drop(columns=exposure)
            if frame.columns.empty:
                raise ValueError(f"X has no input besides the exposure, {exposure!r}")
        exact = _stated_categories(frame, names, categorical)
        settled, as_given = Settled.of(table), as_given or not by_name
        frame, columns = _read(frame, exact, settled.notations if settled else {}, as_given, named)
        index = {} if as_given else _date_index(frame)
        if any(column.kind == "date" for column in columns) or set(index) & set(names):
            index = {}
        frame = _with_columns(frame, index)
        columns += [Column.learn(frame[name], "date") for name in index]
        quantities = {str(n) for n in frame if as_given or types.is_float_dtype(frame[n])}
        kept = {name for name in names if settled or name in named}
        optional = () if {UNNAMED_INDEX, *index} & set(named) else index
        screening = Screening(frame, columns, responses, exact, kept, quantities, optional)
        inputs, left_out = screening.inputs()
        names += tuple(name for name in index if not left_out.pop(name, None))
        if exposure is not None:
            left_out[exposure] = LeftOut("exposure")
        return cls(names, by_name, inputs, left_out)

    @property
    def exposure(self) -> str | None:
        """The column that holds each row's exposure, if one does."""
        return next((name for name, why in self.left_out.items() if why.cause == "exposure"), None)

    @property
    def is_category(self) -> Bools:
        return np.array([column.kind == "category" for column in self.columns])

    @cached_property
    def unseen_codes(self) -> Floats:
        """For each input, the code of any level that training lacked; NaN if it is no category."""
        return np.array([len(column.levels) or np.nan for column in self.columns])

    @property
    def in_use(self) -> list[str]:
        """The names of the matrix's columns."""
        return [column.name for column in self.columns]

    def position(self, wanted: str | int, context: str) -> int:
        """Where in the matrix a column is, given its name or its position in the table."""
        name = self.names[find_column(wanted, self.names, context)]
        if name in self.left_out:
            raise ValueError(f"{context}: column {name!r} is left out: it is {self.left_out[name]}")
        return self.in_use.index(name)

    def by_column(self, values: Floats) -> pd.DataFrame:
        """A column for each of the training table's, given one for each input; 0 for the rest."""
        table = pd.DataFrame(values, columns=self.in_use)
        return table.reindex(columns=list(self.names), fill_value=0.0)

    def warnings(self) -> Iterator[str]:
        """What the user should hear of the training table."""
        for name, reason in self.left_out.items():
            if name != self.exposure:
                advice = _HOW_TO_KEEP.get(reason.cause, "")
                yield f"Column {name!r} is left out: it is {reason}.{advice}"

    def refuse_codes(self, matrix: Floats, not_missing: Any, learned: Floats | None = None) -> None:
        """Stop at a likely code for missing among encoded rows, which follow those `learned`."""
        for position, column in enumerate(self.columns):
            if column.kind != "category":
                owner, is_date = f"column {column.name!r}", column.kind == "date"
                earlier = () if learned is None else learned[:, position]
                refuse_codes(owner, matrix[:, position], not_missing, is_date, earlier)

    def encode(self, table: Any, owner: str = "the model") -> Floats:
        if is_plain_array(table) and table.shape[1] == len(self.names) and self._takes_numbers:
            return table.copy()
        frame, by_name = as_frame(table)
        if by_name and self.by_name:
            frame = self._with_dated_index(frame)
            present = set(frame.columns.tolist())
            if lacking := [name for name in self.in_use if name not in present]:
                hint = did_you_mean(lacking[0], frame.columns)
                raise ValueError(
                    f"{owner} needs an input that X lacks: there is no column {lacking[0]!r}{hint}"
                )
        elif frame.shape[1] == len(self.names):
            frame = frame.set_axis(list(self.names), axis=1)
        elif not (by_name and set(self.names) <= set(frame.columns)):  # a grid adds its `area`
            raise ValueError(
                f"X has {frame.shape[1]} features, but {owner} is expecting "
                f"{len(self.names)} features as input"
            )
        if frame.size <= _FEW_CELLS * len(self.columns):
            return self._by_cell(frame)
        return np.column_stack([column.encode(frame[column.name]) for column in self.columns])

    def _by_cell(self, frame: pd.DataFrame) -> Floats:
        """Taking a column from a frame costs as much as encoding some dozens of plain cells."""
        names = frame.columns.tolist()
        cells, encoded = dict(zip(names, frame.to_numpy(object).T.tolist(), strict=True)), []
        for column in self.columns:
            values = list(map(column.plain_value, cells[column.name]))
            encoded.append(column.encode(frame[column.name]) if None in values else values)
        return np.array(encoded, dtype=float).T.copy()

    def _with_dated_index(self, frame: pd.DataFrame) -> pd.DataFrame:
        """An index of dates stands in for the last date, unless the two have different names."""
        last = next((each for each in self.columns[::-1] if each.kind == "date"), None)
        if last and last.name not in frame:
            for name, dates in _date_index(frame).items():
                if name == last.name or UNNAMED_INDEX in (name, last.name):
                    return _with_columns(frame, {last.name: dates})
        return frame

    @cached_property
    def _takes_numbers(self) -> bool:
        """Whether every column is in use, in order, and any float in it stands for itself."""
        return len(self.columns) == len(self.names) and all(
            column.name == name and column.kind == "number" and not column.notation.missing
            for column, name in zip(self.columns, self.names, strict=True)
        )


def _stated_categories(frame: pd.DataFrame, names: Sequence[str], categorical: Any) -> set[str]:
    """The columns that are categories by the user's word, or by their type."""
    if categorical is None:
        categorical = []
    elif isinstance(categorical, str | int):
        categorical = [categorical]
    named = {names[find_column(each, names, "categorical")] for each in categorical}
    return named | {str(n) for n in frame if isinstance(frame[n].dtype, pd.CategoricalDtype)}


def _read(
    frame: pd.DataFrame,
    categories: set[str],
    notations: dict[str, Notation],
    as_given: bool,
    named: Sequence[str | int],
) -> tuple[pd.DataFrame, list[Column]]:
    """The frame with its text read as numbers and dates where it is those, and its columns."""
    reader = CellReader()
    kinds: dict[str, Kind] = {}
    texts: dict[str, Kind] = {}
    for name in frame.columns:
        kind = "category" if name in categories else kind_by_type(frame[name])
        if kind == "number" and not as_given and _holds_dates(frame[name], name in named):
            kind = texts[name] = "date"
        elif kind is None:
            kind = texts[name] = reader.kind_of(frame[name])
        kinds[name] = kind
    values = reader.read(frame[list(texts)], texts)
    frame = _with_columns(frame, values)
    notations = {name: reader.notation(name) for name in values} | notations
    return frame, [Column.learn(frame[n], kind, notations.get(n)) for n, kind in kinds.items()]


def _holds_dates(numbers: pd.Series, is_named: bool) -> bool:
    """Floats are quantities, unless the user has named them as an axis."""
    if not (types.is_integer_dtype(numbers) or (is_named and types.is_float_dtype(numbers))):
        return False
    numbers = numbers.dropna()
    are_codes = len(numbers) and numbers.between(_FIRST_MONTH, LARGEST_EXACT).all()
    return bool(are_codes and not (numbers % 1).any()) and are_dates_in_digits(
        numbers.astype(np.int64), is_named
    )


def _with_columns(frame: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    for name, cells in columns.items():
        frame[name] = cells.array  # by position, since an index may repeat itself
    return frame


def _date_index(frame: pd.DataFrame) -> dict[str, pd.Index]:
    """The frame's index under its name, if it holds dates."""
    is_dated = isinstance(frame.index, DATE_INDEX)
    return {str(frame.index.name or UNNAMED_INDEX): frame.index} if is_dated else {}
