"""The studies' files, which hold nothing but numbers."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from kriglet.app.phrases import listing
from kriglet.app.tables.cells import open_cells
from kriglet.app.tables.columns import ColumnReader
from kriglet.app.tables.names import name_key
from kriglet.app.tables.options import ReadOptions
from kriglet.runtime.errors import AdvisedError


def read_numbers(
    path: Path, *, columns: int | None = None, header: bool = False, known: Sequence[str] = ()
) -> pd.DataFrame:
    """A table with a number in every cell, and `columns` wide if that is given.

    With `header`, a row of names is looked for. If it has the first of the `known` names, the table
    is made of those that it has, in their order. Errors name the file and line.
    """
    options = ReadOptions(header=None if header else False)
    try:
        with open_cells(path, options) as cells:
            reader = ColumnReader(cells, options)
            names = _chosen(cells.names, known)
            table = reader.convert(cells.whole(), dict.fromkeys(names, "number"))
    except AdvisedError as error:  # the advice is about options that the studies lack
        raise ValueError(error.problem) from error

    if columns and table.shape[1] != columns:
        raise ValueError(f"{path}: expected {columns} numbers a line, but found {table.shape[1]}")
    if (blank := table.isna().any(axis=1)).any():
        line, name = blank.idxmax(), table[blank].iloc[0].isna().idxmax()
        raise ValueError(f"{path}: line {line} lacks a number in column {name!r}")
    if others := [name for name in cells.names if name not in names]:
        warnings.warn(f"{path}: Left out {listing(others)}, unknown to the study.", stacklevel=2)
    for note in cells.skipped:
        warnings.warn(f"{path}: {note}", stacklevel=2)
    return table


def _chosen(names: list[str], known: Sequence[str]) -> list[str]:
    by_key = {name_key(name): name for name in names}
    if not known or known[0] not in by_key:
        return names
    return [by_key[name] for name in known if name in by_key]
